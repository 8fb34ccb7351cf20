"""Do intervals cover, and do tests keep their level? `python -m benchmarks.claims [PART...]`; see --help.

Each set is drawn from a random model of its own, of 2 or 3 states and 6 symbols, and is fitted in this process.
The parts `time` and `texts` run whole commands on real texts.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.timing import command, command_seconds, corpora, heading, row
from models.arrays import Flags, normalised
from models.claims import uncertainty
from models.claims.experiments import REAL, Bootstrap, Comparison, Experiment
from models.claims.nulls import SURROGATES
from models.claims.pooling import pooled
from models.claims.resampling import effective_sequences, has_many_sequences
from models.constraints import Constraint
from models.corpus import Corpus
from models.hmm import Hmm, long_run_shares
from models.sampling import simulated

SHAPES = {"1 sequence of 2,000": (1, 2000), "80 sequences of 25": (80, 25)}
ALPHABET, UNOBSERVED = tuple("abcdef"), 0.03
LEVEL, MARGIN = 0.05, 0.05  # a probability within the margin of 0 or 1 is left out
SHIFT = 0.1  # how much less the states of a second text stay, where the two differ
TESTS = (*SURROGATES, "compare")
PARTS = ("bootstrap", *TESTS, "time", "texts")


def hmm(transition: np.ndarray, emission: np.ndarray) -> Hmm:
    shares = long_run_shares(normalised(np.ones(len(transition))), transition)
    return Hmm(shares, transition, emission, shares)


def hidden_model(states: int, rng: np.random.Generator) -> Hmm:
    """Each state stays with a chance of 0.6 to 0.9, and favours some symbols of its own."""
    stays, same = rng.uniform(0.6, 0.9, (states, 1)), np.eye(states)
    transition = normalised(stays * same + (1 - stays) * normalised(rng.uniform(1, 2, same.shape) * (1 - same)))
    favoured = np.arange(len(ALPHABET)) % states == np.arange(states)[:, None]
    return hmm(transition, normalised(rng.uniform(1, 2, favoured.shape) * (1 + 6 * favoured)))


def chain(rng: np.random.Generator) -> Hmm:
    return hmm(rng.dirichlet(np.ones(len(ALPHABET)), len(ALPHABET)), np.eye(len(ALPHABET)))


def drawn(model: Hmm, shape: tuple[int, int], rng: np.random.Generator) -> Corpus:
    count, length = shape
    codes = np.where(rng.random(count * length) < UNOBSERVED, len(ALPHABET), 0).astype(np.int32)
    return simulated(model, Corpus(ALPHABET, codes, np.arange(count + 1) * length), rng)


def covered(shape: tuple[int, int], seed: int, replicates: int) -> Flags:
    """For each true transition and emission away from 0 and 1, whether its interval holds it."""
    rng, states = np.random.default_rng(seed), 2 + seed % 2
    truth = hidden_model(states, rng)
    corpus = drawn(truth, shape, rng)
    bootstrap = Bootstrap(states, "symbol", Constraint(), seed, truth, has_many_sequences(corpus))
    model = bootstrap.best(corpus, states)  # from random starts, which know nothing of the truth
    bootstrap, truth = replace(bootstrap, model=model), uncertainty.matched(model, truth)
    fits = [bootstrap.replicate(corpus, model, number).model for number in range(1, replicates + 1)]
    units = effective_sequences(corpus) if bootstrap.resamples else None
    found = uncertainty.intervals(model, fits, corpus, bootstrap.structure(corpus), units)
    true = np.append(truth.transition, truth.emission)
    _, low, high = map(np.append, found["transition"], found["emission"])
    return ((low <= true) & (true <= high))[abs(true - 0.5) < 0.5 - MARGIN]


def rejects(experiment: Experiment, corpus: Corpus, replicates: int) -> bool:
    """It stops as soon as the replicates still to come could no longer change the answer."""
    reference, nulls = experiment.reference(corpus), np.full(replicates, -np.inf)
    real = experiment.replicate(corpus, reference, REAL).statistic
    for number in range(1, replicates + 1):
        nulls[number - 1] = experiment.replicate(corpus, reference, number).statistic
        if uncertainty.p_value(real, nulls) > LEVEL:
            return False
    return True


def question(part: str, is_null: bool, shape: tuple[int, int], seed: int) -> tuple[Experiment, Corpus]:
    rng, states = np.random.default_rng([seed, is_null]), 2 + seed % 2
    truth, common = hidden_model(states, rng), (states, "symbol", Constraint(), seed)
    if part == "compare":
        other = hmm(
            truth.transition + (0 if is_null else SHIFT) * (1 - states * np.eye(states)) / (states - 1), truth.emission
        )
        pool = pooled(drawn(truth, shape, rng), drawn(other, shape, rng), "symbol", may_cut=True)
        return Comparison(*common, pool.first, pool.is_cut), pool.corpus
    nulls: dict[str, Callable[[], Hmm]] = {
        "shuffle": lambda: hidden_model(1, rng),
        "chain": lambda: chain(rng),
        "fewer": lambda: hidden_model(states - 1, rng),
    }
    return SURROGATES[part](*common), drawn(nulls[part]() if is_null else truth, shape, rng)


def rate(part: str, is_null: bool, shape: tuple[int, int], sets: int, replicates: int) -> str:
    count = sum(rejects(*question(part, is_null, shape, seed), replicates) for seed in range(sets))
    return f"{count / sets:.1%} of {sets}"


def coverage(shape: tuple[int, int], sets: int, replicates: int) -> str:
    held = np.concatenate([covered(shape, seed, replicates) for seed in range(sets)])
    return f"{held.mean():.1%} of {len(held):,}"


def simulations(given: argparse.Namespace) -> None:
    heading("", *SHAPES, "target")
    if "bootstrap" in given.parts:
        covers = (coverage(shape, given.sets, given.resamples) for shape in SHAPES.values())
        row("95% intervals cover", *covers, "90 to 98%")
    for part in (part for part in TESTS if part in given.parts):
        for is_null, sets in ((True, given.sets), (False, given.power_sets)):
            rates = (rate(part, is_null, shape, sets, given.replicates) for shape in SHAPES.values())
            row(f"`{part}` rejects a {'true' if is_null else 'false'} null", *rates, "at most 9%" if is_null else "")


def times(repeats: int = 2) -> None:
    """Each repeat has a new folder, since a command does not do its work twice."""
    sweeps, bootstraps = [], []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            sweeps.append(command_seconds("sweep", corpora() / "latin-plants.txt", "--out", folder))
            bootstraps.append(command_seconds("bootstrap", folder, "--states", 6))
    heading("`latin-plants.txt`", "seconds", "target")
    row("the default sweep", f"{min(sweeps):.1f}", "")
    row("200 bootstrap replicates at 6 states", f"{min(bootstraps):.1f}", "less than the sweep")


def texts() -> None:
    heading("sweep", "claim", "real gain", "highest null", "p")
    for sweep, claim in (
        ("ZL3b-n.txt --split L --by page --spaces state --states 4", "compare"),
        ("latin-plants.txt --states 6", "surrogates --against chain"),
    ):
        name, *options = sweep.split()
        with tempfile.TemporaryDirectory() as folder:
            command_seconds("sweep", corpora() / name, *options, "--folds", 0, "--no-report", "--out", folder)
            asking = command(*claim.split(), folder, "--no-report", "--json")
            [test] = json.loads(subprocess.run(asking, check=True, capture_output=True).stdout)["tests"]
        gains = (f"{gain:.4f}" for gain in (test["statistic"], max(test["null_values"])))
        row(f"`{sweep}`", f"`{claim}`", *gains, f"{test['p_value']:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--sets", type=int, default=200, help="for coverage and for each true null")
    parser.add_argument("--power-sets", type=int, default=50, help="for each false null")
    parser.add_argument("--resamples", type=int, default=200, help="replicates of a bootstrap")
    parser.add_argument("--replicates", type=int, default=19, help="replicates of a test")
    given = parser.parse_args()
    if {"bootstrap", *TESTS} & set(given.parts):
        simulations(given)
    if "time" in given.parts:
        times()
    if "texts" in given.parts:
        texts()
