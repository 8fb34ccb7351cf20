"""The forward and backward passes with one scale for a whole row. They give up where a state fades out of range."""

from typing import Any

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.compiling import inlined
from models.hmm import Hmm
from models.inference.operands import Operands, Pieces
from models.simd.lanes import FLUSH_TO_ZERO, filled, maximum, multiply_add, swap_float_mode, where
from models.simd.quads import QUAD, number, quads, reaching, scratch, summed

LIFT_BITS = 200
LIFT = 2.0**LIFT_BITS  # a row that has sunk below 1 / LIFT is multiplied by it
FAINT, LEAST_PARAMETER = 2.0**-500, 2.0**-250  # alpha · A · B stays a normal number while each is above its limit


@inlined
def _product(row: Any, columns: Any, length: int) -> Any:
    """One quad of row @ matrix, where `columns` points into the matrix's first row. Four sums shorten the wait."""
    a = b = c = d = filled(row, -0.0)
    for block in range(length):
        i = QUAD * block
        a = multiply_add(number(row, i), columns[i * length], a)
        b = multiply_add(number(row, i + 1), columns[(i + 1) * length], b)
        c = multiply_add(number(row, i + 2), columns[(i + 2) * length], c)
        d = multiply_add(number(row, i + 3), columns[(i + 3) * length], d)
    return (a + b) + (c + d)


def _forward(
    length: int, start: Floats, transition: Floats, transposed: Floats, likelihoods: Floats,
    codes: Integers, cuts: Integers, opens: Flags, alphas: Floats, log_probs: Floats,
) -> bool:  # fmt: skip
    """Fill in log2 P(piece | what precedes it), unless a state grows too faint or all die out.

    If `alphas` has a row for each symbol, it keeps them all.
    """
    prior, alpha, stride = scratch(length), scratch(length), length * (len(alphas) > 1)
    zero = filled(prior, 0)
    for piece in range(len(cuts) - 1):
        if opens[piece]:
            for j in range(length):
                prior[j] = quads(start)[j]
        lifts, faint = 0, zero
        for t in range(cuts[piece], cuts[piece + 1]):
            kept, likelihood, top = quads(alphas) + t * stride, quads(likelihoods) + codes[t] * length, zero
            for j in range(length):
                alpha[j] = value = prior[j] * likelihood[j]
                top, faint = maximum(top, value), maximum(faint, where(FAINT - value, value, 0))
            if not reaching(top, 1 / LIFT):
                if summed(faint) > 0:
                    return False
                for j in range(length):
                    alpha[j] = alpha[j] * LIFT
                lifts += 1
            for j in range(length):
                kept[j], prior[j] = alpha[j], _product(alpha, quads(transition) + j, length)
        mass = 0.0
        for j in range(length):
            mass += summed(alpha[j])
        if summed(faint) > 0 or mass == 0:
            return False
        for j in range(length):
            prior[j] = prior[j] / mass
        log_probs[piece] = np.log2(mass) - lifts * LIFT_BITS
    return True


def _backward(
    length: int, start: Floats, transition: Floats, transposed: Floats, likelihoods: Floats,
    codes: Integers, bounds: Integers, alphas: Floats,
) -> None:  # fmt: skip
    """Turn the alphas into posteriors.

    Σ alpha · beta is kept near 1. So beta cannot overflow where alpha > 0, and it fades only where the posterior does.
    """
    beta, message, mode = scratch(length), scratch(length), swap_float_mode(FLUSH_TO_ZERO)
    zero = filled(beta, -0.0)
    for sequence in range(len(bounds) - 1):
        for j in range(length):
            beta[j] = 1.0
        for t in range(bounds[sequence + 1] - 1, bounds[sequence] - 1, -1):
            alpha, likelihood, masses = quads(alphas) + t * length, quads(likelihoods) + codes[t] * length, zero
            for j in range(length):
                message[j] = beta[j] * where(alpha[j], likelihood[j], 0)
                masses = multiply_add(alpha[j], beta[j], masses)
            mass = summed(masses)
            for j in range(length):
                alpha[j] = alpha[j] * beta[j] / mass
            if mass < 0.5:  # the sequence ends here, or the forward pass lifted the next row
                for j in range(length):
                    message[j] = message[j] / mass
            for j in range(length):
                beta[j] = _product(message, quads(transposed) + j, length)
    swap_float_mode(mode)


def _forward_pass(operands: Operands, pieces: Pieces, alphas: Floats) -> Floats | None:
    if any(((part > 0) & (part < LEAST_PARAMETER)).any() for part in operands):
        return None
    found = np.empty(len(pieces.opens))
    return found if operands.bound(_forward)(*pieces, alphas, found) else None


def log_probs(model: Hmm, pieces: Pieces) -> Floats | None:
    """log2 P(piece | what precedes it in its sequence)."""
    operands = Operands.of(model)
    return _forward_pass(operands, pieces, operands.rows(1))


def posteriors(model: Hmm, codes: Integers, bounds: Integers) -> Floats | None:
    operands = Operands.of(model)
    rows = operands.rows(len(codes))
    if _forward_pass(operands, Pieces.whole(codes, bounds), rows) is None:
        return None
    operands.bound(_backward)(codes, bounds, rows)
    return rows[:, : model.size]
