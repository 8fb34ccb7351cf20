"""What this machine has, and what a job will need of it."""

import os
from collections.abc import Iterable, Sequence
from itertools import accumulate

import psutil

from models.corpus import Corpus
from models.errors import SweepError
from models.hmm import model_size
from sweep import cgroups
from sweep.settings import Settings, whole

PROCESS_BYTES = 400e6  # Python with Ray, Numba and Arrow loaded
LANE_BYTES = 14 * 64  # for each entry of B: the kernels' buffers
MODEL_COPIES = 6  # a model as a start, a fit, a row and a pickle, and the temporaries between
SMALLER_FITS = "use fewer --states, a smaller --population, a smaller alphabet or a part of the text"


def local_cpus() -> int:
    """Ray's own count ignores CPU affinity."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, round(min([allowed, *cgroups.cpu_limits()])))


def local_memory() -> float:
    return min([psutil.virtual_memory().total, *cgroups.memory_limits()])


def job_bytes(corpora: Iterable[Corpus], settings: Settings, models: int) -> float:
    """About the most that one actor will hold, where a job has up to `models` models at once."""

    def needed(corpus: Corpus) -> float:
        size = model_size(max(settings.states), corpus)
        entries = size * (size + len(corpus.alphabet))
        fits = entries * (LANE_BYTES + 8 * MODEL_COPIES * models) + 8 * 16 * settings.stopping.iterations
        return fits + len(corpus.pairs.left) * size * 24 + len(corpus) * (12 + size / 2)

    return PROCESS_BYTES + max(map(needed, corpora))


def check_fits(needed: float, memory: float, where: str, remedy: str = SMALLER_FITS) -> None:
    if needed > memory:
        raise SweepError(
            f"one job would need about {needed / 1e9:,.1f} GB, and {where} has {memory / 1e9:,.1f} GB; {remedy}"
        )


def embedded_cpus(asked: int | None, needed: float, order_jobs: Sequence[float] = ()) -> int:
    """How many actors to run here: as many as were asked for or have a CPU, if the memory holds the largest jobs."""
    check_fits(needed, local_memory(), "this machine")
    cpus = local_cpus() if asked is None else whole("--cpus", asked, 1, 4 * (os.cpu_count() or 1))
    largest = sorted([*order_jobs, *[needed] * cpus], reverse=True)[:cpus]
    room = local_memory() - needed  # the driver counts as one more
    return max(1, sum(together <= room for together in accumulate(largest)))
