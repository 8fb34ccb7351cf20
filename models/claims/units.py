"""The units that a claim takes to be independent: subjects where there are enough, or else their parts.

A corpus that these functions return has its units as its `subjects`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.corpus import Corpus

SUBJECT, SEQUENCE, WORD, BLOCK = "subject", "sequence", "word", "block"
ENOUGH_SUBJECTS = 4  # to speak for others of their kind
MANY_SEQUENCES = 10
DOMINANT = 0.9  # a unit that is so much of its text cannot be weighed against the others
LEAD_IN = 20  # unobserved places before a block, over which a model forgets how real sequences start
BY_WORDS = ("state", "break")  # in these space modes every word starts afresh, so a block opens with one


@dataclass(frozen=True)
class Units:
    corpus: Corpus
    kind: str
    are_subjects: bool  # as sequences also are, where none shares its subject
    names: Sequence[str] | None = None  # those that the user gave

    @classmethod
    def subjects_of(cls, corpus: Corpus, names: Sequence[str] | None = None) -> Units:
        """Without those that hold only gaps and spaces, of which no model can be made."""
        kind = SEQUENCE if corpus.subjects is None and names is None else SUBJECT
        return cls(corpus, kind, True, names).filled()

    @property
    def count(self) -> int:
        return unit_count(self.corpus)

    @cached_property
    def weights(self) -> Floats:
        """Each one's share of the observed symbols."""
        return self._totals(self.corpus.codes != self.corpus.gap) / self.corpus.observed

    @property
    def effective(self) -> float:
        """How many units of one size would weigh as these do."""
        return float(1 / (self.weights**2).sum())

    @property
    def are_several(self) -> bool:
        return bool(self.weights.max() < DOMINANT)

    def _totals(self, values: Flags) -> Floats:
        totals: Floats = np.add.reduceat(values, self.corpus.bounds[:-1], dtype=np.float64)
        return totals if self.corpus.subjects is None else np.bincount(self.corpus.subjects, totals).astype(np.float64)

    def only(self, units: Integers) -> Units:
        names = self.names and [self.names[unit] for unit in units]
        return replace(self, corpus=chosen(self.corpus, units), names=names)

    def filled(self) -> Units:
        letters = self._totals(self.corpus.is_letter() & (self.corpus.codes != self.corpus.gap))
        return self if letters.all() or not letters.any() else self.only(np.flatnonzero(letters))

    def sequences(self) -> Units:
        return Units(replace(self.corpus, subjects=None), SEQUENCE, False).filled()

    def blocks(self, length: float, spaces: str) -> Units:
        """Each sequence in even parts of about this length."""
        corpus = replace(self.corpus, subjects=None, circular=False)
        parts = np.rint(np.diff(corpus.bounds) / length).clip(1)
        cuts = np.interp(np.arange(parts.sum()), np.append(0, parts.cumsum()), corpus.bounds).round().astype(np.int64)
        if spaces in BY_WORDS:
            openings = np.union1d(corpus.bounds, np.flatnonzero(~corpus.is_letter()) + 1)
            cut = replace(corpus, bounds=np.union1d(corpus.bounds, openings[np.searchsorted(openings, cuts)]))
        else:
            bounds, gaps = np.union1d(corpus.bounds, cuts), np.setdiff1d(cuts, corpus.bounds).repeat(LEAD_IN)
            codes = np.insert(corpus.codes, gaps, corpus.gap)
            cut = replace(corpus, codes=codes, bounds=bounds + np.searchsorted(gaps, bounds))
        return Units(cut, BLOCK if cut.sequences > corpus.sequences else SEQUENCE, False).filled()


def to_resample(subjects: Units, spaces: str) -> Units | None:
    """The largest units of which a text has enough for a bootstrap, if any."""
    if subjects.count >= ENOUGH_SUBJECTS and subjects.effective > ENOUGH_SUBJECTS - 1:
        return subjects
    parts = [subjects.sequences()]
    if spaces == "break":
        parts.append(Units(replace(subjects.corpus.with_spaces(spaces), subjects=None), WORD, False))
    return next((units for units in parts if round(units.effective) >= MANY_SEQUENCES), None)


def unit_count(corpus: Corpus) -> int:
    return corpus.sequences if corpus.subjects is None else int(corpus.subjects.max()) + 1


def chosen(corpus: Corpus, units: Integers) -> Corpus:
    """The units with these numbers, each as often as it is named."""
    sequences, subjects = units, None
    if corpus.subjects is not None:
        members, bounds = _spans(np.append(0, np.bincount(corpus.subjects).cumsum()), units)
        sequences = np.argsort(corpus.subjects, kind="stable")[members]
        subjects = np.arange(len(units), dtype=np.int32).repeat(np.diff(bounds))
    places, bounds = _spans(corpus.bounds, sequences)
    return replace(corpus, codes=corpus.codes[places], bounds=bounds, circular=False, subjects=subjects)


def _spans(bounds: Integers, numbers: Integers) -> tuple[Integers, Integers]:
    """The places of these spans, one after another, and their bounds there."""
    lengths = np.diff(bounds)[numbers]
    own = np.append(0, lengths.cumsum())
    return np.repeat(bounds[numbers] - own[:-1], lengths) + np.arange(own[-1]), own
