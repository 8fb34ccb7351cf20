"""The two output streams, on which users' text stays text."""

import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

# Markup is off: style with `rich.text.Text` objects, and pass anything a user wrote through `visible`.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

# From the 256-colour palette, near Okabe and Ito's colours for colour-blind readers, and then the same underlined.
_COLOURS = [f"color({number})" for number in (32, 214, 35, 175, 166, 117, 142, 245)]
STATE_STYLES = [*_COLOURS, *(f"underline {colour}" for colour in _COLOURS)]
GAP = "·"  # an unobserved symbol
WIDEST_CELL = 16  # characters: a longer name of a state is cut


def visible(text: str) -> str:
    """`text` with its control and invisible characters spelled out, so that none acts on a terminal."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def glyph(symbol: str | None) -> str:
    """One symbol as people are shown it. None is an unobserved one."""
    if symbol is None:
        return GAP
    return "␣" if symbol == " " else visible(symbol)


def glyphs(symbols: Iterable[str | None]) -> str:
    return " ".join(map(glyph, symbols))


def say(message: str) -> None:
    """One line on standard error, never wrapped."""
    err.print(visible(message), soft_wrap=True)


def print_sentences(*sentences: str) -> None:
    """Each on a line of its own. A terminal would wrap them inside a word, and a pipe's reader wants them whole."""
    for sentence in sentences:
        out.print(sentence, soft_wrap=not out.is_terminal)


def print_command(command: str) -> None:
    """On one line, to be pasted. Where the program is not on the path, it is named as it was started."""
    program, _, arguments = command.partition(" ")
    if not shutil.which(program) and Path(started := sys.argv[0]).stem in (program, "cli"):
        python = "python" if shutil.which("python") == sys.executable else sys.executable
        program = shlex.join([python, started] if started.endswith(".py") else [started])
    out.print(f"  {visible(program)} {arguments}", style="bold", soft_wrap=True)


def new_table(title: str, *headings: str) -> Table:
    """With a column of numbers for each heading."""
    table = Table(
        title=Text(f"\n{visible(title)}", "bold"),
        title_justify="left",
        min_width=min(len(title), out.width),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
        collapse_padding=True,
    )
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True, max_width=WIDEST_CELL)
    return table
