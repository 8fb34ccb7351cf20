"""Genetic islands of R matrices. Descent polishes every child, and the islands' children share the lanes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from models.corpus import Corpus
from models.fits import Budget, Fit
from models.hmm import Hmm, half_gamma
from models.search.moves.edits import add_rows, divide_row
from models.search.optima import alignment
from models.search.problem import Problem

SAME_SCORE = 2e-6  # individuals this close are duplicates
RECOVERY = 0.02  # added to a child, so that descent can move any symbol
CROSSED, MOVED = 0.3, 0.5  # the parts of the children; the rest have some symbols redrawn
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

    def fit(self, problem: Problem) -> Fit:
        """The model of its best R."""
        membership = problem.structure.membership(self.best.membership.astype(np.float64))
        model = problem.structure.from_membership(membership, problem.corpus)
        return Fit(model, np.array(self.history), self.best.converged)

    def joined_by(self, newcomers: Sequence[Individual], room: int) -> Island:
        population = list(self.population)
        for newcomer in newcomers:
            if all(abs(newcomer.score - member.score) > SAME_SCORE for member in population):
                population.append(newcomer)
        return Island(self.seed, tuple(sorted(population, key=lambda member: member.score)[:room]), self.history)


def migrate(islands: Sequence[Island], room: int) -> tuple[list[Island], list[bool]]:
    """Each island sends its best to the next on the ring. Returns the islands, and whether each one sent was kept."""
    after = [island.joined_by([islands[index - 1].best], room) for index, island in enumerate(islands)]
    changed = [new.scores != old.scores for new, old in zip(after, islands, strict=True)]
    return after, [*changed[1:], changed[0]]


def evolve(
    problem: Problem, islands: Sequence[Island], epoch: int, budget: Budget, founder: Hmm | None = None
) -> list[Island]:
    """One epoch. The first also founds the populations: at random, but for the R of any `founder`."""
    structure, rngs = problem.structure, [np.random.default_rng([island.seed, epoch]) for island in islands]
    if epoch == 0:
        given = [structure.membership(founder.membership)] if founder else []
        drawn = [[structure.random_membership(rng) for _ in range(budget.population - len(given))] for rng in rngs]
        islands = _next_generation(problem, islands, [given + own for own in drawn], budget)
    for _ in range(budget.generations):
        parents = zip(islands, rngs, strict=True)
        children = [[_child(problem, island, rng) for _ in range(budget.children)] for island, rng in parents]
        islands = _next_generation(problem, islands, children, budget)
    return list(islands)


def _next_generation(
    problem: Problem, islands: Sequence[Island], children: Sequence[Sequence[Floats]], budget: Budget
) -> list[Island]:
    """The islands, once each one's children have been polished and the best kept."""
    fits = iter(problem.descend([child for own in children for child in own]))
    result = []
    for island, own in zip(islands, children, strict=True):
        polished = islice(fits, len(own))
        newcomers = [Individual(fit.score, fit.membership.astype(np.float32), fit.converged) for fit in polished]
        after = island.joined_by(newcomers, budget.population)
        result.append(Island(island.seed, after.population, (*island.history, after.best.score)))
    return result


def _child(problem: Problem, island: Island, rng: np.random.Generator) -> Floats:
    first, second = rng.integers(len(island.population), size=2)
    mother, father = (island.population[index].membership for index in sorted((first, second)))
    movable, chance = len(mother) - problem.structure.pinned, rng.random()
    if chance < CROSSED and first != second:
        child = _cross(mother, father, problem.corpus, rng)
    elif chance < CROSSED + MOVED and movable > 1:
        kept, merged = rng.permutation(movable)[:2]
        child = divide_row(add_rows(mother, kept, merged), int(rng.integers(movable - 1)), rng)
    else:
        child = _redraw(mother, problem.corpus, rng)
    return problem.structure.membership(child + RECOVERY / len(child))


def _cross(mother: Floats, father: Floats, corpus: Corpus, rng: np.random.Generator) -> Floats:
    """Each symbol's column from either parent, once their states mean the same."""
    father = father[alignment(mother * corpus.frequencies, father * corpus.frequencies)]
    return np.where(rng.random(mother.shape[1]) < 0.5, mother, father)


def _redraw(parent: Floats, corpus: Corpus, rng: np.random.Generator) -> Floats:
    """New columns for a few symbols, each as likely as it is common."""
    symbols = corpus.counts.cumsum().searchsorted(rng.integers(corpus.observed, size=REDRAWN_SYMBOLS), side="right")
    child = parent.copy()
    child[:, symbols] = half_gamma(rng, (len(parent), REDRAWN_SYMBOLS))
    return child
