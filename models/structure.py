"""What is known of a model before it is fitted. Every constraint on a model is a `Structure`."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from models.arrays import Flags, Floats, Integers, normalised
from models.corpus import Corpus
from models.factors import Factors
from models.hmm import FLOOR, Hmm, from_joints, half_gamma, state_pairs_of

FREE = np.nan
EXACT = 1e-9  # fixed entries that sum to 1 within this fill their row
SMALLEST = 1e-37  # a fit runs in float32, and takes a smaller fixed entry for 0


class _Rows:
    """Distributions in which some entries are fixed, and the free ones share what is left. A row may hold several."""

    def __init__(self, entries: Floats, factors: Factors | None = None) -> None:
        self.factors = factors or Factors.single(("",) * entries.shape[-1])
        self.free, self.fixed = np.isnan(entries), np.nan_to_num(entries)
        self.choices = self.factors.totals(self.free.astype(float))
        self.room = (1 - self.factors.totals(self.fixed)) * (self.choices > 0)

    def nearest(self, weights: Floats) -> Floats:
        factors = self.factors
        if len(factors.bounds) == 2:
            return normalised(np.maximum(weights, FLOOR) * self.free) * self.room + self.fixed
        free = factors.conditional(np.maximum(factors.conditional(weights), FLOOR) * self.free)
        return factors.weighted(free * self.room + self.fixed, weights)

    def rounded(self, exact: Floats) -> Floats:
        if len(self.factors.bounds) > 2:
            return exact
        short = np.where(self.free, exact.astype(np.float32), self.fixed)
        largest = np.where(self.free, short, -1).argmax(axis=-1, keepdims=True)
        is_largest = self.free & (np.arange(short.shape[-1]) == largest)
        return short + is_largest * (1 - short.sum(axis=-1, keepdims=True))


def _determined(entries: Floats, factors: Factors | None = None) -> Floats:
    """With the entries fixed that have no choice: a row's only free one, and those of a row that is full."""
    rows = _Rows(entries, factors)
    is_full, is_alone = rows.room <= EXACT, rows.choices == 1
    return np.where(rows.free, np.where(is_full, 0, np.where(is_alone, rows.room, FREE)), entries)


def _degrees_of_freedom(free: Flags) -> int:
    return int(np.maximum(free.sum(axis=-1) - 1, 0).sum())


