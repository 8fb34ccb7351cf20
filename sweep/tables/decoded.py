"""A text in a model's terms, and the table of its decoded states."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers, looked_up
from models.channels import pieces_of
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
    alphabet: tuple[str, ...]  # the model's; with channels, the text's steps

    @property
    def translated(self) -> Corpus:
        return replace(self.corpus, alphabet=self.alphabet, codes=self.codes)

    @property
    def skipped(self) -> int:
        return int(self.corpus.counts[~self.known].sum()) if not self.known.all() else 0

    def positions(self, text: Text) -> Integers:
        """Where each place is in the user's own sequences, which have every space and gap."""
        whole = text.unbroken
        if len(self.corpus) == len(whole):
            return np.arange(len(whole), dtype=np.int32)
        lacks_spaces = len(self.corpus) < len(text.corpus)
        lacks_gaps = len(text.corpus) < len(whole)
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


Column = Labelled | Integers | Floats
type Columns = dict[str, Column]


def sequence_column(text: Text, sequences: Integers) -> Column:
    """The names or numbers by which the user knows these sequences."""
    if text.sequence_names:
        return Labelled(list(text.sequence_names), sequences)
    places = text.places()
    if places.unit == "sequence" and len(places.starts) == text.unbroken.sequences:  # an empty one has a number too
        return places.labels.astype(np.int32)[sequences]
    return sequences + 1


def state_columns(states: Integers, names: tuple[str, ...] | None) -> Columns:
    return {"state": states, "name": Labelled(list(names), states)} if names else {"state": states}


def columns(decoding: Decoding) -> Columns:
    """A row for each place: its sequence, its line or locus, its position in the sequence, and its state."""
    text, corpus, places = decoding.text, decoding.encoded.corpus, decoding.text.places()
    positions = decoding.encoded.positions(text)
    firsts = text.unbroken.bounds[:-1].astype(np.int32)
    found = {"sequence": _spread(sequence_column(text, np.arange(len(firsts), dtype=np.int32)), firsts, positions)}
    if places.labels.dtype == object:
        lines = Labelled(list(places.labels), np.arange(len(places.labels)))
        found[places.unit] = _spread(lines, places.starts, positions)
    elif places.unit != "sequence":
        found[places.unit] = _spread(places.labels.astype(np.int32), places.starts, positions)
    positions -= _spread(firsts - 1, firsts, positions) if len(firsts) > 1 else -1
    found["position"] = positions
    symbols = (
        [" ".join(filter(None, pieces_of(step))) for step in corpus.alphabet] if corpus.channels else corpus.alphabet
    )
    found["symbol"] = Labelled([*symbols, ""], corpus.codes)
    found |= state_columns(decoding.states, decoding.names)
    if decoding.posteriors is not None:
        found |= {f"p{state}": column for state, column in enumerate(decoding.posteriors.T)}
    return found


def _spread(column: Column, starts: Integers, positions: Integers) -> Any:
    """Each entry, once for each of the positions from its start to the next."""
    if isinstance(column, Labelled):
        return Labelled(column.labels, _spread(column.codes, starts, positions))
    if len(column) == 1:
        return np.full(len(positions), column[0])
    return np.repeat(column, np.diff(np.searchsorted(positions, starts.astype(positions.dtype)), append=len(positions)))


def values_of(column: Column) -> list[Any]:
    """As Python's own values, with None for NaN."""
    if isinstance(column, Labelled):
        return [column.labels[code] for code in column.codes.tolist()]
    return [None if value != value else value for value in column.tolist()]


def frame_of(found: Columns, skipped: int) -> pd.DataFrame:
    import pandas as pd

    frame = pd.DataFrame({name: _series(column) for name, column in found.items()}, copy=False)
    frame.attrs["skipped"] = skipped
    return frame


def as_frame(decoding: Decoding) -> pd.DataFrame:
    """The columns as a DataFrame. The rows of a pandas object keep their index and their order."""
    text, frame = decoding.text, frame_of(columns(decoding), decoding.encoded.skipped)
    if text.origin and text.origin.index is not None:
        places = text.places()
        rows = _spread(places.labels - 1, places.starts, decoding.encoded.positions(text))
        order = np.argsort(rows, kind="stable")
        frame = frame.take(order).set_axis(text.origin.index.take(rows[order]))
    return frame


def _series(column: Column) -> Any:
    import pandas as pd

    if not isinstance(column, Labelled):
        return column
    dtype, codes = _categories(tuple(column.labels))
    return pd.Categorical.from_codes(looked_up(codes, column.codes).copy(), dtype=dtype, validate=False)


@lru_cache(maxsize=4)
def _categories(labels: tuple[str, ...]) -> tuple[pd.CategoricalDtype, Integers]:
    """The type, which takes pandas as long as decoding 20,000 symbols takes, and each label's code in it."""
    import pandas as pd

    categories = [label for label in dict.fromkeys(labels) if label]  # two records may have one name
    code_of = {label: code for code, label in enumerate(categories)}
    codes = np.array([code_of.get(label, -1) for label in labels], np.min_scalar_type(-len(categories) - 1))
    return pd.CategoricalDtype(categories), codes
