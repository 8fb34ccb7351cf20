"""The memory that scoring the orders will take, known before any of it is taken."""

import numpy as np

from models.corpus import Corpus
from models.order.context_tree import max_depth

# Measured peaks, in bytes. A word is a distinct transition of some order.
PER_SYMBOL = 50  # while an order's words are numbered
PER_KEPT_WORD = 16  # the context tree keeps those of all its depths
PER_WORKING_WORD = 75  # of one order: the growth rate's graph, or the tree's sums
SAMPLE = 1 << 18
MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that a word's hash depends on all of its symbols


def peak_bytes(corpus: Corpus, top: int) -> float:
    """About the most that is held at once, beside the corpus itself, to score the orders up to `top`."""
    depth = max_depth(corpus)
    words = _distinct_words(corpus, max(top, depth))
    return PER_SYMBOL * len(corpus) + PER_KEPT_WORD * sum(words[: depth + 1]) + PER_WORKING_WORD * max(words)


def _distinct_words(corpus: Corpus, top: int) -> list[float]:
    """For each order up to `top`, a generous estimate from a sample of places.

    After Good and Turing, the next place holds a new word about as often as a sampled place holds a word seen once.
    """
    places = np.random.default_rng(0).choice(len(corpus), min(SAMPLE, len(corpus)), replace=False, shuffle=False)
    places.sort()
    offsets = places - corpus.bounds[np.searchsorted(corpus.bounds, places, side="right") - 1]
    hashes = np.zeros(len(places), np.uint64)
    words = []
    for order in range(top + 1):
        hashes = (hashes + corpus.codes.take(places - order, mode="clip").astype(np.uint64)) * MIXER
        counts = np.unique(hashes[offsets >= order], return_counts=True)[1]
        unsampled = int(np.count_nonzero(counts == 1)) * (len(corpus) / len(places) - 1)
        words.append(min(len(counts) + unsampled, len(corpus.alphabet) ** (order + 1)))
    return words
