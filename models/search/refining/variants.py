"""Drawing variants of one model: which states to split or merge, and how."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, normalised
from models.classes import Classes
from models.hmm import Hmm
from models.search import constrained, moves
from models.search.problem import Problem
from models.search.refining.splits import Splits, Visits
from models.search.warm_start import BRIEF, dwell

SHAKEN = 0.4  # the part of an optimum's variants that are shaken; the rest merge two states and split one
REGROUPED, OWNED = 0.3, 0.97  # the part that are new classes instead, where this part of the symbols have one state
LASTING = 0.5  # where states last, the part of the splits whose halves do too
SPLIT_TRIES = 2
SPLIT_DOUBT, MERGE_DOUBT = 0.4, 0.1  # how far the estimates are disturbed, on a log scale, so that variants differ


class Splitting(NamedTuple):
    informed: float  # the part of the splits that follow the model's path; the rest are random
    reach: int = 1  # how far ahead they look


AT_RANDOM, MIXED = Splitting(0), Splitting(0.6)


class Parent(NamedTuple):
    model: Hmm  # of any size
    variants: int  # with none, it is only a mate for the climbs of others
    carried: bool = False  # from another space mode, and so a variant as it stands


class Variant(NamedTuple):
    move: str
    model: Hmm


class Neighbourhood:
    """The models that are one move from `model`."""

    def __init__(self, problem: Problem, model: Hmm, rng: np.random.Generator, splitting: Splitting) -> None:
        self._problem, self._model, self._rng, self._splitting = problem, model, rng, splitting
        self._movable = problem.structure.movable(model)

    def variant(self) -> Variant:
        """A start for the problem's own structure."""
        structure, model = self._problem.structure, self._model
        if structure.keeps_order:
            move, model = constrained.varied(model, structure, self._rng)
        elif model.size < structure.size:
            move, model = "grow", self.grown(structure.size - model.size)
        elif model.size > structure.size:
            move, model = "merge", self.merged(model.size - structure.size)
        elif self._classes and self._rng.random() < REGROUPED:
            move, model = "regroup", self._classes.draw(self._rng)
        elif self._movable == 1 or self._rng.random() < SHAKEN:
            move, model = "shake", moves.shake(model, self._rng)
        else:
            move, model = "move", self.moved()
        return Variant(move, structure.projected(moves.blend(model)))

    def grown(self, more: int) -> Hmm:
        if more > self._movable:  # each state can be split once, and the rest is left to chance
            return Neighbourhood(self._problem, self.grown(self._movable), self._rng, AT_RANDOM).grown(
                more - self._movable
            )
        return self._split(more, [])[0]

    def merged(self, fewer: int) -> Hmm:
        """With the pairs merged that cost least, by disturbed estimates. A single pair may be a dearer one."""
        if fewer == 1:
            return moves.merge(self._model, *self._pair())
        pairs, losses = self._merges
        disturbed = losses + np.abs(losses) * MERGE_DOUBT * self._rng.standard_normal(len(losses))
        model = moves.merged_in_turn(self._model, pairs[np.argsort(disturbed, kind="stable")], fewer)
        left = fewer - self._model.size + model.size
        return Neighbourhood(self._problem, model, self._rng, AT_RANDOM).merged(left) if left else model

    def moved(self) -> Hmm:
        """With two states merged, and one split: another, unless there is none."""
        pair = self._pair()
        if self._movable == 2:
            return Neighbourhood(self._problem, moves.merge(self._model, *pair), self._rng, AT_RANDOM).grown(1)
        model, [state] = self._split(1, pair)
        return moves.merge(model, *(each + (each > state) for each in pair))

    def _pair(self) -> list[int]:
        """The cheap merges are the likely ones."""
        pairs, losses = self._merges
        return pairs[np.argsort(losses, kind="stable")[int(len(pairs) * self._rng.random() ** 3)]].tolist()

    def _split(self, count: int, spared: list[int]) -> tuple[Hmm, list[int]]:
        """The model with so many states split, and which they were."""
        model, rng = self._model, self._rng
        if dwell(model) > BRIEF and rng.random() < LASTING:
            states = self._draw(np.sqrt(model.shares), 1, count, spared)
            for state in reversed(states):
                model = moves.split_lasting(model, state, rng)
        elif rng.random() < self._splitting.informed:
            gains, shares = self._splits[rng.integers(SPLIT_TRIES)]
            states = self._draw(gains, SPLIT_DOUBT, count, spared)
            model = moves.divided(model, states, shares[states])
        else:
            states = self._draw(np.sqrt(model.shares), 1, count, spared)
            model = moves.split(model, states, rng)
        return model, states

    def _draw(self, weights: Floats, doubt: float, count: int, spared: list[int]) -> list[int]:
        """Movable states, in their order. A `doubt` of 1 draws them by weight, and 0 takes the heaviest."""
        keys = np.log(normalised(weights[: self._movable].clip(0)) + 1e-9)
        keys += doubt * self._rng.gumbel(size=len(keys))
        keys[spared] = -np.inf
        return sorted(np.argsort(-keys, kind="stable")[:count].tolist())

    @cached_property
    def _classes(self) -> Classes | None:
        """Only for a model whose states last and own their symbols."""
        if dwell(self._model) <= BRIEF or self._model.joint.max(axis=0).sum() < OWNED:
            return None
        classes = Classes(self._problem.corpus, self._problem.structure)
        return classes if classes.has_choice else None

    @cached_property
    def _splits(self) -> list[Splits]:
        visits = Visits(self._model, self._problem.corpus, self._rng.random(), self._splitting.reach)
        return [visits.splits(self._rng) for _ in range(SPLIT_TRIES)]

    @cached_property
    def _merges(self) -> moves.Merges:
        return moves.merges(self._model, self._movable)


def variants(problem: Problem, parent: Parent, rng: np.random.Generator, splitting: Splitting = MIXED) -> list[Variant]:
    structure, (model, count, carried) = problem.structure, parent
    drawn = []
    if carried:
        model = structure.projected(moves.blend(structure.adopted(model)))
        drawn.append(Variant("carry", model))
    neighbourhood = Neighbourhood(problem, model, rng, splitting)
    return drawn + [neighbourhood.variant() for _ in range(count - carried)]
