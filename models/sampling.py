"""Running a model forwards, to make sequences."""

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import kernel
from models.corpus import CHUNK
from models.hmm import Hmm


def _walk(
    moves: Floats, emissions: Floats, chances: Floats, first: int, length: int, state: int, codes: Integers
) -> int:
    """`moves` and `emissions` are cumulative, and the last row of `moves` is the start. Returns the last state."""
    for t in range(len(codes)):
        row = state if (first + t) % length else len(moves) - 1
        state = int(np.searchsorted(moves[row], chances[t, 0] * moves[row, -1], side="right"))
        codes[t] = np.searchsorted(emissions[state], chances[t, 1] * emissions[state, -1], side="right")
    return state


def sample(model: Hmm, length: int, count: int, rng: np.random.Generator) -> Integers:
    """`count` independent sequences, as rows of codes."""
    cumulative = (
        np.ascontiguousarray(rows.cumsum(axis=1))
        for rows in (np.vstack([model.transition, model.start]), model.emission)
    )
    moves, emissions = cumulative
    codes, state = np.empty(count * length, np.int32), 0
    for first in range(0, len(codes), CHUNK):
        part = codes[first : first + CHUNK]
        state = kernel(_walk, allocates=True)(moves, emissions, rng.random((len(part), 2)), first, length, state, part)
    return codes.reshape(count, length)
