"""Other data like a corpus: its sequences drawn again, or its symbols rearranged. Gaps and lengths always stay."""

from dataclasses import replace

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus

MANY_SEQUENCES = 10
ROUNDS = 32  # of swaps. Twice as many leave next to no triple of a text where it was
LONGEST_SWAP, RUNS_IN_A_SWAP = 32, 8  # in places, or in runs of one symbol where that is more


def effective_sequences(corpus: Corpus) -> float:
    """How many sequences of one length would weigh as these do."""
    lengths = np.add.reduceat(corpus.codes != corpus.gap, corpus.bounds[:-1]).astype(np.float64)
    return float(lengths.sum() ** 2 / (lengths @ lengths))


def has_many_sequences(corpus: Corpus) -> bool:
    return round(effective_sequences(corpus)) >= MANY_SEQUENCES


def chosen(corpus: Corpus, sequences: Integers) -> Corpus:
    """The sequences with these numbers, each as often as it is named."""
    lengths = np.diff(corpus.bounds)[sequences]
    bounds = np.append(0, lengths.cumsum())
    places = np.repeat(corpus.bounds[sequences] - bounds[:-1], lengths) + np.arange(bounds[-1])
    return replace(corpus, codes=corpus.codes[places], bounds=bounds, circular=False)


def resampled(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    return chosen(corpus, rng.integers(corpus.sequences, size=corpus.sequences))


def _permutation_within(groups: Integers, rng: np.random.Generator) -> Integers:
    """For each place, a random one of the same group."""
    ranks = np.unique(groups, return_inverse=True)[1]
    mixed, sources = rng.permutation(len(groups)), np.empty(len(groups), np.int64)
    sources[_stable_order(ranks)] = mixed[_stable_order(ranks[mixed])]
    return sources


def _stable_order(ranks: Integers) -> Integers:
    """A stable argsort of numbers below 2³¹, by way of a plain sort, which is many times quicker."""
    return np.sort(ranks << 32 | np.arange(len(ranks))) & (1 << 32) - 1


def shuffled(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Each sequence's symbols in a random order. Spaces stay put where they have a state of their own."""
    is_observed, codes = corpus.codes != corpus.gap, corpus.codes.copy()
    places = np.flatnonzero(is_observed if corpus.space_state is None else is_observed & corpus.is_letter())
    codes[places] = codes[places[_permutation_within(np.searchsorted(corpus.bounds, places, side="right"), rng)]]
    return replace(corpus, codes=codes)


def swapped(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Other sequences with the very same pairs, which any first-order chain is as likely to make as these.

    A round cuts the data at every so many places. Pieces then change places if they lie between the same two symbols,
    and have their gaps and sequence ends in the same places. Each round is as likely as the one that undoes it.
    """
    end = corpus.gap + 1
    codes = np.insert(corpus.codes, corpus.bounds, end)
    layout = np.maximum(codes - corpus.gap + 1, 0).astype(np.uint64)  # 0 for a symbol
    left, right, frequency, _ = corpus.pairs
    changes = max(float(frequency[left != right].sum()), 1 / len(codes))
    longest = max(2, min(max(LONGEST_SWAP, RUNS_IN_A_SWAP / changes), len(codes) / 4))
    for _ in range(ROUNDS):
        length = int(2 * (longest / 2) ** rng.random())
        first = int(rng.integers(length))
        cuts = codes[first::length].astype(np.uint64)
        span = slice(first, first + (len(cuts) - 1) * length)
        pieces, weights = codes[span].reshape(-1, length), rng.integers(2**64, size=length + 2, dtype=np.uint64)
        hashes = cuts[:-1] * weights[0] + cuts[1:] * weights[1] + layout[span].reshape(-1, length) @ weights[2:]
        movable = np.flatnonzero((cuts[:-1] != corpus.gap) & (cuts[1:] != corpus.gap))
        pieces[movable] = pieces[movable[_permutation_within(hashes[movable], rng)]]
    return replace(corpus, codes=codes[codes != end])
