"""A state's emission as a product of tables: what lies between a model's entries and the tokens that a pass reads.

A row of `Hmm.emission` always sums to 1. Where it holds several tables, each has a part of that sum, by how often the
state uses it. So the search can split, merge and compare states without knowing of tables.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Flags, Floats, Integers, normalised

LEAST_USE = 1e-12  # of a table, so that it keeps its distribution


@dataclass(frozen=True, eq=False)
class Factors:
    names: tuple[str, ...]  # of each entry's outcome
    bounds: Integers  # table k has the entries from bounds[k] up to bounds[k + 1]
    of_tokens: Integers | None = None  # tokens × factors, with `entries` where unobserved. None: a token is an entry
    prior: Floats | None = None  # the counts that are added to each entry
    room: Floats | None = None  # for each entry, what its table leaves to the outcomes that were seen. None is 1
    outcomes: int | None = None  # that each table could have, where it lists only those that were seen

    @classmethod
    def single(cls, names: tuple[str, ...]) -> Factors:
        return cls(names, np.array([0, len(names)]))

    @property
    def entries(self) -> int:
        return int(self.bounds[-1])

    @property
    def is_plain(self) -> bool:
        return len(self.bounds) == 2 and self.of_tokens is None and self.outcomes is None

    @cached_property
    def tables(self) -> Integers:
        """Each entry's."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def sums(self, rows: Floats | Flags) -> Floats:
        """Over each table."""
        return np.add.reduceat(rows, self.bounds[:-1], axis=-1, dtype=np.float64)

    def totals(self, rows: Floats) -> Floats:
        """The sum over each entry's table, in a shape that broadcasts with `rows`."""
        return rows.sum(axis=-1, keepdims=True) if len(self.bounds) == 2 else self.sums(rows)[..., self.tables]

    def conditional(self, rows: Floats) -> Floats:
        """Each table as a distribution. Weights that are all zero become uniform."""
        totals = self.totals(rows)
        if totals.all():
            return rows / totals
        return np.where(totals > 0, rows / np.where(totals > 0, totals, 1), 1 / np.diff(self.bounds)[self.tables])

    def weighted(self, chances: Floats, uses: Floats) -> Floats:
        """Rows of `Hmm.emission` from the tables' distributions, and from counts of their entries."""
        rows = chances * np.maximum(self.totals(normalised(uses)), LEAST_USE)
        return rows / rows.sum(axis=-1, keepdims=True)

    def gathered(self, by_token: Floats) -> Floats:
        """Counts of tokens as counts of entries."""
        if self.of_tokens is None:
            return by_token
        by_entry = np.zeros((self.entries + 1, *by_token.shape[:-1]))
        for entries in self.of_tokens.T:
            np.add.at(by_entry, entries, by_token.T)
        return by_entry[:-1].T

    def likelihoods(self, emission: Floats) -> Floats:
        """[state, token], but for `room`."""
        chances = self.conditional(emission)
        if self.of_tokens is None:
            return chances
        chances, product = np.pad(chances, ((0, 0), (0, 1)), constant_values=1), np.ones(1)
        for entries in self.of_tokens.T:
            product = product * chances[:, entries]
        return product

    def penalty(self, emission: Floats) -> float:
        """In bits, how far the tables are from where the prior draws them."""
        if self.prior is None:
            return 0.0
        chances, drawn_to = self.conditional(emission), self.conditional(self.prior)
        return float((self.prior * np.log2(drawn_to / np.where(chances > 0, chances, drawn_to))).sum())
