"""Forward and backward passes in which no state can fade, since each number carries an exponent of its own.

A row holds the states' values, each at least 1, and then their exponents. That of zero is −∞.
"""

from typing import Any

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.compiling import inlined
from models.hmm import Hmm
from models.inference.operands import Operands, Pieces
from models.simd.lanes import exponent, filled, maximum, multiply_add, rescaling, two_to
from models.simd.quads import QUAD, largest, number, quads, reaching, scratch, summed

GROWN = 2.0**100  # only a value this large hands its powers of two to the exponent, which then seldom waits for it


class ImpossibleError(Exception):
    """The model cannot produce the symbol at `position`."""

    def __init__(self, position: int) -> None:
        super().__init__(position)
        self.position = position


def _split(rows: Floats) -> Floats:
    halves, exponents = np.frexp(rows)
    return np.hstack([2 * halves, np.where(rows > 0, exponents - 1, -np.inf)])


def _bands(matrix: Floats) -> Integers:
    """For each quad of columns, the first row that is not all zeros there, and the end of the last.

    States fade mostly in left-to-right and block-diagonal models, where these are close.
    """
    size = len(matrix)
    filled = np.count_nonzero(matrix[:, :size].reshape(size, -1, QUAD), axis=2) > 0
    return np.column_stack([filled.argmax(axis=0), size - filled[::-1].argmax(axis=0)])


@inlined
def _multiply(result: Any, row: Any, matrix: Any, bands: Integers, length: int) -> None:
    """result = row @ matrix."""
    for j in range(length):
        values, exponents, top, total = matrix + j, matrix + (length + j), filled(row, -np.inf), filled(row, 0)
        for i in range(bands[j, 0], bands[j, 1]):
            top = maximum(exponents[i * 2 * length] + number(row + length, i), top)
        for i in range(bands[j, 0], bands[j, 1]):
            weight = two_to(exponents[i * 2 * length] + number(row + length, i) - top)
            total = multiply_add(values[i * 2 * length] * number(row, i), weight, total)
        if reaching(total, GROWN):
            total, top = total * rescaling(total), top + exponent(total)
        result[j], result[length + j] = total, top


def _forward(
    length: int, start: Floats, transition: Floats, transposed: Floats, likelihoods: Floats, bands: Integers,
    codes: Integers, cuts: Integers, opens: Flags, alphas: Floats, log_probs: Floats,
) -> int:  # fmt: skip
    """Fill in log2 P(piece | what precedes it). Returns the first impossible position, or −1.

    If `alphas` has a row for each symbol, it keeps them all.
    """
    width = 2 * length
    prior, alpha, stride = scratch(width), quads(alphas), width * (len(alphas) > 1)
    top, mass = 0.0, 1.0  # the sequence so far has the probability mass · 2 ** top
    for piece in range(len(cuts) - 1):
        if opens[piece]:
            top, mass = 0.0, 1.0
            for j in range(width):
                prior[j] = quads(start)[j]
        earlier_top, earlier_mass = top, mass
        for t in range(cuts[piece], cuts[piece + 1]):
            alpha, likelihood = quads(alphas) + t * stride, quads(likelihoods) + codes[t] * width
            tops = filled(alpha, -np.inf)
            for j in range(length):
                alpha[j], alpha[length + j] = prior[j] * likelihood[j], prior[length + j] + likelihood[length + j]
                tops = maximum(alpha[length + j], tops)
            top = largest(tops)
            if top == -np.inf:
                return t
            _multiply(prior, alpha, quads(transition), bands, length)
        mass = 0.0
        for j in range(length):
            mass += summed(alpha[j] * two_to(alpha[length + j] - top))
        log_probs[piece] = top - earlier_top + np.log2(mass / earlier_mass)
    return -1


def _backward(
    length: int, start: Floats, transition: Floats, transposed: Floats, likelihoods: Floats, bands: Integers,
    codes: Integers, bounds: Integers, log_probs: Floats, alphas: Floats,
) -> None:  # fmt: skip
    """Turn the values of the alphas into posteriors."""
    width = 2 * length
    beta, message, joint = scratch(width), scratch(width), scratch(length)
    for sequence in range(len(bounds) - 1):
        top = np.floor(log_probs[sequence])
        for i in range(length):
            beta[i], beta[length + i] = 1.0, 0.0
        for t in range(bounds[sequence + 1] - 1, bounds[sequence] - 1, -1):
            alpha, likelihood = quads(alphas) + t * width, quads(likelihoods) + codes[t] * width
            masses = filled(alpha, 0)
            for i in range(length):
                joint[i] = alpha[i] * beta[i] * two_to(alpha[length + i] + beta[length + i] - top)
                masses = masses + joint[i]
            mass = summed(masses)
            for i in range(length):
                alpha[i] = joint[i] / mass
                message[i], message[length + i] = beta[i] * likelihood[i], beta[length + i] + likelihood[length + i]
            _multiply(beta, message, quads(transposed), bands, length)


def _forward_pass(operands: Operands, pieces: Pieces, alphas: Floats) -> Floats:
    found = np.empty(len(pieces.opens))
    position = operands.bound(_forward)(_bands(operands.transition), *pieces, alphas, found)
    if position >= 0:
        raise ImpossibleError(position)
    return found


def log_probs(model: Hmm, pieces: Pieces) -> Floats:
    """log2 P(piece | what precedes it in its sequence)."""
    operands = Operands.of(model, _split)
    return _forward_pass(operands, pieces, operands.rows(1))


def posteriors(model: Hmm, codes: Integers, bounds: Integers) -> Floats:
    operands = Operands.of(model, _split)
    rows = operands.rows(len(codes))
    totals = _forward_pass(operands, Pieces.whole(codes, bounds), rows)
    operands.bound(_backward)(_bands(operands.transposed), codes, bounds, totals, rows)
    return rows[:, : model.size]
