"""Markov chains of a fixed order: their likelihood, the criteria that choose among orders, and their transitions."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from models.arrays import Flags, Floats, Integers
from models.corpus import Corpus
from models.order.contexts import Level, Tally, alphabetical, spell
from models.scores import criteria

LN2 = math.log(2)
CEILING = 10**300  # for powers of the alphabet's size, so that every penalty is a finite float


class Transitions(NamedTuple):
    """Some transitions of one order, in alphabetical order."""

    words: Integers  # (transitions, order + 1): the context, oldest symbol first, and then the symbol that follows
    counts: Integers
    probabilities: Floats


def power(size: int, exponent: int) -> float:
    return float(min(size**exponent, CEILING))


def parameters(size: int, order: int) -> float:
    """M^d (M − 1), the free parameters of a chain."""
    return float(min(size**order * (size - 1), CEILING))


def log_likelihood(tally: Tally) -> float:
    """ln P of the counted transitions, under the chain that fits them best."""
    return min(_sum_n_log_n(tally.counts) - _sum_n_log_n(tally.totals), 0.0)


def opening_log_likelihood(level: Level) -> float:
    """ln P, under this order's chain, of the symbols that have exactly `order` before them in their sequence."""
    tally = level.whole
    opening = level.at_offset(tally.order, len(level.at))
    return float(np.log(tally.counts[opening] / tally.totals[tally.source[opening]]).sum())


def start_gain(corpus: Corpus) -> float:
    """In ln P, for giving the sequences' first symbols a distribution of their own in place of the frequencies."""
    counts = np.bincount(corpus.codes[corpus.bounds[:-1]], minlength=corpus.gap + 1)[:-1]
    return float((xlogy(counts, counts / (counts.sum() or 1)) - xlogy(counts, corpus.frequencies)).sum())


def log_evidence(tally: Tally, size: int) -> Floats:
    """For each context, ln of the marginal likelihood of what followed it, under a Dirichlet(½) prior."""
    symbols = _tabulated(lambda n: gammaln(n + 0.5) - gammaln(0.5), tally.counts)
    totals = _tabulated(lambda n: gammaln(n + size / 2) - gammaln(size / 2), tally.totals)
    return np.bincount(tally.source, symbols, tally.contexts) - totals


def markov_criterion(tally: Tally, size: int, symbols: int) -> float:
    """Smith and Miller's criterion for a Markov source, in bits per symbol, for a training set of `symbols`."""
    penalty = power(size, 2 * tally.order) * math.log2(symbols) / (2 * symbols)
    return log_likelihood(tally) / (LN2 * tally.scored) - penalty


def standard_criteria(tally: Tally, size: int) -> dict[str, float]:
    """`bic`, `aic` and `evidence`, in bits per symbol, so that higher is better."""
    per_bit = LN2 * tally.scored  # nats in all, for one bit per symbol
    bic, aic = criteria(log_likelihood(tally) / per_bit, parameters(size, tally.order), tally.scored)
    evidence = float(log_evidence(tally, size).sum())
    return {"bic": -bic / (2 * per_bit), "aic": -aic / (2 * per_bit), "evidence": evidence / per_bit}


def transitions(corpus: Corpus, tally: Tally, kept: Flags) -> Transitions:
    """The `kept` transitions, each with its share of all that leave its context."""
    words = spell(corpus, tally.first[kept], tally.order + 1)
    rows = alphabetical(words)
    counts = tally.counts[kept][rows]
    return Transitions(words[rows], counts, counts / tally.totals[tally.source[kept][rows]])


def commonest(counts: Integers, limit: int) -> Flags:
    """The `limit` largest counts above 0, the earliest on a tie."""
    if np.count_nonzero(counts) <= limit:
        return counts > 0
    least = np.partition(counts, -limit)[-limit]
    kept = counts > least
    kept[np.flatnonzero(counts == least)[: limit - kept.sum()]] = True
    return kept


def _sum_n_log_n(counts: Integers) -> float:
    return float(_tabulated(lambda n: xlogy(n, n), counts).sum())


def _tabulated(function: Callable[[Floats], Floats], counts: Integers) -> Floats:
    """`function(counts)`, looked up where there are more counts than values for them to take."""
    top = int(counts.max(initial=0))
    return function(np.arange(top + 1.0))[counts] if top < len(counts) else function(counts.astype(float))
