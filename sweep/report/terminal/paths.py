"""A decoded text on standard output: in colour for a terminal, and as a table for a pipe."""

import sys

import numpy as np
from rich.color import ColorSystem
from rich.style import Style
from rich.text import Text

from sweep.report.glyphs import glyph, visible
from sweep.report.terminal.columns import show_columns, write_rows, write_tsv
from sweep.report.terminal.console import out, say, state_style
from sweep.tables.decoded import Decoding, columns
from sweep.tables.segments import bed_of, segments_of


def show(decoding: Decoding, size: int) -> None:
    if out.is_terminal and decoding.posteriors is None:
        _coloured(decoding, size)
    else:
        write_tsv(columns(decoding))


def show_segments(decoding: Decoding) -> None:
    show_columns(segments_of(decoding))


def write_bed(decoding: Decoding) -> None:
    bed = bed_of(decoding)
    for note in bed.notes:
        say(f"Note: {note}")
    write_rows(bed.columns)


def _coloured(decoding: Decoding, size: int) -> None:
    """Each line of the source, with its symbols in their states' colours."""
    corpus, places = decoding.encoded.corpus, decoding.text.places()
    styles = list(map(state_style, range(size)))
    separator = " " if decoding.text.reading.format in ("tokens", "table") else ""
    shown = [glyph(symbol) + separator for symbol in [*corpus.alphabet, None]]
    names = map(glyph, decoding.names or [f"state {state}" for state in range(size)])
    out.print(Text("  ").join(Text(f"■ {name}", style) for name, style in zip(names, styles, strict=True)))
    positions = decoding.encoded.positions(decoding.text)
    starts = np.append(np.searchsorted(positions, places.starts), len(corpus))
    lines = places.labels
    if len(lines) * 2 > len(corpus):  # about a symbol to a line: run them together
        starts, lines = corpus.bounds, lines[np.searchsorted(starts, corpus.bounds[:-1], side="right") - 1]
    labels = list(map(str, lines))
    width = max(map(len, labels))
    # Rich takes far too long over a styled span for each symbol, so it gives only the escape codes.
    painted = [np.array([_painted(symbol, style) for symbol in shown], object) for style in styles]
    for label, first, last in zip(labels, starts[:-1], starts[1:], strict=True):
        cells = (
            painted[state][code]
            for state, code in zip(decoding.states[first:last], corpus.codes[first:last], strict=True)
        )
        sys.stdout.write(f"{visible(label):>{width}}  {''.join(cells)}\n")


def _painted(text: str, style: str) -> str:
    return Style.parse(style).render(text, color_system=None if out.no_color else ColorSystem.EIGHT_BIT)
