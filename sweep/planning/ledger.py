"""One text's runs during a plan: those that were stored already, and the keeping of new ones."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from sweep.planning.batches import RUN_COLUMNS, Batch, shortlist, shortlisted
from sweep.planning.jobs import Optima
from sweep.planning.schedule import Job, Task
from sweep.storage.run_index import Entry, Index, fetch, index
from sweep.storage.store import Store
from sweep.tables.optimum_rows import CellOptima
from sweep.tables.runs import Cell, Run, to_runs

HELD_BYTES = 2 << 30  # of runs. Beyond this the driver works out the remaining optima itself, from the folder


class Ledger:
    """This one starts empty, and only hands on each job's rows."""

    def __init__(self, text: str, on_batch: Callable[[Batch], None]) -> None:
        self.text, self._on_batch = text, on_batch
        self.stored: Index = {}  # as the plan found it
        self.holds_files = False  # whether new runs stay in memory, for `summarised`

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

    def summarised(self, cell: Cell) -> Task[None]:
        """Have an actor work out the optima of a cell's runs so far, unless that has been done."""
        yield []

    def recorded(self, work: Job | Task[Batch]) -> Task[list[Run]]:
        """Do some work, keep its rows as soon as it ends, and return their shortlist."""
        [batch] = yield [work]
        self.keep(batch)
        return batch.shortlist


class FolderLedger(Ledger):
    def __init__(self, store: Store, text: str, on_batch: Callable[[Batch], None]) -> None:
        super().__init__(text, on_batch)
        self.store, self.stored = store, index(store, text)
        self.optima: dict[Cell, CellOptima] = {}
        self._held: dict[Cell, list[bytes]] = defaultdict(list)
        self._held_bytes, self._changed = 0, set[Cell]()
        self._new: dict[Cell, list[Run]] = defaultdict(list)  # the shortlist of this plan's runs

    def recall(self, cell: Cell, entries: Sequence[Entry]) -> list[Run]:
        if not entries:
            return []
        chosen = [entries[place] for place in shortlisted(cell, [entry.rank for entry in entries])]
        return shortlist(to_runs(cell, fetch(self.store, chosen, RUN_COLUMNS)))

    def keep(self, batch: Batch) -> None:
        self.store.append(self.text, batch.files)
        super().keep(batch)
        self._changed.add(batch.cell)
        self._new[batch.cell] = shortlist([*self._new[batch.cell], *batch.shortlist])
        if self.holds_files and self._has_room(len(batch.files["runs"])):
            self._held[batch.cell].append(batch.files["runs"])

    def best(self, spaces: str) -> Run:
        """Of the runs so far in one space mode, where all have one objective."""
        cells = [cell for cell in {*self.stored, *self._new} if cell.spaces == spaces]
        runs = (run for cell in cells for run in [*self.recall(cell, self.entries(cell)), *self._new[cell]])
        return min(runs, key=lambda run: run.rank)

    def summarised(self, cell: Cell) -> Task[None]:
        earlier = {entry.file for entry in self.entries(cell)}
        if cell in self._changed and self._has_room(sum(file.size for file in earlier)):
            self._changed.remove(cell)
            files = [*map(self.store.place.read, earlier), *self._held[cell]]
            [self.optima[cell]] = yield [Optima(cell, files)]

    def _has_room(self, size: int) -> bool:
        self._held_bytes += size
        return self._held_bytes <= HELD_BYTES
