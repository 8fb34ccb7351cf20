"""Independent short sequences as a trie, so that a shared beginning is computed once."""

from collections import Counter
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from models.arrays import Integers
from models.corpus import CHUNK, Corpus

LONGEST_WORD = 512


class Trie(NamedTuple):
    """The distinct words in sorted order. A word's stem is all of it but the last symbol."""

    codes: Integers  # each word, less the part of its stem that the stem before it shares
    words: Integers  # for each: its stem's length, how much of that the next stem shares, and how often it occurs
    depth: int  # the length of the longest


def trie_of(corpus: Corpus) -> Trie | None:
    """The trie of the corpus's independent pieces, or None where they are too long to gain from one.

    A space state makes each word, with the space after it, independent of the rest.
    """
    bounds = corpus.bounds
    if corpus.space_state is not None:
        bounds = np.union1d(bounds, np.flatnonzero(corpus.codes == corpus.space_state) + 1)
    depth = int(np.diff(bounds).max())
    if depth > LONGEST_WORD or len(bounds) == 2:
        return None
    counted = _count(corpus.codes, bounds)
    words = sorted(counted, key=lambda word: (word[:-1], word))
    shared = [len(commonprefix(stems)) for stems in pairwise(word[:-1] for word in words)]  # noqa: RUF071
    letters = "".join(word[known:] for word, known in zip(words, [0, *shared], strict=True))
    table = [(len(word) - 1, kept, counted[word]) for word, kept in zip(words, [*shared, 0], strict=True)]
    return Trie(np.frombuffer(letters.encode("utf-32-le", "surrogatepass"), np.int32).copy(), np.array(table), depth)


def _count(codes: Integers, bounds: Integers) -> Counter[str]:
    """Each piece as a string with one character for a code, which Python hashes and sorts quickly."""
    counted: Counter[str] = Counter()
    for first in range(0, len(bounds) - 1, CHUNK // 16):
        cuts = bounds[first : first + CHUNK // 16 + 1]
        letters = codes[cuts[0] : cuts[-1]].tobytes().decode("utf-32-le", "surrogatepass")
        counted.update(letters[left:right] for left, right in pairwise((cuts - cuts[0]).tolist()))
    return counted
