"""Which fitted models are the same optimum: those whose parameters agree once their states are aligned."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from models.arrays import Floats, Integers
from models.hmm import Hmm

SAME = 0.01  # the most of the text, as a share, that two stops at one optimum explain differently
SAME_ON_A_RIDGE, LEVEL = 0.03, 2e-5  # where the scores are level, runs stop further apart
SIGNATURE_SYMBOLS = 12
ENTRIES_AT_ONCE = 1 << 18  # of the models that are compared in one step
FAR = 10.0  # more than the profiles of two models differ in all


def alignment(reference: Floats, other: Floats) -> Integers:
    """The order of `other`'s rows that is nearest to `reference`."""
    return linear_sum_assignment(cdist(reference, other, "cityblock"))[1]


def _profile(joint: Floats, state_pairs: Floats, emission: Floats) -> Floats:
    """What tells the states apart whatever their order: their symbols, and the symbols of the next state."""
    return np.concatenate([joint, state_pairs @ emission], axis=-1)


def aligned(reference: Hmm, other: Hmm, kinds: Integers | None = None) -> Hmm:
    """`other`, with its states in the order that matches `reference` best. A state stays among its `kinds`."""
    apart = np.empty((other.size, 0)) if kinds is None else FAR * kinds[:, None]
    profiles = (_profile(model.joint, model.state_pairs, model.emission) for model in (reference, other))
    return other.reordered(alignment(*(np.hstack([profile, apart]) for profile in profiles)))


def distance(first: Hmm, second: Hmm, opening: float = 0) -> float:
    """The larger total variation distance: that of D, or that of E and the start.

    `opening` is the share of symbols that open a sequence, which is how much the start matters.
    """
    return float(_distances(first, [second], opening)[0])


def _distances(first: Hmm, others: Sequence[Hmm], opening: float) -> Floats:
    start, transition, emission, shares, leaving = (
        np.array([getattr(model, part.name) for model in others]) for part in fields(Hmm)
    )
    joint, state_pairs = shares[..., None] * emission, leaving[..., None] * transition
    own = _profile(first.joint, first.state_pairs, first.emission)
    each = np.arange(len(others))[:, None]
    order = np.array([alignment(own, profile) for profile in _profile(joint, state_pairs, emission)])
    starts = opening * np.abs(first.start - start[each, order]).sum(axis=1)
    moves = np.abs(first.state_pairs - state_pairs[each[..., None], order[..., None], order[:, None]]).sum(axis=(1, 2))
    return np.maximum(np.abs(first.joint - joint[each, order]).sum(axis=(1, 2)), starts + moves) / 2


def cluster(models: Sequence[Hmm], scores: Floats, opening: float = 0) -> Integers:
    """For each model, the index of the first that is the same optimum. Give the best first."""
    # Each symbol's entries in D, sorted, ignore the order of the states and move no more than D does. So they rule out
    # most pairs at little cost, and a tree of the largest ones finds every near model without comparing all pairs.
    common = np.argsort(-models[0].joint.sum(axis=0))[:SIGNATURE_SYMBOLS]
    signatures = np.sort([model.shares[:, None] * model.emission[:, common] for model in models], axis=1)
    tree, by_score, leader = KDTree(signatures[:, -1]), np.argsort(scores), np.full(len(models), -1)
    levels = np.searchsorted(scores[by_score], [scores - 2 * LEVEL, scores + 2 * LEVEL]).T
    at_once = max(1, ENTRIES_AT_ONCE // (models[0].emission.size + models[0].transition.size))
    for index, (lowest, highest) in enumerate(levels.tolist()):
        if leader[index] >= 0:
            continue
        leader[index] = index
        near = np.union1d(tree.query_ball_point(signatures[index, -1], 2 * SAME, p=1), by_score[lowest:highest])
        near = near[leader[near] < 0]
        limits = np.where(np.abs(scores[near] - scores[index]) <= LEVEL, SAME_ON_A_RIDGE, SAME)
        close = np.flatnonzero(np.abs(signatures[near] - signatures[index]).sum(axis=(1, 2)) <= 2 * limits)
        for part in (close[first : first + at_once] for first in range(0, len(close), at_once)):
            apart = _distances(models[index], [models[other] for other in near[part]], opening)
            leader[near[part][apart <= limits[part]]] = index
    return leader


def leaders(scores: Sequence[float], count: int, gap: float) -> list[int]:
    """The places of the `count` highest scores, passing over any that is within `gap` of a higher one taken."""
    taken: list[int] = []
    for index in np.argsort(np.negative(scores), kind="stable").tolist():
        if len(taken) < count and (not taken or scores[taken[-1]] - scores[index] > gap):
            taken.append(index)
    return taken
