"""The key that a cipher's model has where its folder stores none: format 2 worked it out from pairs of letters.

From the model's likeliest letters it takes the best change, again and again. A key scores the language's probability
of the deciphered pairs, times that of each letter's choice among its symbols under a Dirichlet prior.
"""

import numpy as np
from scipy.special import gammaln

from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.hmm import FLOOR, Hmm

HOMOPHONES, MOST_CHANGES, LEAST_GAIN = 0.1, 500, 1e-6


def pair_key(model: Hmm, cipher: Corpus) -> Integers:
    """For each symbol, its state."""
    logs, key = np.log(np.maximum(model.transition, FLOOR)), model.joint.argmax(axis=0)
    left, right, pairs, counts = cipher.pairs.left, cipher.pairs.right, cipher.pair_counts, cipher.counts[:, None]
    unlike, doubles = pairs * (left != right), np.bincount(left, pairs * (left == right), len(key))
    for _ in range(MOST_CHANGES):
        owns = key[:, None] == np.arange(model.size)  # [symbol, letter], as the next four are
        after, before = np.zeros((2, *owns.shape))
        np.add.at(after, (left, key[right]), unlike)
        np.add.at(before, (right, key[left]), unlike)
        rivals = HOMOPHONES + cipher.counts @ owns - counts * owns
        fit = after @ logs.T + before @ logs + np.outer(doubles, logs.diagonal())
        fit -= gammaln(rivals + counts) - gammaln(rivals)
        giving = fit - fit[owns][:, None]
        plain = owns.T @ after + np.diag(doubles @ owns)  # [letter, letter], as the next is
        exchanging = _crossed(plain @ logs.T + plain.T @ logs) + _crossed(plain) * _crossed(logs)
        if max(giving.max(), exchanging.max()) < LEAST_GAIN:
            break
        if giving.max() >= exchanging.max():
            symbol, letter = np.unravel_index(giving.argmax(), giving.shape)
            key[symbol] = letter
        else:
            first, second = np.unravel_index(exchanging.argmax(), exchanging.shape)
            key = np.where(key == first, second, np.where(key == second, first, key))
    return key


def _crossed(matrix: Floats) -> Floats:
    return matrix + matrix.T - matrix.diagonal() - matrix.diagonal()[:, None]
