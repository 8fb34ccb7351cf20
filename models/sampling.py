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


class _Draws:
    """From the rows of a table of probabilities, a part at a time."""

    def __init__(self, table: Floats) -> None:
        self._cumulative, self._previous = np.ascontiguousarray(table.cumsum(axis=1)), 0

    def __call__(self, rows: Integers, chances: Floats) -> Integers:
        drawn = np.empty(len(rows), np.int32)
        self._previous = kernel(_draw, allocates=True)(self._cumulative, rows, chances.copy(), drawn, self._previous)
        return drawn


def outcomes(table: Floats, rows: Integers, rng: np.random.Generator) -> Integers:
    """One from each of these rows of probabilities. −1 is the row that the outcome before names."""
    draws = _Draws(table)
    return np.concatenate(
        [draws(part, rng.random(len(part))) for part in np.split(rows, range(CHUNK, len(rows), CHUNK))]
    )


def _openings(model: Hmm, bounds: Integers) -> tuple[Floats, Integers]:
    """The table and the rows that give a path of states."""
    rows = np.full(bounds[-1], -1, np.int32)
    rows[bounds[:-1]] = model.size
    return np.vstack([model.transition, model.start]), rows


def states(model: Hmm, bounds: Integers, rng: np.random.Generator) -> Integers:
    """A path through sequences with these bounds."""
    return outcomes(*_openings(model, bounds), rng)


def simulated(model: Hmm, corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """The model's own sequences, with the lengths and the gaps of `corpus`."""
    table, codes = _openings(model, corpus.bounds)
    moves, emissions = _Draws(table), _Draws(model.emission)
    for part in np.split(codes, range(CHUNK, len(codes), CHUNK)):
        chances = rng.random((len(part), 2))
        part[:] = emissions(moves(part, chances[:, 0]), chances[:, 1])
    codes[corpus.codes == corpus.gap] = corpus.gap
    return replace(corpus, codes=codes)
