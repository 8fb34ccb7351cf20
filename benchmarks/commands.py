"""Whole sweeps, beside the same commands of version 0.1.0: `python -m benchmarks.commands [PART...]`.

The parts are readme, small and large. The last takes most of the time: the old version needs minutes for it.
"""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import sweep
from benchmarks.timing import ROOT, command_seconds, corpora, heading, release, row

LARGE = "--states", "16,24,32", "--methods", "baum-welch"
WARM_UP = "--restarts", 2, "--iterations", 2  # enough to fill the cache of compiled kernels


class Work(NamedTuple):
    text: str
    options: tuple[object, ...]
    targets: Mapping[int, float]  # how many times as fast, by the number of folds
    repeats: int = 2


PARTS = {
    "readme": [Work(text, ("--states", "2..10"), {0: 1.5, 5: 1}) for text in ("latin-plants.txt", "ZL3b-n.txt")],
    "small": [Work("pewee.txt", ("--format", "chars"), {0: 2})],
    "large": [Work("latin-plants.txt", LARGE, {0: 4}, repeats=1)],
}


def timed(work: Work, checkout: Path, *more: object) -> tuple[float, str]:
    """The least seconds of the command, and the best `log_prob` at its three largest state counts."""
    request = "sweep", corpora() / work.text, *work.options, *more
    with tempfile.TemporaryDirectory() as folder:
        outs = [Path(folder, str(number)) for number in range(work.repeats + 1)]
        command_seconds(
            "sweep", corpora() / work.text, *work.options[:2], *more, *WARM_UP, "--out", outs.pop(), checkout=checkout
        )
        seconds = min(command_seconds(*request, "--out", out, checkout=checkout) for out in outs)
        best = sweep.load(outs[0]).runs.groupby("states")["log_prob"].max()
    return seconds, ", ".join(f"{log_prob:.5f}" for log_prob in best[-3:])


def compare(work: Work) -> None:
    old, old_best = timed(work, release())
    for folds, target in work.targets.items():
        new, best = timed(work, ROOT, "--folds", folds)
        label = " ".join(map(str, (work.text, *work.options, "--folds", folds)))
        row(f"`{label}`", f"{new:.1f}", f"{old:.1f}", f"{old / new:.2f}", target, best, old_best)


if __name__ == "__main__":
    heading("sweep", "seconds", "0.1.0", "times as fast", "target", "best `log_prob` at the most states", "0.1.0")
    for part in sys.argv[1:] or PARTS:
        for work in PARTS[part]:
            compare(work)
