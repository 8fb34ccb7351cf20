"""What a report is made of. Sections return these values, and the page and the figure files draw them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

Item = TypeVar("Item")
Spec = dict[str, Any]
Columns = dict[str, list[Any]]


@dataclass(frozen=True, eq=False)
class Figure:
    """One use of a chart. Many figures share a chart, and fill in its named datasets and parameters."""

    name: str  # unique within its text, and safe in a file name
    caption: str
    chart: Spec
    data: Mapping[str, Columns]
    params: Mapping[str, Any] = field(default_factory=dict)
    size: tuple[int, int] | None = None

    @property
    def settings(self) -> Spec:
        size = {"width": self.size[0], "height": self.size[1]} if self.size else {}
        return {"params": [{"name": name, "value": value} for name, value in self.params.items()], **size}

    @property
    def spec(self) -> Spec:
        """The whole Vega-Lite specification."""
        datasets = {
            name: [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
            for name, columns in self.data.items()
        }
        return self.chart | self.settings | {"datasets": datasets}


class Note(NamedTuple):
    text: str
    style: str = "plain"  # or "warning" or "heading"


class Best(str):
    """A table cell that is the best of its kind."""

    best = True


class Table(NamedTuple):
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    spans: Sequence[tuple[str, int]] = ()  # headings over several columns each
    words: int = 1  # how many columns, from the left, are not numbers


class Group(NamedTuple):
    """The commonest symbols of one state."""

    state: str
    symbols: Sequence[tuple[str, bool]]  # each label, and whether it is marked
    more: int
    share: float
    likeliest: Sequence[str]  # what it emits most, where it is the main source of no symbol


class Groups(NamedTuple):
    """A column for each model, and a row for each state."""

    caption: str
    columns: Mapping[str, Sequence[Group]]


class Span(NamedTuple):
    text: str
    state: int | None  # None between sequences, and for a run of gaps in several states


class Passage(NamedTuple):
    caption: str
    lines: Sequence[Sequence[Span]]
    states: Sequence[str] = ()  # their names


class Picker(NamedTuple):
    name: str
    label: str
    options: Mapping[str, str]  # value: label
    chosen: str


class When(NamedTuple):
    """Blocks that are shown while each named picker has the given value."""

    picked: Mapping[str, str]
    blocks: Sequence["Block"]


class Section(NamedTuple):
    title: str
    blocks: Sequence["Block"]


Block = Figure | Note | Table | Groups | Passage | Picker | When | Section


def figures_in(blocks: Iterable[Block]) -> Iterator[Figure]:
    for block in blocks:
        if isinstance(block, Figure):
            yield block
        elif isinstance(block, When | Section):
            yield from figures_in(block.blocks)


def columns_of(rows: Sequence[Mapping[str, Any]], digits: int = 8) -> Columns:
    """Rows as columns, which take less room in the page."""
    return {name: [rounded(row[name], digits) for row in rows] for name in (rows[0] if rows else ())}


def rounded(value: Any, digits: int) -> Any:
    """A float to so many significant digits, or None where JSON has no such number."""
    if not isinstance(value, float):
        return value
    return float(f"{value:.{digits}g}") if math.isfinite(value) else None


def thinned(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, evenly spaced, with the first and the last."""
    return [items[at] for at in np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(int)]
