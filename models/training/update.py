"""From expected counts to the next parameters, in every lane: the update, its momentum and the revival."""

from typing import Any

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import inlined, kernel
from models.factors import Factors
from models.hmm import FLOOR
from models.simd.lanes import ONE, buffer, filled, maximum, multiply_add, rows, where
from models.training.steps import LaneBatch

REVIVAL = 1e-2  # with momentum, an entry near zero that is growing is lifted to about this part of an even share


@inlined
def _updated(count: Any, per_count: Any, old: Any) -> Any:
    """Baum-Welch's own update. Where there is nothing to go by, the entry stays."""
    return where(per_count, maximum(count * per_count, FLOOR), old)


@inlined
def _ratio(new: Any, old: Any, power: Any) -> Any:
    """The Padé form of (new / old) ** power: it needs no logarithm, and it is bounded."""
    return ((1 + power) * new + (1 - power) * old) / ((1 - power) * new + (1 + power) * old)


@inlined
def _with_momentum(new: Any, old: Any, current: Any, power: Any) -> Any:
    """Further from the last update, and from where this one began, as in the optimised gradient method."""
    return new * _ratio(new, old, power) * _ratio(new, maximum(current, FLOOR), power)


@inlined
def _revived(new: Any, current: Any, power: Any, even_share: float) -> Any:
    """The least that an entry may become, by how fast it is growing."""
    growth = (new - maximum(current, FLOOR)) / (new + current)
    return maximum(power * (REVIVAL * even_share) * growth, FLOOR)


def _maximise(
    distributions: Integers, rooms: Floats, fixed: Floats, prior: Floats, starts_after_space: bool,
    plain: Floats, powers: Floats, kept: Floats, parameters: Floats, expected: Floats,
) -> None:  # fmt: skip
    model, updates, counts = rows(parameters, ONE, 0), rows(plain, ONE, 0), rows(expected, ONE, 0)
    size, power, is_kept = parameters.shape[1], rows(powers, ONE, 0)[0], rows(kept, ONE, 0)[0]
    for at in range(size, size + size * size):
        counts[at] *= model[at]
    for j in range(size if starts_after_space else 0):
        counts[j] = counts[size * size + j] = counts[j] + counts[size * size + j]

    for index in range(len(rooms)):
        first, stride, outcomes = distributions[index, 0], distributions[index, 1], distributions[index, 2]
        room, entries = rooms[index], range(first, first + stride * outcomes, stride)
        counted = mass = filled(counts, 0)
        for at in entries:
            counted += where(updates[at], counts[at] + prior[at], 0)
        per_count = where(counted * is_kept, room / counted, 0)  # 0 for a state never visited, or a lane that fell
        for at in entries:
            old = updates[at]
            new = _updated(counts[at] + prior[at], per_count, old)
            least = _revived(new, model[at], power, room / outcomes)
            ahead = maximum(_with_momentum(new, old, model[at], power), least)
            updates[at], model[at] = where(old, new, 0), where(old, ahead, 0)
            mass += model[at]
        per_mass = where(mass, room / mass, 0)
        for at in entries:
            model[at] = multiply_add(model[at], per_mass, fixed[at])

    for at in range(len(fixed)):
        counts[at] = 0


class Update:
    """Moves a batch to its next parameters, and clears its counts.

    `fixed` is laid out as one lane's parameters, with NaN for a free entry. The free entries of a distribution share
    the room that its fixed ones leave, and a zero among them stays zero.
    """

    def __init__(self, fixed: Floats, factors: Factors, starts_after_space: bool) -> None:
        self.size = size = fixed.shape[1]
        self.free, self.values = np.isnan(fixed), np.nan_to_num(fixed)
        self.plain = buffer(*fixed.shape)  # the free entries after the last update, without its momentum
        self.power, self.kept = buffer(dtype=np.float64), buffer(dtype=np.float64)  # for the judge to set

        # The start and A's rows lie one after another, and the states' tables are interleaved.
        self.bounds = 1 + size + factors.bounds
        tables = np.repeat(self.bounds[:-1] * size, size) + np.tile(np.arange(size), len(self.bounds) - 1)
        firsts = np.append(np.arange(1 + size) * size, tables)
        strides = np.where(np.arange(len(firsts)) <= size, 1, size)
        outcomes = np.append(np.full(1 + size, size), np.repeat(np.diff(self.bounds), size))
        self.rooms, is_open = (1 - self._sums(self.values)).clip(0), self._sums(self.free * 1.0) > 0
        prior = np.zeros(fixed.shape)
        prior[1 + size : -1] = 0 if factors.prior is None else factors.prior[:, None]
        distributions = np.column_stack([firsts, strides, outcomes])[is_open]
        self.layout = distributions, self.rooms[is_open], self.values.ravel(), prior.ravel(), starts_after_space

    def _sums(self, entries: Floats) -> Floats:
        """Over each distribution."""
        return np.append(entries[: 1 + self.size].sum(axis=1), np.add.reduceat(entries[:-1], self.bounds[:-1]))

    def exact(self, parameters: Floats) -> Floats:
        """One lane in float64, where each distribution sums to 1 and the fixed entries have all their digits."""
        size, free = self.size, np.where(self.free, parameters.astype(np.float64), 0)
        masses = self._sums(free)
        scales = self.rooms / np.where(masses > 0, masses, 1)
        free[: 1 + size] *= scales[: 1 + size, None]
        free[1 + size : -1] *= np.repeat(scales[1 + size :].reshape(-1, size), np.diff(self.bounds), axis=0)
        return free + self.values

    def __call__(self, batch: LaneBatch) -> None:
        kernel(_maximise)(*self.layout, self.plain, self.power, self.kept, batch.parameters, batch.counts)
