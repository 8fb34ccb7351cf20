"""How often a sweep chooses the true kind of model and state count: `python -m benchmarks.choosing`"""

import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

import sweep
from benchmarks.simulating import sample
from benchmarks.timing import heading, row
from models.arrays import Integers
from models.hmm import Hmm, long_run_shares
from sweep.tables.best import lowest_bic, predicts_best, recommended

SETS = 250
KINDS = ("hidden", "chain", "hidden", "independent", "hidden")  # in turn
SHORTEST, LONGEST = 600, 6000
REQUEST = {"states": "1..6", "methods": "baum-welch", "restarts": 16, "refine": False, "report": False}


class Simulated(NamedTuple):
    kind: str
    size: int  # states, or order
    sequences: list[list[str | None]]


def hidden(rng: np.random.Generator) -> tuple[int, Hmm]:
    """2 to 4 states over 4 to 10 symbols, which mostly last or else mostly take turns."""
    states, symbols, mostly = rng.integers(2, 5), rng.integers(4, 11), rng.uniform(0.7, 0.95)
    usual = np.roll(np.eye(states), rng.integers(2), axis=1)
    transition = mostly * usual + (1 - mostly) * rng.dirichlet(np.ones(states), states)
    return states, _model(transition, rng.dirichlet(np.ones(symbols), states))


def chain(rng: np.random.Generator) -> tuple[int, Hmm]:
    """Of order 1 or 2 over 3 to 6 symbols, as a model whose states are the contexts."""
    order, symbols = rng.integers(1, 3), rng.integers(3, 7)
    contexts = np.arange(symbols**order)
    transition = np.zeros((len(contexts), len(contexts)))
    following = (contexts[:, None] * symbols + np.arange(symbols)) % len(contexts)
    transition[contexts[:, None], following] = rng.dirichlet(np.ones(symbols), len(contexts))
    return order, _model(transition, np.eye(symbols)[contexts % symbols])


def independent(rng: np.random.Generator) -> tuple[int, Hmm]:
    """Of 2 to 10 symbols."""
    return 1, _model(np.ones((1, 1)), rng.dirichlet(np.full(rng.integers(2, 11), 2), 1))


def _model(transition: np.ndarray, emission: np.ndarray) -> Hmm:
    shares = long_run_shares(np.full(len(transition), 1 / len(transition)), transition)
    return Hmm(shares, transition, emission, shares)


def simulated(seed: int) -> Iterator[Simulated]:
    """A third are cut into 40 sequences, and a quarter have one place in twenty unobserved."""
    rng = np.random.default_rng(seed)
    for kind in cycle(KINDS):
        size, model = {"hidden": hidden, "chain": chain, "independent": independent}[kind](rng)
        length, count = int(SHORTEST * (LONGEST / SHORTEST) ** rng.random()), rng.choice([1, 1, 40])
        codes: Integers = sample(model, length // count, count, rng).reshape(count, -1)
        unobserved = rng.random(codes.shape) < rng.choice([0, 0, 0, 0.05])
        yield Simulated(kind, int(size), np.where(unobserved, None, codes.astype(str)).tolist())


def outcome(data: Simulated, results: sweep.Results) -> dict[str, object]:
    selection = results.table("selection").to_pylist()
    best = predicts_best(results.table("held_out").to_pylist(), "symbol")
    return {
        "kind": data.kind,
        "size": data.size,
        "named": "independent" if (best["kind"], best["size"]) == ("chain", 0) else best["kind"],
        "recommended": recommended(selection)["states"],
        "BIC": lowest_bic(selection)["states"],
        "AIC": min(selection, key=lambda each: each["aic"])["states"],
        "forbids": any(results.table("grammars")["unexplained"].to_pylist()),
    }


def show(outcomes: pd.DataFrame) -> None:
    counted = outcomes[outcomes["kind"] != "chain"]
    heading(f"state count, in {len(counted)} sets", "right", "too low", "too high")
    for rule in ("recommended", "BIC", "AIC"):
        errors = counted[rule] - counted["size"]
        row(
            rule, *(f"{count} ({count / len(errors):.1%})" for count in map(sum, (errors == 0, errors < 0, errors > 0)))
        )
    kinds = ("independent", "chain", "hidden", "regimes", "tree")
    heading("truth", "sets", *(f"named {kind}" for kind in kinds), "right", "with an unexplained word")
    for kind, own in outcomes.groupby("kind"):
        named = [(own["named"] == each).sum() for each in kinds]
        row(kind, len(own), *named, f"{(own['named'] == kind).mean():.0%}", own["forbids"].sum())


def sets(seed: int = 1) -> None:
    found = []
    for data in islice(simulated(seed), SETS):
        with tempfile.TemporaryDirectory() as folder:
            found.append(outcome(data, sweep.run(data.sequences, out=folder, **REQUEST)))
    show(pd.DataFrame(found))


if __name__ == "__main__":
    sets()
