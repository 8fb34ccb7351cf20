"""Which fitted models are the same optimum: those whose parameters agree once their states are aligned."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from models.arrays import Floats, Integers
from models.hmm import Hmm
from models.search.moves import alignment

SAME = 0.01  # the most of the text, as a share, that two stops at one optimum explain differently
SAME_ON_A_RIDGE, LEVEL = 0.03, 2e-5  # where the scores are level, runs stop further apart
SIGNATURE_SYMBOLS = 12
FAR = 10.0  # more than the profiles of two models differ in all


def _profile(model: Hmm) -> Floats:
    """What tells the states apart whatever their order: their symbols, and the symbols of the next state."""
    return np.hstack([model.joint, model.state_pairs @ model.emission])


def aligned(reference: Hmm, other: Hmm, kinds: Integers | None = None) -> Hmm:
    """`other`, with its states in the order that matches `reference` best. A state stays among its `kinds`."""
    apart = np.empty((other.size, 0)) if kinds is None else FAR * kinds[:, None]
    return other.reordered(alignment(*(np.hstack([_profile(model), apart]) for model in (reference, other))))


def distance(first: Hmm, second: Hmm, opening: float = 0) -> float:
    """The larger total variation distance: that of D, or that of E and the start.

    `opening` is the share of symbols that open a sequence, which is how much the start matters.
    """
    second = aligned(first, second)
    starts = opening * np.abs(first.start - second.start).sum()
    moves = np.abs(first.state_pairs - second.state_pairs).sum()
    return float(max(np.abs(first.joint - second.joint).sum(), starts + moves) / 2)


def cluster(models: Sequence[Hmm], scores: Floats, opening: float = 0) -> Integers:
    """For each model, the index of the first that is the same optimum. Give the best first."""

    def same(first: int, second: int) -> bool:
        level = abs(scores[first] - scores[second]) <= LEVEL
        return distance(models[first], models[second], opening) <= (SAME_ON_A_RIDGE if level else SAME)

    # A symbol's largest entry in D ignores the order of states and moves no more than D does, so a tree of those
    # finds every near model without comparing all pairs.
    common = np.argsort(-models[0].joint.sum(axis=0))[:SIGNATURE_SYMBOLS]
    signatures = np.array([(model.shares[:, None] * model.emission[:, common]).max(axis=0) for model in models])
    tree, leader = KDTree(signatures), np.full(len(models), -1)
    for index in range(len(models)):
        if leader[index] < 0:
            near = np.array(tree.query_ball_point(signatures[index], 2 * SAME_ON_A_RIDGE, p=1))
            near = near[leader[near] < 0]
            close = np.abs(signatures[near] - signatures[index]).sum(axis=1) <= 2 * SAME
            near = near[close | (np.abs(scores[near] - scores[index]) <= LEVEL)]
            leader[[other for other in near if other == index or same(index, other)]] = index
    return leader


def leaders(scores: Sequence[float], count: int, gap: float) -> list[int]:
    """The places of the `count` highest scores, passing over any that is within `gap` of a higher one taken."""
    taken: list[int] = []
    for index in np.argsort(np.negative(scores), kind="stable").tolist():
        if len(taken) < count and (not taken or scores[taken[-1]] - scores[index] > gap):
            taken.append(index)
    return taken
