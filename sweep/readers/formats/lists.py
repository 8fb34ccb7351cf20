"""The `chars` and `tokens` formats: a sequence on each line, or a symbol on each line."""

import re
from collections.abc import Sequence

import numpy as np

from models.arrays import Integers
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
from sweep.readers.stream import (
    GAP,
    GLANCE,
    Numbering,
    Stream,
    check_alphabet,
    cut_at,
    is_double_spaced,
    padding,
    some,
    take_out,
)
from sweep.readers.symbol_checks import check_comments, check_line_names, check_lines
from sweep.readers.text import Origin

TOKEN, EMPTY_CELL = ord("x"), ord("?")  # kinds of character, besides SPACE, NEWLINE and each separator
SEPARATORS = ",;\t"
SEPARATOR_HINT = re.compile(r'\A"?sep=.?"?[,;\t]*(?=\n)', re.IGNORECASE)  # a first line meant for Excel
SPACED_OUT = re.compile(r"\S(?:[ \t]+\S){4}")
QUOTED_CELL = re.compile(r'"(?<![^,;\t\n]")((?:[^"\n]++|"")*+)"(?![^,;\t\n])')


def read_chars(text: str, reading: Reading) -> Stream:
    check_comments(text, reading)
    stream = _in_sequences(character_stream(code_points(text), reading.glyphs or ()), reading)
    if SPACED_OUT.search(text, 0, GLANCE) and not re.search(r"\S\S", text[:GLANCE]):
        note = "a blank stands between the characters, and is read as a symbol; give --format tokens if it is none"
        return stream._replace(notes=(*stream.notes, note))
    return stream


def read_tokens(text: str, reading: Reading) -> Stream:
    check_comments(text, reading)
    stream = _cut_at(text, reading.separator) if reading.separator else _cut_as_usual(text)
    is_gap = stream.numbers == GAP
    if is_gap.any():
        stream = stream.without(np.flatnonzero(is_gap) if reading.skip_empty else padding(is_gap, stream.cuts))
    sequences = _in_sequences(stream, reading)
    if reading.ignore is None and not reading.separator and not sequences.notes:
        check_line_names(stream, _lengths(stream), text[:GLANCE].strip().partition("\n")[0])
    return sequences


def _cut_at(text: str, separator: str) -> Stream:
    pieces, lengths = cut_at(text.split("\n"), separator)
    starts = (np.cumsum(lengths) - lengths).astype(np.int32)
    left_out = some(separator != " " and text.count(separator), "separator")
    return Stream(*pieces, starts, Origin(starts), left_out=left_out)


def _cut_as_usual(text: str) -> Stream:
    """At blanks, commas and semicolons."""
    text = "".join(map(_unquoted, blocks(SEPARATOR_HINT.sub("", text, count=1), "\n")))
    numbering = Numbering()
    parts = [numbering.of([])]
    for block in blocks(text, r"[\s,;]"):
        tokens = block.replace(",", " ").replace(";", " ").split()
        parts.append(numbering.of(tokens, len(tokens)))
        check_alphabet(len(numbering.names))
    numbers = np.concatenate(parts)
    cells, starts = take_out(_cells(text), NEWLINE)
    if len(cells) > len(numbers):
        numbers, observed = np.full(len(cells), GAP, np.int32), numbers
        numbers[cells == TOKEN] = observed
    left_out = some(text.count(","), "comma") + some(text.count(";"), "semicolon")
    return Stream(numbering.names, numbers, starts, Origin(starts), left_out=left_out)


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


def _cells(text: str) -> Integers:
    """A TOKEN, EMPTY_CELL or NEWLINE for each that the text has. A cell is empty between two separators of a kind."""
    kinds = mapped(code_points(text), _kind)
    kinds[1:][(kinds[1:] == TOKEN) & (kinds[:-1] == TOKEN)] = SPACE
    kinds = kinds[kinds != SPACE]
    if not any(separator in text for separator in SEPARATORS):
        return kinds
    kept = (kinds == TOKEN) | (kinds == NEWLINE)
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
    starts, lengths = stream.cuts, _lengths(stream)
    notes = check_lines(stream, lengths, reading)
    if reading.join:
        cuts = starts[:1]
    elif lengths.max() > 1:
        cuts = starts
    else:
        cuts = starts[:1] if is_double_spaced(lengths > 0) else np.append(starts[:1], starts[lengths == 0])
    empty = np.count_nonzero(lengths[:-1] == 0)  # what follows the last line end is no line
    return stream._replace(cuts=cuts, notes=notes, left_out=stream.left_out + some(empty, "empty line"))


def _lengths(stream: Stream) -> Integers:
    return np.diff(stream.cuts, append=np.int32(len(stream.numbers)))
