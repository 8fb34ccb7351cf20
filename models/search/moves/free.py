"""Variants of a model whose states may change places, as in split-merge EM. The caller projects them."""

from functools import cached_property

import numpy as np

from models.arrays import normalised
from models.hmm import Hmm
from models.search.moves import edits
from models.structure import Structure

SHAKEN = 0.4  # the part of an optimum's variants that are shaken; the rest merge two states and split one
CHEAP_BIAS = 3  # a merge's rank by cost is a uniform draw to this power


class Neighbourhood:
    """The models of a structure's size that are one move from `model`."""

    def __init__(self, model: Hmm, structure: Structure, rng: np.random.Generator) -> None:
        self._model, self._structure, self._rng = model, structure, rng
        self._movable = structure.movable(model)

    def draw(self) -> tuple[str, Hmm]:
        """A move's name, and where it leads."""
        missing = self._structure.size - self._model.size
        if missing:
            return ("grow", self._grown(missing)) if missing > 0 else ("merge", self._merged(-missing))
        if self._movable == 1 or self._rng.random() < SHAKEN:
            return "shake", edits.shake(self._model, self._rng)
        return "move", self._around(self._merged(1))._grown(1)

    def _around(self, model: Hmm) -> "Neighbourhood":
        return Neighbourhood(model, self._structure, self._rng)

    def _grown(self, more: int) -> Hmm:
        """With so many states split. The larger a state's share, the likelier that is."""
        weights = normalised(np.sqrt(self._model.shares[: self._movable]) + 1e-9)
        states = np.sort(self._rng.choice(self._movable, min(more, self._movable), replace=False, p=weights))
        model = edits.split(self._model, states.tolist(), self._rng)
        return self._around(model)._grown(more - len(states)) if more > len(states) else model

    def _merged(self, fewer: int) -> Hmm:
        """With so many pairs merged. The less a merge costs, the likelier it is."""
        pairs = self._pairs_by_cost
        first = int(len(pairs) * self._rng.random() ** CHEAP_BIAS)
        model = edits.merged_in_turn(self._model, np.vstack([pairs[first], pairs]), fewer)
        left = fewer - (self._model.size - model.size)
        return self._around(model)._merged(left) if left else model

    @cached_property
    def _pairs_by_cost(self) -> np.ndarray:
        pairs, losses = edits.merges(self._model, self._movable)
        return pairs[np.argsort(losses, kind="stable")]
