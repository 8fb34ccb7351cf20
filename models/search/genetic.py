"""Genetic islands of R matrices. Descent polishes every child, and the islands' children share the lanes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from models.corpus import Corpus
from models.fits import Budget, Stopping
from models.hmm import as_membership, free_states, half_gamma, random_membership
from models.search.moves import add_rows, alignment, divide_row
from models.training.descent import descend

SAME_SCORE = 2e-6  # individuals this close are duplicates
RECOVERY = 0.02  # added to a child, so that descent can move any symbol
REDRAWN_SYMBOLS = 3


class Individual(NamedTuple):
    score: float  # the pair score
    membership: Floats  # R, in float32
    converged: bool


@dataclass(frozen=True)
class Island:
    seed: int
    population: tuple[Individual, ...] = ()  # best first
    history: tuple[float, ...] = ()  # the best score at the founding and after each generation

    @property
    def best(self) -> Individual:
        return self.population[0]

    @property
    def scores(self) -> list[float]:
        return [member.score for member in self.population]

    def admitting(self, newcomers: Sequence[Individual], room: int) -> "Island":
        population = list(self.population)
        for newcomer in newcomers:
            if all(abs(newcomer.score - member.score) > SAME_SCORE for member in population):
                population.append(newcomer)
        return Island(self.seed, tuple(sorted(population, key=lambda member: member.score)[:room]), self.history)


def migrate(islands: Sequence[Island], room: int) -> tuple[list[Island], list[bool]]:
    """Each island sends its best to the next on the ring. Returns the islands, and whether each one sent was kept."""
    after = [island.admitting([islands[index - 1].best], room) for index, island in enumerate(islands)]
    changed = [new.scores != old.scores for new, old in zip(after, islands, strict=True)]
    return after, [*changed[1:], changed[0]]


def evolve(
    corpus: Corpus, states: int, islands: Sequence[Island], epoch: int, budget: Budget, stopping: Stopping,
    founder: Floats | None = None,
) -> list[Island]:  # fmt: skip
    """One epoch. The first also founds the populations: at random, but for any `founder`."""
    rngs = [np.random.default_rng([island.seed, epoch]) for island in islands]
    if epoch == 0:
        given = [] if founder is None else [founder]
        drawn = [
            [random_membership(states, corpus, rng) for _ in range(budget.population - len(given))] for rng in rngs
        ]
        islands = _raise(corpus, islands, [given + brood for brood in drawn], budget, stopping)
    for _ in range(budget.generations):
        parents = zip(islands, rngs, strict=True)
        broods = [[_child(corpus, island, rng) for _ in range(budget.children)] for island, rng in parents]
        islands = _raise(corpus, islands, broods, budget, stopping)
    return list(islands)


def _raise(
    corpus: Corpus, islands: Sequence[Island], broods: Sequence[Sequence[Floats]], budget: Budget, stopping: Stopping
) -> list[Island]:
    fits = iter(descend(corpus, [child for brood in broods for child in brood], stopping))
    raised = []
    for island, brood in zip(islands, broods, strict=True):
        own = [next(fits) for _ in brood]
        grown = [Individual(fit.score, fit.membership.astype(np.float32), fit.converged) for fit in own]
        after = island.admitting(grown, budget.population)
        raised.append(Island(island.seed, after.population, (*island.history, after.best.score)))
    return raised


def _child(corpus: Corpus, island: Island, rng: np.random.Generator) -> Floats:
    first, second = rng.integers(len(island.population), size=2)
    mother, father = (island.population[index].membership for index in sorted((first, second)))
    free, chance = free_states(len(mother), corpus), rng.random()
    if chance < 0.3 and first != second:
        child = _cross(mother, father, corpus, rng)
    elif chance < 0.8 and free > 1:
        kept, merged = rng.permutation(free)[:2]
        child = divide_row(add_rows(mother, kept, merged), int(rng.integers(free - 1)), rng)
    else:
        child = _redraw(mother, corpus, rng)
    return as_membership(child + RECOVERY / len(child), corpus)


def _cross(mother: Floats, father: Floats, corpus: Corpus, rng: np.random.Generator) -> Floats:
    """Each symbol's column from either parent, once their states mean the same."""
    father = father[alignment(mother * corpus.frequencies, father * corpus.frequencies)]
    return np.where(rng.random(mother.shape[1]) < 0.5, mother, father)


def _redraw(parent: Floats, corpus: Corpus, rng: np.random.Generator) -> Floats:
    """New columns for the symbols at a few places in the text, so that common symbols are the likely ones."""
    symbols = corpus.codes[rng.integers(len(corpus), size=REDRAWN_SYMBOLS)]
    child = parent.copy()
    child[:, symbols] = half_gamma(rng, (len(parent), REDRAWN_SYMBOLS))
    return child
