"""How well Markov chains and the context tree predict a fold's held-out symbols.

A chain backs off as Witten and Bell's does: each context leaves to the next shorter one as many counts as it has had
distinct followers. So a rare symbol costs every order about the same. The start of a sequence is a context of its own.

That tells a chain of order k the place of the first k symbols, which is no memory. So every chain opens its sequences
with at least the order that suits their openings, and what sets the orders apart is the later symbols.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.corpus import Corpus
from models.folds import Fold
from models.order import context_tree
from models.order.contexts import Level, Tally, deepest, levels
from models.order.markov import log_evidence
from models.scores import smoothed_frequencies

LONGEST_OPENING = 6


class Predictions(NamedTuple):
    """log2 P of the scored symbols of each block."""

    chains: list[Floats]  # for each order from 0
    tree: Floats
    depth: int  # the tree's


class _Step(NamedTuple):
    """One order's view of the scored places."""

    probabilities: Floats
    contexts: Integers  # −1 where a place has none so long


def predictions(fold: Fold, top: int, depth: int | None = None) -> Predictions:
    """Of the chains up to order `top`, and of the most probable tree up to `depth`, from the training symbols."""
    corpus, training = fold.corpus.for_chains, fold.training
    assert corpus
    if corpus is not fold.corpus:
        training = replace(corpus, codes=np.where(fold.held, np.int32(corpus.gap), corpus.codes))
    depth = context_tree.max_depth(training.without_gaps()) if depth is None else depth
    marked, is_symbol = _with_starts(corpus)
    held, scored = np.zeros((2, len(marked)), np.bool_)
    held[is_symbol], scored[is_symbol] = (flags[corpus.codes != corpus.gap] for flags in (fold.held, fold.scored))
    places, targets = np.flatnonzero(fold.scored), np.flatnonzero(scored)
    clear = _run_lengths(marked, ~held) * is_symbol  # the longest word of training symbols that ends at each place
    deep = _run_lengths(marked, ~held & is_symbol) > depth  # every depth of a tree counts the same places

    step = _Step(smoothed_frequencies(training)[corpus.codes[places]], np.zeros(len(places), np.int32))
    opening = _Opening(corpus, marked, is_symbol, clear)
    steps, tallies = [], []
    for order, level in enumerate(islice(levels(marked), max(top, depth, opening.length) + 1)):
        if order:
            step = _backed_off(_counted(level, clear > order), level.at[targets], step.probabilities)
            opening.weigh(level, training.distinct)
        steps.append(step)
        if order <= depth:
            tallies.append(_counted(level, deep))
    tree = context_tree.best_tree(tallies, max(training.distinct, 2))
    opens = opening.offsets[targets] < opening.length

    def by_block(orders: Integers | int) -> Floats:
        """With each place predicted at its order."""
        orders = np.where(opens & (orders > 0), np.maximum(orders, opening.order), orders)
        chances = np.empty(len(places))
        for order in np.flatnonzero(np.bincount(orders)):
            np.copyto(chances, steps[order].probabilities, where=orders == order)
        return fold.by_block(places, np.log2(chances))

    return Predictions(list(map(by_block, range(top + 1))), by_block(_leaf_depths(tree, steps)), tree.depth)


class _Opening:
    """The first few places of each sequence, and the order for which their evidence is greatest in training."""

    def __init__(self, corpus: Corpus, marked: Corpus, is_symbol: Flags, clear: Integers) -> None:
        self.length = deepest(corpus, LONGEST_OPENING) if corpus.sequences > 1 else 0
        self.offsets = np.full(len(marked), LONGEST_OPENING, np.int8)
        for offset in reversed(range(self.length)):
            self.offsets[(np.flatnonzero(~is_symbol) + 1 + offset).clip(max=len(marked) - 1)] = offset
        self._places = np.flatnonzero((self.offsets < self.length) & (clear == self.offsets + 2))
        self._evidence, self._earlier = [-np.inf], 0.0

    def weigh(self, level: Level, symbols: int) -> None:
        """Each order from 1, in turn. A place that has no longer context keeps the evidence that it had."""
        if (order := level.whole.order) <= self.length:
            offsets = self.offsets[self._places]
            own, last = (_counted(level, self._places[kept]) for kept in (offsets >= order - 1, offsets == order - 1))
            self._evidence.append(self._earlier + float(log_evidence(own, symbols).sum()))
            self._earlier += float(log_evidence(last, symbols).sum())

    @property
    def order(self) -> int:
        return int(np.argmax(self._evidence))


def _with_starts(corpus: Corpus) -> tuple[Corpus, Flags]:
    """The observed stretches, with one more symbol put before each sequence; and which places hold the others."""
    start = corpus.gap
    codes = np.insert(corpus.codes + (corpus.codes == corpus.gap), corpus.bounds[:-1], start)
    marked = Corpus((*corpus.alphabet, ""), codes, corpus.bounds + np.arange(len(corpus.bounds))).without_gaps()
    return marked, marked.codes != start


def _run_lengths(corpus: Corpus, flags: Flags) -> Integers:
    """For each place, how many true flags in a row end there, within its sequence."""
    ends, firsts = np.arange(1, len(flags) + 1, dtype=np.int32), corpus.bounds[:-1]
    starts = ends * ~flags
    starts[firsts] = firsts + ~flags[firsts]
    return ends - np.maximum.accumulate(starts)


def _counted(level: Level, places: Flags | Integers) -> Tally:
    """The level's transitions, counted only where they end at `places`."""
    counts = np.bincount(level.at[places] + 1, minlength=len(level.whole.counts) + 1)
    return replace(level.whole, counts=counts[1:].astype(np.int32))


def _backed_off(tally: Tally, words: Integers, shorter: Floats) -> _Step:
    """`words` has the transition that ends at each place, or −1, and `shorter` its probability one order lower."""
    contexts = np.append(tally.source, np.int32(-1))[words]
    counts, totals = np.append(tally.counts, 0)[words], np.append(tally.totals, 0)[contexts]
    followers = np.append(np.bincount(tally.source, tally.counts > 0, tally.contexts), 0)[contexts]
    return _Step(witten_bell(counts, totals, followers, shorter), contexts)


def witten_bell(counts: Integers, totals: Integers, followers: Integers, shorter: Floats) -> Floats:
    """A transition's probability, from its count, its context's total and distinct followers, and the order below."""
    followers = followers.clip(min=1)
    return (counts + followers * shorter) / (totals + followers)


def _leaf_depths(tree: context_tree.Tree, steps: Sequence[_Step]) -> Integers:
    depths, goes_on = np.zeros(len(steps[0].contexts), np.int64), True
    for inner, step in zip(tree.inner[:-1], steps, strict=False):
        goes_on = goes_on & np.append(inner, False)[step.contexts]
        depths += goes_on
    return depths
