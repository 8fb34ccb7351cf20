"""Does the default sweep find what a longer search finds? `python -m benchmarks.optima [TEXT...]`

A cell's mark is the best of a few default sweeps and of one with ten times the restarts. That long one takes most of
the time, and is kept in results/long-searches: a mark stays valid when the code changes.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

import sweep
from benchmarks.timing import ROOT, corpora, heading, row

WORDS = {"spaces": "symbol,state"}
TEXTS = {
    "latin-plants.txt": WORDS,
    "ZL3b-n.txt": WORDS,
    "de_verwandlung_22367-8.txt": WORDS | {"encoding": "latin-1"},
    "ru_gogol_viy.txt": WORDS,
    "mvad.csv": {"column": "Jul.93..Jun.99"},
    "bl26lb16_sequences.txt": {"format": "chars"},
    "lambda_virus.fa": {},
}
SEEDS, LONG = range(3), {"restarts": 500, "seed": 100}
KEPT = ROOT / "results" / "long-searches"
REACHED, TARGET = {"baum-welch": 5e-4, "ga": 5e-5}, "98%"


def merits(name: str, folder: Path, **settings: int) -> pd.Series:
    """The best of each space mode, method and state count, in units of the margin that counts as reaching it."""
    results = sweep.run(corpora() / name, **TEXTS[name], **settings, folds=0, out=folder, report=False)
    tops = results.optima.query("rank == 1")
    merit = tops["log_prob"].where(tops["method"] == "baum-welch", -tops["pair_score_r"]) / tops["method"].map(REACHED)
    return merit.set_axis(pd.MultiIndex.from_frame(tops[["spaces", "method", "states"]]))


def shortfalls(name: str) -> pd.Series:
    """How many margins each seed's sweep is behind each cell's mark."""
    with tempfile.TemporaryDirectory() as folder:
        defaults = pd.DataFrame({seed: merits(name, Path(folder, str(seed)), seed=seed) for seed in SEEDS})
    marks = defaults.max(axis=1).clip(lower=merits(name, KEPT / name, **LONG))
    return defaults.rsub(marks, axis=0).stack()


def report(label: str, behind: pd.Series) -> None:
    reached = behind <= 1
    row(label, f"{reached.sum()} of {len(behind)}", f"{reached.mean():.1%}", TARGET, f"{behind.max():.1f}")


if __name__ == "__main__":
    heading("text", "cells reached", "share", "target", "furthest behind, in margins")
    found = {}
    for name in sys.argv[1:] or TEXTS:
        found[name] = behind = shortfalls(name)
        report(f"`{name}`", behind)
        for (spaces, method, states, seed), margins in behind[behind > 1].items():
            print(f"seed {seed} missed {method} at {states} states ({spaces}) by {margins:.1f}", file=sys.stderr)
    report("all", pd.concat(found))
