"""A text in a model's terms, and the table of its decoded states."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.corpus import Corpus
from sweep.readers.text import Text

if TYPE_CHECKING:
    import pandas as pd


class Encoded(NamedTuple):
    """A text in a model's terms."""

    corpus: Corpus  # in the model's space mode
    columns: Integers  # for each symbol of the corpus, the model's code: one past the last if it has none
    known: Flags
    codes: Integers  # for each place; one past the last also where nothing was observed

    @property
    def skipped(self) -> int:
        return int(self.corpus.counts[~self.known].sum()) if not self.known.all() else 0

    def positions(self, text: Text) -> Integers:
        """Where each place is in the user's own sequences, which have every space and gap."""
        whole = text.unbroken
        if len(self.corpus) == len(whole):
            return np.arange(len(whole), dtype=np.int32)
        lacks_spaces, lacks_gaps = len(self.corpus) < len(text.corpus), len(text.corpus) < len(whole)
        kept = whole.is_letter() if lacks_spaces else np.ones(len(whole), bool)
        return np.flatnonzero(kept & (whole.codes != whole.gap) if lacks_gaps else kept)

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

    labels: list[str]  # the empty string is an unobserved symbol
    codes: Integers


def columns(decoding: Decoding) -> dict[str, Labelled | Integers | Floats]:
    """A row for each place: its sequence, its line or locus, its position in the sequence, and its state."""
    text, corpus, places = decoding.text, decoding.encoded.corpus, decoding.text.places()
    positions, firsts = decoding.encoded.positions(text), text.unbroken.bounds[:-1].astype(np.int32)
    sequence = _spread(np.arange(len(firsts), dtype=np.int32), firsts, positions)
    found: dict[str, Labelled | Integers | Floats] = {}
    if text.sequence_names:
        found["sequence"] = Labelled(list(text.sequence_names), sequence)
    elif places.unit == "sequence" and len(places.starts) == len(firsts):  # an empty one has a number too
        found["sequence"] = _spread(places.labels.astype(np.int32), firsts, positions)
    else:
        found["sequence"] = sequence + 1
    if places.labels.dtype == object:
        lines = _spread(np.arange(len(places.labels)), places.starts, positions)
        found[places.unit] = Labelled(list(places.labels), lines)
    elif places.unit != "sequence":
        found[places.unit] = _spread(places.labels.astype(np.int32), places.starts, positions)
    found["position"] = positions - _spread(firsts - 1, firsts, positions)
    found["symbol"], found["state"] = Labelled([*corpus.alphabet, ""], corpus.codes), decoding.states
    if decoding.names:
        found["name"] = Labelled(list(decoding.names), decoding.states)
    if decoding.posteriors is not None:
        found |= {f"p{state}": column for state, column in enumerate(decoding.posteriors.T)}
    return found


def _spread(values: Integers, starts: Integers, positions: Integers) -> Integers:
    """Each value, once for each of the positions from its start to the next."""
    return np.repeat(values, np.diff(np.searchsorted(positions, starts.astype(positions.dtype)), append=len(positions)))


def as_frame(decoding: Decoding) -> "pd.DataFrame":
    """The columns as a DataFrame. The rows of a pandas object keep their index and their order."""
    import pandas as pd

    text, found = decoding.text, columns(decoding)
    frame = pd.DataFrame({name: _series(column) for name, column in found.items()}, copy=False)
    if text.origin and text.origin.index is not None:
        places = text.places()
        rows = _spread(places.labels - 1, places.starts, decoding.encoded.positions(text))
        order = np.argsort(rows, kind="stable")
        frame = frame.take(order).set_axis(text.origin.index.take(rows[order]))
    frame.attrs["skipped"] = decoding.encoded.skipped
    return frame


def _series(column: Labelled | Integers | Floats) -> Any:
    import pandas as pd

    if not isinstance(column, Labelled):
        return column
    categories = [label for label in dict.fromkeys(column.labels) if label]  # two records may have one name
    code_of = {label: code for code, label in enumerate(categories)}
    codes = np.array([code_of.get(label, -1) for label in column.labels], np.min_scalar_type(-len(categories) - 1))
    return pd.Categorical.from_codes(codes.take(column.codes), categories, validate=False)