@dataclass(frozen=True, eq=False)
class Structure:
    """The three arrays have the shapes of a model's. NaN is a free entry and a number is fixed, so 0 forbids.

    A fixed emission is a probability within its own table.
    """

    start: Floats
    transition: Floats
    emission: Floats
    pinned: int = 0  # so many of the last states keep their places: nothing reorders, merges or splits them
    space: int | None = None  # the code that only the last state emits. The start is then that state's transitions
    names: tuple[str, ...] | None = None
    factors: Factors | None = None  # None is one table

    @classmethod
    def given(
        cls,
        start: Floats,
        transition: Floats,
        emission: Floats,
        names: tuple[str, ...] | None = None,
        factors: Factors | None = None,
    ) -> Structure:
        """A user's own, whose states keep their order."""
        arrays = _determined(start), _determined(transition), _determined(emission, factors)
        return cls(*arrays, len(start), names=names, factors=factors)

    @classmethod
    def of(cls, states: int, corpus: Corpus) -> Structure:
        """So many free states, and a space state after them if the corpus has one."""
        space, symbols = corpus.space_state, corpus.factors.entries
        size = states + (space is not None)
        start, transition, emission = (np.full(shape, FREE) for shape in (size, (size, size), (size, symbols)))
        if space is not None:
            start[-1] = transition[-1, -1] = emission[-1] = emission[:, space] = 0
            emission[-1, space] = 1
        return cls(start, transition, emission, size - states, space, factors=corpus.factors)

    @property
    def size(self) -> int:
        return len(self.start)

    @property
    def space_state(self) -> bool:
        return self.space is not None

    @property
    def keeps_order(self) -> bool:
        return self.pinned == self.size

    @property
    def is_clusters(self) -> bool:
        """Whether no state is ever left."""
        return self.size > 1 and bool((self.transition.diagonal() == 1).all())

    @property
    def is_free(self) -> bool:
        """Whether it is that of a plain model, with or without a space state."""
        return self.tables.is_plain and not (self.keeps_order or self.is_clusters)

    @property
    def tables(self) -> Factors:
        return self._rows[2].factors

    @property
    def has_zeros(self) -> bool:
        return any((entries < SMALLEST).any() for entries in self._arrays)

    @property
    def free(self) -> tuple[Flags, Flags, Flags]:
        """Which entries of the start, the transitions and the emissions are learned."""
        start, transition, emission = (rows.free for rows in self._rows)
        return start, transition, emission

    @property
    def allows_windows(self) -> bool:
        """Whether a model can be fitted to pieces of sequences. Under some zeros, a piece may be impossible."""
        return self.space_state or not ((self.start < SMALLEST).any() or (self.emission < SMALLEST).any())

    @cached_property
    def blocks(self) -> list[Integers]:
        """The sets of states that no transition joins: the components of a mixture."""
        from scipy.sparse.csgraph import connected_components

        count, labels = connected_components(self.transition != 0, directed=False)
        return [np.flatnonzero(labels == label) for label in range(count)]

    def is_in_stages(self, states: Integers) -> bool:
        """Whether none of these states leads back to an earlier one."""
        return not np.tril(self.transition[np.ix_(states, states)] != 0, -1).any()

    @cached_property
    def kinds(self) -> Integers:
        """A number for each state. States of different kinds can never exchange their roles."""

        def numbered(*columns: Floats | Integers) -> Integers:
            return np.unique(np.nan_to_num(np.column_stack(columns), nan=-1), axis=0, return_inverse=True)[1].ravel()

        links = numbered(self.transition.ravel()).reshape(self.transition.shape) * self.size
        kinds, count = numbered(self.start, self.transition.diagonal(), self.emission), 0
        while kinds.max() + 1 > count:  # a kind divides where its states lead to, or come from, different kinds
            count, kinds = kinds.max() + 1, numbered(kinds, np.sort(links + kinds), np.sort(links.T + kinds))
        return kinds

    def keeping_order(self) -> Structure:
        return replace(self, pinned=self.size)

    def keeping_zeros(self, model: Hmm) -> Structure:
        """This structure, which also forbids the free entries that `model` does, unless those are all of a row's."""

        def kept(given: Floats, own: Floats, free: Flags) -> Floats:
            return np.where(free & (given == 0) & (given * free).any(axis=-1, keepdims=True), 0, own)

        start, transition, emission = map(kept, model.parameters, self._arrays, self.free)
        return replace(self, start=start, transition=transition, emission=emission)

    @property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        return self.start, self.transition, self.emission

    @cached_property
    def _rows(self) -> list[_Rows]:
        return [_Rows(self.start), _Rows(self.transition), _Rows(self.emission, self.factors)]

    @cached_property
    def _emits(self) -> Flags:
        return self.emission != 0

    def movable(self, model: Hmm) -> int:
        """How many of the first states of `model`, which may be larger or smaller, can be merged, split or moved."""
        return model.size - self.pinned

    def free_parameters(self, corpus: Corpus) -> int:
        """A symbol that does not occur costs nothing, and nor does a start that is tied to a space state."""
        start, transition, emission = self.free
        tables, occurs = self.tables, corpus.entry_frequencies > 0
        if tables.outcomes:  # a context that occurs could be followed by any symbol
            choices = tables.outcomes - tables.sums(
                ~emission & np.isin(tables.names, list(compress(tables.names, occurs)))
            )
        else:
            choices = tables.sums(emission & occurs)
        moves = _degrees_of_freedom(transition) + (0 if self.space_state else _degrees_of_freedom(start))
        return moves + int((choices - 1).clip(0).sum())

    def free_memberships(self, corpus: Corpus) -> int:
        """The free parameters of a model that its R implies."""
        return _degrees_of_freedom(self._emits.T[corpus.counts > 0])

    def projected(self, model: Hmm) -> Hmm:
        """`model` with the fixed entries, and with no other zeros."""
        start, transition, emission = map(_Rows.nearest, self._rows, model.parameters)
        return model.with_parameters(transition[-1] if self.space_state else start, transition, emission)

    def adopted(self, model: Hmm) -> Hmm:
        """A model from any space mode. If need be, its main source of spaces is made the space state."""
        if self.space is None:
            return model
        if np.array_equal(model.emission[:, self.space], self.emission[:, self.space]) and not model.transition[-1, -1]:
            return replace(model, start=model.transition[-1])
        source = model.joint[:, self.space].argmax()
        return self.projected(model.reordered(np.append(np.delete(np.arange(model.size), source), source)))

    def membership(self, weights: Floats) -> Floats:
        """State-by-symbol weights as an R with the zeros of the emissions, and no other zeros."""
        return normalised(np.maximum(weights, FLOOR) * self._emits, axis=0)

    def from_membership(self, membership: Floats, corpus: Corpus) -> Hmm:
        """The model that R alone implies."""
        return self.projected(from_joints(state_pairs_of(membership, corpus.pairs), membership * corpus.frequencies))

    def random_membership(self, rng: np.random.Generator) -> Floats:
        """Columns from Dirichlet(½): a near-uniform start would sit on a plateau that looks converged."""
        return self.membership(half_gamma(rng, self.emission.shape))

    def random_model(self, corpus: Corpus, rng: np.random.Generator) -> Hmm:
        if not (
            self.free[1].any() or self.is_clusters
        ):  # the transitions tell the states apart, and bold emissions mislead
            emission = (1 + rng.random(self.emission.shape)) * corpus.entry_frequencies
            return self.projected(from_joints(np.ones_like(self.transition), emission))
        joint = self.random_membership(rng) * corpus.entry_frequencies
        return self.projected(from_joints(half_gamma(rng, self.transition.shape), joint))

    def canonical(self, model: Hmm) -> Hmm:
        """`model` with its movable states in an order that does not depend on how they were labelled.

        States are sorted by the mean place in the alphabet of what they emit. That is continuous in the parameters, so
        two stops near one optimum agree, and it rarely ties, which shares do whenever states take turns.
        """
        movable = self.movable(model)
        place = model.emission[:movable] @ np.sqrt(np.arange(model.emission.shape[1]))
        next_place = model.transition[:movable, :movable] @ place
        order = np.lexsort((-model.shares[:movable], next_place, place.round(6)))
        return model.reordered(np.concatenate([order, np.arange(movable, model.size)]))

    def rounded(self, model: Hmm) -> Hmm:
        """`model` with only the digits that float32 fitted, which halves it on disk. Rows still sum to 1 in float64."""
        return model.with_parameters(*map(_Rows.rounded, self._rows, model.parameters))
