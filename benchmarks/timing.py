"""What the benchmarks share: the corpora, timing a command, and printing a Markdown table."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+sse2,+sse4.2,+avx,+avx2,+fma,+bmi,+bmi2"}
MEASURED_SECONDS = 0.5  # of iterations, against which the start-up's jitter is small


def corpora() -> Path:
    if not os.environ.get("HMMSWEEP_CORPORA"):
        sys.exit("Set HMMSWEEP_CORPORA to the folder of real texts.")
    return Path(os.environ["HMMSWEEP_CORPORA"]).resolve()


def release() -> Path:
    if not os.environ.get("HMMSWEEP_RELEASE"):
        sys.exit("Set HMMSWEEP_RELEASE to a checkout of the last release (commit b02adeb).")
    return Path(os.environ["HMMSWEEP_RELEASE"]).resolve()


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least wall time of so many tries."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command(*arguments: object, checkout: Path = ROOT) -> list[str]:
    return [sys.executable, str(checkout / "cli.py"), *map(str, arguments)]


def command_seconds(
    *arguments: object, repeats: int = 1, env: Mapping[str, str] | None = None, checkout: Path = ROOT
) -> float:
    def run() -> None:
        subprocess.run(
            command(*arguments, checkout=checkout), env=os.environ | dict(env or {}), check=True, capture_output=True
        )

    return seconds(run, repeats)


def iteration_seconds(timed: Callable[[int], float], least: float = MEASURED_SECONDS) -> float:
    """The time of one iteration with start-up subtracted, from a function that times a run of so many."""
    start_up, iterations = min(timed(1), timed(1), timed(1)), 2
    while (spent := timed(1 + iterations) - start_up) < least:
        iterations = 1 + int(iterations * min(1.3 * least / max(spent, 1e-3), 12))
    return min(spent, timed(1 + iterations) - start_up) / iterations


def fit_iteration_seconds(path: Path, options: Mapping[str, object], env: Mapping[str, str] | None = None) -> float:
    """One plain iteration of `sweep.fit`, for all of its restarts, timed in a new process on one core."""
    options = {**options, "plain": True, "tolerance": 0}
    if "init" not in options:
        options["refine"] = False
    env = os.environ | {"PYTHONPATH": str(ROOT), **(env or {})}
    return float(subprocess.check_output([sys.executable, __file__, path, json.dumps(options)], env=env))


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    import sweep

    text, given = sweep.read(sys.argv[1]), json.loads(sys.argv[2])
    print(iteration_seconds(lambda iterations: seconds(lambda: sweep.fit(text, iterations=iterations, **given))))
