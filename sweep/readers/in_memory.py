"""Symbols that are already in memory: lists, arrays, and pandas columns and frames."""

import math
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from numbers import Integral, Real
from typing import Any
from unicodedata import normalize

import numpy as np

from models.arrays import Integers, looked_up
from models.errors import SweepError
from sweep.readers.column_checks import rows_in_a_glance
from sweep.readers.reading import Reading
from sweep.readers.stream import GAP, Cells, Numbering, Stream, check_alphabet, occurring
from sweep.readers.table_columns import ChosenColumns, choose_columns, numbered
from sweep.readers.table_events import CodedRows, OtherColumns, table_stream
from sweep.readers.text import Origin

FIRST_ROWS, FIRST_CELLS = 200, 20_000  # either is enough to advise on the columns
MASKED = type(np.ma.masked)


class Values(Numbering):
    """Numbers strings and whole numbers. None, NaN, masked values and the empty string are gaps."""

    numeric = True  # until a string is seen

    def spell(self, value: Hashable) -> str:
        if isinstance(value, str):
            self.numeric &= not value
            return normalize("NFC", str(value))
        if isinstance(value, (int, Integral, np.bool_)) or _is_whole(value):
            return str(int(value))  # type: ignore[call-overload]
        pandas = sys.modules.get("pandas")
        if value is None or (pandas and value is pandas.NA) or value != value:
            return ""
        raise SweepError(f"{value!r:.40} cannot be a symbol; give strings or whole numbers, and bin any measurements")

    def of(self, values: Iterable[Hashable], count: int = -1) -> Integers:
        if isinstance(values, np.ndarray) and values.dtype.kind in "iubf" and not np.ma.isMaskedArray(values):
            return self._of_numbers(values)
        try:
            return super().of(values.tolist() if isinstance(values, np.ndarray) else values, count)
        except TypeError:
            raise SweepError("the data is nested too deeply; give a list of symbols, or a list of such lists") from None

    def _of_numbers(self, values: np.ndarray) -> Integers:
        if values.dtype.kind in "iu" and len(values) and values.min() >= 0 and (top := int(values.max())) < len(values):
            used = np.flatnonzero(occurring(values, top + 1))  # small codes, as they mostly come, need no sorting
            check_alphabet(len(used))
            numbers = np.arange(top + 1, dtype=np.int32)
            numbers[used] = super().of(used.tolist())
            return looked_up(numbers, values.astype(np.int32))
        distinct = np.unique(values)
        check_alphabet(len(distinct) - 1)  # one may be NaN
        return super().of(distinct.tolist())[np.searchsorted(distinct, values)]


class Keys(Numbering):
    """Numbers the values of a frame's key column, which may be of any type."""

    def spell(self, value: Hashable) -> str:
        if isinstance(value, float):
            return "" if value != value else str(value).removesuffix(".0")
        if isinstance(value, Decimal) and _is_whole(value):
            return str(int(value))
        return normalize("NFC", str(value).strip())


def _is_whole(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and math.isfinite(value) and value == math.floor(value)


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "iloc")


def as_items(data: Any) -> Any:
    """A list or an array, whatever kind of collection `data` is."""
    if isinstance(data, Mapping | Set | bytes | bytearray) or not isinstance(data, Iterable):
        raise SweepError(f"a {type(data).__name__} is not a sequence of symbols; give a path, a list or an array")
    if hasattr(data, "to_pylist"):  # an Arrow array
        return data.to_pylist()
    items: Any = data
    if getattr(items, "hasnans", False) and not isinstance(items.dtype, np.dtype):
        items = items.astype(object)  # as floats, large integers would round
    items = items.to_numpy() if hasattr(items, "to_numpy") else items
    if not isinstance(items, np.ndarray):
        return list(items)
    if items.ndim not in (1, 2):
        raise SweepError(f"an array of symbols has 1 or 2 dimensions, not {items.ndim}; give a row for each sequence")
    items = items.ravel() if items.shape[1:] == (1,) else items
    return items.tolist() if np.ma.isMaskedArray(items) else items


def is_flat(items: Any) -> bool:
    """Whether the items are the symbols of one sequence."""
    return getattr(items, "ndim", 1) == 1 and not _are_sequences(_kinds(items) - {MASKED})


