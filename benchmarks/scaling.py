"""How a sweep grows with restarts, cores and text: `python -m benchmarks.scaling [PART...]`.

The parts are restarts, driver, cores, length and tokens.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import psutil

import sweep
from benchmarks.timing import command, corpora, heading, row
from sweep.execution.driver import Driver
from sweep.execution.pool import Pool


class Usage(NamedTuple):
    seconds: float
    driver: float  # its peak memory, in GB
    everything: float  # the peak of the driver and Ray together, with shared pages counted once


def watched(*arguments: object) -> Usage:
    began, driver, everything = time.perf_counter(), 0, 0
    with psutil.Popen(command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                driver = max(driver, process.memory_info().rss)
                everything = max(
                    everything, sum(each.memory_full_info().pss for each in [process, *process.children(True)])
                )
            time.sleep(0.25)
        if process.returncode:
            sys.exit(f"{arguments} failed")
    return Usage(time.perf_counter() - began, driver / 1e9, everything / 1e9)


class Feeding(NamedTuple):
    seconds: float  # from when the actors took over
    jobs: int
    thread: float  # CPU seconds meanwhile of the thread that schedules and writes
    process: float  # and of the driver's whole process
    actors: float  # seconds that the actors were busy


def feeding(source: Path, folder: Path, **request: Any) -> Feeding:
    """A sweep in which the driver runs no job itself, as on a cluster, measured from its actors' start."""
    marks: list[tuple[float, float, float]] = []
    jobs, busy, collect = 0, 0.0, Pool.collect

    def measured(pool: Pool, timeout: float) -> Any:
        nonlocal jobs, busy
        began, running = time.perf_counter(), pool.busy
        done = list(collect(pool, timeout))
        if running:
            marks.append((time.perf_counter(), time.thread_time(), time.process_time()))
        jobs, busy = jobs + len(done), busy + running * (time.perf_counter() - began)
        return done

    with (
        patch.object(Pool, "collect", measured),
        patch.object(Driver, "_fit_here", lambda self: setattr(self, "_fitting_here", False)),
    ):
        sweep.run(source, out=folder, report=False, **request)
    seconds, thread, process = (last - first for first, last in zip(marks[0], marks[-1], strict=True))
    return Feeding(seconds, jobs, thread, process, busy)


def restarts(folder: Path) -> None:
    (folder / "short.txt").write_text((corpora() / "latin-plants.txt").read_text()[:2000])
    usage = watched("sweep", folder / "short.txt", "--states", 3, "--restarts", 100_000, "--out", folder / "many")
    heading("100,000 restarts of each method, 2,000 symbols", "driver's peak", "files in `runs`")
    row(f"{usage.seconds:.0f} s", f"{usage.driver:.2f} GB", len(list(folder.glob("many/runs/*"))))


def driver(folder: Path) -> None:
    # A sweep that can fill a thousand cores is nearly all restarts, since refinement does not grow with them.
    fed = feeding(corpora() / "ZL3b-n.txt", folder / "fed", states="3,6,9", restarts=4096, refine=False)
    heading(f"{fed.jobs} jobs of {fed.actors / fed.jobs:.1f} s", "CPU for each job", "cores that it could feed")
    for label, spent in (("the driver's own thread", fed.thread), ("with Ray's threads, all on one core", fed.process)):
        row(label, f"{spent / fed.jobs * 1e3:.1f} ms", f"{fed.actors / spent:,.0f}")


def cores(folder: Path) -> None:
    one, two = (feeding(corpora() / "ZL3b-n.txt", folder / str(cpus), cpus=cpus).seconds for cpus in (1, 2))
    heading("default sweep of `ZL3b-n.txt`, 1 CPU", "2 CPUs", "ratio")
    row(f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}")


def length(folder: Path) -> None:
    heading("symbols", "fit, 6 states, 100 plain iterations", "its peak", "default fit")
    brown = (corpora() / "brown_full_untagged.txt").read_text()
    for text in (brown[: len(brown) // 10], brown, brown * 10):
        (path := folder / "long.txt").write_text(text)
        plain = watched("fit", path, "--states", 6, "--no-refine", "--plain", "--iterations", 100, "--tolerance", 0)
        default = watched("fit", path, "--states", 6)
        row(
            f"{len(sweep.read(path).corpus):,}",
            f"{plain.seconds:.1f} s",
            f"{plain.driver:.2f} GB",
            f"{default.seconds:.1f} s",
        )


def tokens(folder: Path) -> None:
    brown = corpora() / "brown_full_untagged.txt"
    usage = watched("sweep", brown, "--format", "tokens", "--states", "2..4", "--out", folder / "tokens")
    heading("alphabet", "sweep of 2 to 4 states", "peak of all processes")
    row(
        f"{len(sweep.read(brown, format='tokens').corpus.alphabet):,}",
        f"{usage.seconds:.0f} s",
        f"{usage.everything:.2f} GB",
    )


PARTS = {part.__name__: part for part in (restarts, driver, cores, length, tokens)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as temporary:
            PARTS[name](Path(temporary))
