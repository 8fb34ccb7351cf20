"""Slow, obvious twins of the kernels, in float64."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np


def sequences(corpus):
    return [corpus.codes[first:last] for first, last in pairwise(corpus.bounds)]


def likelihoods(model):
    """B, with a last column for an unobserved symbol."""
    return np.column_stack([model.emission, np.ones(model.size)])


def every_path(model, codes):
    """The joint probability of the symbols with each path of states."""
    return {
        path: model.start[path[0]]
        * np.prod([model.transition[step] for step in pairwise(path)])
        * np.prod(likelihoods(model)[path, codes])
        for path in product(range(model.size), repeat=len(codes))
    }


class Counts(NamedTuple):
    start: np.ndarray
    transition: np.ndarray
    emission: np.ndarray
    log_prob: float  # for each observed symbol


def counts(model, corpus):
    """Expected starts, transitions and emissions, by logarithms, in which no state can fade."""
    with np.errstate(divide="ignore"):
        start, transition, likelihood = map(np.log, (model.start, model.transition, likelihoods(model).T))
    started, moved, emitted, log_prob = np.zeros(model.size), np.zeros(transition.shape), np.zeros(likelihood.shape), 0
    for codes in sequences(corpus):
        alphas, beta = [start + likelihood[codes[0]]], np.zeros(model.size)
        for code in codes[1:]:
            alphas.append(np.logaddexp.reduce(alphas[-1][:, None] + transition) + likelihood[code])
        total = np.logaddexp.reduce(alphas[-1])
        for t in reversed(range(len(codes))):
            emitted[codes[t]] += np.exp(alphas[t] + beta - total)
            if t == 0:
                started += np.exp(alphas[0] + beta - total)
            else:
                ahead = transition + likelihood[codes[t]] + beta
                moved += np.exp(alphas[t - 1][:, None] + ahead - total)
                beta = np.logaddexp.reduce(ahead, axis=1)
        log_prob += total / np.log(2) / corpus.observed
    return Counts(started, moved, emitted[:-1].T, log_prob)


def log_prob(model, corpus):
    return counts(model, corpus).log_prob


def pair_table(corpus):
    table = np.zeros((len(corpus.alphabet),) * 2)
    for codes in sequences(corpus):
        for pair in pairwise([*codes, codes[0]] if corpus.circular else codes):
            table[pair] += 1
    return table / table.sum()


def pair_score(model, table):
    simulated = model.emission.T @ np.diag(model.leaving) @ model.transition @ model.emission
    return -np.log(np.sqrt(simulated * table).sum())


def pair_score_r(membership, table):
    joint = membership * (table.sum(axis=0) + table.sum(axis=1)) / 2
    emission = joint / joint.sum(axis=1, keepdims=True)
    return -np.log(np.sqrt(emission.T @ membership @ table @ membership.T @ emission * table).sum())
