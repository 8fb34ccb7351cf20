"""The headline table, beside deeptime and hmmlearn: `python -m benchmarks.speed [PART...]`.

The parts are sweeps, iterations, compiling and start-up. All of them take about 20 minutes on two cores.
HMMSWEEP_RELEASE names a checkout of version 0.1.0, to compare with.
"""

import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import sweep
from benchmarks import peers
from benchmarks.timing import AVX2, ROOT, command_seconds, corpora, fit_iteration_seconds, heading, release, row
from models.simd.lanes import AVX512
from models.structure import Structure
from sweep.resources import local_cpus

LATIN, VOYNICH, CHINESE = "latin-plants.txt", "ZL3b-n.txt", "zh_xiyouji_23962-0_head.txt"
STATES, RESTARTS, LANES = range(2, 11), 50, 16
MANY_STATES = 16, 24, 32, 64, 128
NO_SLOWER = "no slower than 0.1.0"
SWEEPS = ((LATIN, "symbol", 6, 12), (VOYNICH, "symbol", 2, 25), (VOYNICH, "state", 2, 50))  # peer restarts, target


def sweeps() -> None:
    heading("whole command", "hmmsweep", "deeptime", "hmmlearn", "ratio to deeptime", "target")
    for name, spaces, run, target in SWEEPS:
        with tempfile.TemporaryDirectory() as folder:
            request = "sweep", corpora() / name, "--spaces", spaces, "--out"
            command_seconds(*request, Path(folder, "warm"), "--restarts", 1)  # fills the compile cache
            ours = command_seconds(*request, Path(folder, "timed"))
            best = sweep.load(Path(folder, "timed")).best(STATES[-1]).log_prob
        corpus, counts = sweep.read(corpora() / name).corpus, [count + (spaces == "state") for count in STATES]
        theirs = [peers.sweep(peer, corpus, counts, run, RESTARTS, local_cpus()) for peer in peers.PEERS]
        cells = (f"{each.seconds:,.0f} s, {each.best:.5f}" for each in theirs)
        label = f"`{name}`, {spaces}; peers scaled from {run} restarts"
        row(label, f"{ours:.1f} s, {best:.5f}", *cells, f"{theirs[0].seconds / ours:.0f}", target)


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
    target: object
    name: str = LATIN
    spaces: str = "symbol"
    one_model: bool = False
    env: Mapping[str, str] | None = None

    def nanoseconds(self, states: int, checkout: Path) -> float:
        corpus = sweep.read(corpora() / self.name).corpus.with_spaces(self.spaces)
        options, models = {"states": states, "spaces": self.spaces, "restarts": LANES}, LANES
        with tempfile.TemporaryDirectory() as folder:
            if self.one_model:
                start = Structure.of(states, corpus).random_model(corpus, np.random.default_rng(0))
                content = {key: getattr(start, key).tolist() for key in ("start", "transition", "emission")}
                (path := Path(folder, "start.json")).write_text(json.dumps({"alphabet": corpus.alphabet, **content}))
                options, models = {"init": str(path)}, 1
            return (
                fit_iteration_seconds(corpora() / self.name, options, self.env, checkout) * 1e9 / len(corpus) / models
            )


def iterations() -> None:
    kinds = [Iteration("", STATES, NO_SLOWER), Iteration("", MANY_STATES, 35 if AVX512 else 25)]
    if AVX512:
        kinds += [Iteration(", AVX2 alone", (2, 10), NO_SLOWER, env=AVX2)]
        kinds += [Iteration(", AVX2 alone", MANY_STATES, 25, env=AVX2)]
    kinds += [
        Iteration(", one model (`--init`)", (2, 3, 5, 7, 10, 16, 32, 128), 12, one_model=True),
        Iteration(", 3,000 symbols", (2, 10), NO_SLOWER, name=CHINESE),
        Iteration(", each word a sequence", (2, 10), NO_SLOWER, spaces="break"),
    ]
    earlier = release()
    heading(
        "one plain iteration, ns a symbol and model", "hmmsweep", "0.1.0", *peers.PEERS, "ratio to deeptime", "target"
    )
    for kind in kinds:
        for states in kind.states:
            ours, theirs = kind.nanoseconds(states, ROOT), _peer_nanoseconds(kind.name, kind.spaces, states)
            released = f"{kind.nanoseconds(states, earlier):,.2f}" if kind.target == NO_SLOWER else ""
            times = f"{ours:,.2f}", released, *(f"{each:,.0f}" for each in theirs)
            row(f"{states} states{kind.label}", *times, f"{theirs[0] / ours:,.1f}", kind.target)


def _first_and_second_run(checkout: Path, folder: Path) -> list[float]:
    fresh = {"NUMBA_CACHE_DIR": str(folder / "cache")}
    return [command_seconds("sweep", "--out", folder / name, env=fresh, checkout=checkout) for name in ("cold", "warm")]


def compiling() -> None:
    heading("the README's sweep, seconds", "first run", "second run", "what compiling adds", "target")
    for label, checkout, target in (("hmmsweep", ROOT, "a third of 0.1.0's"), ("0.1.0", release(), "")):
        with tempfile.TemporaryDirectory() as folder:
            cold, warm = _first_and_second_run(checkout, Path(folder))
        row(label, f"{cold:.1f}", f"{warm:.1f}", f"{cold - warm:.1f}", target)


def start_up() -> None:
    heading("start-up", "seconds", "target")
    with tempfile.TemporaryDirectory() as folder:
        command_seconds("sweep", "--out", results := Path(folder, "results"))
        for arguments, target in (
            (["--help"], 0.3),
            (["inspect", corpora() / LATIN], 1.5),
            (["show", results], 1.5),
            (["export", results, "--states", 3], 1.5),
            (["order", corpora() / LATIN, "--out", Path(folder, "order")], 2),
            (["report", results], 3),
        ):
            row(f"`{arguments[0]}`", f"{command_seconds(*arguments, repeats=3):.2f}", target)


PARTS = {"sweeps": sweeps, "iterations": iterations, "compiling": compiling, "start-up": start_up}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
