"""Starting Baum-Welch on ever larger samples of a long text, which makes most iterations cheap."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus
from models.fits import Stopping
from models.hmm import FLOOR, Hmm
from models.search.moves import blend
from models.search.problem import Problem

RATIO = 6  # between the sizes of one sample and the next
FEWEST_SYMBOLS = 1000
SYMBOLS_PER_LETTER = 20  # a smaller sample says too little about a large alphabet
WINDOW, MOST_WINDOWS = 256, 128
BRIEF, STAYS_PER_STATE = 3, 100  # a dwell that any sample suits; and the stays that a sample must otherwise hold
SAMPLE_STOPPING = Stopping(iterations=200, tolerance=1e-5)
TELLING, SYMBOLS_PER_PARAMETER = 6000, 16  # what a sample needs to tell good models apart
COMMON_LETTERS = 30  # the most whose emissions count as parameters there
UNSEEN, UNSEEN_SYMBOLS = 1e-2, 60  # a sample is taken to lack at most this part, and so many symbols


def _window(symbols: int) -> int:
    return max(WINDOW, symbols // MOST_WINDOWS)


def sample(corpus: Corpus, symbols: int, phase: float = 0.5) -> Corpus:
    """About so many observed symbols, in windows spread evenly among them. `phase`, from 0 to 1, shifts the windows."""
    window = _window(symbols)
    windows = -(-symbols // window)
    stride = corpus.observed / windows
    firsts = (np.arange(windows) * stride + phase * (stride - window)).astype(np.int64)
    chosen: Integers = (firsts[:, None] + np.arange(window)).ravel()
    if corpus.unobserved:
        chosen = _with_gaps(corpus, chosen.reshape(windows, window))
    if corpus.space_state is not None:  # a window that opened with a space could follow another space
        chosen = chosen[(corpus.codes[chosen] != corpus.space_state) | (np.diff(chosen, prepend=-2) == 1)]
    sequence = np.searchsorted(corpus.bounds, chosen, side="right")
    bounds = np.flatnonzero(np.diff(sequence, prepend=-1, append=-1))
    return replace(corpus, codes=corpus.codes[chosen], bounds=bounds, circular=False)


def _with_gaps(corpus: Corpus, windows: Integers) -> Integers:
    """The places of windows that are numbered among the observed symbols, with the gaps inside them."""
    spans = np.flatnonzero(corpus.codes != corpus.gap)[windows[:, [0, -1]]]
    return np.concatenate([np.arange(first, last + 1) for first, last in spans])


def sample_sizes(corpus: Corpus, fewest: int = FEWEST_SYMBOLS) -> list[int]:
    """The sizes of the samples that are worth fitting first, smallest first."""
    fewest = max(fewest, SYMBOLS_PER_LETTER * len(corpus.alphabet))
    return [size for power in range(12, 0, -1) if (size := corpus.observed // RATIO**power) >= fewest]


def telling_size(problem: Problem) -> int:
    """The size of a sample that can tell good models apart."""
    size, letters = problem.structure.size, len(problem.corpus.alphabet)
    parameters = size * (size + min(letters, COMMON_LETTERS))
    return max(TELLING, SYMBOLS_PER_LETTER * letters, SYMBOLS_PER_PARAMETER * parameters)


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
    return dwell(model) <= max(BRIEF, min(symbols / (STAYS_PER_STATE * model.size), _window(symbols) / 4))


def warmed(problem: Problem, starts: Sequence[Hmm], sizes: Sequence[int], phase: float = 0.5) -> list[Hmm]:
    """The starts, after fitting in turn each sample that suits them."""
    models = list(starts)
    for size in () if problem.stopping.plain or not problem.structure.allows_windows else sizes:
        if places := [place for place, model in enumerate(models) if suits(model, size)]:
            on_sample = problem.on(sample(problem.corpus, size, phase)).until(SAMPLE_STOPPING)
            for place, fit in zip(places, on_sample.baum_welch([models[place] for place in places]), strict=True):
                models[place] = after_sample(problem, fit.model, size)
    return models
