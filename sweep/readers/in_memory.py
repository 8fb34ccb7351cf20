"""Symbols that are already in memory: lists, arrays, and pandas columns and frames."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import chain
from numbers import Integral, Real
from typing import Any
from unicodedata import normalize

import numpy as np

from models.arrays import Integers
from models.errors import SweepError
from sweep.readers.formats.table import column_stream
from sweep.readers.formats.table_header import choose_columns
from sweep.readers.reading import Reading
from sweep.readers.stream import GAP, Numbering, Stream, check_alphabet, some, take_out
from sweep.readers.text import Origin


class Values(Numbering):
    """Numbers strings and whole numbers. None, NaN and the empty string are gaps."""

    numeric = True  # until a string is seen

    def spell(self, value: Hashable) -> str:
        if isinstance(value, str):
            self.numeric &= not value
            return normalize("NFC", str(value))
        if isinstance(value, Integral | np.bool_) or (isinstance(value, Real) and float(value).is_integer()):
            return str(int(value))
        pandas = sys.modules.get("pandas")
        if value is None or (pandas and value is pandas.NA) or value != value:
            return ""
        raise SweepError(f"{value!r:.40} cannot be a symbol; give strings or whole numbers, and bin any measurements")

    def of(self, values: Iterable[Hashable]) -> Integers:
        if isinstance(values, np.ndarray) and values.dtype.kind in "iubf" and not np.ma.isMaskedArray(values):
            if values.dtype.kind in "iu" and len(values) and values.min() >= 0 and values.max() < len(values):
                counts = np.bincount(indices := values.astype(np.intp))  # codes as they mostly come: no sorting needed
                check_alphabet(int(np.count_nonzero(counts)))
                counts[counts > 0] = super().of(np.flatnonzero(counts).tolist())
                return counts.astype(np.int32).take(indices)
            distinct = np.unique(values)
            check_alphabet(len(distinct) - 1)  # one may be NaN
            return super().of(distinct.tolist())[np.searchsorted(distinct, values)]
        try:
            return super().of(values.tolist() if isinstance(values, np.ndarray) else values)
        except TypeError:
            raise SweepError("the data is nested too deeply; give a list of symbols, or a list of such lists") from None


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "iloc")


def as_items(data: Any) -> Any:
    """A list or an array, whatever kind of collection `data` is."""
    if isinstance(data, Mapping | Set | bytes | bytearray) or not isinstance(data, Iterable):
        raise SweepError(f"a {type(data).__name__} is not a sequence of symbols; give a path, a list or an array")
    items = data.to_numpy() if hasattr(data, "to_numpy") else data
    if not isinstance(items, np.ndarray):
        return list(items)
    if items.ndim not in (1, 2):
        raise SweepError(f"an array of symbols has 1 or 2 dimensions, not {items.ndim}; give a row for each sequence")
    return items.ravel() if items.shape[1:] == (1,) else items


def read_items(items: Any) -> Stream:
    """One sequence of symbols, or a sequence for each list or row."""
    values = Values()
    if isinstance(items, np.ndarray) and items.ndim == 2:
        numbers, starts = values.of(items.ravel()), np.arange(len(items)) * items.shape[1]
    elif _is_nested(items):
        sequences = [list(item) if isinstance(item, str) else as_items(item) for item in items]
        kinds = {getattr(sequence, "dtype", None) for sequence in sequences}
        are_alike = len(kinds) == 1 and all(type(each) is np.ndarray and each.ndim == 1 for each in sequences)
        numbers = values.of(np.concatenate(sequences) if are_alike else chain.from_iterable(sequences))
        starts = np.cumsum([0, *map(len, sequences)])[:-1]
    else:
        numbers, starts = values.of(items), np.zeros(1, np.int64)
    gaps = np.flatnonzero(numbers == GAP)
    numbers, cuts = take_out(numbers, GAP)
    starts -= np.searchsorted(gaps, starts)
    origin, left_out = Origin(starts, "sequence"), some(len(gaps), "missing value")
    return Stream(values.names, numbers, np.union1d(starts, cuts), origin, None, left_out, values.numeric)


def read_frame(frame: Any, reading: Reading) -> Stream:
    column, by = choose_columns([str(name).strip() for name in frame.columns], reading)
    values, keys = Values(), Numbering()
    numbers, groups = values.of(frame.iloc[:, column].to_numpy()), None
    if by is not None:
        groups = keys.of(frame.iloc[:, by].astype("string").fillna("").tolist())
    rows = np.arange(1, len(frame) + 1)
    return column_stream(values.names, numbers, rows, groups, keys.names)._replace(numeric=values.numeric)


def _is_nested(items: Any) -> bool:
    if isinstance(items, np.ndarray) and items.dtype != object:
        return False
    return any(issubclass(kind, Iterable) and not issubclass(kind, str | bytes) for kind in set(map(type, items)))
