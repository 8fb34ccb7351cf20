"""The headline table, beside deeptime and hmmlearn: `python -m benchmarks.speed [PART...]`.

The parts are sweeps, iterations, contexts, compiling and start-up. All of them take about 15 minutes on two cores.
"""

import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import sweep
from benchmarks import peers
from benchmarks.timing import (
    AVX2,
    command_seconds,
    corpora,
    fit_iteration_seconds,
    heading,
    iteration_seconds,
    row,
    seconds,
)
from models.constraints import Constraint
from models.fits import Stopping
from models.search.problem import Problem
from models.simd.lanes import AVX512
from models.structure import Structure
from sweep.resources import local_cpus

LATIN, VOYNICH, CHINESE = "latin-plants.txt", "ZL3b-n.txt", "zh_xiyouji_23962-0_head.txt"
STATES, RESTARTS, LANES = range(2, 11), 50, 16
SWEEPS = ((LATIN, "symbol", 2), (VOYNICH, "symbol", 1))  # with the restarts that a peer makes


def sweeps() -> None:
    heading("whole command", "hmmsweep", "deeptime", "hmmlearn", "ratio to deeptime")
    for name, spaces, run in SWEEPS:
        with tempfile.TemporaryDirectory() as folder:
            request = "sweep", corpora() / name, "--spaces", spaces, "--out"
            command_seconds(*request, Path(folder, "warm"), "--restarts", 1)  # fills the compile cache
            ours = command_seconds(*request, Path(folder, "timed"))
            best = sweep.load(Path(folder, "timed")).best(STATES[-1]).log_prob
        corpus, counts = sweep.read(corpora() / name).corpus, [count + (spaces == "state") for count in STATES]
        theirs = [peers.sweep(peer, corpus, counts, run, RESTARTS, local_cpus()) for peer in peers.PEERS]
        cells = (f"{each.seconds:,.0f} s, {each.best:.5f}" for each in theirs)
        label = f"`{name}`, {spaces}; peers scaled from {run} restarts"
        row(label, f"{ours:.1f} s, {best:.5f}", *cells, f"{theirs[0].seconds / ours:.0f}")


@cache
def _peer_nanoseconds(name: str, spaces: str, states: int) -> list[float]:
    corpus = sweep.read(corpora() / name).corpus.with_spaces(spaces)
    with threadpool_limits(1):
        return [peers.one_iteration(peer, corpus, states) * 1e9 / len(corpus) for peer in peers.PEERS]


@dataclass(frozen=True)
class Iteration:
    """A kind of fit, which has a row for each of its state counts."""

    label: str
    states: Sequence[int]
    name: str = LATIN
    spaces: str = "symbol"
    one_model: bool = False
    env: Mapping[str, str] | None = None

    def nanoseconds(self, states: int) -> float:
        corpus = sweep.read(corpora() / self.name).corpus.with_spaces(self.spaces)
        options, models = {"states": states, "spaces": self.spaces, "restarts": LANES}, LANES
        with tempfile.TemporaryDirectory() as folder:
            if self.one_model:
                start = Structure.of(states, corpus).random_model(corpus, np.random.default_rng(0))
                content = {key: getattr(start, key).tolist() for key in ("start", "transition", "emission")}
                (path := Path(folder, "start.json")).write_text(json.dumps({"alphabet": corpus.alphabet, **content}))
                options, models = {"init": str(path)}, 1
            return fit_iteration_seconds(corpora() / self.name, options, self.env) * 1e9 / len(corpus) / models


def iterations() -> None:
    kinds = [Iteration("", (2, 4, 7, 10, 16, 32, 64))]
    kinds += [Iteration(", AVX2 alone", (2, 10, 32), env=AVX2)] if AVX512 else []
    kinds += [
        Iteration(", one model (`--init`)", (2, 10), one_model=True),
        Iteration(", 3,000 symbols", (10,), name=CHINESE),
        Iteration(", each word a sequence", (10,), spaces="break"),
    ]
    heading("one plain iteration, ns a symbol and model", "hmmsweep", *peers.PEERS, "ratio to deeptime")
    for kind in kinds:
        for states in kind.states:
            ours, theirs = kind.nanoseconds(states), _peer_nanoseconds(kind.name, kind.spaces, states)
            row(
                f"{states} states{kind.label}",
                f"{ours:,.2f}",
                *(f"{each:,.0f}" for each in theirs),
                f"{theirs[0] / ours:,.0f}",
            )


def contexts() -> None:
    heading("one iteration of 4 states", "tokens", "times as long as a plain one")
    for name, context in (LATIN, 1), (LATIN, 2), ("lambda_virus.fa", 3), ("brown_full_untagged.txt", 3):
        text = sweep.read(corpora() / name)
        problems = [Problem.of(text.corpus, Constraint(), 4, own, Stopping()) for own in (0, context)]
        plain, coded = (iteration_seconds(partial(_iterating, problem)) for problem in problems)
        row(f"`{name}` at context {context}", f"{problems[1].corpus.distinct:,}", f"{coded / plain:.2f}")


def _iterating(problem: Problem, count: int) -> float:
    starts = [problem.structure.random_model(problem.corpus, rng) for rng in np.random.default_rng(0).spawn(LANES)]
    return seconds(lambda: replace(problem, stopping=Stopping(count, tolerance=0)).baum_welch(starts))


def compiling() -> None:
    heading("the README's sweep, seconds", "first run", "second run")
    with tempfile.TemporaryDirectory() as folder:
        fresh = {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        row(
            "",
            *(f"{command_seconds('sweep', '--out', f'{folder}/{name}', env=fresh):.1f}" for name in ("cold", "warm")),
        )


def start_up() -> None:
    heading("start-up", "seconds")
    with tempfile.TemporaryDirectory() as folder:
        command_seconds("sweep", "--out", results := Path(folder, "results"))
        for arguments in (
            ["--help"],
            ["inspect", corpora() / LATIN],
            ["show", results],
            ["export", results, "--states", 3],
            ["order", corpora() / LATIN, "--out", Path(folder, "order")],
            ["report", results],
        ):
            row(f"`{arguments[0]}`", f"{command_seconds(*arguments, repeats=3):.2f}")


PARTS = {"sweeps": sweeps, "iterations": iterations, "contexts": contexts, "compiling": compiling, "start-up": start_up}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
