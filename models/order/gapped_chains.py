"""Markov chains fitted through unobserved places.

A hidden model's state moves on through a gap. A chain that started afresh after each one would lose to hidden models
on its own data. So here a chain's likelihood is summed over all that the gaps may hold, and raised by EM.

The sum runs over a lattice. Its nodes at a place are the contexts that agree with what was observed, and its edges are
their transitions. Where the last `order` places are all observed, there is one node.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.compiling import inlined, kernel
from models.corpus import Corpus
from models.order.contexts import Tally, levels, spell

WORDS = 1 << 17  # the most transitions that a chain may have
EDGES = 8 * WORDS  # held at once
EDGES_PER_PLACE, SPARE_EDGES = 256, 20_000_000  # the most work in one pass
ITERATIONS = 100
TOLERANCE = 0.01  # on an iteration's gain in ln P, for each transition. BIC charges hundreds of times as much


class Lattice(NamedTuple):
    """Room for a part of the lattice."""

    context: Integers  # for each node, its symbols as the digits of a number, the oldest first
    weight: Floats  # for each node, its probability: given what precedes it, and then given all
    source: Integers  # for each edge
    target: Integers
    word: Integers  # the transition's place in the chains' table
    share: Floats  # of the probability that enters its target


def log_likelihoods(corpus: Corpus) -> Iterator[float]:
    """ln P of the observed symbols, under the chains of order 0, 1 and so on, for as long as they are affordable.

    As without gaps, a place with only k before it in its sequence follows the chain of order k.
    """
    size, chains = len(corpus.alphabet), [corpus.frequencies[None]]
    best = float(corpus.counts @ np.log(corpus.frequencies))
    yield best
    stretches = corpus.without_gaps()
    for level in islice(levels(stretches), 1, None):
        if not _is_affordable(corpus, level.whole.order):
            return
        chain, log_likelihood = _fitted(corpus, chains, _guess(stretches, level.whole, chains[-1]))
        if log_likelihood < best:  # the chain below is one of this order too
            chain, log_likelihood = np.tile(chains[-1], (size, 1)), best
        chains.append(chain)
        yield (best := log_likelihood)


def _is_affordable(corpus: Corpus, order: int) -> bool:
    """A chain with more contexts than there are symbols has no hope under BIC, however it is fitted."""
    size = len(corpus.alphabet)
    if size ** (order + 1) > WORDS or size**order > corpus.observed:
        return False
    before = np.cumsum(corpus.codes == corpus.gap, dtype=np.int32)
    places = np.bincount(before[order + 1 :] - before[: -order - 1])  # by the gaps among their last order + 1
    edges = float(places @ float(size) ** np.arange(len(places)))
    return edges <= EDGES_PER_PLACE * len(corpus) + SPARE_EDGES


def _guess(stretches: Corpus, tally: Tally, shorter: Floats) -> Floats:
    """The transitions that were seen whole, and one more for each context, spread as the shorter chain would."""
    size = shorter.shape[1]
    counts = np.tile(shorter, (size, 1))
    if tally.order == 1:  # where no neighbours were both observed, EM could never leave independence
        counts = (counts + np.eye(size)) / 2
    words = spell(stretches, tally.first, tally.order + 1) @ size ** np.arange(tally.order, -1, -1)
    counts.ravel()[words] += tally.counts
    return normalised(counts)


def _fitted(corpus: Corpus, shorter: list[Floats], chain: Floats) -> tuple[Floats, float]:
    """EM from `chain`, and the ln P that it reaches."""
    total, counts = expectation(corpus, [*shorter, chain])
    for _ in range(ITERATIONS):
        chain, previous = normalised(counts[-chain.size :].reshape(chain.shape)), total
        total, counts = expectation(corpus, [*shorter, chain])
        if total - previous < TOLERANCE * chain.size:
            break
    return chain, total


def expectation(corpus: Corpus, chains: list[Floats]) -> tuple[float, Floats]:
    """ln P and the transitions' expected counts, for chains of order 0 upwards, each as [context, symbol]."""
    table = np.concatenate(chains).ravel()
    counts = np.zeros_like(table)
    (context, source, target, word), (weight, share) = np.empty((4, EDGES), np.int32), np.empty((2, EDGES))
    lattice = Lattice(context, weight, source, target, word, share)
    return kernel(_expect)(corpus.codes, corpus.bounds, corpus.gap, len(chains) - 1, table, counts, lattice), counts


def _expect(
    codes: Integers, bounds: Integers, size: int, order: int, table: Floats, counts: Floats, lattice: Lattice
) -> float:
    """ln P, with each transition's expected count added to `counts`. `table` holds the chains of order 0 to `order`."""
    context, weight, source, target, word, share = lattice
    contexts, total = size**order, 0.0
    for sequence in range(len(bounds) - 1):
        context[0], weight[0] = 0, 1.0
        first, end, edges, chain = 0, 1, 0, 0  # the latest place has the nodes from `first` to `end`
        for place in range(bounds[sequence], bounds[sequence + 1]):
            offset = place - bounds[sequence]
            symbols = range(size) if codes[place] == size else range(codes[place], codes[place] + 1)
            width = (end - first) * len(symbols)
            if max(edges, end) + width > len(share):
                _count_back(lattice, first, edges, counts)
                for node in range(end - first):
                    context[node], weight[node] = context[first + node], weight[first + node]
                first, end, edges = 0, end - first, 0
            if offset >= order and codes[place - order] == size:  # a gap leaves the context, and its nodes merge
                width //= size
            weight[end : end + width] = 0.0
            opening, entered, likelihood = edges, end, 0.0
            for node in range(first, end):
                for symbol in symbols:
                    digits = context[node] * size + symbol
                    flow = weight[node] * table[chain + digits]
                    source[edges], target[edges], word[edges], share[edges] = node, entered, chain + digits, flow
                    context[entered] = digits % contexts
                    weight[entered] += flow
                    likelihood += flow
                    edges, entered = edges + 1, entered + 1 if entered + 1 < end + width else end
            for edge in range(opening, edges):
                if share[edge] > 0:
                    share[edge] /= weight[target[edge]]
            first, end = end, end + width
            for node in range(first, end):
                weight[node] /= likelihood
            total += np.log(likelihood)
            if offset < order:
                chain += size ** (offset + 1)
        _count_back(lattice, first, edges, counts)
    return total


@inlined
def _count_back(lattice: Lattice, first: int, edges: int, counts: Floats) -> None:
    """Hand the weight of the latest nodes back along the edges.

    Where this makes room within a sequence, the last few places miss what follows them. ln P is exact all the same.
    """
    lattice.weight[:first] = 0.0
    for edge in range(edges - 1, -1, -1):
        chance = lattice.share[edge] * lattice.weight[lattice.target[edge]]
        lattice.weight[lattice.source[edge]] += chance
        counts[lattice.word[edge]] += chance
