"""Words: short sequences that are independent of each other. A word, or a shared beginning, is computed once."""

from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Integers
from models.compiling import kernel
from models.corpus import Corpus
from models.training.steps import Sequences, Weighted

LONGEST_WORD = 512
GOLDEN = 0x1E3779B97F4A7C15  # an odd multiplier that mixes the bits of a hash


class Trie(NamedTuple):
    """The distinct words in sorted order. A word's stem is all of it but the last symbol."""

    codes: Integers  # each word, less the part of its stem that the stem before it shares
    words: Integers  # for each: its stem's length, how much of that the next stem shares, and how often it occurs
    depth: int  # the length of the longest


def independent(corpus: Corpus) -> Sequences:
    """The corpus in its smallest independent pieces. With a space state, an observed space ends one."""
    if corpus.space_state is None:
        return Sequences(corpus.codes, corpus.bounds)
    return Sequences(corpus.codes, np.union1d(corpus.bounds, np.flatnonzero(corpus.codes == corpus.space_state) + 1))


def words_and_rest(sequences: Sequences) -> tuple[Sequences | None, Sequences | None]:
    """The words and the other sequences, or None for either. Words that are the lesser part are not worth it."""
    lengths = np.diff(sequences.bounds)
    is_word = lengths <= LONGEST_WORD
    if len(lengths) == 1 or 2 * lengths[is_word].sum() < len(sequences.codes):
        return None, sequences

    def only(chosen: Flags) -> Sequences:
        return Sequences(sequences.codes[np.repeat(chosen, lengths)], np.append(0, lengths[chosen].cumsum()))

    return (sequences, None) if is_word.all() else (only(is_word), only(~is_word))


def _tally(codes: Integers, bounds: Integers, slots: Integers, counts: Integers) -> None:
    """Count each word at its first occurrence. `slots` is a hash table of those, whose size is a power of two."""
    for word in range(len(counts)):
        first, length, slot = bounds[word], bounds[word + 1] - bounds[word], 0
        for at in range(length):
            slot = (slot + codes[first + at] + 1) * GOLDEN
            slot ^= slot >> 32
        while True:
            slot &= len(slots) - 1
            if slots[slot] < 0:
                slots[slot] = word
            other = slots[slot]
            is_same = bounds[other + 1] - bounds[other] == length
            for at in range(length if is_same else 0):
                is_same &= codes[first + at] == codes[bounds[other] + at]
            if is_same:
                break
            slot += 1
        counts[other] += 1


def distinct(words: Sequences) -> Weighted:
    """In the order in which they first occur."""
    lengths = np.diff(words.bounds)
    slots, counts = np.full(2 << len(lengths).bit_length(), -1), np.zeros(len(lengths), np.int64)
    kernel(_tally)(words.codes, words.bounds, slots, counts)
    is_first = counts > 0
    return Weighted(words.codes[is_first.repeat(lengths)], np.append(0, lengths[is_first].cumsum()), counts[is_first])


def trie_of(words: Sequences) -> Trie:
    codes, bounds, counts = distinct(words)
    spelled = codes.tobytes().decode("utf-32-le", "surrogatepass")  # Python sorts and compares strings quickly
    counted = dict(
        zip((spelled[left:right] for left, right in pairwise(bounds.tolist())), counts.tolist(), strict=True)
    )
    ordered = sorted(counted, key=lambda word: (word[:-1], word))
    shared = [len(commonprefix(stems)) for stems in pairwise(word[:-1] for word in ordered)]  # noqa: RUF071
    letters = "".join(word[known:] for word, known in zip(ordered, [0, *shared], strict=True))
    table = [(len(word) - 1, kept, counted[word]) for word, kept in zip(ordered, [*shared, 0], strict=True)]
    return Trie(_codes(letters), np.array(table), max(map(len, ordered)))


def _codes(letters: str) -> Integers:
    return np.frombuffer(letters.encode("utf-32-le", "surrogatepass"), np.int32).copy()
