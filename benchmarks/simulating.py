"""Data whose truth is known: as our models make it, and as studies do. Each set is a list of sequences of codes."""

from itertools import groupby

import numpy as np

from models.arrays import normalised
from models.corpus import Corpus
from models.hmm import Hmm, long_run_shares
from models.sampling import outcomes, simulated

TRANSITION = np.array([[0.9, 0.1], [0.2, 0.8]])
EMISSION = np.array([[0.6, 0.25, 0.1, 0.05], [0.05, 0.1, 0.25, 0.6]])


def hmm(transition, emission, start=None):
    shares = long_run_shares(normalised(np.ones(len(transition))), transition)
    return Hmm(shares if start is None else start, transition, emission, shares)


def sample(model, length, count, rng):
    """`count` independent sequences of a plain model, as rows of codes."""
    like = Corpus(("",) * model.emission.shape[1], np.zeros(count * length, np.int32), np.arange(count + 1) * length)
    return simulated(model, like, rng).codes.reshape(count, length)


def _chains(tables, path, rng):
    """`tables` is [state, the symbols before…, symbol], and `path` has each place's state."""
    order, symbols = tables.ndim - 2, tables.shape[-1]
    cumulative, codes = tables.cumsum(axis=-1), rng.integers(symbols, size=order).tolist()
    for state, chance in zip(path.tolist(), rng.random(len(path)), strict=True):
        codes.append(min(int(cumulative[(state, *codes[-order:])].searchsorted(chance)), symbols - 1))
    return codes[order:]


def _tables(count, order, symbols, rng):
    return rng.dirichlet(np.ones(symbols), (count, *[symbols] * order))


def regimes(rng, count=2):
    """Chains of order 1 or 2 over 3 to 6 symbols, between which one sequence changes every 200 to 800 symbols."""
    order, symbols, stay = rng.integers(1, 3), rng.integers(3, 7), rng.integers(200, 800)
    path = np.cumsum(rng.random(rng.integers(6000, 12000)) < 1 / stay) % count
    return [_chains(_tables(count, order, symbols, rng), path, rng)]


def single_chain(rng):
    return regimes(rng, count=1)


def clusters(rng, count):
    """60 to 120 sequences of 40 to 100 symbols, each from one of so many first-order chains."""
    tables = _tables(count, 1, rng.integers(4, 7), rng)
    return [_chains(tables, np.full(rng.integers(40, 100), at % count), rng) for at in range(rng.integers(60, 120))]


def well_determined(rng):
    """2 or 3 states that last or take turns, and favour symbols of their own; in one sequence or many."""
    size, symbols, stay = rng.integers(2, 4), rng.integers(4, 9), rng.uniform(0.7, 0.95)
    usual = np.roll(np.eye(size), rng.random() < 0.3, axis=1)
    transition = stay * usual + (1 - stay) * normalised(rng.uniform(1, 2, usual.shape) * (1 - usual))
    favoured = np.arange(symbols) % size == np.arange(size)[:, None]
    emission = normalised(rng.uniform(1, 2, favoured.shape) * (1 + 6 * favoured))
    count = rng.choice([1, 10, 60])
    return sample(hmm(transition, emission), rng.integers(3000, 6000) // count, count, rng)


def little_data(rng):
    return sample(hmm(TRANSITION, EMISSION), 60, 1, rng)


def two_waves(rng):
    return sample(hmm(TRANSITION, np.array([[0.85, 0.15], [0.2, 0.8]])), 2, 5000, rng)


def doubled(rng):
    return rng.integers(4, size=(100, 50)).repeat(2, axis=0)


def first_order(rng):
    """A chain whose symbols last, and whose sequences all start in one."""
    size = rng.integers(3, 6)
    transition = 0.7 * np.eye(size) + 0.3 * rng.dirichlet(np.ones(size), size)
    return sample(hmm(transition, np.eye(size), np.eye(size)[0]), 40, 150, rng)


def animals(rng):
    """24, each with independent symbols at its own frequencies."""
    return [rng.choice(4, 200, p=rng.dirichlet(np.full(4, 3))) for _ in range(24)]


def poisson_stays(rng):
    stays = 1 + rng.poisson(9, 600)
    return [outcomes(EMISSION, np.repeat(np.arange(len(stays), dtype=np.int32) % 2, stays), rng)]


def drifting(rng):
    part = np.linspace(0, 1, 6000)[:, None]
    return [outcomes((1 - part) * EMISSION[0] + part * EMISSION[1], np.arange(6000, dtype=np.int32), rng)]


def rates_by_wave(rng):
    """1,500 people in 6 waves, with another chain from each wave to the next."""
    waves = [rng.integers(3, size=1500).astype(np.int32)]
    for _ in range(5):
        waves.append(outcomes(0.4 * np.eye(3) + 0.6 * rng.dirichlet(np.ones(3), 3), waves[-1], rng))
    return np.column_stack(waves)


def collapsed(rng):
    """Independent symbols, without their repeats."""
    return [[code for code, _ in groupby(rng.choice(5, 3000, p=rng.dirichlet(np.full(5, 5))))]]


def gapped_chain(rng):
    """A first-order chain, of which 60% is unobserved."""
    codes = sample(hmm(0.6 * np.eye(4) + 0.4 * rng.dirichlet(np.ones(4), 4), np.eye(4)), 10000, 1, rng)
    return np.where(rng.random(codes.shape) < 0.6, None, codes).tolist()


def as_lists(sequences):
    return [[None if code is None else "abcdefghij"[code] for code in sequence] for sequence in sequences]
