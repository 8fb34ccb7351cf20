"""Which forward-backward pass suits a text and a job, and what is redone where float32's range was not enough."""

import math
from functools import cached_property
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from models.corpus import Corpus
from models.training.extended_range import ExtendedRange
from models.training.forward_backward import along_sequences, over_trie
from models.training.one_model import OneAtATime
from models.training.steps import Batch, Expectation, Sequences, add_runs, cleared
from models.training.stretches import Stretches
from models.training.trie import Trie, distinct, independent, trie_of, words_and_rest

MOST_STATES_IN_LANES = 13  # beyond this, one model at a time is the faster way for any number of them
MOST_STATES_OVER_TRIE = 24  # or beyond this, where the lanes have the trie's help
PARTS = 8  # a text in which range was lost is tried again in so many
FEW_SYMBOLS = 2048  # not worth dividing further
FADING_LENGTH = 256  # where sequences are longer on average, some model of a batch loses range in nearly every part


class _Text:
    """Independent sequences, in the forms that the passes take. Each form is made when it is first needed."""

    def __init__(self, sequences: Sequences) -> None:
        self.sequences = sequences
        self.words, self.rest = words_and_rest(sequences)

    @cached_property
    def trie(self) -> Trie | None:
        return trie_of(self.words) if self.words else None

    @cached_property
    def stretches(self) -> list[Stretches]:
        found = [Stretches(*distinct(self.words))] if self.words else []
        return found + ([Stretches(*self.rest, np.ones(len(self.rest.bounds) - 1, np.int64))] if self.rest else [])

    @cached_property
    def parts(self) -> list["_Text"]:
        codes, bounds = self.sequences
        if len(codes) <= FEW_SYMBOLS or len(bounds) == 2:
            return []
        edges = np.unique((len(bounds) - 1) * np.arange(PARTS + 1) // PARTS)
        runs = (bounds[first : last + 1] for first, last in pairwise(edges))
        return [_Text(Sequences(codes[run[0] : run[-1]], run - run[0])) for run in runs]


class _Exact:
    """The fast passes. A model that loses range in them is redone part by part, and with exponents where it must be."""

    def __init__(self, text: _Text, symbols: int, size: int, few: bool, extended: ExtendedRange) -> None:
        self.text, self.extended, self.job = text, extended, (symbols, size, few, extended)
        self.passes: list[Expectation]
        if few or size > (MOST_STATES_OVER_TRIE if text.words else MOST_STATES_IN_LANES):
            self.passes = [OneAtATime(stretches, symbols, size) for stretches in text.stretches]
        else:
            self.passes = [over_trie(text.trie, symbols, size)] if text.trie else []
            self.passes += [along_sequences(text.rest, symbols, size)] if text.rest else []

    @cached_property
    def parts(self) -> list["_Exact"]:
        return [_Exact(part, *self.job) for part in self.text.parts]

    def __call__(self, batch: Batch) -> None:
        for run in self.passes:
            run(batch)
        moves = batch.counts[: 1 + batch.counts.shape[1]]  # an overflow always reaches the start's counts or A's
        if not math.isfinite(moves.sum()):
            is_lost = ~np.isfinite(moves.sum(axis=(0, 1)))
            batch.counts[..., is_lost] = batch.log_prob[is_lost] = 0
            if lost := {lane: notes for lane, notes in batch.runs.items() if is_lost[lane]}:
                self._redo(batch._replace(runs=lost))

    def _redo(self, batch: Batch) -> None:
        if not self.parts:
            self.extended(self.text.sequences, batch)
        for part in self.parts:
            sums = cleared(batch)
            part(sums)
            add_runs(batch, sums)


_texts: WeakKeyDictionary[Corpus, _Text] = WeakKeyDictionary()


def expectation(corpus: Corpus, size: int, few: bool) -> Expectation:
    """The pass for models of `size` states, which must be given sums of zero.

    The passes round differently, so the choice never depends on the CPU or on how many models a batch happens to hold.
    """
    if corpus not in _texts:
        _texts[corpus] = _Text(independent(corpus))
    exact = _Exact(_texts[corpus], len(corpus.alphabet), size, few, ExtendedRange(size))
    if not few and len(corpus) > FADING_LENGTH * (len(exact.text.sequences.bounds) - 1):
        exact.parts = []
    return exact
