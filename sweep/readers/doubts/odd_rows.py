"""Rows of a table that may be no events, the same event again, or out of step; and columns that may be no times."""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from models.arrays import Integers
from sweep.readers.doubts.odd_lines import FIRST_SYMBOLS
from sweep.readers.doubts.odd_symbols import LEAST_UNIQUE
from sweep.readers.stream import GAP, listed
from sweep.readers.table_columns import ChosenColumns, Rows, columns_of, kind_of

MOST_COPIES = 4  # rows for one event
TIME = re.compile(r"(t|time|timestamp|date|year|month|week|day|visit|wave|step|frame|onset)(\s*\(.*\))?", re.IGNORECASE)
PLAIN_NUMBER, ISO_DATE = re.compile(r"-?\d+(\.\d+)?"), re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:[\d:.]+)?")
REGULAR = 0.6  # the share of steps that are the shortest, where times keep to a schedule


def layout_notes(choice: ChosenColumns, first_rows: Rows) -> tuple[str, ...]:
    """Where the first rows show that the chosen columns are not simply a symbol for each time."""
    columns = columns_of([choice.names, *first_rows])
    columns = [column[1:] for column in columns[: len(choice.names)]]
    if len(choice.symbols) > 1:
        return _range_note([choice.names[at] for at in choice.symbols], [columns[at] for at in choice.symbols])
    others = {choice.names[at]: cells for at, cells in enumerate(columns) if at not in {*choice.keys, *choice.symbols}}
    return _status_note(others) or _copies_note(columns[choice.symbols[0]], others) or _time_note(choice, columns)


def point_note(column: str, values: Sequence[str], kept: Sequence[str]) -> tuple[str, ...]:
    """An event that takes no time has no start, so to keep only the starts is to lose it."""
    points = [value for value in values if value.upper() == "POINT"]
    if points and [value.upper() for value in kept] == ["START"]:
        return (f"events that take no time are left out; to keep them, add {_where(column, points[0])}",)
    return ()


def edge_note(names: Sequence[str], numbers: Integers, rows: Integers) -> tuple[str, ...]:
    """The first or last row may be a second header, units or totals, if its symbols alone never come again."""
    if len(numbers) < LEAST_UNIQUE or not 2 * LEAST_UNIQUE <= numbers.size <= FIRST_SYMBOLS:
        return ()
    is_once = np.append(np.bincount(numbers[numbers != GAP], minlength=len(names)) == 1, False)[numbers]
    edges = [at for at in (0, -1) if is_once[at].any() and (is_once[at] == (numbers[at] != GAP)).all()]
    if not edges or is_once.sum() >= 2 * is_once[edges].sum():
        return ()
    row, name = rows[edges[0]], listed([names[numbers[edges[0]].max()]])
    return (f"only row {row} has the symbol {name!r}; remove that row if it is a header, a unit or a total",)


def _where(column: str, value: str) -> str:
    return f"--where {shlex.quote(f'{column}={value}')}"


def _status_note(others: dict[str, list[str]]) -> tuple[str, ...]:
    """A log with a row for each event's start and another for its end has every symbol twice."""
    for name, cells in others.items():
        spelled = {cell.upper(): cell for cell in cells if cell}
        if spelled.keys() - {"POINT"} == {"START", "STOP"}:
            kept = [_where(name, spelled[status]) for status in ("START", "POINT") if status in spelled]
            return (f"each event is read at its start and again at its stop; give {' '.join(kept)}",)
    return ()


def _copies_note(symbols: list[str], others: dict[str, list[str]]) -> tuple[str, ...]:
    """Each event may have a row for each view, channel or observer, whose column then goes round and round."""
    for name, cells in others.items():
        copies = len(set(cells))
        if name and 1 < copies <= MOST_COPIES and cells[copies:] == cells[:-copies]:
            events = symbols[::copies]
            repeated = [symbol for symbol in events for _ in range(copies)]
            if len(events) >= LEAST_UNIQUE and len(set(events)) > 1 and repeated[: len(symbols)] == symbols:
                return (f"each event is read {copies} times, once for each {name}; give {_where(name, cells[0])}",)
    return ()


def _time_note(choice: ChosenColumns, columns: Rows) -> tuple[str, ...]:
    """Each row is the next step, whatever a column of times says. With several such columns, any may go round."""
    clocks = [at for at, name in enumerate(choice.names) if TIME.fullmatch(name) and at not in choice.keys]
    if len(clocks) != 1 or clocks == choice.symbols:
        return ()
    name = choice.names[clocks[0]]
    steps = _steps(columns[clocks[0]], [columns[at] for at in choice.keys])
    if any(later < earlier for earlier, later in steps):
        return (f"{name} goes back within a sequence; sort the rows by it, or add a --by for what starts it again",)
    if not choice.where and _skip_some([later - earlier for earlier, later in steps if isinstance(later, float)]):
        return (f"{name} skips steps, which are not counted; to count one, give it a row with an empty symbol",)
    return ()


def _steps(cells: Sequence[str], keys: Rows) -> list[tuple[Any, Any]]:
    """Each time, after the one before it that has the same keys. None, unless all are numbers or all are dates."""
    are_numbers = all(map(PLAIN_NUMBER.fullmatch, filter(None, cells)))
    if not are_numbers and not all(map(ISO_DATE.fullmatch, filter(None, cells))):
        return []
    times: dict[tuple[str, ...], list[Any]] = {}
    for cell, *key in zip(cells, *keys, strict=True):
        if cell:
            times.setdefault(tuple(key), []).append(float(cell) if are_numbers else cell)
    return [step for own in times.values() for step in pairwise(own)]


def _skip_some(steps: list[float]) -> bool:
    """Whether most are of one length, and the others are multiples of it."""
    if len(steps) < LEAST_UNIQUE or not min(steps):
        return False
    multiples = np.round(np.divide(steps, min(steps)), 3)
    return bool((multiples % 1 == 0).all() and REGULAR <= np.mean(multiples == 1) < 1)


def _range_note(names: list[str], columns: Rows) -> tuple[str, ...]:
    """A range takes all that stands between its ends, in the table's order."""
    kind = kind_of(names[0])
    if kind != kind_of(names[-1]) or "0" not in kind:
        return ()
    times = [name for name in names if kind_of(name) == kind]
    in_order = sorted(times, key=lambda name: list(map(int, re.findall(r"\d+", name))))
    remedy = f"name the columns in their order, as in --column {shlex.quote(','.join(in_order))}"
    symbols = {cell for name, cells in zip(names, columns, strict=True) if kind_of(name) == kind for cell in cells}
    for name, cells in zip(names, columns, strict=True):
        if any(cells) and not symbols.intersection(filter(None, cells)):
            return (f"the column {name} is read too, and has other values; to leave it out, {remedy}",)
    if times == sorted(times) != in_order:
        return (f"the columns are in alphabetical order, not in that of their numbers; {remedy}",)
    return ()
