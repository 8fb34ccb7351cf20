"""One text's runs during a plan: those that were stored already, and the keeping of new ones."""

from collections.abc import Callable, Sequence

from sweep.planning.batches import RUN_COLUMNS, Batch, shortlist, shortlisted
from sweep.planning.schedule import Job, Task
from sweep.storage.run_index import Entry, Index, fetch, index
from sweep.storage.store import Store
from sweep.tables.runs import Cell, Run, to_runs


class Ledger:
    """This one starts empty, and only hands on each job's rows."""

    def __init__(self, text: str, on_batch: Callable[[Batch], None]) -> None:
        self.text, self._on_batch = text, on_batch
        self.stored: Index = {}  # as the plan found it

    def entries(self, cell: Cell) -> Sequence[Entry]:
        return self.stored.get(cell, ())

    def restarts(self, cell: Cell, restarts: int) -> list[Entry]:
        """Those of the first so many random restarts that are stored."""
        return [entry for entry in self.entries(cell) if entry.is_restart(restarts)]

    def recall(self, cell: Cell, entries: Sequence[Entry]) -> list[Run]:
        """The shortlist of some stored runs."""
        return []

    def keep(self, batch: Batch) -> None:
        self._on_batch(batch)

    def recorded(self, work: Job | Task[Batch]) -> Task[list[Run]]:
        """Do some work, keep its rows as soon as it ends, and return their shortlist."""
        [batch] = yield [work]
        self.keep(batch)
        return batch.shortlist


class FolderLedger(Ledger):
    def __init__(self, store: Store, text: str, on_batch: Callable[[Batch], None]) -> None:
        super().__init__(text, on_batch)
        self.store, self.stored = store, index(store, text)

    def recall(self, cell: Cell, entries: Sequence[Entry]) -> list[Run]:
        if not entries:
            return []
        chosen = [entries[place] for place in shortlisted(cell, [entry.rank for entry in entries])]
        return shortlist(to_runs(cell, fetch(self.store, chosen, RUN_COLUMNS)))

    def keep(self, batch: Batch) -> None:
        self.store.append(self.text, batch.files)
        super().keep(batch)
