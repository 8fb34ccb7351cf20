"""Symbols as codes, with their sequence bounds, pair counts and space modes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers, normalised
from models.channels import channel_of, factors_of, lone_step
from models.errors import SweepError
from models.factors import Factors

SPACE = " "
CHUNK = 1 << 20  # symbols counted at a time, so that temporaries do not grow with the text
CACHED = 1 << 16  # as many as keep them in the cache, which pays where a chunk repeats most of its pairs


class Pairs(NamedTuple):
    """The pairs that occur, sorted by left symbol and then by right."""

    left: Integers
    right: Integers
    frequency: Floats  # T; sums to 1
    marginal: Floats  # for each symbol, the mean of T's row and column sums

    @classmethod
    def counted(cls, left: Integers, right: Integers, counts: Floats | Integers, symbols: int) -> Pairs:
        frequency = counts / (counts.sum() or 1)
        marginal = (np.bincount(left, frequency, symbols) + np.bincount(right, frequency, symbols)) / 2
        return cls(left, right, frequency, marginal)

    def among(self, known: Flags) -> Pairs:
        """Only the pairs of two `known` symbols."""
        kept = known[self.left] & known[self.right]
        return Pairs.counted(self.left[kept], self.right[kept], self.frequency[kept], len(known))


def _tally(keys: Integers, limit: int) -> tuple[Integers, Integers]:
    """The distinct keys below `limit`, and how often each occurs."""
    if limit <= len(keys):
        counts = np.bincount(keys)[:limit]
        return np.flatnonzero(counts), counts[counts > 0]
    return np.unique(keys[keys < limit], return_counts=True)


def _shared(subjects: Integers) -> Integers | None:
    """These subjects, numbered from 0 as they first appear; or None if no two sequences share one."""
    _, firsts, numbers = np.unique(subjects, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).astype(np.int32)[numbers] if len(firsts) < len(subjects) else None


@dataclass(frozen=True, eq=False)
class Corpus:
    """Sequences laid end to end. A place holds a symbol, or is a gap: its symbol was not observed.

    No sequence is empty, but one may be all gaps. A symbol of the alphabet need not occur.
    """

    alphabet: tuple[str, ...]
    codes: Integers  # int32 indices into the alphabet, or `gap`
    bounds: Integers  # int64; sequence k is codes[bounds[k]:bounds[k + 1]]
    circular: bool = False  # running text: one sequence, whose closing space also precedes its first symbol
    spaces: str = "symbol"
    subjects: Integers | None = None  # each sequence's, numbered as they first appear; None where each is its own
    channels: tuple[str, ...] = ()  # with these, the alphabet holds whole steps: see `models.channels`
    contexts: Factors | None = None  # with these, it holds the tokens of a model with a context

    def __post_init__(self) -> None:
        if self.subjects is not None and len(self.subjects) != self.sequences:  # `replace` gave it other sequences
            object.__setattr__(self, "subjects", None)

    def __len__(self) -> int:
        """The number of places, gaps included."""
        return len(self.codes)

    @property
    def gap(self) -> int:
        """The code of an unobserved place."""
        return len(self.alphabet)

    @cached_property
    def factors(self) -> Factors:
        """How a model's emissions explain the items of the alphabet."""
        return self.contexts or (factors_of(self.alphabet) if self.channels else Factors.single(self.alphabet))

    @cached_property
    def entry_counts(self) -> Integers:
        """How often each entry of those emissions occurs."""
        return self.factors.gathered(self.counts * 1.0).astype(np.int64) if self.channels else self.counts

    @cached_property
    def entry_frequencies(self) -> Floats:
        return normalised(self.entry_counts * 1.0) if self.channels else self.frequencies

    @cached_property
    def for_chains(self) -> Corpus | None:
        """With gaps for the steps that lack a channel. None where those are over half."""
        if (of_tokens := self.factors.of_tokens) is None:
            return self
        is_whole = np.append((of_tokens < self.factors.entries).all(axis=1), False)
        whole = replace(self, codes=np.where(is_whole[self.codes], self.codes, np.int32(self.gap)), channels=())
        return whole if 2 * whole.observed >= self.observed else None

    @cached_property
    def observed(self) -> int:
        """The number of places that hold a symbol."""
        return int(np.count_nonzero(self.codes != self.gap))

    @property
    def unobserved(self) -> int:
        return len(self) - self.observed

    @property
    def distinct(self) -> int:
        """How many symbols of the alphabet occur."""
        return int(np.count_nonzero(self.counts))

    @property
    def sequences(self) -> int:
        return len(self.bounds) - 1

    @property
    def space(self) -> int | None:
        """The space's code, where the alphabet has one."""
        return self.alphabet.index(SPACE) if SPACE in self.alphabet else None

    @cached_property
    def space_state(self) -> int | None:
        """The space's code, where it has a state of its own."""
        return self.space if self.spaces == "state" else None

    @cached_property
    def counts(self) -> Integers:
        """How often each symbol of the alphabet occurs."""
        counts = np.zeros(self.gap + 1, np.int64)
        for first in range(0, len(self), CHUNK):
            counts += np.bincount(self.codes[first : first + CHUNK], minlength=len(counts))
        return counts[: self.gap]

    @cached_property
    def frequencies(self) -> Floats:
        """C, the share of each symbol among those observed."""
        return self.counts / (self.observed or 1)

    @property
    def words(self) -> int:
        """Runs of places between observed spaces and sequence ends."""
        letters = self.is_letter()
        opens = letters.copy()
        opens[1:] &= ~letters[:-1]
        opens[self.bounds[:-1]] = letters[self.bounds[:-1]]
        return int(opens.sum())

    @cached_property
    def pairs(self) -> Pairs:
        """The neighbours that are both observed."""
        size = self.gap + 1
        chunk, found = min(CHUNK, max(CACHED, 16 * size**2)), []
        for first in range(0, len(self), chunk):
            left, right = self.codes[first : first + chunk], self.codes[first + 1 : first + chunk + 1]
            keys = np.multiply(left, size, dtype=np.int64)
            keys[: len(right)] += right
            keys[len(right) :] += self.codes[0]
            if not self.circular:
                ends = self.bounds[slice(*np.searchsorted(self.bounds, [first + 1, first + chunk + 1]))]
                keys[ends - 1 - first] = size**2  # marks what is no pair
            found.append(_tally(keys, size**2))
        keys, index = np.unique(np.concatenate([keys for keys, _ in found]), return_inverse=True)
        counts = np.bincount(index, np.concatenate([counts for _, counts in found]))
        left, right = (part.astype(np.int32) for part in np.divmod(keys, size))
        seen = (left != self.gap) & (right != self.gap)
        return Pairs.counted(left[seen], right[seen], counts[seen], len(self.alphabet))

    @property
    def pair_counts(self) -> Floats:
        """How often each of `pairs` occurs."""
        stretches = self.without_gaps()
        closes = self.circular and self.gap not in (self.codes[0], self.codes[-1])
        return np.rint(self.pairs.frequency * (len(stretches) - stretches.sequences + closes))

    def is_letter(self) -> Flags:
        """For each place, whether it is anything but an observed space."""
        return self.codes != (-1 if self.space is None else self.space)

    def head(self, places: int) -> Corpus:
        """The first so many places, with the same alphabet."""
        if places >= len(self):
            return self
        bounds = np.append(self.bounds[self.bounds < places], places)
        subjects = None if self.subjects is None else _shared(self.subjects[: len(bounds) - 1])
        return replace(self, codes=self.codes[:places], bounds=bounds, circular=False, subjects=subjects)

    def with_subjects(self, names: Sequence[str] | None) -> Corpus:
        """With a subject for each distinct one of these names, of which each sequence has one."""
        if names is None:
            return self
        number_of = {name: number for number, name in enumerate(dict.fromkeys(names))}
        return replace(self, subjects=_shared(np.fromiter(map(number_of.__getitem__, names), np.int32, len(names))))

    def without_gaps(self) -> Corpus:
        """Each observed stretch as a sequence of its own."""
        return self._without(self.gap, breaks=True) if self.unobserved else self

    def without_unused(self) -> Corpus:
        """With only the symbols that occur as its alphabet."""
        if self.distinct == len(self.alphabet):
            return self
        used = np.append(self.counts > 0, True)  # the gap stays last
        codes = (np.cumsum(used, dtype=np.int32) - 1).take(self.codes)
        return replace(self, alphabet=tuple(compress(self.alphabet, used)), codes=codes)

    def with_alphabet(self, alphabet: tuple[str, ...]) -> Corpus:
        """With these symbols in this order, and after them any others that occur."""
        alphabet = tuple(dict.fromkeys([*alphabet, *compress(self.alphabet, self.counts)]))
        places = {symbol: code for code, symbol in enumerate(alphabet)}
        codes = np.array([*(places.get(symbol, 0) for symbol in self.alphabet), len(alphabet)], np.int32)
        return replace(self, alphabet=alphabet, codes=codes.take(self.codes))

    def with_outcomes(self, outcomes: tuple[str, ...]) -> Corpus:
        """So that its models have these among their emissions: with channels, each needs a step to stand in."""
        if not self.channels:
            return self.with_alphabet(outcomes)
        absent = sorted(value for value in set(outcomes) - set(self.factors.names) if channel_of(value, self.channels))
        return self.with_alphabet((*self.alphabet, *(lone_step(value, self.channels) for value in absent)))

    def with_spaces(self, mode: str) -> Corpus:
        """This corpus, read with the space as a symbol, in one of the space modes."""
        if mode == "state":
            self._check_single_spaces()
        if mode in ("symbol", "state") or self.space is None:
            return replace(self, spaces=mode)
        if self.counts[self.space] == self.observed:
            raise SweepError(f"--spaces {mode} leaves nothing of a text that is all spaces; use --spaces symbol")
        letters = self._without(self.space, breaks=mode == "break")
        codes = letters.codes
        codes -= codes > self.space
        alphabet = tuple(symbol for symbol in self.alphabet if symbol != SPACE)
        return Corpus(alphabet, codes, letters.bounds, spaces=mode, subjects=letters.subjects)

    def _without(self, code: int, breaks: bool) -> Corpus:
        """The places with any other code. With `breaks`, a sequence ends wherever one is taken out."""
        is_out = self.codes == code
        out = np.flatnonzero(is_out)
        cuts = np.concatenate([self.bounds, out]) if breaks else self.bounds
        bounds = np.unique(cuts - np.searchsorted(out, cuts))
        # The sequence that each piece comes from is the last to start at or before it.
        sources = np.searchsorted(self.bounds - np.searchsorted(out, self.bounds), bounds[:-1], side="right") - 1
        subjects = _shared(sources if self.subjects is None else self.subjects[sources])
        return replace(self, codes=self.codes[~is_out], bounds=bounds, circular=False, subjects=subjects)

    def _check_single_spaces(self) -> None:
        if self.space is None:
            raise SweepError("--spaces state needs words, and this text has no spaces; use --spaces symbol")
        spaces = ~self.is_letter()
        if spaces[self.bounds[:-1]].any() or (spaces[1:] & spaces[:-1]).any():
            raise SweepError(
                "--spaces state needs single spaces after words, and this text has doubled or leading ones; "
                "use --format text or --spaces symbol"
            )
