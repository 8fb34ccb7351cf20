"""Forward-backward for one model, over several stretches of a text side by side.

The lanes hold the states of one stretch or, where the states are few, one state of several stretches. Either kernel
adds to `counts` and returns the log2-likelihood. A stretch reads the prior before it and the message after it from
`guesses`, and writes the other two to `findings`. Cut k has its prior in row 2k of these, and its message in the next.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import sized_kernel
from models.simd.lanes import (
    FLUSH_TO_ZERO,
    ONE,
    WIDTH,
    buffer,
    exponent,
    filled,
    multiply_add,
    rescaling,
    rows,
    swap_float_mode,
    total,
    where,
)
from models.simd.lookups import LANES, add_to_each, looked_up
from models.simd.matrices import SPARE_ROWS, add_products, multiply, padded, prefetch, sum_across
from models.simd.tiles import add_outer
from models.training.steps import BLOCK, HEADROOM, backward, flush, forward, log2, message_from
from models.training.stretches import ABREAST, FIRST, LEFT, LENGTH, RIGHT, WEIGHT, Stretches

FORWARD, BACKWARD, MOVES = range(3)  # how far a pass goes: the last also counts the transitions
FEW_STATES = 6  # up to so many, the stretches go in the lanes
SLOTS = 32  # whole vectors of any width, with a number for each stretch of a group
NUMBERS = (0,) * (SLOTS // WIDTH)  # the shape of such a row
PRIOR, MESSAGE = range(2)  # the rows of `ends`: first the guesses, and then the findings
STEPS, EXITS, WEIGHTS, SHIFTS, FRACTIONS, MASSES = range(6)  # the rows of `each`; a log2-likelihood is shift + fraction


def _states_in_lanes(
    shape: tuple[int, ...], size: int, codes: Integers, model: Floats, counts: Floats, recent: Floats,
    symbols: Integers, numbers: Floats, work: Floats, factors: Floats,
    table: Integers, groups: Integers, stage: int, guesses: Floats, findings: Floats,
) -> float:  # fmt: skip
    """A step is a product of matrices, with a row for each stretch that has not ended."""
    mode = swap_float_mode(FLUSH_TO_ZERO)
    transition, emission = rows(model, shape, 1), rows(model, shape, 1 + size)
    transposed = rows(model, shape, len(recent))
    started, moved, emitted = rows(recent, shape, 0), rows(recent, shape, 1), rows(recent, shape, 1 + size)
    priors, betas, messages = rows(work, shape, 0), rows(work, shape, ABREAST), rows(work, shape, 2 * ABREAST)
    given, found = rows(guesses, shape, 0), rows(findings, shape, 0)
    each, scales, masses = rows(numbers, NUMBERS, 0), rows(factors, NUMBERS, 0), rows(numbers, NUMBERS, MASSES)
    score, unflushed, flush_after = 0.0, 0, 4096 + 16 * len(recent)
    for group in range(len(groups) - 1):
        stretches = table[groups[group] : groups[group + 1]]
        count, longest = len(stretches), stretches[0, LENGTH]
        for s in range(count):
            priors[s], numbers[STEPS, s] = given[2 * stretches[s, LEFT]], stretches[s, LENGTH]
        sum_across(masses, priors, count)
        live, at, first_masses, scales[0], each[SHIFTS] = count, 3 * ABREAST, each[MASSES], 1, 0
        for t in range(longest):
            while stretches[live - 1, LENGTH] <= t:
                live -= 1
            alphas = rows(work, shape, at)
            for s in range(live):
                symbols[np.uint64(at + s)] = symbol = codes[np.uint64(stretches[s, FIRST] + t)]
                alphas[s] = priors[s] * (emission[symbol] * factors[t, s])
            sum_across(masses, alphas, live)
            multiply(priors, alphas, transition, live, size)
            scales[t + 1] = rescaling(each[MASSES])
            each[SHIFTS] += where(each[STEPS] - t, exponent(each[MASSES]), 0)
            at += live

        for s in range(count):
            right = stretches[s, RIGHT]
            betas[s] = priors[s] * given[2 * right + 1]
            priors[s] *= factors[stretches[s, LENGTH], s]
            if right:
                found[2 * right] = priors[s]
        sum_across(masses, priors, count)
        each[FRACTIONS] = log2(each[MASSES] / first_masses)
        sum_across(masses, betas, count)
        for s in range(count):
            weight = stretches[s, WEIGHT]
            score += weight * (np.float64(numbers[SHIFTS, s]) + numbers[FRACTIONS, s])
            messages[s] = given[2 * stretches[s, RIGHT] + 1] * (HEADROOM * weight / numbers[MASSES, s])
        if stage == FORWARD:
            continue

        live = 0
        for back in range(longest):
            t, ending = longest - 1 - back, live
            while live < count and stretches[live, LENGTH] > t:
                live += 1
            at -= live
            alphas = rows(work, shape, at)
            multiply(betas, messages, transposed, live, size)
            if stage == MOVES:
                for s in range(ending, live):
                    if not stretches[s, RIGHT]:  # no transition leaves the last symbol
                        messages[s] = 0
                add_products(moved, alphas, messages, live, size)
            for s in range(live):
                symbol = symbols[np.uint64(at + s)]
                likelihood = emission[symbol] * factors[np.uint64(t), s]
                messages[s] = backward(betas[s], alphas[s], likelihood, emitted, symbol)
                prefetch(alphas, s - 2 * ABREAST)
            unflushed += live
            if unflushed > flush_after:
                flush(recent, counts)
                unflushed = 0
        for s in range(live):
            if stretches[s, LEFT]:
                found[2 * stretches[s, LEFT] + 1] = messages[s]
            else:
                started[0] = multiply_add(given[0], messages[s], started[0])
    if stage != FORWARD:
        flush(recent, counts)
    swap_float_mode(mode)
    return score


def _stretches_in_lanes(
    shape: tuple[int, ...], codes: Integers, model: Floats, counts: Floats, recent: Floats, symbols: Integers,
    ends: Floats, moves: Floats, numbers: Floats, work: Floats, factors: Floats,
    table: Integers, groups: Integers, stage: int, guesses: Floats, findings: Floats,
) -> float:  # fmt: skip
    """As with a model in each lane, but the lanes read different symbols, and each stands still beyond its own end."""
    mode = swap_float_mode(FLUSH_TO_ZERO)
    size = len(shape)
    emission, emitted = rows(model, ONE, 1 + size), rows(recent, ONE, 1 + size)
    transition, messages, alphas = rows(work, shape, 0), rows(work, shape, size), rows(work, shape, size + BLOCK)
    end, moved, each, scales = rows(ends, shape, 0), rows(moves, shape, 0), rows(numbers, ONE, 0), rows(factors, ONE, 0)
    for i in range(size):
        for j in range(size):
            rows(work, ONE, i * size)[j] = model[1 + i, j]
    score, at, group, unflushed, flush_after = 0.0, 0, 1, 0, 4096 + 16 * len(recent)
    while at < len(table):
        stretches = table[at : at + LANES if at + LANES < groups[group] else groups[group]]
        at += len(stretches)
        group += at == groups[group]
        end[PRIOR] = end[MESSAGE] = each[WEIGHTS] = 1
        each[STEPS] = each[EXITS] = 0
        for s in range(len(stretches)):
            length, left, right = stretches[s, LENGTH], stretches[s, LEFT], stretches[s, RIGHT]
            numbers[STEPS, s], numbers[EXITS, s] = length, length - (not right)
            numbers[WEIGHTS, s] = stretches[s, WEIGHT]
            for i in range(size):
                ends[PRIOR, i, s], ends[MESSAGE, i, s] = guesses[2 * left, i], guesses[2 * right + 1, i]
            for t in range(length):
                symbols[t, s] = codes[np.uint64(stretches[s, FIRST] + t)]

        longest, steps, exits = stretches[0, LENGTH], each[STEPS], each[EXITS]
        prior, scale, shift = end[PRIOR], filled(each, 1), filled(each, 0)
        for t in range(longest):
            scales[t] = where(steps - t, scale, 0)
            alphas[t], following, mass = forward(prior, looked_up(emission, symbols[t], shape) * scales[t], transition)
            prior, scale = where(steps - t, following, prior), where(steps - t, rescaling(mass), scale)
            shift += where(steps - t, exponent(mass), 0)
        each[SHIFTS], each[FRACTIONS] = shift, log2(total(prior) * scale / total(end[PRIOR]))
        message = end[MESSAGE] * (HEADROOM * each[WEIGHTS] / total(prior * end[MESSAGE]))
        end[PRIOR] = prior * scale

        for i in range(size):
            moved[i] = 0
        for block in range((longest - 1) // BLOCK * BLOCK if stage != FORWARD else -1, -1, -BLOCK):
            length = longest - block if longest - block < BLOCK else BLOCK
            for back in range(length):
                t = block + length - 1 - back
                beta, now = transition @ message, symbols[np.uint64(t)]
                messages[t - block] = where(exits - t, message, 0)
                add_to_each(emitted, now, alphas[t] * beta)
                message = where(steps - t, message_from(beta, looked_up(emission, now, shape) * scales[t]), message)
            if stage == MOVES:
                add_outer(moved, rows(work, shape, size + BLOCK + block), messages, length)
            unflushed += LANES * length
            if unflushed > flush_after:
                flush(recent, counts)
                unflushed = 0
        end[MESSAGE] = message

        for s in range(len(stretches)):
            left, right = stretches[s, LEFT], stretches[s, RIGHT]
            score += stretches[s, WEIGHT] * (np.float64(numbers[SHIFTS, s]) + numbers[FRACTIONS, s])
            for i in range(size):
                if right:
                    findings[2 * right, i] = ends[PRIOR, i, s]
                if not left:
                    recent[0, i] += guesses[0, i] * ends[MESSAGE, i, s]
                elif stage != FORWARD:
                    findings[2 * left + 1, i] = ends[MESSAGE, i, s]
                for j in range(size):
                    recent[1 + i, j] += moves[i, j, s]
    flush(recent, counts)
    swap_float_mode(mode)
    return score


def side_by_side(stretches: Stretches, size: int, model: Floats, counts: Floats) -> Callable[..., float]:
    """The pass, which then takes a grouping's two arrays, a stage, the guesses and the findings.

    `model` and `counts` are `padded` copies of one lane of a `LaneBatch`. The model is followed by A's transpose.
    """
    codes, longest, recent = stretches.codes, stretches.longest, padded(len(counts) + SPARE_ROWS, size)[: len(counts)]
    if size <= FEW_STATES:
        symbols, small = np.zeros((longest, LANES), np.int32), (buffer(2, size), buffer(size, size), buffer(MASSES))
        buffers = symbols, *small, buffer(size + BLOCK + longest, size), buffer(longest)
        return partial(sized_kernel(_stretches_in_lanes, size), codes, model, counts, recent, *buffers)
    work = padded(3 * ABREAST + min(ABREAST * longest, len(codes)) + SPARE_ROWS, size)
    room = np.zeros(len(work), np.int32), padded(MASSES + 1, SLOTS), work, padded(longest + 1, SLOTS)
    return partial(sized_kernel(_states_in_lanes, work.shape[1] // WIDTH), size, codes, model, counts, recent, *room)