def read_items(items: Any, reading: Reading, index: Any = None) -> Stream:
    """One sequence of symbols, or a sequence for each list or row. `index` is that of a pandas column."""
    values, kinds = Values(), _kinds(items)
    if MASKED in kinds:  # it is an array itself, and cannot be hashed
        items = [None if item is np.ma.masked else item for item in items]
        kinds = kinds - {MASKED}
    if isinstance(items, np.ndarray) and items.ndim == 2:
        numbers, starts = values.of(items.ravel()), np.arange(len(items)) * items.shape[1]
    elif _are_sequences(kinds):
        sequences = [list(item) if isinstance(item, str) else as_items(item) for item in items]
        dtypes = {getattr(sequence, "dtype", None) for sequence in sequences}
        are_alike = len(dtypes) == 1 and all(type(each) is np.ndarray and each.ndim == 1 for each in sequences)
        numbers = values.of(np.concatenate(sequences) if are_alike else chain.from_iterable(sequences))
        starts = np.cumsum([0, *map(len, sequences)])[:-1]
    else:
        numbers, starts = values.of(items), np.zeros(1, np.int64)
    origin = Origin(starts, "sequence", None, index)
    if index is not None and len(index) != len(starts):
        origin = Origin(np.arange(len(index), dtype=np.int32), "row", None, index)
    return Stream(values.names, numbers, starts[:1] if reading.join else starts, origin, numeric=values.numeric)


def read_frame(frame: Any, reading: Reading) -> Stream:
    names = numbered(frame.shape[1]) if reading.no_header else [str(name).strip() for name in frame.columns]
    choice = choose_columns(names, reading, lambda: _first_rows(frame))

    def first_cells(at: int) -> Cells:
        with suppress(SweepError):
            return _keys(frame.iloc[: rows_in_a_glance(len(names)), at])
        return Cells([], np.empty(0, np.int32))

    return columns_stream({at: frame.iloc[:, at] for at in choice.used}, choice, reading, first_cells, frame.index)


def columns_stream(
    columns: dict[int, Any], choice: ChosenColumns, reading: Reading, first_cells: Callable[[int], Cells], index: Any
) -> Stream:
    """For pandas columns, by their places in the table."""
    values = Values()
    symbols = Cells(values.names, np.column_stack([_numbers(columns[at], values) for at in choice.symbols]))
    others = OtherColumns(1, {at: _as_arrow(columns[at]) for at in choice.values}, first_cells, index)
    rows = np.arange(1, len(symbols.numbers) + 1, dtype=np.int32)
    table = CodedRows(rows, symbols, {at: _keys(columns[at]) for at in choice.keys}, others)
    return table_stream(table, choice, reading)._replace(
        numeric=values.numeric and not (reading.separator or reading.channel)
    )


def _keys(column: Any) -> Cells:
    keys = Keys()
    return Cells(keys.names, _numbers(column, keys))


def _as_arrow(column: Any) -> Any:
    """Numbers and times as they are, and all else as it prints."""
    import pyarrow as pa

    if column.dtype.kind in "iufmM":
        return pa.chunked_array(pa.array(column, from_pandas=True)).combine_chunks()
    keys = _keys(column)
    return pa.array([*keys.names, ""], pa.large_string()).take(keys.numbers % (len(keys.names) + 1))


def _numbers(column: Any, numbering: Numbering) -> Integers:
    try:
        codes, distinct = column.factorize()  # gives −1 for what is missing
    except TypeError, NotImplementedError:
        raise SweepError(f"the column {column.name} holds lists; give it alone, or explode() it into rows") from None
    return np.append(numbering.of(distinct.tolist()), np.int32(GAP))[codes]


def _first_rows(frame: Any) -> list[list[str]]:
    head = frame.head(min(FIRST_ROWS, FIRST_CELLS // (frame.shape[1] + 1) + 1))
    spell = Keys().spell
    return [list(map(spell, row)) for row in np.where(head.isna(), "", head.to_numpy(object)).tolist()]


def _are_sequences(kinds: set[type]) -> bool:
    return any(issubclass(kind, Iterable) and not issubclass(kind, str | bytes) for kind in kinds)


def _kinds(items: Any) -> set[type]:
    """The types of the items, where they are Python's objects."""
    return set() if isinstance(items, np.ndarray) and items.dtype != object else set(map(type, items))
