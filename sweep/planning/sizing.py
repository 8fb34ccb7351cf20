"""How restarts are cut into jobs, and how much memory the largest job needs."""

import math
from collections.abc import Sequence

from models.corpus import Corpus
from models.emissions.tokens import coded
from models.search.methods import METHODS
from models.training.expectation import MOST_STATES_IN_LANES, distinct_symbols
from sweep.planning.batches import Batch
from sweep.planning.jobs import Restarts
from sweep.planning.refinement import variant_count
from sweep.planning.rings import Ring
from sweep.planning.schedule import Task
from sweep.resources import PROCESS_BYTES
from sweep.settings import LARGEST_RING, Settings
from sweep.tables.runs import Cell

LONGEST_ARC, FEWEST_ARCS = 32, 2  # the most islands in one job of an epoch, and the fewest such jobs
SHORTEST_ARC = 4  # fewer islands would leave lanes empty
SPREAD_RINGS = 2  # where a cell has more, each actor takes whole ones
OPENING, OPENING_BATCH = 50, 16  # the restarts that a large sweep's refinement starts from; and those in one job
BATCH_STEPS = 1 << 27  # restarts × symbols in one job: seconds of work, which is all that a dead node costs
BATCH_CELLS = 1 << 24  # restarts × entries of B in one job
SMALLEST_BATCH, LARGEST_BATCH = 64, 1024
HEAVY_BATCH = 3e9  # restarts × symbols × states: over a minute's work, for which a large cluster would wait
FIT_SYMBOLS, FIT_STEPS = 9000, 10  # what any fit costs, as more symbols and as more work for each
OTHER_FITS, SMALL_WORK = 100, 1e9  # what refinement and folds cost, as restarts; and about five seconds of work
LONGEST_SMALL = 1_000_000  # places. However much they repeat, more take long to divide into folds
LANE_BYTES = 14 * 64  # for each entry of B: the kernels' buffers
MODEL_COPIES = 6  # a model as a start, a fit, a row and a pickle, and the temporaries between


def _cut(restarts: Sequence[int], most: int) -> list[Sequence[int]]:
    return [restarts[first : first + most] for first in range(0, len(restarts), most)]


def _entries(corpus: Corpus, settings: Settings, context: int) -> int:
    """In each state's emissions, or in its likelihoods of the tokens."""
    tokens = coded(corpus, context, settings.plain, settings.constraint)[1]
    return max(len(tokens.alphabet), tokens.factors.entries)


def _batch_size(corpus: Corpus, states: int, entries: int, restarts: int) -> int:
    """Large batches keep the lanes full and the driver idle; small ones give more cores something to do."""
    wanted = min(max(min(BATCH_STEPS // len(corpus), restarts // 4), SMALLEST_BATCH), LARGEST_BATCH)
    if states > MOST_STATES_IN_LANES:  # such models do not share lanes
        wanted = min(wanted, max(BATCH_STEPS // (len(corpus) * states**2), restarts // 256, 1))
    return min(wanted, max(16, BATCH_CELLS // (states * entries)))


def stages(settings: Settings) -> list[range]:
    """The restarts that the refinement starts from, and in a large sweep the others, which run beside it."""
    if settings.restarts <= LARGEST_RING:
        return [range(settings.restarts)]
    return [range(OPENING), range(OPENING, settings.restarts)]


def rings(cell: Cell, settings: Settings, restarts: Sequence[int], later: bool) -> list[Ring | Task[Batch]]:
    whole = [Ring(cell, settings, part, later=later) for part in _cut(restarts, LARGEST_RING)]
    return [ring.spread(_arc_length(len(ring.restarts))) if len(whole) <= SPREAD_RINGS else ring for ring in whole]


def _arc_length(islands: int) -> int:
    arcs = max(math.ceil(islands / LONGEST_ARC), FEWEST_ARCS)
    return max(math.ceil(islands / arcs), min(islands, SHORTEST_ARC))


def restart_jobs(
    cell: Cell, corpus: Corpus, settings: Settings, restarts: Sequence[int], later: bool
) -> list[Restarts]:
    size = _batch_size(corpus, cell.states, _entries(corpus, settings, cell.context), len(restarts))
    if len(stages(settings)) > 1 and not later:
        size = min(size, OPENING_BATCH)
    elif later and size * len(corpus) * cell.states > HEAVY_BATCH:
        size = max(size // 2, 1)
    return [Restarts(cell, settings, part, later=later) for part in _cut(restarts, size)]


def is_small(corpora: Sequence[Corpus], settings: Settings) -> bool:
    """Whether one core would do a sweep in about the time that Ray takes to start and to stop."""
    if sum(map(len, corpora)) > LONGEST_SMALL:
        return False
    symbols = sum(distinct_symbols(corpus) + corpus.unobserved + FIT_SYMBOLS for corpus in corpora)
    per_symbol = sum(states**2 + FIT_STEPS for states in settings.states) * len(settings.context)
    return settings.tolerance > 0 and symbols * per_symbol * (settings.restarts + OTHER_FITS) < SMALL_WORK


def _models_per_job(corpus: Corpus, settings: Settings, entries: int) -> int:
    states, islands = max(settings.states), min(settings.restarts, LARGEST_RING)
    has_islands = any(METHODS[method].islands for method in settings.methods) and not min(settings.context)
    return max(
        min(settings.restarts, _batch_size(corpus, states, entries, settings.restarts)),
        _arc_length(islands) * settings.budget(islands).population if has_islands else 0,
        variant_count(states) if settings.refine else 0,
    )


def job_bytes(corpus: Corpus, settings: Settings) -> float:
    """About the most that one actor will hold while it fits models."""
    size = max(settings.states) + 1  # with room for a space state
    entries = _entries(corpus, settings, 0 if corpus.space_state is not None else max(settings.context))
    each = LANE_BYTES + 8 * MODEL_COPIES * _models_per_job(corpus, settings, entries)
    fits = size * (size + entries) * each + 8 * 16 * settings.iterations
    return PROCESS_BYTES + fits + len(corpus.pairs.left) * size * 24 + len(corpus) * (12 + size / 2)
