"""Whole commands on data of many shapes, beside release 0.2.0: `python -m benchmarks.shapes [WORK...]`; see --help.

Each is also timed through Python, and at a tenth of the size. The release is stopped once it has taken `--patience`
times as long as we did, and with 0 it is not run. A tenth does not need every kernel that the whole does, so a fair
time with a cold cache takes `--repeats 2`, which gives the quickest.
"""

import argparse
import json
import signal
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sweep
from benchmarks import simulating
from benchmarks.timing import ROOT, command, corpora, heading, release, row, seconds

STICKY = simulating.hmm(np.array([[0.98, 0.02], [0.03, 0.97]]), simulating.EMISSION)
MIXTURE = {"transition": np.where(np.kron(np.eye(2), np.ones((6, 6))), None, 0).tolist()}


def real(name: str) -> Callable[[float], str]:
    """A part of a text is its opening, up to the end of a line if it has several."""

    def content(part: float) -> str:
        text = (corpora() / name).read_text(encoding="latin-1")
        opening = text[: round(part * len(text))]
        return opening.rpartition("\n")[0] or opening

    return content


def words(count: int) -> Callable[[float], str]:
    def content(part: float) -> str:
        text = (corpora() / "brown_full_untagged.txt").read_text().lower()
        return " ".join([word for word in text.split() if word.isalpha()][: round(part * count)])

    return content


def bases(part: float) -> str:
    """Like the phage lambda's, in regimes of chains."""
    model = sweep.fit(corpora() / "lambda_virus.fa", 2, context=2)
    return ">genome\n" + "".join(sweep.sample(model, round(part * 5_000_000))[0])


def _lines(codes: np.ndarray) -> str:
    return "\n".join(map("".join, np.array(list("abcd?"))[codes]))


def short(part: float) -> str:
    model = simulating.hmm(simulating.TRANSITION, simulating.EMISSION)
    return _lines(simulating.sample(model, 4, round(part * 200_000), np.random.default_rng(0)))


def sparse(part: float) -> str:
    rng = np.random.default_rng(0)
    codes = simulating.sample(STICKY, round(part * 100_000), 1, rng)
    return _lines(np.where(rng.random(codes.shape) < 0.95, 4, codes))


class Work(NamedTuple):
    title: str
    content: Callable[[float], str]
    options: dict
    verb: str = "sweep"  # or fit; or surrogates, which follows that sweep


CHARS, GENOME = {"format": "chars"}, {"states": "2..4"}
WORKS = {
    "latin": Work("the README's sweep of Latin", real("latin-plants.txt"), {}),
    "voynich": Work("the same of `ZL3b-n.txt`", real("ZL3b-n.txt"), {}),
    "voynich-state": Work("the same with `--spaces state`", real("ZL3b-n.txt"), {"spaces": "state"}),
    "tokens": Work("200,000 words as tokens, `--restarts 4`", words(200_000), {"format": "tokens", "restarts": 4}),
    "genome": Work("5 million bases at 2 to 4 states", bases, GENOME),
    "genome-surrogates": Work("their `surrogates --replicates 19`", bases, GENOME, "surrogates"),
    "short": Work("200,000 sequences of 4 symbols", short, CHARS),
    "short-surrogates": Work("their `surrogates --replicates 19`", short, CHARS, "surrogates"),
    "sparse": Work("100,000 places, 95% unobserved", sparse, CHARS | {"missing": "?"}),
    "words": Work(
        "`fit` of 100,000 words at 12 states", words(100_000), {"format": "tokens", "rare": 3, "states": 12}, "fit"
    ),
    "large": Work("`fit` of Latin at 64 states", real("latin-plants.txt"), {"states": 64}, "fit"),
    "mixture": Work(
        "`fit` of two 6-state models to the Voynich pages",
        real("ZL3b-n.txt"),
        {"by": "page", "structure": MIXTURE},
        "fit",
    ),
}


def written(work: Work, part: float, folder: Path) -> tuple[Path, dict]:
    """Its file, and its options."""
    (path := folder / f"data-{part}.txt").write_text(work.content(part), encoding="latin-1")
    (structure := folder / "structure.json").write_text(json.dumps(work.options.get("structure")))
    return path, work.options | ({"structure": structure} if "structure" in work.options else {})


def by_command(
    work: Work, path: Path, options: dict, out: Path, checkout: Path = ROOT, limit: float | None = None
) -> float:
    """The seconds that it takes, or infinity past the limit."""
    given = [word for name, value in options.items() for word in (f"--{name}", value)]
    arguments = ["fit", path, *given] if work.verb == "fit" else ["sweep", path, *given, "--out", out]
    if work.verb == "surrogates":
        quick = ["--states", 2, "--restarts", 4, "--methods", "baum-welch", "--folds", 0, "--no-report"]
        read = given if "states" not in options else []
        subprocess.run(
            command("sweep", path, *read, *quick, "--out", out, checkout=checkout), check=True, capture_output=True
        )
        arguments = ["surrogates", out, "--replicates", 19]
    began, quiet = time.perf_counter(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command(*arguments, checkout=checkout), **quiet) as process:
        try:
            assert process.wait(limit) == 0, arguments
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            return np.inf
    return time.perf_counter() - began


def by_python(work: Work, path: Path, options: dict, out: Path, stored: Path) -> float:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        if work.verb == "surrogates":
            return seconds(lambda: sweep.load(stored).surrogates(replicates=19, seed=1))
        return seconds(
            lambda: sweep.fit(path, **options) if work.verb == "fit" else sweep.run(path, **options, out=out)
        )


def share_of_folds(out: Path) -> str:
    """Of the jobs' time."""
    folds, runs = (sweep.load(out).frame(table, columns=["seconds"])["seconds"].sum() for table in ("folds", "runs"))
    return f"{folds / (folds + runs):.0%}"


def measure(work: Work, folder: Path, patience: float, repeats: int) -> None:
    small, whole = written(work, 0.1, folder), written(work, 1, folder)
    by_command(work, *small, folder / "warm")
    tenth = by_command(work, *small, folder / "tenth")
    python = by_python(work, *small, folder / "python", folder / "tenth")
    if patience:
        by_command(work, *small, folder / "warm-release", release(), limit=tenth)
    new = old = np.inf
    for turn in range(repeats):
        new = min(new, by_command(work, *whole, folder / f"new-{turn}"))
        if patience:
            old = min(old, by_command(work, *whole, folder / f"release-{turn}", release(), limit=patience * new))
    cells = [
        f"{new:.1f}",
        f"{tenth:.1f}",
        f"{python:.1f}",
        share_of_folds(folder / "new-0") if work.verb == "sweep" else "",
    ]
    if patience:
        cells += [f"{old:.1f}", f"{old / new:.1f}"] if old < np.inf else ["", f"over {patience:g}"]
    row(work.title, *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", choices=WORKS, metavar="WORK", help=", ".join(WORKS))
    parser.add_argument("--patience", type=float, default=7)
    parser.add_argument("--repeats", type=int, default=1)
    asked = parser.parse_args()
    beside = ["the release", "times as fast"] if asked.patience else []
    heading("work", "seconds", "a tenth", "a tenth, in Python", "in folds", *beside)
    for name in asked.works or WORKS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(WORKS[name], Path(scratch), asked.patience, asked.repeats)
