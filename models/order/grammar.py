"""The regular grammar of a given depth that allows exactly the transitions seen."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.order.contexts import Tally, alphabetical, spell
from models.order.growth import growth_rate
from models.order.markov import power

FALSE_ALARM = 0.05  # the most that the chance may be of calling any word unexplained where there is no rule


class Forbidden(NamedTuple):
    """Words that never occur, though every shorter part of them does."""

    words: list[Integers]  # for each length from 1, rows of codes in alphabetical order; perhaps not all of them
    tries: Floats  # for each of those words, how often all but its last symbol were followed by something
    chances: Floats  # and how likely the chain one order lower makes that last symbol
    total: int
    possible: int  # the words that were looked at: those whose shorter parts all occur

    @property
    def expected(self) -> Floats:
        return self.tries * self.chances

    def unexplained(self) -> Integers:
        """The places of the words whose absence chance cannot explain, among so many. The most expected come first."""
        order = np.argsort(-self.expected, kind="stable")
        by_chance = (1 - self.chances[order]) ** self.tries[order]
        return order[by_chance * self.possible < FALSE_ALARM]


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
    words, total, possible = [unseen[:limit, None]], len(unseen), len(corpus.alphabet)
    odds: list[Floats] = [np.zeros((len(words[0]), 2))]
    for shorter, longer in pairwise(tallies):
        room = limit - sum(map(len, words))
        found, own_odds, missing = _missing(corpus, shorter, longer, room)
        order = alphabetical(found)
        words.append(found[order])
        odds.append(own_odds[order])
        total, possible = total + missing, possible + missing + len(longer.counts)
    tries, chances = np.concatenate(odds).T
    return Forbidden(words, tries, chances, total, possible)


def _missing(corpus: Corpus, shorter: Tally, longer: Tally, room: int) -> tuple[Integers, Floats, int]:
    """Up to `room` words that `shorter` would allow and `longer` lacks, their tries and chances, and their total.

    The words of the commonest stems come first.
    """
    allowed = _followers(corpus, shorter, shorter.contexts)
    seen = _followers(corpus, longer, len(shorter.counts))
    missing = np.diff(allowed.indptr)[shorter.target].astype(np.int64) - np.diff(seen.indptr)
    stems = np.flatnonzero(missing)
    stems = stems[np.argsort(-shorter.counts[stems], kind="stable")]
    stems = stems[: np.searchsorted(np.cumsum(missing[stems]), room) + 1]
    followers = allowed[shorter.target[stems]]
    absent = (followers - followers * seen[stems].sign()).tocoo()
    rows, symbols, counts = stems[absent.row[:room]], absent.col[:room], absent.data[:room]
    odds = np.column_stack([longer.totals[rows], counts / shorter.totals[shorter.target[rows]]])
    return np.column_stack([spell(corpus, shorter.first[rows], longer.order), symbols]), odds, int(missing.sum())


def _followers(corpus: Corpus, tally: Tally, contexts: int) -> sparse.csr_array:
    """How often a symbol (column) was seen after a context (row)."""
    cells = tally.source, corpus.codes[tally.first]
    return sparse.csr_array((tally.counts, cells), shape=(contexts, len(corpus.alphabet)))
