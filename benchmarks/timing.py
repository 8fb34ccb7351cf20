"""What the benchmarks share: the corpora, timing a command, and printing a Markdown table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

CLI = Path(__file__).resolve().parents[1] / "cli.py"
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+sse2,+sse4.2,+avx,+avx2,+fma,+bmi,+bmi2"}
MEASURED_SECONDS = 1.5  # of iterations, against which the start-up's jitter is small


def corpora() -> Path:
    if not os.environ.get("HMMSWEEP_CORPORA"):
        sys.exit("Set HMMSWEEP_CORPORA to the folder of real texts.")
    return Path(os.environ["HMMSWEEP_CORPORA"]).resolve()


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


def command(*arguments: object) -> list[str]:
    return [sys.executable, str(CLI), *map(str, arguments)]


def command_seconds(*arguments: object, repeats: int = 1, env: Mapping[str, str] | None = None) -> float:
    def run() -> None:
        subprocess.run(command(*arguments), env=os.environ | dict(env or {}), check=True, capture_output=True)

    return seconds(run, repeats)


def iteration_seconds(timed: Callable[[int], float], least: float = MEASURED_SECONDS) -> float:
    """The time of one iteration with start-up subtracted, from a function that times a run of so many."""
    start_up, iterations = min(timed(1), timed(1), timed(1)), 8
    while (spent := timed(1 + iterations) - start_up) < least:
        iterations = int(iterations * min(1.3 * least / max(spent, 1e-3), 12))
    return min(spent, timed(1 + iterations) - start_up) / iterations


def fit_iteration_seconds(*arguments: object, env: Mapping[str, str] | None = None) -> float:
    """One plain iteration of `fit`, for all of its restarts."""
    plain = "fit", *arguments, "--no-refine", "--plain", "--tolerance", 0, "--iterations"
    return iteration_seconds(lambda iterations: command_seconds(*plain, iterations, env=env))
