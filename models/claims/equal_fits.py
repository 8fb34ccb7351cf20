"""The fits that the data cannot tell from the best, and the numbers that they leave open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from models.arrays import Floats, Integers
from models.hmm import Hmm

AS_GOOD = 1.92  # nats: half of χ²'s 95% point, so a fit this near the best is inside each number's likelihood interval
OPEN = 0.1  # a probability is open if equal fits differ in it by more
WELL_USED = 0.05  # a state's share. The numbers of a rarer one are loose in any case
DISTINCT = 0.03  # in the root of some probability
OTHER_KIND = 10.0  # more than the profiles of two states differ in all


class OpenNumber(NamedTuple):
    quantity: str  # transition or emission
    state: int
    target: int  # the next state, or the symbol's code
    low: float
    high: float


class EqualFits(NamedTuple):
    models: list[Hmm]  # the best first, and the others with their states in its order

    def open_numbers(self) -> list[OpenNumber]:
        """The probabilities of well-used states in which the fits differ, the widest first."""
        best, found = self.models[0], []
        for quantity, usage in (("transition", "leaving"), ("emission", "shares")):
            is_used = np.array([getattr(model, usage) >= WELL_USED for model in self.models])
            values = np.array([getattr(model, quantity) for model in self.models])
            values = np.where((is_used & is_used[0])[..., None], values, getattr(best, quantity))
            low, high = values.min(axis=0), values.max(axis=0)
            for state, target in np.argwhere(high - low > OPEN).tolist():
                found.append(OpenNumber(quantity, state, target, float(low[state, target]), float(high[state, target])))
        return sorted(found, key=lambda number: number.low - number.high)

    def spanning(self, most: int) -> list[Hmm]:
        """The best, and then each time the fit that is furthest from those taken, while that is a distinct one."""
        roots = np.sqrt([np.append(model.transition, model.emission) for model in self.models])
        taken, nearest = [0], np.abs(roots - roots[0]).max(axis=1)
        while len(taken) < most and nearest.max() > DISTINCT:
            taken.append(int(nearest.argmax()))
            nearest = np.minimum(nearest, np.abs(roots - roots[taken[-1]]).max(axis=1))
        return [self.models[at] for at in taken]


def equal_fits(models: Sequence[Hmm], log_likelihoods: Floats, kinds: Integers, margin: float = AS_GOOD) -> EqualFits:
    """Those of some fits to one text that are as good as the first, which is the best.

    `log_likelihoods` has each one's ln P of the whole text, and `kinds` is that of their structure.
    """
    best, ties = models[0], np.flatnonzero(log_likelihoods >= log_likelihoods[0] - margin)
    return EqualFits([best, *(matched(best, models[at], kinds) for at in ties[1:])])


def matched(reference: Hmm, fit: Hmm, kinds: Integers | None = None) -> Hmm:
    """`fit`, with its states in the order of the reference's. A state stays among its `kinds`.

    They are known by what they emit now and next, and not by their shares, which vary widely where states last long.
    """
    rows = (np.hstack([model.emission, model.transition @ model.emission]) for model in (reference, fit))
    apart = 0 if kinds is None else OTHER_KIND * (kinds[:, None] != kinds)
    return fit.reordered(linear_sum_assignment(cdist(*rows, "cityblock") * fit.shares + apart)[1])
