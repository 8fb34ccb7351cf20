"""Running a model forwards, to make sequences."""

from dataclasses import replace

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.compiling import kernel
from models.corpus import CHUNK, Corpus
from models.hmm import Hmm


def _walk(moves: Floats, emissions: Floats, chances: Floats, opens: Flags, state: int, codes: Integers) -> int:
    """`moves` and `emissions` are cumulative, and the last row of `moves` is the start. Returns the last state."""
    for t in range(len(codes)):
        row = len(moves) - 1 if opens[t] else state
        state = int(np.searchsorted(moves[row], chances[t, 0] * moves[row, -1], side="right"))
        codes[t] = np.searchsorted(emissions[state], chances[t, 1] * emissions[state, -1], side="right")
    return state


def _drawn(model: Hmm, opens: Flags, rng: np.random.Generator) -> Integers:
    """A code for each place. `opens` marks the first of each sequence."""
    cumulative = (
        np.ascontiguousarray(rows.cumsum(axis=1))
        for rows in (np.vstack([model.transition, model.start]), model.emission)
    )
    moves, emissions = cumulative
    codes, state, walk = np.empty(len(opens), np.int32), 0, kernel(_walk, allocates=True)
    for first in range(0, len(codes), CHUNK):
        part = slice(first, first + CHUNK)
        state = walk(moves, emissions, rng.random((len(codes[part]), 2)), opens[part], state, codes[part])
    return codes


def sample(model: Hmm, length: int, count: int, rng: np.random.Generator) -> Integers:
    """`count` independent sequences, as rows of codes."""
    opens = np.zeros(count * length, np.bool_)
    opens[::length] = True
    return _drawn(model, opens, rng).reshape(count, length)


def simulated(model: Hmm, corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """The model's own sequences, with the lengths and the gaps of `corpus`."""
    opens = np.zeros(len(corpus), np.bool_)
    opens[corpus.bounds[:-1]] = True
    codes = _drawn(model, opens, rng)
    codes[corpus.codes == corpus.gap] = corpus.gap
    return replace(corpus, codes=codes)
