"""The regular grammar of a given depth that allows exactly the transitions seen."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Integers
from models.corpus import Corpus
from models.order.contexts import Tally, alphabetical, spell
from models.order.growth import growth_rate
from models.order.markov import power


class Forbidden(NamedTuple):
    """Words that never occur, though every shorter part of them does."""

    words: list[Integers]  # for each length from 1, rows of codes in alphabetical order; perhaps not all of them
    total: int


def growth(tally: Tally) -> float:
    """λ, the factor by which the allowed strings multiply with each further symbol; at least 1."""
    if tally.order == 0:
        return float(len(tally.counts))
    return growth_rate(tally.contexts, tally.source, tally.target)


def grammar_criterion(growth: float, depth: int, size: int, symbols: int) -> float:
    """Smith and Miller's criterion for a regular grammar, in bits per symbol, for a training set of `symbols`."""
    return -math.log2(growth) - power(size, 2 * depth) / symbols


def forbidden_words(corpus: Corpus, tallies: Sequence[Tally], limit: int) -> Forbidden:
    """The shortest forbidden words, from the tallies of order 0 to the grammar's depth. At most `limit` are spelled."""
    unseen = np.setdiff1d(np.arange(len(corpus.alphabet)), corpus.codes[tallies[0].first])
    words, total = [unseen[:limit, None]], len(unseen)
    for shorter, longer in pairwise(tallies):
        room = limit - sum(map(len, words))
        found, missing = _missing(corpus, shorter, longer, room)
        words.append(found[alphabetical(found)])
        total += missing
    return Forbidden(words, total)


def _missing(corpus: Corpus, shorter: Tally, longer: Tally, room: int) -> tuple[Integers, int]:
    """Up to `room` words that `shorter` would allow and `longer` lacks, commonest stem first, and their total."""
    allowed = _followers(corpus, shorter, shorter.contexts)
    seen = _followers(corpus, longer, len(shorter.counts))
    missing = np.diff(allowed.indptr)[shorter.target].astype(np.int64) - np.diff(seen.indptr)
    stems = np.flatnonzero(missing)
    stems = stems[np.argsort(-shorter.counts[stems], kind="stable")]
    stems = stems[: np.searchsorted(np.cumsum(missing[stems]), room) + 1]
    rows, symbols = (part[:room] for part in (allowed[shorter.target[stems]] - seen[stems]).nonzero())
    return np.column_stack([spell(corpus, shorter.first[stems[rows]], longer.order), symbols]), int(missing.sum())


def _followers(corpus: Corpus, tally: Tally, contexts: int) -> sparse.csr_array:
    """1 where a symbol (column) was seen after a context (row)."""
    cells = tally.source, corpus.codes[tally.first]
    return sparse.csr_array((np.ones(len(tally.first), np.int8), cells), shape=(contexts, len(corpus.alphabet)))
