"""A language's n-grams, and the smoothed Markov chain that they give."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.order.contexts import Tally, levels, spell
from models.order.prediction import witten_bell

TOP_ORDER = 4
CAUTION = 8  # times Witten and Bell's weight for the shorter context, since a cipher is not from the language's book
MOST_ENTRIES = 1 << 22  # in a table. A large alphabet gets a lower order, and only its commonest contexts


class NGrams(NamedTuple):
    """Each list has an entry for each order from 0."""

    letters: tuple[str, ...]
    words: list[Integers]  # [word, place], as codes of `letters`
    counts: list[Integers]
    gains: list[float]  # in bits a letter, over the order below, where each letter is held out in turn

    @classmethod
    def of(cls, language: Corpus) -> NGrams:
        corpus, size = language.without_gaps(), len(language.alphabet)
        top = max(order for order in range(TOP_ORDER + 1) if (size + 1) ** order <= MOST_ENTRIES)
        ngrams, held_out = cls(corpus.alphabet, [], [], []), np.empty(0)
        for tally, *_ in islice(levels(corpus), top + 1):
            kept = np.isin(tally.source, np.argsort(-tally.totals, kind="stable")[: MOST_ENTRIES // size])
            shorter = held_out[tally.target] if tally.order else np.full(len(kept), 1 / size)
            held_out = np.where(kept, _held_out(tally, shorter), shorter)
            ngrams.words.append(spell(corpus, tally.first[kept], tally.order + 1).astype(np.uint8))
            ngrams.counts.append(tally.counts[kept])
            ngrams.gains.append(float(tally.counts @ np.log2(held_out / shorter)) / max(tally.scored, 1))
        return ngrams


def _held_out(tally: Tally, shorter: Floats) -> Floats:
    """Each transition's probability, had it been counted once less."""
    followers = np.bincount(tally.source)[tally.source] - (tally.counts == 1)
    return witten_bell(tally.counts - 1, tally.totals[tally.source] - 1, CAUTION * followers, shorter)


class Chain(NamedTuple):
    """log2 P of a letter is `logs[rows[context], letter]`. In a context, the code `size` is an unknown letter."""

    rows: Integers  # an axis for each place of a context. It gives the row of the longest ending that was counted
    logs: Floats

    @classmethod
    def of(cls, ngrams: NGrams) -> Chain:
        size = len(ngrams.letters)
        rows, table = np.zeros((), np.int32), np.full((1, size), 1 / size, np.float32)
        for order, (words, counts) in enumerate(zip(ngrams.words, ngrams.counts, strict=True)):
            rows = np.stack([rows] * (size + 1)) if order else rows
            contexts, row = np.unique(words[:, :-1] @ (size + 1) ** np.arange(order)[::-1], return_inverse=True)
            seen = np.zeros((len(contexts), size), np.int32)
            seen[row, words[:, -1]] = counts
            totals, followers = (part.sum(axis=1, keepdims=True) for part in (seen, seen > 0))
            longer = witten_bell(seen, totals, CAUTION * followers, table[rows.flat[contexts]])
            rows.flat[contexts] = len(table) + np.arange(len(contexts))
            table = np.concatenate([table, longer], dtype=np.float32)
        return cls(rows, np.log2(table))

    def shortened(self, order: int) -> Chain:
        """The same chain, to which every letter further back is unknown."""
        return Chain(self.rows[(self.size,) * (self.order - order)], self.logs)

    @property
    def order(self) -> int:
        return self.rows.ndim

    @property
    def size(self) -> int:
        return self.logs.shape[1]
