"""What each state of a model does, for the terminal and the page alike."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.corpus import Corpus
from models.hmm import Hmm, groups
from sweep.readers.finishing import RARE
from sweep.report.table import Table, numbers, words
from sweep.wording import counted

EMITTED, COVERED = 6, 0.95  # a state's likeliest symbols: at most so many, and none once they make up so much of it
WORDS, LEAST_WORD = 18, 0.0001  # the same of a vocabulary: at most so many, and none that is less likely
NAMED, NAME_LETTERS, NAME_COVERS = 5, 20, 0.8  # the same in its name, which ends in … if they make up less
MINOR = 0.25  # of the likeliest symbol's chance: once half is named, a name leaves out what is less likely
ENRICHED, LEAST_RATIO, LEAST_EMISSION = 4, 1.05, 0.01
OWN = 2 / 3  # a symbol is shared if its main state emits less of it than this
LEAST_SKEW = 0.01  # in G + C, from that of the whole
NEVER = 1e-9  # a fitted probability that is this small rests on its floor
CUT_SHORT = 0.8  # of a stay's length in the model: where those in the data are shorter, that is said
FEW_SEGMENTS = 20
SMALL_ALPHABET = 40  # of a larger one, a group's rare symbols are only counted
STAY_HEADINGS = numbers("start", "end", "length") + words("state")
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

    gist: str  # what it emits, in a few letters
    share: str
    emits: dict[int, Chip]  # the likeliest first
    enriched: dict[int, Chip]  # times their share of all symbols; those that most set the state apart first
    composition: str  # for DNA and RNA, such as "GC-rich (54.6% GC)"
    lasts: str  # the mean length of a stay, in symbols
    seen: str  # that in the data, where the ends of the sequences make it much less
    rate: str  # the chance of leaving, at each step
    following: dict[int, str]  # the likeliest other state, and its chance at each step; nothing if it never leaves

    @property
    def stay(self) -> str:
        """Both lengths in one cell."""
        return f"{self.lasts} ({self.seen} in the data)" if self.seen else self.lasts


class StateName(NamedTuple):
    tag: str  # the user's name for it, or else its number
    gist: str

    def __str__(self) -> str:
        return f"{self.tag}: {self.gist}"


class Group(NamedTuple):
    """Zandbergen's group of one state: the symbols of which it emits more than any other state does."""

    codes: Integers  # commonest first
    shared: set[int]  # those of which the other states together emit much
    borrowed: list[int]  # its likeliest symbols of other groups, where its own are less than half of what it emits


def state_names(
    described: Sequence[Profile],
    alphabet: Sequence[str],
    label: Callable[[str], str],
    given: Sequence[str] | None = None,
) -> list[StateName]:
    """Where a symbol could be taken for a state's number, the states are S0, S1 and so on."""
    prefix = "S" if any(map(str.isdigit, alphabet)) else ""
    tags = map(label, given) if given else (f"{prefix}{state}" for state in range(len(described)))
    return [StateName(tag, own.gist) for tag, own in zip(tags, described, strict=True)]


def profiles(
    model: Hmm, alphabet: Sequence[str], label: Callable[[str], str], corpus: Corpus | None = None
) -> list[Profile]:
    """`label` writes a symbol in the room that there is. `corpus` is what the model was fitted to."""
    overall, found = model.shares @ model.emission, []
    is_rare, are_words = _is_rare(alphabet), is_vocabulary(overall, alphabet)
    seen = _stays_seen(model, corpus) if corpus else np.full(model.size, np.inf)
    for state, (emission, moves) in enumerate(zip(model.emission, exits(model), strict=True)):
        leaving, enriched = float(moves.sum()), _enriched(emission * ~is_rare, overall)
        likeliest = _likeliest(emission, is_rare, are_words)
        emits = {code: emitted(label(alphabet[code]), emission[code]) for code in likeliest}
        composition = _composition(emission, overall, alphabet)
        profile = Profile(
            gist=composition if composition and len(emits) == len(alphabet) else _gist([*emits.values()], are_words),
            share=percent(model.shares[state]),
            emits=emits,
            enriched={code: Chip(label(alphabet[code]), _times(ratio)) for code, ratio in enriched.items()},
            composition=composition,
            lasts=_lasts(leaving),
            seen=_lasts(1 / seen[state]) if 0 < seen[state] < CUT_SHORT / max(leaving, NEVER) else "",
            rate=_rate(leaving),
            following={int(moves.argmax()): chance_in_percent(moves.max())} if leaving >= NEVER else {},
        )
        found.append(profile)
    return found


def _gist(chips: Sequence[Chip], are_words: bool) -> str:
    """A number is quoted, so that it reads as a symbol. Categories are parted by /, lest they read as one phrase."""
    named: list[str] = []
    covered = 0.0
    for chip in chips[:NAMED]:
        is_minor = covered >= NAME_COVERS or (covered > 0.5 and chip.fill < MINOR * chips[0].fill)
        if is_minor or (named and len(" ".join([*named, chip.label])) > NAME_LETTERS):
            break
        named.append(f"“{chip.label}”" if chip.label.isdigit() else chip.label)
        covered += chip.fill
    are_categories = not are_words and all(len(label) > 1 and label[0].isalpha() for label in named)
    return (" / " if are_categories else " ").join(named) + ("" if covered >= NAME_COVERS else " …")


