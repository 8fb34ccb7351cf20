"""A text as it was read: its symbols, the options that made them, and where each came from."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus
from sweep.readers.reading import Reading
from sweep.wording import counted

SAMPLE_NOTE = "the default text, a model-written sample"


class Places(NamedTuple):
    """The lines, loci or rows that gave symbols, in the order of the corpus."""

    labels: Sequence[str]  # "12" for a line or row, "f1r.3" for a locus
    starts: Integers  # the index of each label's first symbol; strictly rising, from 0
    sequence_names: Sequence[str] | None  # one for each sequence; None where they are just numbered
    unit: str  # what a label counts: line, locus, row, record or sequence

    def describe(self, position: int) -> str:
        """Where the symbol with this index in the corpus is, such as "line 3, symbol 5"."""
        at = int(np.searchsorted(self.starts, position, side="right")) - 1
        place = f"{self.unit} {self.labels[at]}"
        return place if self.unit == "row" else f"{place}, symbol {position - self.starts[at] + 1}"


class Origin(NamedTuple):
    """What a reader knows of its lines anyway. `Text.places` spells it out."""

    starts: Integers | range  # for each line, also one that gave nothing, the number of symbols before it
    unit: str = "line"
    labels: Sequence[object] | Integers | None = None  # None counts from 1


@dataclass(frozen=True, eq=False)
class Text:
    name: str
    corpus: Corpus
    reading: Reading  # with the format resolved, and the encoding as the user gave it
    encoding: str | None = None  # as used; None for data in memory
    left_out: tuple[str, ...] = ()
    origin: Origin | None = field(default=None, repr=False)
    sequence_names: Sequence[str] | None = field(default=None, repr=False)
    is_sample: bool = False

    @cached_property
    def digest(self) -> str:
        """A hash of the symbols alone, so the same in every encoding."""
        corpus = self.corpus
        content = hashlib.sha256(json.dumps([corpus.alphabet, len(corpus), corpus.circular]).encode())
        content.update(np.ascontiguousarray(corpus.codes, "<i4").data)
        content.update(np.ascontiguousarray(corpus.bounds, "<i8").data)
        return content.hexdigest()

    def places(self) -> Places:
        starts, unit, labels = self.origin or Origin(self.corpus.bounds[:-1], "sequence")
        starts = np.asarray(starts)
        filled = np.flatnonzero(np.diff(starts, append=len(self.corpus)))
        names = [str(at + 1 if labels is None else labels[at]) for at in filled.tolist()]
        return Places(names, starts[filled].astype(np.int64), self.sequence_names, unit)

    def summary(self) -> str:
        """One line on what was read."""
        corpus = self.corpus
        how = ", ".join(filter(None, [self.reading.format, self.encoding, SAMPLE_NOTE if self.is_sample else None]))
        counts = [counted(len(corpus), "symbol"), f"{len(corpus.alphabet):,} distinct"]
        if corpus.space is not None:
            counts.append(counted(corpus.words, "word"))
        counts.append(counted(corpus.sequences, "sequence"))
        omitted = f"; left out {', '.join(self.left_out)}" if self.left_out else ""
        return f"Read {self.name} ({how}): {', '.join(counts)}{omitted}"
