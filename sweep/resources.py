"""What this machine has, and whether jobs fit in it."""

import os
from collections.abc import Sequence
from itertools import accumulate

import psutil

from models.errors import SweepError
from sweep import cgroups
from sweep.checks import whole

PROCESS_BYTES = 400e6  # Python with Ray, Numba and Arrow loaded
SMALLER_FITS = "use fewer --states, a smaller --context or --population, a smaller alphabet or a part of the text"


def local_cpus() -> int:
    """Ray's own count ignores CPU affinity."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, round(min([allowed, *cgroups.cpu_limits()])))


def local_memory() -> float:
    return min([psutil.virtual_memory().total, *cgroups.memory_limits()])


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
