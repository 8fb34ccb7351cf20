"""Descent on the pair score, with one R matrix in each lane.

The arrays are (M, N, lanes), so a row holds one symbol's column of R or B. The score is −ln F, with F = Σ √(S∘T).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.compiling import kernel, sized_kernel
from models.corpus import Corpus
from models.fits import Stopping
from models.hmm import FLOOR
from models.simd.lanes import (
    FLUSH_TO_ZERO,
    ONE,
    WIDTH,
    buffer,
    filled,
    maximum,
    multiply_add,
    rows,
    sqrt,
    swap_float_mode,
    total,
    where,
)
from models.simd.matrices import AHEAD, CACHED, prefetch
from models.simd.tiles import add_outer
from models.training.lockstep import RUNNING, STATUS, STEPS, STREAK, Lockstep, judge, momentum

FIRST_RATE, MOST_RATE, GROWTH, SHRINKAGE = 8.0, 1e3, 1.15, 0.5
TOLERANCE_FACTOR = 0.1  # the pair score moves about a tenth as far as log_prob does
REVIVAL = 1e-2  # an entry near zero that ought to grow is lifted, since multiplying would take too long
LONGEST_MOVE = 8
RATE, POWER, KEPT = range(3)  # the rows of `scratch`
BLOCK = 256  # symbols summed at a time, which keeps float32's sums accurate
FEW_PAIRS = 2000  # with fewer, a whole sweep's descents take less time than compiling for each state count
SHARED_SIZES = (5, 10, 15)  # so R gets rows of zeros, up to the next of these


class Descended(NamedTuple):
    membership: Floats  # R
    history: Floats  # the pair score
    converged: bool

    @property
    def score(self) -> float:
        return float(self.history[-1])


def _gradient(
    shape: tuple[int, ...], firsts: Integers, right: Integers, frequency: Floats, marginal: Floats,
    work: Floats, membership: Floats, slopes: Floats, overlap: Floats,
) -> None:  # fmt: skip
    """Add F to `overlap`, and put dF/dR ÷ C in `slopes`. Symbol k's pairs are those from firsts[k] to firsts[k + 1]."""
    mode = swap_float_mode(FLUSH_TO_ZERO)
    n, m, is_large = len(shape), len(marginal), membership.size > CACHED
    R, slope, E, dE = rows(membership, shape, 0), rows(slopes, shape, 0), rows(work, shape, 0), rows(work, shape, n)
    B, TR, TtR = rows(work, shape, 2 * n), rows(work, shape, 2 * n + m), rows(work, shape, 2 * n + 2 * m)
    GB, GtB = rows(work, shape, 2 * n + 3 * m), rows(work, shape, 2 * n + 4 * m)
    zero, F = filled(R, 0), rows(overlap, ONE, 0)[0]

    p = zero
    for k in range(m):
        p = multiply_add(R[k], marginal[k], p)
        TtR[k] = GtB[k] = zero
    over_p = where(p, 1 / p, 0)
    for k in range(m):
        B[k] = R[k] * marginal[k] * over_p
        sums = zero
        for pair in range(firsts[k], firsts[k + 1]):
            if is_large:
                prefetch(R, right[min(pair + AHEAD, len(right) - 1)])
                prefetch(TtR, right[min(pair + AHEAD, len(right) - 1)])
            sums = multiply_add(R[right[pair]], frequency[pair], sums)
            TtR[right[pair]] = multiply_add(R[k], frequency[pair], TtR[right[pair]])
        TR[k] = sums
    for i in range(n):
        E[i] = dE[i] = zero
    for k in range(0, m, BLOCK):
        add_outer(E, rows(membership, shape, k), rows(work, shape, 2 * n + m + k), min(BLOCK, m - k))

    for k in range(m):
        BE, sums = B[k] @ E, zero
        for pair in range(firsts[k], firsts[k + 1]):
            if is_large:
                prefetch(B, right[min(pair + AHEAD, len(right) - 1)])
                prefetch(GtB, right[min(pair + AHEAD, len(right) - 1)])
            S = total(BE * B[right[pair]])
            root = sqrt(S * frequency[pair])
            F += root
            G = 0.5 * root / S
            sums = multiply_add(B[right[pair]], G, sums)
            GtB[right[pair]] = multiply_add(B[k], G, GtB[right[pair]])
        GB[k] = sums
    rows(overlap, ONE, 0)[0] = F
    for k in range(0, m, BLOCK):
        add_outer(dE, rows(work, shape, 2 * n + k), rows(work, shape, 2 * n + 3 * m + k), min(BLOCK, m - k))

    through_p = zero
    for k in range(m):
        slope[k] = E @ GB[k] + GtB[k] @ E  # dB
        through_p = multiply_add(slope[k], B[k], through_p)
    for k in range(m):
        if marginal[k] > 0:
            raw = (dE @ TR[k] + TtR[k] @ dE) * (1 / marginal[k]) + (slope[k] - through_p) * over_p
            slope[k] = raw - total(raw * R[k])
        else:
            slope[k] = zero
    swap_float_mode(mode)


