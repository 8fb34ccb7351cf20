"""A text in a model's terms, and the table of its decoded states."""

from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.corpus import Corpus
from sweep.readers.text import Text


class Encoded(NamedTuple):
    """A text in a model's terms."""

    corpus: Corpus  # in the model's space mode
    columns: Integers  # for each symbol of the corpus, the model's code: one past the last if it has none
    known: Flags
    codes: Integers

    @property
    def skipped(self) -> int:
        return int(self.corpus.counts[~self.known].sum()) if not self.known.all() else 0

    def positions(self, text: Text) -> Integers:
        """Where each symbol is in the text as it was read, spaces included."""
        return (
            np.flatnonzero(text.corpus.is_letter())
            if len(self.corpus) < len(text.corpus)
            else np.arange(len(self.corpus), dtype=np.int32)
        )

    def describe(self, text: Text, position: int) -> str:
        symbol = self.corpus.alphabet[self.corpus.codes[position]]
        return f"{symbol!r} ({text.name}, {text.places().describe(int(self.positions(text)[position]))})"


class Decoding(NamedTuple):
    text: Text
    encoded: Encoded
    states: Integers  # the Viterbi path
    posteriors: Floats | None
    names: tuple[str, ...] | None = None  # of the states


class Labelled(NamedTuple):
    """A column of few distinct strings."""

    labels: list[str]
    codes: Integers


def columns(decoding: Decoding) -> dict[str, Labelled | Integers | Floats]:
    """A row for each symbol: its sequence, its line or locus, its place in the sequence, and its state."""
    text, corpus, places = decoding.text, decoding.encoded.corpus, decoding.text.places()
    positions = decoding.encoded.positions(text)

    def spread(values: Integers, starts: Integers) -> Integers:
        """Each value, once for each symbol from its start to the next."""
        return np.repeat(
            values, np.diff(np.searchsorted(positions, starts.astype(positions.dtype)), append=len(positions))
        )

    firsts = text.corpus.bounds[:-1].astype(np.int32)
    sequence = spread(np.arange(len(firsts), dtype=np.int32), firsts)
    names = places.sequence_names
    found: dict[str, Labelled | Integers | Floats] = {
        "sequence": Labelled(list(names), sequence) if names else sequence + 1
    }
    if places.unit == "locus":
        found["locus"] = Labelled(list(places.labels), spread(np.arange(len(places.labels)), places.starts))
    elif places.unit != "sequence":
        found[places.unit] = spread(np.array(places.labels, np.int32), places.starts)
    found["position"] = positions - spread(firsts - 1, firsts)
    found["symbol"], found["state"] = Labelled(list(corpus.alphabet), corpus.codes), decoding.states
    if decoding.names:
        found["name"] = Labelled(list(decoding.names), decoding.states)
    if decoding.posteriors is not None:
        found |= {f"p{state}": column for state, column in enumerate(decoding.posteriors.T)}
    return found
