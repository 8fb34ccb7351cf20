"""What a report is made of. Sections return these values, and the page and the figure files draw them."""

import math
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sweep.report.states import Chip, Profile, StateName
from sweep.report.table import Table

type Spec = dict[str, Any]
type Dataset = dict[str, list[Any]]

STATES, COMPARISON = "states", "all"  # the name of the picker of the state count; the slug of the comparison
HEADING = {"fontSize": 14, "frame": "bounds", "offset": 14}
CAPTION_LETTERS, CAPTION_LETTER = (64, 150), 5.6  # the least and most in a line of a saved caption; pixels for each


@dataclass(frozen=True, eq=False)
class Figure:
    """One use of a chart. Many figures share a chart, and fill in its named datasets and parameters."""

    name: str  # unique within its text, and safe in a file name
    caption: str  # the key to its marks, which a saved figure keeps
    chart: Spec
    data: Mapping[str, Dataset]
    params: Mapping[str, Any] = field(default_factory=dict)
    size: tuple[int, int] | None = None
    _: KW_ONLY
    title: str
    least: int = 0  # the width below which a panel cannot be read; on a narrower screen it scrolls
    margin: int = 66  # the pixels that a panel's axis takes beside it

    @property
    def kind(self) -> str:
        return self.name.partition("-")[0]

    @property
    def has_sequences(self) -> bool:
        """Whether it is a picture of many, of which the reader can pick one."""
        return "picture" in self.data

    @property
    def settings(self) -> Spec:
        size = {"width": self.size[0], "height": self.size[1]} if self.size else {}
        return {"params": [{"name": name, "value": value} for name, value in self.params.items()], **size}

    def heading(self, subject: str) -> Spec:
        """What lets it stand alone, once it is saved."""
        panels = self.chart.get("concat", [self.chart | self.settings])[: self.chart.get("columns", 1)]
        letters = np.clip(sum(panel["width"] for panel in panels) / CAPTION_LETTER, *CAPTION_LETTERS)
        return {"text": f"{subject}: {self.title}", "subtitle": textwrap.wrap(self.caption, int(letters)), **HEADING}

    def spec(self, subject: str) -> Spec:
        """The whole Vega-Lite specification."""
        datasets = {
            name: [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
            for name, columns in self.data.items()
        }
        return self.chart | self.settings | {"title": self.heading(subject), "datasets": datasets}


class Note(NamedTuple):
    text: str
    style: str = "plain"  # or "heading", "lead", "aside", "command" or "warning"


class Link(NamedTuple):
    """To another view of the page."""

    text: str
    choices: Mapping[str, str]  # the pickers' values, and `section`: that of a section or a landmark


class Landmark(NamedTuple):
    """Blocks that a link can lead to."""

    name: str
    blocks: Sequence[Block]


class Folded(NamedTuple):
    """Blocks that are shown once the reader asks for them."""

    title: str
    blocks: Sequence[Block]


class StateKey(NamedTuple):
    """How a state is told from the others."""

    name: StateName
    colour: int  # a place in STATE_COLOURS


class Profiles(NamedTuple):
    title: str
    caption: str
    states: Sequence[StateKey]
    rows: Sequence[Profile]


class StateRow(NamedTuple):
    """Some symbols of one state."""

    state: StateKey
    share: str
    symbols: Sequence[Chip]
    remark: str = ""


class Groups(NamedTuple):
    """A column for each model, and a row for each state."""

    caption: str
    columns: Mapping[str, Sequence[StateRow]]


class Span(NamedTuple):
    text: str
    state: int | None  # None between sequences, and for a run of gaps in several states


class Passage(NamedTuple):
    caption: str
    lines: Sequence[Sequence[Span]]
    states: Sequence[StateKey] = ()


class Picker(NamedTuple):
    name: str
    label: str
    options: Mapping[str, str]  # value: label
    chosen: str
    starred: Collection[str] = ()


class When(NamedTuple):
    """Blocks that are shown while each named picker has the given value."""

    picked: Mapping[str, str]
    blocks: Sequence[Block]


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Beside(NamedTuple):
    """Columns, as many abreast as there is room for."""

    columns: Sequence[Sequence[Block]]
    style: str = "tables"  # or "answer"


Nest = When | Section | Landmark | Folded
Block = Figure | Note | Link | Table[str] | Profiles | Groups | Passage | Picker | Beside | Nest


class Chapter(NamedTuple):
    """What the page shows at one time: all that it says of one text, or the comparison of several."""

    title: str
    slug: str
    answer: list[Block]
    picker: Picker | None  # of the state count
    sections: list[Section]

    @property
    def figures(self) -> dict[str, Figure]:
        """By the stems of their files."""
        return {self.stem(figure): figure for figure in figures_in([*self.answer, *self.sections])}

    def stem(self, figure: Figure) -> str:
        return figure.name if self.slug == COMPARISON else f"{self.slug}-{figure.name}"


def figures_in(blocks: Iterable[Block]) -> Iterator[Figure]:
    for block in blocks:
        if isinstance(block, Figure):
            yield block
        elif isinstance(block, Nest):
            yield from figures_in(block.blocks)


def folded_unless(is_wanted: bool, title: str, blocks: Sequence[Block]) -> list[Block]:
    return list(blocks) if is_wanted or not blocks else [Folded(title, blocks)]


def columns_of(rows: Sequence[Mapping[str, Any]], digits: int = 8) -> Dataset:
    """Rows as columns, which take less room in the page."""
    return {name: [rounded(row[name], digits) for row in rows] for name in (rows[0] if rows else ())}


def rounded(value: Any, digits: int) -> Any:
    """A float to so many significant digits, or None where JSON has no such number."""
    if not isinstance(value, float):
        return value
    return float(f"{value:.{digits}g}") if math.isfinite(value) else None


def thinned[Item](items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, evenly spaced, with the first and the last."""
    return [items[at] for at in np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(int)]
