"""Samples of a long text, on which an iteration is cheap, and which models they are large enough for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus
from models.hmm import FLOOR, Hmm
from models.search.moves.edits import blend
from models.search.problem import Problem
from models.training.expectation import distinct_symbols

RATIO = 6  # between the size of one sample and the next to try
SYMBOLS_PER_LETTER = 20  # a smaller sample says too little about a large alphabet
WINDOW, MOST_WINDOWS = 256, 128
BRIEF, STAYS_PER_STATE = 3, 100  # a dwell that any sample suits; and the stays that a sample must otherwise hold
LARGE, LARGE_WINDOWS, LARGE_STAYS = 100_000, 16, 40  # a sample of so many symbols has fewer windows, for long stays
CHEAP_ALPHABET = 800
UNSEEN, UNSEEN_SYMBOLS = 1e-2, 60  # a sample is taken to lack at most this part, and so many symbols


def _window(symbols: int) -> int:
    return max(WINDOW, symbols // (MOST_WINDOWS if symbols < LARGE else LARGE_WINDOWS))


def sample(corpus: Corpus, symbols: int, phase: float = 0.5) -> Corpus:
    """About so many observed symbols, in windows spread evenly among them. `phase`, from 0 to 1, shifts the windows."""
    window = _window(symbols)
    windows = -(-symbols // window)
    stride = corpus.observed / windows
    firsts = (np.arange(windows) * stride + phase * (stride - window)).astype(np.int64)
    chosen: Integers = (firsts[:, None] + np.arange(window)).ravel()
    if corpus.unobserved:  # the windows are numbered among the observed symbols, and keep the gaps inside them
        spans = _observed_places(corpus)[np.column_stack([firsts, firsts + window - 1])]
        chosen = np.concatenate([np.arange(first, last + 1) for first, last in spans])
    if corpus.space_state is not None:  # a window that opened with a space could follow another space
        chosen = chosen[(corpus.codes[chosen] != corpus.space_state) | (np.diff(chosen, prepend=-2) == 1)]
    sequence = np.searchsorted(corpus.bounds, chosen, side="right")
    bounds = np.flatnonzero(np.diff(sequence, prepend=-1, append=-1))
    return replace(corpus, codes=corpus.codes[chosen], bounds=bounds, circular=False)


@lru_cache(maxsize=1)
def _observed_places(corpus: Corpus) -> Integers:
    return np.flatnonzero(corpus.codes != corpus.gap).astype(np.int32)


def unseen(symbols: int) -> float:
    """How much of a model to set aside for what a sample of so many symbols happened to lack."""
    return min(UNSEEN, UNSEEN_SYMBOLS / symbols)


def after_sample(problem: Problem, model: Hmm, symbols: int) -> Hmm:
    return problem.structure.projected(blend(model, unseen(symbols)))


def dwell(model: Hmm) -> float:
    """The mean length of a stay in one state."""
    return 1 / max(1 - float(model.shares @ model.transition.diagonal()), FLOOR)


def suits(model: Hmm, symbols: int) -> bool:
    """Whether a sample of so many symbols shows enough of a model's stays. On less, its states would stop lasting."""
    stays = model.size * (STAYS_PER_STATE if symbols < LARGE else LARGE_STAYS)
    return dwell(model) <= max(BRIEF, min(symbols / stays, _window(symbols) / 4))


def suitable(problem: Problem, models: Sequence[Hmm], symbols: int, phase: float) -> Corpus:
    """The smallest sample of at least so many symbols that suits most of `models`, or else the whole text."""
    while problem.structure.allows_windows and 2 * symbols < distinct_symbols(problem.corpus):
        if 2 * sum(suits(model, symbols) for model in models) > len(models):
            return sample(problem.corpus, symbols, phase)
        symbols *= RATIO
    return problem.corpus


def affordable(corpus: Corpus, usual: int, least: int, cheap: int = CHEAP_ALPHABET) -> int:
    """How many fits to make in place of the usual number. With a large alphabet none is cheap, as no sample serves."""
    return max(min(usual, least), round(usual * min(1, cheap / corpus.distinct)))
