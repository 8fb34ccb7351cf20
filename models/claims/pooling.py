"""Two texts as one corpus, whose sequences are the units that a comparison deals out afresh."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.arrays import Integers
from models.claims.resampling import chosen
from models.corpus import Corpus

FEWEST_SPLITS = 35  # as of four units against four. With fewer, no p-value is clearly below 0.05
DOMINANT = 0.9  # a sequence that is so much of its text cannot be weighed against the others
BLOCKS, SHORTEST_BLOCK = 10, 20  # in the shorter text, and in places
LEAD_IN = 20  # unobserved places before a block, over which a model forgets how real sequences start
BY_WORDS = ("state", "break")  # in these space modes every word starts afresh, so a block opens with one


class Pooled(NamedTuple):
    corpus: Corpus
    first: int  # so many of the sequences are the first text's, and the rest are the second's
    is_cut: bool  # whether any are blocks

    @property
    def has_enough(self) -> bool:
        sizes = [min(size, FEWEST_SPLITS) for size in (self.first, self.corpus.sequences - self.first)]
        return math.comb(sum(sizes), sizes[0]) // (2 if sizes[0] == sizes[1] else 1) >= FEWEST_SPLITS


def pooled(first: Corpus, second: Corpus, spaces: str, may_cut: bool) -> Pooled:
    """Of whole sequences where those are enough, and otherwise of long blocks. The texts are in `symbol` mode."""
    second = second.with_alphabet(first.alphabet)
    texts = [_filled(first.with_alphabet(second.alphabet)), _filled(second)]
    whole = _joined(texts, is_cut=False)
    if not may_cut or (whole.has_enough and all(np.diff(text.bounds).max() < DOMINANT * len(text) for text in texts)):
        return whole
    length = max(min(len(text) / max(text.sequences, BLOCKS) for text in texts), SHORTEST_BLOCK)
    blocks = [_filled(_in_blocks(text, length, keeps_words=spaces in BY_WORDS)) for text in texts]
    return _joined(blocks, is_cut=sum(text.sequences for text in blocks) > whole.corpus.sequences)


def _filled(corpus: Corpus) -> Corpus:
    """Without the sequences that hold only gaps and spaces, of which no model can be made."""
    has_letter = np.logical_or.reduceat(corpus.is_letter() & (corpus.codes != corpus.gap), corpus.bounds[:-1])
    return chosen(corpus, np.flatnonzero(has_letter))


def _joined(texts: list[Corpus], is_cut: bool) -> Pooled:
    first, second = texts
    bounds = np.append(first.bounds, len(first) + second.bounds[1:])
    return Pooled(Corpus(first.alphabet, np.append(first.codes, second.codes), bounds), first.sequences, is_cut)


def _in_blocks(corpus: Corpus, length: float, keeps_words: bool) -> Corpus:
    """Each sequence in even parts of about this length."""
    lengths = np.diff(corpus.bounds)
    parts = np.rint(lengths / length).clip(1)
    cuts: Integers = (
        np.interp(np.arange(parts.sum()), np.append(0, parts.cumsum()), corpus.bounds).round().astype(np.int64)
    )
    if keeps_words:
        openings = np.union1d(corpus.bounds, np.flatnonzero(~corpus.is_letter()) + 1)
        return replace(corpus, bounds=np.union1d(corpus.bounds, openings[np.searchsorted(openings, cuts)]))
    bounds, gaps = np.union1d(corpus.bounds, cuts), np.setdiff1d(cuts, corpus.bounds).repeat(LEAD_IN)
    return replace(
        corpus, codes=np.insert(corpus.codes, gaps, corpus.gap), bounds=bounds + np.searchsorted(gaps, bounds)
    )