def _judge_lanes(
    overlap: Floats, scratch: Floats, limit: int, tolerance: float, progress: Integers, history: Floats
) -> bool:
    ended = False
    for lane in range(WIDTH):
        kept = False
        if progress[STATUS, lane] == RUNNING:
            kept = judge(lane, np.log(overlap[lane]), True, limit, tolerance * TOLERANCE_FACTOR, progress, history)
            ended |= progress[STATUS, lane] != RUNNING
        rate = min(scratch[RATE, lane] * (GROWTH if kept else SHRINKAGE), MOST_RATE)
        scratch[RATE, lane] = FIRST_RATE if progress[STEPS, lane] == 1 else rate
        scratch[POWER, lane], scratch[KEPT, lane], overlap[lane] = momentum(progress[STREAK, lane]), kept, 0
    return ended


def _propose(trial: Floats, slopes: Floats, best: Floats, best_slopes: Floats, moves: Floats, scratch: Floats) -> None:
    """Keep the trials that gained, and step on from the best: R ∘ exp(move), with its columns normalised."""
    R, slope, move, settings = rows(trial, ONE, 0), rows(slopes, ONE, 0), rows(moves, ONE, 0), rows(scratch, ONE, 0)
    best_R, best_slope, size = rows(best, ONE, 0), rows(best_slopes, ONE, 0), trial.shape[1]
    rate, power, kept = settings[RATE], settings[POWER], settings[KEPT]
    for column in range(0, len(trial) * size, size):
        mass = filled(R, 0)
        for at in range(column, column + size):
            best_R[at], best_slope[at] = where(kept, R[at], best_R[at]), where(kept, slope[at], best_slope[at])
            move[at] = rate * best_slope[at] + power * move[at]
            half = 0.5 * where(move[at] - LONGEST_MOVE, LONGEST_MOVE, maximum(move[at], -LONGEST_MOVE))
            root = half + sqrt(1 + half * half)  # its square is a tempered exp(move)
            R[at] = where(best_R[at], maximum(best_R[at] * root * root, maximum(REVIVAL * half, FLOOR)), 0)
            mass += R[at]
        for at in range(column, column + size):
            R[at] /= mass


class _Descent(Lockstep[Floats, Descended]):
    def __init__(self, corpus: Corpus, example: Floats, stopping: Stopping) -> None:
        super().__init__(stopping)
        self.size, symbols = example.shape
        left, right, frequency, marginal = corpus.pairs
        usual = SHARED_SIZES if len(left) < FEW_PAIRS else ()
        size = next((shared for shared in usual if shared >= self.size), self.size)
        pairs = np.searchsorted(left, np.arange(symbols + 1)), right, frequency.astype("f4"), marginal.astype("f4")
        self.gradient = sized_kernel(_gradient, size, usual[:-1])
        self.fixed = *pairs, buffer(2 * size + 5 * symbols, size)
        self.trial, self.slopes, self.best, self.best_slopes, self.moves = (buffer(symbols, size) for _ in range(5))
        self.overlap, self.scratch = buffer(dtype=np.float64), buffer(3)
        # Idle lanes compute something harmless.
        self.trial[:, : self.size] = self.best[:, : self.size] = example.T[..., None]

    def load(self, lane: int, start: Floats) -> None:
        self.trial[:, : self.size, lane], self.moves[..., lane] = start.T, 0

    def evaluate(self) -> bool:
        self.gradient(*self.fixed, self.trial, self.slopes, self.overlap)
        return kernel(_judge_lanes)(self.overlap, self.scratch, *self.rule)

    def step(self) -> None:
        kernel(_propose)(self.trial, self.slopes, self.best, self.best_slopes, self.moves, self.scratch)

    def unload(self, lane: int, history: Floats, converged: bool) -> Descended:
        membership = (self.trial if self.scratch[KEPT, lane] else self.best)[:, : self.size, lane].T
        return Descended(normalised(membership.astype(np.float64), axis=0), np.maximum(-history, 0), converged)


def descend(corpus: Corpus, starts: Sequence[Floats], stopping: Stopping) -> list[Descended]:
    """Minimise the pair score from each R. Zeros stay zero, so a start should have only those of its space mode."""
    return _Descent(corpus, starts[0], stopping).run(starts)
