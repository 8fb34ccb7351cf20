"""The `chars` and `tokens` formats: a sequence on each line, or a symbol on each line."""

import re
from collections.abc import Sequence

import numpy as np

from models.arrays import Integers
from models.errors import SweepError
from sweep.readers.characters import (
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
from sweep.readers.stream import GAP, Numbering, Stream, check_alphabet, is_double_spaced, listed, padding, take_out
from sweep.readers.text import Origin

TOKEN, EMPTY_CELL = ord("x"), ord("?")  # kinds of character, besides SPACE, NEWLINE and each separator
SEPARATORS = ",;\t"
SEPARATOR_HINT = re.compile(r'\A"?sep=.?"?[,;\t]*(?=\n)', re.IGNORECASE)  # a first line meant for Excel
QUOTED_CELL = re.compile(r'"(?<![^,;\t\n]")((?:[^"\n]++|"")*+)"(?![^,;\t\n])')
MOST_TITLES = 5  # lines
FIRST_SYMBOLS = 100_000  # enough to tell a title from the symbols under it


def read_chars(text: str, reading: Reading) -> Stream:
    return _in_sequences(character_stream(code_points(text), reading.glyphs or ()), reading)


def read_tokens(text: str, reading: Reading) -> Stream:
    text = "".join(map(_unquoted, blocks(SEPARATOR_HINT.sub("", text, count=1), "\n")))
    numbering = Numbering()
    parts = [numbering.of([])]
    for block in blocks(text, r"[\s,;]"):
        parts.append(numbering.of(block.replace(",", " ").replace(";", " ").split()))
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
    return ord(char) if char in SEPARATORS or char == "\n" else SPACE if char.isspace() else TOKEN


def _in_sequences(stream: Stream, reading: Reading) -> Stream:
    """From a cut at every line to a cut at every sequence: the same, unless no line has more than one symbol."""
    starts = stream.cuts
    lengths = np.diff(starts, append=np.int32(len(stream.numbers)))
    notes = () if reading.no_header else _check_no_title(stream, lengths, has_words=reading.format == "tokens")
    if reading.join:
        cuts = starts[:1]
    elif lengths.max() > 1:
        cuts = starts
    else:
        cuts = starts[:1] if is_double_spaced(lengths > 0) else np.append(starts[:1], starts[lengths == 0])
    return stream._replace(cuts=cuts, notes=notes)


def _check_no_title(stream: Stream, lengths: Integers, has_words: bool) -> tuple[str, ...]:
    """Refuse opening lines that are unlike all the rest. A single odd word may be a symbol, and gets only a note."""
    lines = np.flatnonzero(lengths[: np.searchsorted(stream.cuts, np.int32(FIRST_SYMBOLS))])
    if len(lines) < 2:
        return ()
    long_lines = np.flatnonzero(lengths[lines] > 1)
    tops_a_column = len(long_lines) > 0 and long_lines[-1] < MOST_TITLES and len(lines) > 4 * MOST_TITLES
    if not tops_a_column and not (has_words and _opens_with_other_words(stream, lines, lengths)):
        return ()
    line = lines[0]
    numbers = stream.numbers[stream.cuts[line] :][: min(lengths[line], 40)]
    opening = listed([(" " if has_words else "").join(stream.names[number] for number in numbers[numbers != GAP])])
    doubt = f"line {line + 1}, {opening!r}, looks like a title or a header"
    remedy = "remove it, or give --format table to name its columns, or --no-header if it holds symbols"
    if len(long_lines) or lines[1] > line + 1:
        raise SweepError(f"{doubt}; {remedy}")
    return (f"{doubt}, and is read as a symbol; {remedy}",)


def _opens_with_other_words(stream: Stream, lines: Integers, lengths: Integers) -> bool:
    """Whether the first lines are mostly words that never come again, while nearly all the later symbols do."""
    numbers = stream.numbers[:FIRST_SYMBOLS]
    is_once = np.bincount(numbers - GAP)[numbers - GAP] == 1
    end = 0
    for length in lengths[lines[:MOST_TITLES]].tolist():
        if 2 * is_once[end : end + length].sum() <= length:
            break
        end += length
    rest = is_once[end:]
    has_a_word = any(len(stream.names[number]) > 1 for number in numbers[:end].tolist() if number != GAP)
    return has_a_word and len(rest) >= 4 and rest.sum() <= (len(rest) + 40) // 50
