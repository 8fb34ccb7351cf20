"""Which state of one model is which of another, when they differ in size, in space mode or in their text."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from models.arrays import Floats, Integers
from models.corpus import SPACE, Corpus
from models.hmm import FLOOR, Hmm

TELLING = 300  # the commonest symbols, which are enough to tell states apart
IN_COMMON = 0.5  # of each text, the least that must be in symbols which the other has too


def commonest(corpus: Corpus, most: int) -> Integers:
    """Columns of its models' emissions."""
    return np.argsort(-corpus.entry_counts, kind="stable")[: min(most, int(np.count_nonzero(corpus.entry_counts)))]


def telling_symbols(corpus: Corpus) -> list[str]:
    return [corpus.factors.names[code] for code in commonest(corpus, TELLING)]


def overlap(first: Corpus, second: Corpus) -> bool:
    """Whether they have enough symbols in common for their states to be matched. The space alone is not enough."""
    own, other = (
        {
            symbol: count
            for symbol, count in zip(each.factors.names, each.entry_counts.tolist(), strict=True)
            if count and symbol != SPACE
        }
        for each in (first, second)
    )
    shared = own.keys() & other.keys()
    return all(sum(counts[symbol] for symbol in shared) >= IN_COMMON * sum(counts.values()) for counts in (own, other))


def of_one_alphabet(corpora: Sequence[Corpus]) -> list[int]:
    """The places of the largest set of them whose alphabets overlap with that of its first."""
    sets: dict[int, list[int]] = {}
    for at, corpus in enumerate(corpora):
        sets.setdefault(next((first for first in sets if overlap(corpora[first], corpus)), at), []).append(at)
    return max(sets.values(), key=len)


def excess(joint: Floats) -> Floats:
    """How much more of each symbol (column) each state has than its share would give it.

    The product of two rows is the covariance of being in those two states, given the symbol. So it also tells apart
    states that emit the same symbols in slightly different proportions.
    """
    overall = joint.sum(axis=0)
    return (joint - np.outer(joint.sum(axis=1), overall)) / np.sqrt(overall + FLOOR)


def traits(model: Hmm, alphabet: Sequence[str], symbols: Sequence[str]) -> Floats:
    """A row for each state: its excess of each of `symbols`, and that of the state which follows it."""
    codes = {symbol: code for code, symbol in enumerate(alphabet)}
    emission = model.emission[:, [codes.get(symbol, 0) for symbol in symbols]] * [each in codes for each in symbols]
    emission = np.column_stack([emission, np.maximum(1 - emission.sum(axis=1), 0)])  # and all other symbols
    return np.hstack([excess(model.shares[:, None] * emission), excess(model.state_pairs @ emission) / 2])


def counterparts(reference: Floats, other: Floats) -> dict[int, int]:
    """From the traits of two models: for as many states of `other` as can have one, its state of `reference`."""
    from scipy.optimize import linear_sum_assignment

    own, theirs = linear_sum_assignment(other @ reference.T, maximize=True)
    return dict(zip(own.tolist(), theirs.tolist(), strict=True))


def order_like(reference: Floats, other: Floats) -> list[int]:
    """The states of `other` in the order of their counterparts."""
    matched = counterparts(reference, other)
    return sorted(matched, key=matched.__getitem__)


def inherited(colours: Sequence[int], reference: Floats, other: Floats) -> list[int]:
    """For each state of `other`, the colour of its counterpart, or else the first that is unused."""
    matched = counterparts(reference, other)
    unused = (colour for colour in count() if colour not in colours)
    return [colours[matched[state]] if state in matched else next(unused) for state in range(len(other))]
