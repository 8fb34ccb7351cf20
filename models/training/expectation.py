"""Which forward-backward pass suits a text and a job, and what is redone where float32's range was not enough."""

import math
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from models.corpus import Corpus
from models.structure import Structure
from models.training import clusters, leaps
from models.training.extended_range import ExtendedRange
from models.training.forward_backward import along_sequences, over_trie
from models.training.one_model import OneAtATime
from models.training.products import through_factors
from models.training.steps import Expectation, LaneBatch, Sequences, Weighted
from models.training.stretches import Stretches
from models.training.trie import Trie, distinct, independent, trie_of, words_and_rest

MOST_STATES_IN_LANES = 13  # beyond this, one model at a time is the faster way for any number of them
MOST_STATES_OVER_TRIE = 24  # or beyond this, where the lanes have the trie's help


class _Text:
    """Independent sequences, in the forms that the passes take. Each form is made when it is first needed."""

    def __init__(self, sequences: Sequences, symbols: int) -> None:
        self.symbols, self.landings = symbols, leaps.landings(sequences, symbols)
        self.words, self.rest = words_and_rest(sequences)

    @cached_property
    def trie(self) -> Trie | None:
        return trie_of(self.words) if self.words else None

    @cached_property
    def weighted(self) -> list[Weighted]:
        found = [distinct(self.words)] if self.words else []
        return found + ([Weighted(*self.rest, np.ones(len(self.rest.bounds) - 1, np.int64))] if self.rest else [])

    @cached_property
    def tallies(self) -> list[Any]:
        return [clusters.tallies(sequences, self.symbols) for sequences in self.weighted]

    @cached_property
    def stretches(self) -> list[Stretches]:
        return [Stretches(*sequences) for sequences in self.weighted]


_texts: WeakKeyDictionary[Corpus, _Text] = WeakKeyDictionary()


def _text(corpus: Corpus) -> _Text:
    if corpus not in _texts:
        _texts[corpus] = _Text(independent(corpus), len(corpus.alphabet))
    return _texts[corpus]


def distinct_symbols(corpus: Corpus) -> int:
    """The symbols that a pass reads: those of a word that repeats count once."""
    return min(corpus.observed, sum(len(each.codes) for each in _text(corpus).weighted))


def _fast_passes(text: _Text, structure: Structure, few: bool) -> list[Expectation]:
    symbols, size = text.symbols, structure.size
    if structure.is_clusters:
        return [clusters.by_sequence(*pair, size) for pair in zip(text.weighted, text.tallies, strict=True)]
    if text.landings and size <= MOST_STATES_OVER_TRIE and not structure.has_zeros:
        return [leaps.leaping(*text.landings, symbols, size)]
    if few or size > (MOST_STATES_OVER_TRIE if text.words else MOST_STATES_IN_LANES):
        return [OneAtATime(stretches, symbols, size) for stretches in text.stretches]
    passes = [over_trie(text.trie, symbols, size)] if text.trie else []
    return passes + ([along_sequences(text.rest, symbols, size)] if text.rest else [])


def expectation(corpus: Corpus, structure: Structure, few: bool) -> Expectation:
    """The pass for models of this structure, which must be given sums of zero.

    The passes round differently, so the choice never depends on the CPU or on how many models a batch happens to hold.
    """
    text, size = _text(corpus), structure.size
    passes, extended = _fast_passes(text, structure, few), ExtendedRange(size)

    def expect(batch: LaneBatch) -> None:
        for run in passes:
            run(batch)
        moves = batch.counts[: 1 + size]  # an overflow always reaches the start's counts or A's
        if not math.isfinite(moves.sum()):
            is_lost = ~np.isfinite(moves.sum(axis=(0, 1)))
            batch.counts[..., is_lost] = batch.log_prob[is_lost] = 0
            lost = {lane: notes for lane, notes in batch.runs.items() if is_lost[lane]}
            for sequences in text.weighted if lost else ():
                extended(sequences, batch._replace(runs=lost))

    return through_factors(expect, corpus, size)
