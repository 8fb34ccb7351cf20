"""A text as it was read: its symbols, the options that made them, and where each came from."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus
from sweep.readers.reading import Reading
from sweep.wording import counted, with_and

SAMPLE_NOTE = "the default text, a model-written sample"
MOST_NAMED = 100  # unused columns


class Places(NamedTuple):
    """The lines, loci or rows that gave symbols, in the order of the text."""

    labels: np.ndarray  # 12 for a line or row, "f1r.3" for a locus
    starts: Integers  # each label's first place; strictly rising, from 0
    unit: str  # what a label counts: line, locus, row, record or sequence

    def describe(self, place: int) -> str:
        """Where a place is in the source, such as "line 3, symbol 5"."""
        at = int(np.searchsorted(self.starts, place, side="right")) - 1
        label, within = f"{self.unit} {self.labels[at]}", place - self.starts[at] + 1
        return label if self.unit == "row" and within == 1 else f"{label}, symbol {within}"


class Origin(NamedTuple):
    """What a reader knows of its lines anyway. `Text.places` spells it out."""

    starts: Integers  # for each line, also one that gave nothing, the number of places before it
    unit: str = "line"
    labels: Sequence[str] | Integers | None = None  # None counts from 1
    index: Any = None  # the pandas index of data that has one, whose entries the labels count from 1

    def between(self, start: int, stop: int) -> Origin:
        first, end = np.searchsorted(self.starts, np.array([start, stop], self.starts.dtype))
        labels = np.arange(first + 1, end + 1) if self.labels is None else self.labels[first:end]
        return self._replace(starts=self.starts[first:end] - start, labels=labels)


class Names(NamedTuple):
    """Two for each sequence: its own and its subject's. None where they are only numbered."""

    sequence_names: Sequence[str] | None = None
    subject_names: Sequence[str] | None = None


@dataclass(frozen=True, eq=False)
class Text:
    name: str
    unbroken: Corpus = field(repr=False)  # the user's own sequences, to which origin and sequence_names refer
    reading: Reading  # with the format resolved, and the encoding as the user gave it
    encoding: str | None = None  # as used; None where no bytes were decoded
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # each names something that may not be what the user meant, and the remedy
    origin: Origin | None = field(default=None, repr=False)
    sequence_names: Sequence[str] | None = field(default=None, repr=False)  # None where they are just numbered
    subject_names: Sequence[str] | None = field(default=None, repr=False)  # for each sequence, where a key gave them
    unused_columns: Sequence[str] = field(default=(), repr=False)
    is_sample: bool = False

    @cached_property
    def corpus(self) -> Corpus:
        """What is fitted and scored."""
        return self.unbroken.without_gaps() if self.reading.gaps == "break" else self.unbroken

    @cached_property
    def digest(self) -> str:
        """A hash of the symbols alone, so the same in every encoding."""
        corpus = self.corpus
        content = hashlib.sha256(json.dumps([corpus.alphabet, len(corpus), corpus.circular]).encode())
        content.update(np.ascontiguousarray(corpus.codes, "<i4").data)
        content.update(np.ascontiguousarray(corpus.bounds, "<i8").data)
        return content.hexdigest()

    @cached_property
    def names(self) -> Names:
        """Those of `corpus`, where a piece has the names of the sequence that it was cut from."""
        whole, corpus = self.unbroken, self.corpus
        if self.reading.gaps != "break":
            return Names(self.sequence_names, self.subject_names)
        starts = np.flatnonzero(whole.codes != whole.gap)[corpus.bounds[:-1]]
        sources = (np.searchsorted(whole.bounds, starts, side="right") - 1).tolist()
        subjects = self.subject_names
        if subjects is None:  # only a name can say which pieces belong together
            subjects = [str(number + 1) for number in range(whole.sequences)]
        return Names(*(each and [each[at] for at in sources] for each in (self.sequence_names, subjects)))

    def places(self) -> Places:
        starts, unit, labels, _ = self.origin or Origin(self.unbroken.bounds[:-1], "sequence")
        filled = np.flatnonzero(np.diff(starts, append=len(self.unbroken)))
        if labels is not None and not isinstance(labels, np.ndarray):
            labels = np.array(labels, object)
        return Places(filled + 1 if labels is None else labels[filled], starts[filled].astype(np.int64), unit)

    def summary(self) -> str:
        """One line on what was read."""
        corpus = self.corpus
        how = ", ".join(filter(None, [self.reading.format, self.encoding, SAMPLE_NOTE if self.is_sample else None]))
        counts = [counted(corpus.observed, "symbol"), f"{corpus.distinct:,} distinct"]
        if corpus.channels:
            counts[0] = f"{counted(corpus.observed, 'step')} in {counted(len(corpus.channels), 'channel')}"
        if corpus.unobserved:
            counts.append(f"{corpus.unobserved:,} unobserved")
        if corpus.space is not None:
            counts.append(counted(corpus.words, "word"))
        counts.append(counted(corpus.sequences, "sequence"))
        if (subjects := self.unbroken.subjects) is not None:
            counts[-1] += f" of {counted(int(subjects.max()) + 1, 'subject')}"
        omitted = f"; left out {', '.join(self.left_out)}" if self.left_out else ""
        unused = f"; did not use {_columns(self.unused_columns)}" if self.unused_columns else ""
        return f"Read {self.name} ({how}): {', '.join(counts)}{omitted}{unused}"


def _columns(names: Sequence[str]) -> str:
    shown = (
        names
        if len(names) <= MOST_NAMED
        else [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED:,} more", names[-1]]
    )
    return f"the column{'s' * (len(names) > 1)} {with_and(shown)}"
