"""A slow forward-backward pass in which no state can fade: each number is a float64 with an exponent of its own.

Logarithms would do as well, but their last bits vary with the CPU.
"""

import math
from itertools import pairwise

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import kernel
from models.training.steps import Batch, Sequences

REACH = 1000  # the exponents of POWERS run from minus this to this; a smaller term is nothing beside a larger
POWERS = np.ldexp(1.0, np.arange(-REACH, REACH + 1))
NOWHERE = -(1 << 60)  # the exponent of zero


def _carry(
    first: Floats, transition: Floats, emission: Floats, codes: Integers,
    powers: Floats, values: Floats, exponents: Integers,
) -> None:  # fmt: skip
    """Row 0 is `first`, and row t + 1 is (row t ∘ emission[codes[t]]) @ transition."""
    size = len(first)
    for j in range(size):
        values[0, j], exponents[0, j] = first[j], 0
    for t in range(len(codes)):
        for j in range(size):
            top, total = NOWHERE, 0.0
            for i in range(size):
                if values[t, i] * emission[codes[t], i] * transition[i, j] > 0 and exponents[t, i] > top:
                    top = exponents[t, i]
            for i in range(size):
                if top - REACH <= exponents[t, i] <= top:
                    term = values[t, i] * emission[codes[t], i] * transition[i, j]
                    total += term * powers[REACH + exponents[t, i] - top]
            values[t + 1, j], shift = math.frexp(total)
            exponents[t + 1, j] = top + shift


def _count(
    model: Floats, codes: Integers, priors: Floats, prior_exponents: Integers, betas: Floats, beta_exponents: Integers,
    powers: Floats, counts: Floats,
) -> float:  # fmt: skip
    """Add one sequence's counts, and return its log2-likelihood. The betas run from its end."""
    size, length = model.shape[1], len(codes)
    top, likelihood = NOWHERE, 0.0
    for i in range(size):
        if priors[length, i] > 0 and prior_exponents[length, i] > top:
            top = prior_exponents[length, i]
    if top == NOWHERE:
        return -np.inf
    for i in range(size):
        if top - REACH <= prior_exponents[length, i] <= top:
            likelihood += priors[length, i] * powers[REACH + prior_exponents[length, i] - top]

    for t in range(length):
        back, column = length - 1 - t, 1 + size + codes[t]
        for i in range(size):
            alpha, shift = priors[t, i] * model[column, i] / likelihood, prior_exponents[t, i] - top
            if abs(shift + beta_exponents[back, i]) <= REACH:
                occupancy = alpha * betas[back, i] * powers[REACH + shift + beta_exponents[back, i]]
                counts[column, i] += occupancy
                counts[0, i] += occupancy if t == 0 else 0
            for j in range(size if back else 0):
                if model[1 + i, j] > 0 and abs(shift + beta_exponents[back - 1, j]) <= REACH:
                    message = betas[back - 1, j] * model[1 + size + codes[t + 1], j]
                    counts[1 + i, j] += alpha * message * powers[REACH + shift + beta_exponents[back - 1, j]]
    return top + math.log2(likelihood)


def with_extended_range(sequences: Sequences, batch: Batch) -> None:
    """An `Expectation`. A sequence that a model cannot produce adds no counts, and makes its score −∞."""
    size = batch.parameters.shape[1]

    def carried(first: Floats, transition: Floats, emission: Floats, codes: Integers) -> tuple[Floats, Integers]:
        values, exponents = np.empty((len(codes) + 1, size)), np.empty((len(codes) + 1, size), np.int64)
        kernel(_carry)(first, transition, emission, codes, POWERS, values, exponents)
        return values, exponents

    for lane in batch.runs:
        model = batch.parameters[..., lane].astype(np.float64)
        transition, emission, counts = model[1 : 1 + size], model[1 + size :], np.zeros(model.shape)
        for first, last in pairwise(sequences.bounds):
            codes = sequences.codes[first:last]
            priors = carried(model[0], transition, emission, codes)
            betas = carried(np.ones(size), transition.T.copy(), emission, codes[:0:-1].copy())
            batch.log_prob[lane] += kernel(_count)(model, codes, *priors, *betas, POWERS, counts)
        batch.counts[..., lane] += counts
