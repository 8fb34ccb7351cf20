"""Words: short sequences that are independent of each other. A word, or a shared beginning, is computed once."""

from collections import Counter
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Integers
from models.corpus import CHUNK, Corpus
from models.training.steps import Sequences, Weighted

LONGEST_WORD = 512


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


def distinct(words: Sequences) -> Weighted:
    counted = _count(words)
    return Weighted(_codes("".join(counted)), np.cumsum([0, *map(len, counted)]), np.array(list(counted.values())))


def trie_of(words: Sequences) -> Trie:
    counted = _count(words)
    ordered = sorted(counted, key=lambda word: (word[:-1], word))
    shared = [len(commonprefix(stems)) for stems in pairwise(word[:-1] for word in ordered)]  # noqa: RUF071
    letters = "".join(word[known:] for word, known in zip(ordered, [0, *shared], strict=True))
    table = [(len(word) - 1, kept, counted[word]) for word, kept in zip(ordered, [*shared, 0], strict=True)]
    return Trie(_codes(letters), np.array(table), max(map(len, ordered)))


def _count(words: Sequences) -> Counter[str]:
    """Each word as a string with one character for a code, which Python hashes and sorts quickly."""
    counted: Counter[str] = Counter()
    for first in range(0, len(words.bounds) - 1, CHUNK // 16):
        cuts = words.bounds[first : first + CHUNK // 16 + 1]
        letters = words.codes[cuts[0] : cuts[-1]].tobytes().decode("utf-32-le", "surrogatepass")
        counted.update(letters[left:right] for left, right in pairwise((cuts - cuts[0]).tolist()))
    return counted


def _codes(letters: str) -> Integers:
    return np.frombuffer(letters.encode("utf-32-le", "surrogatepass"), np.int32).copy()
