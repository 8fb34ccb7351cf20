"""Inference with one model in float64, right for any zeros that the model has.

Codes index the model's alphabet. The code one past its end is an unobserved symbol, which every state explains.
"""

from collections.abc import Callable, Sized
from functools import partial
from typing import Any

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import kernel
from models.hmm import Hmm

WORTH_COMPILING = 10_000
VITERBI_CELLS = 1 << 24
FAINT = 1e-60  # five such factors, the most that a posterior has, still multiply without underflow


class ImpossibleError(Exception):
    """The model cannot produce the symbol at `position`."""

    def __init__(self, position: int) -> None:
        super().__init__(position)
        self.position = position


def _sized(function: Callable[..., Any], size: int, codes: Integers) -> Callable[..., Any]:
    """A kernel that takes the state count from its first argument's length.

    A tuple's length is compiled in, which unrolls the loops. For a short text that is not worth a compile.
    """
    if len(codes) < WORTH_COMPILING:
        return partial(kernel(function, allocates=True), np.empty(size))
    return partial(kernel(function, size, allocates=True), (0,) * size)


def _arrays(model: Hmm) -> tuple[Floats, Floats, Floats]:
    """The start, A, and B with a row for each code, as fresh arrays: the kernels take one layout."""
    return model.start.copy(), model.transition.copy(), np.vstack([model.emission.T, np.ones(model.size)]).copy()


def _logs(model: Hmm) -> tuple[Floats, ...]:
    with np.errstate(divide="ignore"):
        return tuple(map(np.log, _arrays(model)))


def _scaled_forward(
    shape: Sized, start: Floats, transition: Floats, likelihoods: Floats,
    codes: Integers, bounds: Integers, priors: Floats,
) -> float:  # fmt: skip
    """ln P, or NaN where a state grew too faint for scaling to be trusted.

    If `priors` has rows, row t is multiplied by P(state at t, symbols before t), up to a factor.
    """
    size, keeps = len(shape), len(priors) > 0
    prior, alpha = np.empty(size), np.empty(size)
    result, faint = 0.0, False
    for sequence in range(len(bounds) - 1):
        for i in range(size):
            prior[i] = start[i]
        mass = 1.0
        for t in range(bounds[sequence], bounds[sequence + 1]):
            mass, likelihood = 0.0, likelihoods[codes[t]]
            if keeps:
                for i in range(size):
                    priors[t, i] *= prior[i]
            for i in range(size):
                alpha[i] = prior[i] * likelihood[i]
                mass += alpha[i]
                faint |= (alpha[i] > 0) & (alpha[i] < FAINT)
            if not 1e-20 < mass < 1e20:
                for i in range(size):
                    alpha[i] /= mass
                result, mass = result + np.log(mass), 1.0
            for j in range(size):
                prior[j] = alpha[0] * transition[0, j]
            for i in range(1, size):
                for j in range(size):
                    prior[j] += alpha[i] * transition[i, j]
        result += np.log(mass)
    return np.nan if faint else result


def _scaled(
    start: Floats, transition: Floats, likelihoods: Floats, codes: Integers, bounds: Integers, priors: Floats
) -> float:
    if any(((part > 0) & (part < FAINT)).any() for part in (start, transition, likelihoods)):
        return np.nan
    return _sized(_scaled_forward, len(start), codes)(start, transition, likelihoods, codes, bounds, priors)


def _log_priors(
    start: Floats, transition: Floats, likelihoods: Floats, codes: Integers, bounds: Integers, priors: Floats
) -> None:
    """priors[t] = ln P(state at t, symbols before t). `start` and `likelihoods` are logarithms."""
    size = len(start)
    alpha, sums = np.empty(size), np.empty(size)
    for sequence in range(len(bounds) - 1):
        for i in range(size):
            priors[bounds[sequence], i] = start[i]
        for t in range(bounds[sequence], bounds[sequence + 1] - 1):
            top = -np.inf
            for i in range(size):
                alpha[i], sums[i] = priors[t, i] + likelihoods[codes[t], i], 0
                top = max(top, alpha[i])
            for i in range(size):
                weight = np.exp(alpha[i] - top)
                for j in range(size):
                    sums[j] += weight * transition[i, j]
            for j in range(size):
                priors[t + 1, j] = top + np.log(sums[j])
                if not sums[j] > FAINT:  # only states far below the top lead here
                    priors[t + 1, j] = -np.inf
                    for i in range(size):
                        if transition[i, j] > 0:
                            priors[t + 1, j] = np.logaddexp(priors[t + 1, j], alpha[i] + np.log(transition[i, j]))


