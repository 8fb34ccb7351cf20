"""What each state of a model does, for the terminal and the page alike."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.hmm import Hmm, groups
from sweep.wording import counted

EMITTED, COVERED = 6, 0.95  # a state's likeliest symbols: at most so many, and none once they make up so much of it
ENRICHED, LEAST_RATIO, LEAST_EMISSION = 4, 1.05, 0.01
OWN = 2 / 3  # a symbol is shared if its main state emits less of it than this
LEAST_SKEW = 0.01  # in G + C, from that of the whole
NEVER = 1e-9  # a fitted probability that is this small rests on its floor
FEW_SEGMENTS = 20
GROUP_RULE = "A symbol is in the group of the state that emits most of it"


class State(NamedTuple):
    """Symbols are given by their codes."""

    share: float
    emits: dict[int, float]  # the likeliest first
    enriched: dict[int, float]  # times their share of all symbols; those that most set the state apart first
    composition: str  # for DNA and RNA, such as "GC-rich (54.6% GC)"
    leaving: float  # the chance of that, at each step
    following: dict[int, float]  # the state that most often comes next, and how often; nothing if it never leaves

    @property
    def lasts(self) -> str:
        """The mean length of a stay, in symbols."""
        if self.leaving < NEVER:
            return "to the end"
        stay = 1 / self.leaving
        return f"{stay:,.1f}" if self.leaving > 0.01 else f"{stay:,.0f}"

    @property
    def rate(self) -> str:
        if self.leaving < NEVER:
            return "0"
        return f"{self.leaving:#.2g}" if self.leaving < 0.9 else f"{self.leaving:.2f}"


class Group(NamedTuple):
    """Zandbergen's group of one state: the symbols of which it emits more than any other state does."""

    codes: Integers  # commonest first
    shared: set[int]  # those of which the other states together emit much
    borrowed: list[int]  # its likeliest symbols of other groups, where its own are less than half of what it emits


def described(model: Hmm, alphabet: Sequence[str]) -> list[State]:
    overall = model.shares @ model.emission
    moves = model.transition * (1 - np.eye(model.size))
    return [
        State(
            share=float(share),
            emits=_likeliest(emission),
            enriched=_enriched(emission, overall),
            composition=_composition(emission, overall, alphabet),
            leaving=float(move.sum()),
            following={int(move.argmax()): float(move.max() / move.sum())} if move.sum() >= NEVER else {},
        )
        for share, emission, move in zip(model.shares, model.emission, moves, strict=True)
    ]


def _likeliest(emission: Floats) -> dict[int, float]:
    codes = np.argsort(-emission, kind="stable")[:EMITTED]
    codes = codes[: np.searchsorted(np.cumsum(emission[codes]), COVERED) + 1]
    return {int(code): float(emission[code]) for code in codes}


def _enriched(emission: Floats, overall: Floats) -> dict[int, float]:
    codes = np.flatnonzero(
        (emission >= LEAST_RATIO * overall) & (emission >= LEAST_EMISSION * emission.max()) & (overall > NEVER)
    )
    ratios = emission[codes] / overall[codes]
    telling = np.argsort(-emission[codes] * np.log(ratios), kind="stable")[:ENRICHED]
    return {int(codes[at]): float(ratios[at]) for at in telling}


def are_bases(alphabet: Sequence[str]) -> bool:
    """Those of DNA or RNA. Most states emit them all, so their groups say nothing."""
    return set(alphabet) in (set("ACGT"), set("ACGU"))


def _composition(emission: Floats, overall: Floats, alphabet: Sequence[str]) -> str:
    if not are_bases(alphabet):
        return ""
    strong = [alphabet.index(base) for base in "GC"]
    own, skew = emission[strong].sum(), emission[strong].sum() - overall[strong].sum()
    weak = "AT" if "T" in alphabet else "AU"
    return f"{own:.1%} GC" if abs(skew) < LEAST_SKEW else f"{'GC' if skew > 0 else weak}-rich ({own:.1%} GC)"


def grouped(model: Hmm) -> list[Group]:
    membership, found = model.membership, []
    for state, codes in enumerate(groups(model)):
        emission = model.emission[state]
        likeliest = list(_likeliest(emission))[: EMITTED // 2] if emission[codes].sum() < 0.5 else []
        shared = set(codes[membership[state, codes] < OWN].tolist())
        found.append(Group(codes, shared, [code for code in likeliest if code not in codes]))
    return found


def percent(share: float) -> str:
    """With a decimal where it would otherwise read as none or all."""
    is_near_an_end = 0.0005 < share < 0.01 or 0.99 < share < 0.9995
    return f"{share:.1%}" if is_near_an_end else f"{share:.0%}"


def times(ratio: float) -> str:
    if ratio < 2:
        return f"×{ratio:.2f}"
    return f"×{ratio:.1f}" if ratio < 10 else f"×{ratio:.0f}"


def probability(value: float) -> str:
    """With two significant digits of its distance from 0 or from 1, so that a rate of 0.0001 can be read."""
    if (distance := min(value, 1 - value)) < NEVER:
        return str(round(value))
    if value < 1e-5:
        return f"{value:.1e}"
    decimals = max(3, 1 - math.floor(math.log10(distance)))
    return f"{value:.{decimals}f}"


def segments(model: Hmm, corpus: Corpus, names: Sequence[str]) -> str:
    """A sentence on where the state changes, for one sequence in which it seldom does. Otherwise nothing."""
    expected = len(corpus) * float(model.shares @ (1 - model.transition.diagonal()))
    if model.size == 1 or corpus.sequences > 1 or expected > 3 * FEW_SEGMENTS:
        return ""
    from models.inference import viterbi

    path = viterbi(model, corpus.codes, corpus.bounds)
    ends = np.append(np.flatnonzero(np.diff(path)) + 1, len(path))
    listed = [f"{names[path[end - 1]]} to {end:,}" for end in ends[:FEW_SEGMENTS].tolist()]
    more = f", and {len(ends) - FEW_SEGMENTS} more" if len(ends) > FEW_SEGMENTS else ""
    return f"The likeliest path has {counted(len(ends), 'segment')}: state {', state '.join(listed)}{more}."
