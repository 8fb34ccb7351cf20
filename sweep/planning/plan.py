"""From settings to jobs. A plan asks only for the runs that are not stored, so running it again resumes it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from models.corpus import Corpus
from sweep.planning.batches import best_distinct, shortlist
from sweep.planning.jobs import Orders, Restarts
from sweep.planning.ledger import Ledger
from sweep.planning.refinement import Refinement
from sweep.planning.schedule import Shared, Task
from sweep.planning.sizing import restart_jobs, rings, stages
from sweep.settings import Settings
from sweep.storage import derived
from sweep.storage.run_index import Entry
from sweep.storage.store import Store
from sweep.tables import order_tables
from sweep.tables.runs import Cell, Run

GUESSES = 4  # how many of one method's best distinct models another continues from


type Explore = Callable[[Settings], Task[None]]


def plan_models(
    corpora: Mapping[str, Corpus],
    settings: Settings,
    ledger: Ledger,
    widen: Callable[[Explore], Task[None]] | None = None,
) -> Task[None]:
    """The runs of one text. `corpora` holds it in each space mode. `widen` may add state counts meanwhile."""
    opened: dict[Cell, Shared] = {}  # each gives the shortlist of its cell's restarts
    later: dict[Cell, Shared] = {}  # in a large sweep, of those that run beside the refinement

    def explore(part: Settings) -> Task[None]:
        cells = cells_of(ledger.text, part, part.states)
        for explored, restarts in zip((opened, later), stages(part), strict=False):
            search = _Exploration(corpora, part, ledger, explored, restarts)
            explored.update({cell: Shared(search.explore(cell)) for cell in cells})
        yield [explored[cell] for explored in (opened, later) for cell in cells if cell in explored]

    def refine() -> Task[None]:
        yield [widen(explore)] if widen else []
        rivals: dict[tuple[str, int], dict[Cell, Shared]] = defaultdict(dict)
        for cell in opened if settings.refine else ():
            rivals[cell.method, cell.context][cell] = opened[cell]
        yield [Refinement(corpora, settings, ledger, cells, later).run() for cells in rivals.values()]

    ledger.holds_files = len(stages(settings)) > 1
    yield [explore(settings), refine()]
    yield [ledger.summarised(cell) for cell in later]


def cells_of(text: str, settings: Settings, states: Iterable[int]) -> list[Cell]:
    return [Cell(text, *parts) for parts in settings.cells(states)]


@dataclass
class _Exploration:
    """The runs from some random starts, and those that continue from the best that another method has from them."""

    corpora: Mapping[str, Corpus]
    settings: Settings
    ledger: Ledger
    explored: Mapping[Cell, Shared]
    restarts: range

    @property
    def _later(self) -> bool:
        return self.restarts.start > 0

    def explore(self, cell: Cell) -> Task[list[Run]]:
        found = yield self._islands(cell) if cell.traits.islands else self._restarts(cell)
        return shortlist(chain(self.ledger.recall(cell, self._stored(cell)), *found))

    def _stored(self, cell: Cell) -> list[Entry]:
        return [entry for entry in self.ledger.restarts(cell, self.restarts.stop) if entry.restart in self.restarts]

    def _missing(self, cell: Cell) -> list[int]:
        return sorted(set(self.restarts) - {entry.restart for entry in self._stored(cell)})

    def _islands(self, cell: Cell) -> list[Task[list[Run]]]:
        return list(map(self.ledger.recorded, rings(cell, self.settings, self._missing(cell), self._later)))

    def _restarts(self, cell: Cell) -> list[Task[list[Run]]]:
        jobs = restart_jobs(cell, self.corpora[cell.spaces], self.settings, self._missing(cell), self._later)
        if (other := cell.traits.continues) is None or other not in self.settings.methods or cell.context:
            return list(map(self.ledger.recorded, jobs))
        last = jobs.pop() if jobs else Restarts(cell, self.settings, [], later=self._later)
        return [self._after(cell._replace(method=other), last), *map(self.ledger.recorded, jobs)]

    def _after(self, other: Cell, job: Restarts) -> Task[list[Run]]:
        """The runs from the other cell's best join a job of restarts: alone, they would leave most lanes empty."""
        cell, ledger = job.cell, self.ledger
        [runs] = yield [self.explored[other]]
        parents = best_distinct(runs, GUESSES)
        guesses = {run.lineage.child(cell, other.method, "continue"): run.model for run in parents}
        wanted = {lineage.run_id for lineage in guesses}
        stored = {entry.run_id: entry for entry in ledger.entries(cell) if entry.run_id in wanted}
        job = replace(job, guesses={each: model for each, model in guesses.items() if each.run_id not in stored})
        found = yield [ledger.recorded(job)] if job.restarts or job.guesses else []
        return shortlist(chain(ledger.recall(cell, list(stored.values())), *found))


def plan_orders(store: Store, text: str, corpus: Corpus, settings: Settings) -> Task[None]:
    """Stored curves stay as they are, unless they stop short of the whole text or other orders were asked for."""
    if corpus.for_chains is None:
        return
    curves = derived.stored_curves(store, text, corpus.spaces)
    changed: dict[str, derived.Tables] = {}
    if not order_tables.suffice(curves, corpus.for_chains, settings.orders):
        [changed[corpus.spaces]] = yield [Orders((text, corpus.spaces), settings.orders, curves)]
    if changed or not derived.has_order_tables(store, text):
        store.later(text, partial(derived.store_order_tables, store, text, changed))
