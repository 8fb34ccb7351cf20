"""Edits of a model: states split, merged or shaken.

New states take the place of the one they came from, so pinned states stay last.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from models.arrays import Floats, Integers, normalised
from models.hmm import Hmm, from_joints, half_gamma

RECOVERY = 0.01  # the part of the average row that lets a zero grow again within a few iterations
SHAKES = (1, 0.5), (0.3, 0.75)  # the power of the noise, and the part of the average row
COMMON = 100  # merges are judged by so many symbols, with all others as one


class Merges(NamedTuple):
    pairs: Integers  # of states, one in each row
    losses: Floats  # estimates, in nats for each symbol


def _twinned(size: int, state: int) -> Integers:
    """State numbers in which `state` comes twice."""
    return np.arange(size + 1) - (np.arange(size + 1) > state)


def bold_shares(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Beta(½, ½) draws."""
    return np.sin(rng.random(shape) * (np.pi / 2)) ** 2


def divide_row(weights: Floats, state: int, rng: np.random.Generator) -> Floats:
    """Row `state` as two, each entry divided at random."""
    share = bold_shares(rng, weights.shape[1:])
    weights = weights[_twinned(len(weights), state)]
    weights[state] *= share
    weights[state + 1] *= 1 - share
    return weights


def add_rows(weights: Floats, kept: int, merged: int) -> Floats:
    """Row `merged` added to row `kept`, and removed."""
    fewer = np.concatenate([weights[:merged], weights[merged + 1 :]])
    fewer[kept - (kept > merged)] += weights[merged]
    return fewer


def split(model: Hmm, states: Sequence[int], shares: Floats) -> Hmm:
    """Each of `states`, which are in order, as two.

    A row of `shares` is what the first half takes of the moves from each state, of those to each, and of each symbol.
    """
    size = model.size
    old = np.sort(np.concatenate([np.arange(size), states]))
    firsts, parts = np.searchsorted(old, states), np.ones((len(old), shares.shape[1]))
    parts[firsts], parts[firsts + 1] = shares, 1 - shares
    entering, leaving, emitting = np.split(parts, [size, 2 * size], axis=1)
    state_pairs = model.state_pairs[old][:, old] * leaving[:, old] * entering[:, old].T
    return from_joints(state_pairs, model.joint[old] * emitting)


def twin(model: Hmm, state: int) -> Hmm:
    """The same process with one state more."""
    order = _twinned(model.size, state)
    halves = np.where(order == state, 0.5, 1)
    copy = model.reordered(order)
    return Hmm(
        copy.start * halves, copy.transition * halves, copy.emission, copy.shares * halves, copy.leaving * halves
    )


def pooled(model: Hmm, owners: Integers) -> Hmm:
    """Each state merged into its owner, which owns itself."""
    takes = (np.unique(owners)[:, None] == owners).astype(float)
    return from_joints(takes @ model.state_pairs @ takes.T, takes @ model.joint)


def merge(model: Hmm, kept: int, merged: int) -> Hmm:
    return pooled(model, np.where(np.arange(model.size) == merged, kept, np.arange(model.size)))


def merged_in_turn(model: Hmm, pairs: Integers, most: int) -> Hmm:
    """With up to so many of `pairs` merged: the first that share no state."""
    owners = np.arange(model.size)
    taken: set[int] = set()
    for kept, merged in pairs.tolist():
        if len(taken) < 2 * most and taken.isdisjoint((kept, merged)):
            owners[merged] = kept
            taken |= {kept, merged}
    return pooled(model, owners)


def merges(model: Hmm, movable: int) -> Merges:
    """What each merge would lose of the likelihood if the path of states were known.

    That counts it a gain to have one state where the path could have taken either of two, which it is not. So the
    entropy of the choice between them is added back, as far as they overlap.
    """

    def entropy(first: Floats, second: Floats) -> Floats:
        """Of the choice between two weights, times their sum."""
        return entr(first) + entr(second) - entr(first + second)

    pairs, moved, joint = np.column_stack(np.triu_indices(movable, 1)), model.state_pairs, model.joint
    a, b = pairs.T
    by_frequency = np.argsort(-joint.sum(axis=0), kind="stable")
    emitted = np.column_stack([joint[:, by_frequency[:COMMON]], joint[:, by_frequency[COMMON:]].sum(axis=1)])
    views, choice = (moved, moved.T, emitted), entropy(model.shares[a], model.shares[b])
    overlap = np.prod([(roots @ roots.T)[a, b] for roots in (np.sqrt(normalised(view)) for view in views)], axis=0)
    shared = sum(entropy(view[a], view[b]).sum(axis=1) for view in views)
    aa, ab, ba, bb = moved[a, a], moved[a, b], moved[b, a], moved[b, b]  # these four become one entry, not two twice
    shared += entropy(aa + ab, ba + bb) - entropy(aa, ba) - entropy(ab, bb)
    return Merges(pairs, (2 + overlap) * choice - shared)  # given the path, the loss is 2 * choice - shared


def shake(model: Hmm, rng: np.random.Generator) -> Hmm:
    """Much noise can change what the states are. Little noise and much blending deals out the details afresh."""
    noise, blending = SHAKES[rng.integers(len(SHAKES))]
    state_pairs, joint = (part * half_gamma(rng, part.shape) ** noise for part in (model.state_pairs, model.joint))
    return blend(from_joints(state_pairs, joint), blending)


def blend(model: Hmm, weight: float = RECOVERY) -> Hmm:
    """Mix each row with the average row. Only what leaves a state is mixed, so that one that lasts still does."""
    leaving = weight * (1 - model.transition.diagonal()[:, None])
    transition, emission = (
        (1 - part) * rows + part * (model.shares @ rows)
        for rows, part in ((model.transition, leaving), (model.emission, weight))
    )
    return model.with_parameters((1 - weight) * model.start + weight * model.shares, transition, emission)
