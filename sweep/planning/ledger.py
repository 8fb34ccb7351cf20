"""One text's runs during a sweep: those that were stored already, and the storing of new ones."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from sweep.planning.batches import RUN_COLUMNS, Batch, shortlist, shortlisted
from sweep.planning.schedule import Job, Task
from sweep.storage.run_index import Entry, fetch, index
from sweep.storage.store import Store
from sweep.tables.runs import Cell, Run, to_runs


class Ledger:
    def __init__(self, store: Store, text: str, on_batch: Callable[[Batch], None]) -> None:
        self.store, self.text, self._on_batch = store, text, on_batch
        self.stored = defaultdict(list, index(store, text))  # as the sweep found it

    def random_runs(self, cell: Cell, restarts: int) -> list[Entry]:
        return [entry for entry in self.stored[cell] if entry.is_restart(restarts)]

    def recall(self, cell: Cell, entries: Sequence[Entry]) -> list[Run]:
        """The shortlist of some stored runs."""
        if not entries:
            return []
        places = shortlisted(cell, [entry.merit for entry in entries], [entry.seed for entry in entries])
        return shortlist(to_runs(cell, fetch(self.store, [entries[place] for place in places], RUN_COLUMNS)))

    def recorded(self, work: Job | Task[Batch]) -> Task[list[Run]]:
        """Do some work, store its rows as soon as it ends, and return their shortlist."""
        [batch] = yield [work]
        self.store.append(self.text, batch.runs, batch.migrations)
        self._on_batch(batch)
        return batch.shortlist
