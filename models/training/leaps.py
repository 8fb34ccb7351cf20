"""Where most places are unobserved, a pass leaps over each run of them with a power of A."""

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import sized_kernel
from models.simd.lanes import FLUSH_TO_ZERO, buffer, rows, swap_float_mode
from models.simd.tiles import add_outer
from models.training.forward_backward import along_sequences
from models.training.steps import Expectation, LaneBatch, Sequences

LONGEST_LEAP = 32  # places; a longer run of gaps is landed in on the way
PLACES_PER_STEP = 4  # from so many on average, the fewer steps pay for their dearer counts


def landings(sequences: Sequences, gap: int) -> tuple[Sequences, Integers] | None:
    """The places to step on, and how many each then leaps over. None where too few would be passed."""
    codes, bounds = sequences
    is_kept = codes != gap
    if PLACES_PER_STEP * np.count_nonzero(is_kept) > len(codes):
        return None
    is_kept[bounds[:-1]] = is_kept[bounds[1:] - 1] = True
    places = np.arange(len(codes))
    is_kept |= (places - np.maximum.accumulate(places * is_kept)) % LONGEST_LEAP == 0
    kept = np.flatnonzero(is_kept)
    return Sequences(codes[kept], np.searchsorted(kept, bounds)), (np.diff(kept, append=len(codes)) - 1).astype(
        np.int32
    )


def _raise(shape: tuple[int, ...], powers: Floats) -> None:
    """From A, which is the first, each further power."""
    mode, size, power = swap_float_mode(FLUSH_TO_ZERO), len(shape), rows(powers, shape, 0)
    for row in range(size, len(powers)):
        power[row] = power[row - size] @ power
    swap_float_mode(mode)


def _lower(shape: tuple[int, ...], powers: Floats, slopes: Floats) -> None:
    """Hand the derivatives by each power down to A's own, by the chain rule."""
    mode, size = swap_float_mode(FLUSH_TO_ZERO), len(shape)
    power, slope = rows(powers, shape, 0), rows(slopes, shape, 0)
    for first in range(len(powers) - size, 0, -size):
        add_outer(slope, rows(powers, shape, first - size), rows(slopes, shape, first), size)
        for row in range(first, first + size):
            slope[row - size] += power @ slope[row]
    swap_float_mode(mode)


def leaping(sequences: Sequences, leaps: Integers, symbols: int, size: int) -> Expectation:
    moves, emissions = slice(1, 1 + LONGEST_LEAP * size), slice(-symbols - 1, None)
    shape = moves.stop + symbols + 1, size
    table, counts, slopes = buffer(*shape), buffer(*shape, dtype=np.float64), buffer(LONGEST_LEAP * size, size)
    expect = along_sequences(sequences, symbols, size, leaps, LONGEST_LEAP)

    def over_gaps(batch: LaneBatch) -> None:
        table[: 1 + size], table[emissions], counts[:] = batch.parameters[: 1 + size], batch.parameters[emissions], 0
        sized_kernel(_raise, size)(table[moves])
        expect(batch._replace(parameters=table, counts=counts))
        slopes[:] = counts[moves]
        sized_kernel(_lower, size)(table[moves], slopes)
        counts[1 : 1 + size] = slopes[:size]
        batch.counts[: 1 + size] += counts[: 1 + size]
        batch.counts[emissions] += counts[emissions]

    return over_gaps
