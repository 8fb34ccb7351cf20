"""What a user can say of a model beforehand. Each constraint gives a `Structure` once the text is known.

A constraint travels and is stored as one string, its `content`, so that neither a job nor a folder needs its file.
"""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.corpus import SPACE, Corpus
from models.structure import FREE, Structure

LEFT_RIGHT, CLUSTERS = "left-right", "clusters"
PRIOR_PAIRS = 0.5  # added to a language's counts for each possible pair, and dealt out by the symbols' frequencies


class Constraint:
    """This one leaves every entry free."""

    @property
    def fixes_emissions(self) -> bool:
        return False

    def recoded(self, corpus: Corpus) -> Corpus:
        """`corpus`, with the alphabet that its models have."""
        return corpus

    def structure(self, states: int, corpus: Corpus) -> Structure:
        return Structure.of(states, corpus)


class LeftRight(Constraint):
    """Start in state 0, and only stay or step to the next."""

    def structure(self, states: int, corpus: Corpus) -> Structure:
        allowed = np.eye(states) + np.eye(states, k=1)
        emission = np.full((states, corpus.factors.entries), FREE)
        return Structure.given(np.eye(states)[0], np.where(allowed, FREE, 0), emission, factors=corpus.factors)


class Clusters(Constraint):
    """No state is ever left, so each is a kind of sequence."""

    def structure(self, states: int, corpus: Corpus) -> Structure:
        return replace(Structure.of(states, corpus), transition=np.eye(states))


class Sized(Constraint, ABC):
    """A constraint that implies the state count."""

    @abstractmethod
    def states(self, corpus: Corpus) -> int: ...


@dataclass(frozen=True, eq=False)
class Entries(Sized):
    """A model with some entries left free."""

    start: Floats
    transition: Floats
    emission: Floats | None = None  # None is all free. Any other needs `alphabet`
    alphabet: tuple[str, ...] = ()
    names: tuple[str, ...] | None = None

    @property
    def content(self) -> str:
        arrays = {"start": self.start, "transition": self.transition, "emission": self.emission}
        lists = {
            key: np.where(np.isnan(own), np.array(None), own).tolist() for key, own in arrays.items() if own is not None
        }
        return json.dumps({"names": self.names, "alphabet": self.alphabet or None, **lists})

    @classmethod
    def from_content(cls, content: str) -> Entries:
        parts = json.loads(content)
        arrays = {key: np.array(parts[key], np.float64) for key in ("start", "transition", "emission") if key in parts}
        return cls(**arrays, alphabet=tuple(parts["alphabet"] or ()), names=parts["names"] and tuple(parts["names"]))

    def states(self, corpus: Corpus) -> int:
        return len(self.start)

    @property
    def fixes_emissions(self) -> bool:
        return self.emission is not None

    def recoded(self, corpus: Corpus) -> Corpus:
        return corpus.with_outcomes(self.alphabet) if self.alphabet else corpus

    def structure(self, states: int, corpus: Corpus) -> Structure:
        if self.emission is None:
            emission = np.full((states, corpus.factors.entries), FREE)
        else:
            columns = {symbol: column for column, symbol in enumerate(self.alphabet)}
            padded = np.pad(self.emission, ((0, 0), (0, 1)), constant_values=FREE)  # for a channel that it leaves out
            emission = padded[:, [columns.get(symbol, -1) for symbol in corpus.factors.names]]
        return Structure.given(self.start, self.transition, emission, self.names, corpus.factors)


@dataclass(frozen=True, eq=False)
class Language(Sized):
    """The hidden states are the symbols of another text, and follow each other as they do there."""

    alphabet: tuple[str, ...]
    pairs: Integers  # [symbol, next symbol]
    letter_pairs: Integers  # the same once the spaces are taken out

    @classmethod
    def of(cls, corpus: Corpus) -> Language:
        return cls(corpus.alphabet, _pair_counts(corpus), _pair_counts(corpus.with_spaces("drop")))

    @property
    def content(self) -> str:
        counts = {"pairs": self.pairs.tolist(), "letter_pairs": self.letter_pairs.tolist()}
        return json.dumps({"alphabet": self.alphabet, **counts})

    @classmethod
    def from_content(cls, content: str) -> Language:
        parts = json.loads(content)
        return cls(tuple(parts["alphabet"]), np.array(parts["pairs"]), np.array(parts["letter_pairs"]))

    def states(self, corpus: Corpus) -> int:
        return len(self.pairs if _has_spaces(corpus) else self.letter_pairs)

    def structure(self, states: int, corpus: Corpus) -> Structure:
        """The state count says whether the space is one: a part of the text may lack what the whole has."""
        whole = states == len(self.alphabet)
        counts = self.pairs if whole else self.letter_pairs
        start = normalised(counts.sum(axis=0) + counts.sum(axis=1) + PRIOR_PAIRS)
        transition = normalised(counts + PRIOR_PAIRS * states * start)
        names = tuple(symbol for symbol in self.alphabet if whole or symbol != SPACE)
        return Structure.given(start, transition, np.full((states, len(corpus.alphabet)), FREE), names)


def _pair_counts(corpus: Corpus) -> Integers:
    counts = np.zeros((len(corpus.alphabet),) * 2, np.int64)
    counts[corpus.pairs.left, corpus.pairs.right] = corpus.pair_counts
    return counts


def _has_spaces(corpus: Corpus) -> bool:
    """The space that closes running text is not the writer's."""
    return corpus.space is not None and corpus.counts[corpus.space] > corpus.circular


NAMED = {LEFT_RIGHT: LeftRight(), CLUSTERS: Clusters()}


@lru_cache(maxsize=4)
def from_contents(structure: str | None, language: str | None) -> Constraint:
    if language:
        return Language.from_content(language)
    if structure in NAMED:
        return NAMED[structure]
    return Entries.from_content(structure) if structure else Constraint()
