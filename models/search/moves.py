"""Variants of a model: states split, merged or shaken. And the alignment of states.

New states take the place of the one they came from, so pinned states stay last.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from models.arrays import Floats, Integers
from models.hmm import Hmm, from_joints, half_gamma

RECOVERY = 0.01  # the part of the average row that lets a zero grow again within a few iterations


def _twinned(size: int, state: int) -> Integers:
    """State numbers in which `state` comes twice."""
    return np.arange(size + 1) - (np.arange(size + 1) > state)


def divide_row(weights: Floats, state: int, rng: np.random.Generator) -> Floats:
    """Row `state` as two, each entry divided by a Beta(½, ½) share."""
    share = np.sin(rng.random(weights.shape[1]) * (np.pi / 2)) ** 2
    weights = weights[_twinned(len(weights), state)]
    weights[state] *= share
    weights[state + 1] *= 1 - share
    return weights


def add_rows(weights: Floats, kept: int, merged: int) -> Floats:
    """Row `merged` added to row `kept`, and removed."""
    fewer = np.concatenate([weights[:merged], weights[merged + 1 :]])
    fewer[kept - (kept > merged)] += weights[merged]
    return fewer


def split(model: Hmm, state: int, rng: np.random.Generator) -> Hmm:
    state_pairs = divide_row(divide_row(model.state_pairs, state, rng).T, state, rng).T
    return from_joints(state_pairs, divide_row(model.joint, state, rng))


def twin(model: Hmm, state: int) -> Hmm:
    """The same process with one state more."""
    order = _twinned(model.size, state)
    halves = np.where(order == state, 0.5, 1)
    copy = model.reordered(order)
    return Hmm(
        copy.start * halves, copy.transition * halves, copy.emission, copy.shares * halves, copy.leaving * halves
    )


def merge(model: Hmm, kept: int, merged: int) -> Hmm:
    state_pairs = add_rows(add_rows(model.state_pairs, kept, merged).T, kept, merged).T
    return from_joints(state_pairs, add_rows(model.joint, kept, merged))


def shake(model: Hmm, rng: np.random.Generator) -> Hmm:
    state_pairs, joint = (part * half_gamma(rng, part.shape) for part in (model.state_pairs, model.joint))
    return blend(from_joints(state_pairs, joint), 0.5)


def blend(model: Hmm, weight: float = RECOVERY) -> Hmm:
    """Mix each row with the average row. Only what leaves a state is mixed, so that one that lasts still does."""
    leaving = weight * (1 - model.transition.diagonal()[:, None])
    transition, emission = (
        (1 - part) * rows + part * (model.shares @ rows)
        for rows, part in ((model.transition, leaving), (model.emission, weight))
    )
    return model.with_parameters((1 - weight) * model.start + weight * model.shares, transition, emission)


def alignment(reference: Floats, other: Floats) -> Integers:
    """The order of `other`'s rows that is nearest to `reference`."""
    return linear_sum_assignment(cdist(reference, other, "cityblock"))[1]