def _log_alphas(model: Hmm, codes: Integers, bounds: Integers) -> tuple[Floats, Floats]:
    """ln P(state at t, symbols up to t), and each sequence's ln P."""
    start, _, likelihoods = _logs(model)
    alphas = np.empty((len(codes), model.size))
    kernel(_log_priors, allocates=True)(start, _arrays(model)[1], likelihoods, codes, bounds, alphas)
    alphas += likelihoods[codes]
    totals = np.logaddexp.reduce(alphas[bounds[1:] - 1], axis=1)
    if np.isneginf(totals).any():
        raise ImpossibleError(int(np.isneginf(alphas).all(axis=1).argmax()))
    return alphas, totals


def _log_betas(model: Hmm, codes: Integers, bounds: Integers) -> Floats:
    """ln P(symbols after t | state at t): the forward recurrence, run on the reversed text with A transposed."""
    betas = np.empty((len(codes), model.size))
    backwards = model.transition.T.copy(), _logs(model)[2], codes[::-1].copy(), len(codes) - bounds[::-1]
    kernel(_log_priors, allocates=True)(np.zeros(model.size), *backwards, betas)
    return betas[::-1]


def log_likelihood(model: Hmm, codes: Integers, bounds: Integers) -> float:
    """log2 P(all sequences)."""
    result = _scaled(*_arrays(model), codes, bounds, np.empty((0, model.size)))
    return float((result if np.isfinite(result) else _log_alphas(model, codes, bounds)[1].sum()) / np.log(2))


def _softmax(logs: Floats) -> Floats:
    logs -= logs.max(axis=1, keepdims=True)
    np.exp(logs, out=logs)
    logs /= logs.sum(axis=1, keepdims=True)
    return logs


def posteriors(model: Hmm, codes: Integers, bounds: Integers) -> Floats:
    """P(state at t | its whole sequence)."""
    start, transition, likelihoods = _arrays(model)
    backwards = codes[::-1].copy(), len(codes) - bounds[::-1]
    weights = likelihoods.take(backwards[0], axis=0)
    backward = _scaled(np.ones(model.size), transition.T.copy(), likelihoods, *backwards, weights)
    weights = weights.take(np.arange(len(codes) - 1, -1, -1), axis=0)
    if np.isfinite(backward + _scaled(start, transition, likelihoods, codes, bounds, weights)):
        weights /= (weights @ np.ones(model.size))[:, None]
        return weights
    return _softmax(_log_alphas(model, codes, bounds)[0] + _log_betas(model, codes, bounds))


def _viterbi(
    shape: Sized, start: Floats, transition: Floats, likelihoods: Floats,
    codes: Integers, bounds: Integers, bests: Floats, path: Integers,
) -> int:  # fmt: skip
    """Fill `path`, from logarithms. Returns the first impossible position, or −1.

    `bests` has room for one span of a sequence. Earlier spans are redone from checkpoints on the way back.
    """
    size, span = len(shape), len(bests)
    prior, checkpoints = np.empty(size), np.empty((len(codes) // span + 2, size))
    for sequence in range(len(bounds) - 1):
        spans, state = (bounds[sequence + 1] - bounds[sequence] + span - 1) // span, 0
        for j in range(size):
            checkpoints[0, j] = start[j]
        for visit in range(2 * spans - 1):
            index = min(visit, 2 * spans - 2 - visit)
            first = bounds[sequence] + index * span
            steps = min(span, bounds[sequence + 1] - first)
            for j in range(size):
                prior[j] = checkpoints[index, j]
            for t in range(steps):
                possible, code = False, codes[first + t]
                for j in range(size):
                    bests[t, j] = prior[j] + likelihoods[code, j]
                    possible |= bests[t, j] > -np.inf
                    prior[j] = -np.inf
                if not possible:
                    return first + t
                for i in range(size):
                    best = bests[t, i]
                    for j in range(size):
                        value, held = best + transition[i, j], prior[j]
                        prior[j] = value if value > held else held
            for j in range(size):
                checkpoints[index + 1, j] = prior[j]
            if visit < spans - 1:
                continue
            if visit == spans - 1:
                steps -= 1
                path[first + steps] = state = int(bests[steps].argmax())
            for t in range(steps - 1, -1, -1):
                top, origin = bests[t, 0] + transition[0, state], 0
                for i in range(1, size):
                    value = bests[t, i] + transition[i, state]
                    origin, top = max(origin, (value >= top) * i), value if value > top else top
                path[first + t] = state = origin
    return -1


def viterbi(model: Hmm, codes: Integers, bounds: Integers) -> Integers:
    """The likeliest path of states. Ties are broken as hmmlearn breaks them."""
    path, decode = np.empty(len(codes), np.int16), _sized(_viterbi, model.size, codes)
    bests = np.empty((min(len(codes), VITERBI_CELLS // model.size), model.size))
    if (position := decode(*_logs(model), codes, bounds, bests, path)) >= 0:
        raise ImpossibleError(position)
    return path
