"""Columns of data on standard output: as a table for a terminal, and otherwise as tab-separated UTF-8."""

import re
import sys
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sweep.report.glyphs import visible
from sweep.report.table import Heading, Table
from sweep.report.terminal.console import out
from sweep.report.terminal.tables import print_table
from sweep.tables.decoded import Column, Columns, Labelled, values_of

DIGITS = 6
CELLS = 1 << 22  # spelled at a time
FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?$)['=+\-@ ].")  # ' is here so that the escape can be undone


def show_columns(columns: Columns) -> None:
    if out.is_terminal:
        print_table(_as_table(columns))
    else:
        write_tsv(columns)


def write_tsv(columns: Columns) -> None:
    sys.stdout.buffer.write(("\t".join(columns) + "\n").encode())
    write_rows(columns, _cell)


def write_rows(columns: Columns, spell: Callable[[str], str] = str) -> None:
    """Tab-separated, without a header."""
    for cells in zip(*(_strings(column, CELLS // len(columns), spell) for column in columns.values()), strict=True):
        lines = pc.binary_join_element_wise(*cells, "\t", null_handling="replace")
        sys.stdout.buffer.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
        sys.stdout.buffer.write(b"\n")


def _cell(label: str) -> str:
    """A label that a spreadsheet takes for text, and never runs."""
    label = visible(label)
    if FORMULA.match(label):
        label = "'" + label
    return '"' + label.replace('"', '""') + '"' if '"' in label else label


def _strings(column: Column, rows: int, spell: Callable[[str], str]) -> Iterator[pa.Array]:
    """The cells, so many rows at a time. NaN is null."""
    labels, values = (
        (pa.array(map(spell, column.labels)), column.codes) if isinstance(column, Labelled) else (None, column)
    )
    for first in range(0, len(values), rows):
        part = values[first : first + rows]
        if labels is not None:
            yield labels.take(part)
        else:
            yield pa.array(np.round(part, DIGITS), from_pandas=True).cast(pa.string())


def _as_table(columns: Columns) -> Table[str]:
    headings = [Heading(name, is_number=not isinstance(column, Labelled)) for name, column in columns.items()]
    return Table(headings, list(zip(*(map(_shown, values_of(column)) for column in columns.values()), strict=True)))


def _shown(value: str | float | None) -> str:
    if isinstance(value, str):
        return value
    return "none" if value is None else format(value, f".{DIGITS}f" if isinstance(value, float) else ",")
