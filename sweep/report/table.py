"""A table as people read it. The terminal and the page each have one function that draws any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple


class Heading(NamedTuple):
    text: str
    is_number: bool  # a column of numbers is aligned on the right, and never wrapped


class Best(str):
    """A cell that is the best of its kind."""

    best = True


@dataclass(frozen=True)
class Table[Content]:
    """Whoever draws it spells out the control characters of its strings. A number that is lacking is an empty cell."""

    headings: Sequence[Heading]
    rows: Sequence[Sequence[Content]]
    caption: str = ""
    spans: Sequence[tuple[str, int]] = ()  # on the page, headings over so many columns each

    def captioned(self, caption: str) -> Table[Content]:
        return replace(self, caption=caption)

    def without_empty_columns(self) -> Table[Content]:
        return self.with_columns([any(column) for column in zip(*self.rows, strict=True)])

    def with_columns(self, is_kept: Sequence[bool]) -> Table[Content]:
        rows = [list(compress(row, is_kept)) for row in self.rows]
        return replace(self, headings=list(compress(self.headings, is_kept)), rows=rows)


def words(*headings: str) -> list[Heading]:
    return [Heading(text, is_number=False) for text in headings]


def numbers(*headings: str) -> list[Heading]:
    return [Heading(text, is_number=True) for text in headings]


def number(value: float | None, form: str) -> str:
    """A cell. A high order's parameters and penalties would run to hundreds of digits."""
    return "" if value is None else format(value, form if abs(value) < 1e9 else ".3g")