def _stays_seen(model: Hmm, corpus: Corpus) -> Floats:
    """Each state's places in the data over its stays there, as the fit expects them. Many may be cut short."""
    stays = corpus.sequences * model.start + (len(corpus) - corpus.sequences) * model.leaving @ exits(model)
    return len(corpus) * model.shares / np.maximum(stays, NEVER)


def _is_rare(alphabet: Sequence[str]) -> Flags:
    return np.array([symbol == RARE for symbol in alphabet])


def is_vocabulary(frequencies: Floats, alphabet: Sequence[str]) -> bool:
    """Whether the symbols are like words: too many of them are in common use for a few to describe a state."""
    ordered = np.sort(frequencies[~_is_rare(alphabet)])
    return bool(ordered[-SMALL_ALPHABET:].sum() < 0.9 * ordered.sum())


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


def _likeliest(emission: Floats, is_rare: Flags, are_words: bool = False) -> list[int]:
    """The symbol that stands for all rare ones says least of a state, so it comes last, unless it is all."""
    codes = np.argsort(-emission, kind="stable")[: WORDS if are_words else EMITTED]
    enough = np.searchsorted(np.cumsum(emission[codes]), COVERED) + 1
    codes = codes[: max(np.count_nonzero(emission[codes] >= LEAST_WORD), 1) if are_words else enough]
    return sorted(codes.tolist(), key=lambda code: is_rare[code] and enough > 1)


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


def grouped(model: Hmm, alphabet: Sequence[str] = ()) -> list[Group]:
    membership, found = model.membership, []
    is_rare = _is_rare(alphabet or [""] * model.emission.shape[1])
    for state, by_frequency in enumerate(groups(model)):
        emission, codes = model.emission[state], by_frequency[np.argsort(is_rare[by_frequency], kind="stable")]
        likeliest = _likeliest(emission, is_rare)[: EMITTED // 2] if emission[codes].sum() < 0.5 else []
        shared = set(codes[membership[state, codes] < OWN].tolist())
        found.append(Group(codes, shared, [code for code in likeliest if code not in codes]))
    return found


def percent(share: float) -> str:
    """With a decimal where it would otherwise read as none or all."""
    is_near_an_end = 0.0005 < share < 0.01 or 0.99 < share < 0.9995
    return f"{share:.1%}" if is_near_an_end else f"{share:.0%}"


def chance_in_percent(chance: float) -> str:
    """With two digits, however small it is."""
    return percent(chance) if chance >= 0.1 else f"{100 * chance:.{1 - math.floor(math.log10(100 * chance))}f}%"


def _times(ratio: float) -> str:
    if ratio < 2:
        return f"×{ratio:.2f}"
    return f"×{ratio:.1f}" if ratio < 10 else f"×{ratio:.0f}"


def probability(value: float, decimals: int = 3) -> str:
    """With two significant digits of its distance from 0 or from 1, so that a rate of 0.0001 can be read."""
    if (distance := min(value, 1 - value)) < NEVER:
        return str(round(value))
    if value < 1e-5:
        return f"{value:.1e}"
    decimals = max(decimals, 1 - math.floor(math.log10(distance)))
    return f"{value:.{decimals}f}"


def has_segments(model: Hmm, corpus: Corpus) -> bool:
    """Whether there is one sequence, in which the state seldom changes."""
    expected = len(corpus) * float(model.shares @ (1 - model.transition.diagonal()))
    return model.size > 1 and corpus.sequences == 1 and expected <= 3 * FEW_SEGMENTS


def segment_table(path: Integers, names: Sequence[str], most: int) -> Table[str]:
    """The first so many stays of one sequence."""
    ends = np.append(np.flatnonzero(np.diff(path)) + 1, len(path)).tolist()
    rows = [
        [f"{before + 1:,}", f"{end:,}", f"{end - before:,}", names[path[before]]]
        for before, end in zip([0, *ends], ends[:most], strict=False)
    ]
    cut = f"; these are the first {most}, and decode --segments gives all" if len(ends) > most else ""
    return Table(STAY_HEADINGS, rows, f"The path has {counted(len(ends), 'segment')}{cut}")


def segments(path: Integers, names: Sequence[str]) -> str:
    """A sentence on where the state changes, for one sequence in which it seldom does."""
    ends = np.append(np.flatnonzero(np.diff(path)) + 1, len(path))
    listed = [f"{names[path[end - 1]]} to {end:,}" for end in ends[:FEW_SEGMENTS].tolist()]
    more = f", and {len(ends) - FEW_SEGMENTS} more" if len(ends) > FEW_SEGMENTS else ""
    return f"The likeliest path has {counted(len(ends), 'segment')}: state {', state '.join(listed)}{more}."
