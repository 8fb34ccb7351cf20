"""Running a model forwards, to make sequences."""

from dataclasses import replace

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import kernel
from models.corpus import CHUNK, Corpus
from models.hmm import Hmm


def _draw(cumulative: Floats, rows: Integers, chances: Floats, drawn: Integers, previous: int) -> int:
    """From each of `rows`, or where that is −1 from the row that was last drawn. Returns the last."""
    for t in range(len(drawn)):
        row = previous if rows[t] < 0 else rows[t]
        previous = drawn[t] = np.searchsorted(cumulative[row], chances[t] * cumulative[row, -1], side="right")
    return previous


def outcomes(table: Floats, rows: Integers, rng: np.random.Generator) -> Integers:
    """One from each of these rows of probabilities. −1 is the row that the outcome before names."""
    cumulative, drawn, previous = np.ascontiguousarray(table.cumsum(axis=1)), np.empty(len(rows), np.int32), 0
    for first in range(0, len(rows), CHUNK):
        part = slice(first, first + CHUNK)
        previous = kernel(_draw, allocates=True)(
            cumulative, rows[part], rng.random(len(rows[part])), drawn[part], previous
        )
    return drawn


def states(model: Hmm, bounds: Integers, rng: np.random.Generator) -> Integers:
    """A path through sequences with these bounds."""
    rows = np.full(bounds[-1], -1, np.int32)
    rows[bounds[:-1]] = model.size
    return outcomes(np.vstack([model.transition, model.start]), rows, rng)


def simulated(model: Hmm, corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """The model's own sequences, with the lengths and the gaps of `corpus`."""
    codes = outcomes(model.emission, states(model, corpus.bounds, rng), rng)
    codes[corpus.codes == corpus.gap] = corpus.gap
    return replace(corpus, codes=codes)
