"""A pass in which no state can fade, with one model in each lane. Its time goes with the transitions that are not zero.

On the way out, each number has an exponent of its own, and each move i → j notes its share of j's prior. The way back
only hands each state's posterior to the moves that led to it, and so needs no exponents.
"""

from collections.abc import Callable, Sized
from functools import cached_property, partial
from typing import Any

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.compiling import inlined, kernel
from models.simd.lanes import (
    FLUSH_TO_ZERO,
    ONE,
    buffer,
    exponent,
    filled,
    maximum,
    multiply_add,
    rescaling,
    rows,
    swap_float_mode,
    two_to,
    where,
)
from models.training.steps import HEADROOM, LaneBatch, Weighted, cleared, flush, log2

NOWHERE = -1e30  # the exponent of zero
SHARES = 1 << 19  # vectors that are held at once; a longer sequence is redone span by span on the way back
SHORT = 1 << 16  # float32 holds the exponents of so many symbols exactly
unsigned = np.uint64  # such an index needs no check of whether it counts from the end


@inlined
def _split(value: Any, power: Any) -> Any:
    """value · 2 ** power, as a number in [1, 2) and an exponent."""
    return value * rescaling(value), where(value, power + exponent(value), NOWHERE)


def _extended(
    states: Sized, ways: Sized, codes: Integers, bounds: Integers, weights: Integers, sources: Integers, span: int,
    model: Floats, values: Floats, exponents: Floats, work: Floats, recent: Floats, counts: Floats, log_prob: Floats,
) -> None:  # fmt: skip
    """Each state is entered by len(ways) moves, and `sources` has the states that they leave."""
    mode = swap_float_mode(FLUSH_TO_ZERO)
    size, fan, moves = len(states), len(ways), len(states) * len(ways)
    parameters, sums, score = rows(model, ONE, 0), rows(recent, ONE, 0), rows(log_prob, ONE, 0)
    chance, alpha, prior = rows(values, ONE, 0), rows(values, ONE, moves), rows(values, ONE, moves + size)
    chance_power, alpha_power = rows(exponents, ONE, 0), rows(exponents, ONE, moves)
    prior_power = rows(exponents, ONE, moves + size)  # the priors' checkpoints follow them
    later, posterior, zero = rows(work, ONE, 0), rows(work, ONE, size), filled(alpha_power, 0)
    for k in range(moves):
        chance[k], chance_power[k] = _split(parameters[(1 + sources[k]) * size + k // fan], zero)
    unflushed, flush_after = 0, 1024 + 4 * len(model)
    for sequence in range(len(bounds) - 1):
        end, count = bounds[sequence + 1], HEADROOM * weights[sequence]
        spans = (end - bounds[sequence] + span - 1) // span
        for i in range(size):
            prior[size + i], prior_power[size + i] = _split(parameters[i], zero)
        for visit in range(2 * spans - 1):
            index = min(visit, 2 * spans - 2 - visit)
            first, checkpoint = bounds[sequence] + index * span, (1 + index) * size
            steps = min(span, end - first)
            for i in range(size):
                prior[i], prior_power[i] = prior[checkpoint + i], prior_power[checkpoint + i]
            for t in range(steps):
                column, share = (1 + size + codes[unsigned(first + t)]) * size, rows(work, ONE, 2 * size + t * moves)
                for i in range(size):
                    alpha[i], alpha_power[i] = _split(prior[i] * parameters[column + i], prior_power[i])
                for j in range(size):
                    top, mass = filled(alpha_power, NOWHERE), zero
                    for way in range(fan):
                        k = j * fan + way
                        top = maximum(top, alpha_power[sources[unsigned(k)]] + chance_power[k])
                    for way in range(fan):
                        k = j * fan + way
                        i = sources[unsigned(k)]
                        share[k] = term = alpha[i] * chance[k] * two_to(alpha_power[i] + chance_power[k] - top)
                        mass += term
                    prior[j], prior_power[j], per_mass = mass, top, 1 / maximum(mass, 1)
                    for way in range(fan):
                        share[j * fan + way] *= per_mass
            if visit < spans - 1:
                for i in range(size):
                    prior[checkpoint + size + i], prior_power[checkpoint + size + i] = prior[i], prior_power[i]
                continue

            if visit == spans - 1:
                top, likelihood = filled(alpha_power, NOWHERE), filled(later, 0)
                for j in range(size):
                    top = maximum(top, prior_power[j])
                for j in range(size):
                    later[j] = prior[j] * two_to(prior_power[j] - top)
                    likelihood += later[j]
                own = filled(score, 0) + top + log2(likelihood)  # in float64
                score[0] = where(likelihood, multiply_add(own, weights[sequence], score[0]), -np.inf)
                for j in range(size):
                    later[j] /= maximum(likelihood, 1)
            for t in range(steps - 1, -1, -1):
                column, share = (1 + size + codes[unsigned(first + t)]) * size, rows(work, ONE, 2 * size + t * moves)
                weight, whole = count * (first + t + 1 < end), filled(later, 0)  # no move leaves the last symbol
                for j in range(size):
                    whole += later[j]
                    for way in range(fan):
                        i, joint = sources[unsigned(j * fan + way)], share[j * fan + way] * later[j]
                        posterior[i] += joint
                        sums[(1 + i) * size + j] = multiply_add(joint, weight, sums[(1 + i) * size + j])
                for i in range(size):
                    later[i], posterior[i] = posterior[i] * (2 - whole), 0  # stops rounding errors from building up
                    sums[column + i] = multiply_add(later[i], count, sums[column + i])
                unflushed += 1
                if unflushed > flush_after:
                    flush(recent, counts)
                    unflushed = 0
        for i in range(size):
            sums[i] = multiply_add(later[i], count, sums[i])
    flush(recent, counts)
    swap_float_mode(mode)


def _sources(is_move: Flags) -> Integers:
    """For each state, those that can move to it. Others fill up the shorter rows: their zeros change no sum."""
    return np.argsort(~is_move.T, kind="stable")[:, : max(2, is_move.sum(axis=0).max())]


def _compiled(size: int, fan: int, is_long: bool) -> Callable[..., None]:
    """A tuple's length is compiled in, which unrolls the short loops of a left-to-right model."""
    if fan == 2:
        return partial(kernel(_extended, 2 * size + is_long), (0,) * size, (0,) * fan)
    return partial(kernel(_extended, int(is_long)), np.empty(size), np.empty(fan))


class ExtendedRange:
    def __init__(self, size: int) -> None:
        self.size, self.room = size, max(SHARES, size * size)

    @cached_property
    def work(self) -> Floats:
        return buffer(2 * self.size + self.room)

    def __call__(self, sequences: Weighted, batch: LaneBatch) -> None:
        """Add to the sums of the batch's runs. A sequence that a model cannot produce has no counts, and scores −∞."""
        size, lanes, model = self.size, list(batch.runs), batch.parameters
        transition, longest = model[1 : 1 + size], int(np.diff(sequences.bounds).max())
        sources, is_long = _sources(transition[..., lanes].sum(axis=2) > 0), longest > SHORT
        span = self.room // sources.size
        height = sources.size + (3 + longest // span) * size
        numbers = buffer(height), buffer(height, dtype=np.float64 if is_long else np.float32), self.work
        recent, sums = buffer(*model.shape[:-1]), cleared(batch)
        run = _compiled(size, sources.shape[1], is_long)
        run(*sequences, sources.flatten(), span, model, *numbers, recent, sums.counts, sums.log_prob)
        sums.counts[1 : 1 + size] /= np.where(transition, transition, 1)
        batch.counts[..., lanes] += sums.counts[..., lanes]
        batch.log_prob[lanes] += sums.log_prob[lanes]
