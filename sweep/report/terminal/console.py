"""The two output streams, on which users' text stays text."""

import shlex
import shutil
import sys
from pathlib import Path

from rich.console import Console

from sweep import silence
from sweep.report.glyphs import visible

# Markup is off: style with `rich.text.Text` objects, and pass anything a user wrote through `visible`.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

# From the 256-colour palette, near Okabe and Ito's colours for colour-blind readers, and then the same underlined.
_COLOURS = [f"color({number})" for number in (32, 214, 35, 175, 166, 117, 142, 245)]
_STATE_STYLES = [*_COLOURS, *(f"underline {colour}" for colour in _COLOURS)]


def say(message: str) -> None:
    silence.broken()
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


def print_title(title: str) -> None:
    out.print(f"\n{visible(title)}", style="bold")


def state_style(state: int) -> str:
    return _STATE_STYLES[state % len(_STATE_STYLES)]
