"""Starting Baum-Welch on ever larger samples of a long text.

Most iterations are then cheap, and the noise of a small sample shakes a start out of poor optima.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.corpus import Corpus
from models.fits import Stopping
from models.hmm import Hmm
from models.search.moves import blend
from models.search.problem import Problem

RATIO = 6  # between the sizes of one sample and the next
FEWEST_SYMBOLS = 1000
SYMBOLS_PER_LETTER = 20  # a smaller sample says too little about a large alphabet
WINDOW = 256
SAMPLE_STOPPING = Stopping(iterations=200, tolerance=1e-5)
UNSEEN_IN_SAMPLE = 1e-3  # blended in after each sample, for what it happened to lack


def sample(corpus: Corpus, symbols: int, phase: float = 0.5) -> Corpus:
    """About `symbols` symbols, in windows spread evenly over the text. `phase`, from 0 to 1, shifts the windows."""
    windows = -(-symbols // WINDOW)
    stride = len(corpus) / windows
    firsts = (np.arange(windows) * stride + phase * (stride - WINDOW)).astype(np.int64)
    chosen = (firsts[:, None] + np.arange(WINDOW)).ravel()
    if corpus.space_state is not None:  # a window that opened with a space could follow another space
        chosen = chosen[(corpus.codes[chosen] != corpus.space_state) | (np.diff(chosen, prepend=-2) == 1)]
    sequence = np.searchsorted(corpus.bounds, chosen, side="right")
    bounds = np.flatnonzero(np.diff(sequence, prepend=-1, append=-1))
    return replace(corpus, codes=corpus.codes[chosen], bounds=bounds, circular=False)


def sample_sizes(corpus: Corpus, fewest: int = FEWEST_SYMBOLS) -> list[int]:
    """The sizes of the samples that are worth fitting first, smallest first."""
    fewest = max(fewest, SYMBOLS_PER_LETTER * len(corpus.alphabet))
    return [size for power in range(12, 0, -1) if (size := len(corpus) // RATIO**power) >= fewest]


def warmed(problem: Problem, starts: Sequence[Hmm], sizes: Sequence[int], phase: float = 0.5) -> list[Hmm]:
    """The starts, after fitting each sample in turn."""
    if problem.stopping.plain or not starts:
        return list(starts)
    for size in sizes:
        fits = problem.on(sample(problem.corpus, size, phase)).until(SAMPLE_STOPPING).baum_welch(starts)
        starts = [problem.structure.projected(blend(fit.model, UNSEEN_IN_SAMPLE)) for fit in fits]
    return list(starts)
