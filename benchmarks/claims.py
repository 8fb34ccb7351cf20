"""Do intervals cover, and do tests keep their level? `python -m benchmarks.claims [PART...]`; see --help.

Each set is fitted in this process. It is drawn from a random model of its own, of 2 or 3 states and 6 symbols.
For `subjects`, `differences` and `studies` it has animals that differ, with four sessions of 100 symbols each.
The parts `time` and `texts` run whole commands on real texts.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.simulating import sample
from benchmarks.timing import command, command_seconds, corpora, heading, row
from models.arrays import Flags, normalised
from models.claims import uncertainty
from models.claims.equal_fits import matched
from models.claims.experiments import REAL, Bootstrap, Comparison, Experiment
from models.claims.nulls import SURROGATES, Chain
from models.claims.pooling import Pooled, pooled
from models.claims.units import BLOCK, Units, to_resample
from models.constraints import Constraint
from models.corpus import Corpus
from models.hmm import Hmm, long_run_shares
from models.sampling import simulated

SHAPES = {"1 sequence of 2,000": (1, 2000), "80 sequences of 25": (80, 25)}
ALPHABET, UNOBSERVED = tuple("abcdef"), 0.03
LEVEL, MARGIN = 0.05, 0.05  # a probability within the margin of 0 or 1 is left out
SHIFT = 0.1  # how much less the states of a second text stay, where the two differ
TESTS = {name: f"`{name}`" for name in SURROGATES} | {
    "order-2": "`chain --order 2`",
    "changes": "`shuffle` of a log of changes",
    "compare": "`compare`",
}
PARTS = ("bootstrap", *TESTS, "subjects", "differences", "studies", "time", "texts")
EMISSION = np.array([[0.6, 0.25, 0.1, 0.05], [0.05, 0.1, 0.25, 0.6]])
STAY, LOWER_STAY = 0.9, 0.7  # in an animal's first state
SESSIONS, SESSION, NOISE, POPULATION = 4, 100, 0.3, 4000  # the noise is on the logs of an animal's probabilities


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


def second_order(shape: tuple[int, int], rng: np.random.Generator) -> Corpus:
    """From a random chain of order 2, as a hidden model whose states are the pairs of symbols."""
    size = len(ALPHABET)
    following = rng.dirichlet(np.ones(size), (size, size))
    transition = np.einsum("abc,bd->abdc", following, np.eye(size)).reshape(size**2, size**2)
    return drawn(hmm(transition, np.tile(np.eye(size), (size, 1))), shape, rng)


def changes(corpus: Corpus) -> Corpus:
    """With its repeats collapsed."""
    is_kept = np.diff(corpus.codes, prepend=-1) != 0
    is_kept[corpus.bounds[:-1]] = True
    return replace(corpus, codes=corpus.codes[is_kept], bounds=np.append(0, is_kept.cumsum())[corpus.bounds])


def animal_model(stay: float) -> Hmm:
    return hmm(np.array([[stay, 1 - stay], [0.2, 0.8]]), EMISSION)


def animals(model: Hmm, count: int, traits: int | Sequence[int], rng: np.random.Generator) -> Corpus:
    """Studies with the same seed for their `traits` have the same animals."""
    own, codes = np.random.default_rng(traits), []
    for _ in range(count):
        noisy = (normalised(rows * own.lognormal(0, NOISE, rows.shape)) for rows in (model.transition, model.emission))
        codes.append(sample(hmm(*noisy), SESSION, SESSIONS, rng))
    bounds, subjects = np.arange(count * SESSIONS + 1) * SESSION, np.arange(count).repeat(SESSIONS)
    return Corpus(ALPHABET[: EMISSION.shape[1]], np.ravel(codes), bounds, subjects=subjects)


def best(corpus: Corpus, states: int, seed: int) -> Hmm:
    """From random starts, which know nothing of the truth."""
    return Chain(states, "symbol", Constraint(), seed).best(corpus, states)


@cache
def population(stay: float) -> Hmm:
    """The one model that fits all such animals best."""
    return best(animals(animal_model(stay), POPULATION, 0, np.random.default_rng(0)), 2, 0)


def is_central(model: Hmm) -> Flags:
    return abs(np.append(model.transition, model.emission) - 0.5) < 0.5 - MARGIN


def covered(corpus: Corpus, truth: Hmm, seed: int, replicates: int) -> Flags:
    """For each true transition and emission away from 0 and 1, whether its interval holds it."""
    model, units = best(corpus, truth.size, seed), to_resample(Units.subjects_of(corpus), "symbol")
    bootstrap = Bootstrap(truth.size, "symbol", Constraint(), seed, model, units and units.effective)
    fits = [bootstrap.replicate(corpus, [model], number).model for number in bootstrap.numbers(replicates)[1:]]
    found = uncertainty.intervals([model], fits, corpus, bootstrap.structure(corpus), bootstrap.units)
    truth = matched(model, truth)
    true, (_, low, high) = (
        np.append(truth.transition, truth.emission),
        map(np.append, found["transition"], found["emission"]),
    )
    return ((low <= true) & (true <= high))[is_central(truth)]


def comparison(first: Units, second: Units, states: int, seed: int) -> tuple[Comparison, Pooled]:
    pool = pooled(first, second, "symbol", may_cut=True)
    return Comparison(states, "symbol", Constraint(), seed, pool.design, pool.kind == BLOCK), pool


def study(count: int, second: Hmm, is_paired: bool, seed: int) -> tuple[Comparison, Pooled]:
    """Two groups of animals, or the same animals twice."""
    rng, names = np.random.default_rng([seed, count]), list(map(str, range(count))) if is_paired else None
    groups = animals(animal_model(STAY), count, [seed, 1], rng), animals(second, count, [seed, 2 - is_paired], rng)
    first, other = (Units.subjects_of(group, names) for group in groups)
    return comparison(first, other, 2, seed)


def difference_covered(count: int, is_paired: bool, seed: int) -> tuple[Flags, Flags]:
    """Whether the intervals hold the differences between two populations: of the probabilities, and of the dwells."""
    experiment, pool = study(count, animal_model(LOWER_STAY), is_paired, seed)
    references = experiment.references(pool.corpus)
    *resamples, real = (experiment.replicate(pool.corpus, references, number).pair for number in experiment.numbers(0))
    texts, structure = experiment.parts(pool.corpus, REAL), experiment.structure(pool.corpus)
    found = uncertainty.difference_intervals(real, resamples, texts, structure, pool.effective)
    one, other = (matched(references[0], population(stay)) for stay in (STAY, LOWER_STAY))
    true = {
        "transition": other.transition - one.transition,
        "emission": other.emission - one.emission,
        "dwell": 1 / (1 - other.transition.diagonal()) - 1 / (1 - one.transition.diagonal()),
    }
    transition, emission, dwell = (
        (found[name].low <= each) & (each <= found[name].high) for name, each in true.items()
    )
    return np.append(transition, emission)[is_central(one)], dwell


def rejects(experiment: Experiment, corpus: Corpus, replicates: int) -> bool:
    """It stops as soon as the replicates still to come could no longer change the answer."""
    references, nulls = experiment.references(corpus), np.full(experiment.numbers(replicates)[-1], -np.inf)
    real = experiment.replicate(corpus, references, REAL).statistic
    for at in range(len(nulls)):
        nulls[at] = experiment.replicate(corpus, references, at + 1).statistic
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
        first, second = (Units.subjects_of(drawn(model, shape, rng)) for model in (truth, other))
        experiment, pool = comparison(first, second, states, seed)
        return experiment, pool.corpus
    if part == "order-2":
        return Chain(*common, order=2), second_order(shape, rng) if is_null else drawn(truth, shape, rng)
    if part == "changes":
        return SURROGATES["shuffle"](*common), changes(drawn(hidden_model(1, rng) if is_null else truth, shape, rng))
    nulls: dict[str, Callable[[], Hmm]] = {
        "shuffle": lambda: hidden_model(1, rng),
        "chain": lambda: chain(rng),
        "fewer": lambda: hidden_model(states - 1, rng),
    }
    return SURROGATES[part](*common), drawn(nulls[part]() if is_null else truth, shape, rng)


def share(outcomes: Iterable[bool | Flags]) -> str:
    held = np.hstack(list(outcomes))
    return f"{held.mean():.1%} of {len(held):,}"


def seeds(given: argparse.Namespace, is_null: bool = True) -> range:
    return range(given.first, given.first + (given.sets if is_null else given.power_sets))


def simulations(given: argparse.Namespace) -> None:
    def covers(shape: tuple[int, int], seed: int) -> Flags:
        rng = np.random.default_rng(seed)
        truth = hidden_model(2 + seed % 2, rng)
        return covered(drawn(truth, shape, rng), truth, seed, given.resamples)

    heading("", *SHAPES, "target")
    if "bootstrap" in given.parts:
        rates = (share(covers(shape, seed) for seed in seeds(given)) for shape in SHAPES.values())
        row("95% intervals cover", *rates, "90 to 98%")
    for part in (part for part in TESTS if part in given.parts):
        for is_null in (True, False):
            rates = (
                share(
                    rejects(*question(part, is_null, shape, seed), given.replicates) for seed in seeds(given, is_null)
                )
                for shape in SHAPES.values()
            )
            row(f"{TESTS[part]} rejects a {'true' if is_null else 'false'} null", *rates, "at most 9%" * is_null)


def subjects(given: argparse.Namespace) -> None:
    def covers(count: int, seed: int) -> Flags:
        corpus = animals(animal_model(STAY), count, [seed, 1], np.random.default_rng([seed, count]))
        return covered(corpus, population(STAY), seed, given.resamples)

    heading("animals that differ", "", "target")
    for count in (4, 6, 8, 10, 12, 40):
        row(f"intervals cover, with {count}", share(covers(count, seed) for seed in seeds(given)), "90 to 98%")


def differences(given: argparse.Namespace) -> None:
    heading("two groups of animals", "", "target")
    for count, is_paired in ((6, False), (12, False), (40, False), (12, True)):
        chances, dwells = zip(*(difference_covered(count, is_paired, seed) for seed in seeds(given)), strict=True)
        design = f"{count} pairs" if is_paired else f"{count} a group"
        row(f"intervals of differences cover, with {design}", f"{share(chances)}; dwells {share(dwells)}", "90 to 98%")


def studies(given: argparse.Namespace) -> None:
    heading("two groups of animals", "", "target")
    same, lower = animal_model(STAY), animal_model(LOWER_STAY)
    no_bouts = hmm(np.tile(same.shares, (2, 1)), EMISSION)
    for what, second, count, is_paired, target in (
        ("a true null", same, 12, False, "at most 9%"),
        ("a true null", same, 4, False, "at most 9%"),
        ("a true null", same, 12, True, "at most 9%"),
        (f"{STAY} against {LOWER_STAY}", lower, 12, False, "at least 80%"),
        (f"{STAY} against {LOWER_STAY}", lower, 6, True, ""),
        ("bouts against none", no_bouts, 12, False, ""),
    ):
        made = (study(count, second, is_paired, seed) for seed in seeds(given))
        rate = share(rejects(experiment, pool.corpus, given.replicates) for experiment, pool in made)
        row(f"`compare` rejects {what}, with {count} {'pairs' if is_paired else 'a group'}", rate, target)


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
        ("latin-plants.txt --states 6", "surrogates --against chain --order 1"),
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
    parser.add_argument("--sets", type=int, default=100, help="for coverage, each true null, and all with animals")
    parser.add_argument("--power-sets", type=int, default=50, help="for each other false null")
    parser.add_argument("--first", type=int, default=0, help="the first set's seed")
    parser.add_argument("--resamples", type=int, default=39, help="replicates of a bootstrap, which it may raise")
    parser.add_argument("--replicates", type=int, default=19, help="replicates of a test")
    given = parser.parse_args()
    if {"bootstrap", *TESTS} & set(given.parts):
        simulations(given)
    for part in (subjects, differences, studies):
        if part.__name__ in given.parts:
            part(given)
    if "time" in given.parts:
        times()
    if "texts" in given.parts:
        texts()
