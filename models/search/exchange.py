"""Symbols in classes, so that each class says as much as it can about the next: the exchange algorithm.

That is the likeliest model in which every symbol has one state. Baum-Welch cannot search among those: where states
last, it would have to move all of a symbol's runs at once.
"""

import numpy as np
from scipy.special import entr

from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.hmm import Hmm
from models.structure import Structure

COMMON = 40  # so many symbols move by themselves, and all others as one
MOST_ROUNDS = 8
SOFTNESS = 1e-3  # of a symbol, in each other state


class Classes:
    """For a structure whose states may change places."""

    def __init__(self, corpus: Corpus, structure: Structure) -> None:
        self._corpus, self._structure, self._movable = corpus, structure, structure.size - structure.pinned
        self._units, self._pairs = common_pairs(corpus, COMMON)
        self._free = np.flatnonzero(self._pairs.any(axis=0) | self._pairs.any(axis=1))
        if structure.space is not None:
            self._free = self._free[self._free != self._units[structure.space]]
        self.has_choice = 1 < self._movable < len(self._free) and structure.is_free

    def draw(self, rng: np.random.Generator) -> Hmm:
        """The model of random classes, once no symbol gains by changing its own."""
        owners = np.full(len(self._pairs), self._structure.size - 1)
        owners[self._free] = rng.integers(self._movable, size=len(self._free))
        for _ in range(MOST_ROUNDS):
            before = owners.copy()
            for unit in rng.permutation(self._free):
                owners[unit] = self._best_class(owners, unit)
            if np.array_equal(owners, before):
                break
        membership = np.eye(self._structure.size)[:, owners[self._units]] + SOFTNESS
        return self._structure.from_membership(self._structure.membership(membership), self._corpus)

    def _best_class(self, owners: Integers, unit: int) -> int:
        """By the mutual information of a class and the next."""
        classes = np.eye(self._structure.size)
        members = np.tile(classes[:, owners], (self._movable, 1, 1))  # one for each choice
        members[:, :, unit] = classes[: self._movable]
        joints = members @ self._pairs @ members.transpose(0, 2, 1)
        margins = entr(joints.sum(axis=1)) + entr(joints.sum(axis=2))
        return int((margins.sum(axis=1) - entr(joints).sum(axis=(1, 2))).round(9).argmax())


def common_pairs(corpus: Corpus, count: int) -> tuple[Integers, Floats]:
    """Each symbol's rank by frequency, with all beyond `count` as one; and the frequencies of the ranks' pairs."""
    ranks = np.minimum(np.argsort(np.argsort(-corpus.counts, kind="stable")), count)
    left, right, frequency, _ = corpus.pairs
    pairs = np.zeros((ranks.max() + 1,) * 2)
    np.add.at(pairs, (ranks[left], ranks[right]), frequency)
    return ranks, pairs
