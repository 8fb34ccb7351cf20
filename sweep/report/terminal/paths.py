"""A decoded text on standard output: in colour for a terminal, and as a table for a pipe."""

import re
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rich.color import ColorSystem
from rich.style import Style
from rich.text import Text

from models.arrays import Floats, Integers
from models.corpus import CHUNK
from sweep.report.console import STATE_STYLES, glyph, out, say, visible
from sweep.tables.decoded import Decoding, Labelled, columns
from sweep.wording import counted

POSTERIOR_DIGITS = 6
FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?$)['=+\-@ ].")  # ' is here so that the escape can be undone


def show(decoding: Decoding, size: int) -> None:
    if out.is_terminal and decoding.posteriors is None:
        _coloured(decoding, size)
    else:
        _table(decoding)


def _coloured(decoding: Decoding, size: int) -> None:
    """Each line of the source, with its symbols in their states' colours."""
    corpus, places = decoding.encoded.corpus, decoding.text.places()
    styles = [STATE_STYLES[state % len(STATE_STYLES)] for state in range(size)]
    separator = " " if decoding.text.reading.format in ("tokens", "table") else ""
    shown = [glyph(symbol) + separator for symbol in [*corpus.alphabet, None]]
    out.print(Text("  ").join(Text(f"■ state {state}", style) for state, style in enumerate(styles)))
    positions = decoding.encoded.positions(decoding.text)
    starts, lines = np.append(np.searchsorted(positions, places.starts), len(corpus)), places.labels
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


def _cell(label: str) -> str:
    """A label that a spreadsheet takes for text, and never runs."""
    label = visible(label)
    if FORMULA.match(label):
        label = "'" + label
    return '"' + label.replace('"', '""') + '"' if '"' in label else label


def _strings(column: Labelled | Integers | Floats, rows: slice, labels: pa.Array | None) -> pa.Array:
    if labels is not None:
        return labels.take(column[1][rows])
    values = np.asarray(column[rows])
    return pa.array(values.round(POSTERIOR_DIGITS) if values.dtype.kind == "f" else values).cast(pa.string())


def _table(decoding: Decoding) -> None:
    """Tab-separated UTF-8, with a header."""
    found = columns(decoding)
    labels = {
        name: pa.array(map(_cell, column.labels)) for name, column in found.items() if isinstance(column, Labelled)
    }
    sys.stdout.buffer.write(("\t".join(found) + "\n").encode())
    for first in range(0, len(decoding.states), CHUNK):
        cells = [_strings(column, slice(first, first + CHUNK), labels.get(name)) for name, column in found.items()]
        lines = pc.binary_join_element_wise(*cells, "\t")
        sys.stdout.buffer.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
        sys.stdout.buffer.write(b"\n")


def say_skipped(count: int) -> None:
    if count:
        say(f"Passed over {counted(count, 'symbol')} that the model lacks")
