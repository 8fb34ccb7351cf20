"""Variants of a model whose states may change places, as in split-merge EM. The caller projects them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.fits import Stopping
from models.hmm import Hmm
from models.search.moves import edits
from models.search.moves.splits import PATH_SYMBOLS, Splits, Visits
from models.search.problem import Problem
from models.search.samples import suitable
from models.structure import Structure

SHAKEN = 0.4  # the part of an optimum's variants that are shaken; the rest split one state and merge two others
CHEAP_BIAS = 3  # a merge's rank by cost is a uniform draw to this power
SPLIT_TRIES = 2
GAIN_NOISE = 0.4  # how far a split's estimated gain is disturbed, on a log scale, so that variants differ
# Among many states, one split and one merge seldom gain. So a move splits many states, and then merges as many.
SHAKEN_AMONG_MANY, EXCESS = 0.35, (0.25, 0.55)  # the least and the most that it adds to the states
GROWTH, SHRINKAGE = 0.2, 0.12  # the part of the states that one step splits, or merges
REACHES = 1, 2, 2, 3  # of the splits in any step but the last
BETWEEN_STEPS = Stopping(iterations=5, tolerance=2e-5)


@dataclass
class Neighbourhood:
    """The models of the problem's size that are one move from `model`."""

    model: Hmm
    problem: Problem
    rng: np.random.Generator
    informed: float = 0  # the part of the splits that follow the model's path; the rest are random
    reach: int = 1  # how far ahead those look

    def draw(self) -> tuple[str, Hmm]:
        """A move's name, and where it leads."""
        size = self.problem.structure.size
        if self.model.size != size:
            return "grow" if self.model.size < size else "merge", self.resized(size)
        if self.informed and not self.problem.shares_lanes and self.rng.random() >= SHAKEN_AMONG_MANY:
            larger = self.resized(size + max(2, round(size * self.rng.uniform(*EXCESS))))
            return "move", self._relaxed(larger).resized(size)
        if self._movable == 1 or self.rng.random() < SHAKEN:
            return "shake", edits.shake(self.model, self.rng)
        if self._movable == 2:
            return "move", replace(self, model=self._merged(1), informed=0)._split(1)[0]
        pair = self._cheap_pair().tolist()
        model, [state] = self._split(1, spared=pair)
        return "move", edits.merge(model, *(each + (each > state) for each in pair))

    def resized(self, size: int) -> Hmm:
        """Grown or merged to `size` states in steps, with a few iterations between them."""
        missing = size - self.model.size
        if missing > 0:
            more = min(missing, self._movable, max(1, int(GROWTH * self.model.size)))
            ahead = replace(self, reach=int(self.rng.choice(REACHES))) if more < missing else self
            model = ahead._split(more)[0]
        else:
            model = self._merged(min(-missing, max(2, int(SHRINKAGE * self.model.size))))
        return model if model.size == size else self._relaxed(model).resized(size)

    @property
    def _movable(self) -> int:
        return self.problem.structure.movable(self.model)

    def _relaxed(self, model: Hmm) -> Neighbourhood:
        """That of a model of any size, after a few iterations if this search follows paths at all."""
        if not self.informed:
            return replace(self, model=model)
        corpus = suitable(self.problem, [model], PATH_SYMBOLS, self.rng.random())
        structure = Structure.of(self.problem.structure.movable(model), corpus)
        problem = replace(self.problem, corpus=corpus, structure=structure, few=True).until(BETWEEN_STEPS)
        return replace(self, model=problem.baum_welch([structure.projected(edits.blend(model))])[0].model, informed=1)

    def _merged(self, fewer: int) -> Hmm:
        """With up to so many states fewer."""
        pairs = self._pairs_by_cost if fewer > 1 else self._cheap_pair()[None]
        return edits.merged_in_turn(self.model, pairs, fewer)

    def _cheap_pair(self) -> Integers:
        return self._pairs_by_cost[int(len(self._pairs_by_cost) * self.rng.random() ** CHEAP_BIAS)]

    def _split(self, count: int, spared: Sequence[int] = ()) -> tuple[Hmm, list[int]]:
        """The model with so many states split, and which they were."""
        model, rng = self.model, self.rng
        if rng.random() < self.informed:
            gains, shares = self._splits[rng.integers(SPLIT_TRIES)]
            states = self._drawn_states(gains, GAIN_NOISE, count, spared)
            return edits.split(model, states, shares[states]), states
        states = self._drawn_states(np.sqrt(model.shares), 1, count, spared)
        shares = edits.bold_shares(rng, (count, 2 * model.size + model.emission.shape[1]))
        return edits.split(model, states, shares), states

    def _drawn_states(self, weights: Floats, noise: float, count: int, spared: Sequence[int]) -> list[int]:
        """Movable ones, in their order. A `noise` of 1 draws them by weight, and 0 takes the heaviest."""
        keys = np.log(normalised(weights[: self._movable].clip(0)) + 1e-9)
        keys += noise * self.rng.gumbel(size=len(keys))
        keys[list(spared)] = -np.inf
        return sorted(np.argsort(-keys, kind="stable")[:count].tolist())

    @cached_property
    def _splits(self) -> list[Splits]:
        visits = Visits(self.model, self.problem.corpus, self.rng.random(), self.reach)
        return [visits.splits(self.rng) for _ in range(SPLIT_TRIES)]

    @cached_property
    def _pairs_by_cost(self) -> Integers:
        pairs, losses = edits.merges(self.model, self._movable)
        return pairs[np.argsort(losses, kind="stable")]
