"""The one way to print a table. Rich's tables take far too long over the segments of a genome."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from sweep.report.glyphs import visible
from sweep.report.table import Heading, Table
from sweep.report.terminal.console import out, print_title

BETWEEN = "  "
NARROWEST = 8  # characters, for a column of words that is wrapped


def print_table(table: Table[str | Text]) -> None:
    """Columns are narrowed to the terminal by wrapping, so nothing is ever cut."""
    rows = [[visible(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
    header = [Text(visible(heading.text), "bold") for heading in table.headings]
    widths = _widths(table.headings, header, rows)
    if table.caption:
        print_title(table.caption)
    if any(header):
        out.file.write(_line(header, table.headings, widths))
        out.file.write(("-" if out.options.ascii_only else "─") * _across(widths) + "\n")
    out.file.writelines(_line(row, table.headings, widths) for row in rows)
    out.file.flush()


def is_too_wide(table: Table[str]) -> bool:
    columns = zip((heading.text for heading in table.headings), *table.rows, strict=True)
    return _across([max(map(cell_width, column)) for column in columns]) > out.width


def _across(widths: Sequence[int]) -> int:
    return sum(widths) + len(BETWEEN) * (len(widths) - 1)


def cell_width(cell: str | Text) -> int:
    return cell_len(cell) if isinstance(cell, str) else max(map(cell_len, cell.plain.split("\n")))


def _widths(headings: Sequence[Heading], header: Sequence[Text], rows: Sequence[Sequence[str | Text]]) -> list[int]:
    """What each column needs. While that is too much, the widest gives way, but never by wrapping a number."""
    widths, least = [], []
    for heading, (top, *cells) in zip(headings, zip(header, *rows, strict=True), strict=True):
        widest = max(map(cell_width, cells), default=0)
        widths.append(max(widest, cell_width(top), 1))
        least.append(max(widest if heading.is_number else 0, NARROWEST))
    for _ in range(_across(widths) - out.width):
        if slack := [at for at, width in enumerate(widths) if width > least[at]]:
            widths[max(slack, key=widths.__getitem__)] -= 1
    return widths


def _line(row: Sequence[str | Text], headings: Sequence[Heading], widths: Sequence[int]) -> str:
    """A row, which takes several lines if a cell does."""
    cells = list(map(_padded, row, headings, widths))
    if "\n" not in (line := BETWEEN.join(cells)):
        return line.rstrip() + "\n"
    lines = zip_longest(*(cell.split("\n") for cell in cells))
    filled = ((part or " " * width for part, width in zip(parts, widths, strict=True)) for parts in lines)
    return "".join(BETWEEN.join(parts).rstrip() + "\n" for parts in filled)


def _padded(cell: str | Text, heading: Heading, width: int) -> str:
    """Rich is asked only for styles and wrapping."""
    if isinstance(cell, str) and (room := width - cell_len(cell)) >= 0:
        return " " * room + cell if heading.is_number else cell + " " * room
    with out.capture() as drawn:
        out.print(cell, width=width, justify="right" if heading.is_number else "left", overflow="fold")
    return drawn.get().removesuffix("\n")
