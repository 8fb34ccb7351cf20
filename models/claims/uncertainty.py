"""What the fits of many replicates say: intervals, p-values, and which numbers of two models differ."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from models.arrays import Flags, Floats, Integers, normalised
from models.claims.equal_fits import matched
from models.corpus import Corpus
from models.hmm import FLOOR, Hmm, groups
from models.structure import Structure

TAIL, FINEST_TAIL = 0.025, 0.005  # the default 200 replicates reach the second
TIE = 1e-9  # statistics that differ by less are equal but for rounding
PARAMETERS = ("start", "transition", "emission")
FOR_EVER = 1 / FLOOR  # the dwell of a state that is never left, while differences are taken

type Pair = tuple[Hmm, Hmm]  # the models of two texts


class Interval(NamedTuple):
    """Three arrays of one shape."""

    estimate: Floats
    low: Floats
    high: Floats


class Change(NamedTuple):
    """Four arrays of one shape: the numbers of two models, and an interval for the second's less the first's."""

    first: Floats
    second: Floats
    low: Floats
    high: Floats


class Difference(NamedTuple):
    """Two arrays of one shape."""

    distance: Floats  # an entry's part of the squared Hellinger distance between two models' steps
    p_value: Floats  # NaN for a fixed entry


class Tail(NamedTuple):
    """How an interval is read from replicates.

    A resample of few units varies too little, which Hesterberg's wider percentiles make up for. Below eight units those
    lie so far out that thousands of replicates would not fix them, so a nearer one is stretched instead.
    """

    share: float
    stretch: float

    @classmethod
    def of(cls, units: float | None) -> Tail:
        """`units` is None for simulations."""
        if units is None:
            return cls(TAIL, 1)
        share = max(float(ndtr(-_deviations(units))), FINEST_TAIL)
        return cls(share, _deviations(units) / -float(ndtri(share)))

    @property
    def replicates(self) -> int:
        """With fewer, even the lowest and the highest lie within the tails."""
        return math.ceil(1 / self.share) - 1


def _deviations(units: float) -> float:
    """How many of a resample's standard deviations a 95% interval reaches. Two units are the least that vary."""
    units = max(units, 2)
    return float(math.sqrt(units / (units - 1)) * -stdtrit(units - 1, TAIL))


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


def _if_seen(model: Hmm, corpus: Corpus, structure: Structure) -> dict[str, Interval]:
    """The intervals that the numbers would have if the states could be seen. A fixed entry has no width, nor a share.

    No replicate can hold what was never seen, so no interval is narrower than these.
    """
    found = {}
    for name, free, counts in zip(PARAMETERS, _learned(structure), _row_counts(model, corpus), strict=True):
        estimate = getattr(model, name)
        held = estimate * free
        room = structure.tables.totals(held) if name == "emission" else held.sum(axis=-1, keepdims=True)
        _, low, high = _wilson((held / np.where(room, room, 1)).clip(0, 1), counts * room)
        found[name] = Interval(estimate, np.where(free, low * room, estimate), np.where(free, high * room, estimate))
    return found | {"share": Interval(model.shares, model.shares, model.shares)}


def _values(models: Sequence[Hmm], quantity: str) -> Floats:
    if quantity == "dwell":
        return _dwells(_values(models, "transition"))
    return np.array([getattr(model, "shares" if quantity == "share" else quantity) for model in models])


def _dwells(transitions: Floats) -> Floats:
    return 1 / np.maximum(1 - transitions.diagonal(axis1=-2, axis2=-1), 1 / FOR_EVER)


def _percentiles(estimate: Floats, values: Floats, tail: Tail) -> Floats:
    """They are stretched as angles, on which scale a count's noise is the same for any probability."""
    ends = np.quantile(values, [tail.share, 1 - tail.share], axis=0, method="weibull")
    centre, angles = (np.arcsin(np.sqrt(each.clip(0, 1))) for each in (estimate, ends))
    return np.sin((centre + tail.stretch * (angles - centre)).clip(0, np.pi / 2)) ** 2


def intervals(
    equal: Sequence[Hmm], fits: Sequence[Hmm], corpus: Corpus, structure: Structure, units: float | None
) -> dict[str, Interval]:
    """95% intervals of the first of some equal fits, which all lie inside: of its parameters, shares and dwells."""
    found = {}
    for name, (estimate, low, high) in _if_seen(equal[0], corpus, structure).items():
        inside = np.concatenate([_percentiles(estimate, _values(fits, name), Tail.of(units)), _values(equal, name)])
        inside = np.where((low < high) | (name == "share"), [low, high, *inside], estimate)
        found[name] = Interval(estimate, inside.min(axis=0), inside.max(axis=0))
    with np.errstate(divide="ignore"):  # a state that is never left lasts for ever
        found["dwell"] = Interval(*(1 / (1 - rows.diagonal()).clip(0) for rows in found["transition"]))
    return found


def difference_intervals(
    real: Pair,
    resamples: Sequence[Pair],
    texts: Sequence[Corpus],
    structure: Structure,
    units: float,
) -> dict[str, Change]:
    """95% intervals of the second model's numbers less the first's, from resamples of each text.

    A difference is nearly symmetric, so its interval is Student's, which takes far fewer resamples than percentiles do.
    It is never narrower than Newcombe's would be if the states could be seen.
    """
    seen = [_if_seen(model, text, structure) for model, text in zip(real, texts, strict=True)]
    first, second = (each | {"dwell": Interval(*map(_dwells, each["transition"]))} for each in seen)
    found: dict[str, Change] = {}
    for name, one, other in zip(first, first.values(), second.values(), strict=True):
        estimate = other.estimate - one.estimate
        ones, others = (_values(side, name) for side in zip(*resamples, strict=True))
        reach = _deviations(units) * np.sqrt(((others - ones - estimate) ** 2).mean(axis=0))
        low = estimate - np.maximum(reach, np.hypot(other.estimate - other.low, one.high - one.estimate))
        high = estimate + np.maximum(reach, np.hypot(other.high - other.estimate, one.estimate - one.low))
        if name == "dwell":  # which differs in the same direction as the chance of staying
            low = np.where(found["transition"].low.diagonal() > 0, low.clip(0), low)
            high = np.where(found["transition"].high.diagonal() < 0, high.clip(max=0), high)
            found[name] = Change(*map(_endless, (one.estimate, other.estimate, low, high)))
        else:
            found[name] = Change(one.estimate, other.estimate, low.clip(-1), high.clip(max=1))
    return found


def _endless(dwells: Floats) -> Floats:
    """Infinite where it comes from a state that is never left."""
    return np.where(np.abs(dwells) > FOR_EVER / 100, np.copysign(np.inf, dwells), dwells)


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
    own, frequencies = owners(model), normalised(model.joint.sum(axis=0))
    return float(np.median([frequencies @ (owners(matched(model, fit)) == own) for fit in fits]))


def differences(pooled: Hmm, pairs: Sequence[Pair], corpus: Corpus, structure: Structure) -> dict[str, Difference]:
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
