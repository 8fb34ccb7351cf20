"""From settings to jobs. A plan asks only for the runs that are not stored, so running it again resumes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product

from models.corpus import Corpus
from models.hmm import model_size
from sweep.planning.batches import best_distinct, shortlist
from sweep.planning.jobs import Memory, Restarts
from sweep.planning.ledger import Ledger
from sweep.planning.refinement import refine, variant_count
from sweep.planning.rings import Ring
from sweep.planning.schedule import Task
from sweep.settings import BAUM_WELCH, GA, LARGEST_RING, Settings
from sweep.storage import derived
from sweep.tables import order_tables
from sweep.tables.runs import Cell, Run

ARCS = 2  # the jobs that one epoch of a ring is cut into
HANDED_OVER = 4  # how many of the islands' best distinct R Baum-Welch continues from
BATCH_STEPS = 1 << 27  # restarts × symbols in one job: seconds of work, which is all that a dead node costs
BATCH_CELLS = 1 << 24  # restarts × entries of B in one job
SMALLEST_BATCH, LARGEST_BATCH = 64, 1024


def batches(restarts: Sequence[int], most: int) -> list[Sequence[int]]:
    return [restarts[first : first + most] for first in range(0, len(restarts), most)]


def batch_size(corpus: Corpus, states: int, restarts: int) -> int:
    """Large batches keep the lanes full and the driver idle; small ones give more cores something to do."""
    wanted = min(max(min(BATCH_STEPS // len(corpus), restarts // 4), SMALLEST_BATCH), LARGEST_BATCH)
    return min(wanted, max(16, BATCH_CELLS // (model_size(states, corpus) * len(corpus.alphabet))))


def models_per_job(corpus: Corpus, settings: Settings) -> int:
    """The most models that any one job holds."""
    states, islands = max(settings.states), min(settings.restarts, LARGEST_RING)
    return max(
        min(settings.restarts, batch_size(corpus, states, settings.restarts)),
        islands * settings.budget(islands).population // ARCS if GA in settings.methods else 0,
        variant_count(states) if settings.refine else 0,
    )


def rings(cell: Cell, settings: Settings, restarts: Sequence[int]) -> list[Ring]:
    return [
        Ring(cell, settings.stopping, settings.budget(len(part)), part, settings.seed)
        for part in batches(restarts, LARGEST_RING)
    ]


def restart_jobs(cell: Cell, corpus: Corpus, settings: Settings, restarts: Sequence[int]) -> list[Restarts]:
    size = batch_size(corpus, cell.states, len(restarts))
    return [Restarts(cell, settings.stopping, part, settings.seed) for part in batches(restarts, size)]


def plan(corpora: Mapping[str, Corpus], settings: Settings, ledger: Ledger) -> Task[None]:
    """The sweep of one text. `corpora` holds it in each space mode."""
    cells = [Cell(ledger.text, *parts) for parts in product(settings.spaces, settings.methods, settings.states)]
    search = _Exploration(corpora, settings, ledger, {cell: [] for cell in cells})
    yield [*map(search.explore, cells), *(_remember(corpora[mode], settings, ledger) for mode in settings.spaces)]
    if settings.refine:
        methods = [{cell: search.best[cell] for cell in cells if cell.method == method} for method in settings.methods]
        yield [refine(shortlists, settings, ledger) for shortlists in methods]


@dataclass
class _Exploration:
    """The runs from random starts, and the Baum-Welch runs that continue from the islands."""

    corpora: Mapping[str, Corpus]
    settings: Settings
    ledger: Ledger
    best: dict[Cell, list[Run]]  # shortlists

    def explore(self, cell: Cell) -> Task[None]:
        settings, ledger = self.settings, self.ledger
        if cell.method == GA:
            if BAUM_WELCH not in settings.methods:
                yield [self._islands(cell)]
            return
        tasks: list[Task[list[Run]]] = []
        jobs = restart_jobs(cell, self.corpora[cell.spaces], settings, self._missing(cell))
        if cell.method == BAUM_WELCH and GA in settings.methods:
            tasks.append(
                self._after_islands(jobs.pop() if jobs else Restarts(cell, settings.stopping, [], settings.seed))
            )
        self._keep(cell, (yield [*tasks, *map(ledger.recorded, jobs)]))

    def _missing(self, cell: Cell) -> list[int]:
        stored = {entry.restart for entry in self.ledger.random_runs(cell, self.settings.restarts)}
        return [restart for restart in range(self.settings.restarts) if restart not in stored]

    def _keep(self, cell: Cell, found: Sequence[Sequence[Run]]) -> None:
        stored = self.ledger.recall(cell, self.ledger.random_runs(cell, self.settings.restarts))
        self.best[cell] = shortlist(chain(stored, *found))

    def _islands(self, cell: Cell) -> Task[None]:
        """A cell's only ring is spread over actors. Where there are many, each actor takes whole ones."""
        needed = rings(cell, self.settings, self._missing(cell))
        work = [ring.spread(-(-len(ring.restarts) // ARCS)) if len(needed) == 1 else ring for ring in needed]
        self._keep(cell, (yield [self.ledger.recorded(each) for each in work]))

    def _after_islands(self, job: Restarts) -> Task[list[Run]]:
        """The runs from the islands' best R join a job of restarts: alone, they would leave most lanes empty."""
        cell, islands = job.cell, job.cell._replace(method=GA)
        yield [self._islands(islands)]
        heirs = {
            run.lineage.child(cell, "ga", "continue"): run.model
            for run in best_distinct(self.best[islands], HANDED_OVER)
        }
        wanted = {lineage.run_id for lineage in heirs}
        stored = {entry.run_id: entry for entry in self.ledger.stored[cell] if entry.run_id in wanted}
        job = replace(job, heirs={lineage: model for lineage, model in heirs.items() if lineage.run_id not in stored})
        found = yield [self.ledger.recorded(job)] if job.restarts or job.heirs else []
        return shortlist(chain(self.ledger.recall(cell, list(stored.values())), *found))


def _remember(corpus: Corpus, settings: Settings, ledger: Ledger) -> Task[None]:
    """Stored curves stay as they are, unless they stop short of the whole text or other orders were asked for."""
    store, text = ledger.store, ledger.text
    curves = derived.stored_curves(store, text, corpus.spaces)
    if not order_tables.suffice(curves, corpus, settings.orders):
        [tables] = yield [Memory((text, corpus.spaces), settings.orders, curves)]
        derived.store_order_tables(store, text, {corpus.spaces: tables})
    elif not derived.has_order_tables(store, text):
        derived.store_order_tables(store, text, {})
