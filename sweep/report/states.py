"""What each state of a model does, for the terminal and the page alike."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.hmm import Hmm, groups
from sweep.report.table import Table, numbers, words
from sweep.wording import counted

EMITTED, COVERED = 6, 0.95  # a state's likeliest symbols: at most so many, and none once they make up so much of it
ENRICHED, LEAST_RATIO, LEAST_EMISSION = 4, 1.05, 0.01
OWN = 2 / 3  # a symbol is shared if its main state emits less of it than this
LEAST_SKEW = 0.01  # in G + C, from that of the whole
NEVER = 1e-9  # a fitted probability that is this small rests on its floor
FEW_SEGMENTS = 20
SMALL_ALPHABET = 40  # of a larger one, a group's rare symbols are only counted
GROUP_RULE = "A symbol is in the group of the state that emits most of it"


class Chip(NamedTuple):
    """A symbol in a list."""

    label: str
    value: str = ""
    fill: float = 0  # how much of it is shaded
    shared: bool = False
    differs: bool = False


class Profile(NamedTuple):
    """What one state does, as the cells of its row. Symbols are keyed by their codes."""

    share: str
    emits: dict[int, Chip]  # the likeliest first
    enriched: dict[int, Chip]  # times their share of all symbols; those that most set the state apart first
    composition: str  # for DNA and RNA, such as "GC-rich (54.6% GC)"
    lasts: str  # the mean length of a stay, in symbols
    rate: str  # the chance of leaving, at each step
    following: dict[int, str]  # the state that most often comes next, and how often; nothing if it never leaves


class Group(NamedTuple):
    """Zandbergen's group of one state: the symbols of which it emits more than any other state does."""

    codes: Integers  # commonest first
    shared: set[int]  # those of which the other states together emit much
    borrowed: list[int]  # its likeliest symbols of other groups, where its own are less than half of what it emits


def profiles(model: Hmm, alphabet: Sequence[str], label: Callable[[str], str]) -> list[Profile]:
    """`label` writes a symbol in the room that there is."""
    overall, found = model.shares @ model.emission, []
    for share, emission, moves in zip(model.shares, model.emission, exits(model), strict=True):
        leaving, enriched = float(moves.sum()), _enriched(emission, overall)
        profile = Profile(
            share=percent(share),
            emits={code: emitted(label(alphabet[code]), chance) for code, chance in _likeliest(emission).items()},
            enriched={code: Chip(label(alphabet[code]), _times(ratio)) for code, ratio in enriched.items()},
            composition=_composition(emission, overall, alphabet),
            lasts=_lasts(leaving),
            rate=_rate(leaving),
            following={int(moves.argmax()): percent(moves.max() / leaving)} if leaving >= NEVER else {},
        )
        found.append(profile)
    return found


def exits(model: Hmm) -> Floats:
    """The transitions, without the chances of staying."""
    return model.transition * (1 - np.eye(model.size))


def emitted(label: str, chance: float) -> Chip:
    return Chip(label, percent(chance), fill=chance)


def _lasts(leaving: float) -> str:
    if leaving < NEVER:
        return "to the end"
    return f"{1 / leaving:,.1f}" if leaving > 0.01 else f"{1 / leaving:,.0f}"


def _rate(leaving: float) -> str:
    if leaving < NEVER:
        return "0"
    return f"{leaving:#.2g}" if leaving < 0.9 else f"{leaving:.2f}"


def transition_table(names: Sequence[str], cells: Iterable[Iterable[str]]) -> Table[str]:
    rows = [[name, *own] for name, own in zip(names, cells, strict=True)]
    return Table(words("from") + numbers(*(f"→ {name}" for name in names)), rows, "Transitions")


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


def _times(ratio: float) -> str:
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
