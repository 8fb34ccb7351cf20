"""The model as a value, and its other forms.

Zandbergen's letters, with N states and M symbols: A is `transition`, B `emission`, p `shares`, E `state_pairs`,
D `joint` and R `membership`.
"""

from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.corpus import Pairs

FLOOR = 1e-10  # the least that a fitted probability may be, unless it is a structural zero
ALIKE = 0.02  # the most that alike states differ: in all of their emissions, or relatively in a transition


@dataclass(frozen=True, eq=False, slots=True)
class Hmm:
    start: Floats  # N; P(first state)
    transition: Floats  # N×N; P(next state | state)
    emission: Floats  # N×M; P(symbol | state)
    shares: Floats  # N; P(state)
    leaving: Floats = field(default_factory=lambda: np.empty(0))  # N; P(state | a symbol follows), or else the shares

    def __post_init__(self) -> None:
        if not len(self.leaving):
            object.__setattr__(self, "leaving", self.shares)

    @property
    def size(self) -> int:
        """The number of states, counting any space state."""
        return len(self.start)

    @property
    def parameters(self) -> tuple[Floats, Floats, Floats]:
        return self.start, self.transition, self.emission

    @property
    def state_pairs(self) -> Floats:
        """P(state, next state)."""
        return self.leaving[:, None] * self.transition

    @property
    def joint(self) -> Floats:
        """P(state, symbol)."""
        return self.shares[:, None] * self.emission

    @property
    def membership(self) -> Floats:
        """P(state | symbol)."""
        return normalised(self.joint, axis=0)

    def reordered(self, order: Integers) -> Hmm:
        transition = self.transition[order][:, order]
        return Hmm(self.start[order], transition, self.emission[order], self.shares[order], self.leaving[order])

    def with_parameters(self, start: Floats, transition: Floats, emission: Floats) -> Hmm:
        """A model so near to this one that the shares still hold."""
        return Hmm(start, transition, emission, self.shares, self.leaving)


def from_joints(state_pairs: Floats, joint: Floats) -> Hmm:
    shares = normalised(joint.sum(axis=1))
    return Hmm(shares, normalised(state_pairs), normalised(joint), shares, normalised(state_pairs.sum(axis=1)))


def state_pairs_of(membership: Floats, pairs: Pairs) -> Floats:
    """E = R T Rᵀ."""
    left, right, frequency, _ = pairs
    return (membership.take(left, axis=1) * frequency) @ membership.take(right, axis=1).T


def half_gamma(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Gamma(½) draws, up to a factor. Normalised, they are Dirichlet(½)."""
    return rng.standard_normal(shape) ** 2


def long_run_shares(start: Floats, transition: Floats) -> Floats:
    """The average share of each state from `start`, also for a periodic or reducible chain."""
    # Staying put half of the time removes any period and keeps the average; each squaring doubles the horizon.
    lazy: Floats = (transition + np.eye(len(start))) / 2
    for _ in range(8):
        for _ in range(8):
            lazy = lazy.dot(lazy)
        lazy = normalised(lazy)
    return start @ lazy


def groups(model: Hmm) -> list[Integers]:
    """The symbols of each state, commonest first. A symbol belongs to the state that emits most of it."""
    joint = model.joint
    by_frequency = np.argsort(-joint.sum(axis=0).round(9), kind="stable")
    by_frequency = by_frequency[joint.sum(axis=0)[by_frequency] > 2 * FLOOR]  # the others never occur
    owners = joint.argmax(axis=0)[by_frequency]
    return [by_frequency[owners == state] for state in range(model.size)]


def has_alike_states(model: Hmm) -> bool:
    """Whether two states emit alike and lead alike, so that one could stand for both. No update parts such states."""
    sums = model.emission @ np.cos(np.arange(model.emission.shape[1]))  # these differ by no more than the rows do
    alike = np.eye(model.size, dtype=bool)
    for first, second in np.argwhere(np.triu(np.abs(sums[:, None] - sums) <= ALIKE, 1)).tolist():
        alike[first, second] = alike[second, first] = (
            np.abs(np.subtract(*model.emission[[first, second]])).sum() <= ALIKE
        )
    while alike.sum() > model.size:
        leads = model.transition @ alike  # from each state, to those that are like each
        still = alike & (np.abs(leads[:, None] - leads) <= ALIKE * (leads[:, None] + leads) + 1e-6).all(axis=2)
        if np.array_equal(still, alike):
            return True
        alike = still
    return False
