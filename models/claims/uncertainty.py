"""What the fits of many replicates say: intervals, p-values, and which numbers of two models differ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import ndtr, ndtri, stdtrit

from models.arrays import Flags, Floats, Integers
from models.corpus import Corpus
from models.hmm import Hmm, groups
from models.structure import Structure

TAIL = 0.025
TIE = 1e-9  # statistics that differ by less are equal but for rounding
PARAMETERS = ("start", "transition", "emission")


class Interval(NamedTuple):
    """Three arrays of one shape."""

    estimate: Floats
    low: Floats
    high: Floats


class Difference(NamedTuple):
    """Two arrays of one shape."""

    distance: Floats  # an entry's part of the squared Hellinger distance between two models' steps
    p_value: Floats  # NaN for a fixed entry


def matched(reference: Hmm, fit: Hmm) -> Hmm:
    """A fit to other data, with its states in the order of the reference's.

    They are known by what they emit now and next, and not by their shares, which vary widely where states last long.
    """
    rows = (np.hstack([model.emission, model.transition @ model.emission]) for model in (reference, fit))
    return fit.reordered(linear_sum_assignment(cdist(*rows, "cityblock") * fit.shares)[1])


def p_value(statistic: float, nulls: Floats) -> float:
    return (1 + int(np.count_nonzero(nulls >= statistic - TIE))) / (1 + len(nulls))


def _row_counts(model: Hmm, corpus: Corpus) -> list[Floats]:
    """For each row of the start, the transitions and the emissions, how often it is expected to have been used."""
    moves = model.leaving * (len(corpus) - corpus.sequences)
    starts = np.array([corpus.sequences if corpus.space_state is None else moves[-1]])
    return [starts, moves[:, None], model.shares[:, None] * corpus.observed]


def _wilson(share: Floats, trials: Floats | int) -> Interval:
    square = ndtri(TAIL) ** 2
    centre = (share * trials + square / 2) / (trials + square)
    reach = np.sqrt(square * (trials * share * (1 - share)).clip(0) + square**2 / 4) / (trials + square)
    return Interval(share, (centre - reach).clip(0, share), (centre + reach).clip(share, 1))


def _percentiles(estimate: Floats, values: Sequence[Floats], tail: float) -> Interval:
    low, high = np.quantile(values, [tail, 1 - tail], axis=0, method="weibull")
    return Interval(estimate, np.minimum(low, estimate), np.maximum(high, estimate))


def intervals(
    model: Hmm, fits: Sequence[Hmm], corpus: Corpus, structure: Structure, units: float | None
) -> dict[str, Interval]:
    """95% intervals of the parameters, the shares and the dwells. `units` counts the sequences, if they were resampled.

    A resample of few sequences varies too little, which Hesterberg's wider percentiles make up for. And no replicate
    can hold what was never seen, so an interval is at least as wide as it would be if the states could be seen.
    """
    tail = TAIL if units is None else float(ndtr(np.sqrt(units / (units - 1)) * stdtrit(units - 1, TAIL)))
    found = {}
    for name, free, counts in zip(PARAMETERS, _learned(structure), _row_counts(model, corpus), strict=True):
        estimate, low, high = _percentiles(getattr(model, name), [getattr(fit, name) for fit in fits], tail)
        room = (estimate * free).sum(axis=-1, keepdims=True)
        seen = _wilson((estimate * free / np.where(room, room, 1)).clip(0, 1), counts * room)
        low, high = np.minimum(low, seen.low * room), np.maximum(high, seen.high * room)
        found[name] = Interval(estimate, np.where(free, low, estimate), np.where(free, high, estimate))
    found["share"] = _percentiles(model.shares, [fit.shares for fit in fits], tail)
    with np.errstate(divide="ignore"):  # a state that is never left lasts for ever
        found["dwell"] = Interval(*(1 / (1 - rows.diagonal()).clip(0) for rows in found["transition"]))
    return found


def owners(model: Hmm) -> Integers:
    """Each symbol's state, or −1 where it does not occur."""
    states = np.full(model.emission.shape[1], -1)
    for state, symbols in enumerate(groups(model)):
        states[symbols] = state
    return states


def firmness(model: Hmm, fits: Sequence[Hmm], structure: Structure) -> Interval:
    """For each symbol, the share of the fits in which it occurs and stays with its state, or can have no other."""
    stays = (np.array(list(map(owners, fits))) == owners(model)) | ((structure.emission != 0).sum(axis=0) == 1)
    return _wilson(stays.mean(axis=0), len(fits))


def same_groups(model: Hmm, fits: Sequence[Hmm]) -> float:
    """The share of the text whose symbols a typical one of these fits puts in the same groups as `model` does."""
    own, frequencies = owners(model), model.joint.sum(axis=0)
    return float(np.median([frequencies @ (owners(matched(model, fit)) == own) for fit in fits]))


def differences(
    pooled: Hmm, pairs: Sequence[tuple[Hmm, Hmm]], corpus: Corpus, structure: Structure
) -> dict[str, Difference]:
    """How each entry differs in the first pair of models.

    Each is set against the largest difference of any entry in the other pairs, as Westfall and Young do. So where two
    texts do not differ, the chance that any entry has a p-value of 0.05 or less is at most 0.05.
    """
    sizes, distances = {}, {}
    for name, free, counts in zip(PARAMETERS, _tested(structure), _row_counts(pooled, corpus), strict=True):
        roots = np.sqrt(np.clip([[getattr(model, name) for model in pair] for pair in pairs], 0, 1))
        distances[name] = counts / corpus.observed * (roots[0, 0] - roots[0, 1]) ** 2 / 2
        angles = np.arcsin(roots)  # on this scale, a count's noise is the same for any probability
        gaps = np.abs(angles[:, 0] - angles[:, 1])
        spread = np.sqrt(np.maximum((gaps**2).mean(axis=0), 1 / np.maximum(counts, 1)))
        sizes[name] = np.where(free, gaps / spread, np.nan)
    largest = np.sort(np.nanmax(np.hstack([each.reshape(len(pairs), -1) for each in sizes.values()]), axis=1)[1:])
    return {
        name: Difference(
            distances[name],
            np.where(np.isnan(real), np.nan, (len(pairs) - np.searchsorted(largest, real - TIE)) / len(pairs)),
        )
        for name, (real, *_) in sizes.items()
    }


def _learned(structure: Structure) -> list[Flags]:
    """The free entries, less any that is alone in its row."""
    return [free & (free.sum(axis=-1, keepdims=True) > 1) for free in structure.free]


def _tested(structure: Structure) -> list[Flags]:
    """Less also a start that only repeats the space state's transitions."""
    start, transition, emission = _learned(structure)
    return [start & (not structure.space_state), transition, emission]
