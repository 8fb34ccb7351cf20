"""Slow, obvious twins of the kernels, in float64."""

from itertools import pairwise, product

import numpy as np


def sequences(corpus):
    return [corpus.codes[first:last] for first, last in pairwise(corpus.bounds)]


def every_path(model, codes):
    """The joint probability of the symbols with each path of states."""
    return {
        path: model.start[path[0]]
        * np.prod([model.transition[step] for step in pairwise(path)])
        * np.prod(model.emission[path, codes])
        for path in product(range(model.size), repeat=len(codes))
    }


def forward(model, codes):
    alphas, scales, prior = [], [], model.start
    for code in codes:
        alpha = prior * model.emission[:, code]
        scales.append(alpha.sum())
        alphas.append(alpha / scales[-1])
        prior = alphas[-1] @ model.transition
    return alphas, scales


def log_prob(model, corpus):
    return sum(np.log2(forward(model, codes)[1]).sum() for codes in sequences(corpus)) / len(corpus)


def counts(model, corpus):
    """Expected starts, transitions and emissions."""
    start, moved, emitted = np.zeros(model.size), np.zeros(model.transition.shape), np.zeros(model.emission.shape)
    for codes in sequences(corpus):
        (alphas, scales), beta = forward(model, codes), np.ones(model.size)
        for t in reversed(range(len(codes))):
            emitted[:, codes[t]] += alphas[t] * beta
            if t == 0:
                start += alphas[0] * beta
            else:
                ahead = model.emission[:, codes[t]] * beta / scales[t]
                moved += np.outer(alphas[t - 1], ahead) * model.transition
                beta = model.transition @ ahead
    return start, moved, emitted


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
