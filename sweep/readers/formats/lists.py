"""The `chars` and `tokens` formats: a sequence on each line, or a symbol on each line."""

import re
from collections.abc import Sequence

import numpy as np

from models.arrays import Integers
from sweep.readers.doubts.odd_lines import check_lines
from sweep.readers.formats.characters import (
    NEWLINE,
    SPACE,
    blocks,
    character_stream,
    code_points,
    mapped,
    substitute,
)
from sweep.readers.in_memory import Values
from sweep.readers.reading import Reading
from sweep.readers.stream import GAP, GLANCE, Numbering, Stream, check_alphabet, is_double_spaced, padding, take_out
from sweep.readers.text import Origin

TOKEN, EMPTY_CELL = ord("x"), ord("?")  # kinds of character, besides SPACE, NEWLINE and each separator
SEPARATORS = ",;\t"
SEPARATOR_HINT = re.compile(r'\A"?sep=.?"?[,;\t]*(?=\n)', re.IGNORECASE)  # a first line meant for Excel
SPACED_OUT = re.compile(r"\S(?:[ \t]+\S){4}")
QUOTED_CELL = re.compile(r'"(?<![^,;\t\n]")((?:[^"\n]++|"")*+)"(?![^,;\t\n])')


def read_chars(text: str, reading: Reading) -> Stream:
    stream = _in_sequences(character_stream(code_points(text), reading.glyphs or ()), reading)
    if SPACED_OUT.search(text, 0, GLANCE) and not re.search(r"\S\S", text[:GLANCE]):
        note = "a blank stands between the characters, and is read as a symbol; give --format tokens if it is none"
        return stream._replace(notes=(*stream.notes, note))
    return stream


def read_tokens(text: str, reading: Reading) -> Stream:
    text = "".join(map(_unquoted, blocks(SEPARATOR_HINT.sub("", text, count=1), "\n")))
    numbering = Numbering()
    parts = [numbering.of([])]
    for block in blocks(text, r"[\s,;]"):
        tokens = block.replace(",", " ").replace(";", " ").split()
        parts.append(numbering.of(tokens, len(tokens)))
        check_alphabet(len(numbering.names))
    numbers = np.concatenate(parts)
    cells, starts = take_out(_cells(text, keeps_empty=not reading.skip_empty), NEWLINE)
    stream = Stream(numbering.names, numbers, starts, Origin(starts))
    if len(cells) > len(numbers):
        with_gaps = np.full(len(cells), GAP, np.int32)
        with_gaps[cells == TOKEN] = numbers
        stream = stream._replace(numbers=with_gaps).without(padding(cells == EMPTY_CELL, starts))
    return _in_sequences(stream, reading)


def read_tabbed(text: str, reading: Reading) -> Stream:
    """Tokens that may hold blanks and commas, with tabs between them: what `sample` writes for such a model."""
    lines = [line.split("\t") if line else [] for line in text.split("\n")]
    numbering, starts = Values(), np.cumsum([0, *map(len, lines)])[:-1]
    numbers = numbering.of(cell for line in lines for cell in line)
    return _in_sequences(Stream(numbering.names, numbers, starts, Origin(starts)), reading)


def separator_for(alphabet: Sequence[str]) -> str:
    """What `sample` writes between these tokens."""
    return "\t" if re.search(r'[\s,;"]', "".join(alphabet)) else " "


def _unquoted(text: str) -> str:
    """Without the quotes that a spreadsheet puts around whole cells."""
    if '""' in text:
        return substitute(QUOTED_CELL, lambda cell: cell.replace('""', '"'), text)
    return "".join(QUOTED_CELL.split(text))


def _cells(text: str, keeps_empty: bool) -> Integers:
    """A TOKEN, EMPTY_CELL or NEWLINE for each that the text has. A cell is empty between two separators of a kind."""
    kinds = mapped(code_points(text), _kind)
    kinds[1:][(kinds[1:] == TOKEN) & (kinds[:-1] == TOKEN)] = SPACE
    kinds = kinds[kinds != SPACE]
    if not any(separator in text for separator in SEPARATORS):
        return kinds
    kept = (kinds == TOKEN) | (kinds == NEWLINE)
    if keeps_empty:
        is_empty = ~kept[1:] & (kinds[1:] == kinds[:-1])
        kinds[1:][is_empty] = EMPTY_CELL
        kept[1:] |= is_empty
    return kinds[kept]


def _kind(char: str) -> int:
    if char in SEPARATORS or char == "\n":
        return ord(char)
    return SPACE if char.isspace() else TOKEN


def _in_sequences(stream: Stream, reading: Reading) -> Stream:
    """From a cut at every line to a cut at every sequence: the same, unless no line has more than one symbol."""
    starts = stream.cuts
    lengths = np.diff(starts, append=np.int32(len(stream.numbers)))
    notes = () if reading.no_header else check_lines(stream, lengths, has_words=reading.format == "tokens")
    if reading.join:
        cuts = starts[:1]
    elif lengths.max() > 1:
        cuts = starts
    else:
        cuts = starts[:1] if is_double_spaced(lengths > 0) else np.append(starts[:1], starts[lengths == 0])
    return stream._replace(cuts=cuts, notes=notes)
