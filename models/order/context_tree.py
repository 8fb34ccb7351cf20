"""The Bayesian context tree of Kontoyiannis and others (2022): a Markov chain whose order varies with the context.

A node at depth d is a context of d symbols, and its children reach one symbol further back. The contexts of depth d
are the transitions of order d − 1, whose `target` is therefore the node's parent.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Integers
from models.corpus import Corpus
from models.order.contexts import Tally, alphabetical, deepest, spell
from models.order.markov import LN2, Transitions, commonest, log_evidence, transitions

MAX_DEPTH = 10
TIE = 1e-9  # a node stays a leaf unless splitting gains more than rounding could


class Tree(NamedTuple):
    """The most probable tree."""

    tallies: Sequence[Tally]  # for each depth from 0 to the maximum
    inner: list[Flags]  # for each depth down to the deepest leaf, the contexts that are split
    size: int  # of the alphabet
    log_weighted: float  # ln Pw: the probability of the data, averaged over all trees
    log_maximal: float  # ln Pm: the joint probability of the data and this tree

    @property
    def depth(self) -> int:
        return len(self.inner) - 1

    @property
    def leaves(self) -> int:
        """Those never seen included."""
        return 1 + (self.size - 1) * sum(int(inner.sum()) for inner in self.inner)

    @property
    def posterior(self) -> float:
        return min(math.exp(self.log_maximal - self.log_weighted), 1.0)


def max_depth(corpus: Corpus) -> int:
    """MAX_DEPTH, or less for short sequences. With one symbol there is nothing to split on."""
    return deepest(corpus, MAX_DEPTH) if len(corpus.alphabet) > 1 else 0


def best_tree(tallies: Sequence[Tally], size: int) -> Tree:
    """From the tallies of orders 0 to D, each without the sequences' first D symbols."""
    log_split = (1 - size) * LN2  # ln(1 − β), which survives where β rounds to 1
    weighted = maximal = log_evidence(tallies[-1], size)
    splits = [np.zeros(len(maximal), bool)]
    unseen = 0.0  # ln Pm of a child that never occurs
    for tally in reversed(tallies[:-1]):
        log_stop = math.log1p(-math.exp(log_split))
        stop = log_stop + log_evidence(tally, size)
        parent = tally.target[: len(maximal)]
        split = log_split + size * unseen + np.bincount(parent, maximal[: len(parent)] - unseen, tally.contexts)
        weighted = np.logaddexp(stop, log_split + np.bincount(parent, weighted[: len(parent)], tally.contexts))
        splits.insert(0, split > stop + TIE)
        maximal, unseen = np.maximum(stop, split), log_stop
    return Tree(tallies, _reachable(tallies, splits), size, float(weighted[0]), float(maximal[0]))


def leaf_contexts(corpus: Corpus, tree: Tree, limit: int) -> list[Integers]:
    """For each depth, the leaves as rows of codes, oldest symbol first. Past `limit`, deeper ones are left out."""
    parents: Integers = np.zeros((1, 0), np.int32)  # the root, whose context is empty
    leaves = [parents if tree.depth == 0 else parents[:0]]
    for depth in range(1, tree.depth + 1):
        room = limit - sum(map(len, leaves))
        inner = spell(corpus, tree.tallies[depth - 1].first[np.flatnonzero(tree.inner[depth])], depth)
        parents = parents[: (room + len(inner)) // tree.size + 1]
        older = np.tile(np.arange(tree.size, dtype=np.int32), len(parents))
        children = np.column_stack([older, np.repeat(parents, tree.size, axis=0)])
        split = set(map(tuple, inner.tolist()))
        found = children[[tuple(child) not in split for child in children.tolist()]][:room]
        leaves.append(found[alphabetical(found)])
        parents = inner
    return leaves


def leaf_transitions(corpus: Corpus, tree: Tree, limit: int) -> tuple[list[Transitions], int]:
    """For each depth, what followed its leaves, keeping the commonest `limit` of all; and how many there are."""
    counts = []
    for depth, tally in enumerate(tree.tallies[: tree.depth + 1]):
        reached = tree.inner[depth - 1][tree.tallies[depth - 1].target[tally.source]] if depth else True
        counts.append(tally.counts * (reached & ~tree.inner[depth][tally.source]))
    together = np.concatenate(counts)
    kept = np.split(commonest(together, limit), np.cumsum([len(part) for part in counts[:-1]], dtype=int))
    found = [transitions(corpus, tally, flags) for tally, flags in zip(tree.tallies, kept, strict=False)]
    return found, int(np.count_nonzero(together))


def _reachable(tallies: Sequence[Tally], splits: list[Flags]) -> list[Flags]:
    """The splits whose ancestors are all split."""
    inner = splits[:1]
    while inner[-1].any():
        split = splits[len(inner)]
        inner.append(split & inner[-1][tallies[len(inner) - 1].target[: len(split)]])
    return inner
