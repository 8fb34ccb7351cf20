"""The key of a cipher: one letter for each symbol.

A fitted model may share a symbol out among letters, and on a short text it gains by doing so where the cipher does not.
So the model's likeliest letters are only where a climb among true keys begins. A key scores the language's probability
of the deciphered pairs, times that of each letter's choice among its symbols under a Dirichlet prior.
"""

import numpy as np

from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.hmm import FLOOR, Hmm

HOMOPHONES = 0.1  # the prior's weight for each letter, over all symbols: a letter has few
MOST_CHANGES = 500
LEAST_GAIN = 1e-6  # in ln P


def best_key(model: Hmm, corpus: Corpus) -> Integers:
    """For each symbol, its state."""
    climb, key = _Climb(model, corpus), model.joint.argmax(axis=0)
    for _ in range(MOST_CHANGES):
        reassigning, swapping = climb.reassignments(key), climb.swaps(key)
        if max(reassigning.max(), swapping.max()) < LEAST_GAIN:
            break
        if reassigning.max() >= swapping.max():
            symbol, letter = np.unravel_index(reassigning.argmax(), reassigning.shape)
            key[symbol] = letter
        else:
            first, second = np.unravel_index(swapping.argmax(), swapping.shape)
            key = np.where(key == first, second, np.where(key == second, first, key))
    return key


def _sums(rows: Integers, columns: Integers, weights: Floats, shape: tuple[int, int]) -> Floats:
    return np.bincount(rows * shape[1] + columns, weights, shape[0] * shape[1]).astype(np.float64).reshape(shape)


class _Climb:
    """What each small change of a key would add to its ln P."""

    def __init__(self, model: Hmm, corpus: Corpus) -> None:
        self.logs, self.counts, self.size = np.log(np.maximum(model.transition, FLOOR)), corpus.counts, model.size
        self.left, self.right, self.pairs = corpus.pairs.left, corpus.pairs.right, corpus.pair_counts

    def reassignments(self, key: Integers) -> Floats:
        """[symbol, letter], for giving the symbol to that letter."""
        from scipy.special import gammaln

        shape, symbols, is_double = (len(key), self.size), np.arange(len(key)), self.left == self.right
        others = self.pairs * ~is_double
        fit = _sums(self.left, key[self.right], others, shape) @ self.logs.T
        fit += _sums(self.right, key[self.left], others, shape) @ self.logs
        fit += np.outer(np.bincount(self.left, self.pairs * is_double, len(key)), self.logs.diagonal())
        rivals = np.tile(HOMOPHONES + np.bincount(key, self.counts, self.size), (len(key), 1))
        rivals[symbols, key] -= self.counts
        fit -= gammaln(rivals + self.counts[:, None]) - gammaln(rivals)
        return fit - fit[symbols, key][:, None]

    def swaps(self, key: Integers) -> Floats:
        """[letter, letter], for exchanging all of their symbols."""

        def crossed(matrix: Floats) -> Floats:
            return matrix + matrix.T - matrix.diagonal() - matrix.diagonal()[:, None]

        pairs = _sums(key[self.left], key[self.right], self.pairs, self.logs.shape)
        return crossed(pairs @ self.logs.T + pairs.T @ self.logs) + crossed(pairs) * crossed(self.logs)
