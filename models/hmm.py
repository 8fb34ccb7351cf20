"""The model as a value, and its other forms.

Zandbergen's letters, with N states and M symbols: A is `transition`, B `emission`, p `shares`, E `state_pairs`,
D `joint` and R `membership`. With a space state, that state is the last.
"""

from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.corpus import Corpus, Pairs

FLOOR = 1e-10  # the least that a fitted probability may be, unless it is a structural zero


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

    def reordered(self, order: Integers) -> "Hmm":
        transition = self.transition[order][:, order]
        return Hmm(self.start[order], transition, self.emission[order], self.shares[order], self.leaving[order])

    def with_parameters(self, start: Floats, transition: Floats, emission: Floats) -> "Hmm":
        """A model so near to this one that the shares still hold."""
        return Hmm(start, transition, emission, self.shares, self.leaving)


def free_states(size: int, corpus: Corpus) -> int:
    """The state count as users give it: without the space state."""
    return size - (corpus.space_state is not None)


def model_size(states: int, corpus: Corpus) -> int:
    return states + (corpus.space_state is not None)


def confined(weights: Floats, corpus: Corpus) -> Floats:
    """State-by-symbol weights in which the space state, if any, has the space and nothing else."""
    if corpus.space_state is None:
        return weights
    weights = weights.copy()
    weights[-1] = weights[:, corpus.space_state] = 0
    weights[-1, corpus.space_state] = 1
    return weights


def fitted_to(model: Hmm, corpus: Corpus) -> Hmm:
    """`model` with the structural zeros of the corpus's space mode, and no other zeros."""
    start, transition, emission = (np.maximum(part, FLOOR) for part in (model.start, model.transition, model.emission))
    if corpus.space_state is not None:
        transition[-1, -1] = 0
        start = transition[-1]
    return model.with_parameters(normalised(start), normalised(transition), normalised(confined(emission, corpus)))


def from_joints(state_pairs: Floats, joint: Floats) -> Hmm:
    shares = normalised(joint.sum(axis=1))
    return Hmm(shares, normalised(state_pairs), normalised(joint), shares, normalised(state_pairs.sum(axis=1)))


def state_pairs_of(membership: Floats, pairs: Pairs) -> Floats:
    """E = R T Rᵀ."""
    left, right, frequency, _ = pairs
    return (membership.take(left, axis=1) * frequency) @ membership.take(right, axis=1).T


def from_membership(membership: Floats, corpus: Corpus) -> Hmm:
    """The model that R alone implies."""
    return fitted_to(from_joints(state_pairs_of(membership, corpus.pairs), membership * corpus.frequencies), corpus)


def half_gamma(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Gamma(½) draws, up to a factor. Normalised, they are Dirichlet(½)."""
    return rng.standard_normal(shape) ** 2


def as_membership(weights: Floats, corpus: Corpus) -> Floats:
    """State-by-symbol weights as an R with the structural zeros of the corpus's space mode, and no other zeros."""
    return normalised(confined(np.maximum(weights, FLOOR), corpus), axis=0)


def random_membership(states: int, corpus: Corpus, rng: np.random.Generator) -> Floats:
    """Columns from Dirichlet(½): a near-uniform start would sit on a plateau that looks converged."""
    return as_membership(half_gamma(rng, (model_size(states, corpus), len(corpus.alphabet))), corpus)


def random_model(states: int, corpus: Corpus, rng: np.random.Generator) -> Hmm:
    joint = random_membership(states, corpus, rng) * corpus.frequencies
    return fitted_to(from_joints(half_gamma(rng, (len(joint), len(joint))), joint), corpus)


def long_run_shares(start: Floats, transition: Floats) -> Floats:
    """The average share of each state from `start`, also for a periodic or reducible chain."""
    # Staying put half of the time removes any period and keeps the average; each squaring doubles the horizon.
    lazy: Floats = (transition + np.eye(len(start))) / 2
    for _ in range(64):
        lazy = normalised(lazy @ lazy)
    return start @ lazy


def canonical(model: Hmm, corpus: Corpus) -> Hmm:
    """`model` with its states in an order that does not depend on how they were labelled.

    States are sorted by the mean place in the alphabet of what they emit. That is continuous in the parameters, so
    two stops near one optimum agree, and it rarely ties, which shares do whenever states take turns.
    """
    free = free_states(model.size, corpus)
    place = model.emission[:free] @ np.sqrt(np.arange(model.emission.shape[1]))
    next_place = model.transition[:free, :free] @ place
    order = np.lexsort((-model.shares[:free], next_place, place.round(6)))
    return model.reordered(np.concatenate([order, np.arange(free, model.size)]))


def rounded(model: Hmm) -> Hmm:
    """`model` with only the digits that float32 fitted, which halves it on disk. Rows still sum to 1 in float64."""

    def rows(exact: Floats) -> Floats:
        short = exact.astype(np.float32).astype(np.float64)
        short[np.arange(len(short)), short.argmax(axis=1)] += 1 - short.sum(axis=1)
        return short

    return model.with_parameters(rows(model.start[None])[0], rows(model.transition), rows(model.emission))


def groups(model: Hmm) -> list[Integers]:
    """The symbols of each state, commonest first. A symbol belongs to the state that emits most of it."""
    joint = model.joint
    by_frequency = np.argsort(-joint.sum(axis=0).round(9), kind="stable")
    owners = joint.argmax(axis=0)[by_frequency]
    return [by_frequency[owners == state] for state in range(model.size)]
