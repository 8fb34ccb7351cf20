"""Lines of a list that may be no sequences: titles, headers, and labels that hold blanks."""

import numpy as np

from models.arrays import Flags, Integers
from models.errors import SweepError
from sweep.readers.stream import GAP, Stream, listed

LONGEST_LABEL = 3  # words
MOST_TITLES = 5  # lines
FIRST_SYMBOLS = 100_000  # enough to tell a title from the symbols under it
BY_CHANCE = 0.05  # the most probability with which ordinary symbols make a line that gets a note


def check_lines(stream: Stream, lengths: Integers, has_words: bool) -> tuple[str, ...]:
    """Refuse an evident title, and note any other odd line. The stream has a cut at every line."""
    lines = np.flatnonzero(lengths[: np.searchsorted(stream.cuts, np.int32(FIRST_SYMBOLS))])
    if len(lines) < 2:
        return ()
    long_lines = lines[lengths[lines] > 1]
    is_title, may_be_title = _title_signs(stream, lines, lengths[lines], has_words)
    if is_title or may_be_title:
        doubt = f"{_quoted(stream, lines[0], lengths, has_words)} looks like a title or a header"
        as_table = " or give --format table to name its column," if len(long_lines) <= MOST_TITLES < len(lines) else ""
        remedy = f"remove it,{as_table} or give --no-header if it holds symbols"
        if is_title:
            raise SweepError(f"{doubt}; {remedy}")
        return (f"{doubt}, and is read as symbols; {remedy}",)
    if has_words and 0 < 2 * len(long_lines) < len(lines) and lengths[lines].max() <= LONGEST_LABEL:
        line = _quoted(stream, long_lines[0], lengths, has_words)
        return (
            f"{line} is several symbols, so each line is a sequence; if it is one, give --format table --no-header",
        )
    return ()


def _title_signs(stream: Stream, lines: Integers, lengths: Integers, has_words: bool) -> tuple[bool, bool]:
    """Whether the first of these filled lines is evidently a title, and whether it may be one."""
    is_long = lengths > 1
    tops_a_column = bool(is_long.any() and not is_long[MOST_TITLES:].any() and len(lines) > 4 * MOST_TITLES)
    if not has_words:
        return tops_a_column, len(lines) > 2 and _only_opening_has_blanks(stream, lengths[0])
    numbers = stream.numbers[:FIRST_SYMBOLS]
    is_once = np.bincount(numbers - GAP)[numbers - GAP] == 1
    has_a_word = any(len(name) > 1 for name in _names(stream, numbers[: lengths[0]]))
    stands_apart = is_long.any() or lines[1] > lines[0] + 1  # a lone odd word above a column may well be a symbol
    is_title = tops_a_column or (has_a_word and stands_apart and _opens_with_other_words(is_once, lengths))
    return is_title, _is_unlikely(is_once, lengths[0]) and any(len(name) > 1 for name in stream.names)


def _names(stream: Stream, numbers: Integers) -> list[str]:
    return [stream.names[number] for number in numbers[numbers != GAP].tolist()]


def _quoted(stream: Stream, line: int, lengths: Integers, has_words: bool) -> str:
    names = _names(stream, stream.numbers[stream.cuts[line] :][: min(lengths[line], 41)])
    return f"line {line + 1}, {listed([(' ' if has_words else '').join(names)])!r},"


def _opens_with_other_words(is_once: Flags, lengths: Integers) -> bool:
    """Whether the first lines are largely words that never come again, while nearly all the later symbols do."""
    end = 0
    for length in lengths[:MOST_TITLES].tolist():
        unique = is_once[end : end + length].sum()
        if unique < min(length, max(2, length / 2)):
            break
        end += length
    rest = is_once[end:]
    return end > 0 and len(rest) >= 4 and rest.sum() <= (len(rest) + 40) // 50


def _is_unlikely(is_once: Flags, length: int) -> bool:
    """Whether the first line has only symbols that never come again, which the later lines make hard to believe."""
    rest = is_once[length:]
    return len(rest) >= 4 and bool(is_once[:length].all() and rest.mean() ** length < BY_CHANCE)


def _only_opening_has_blanks(stream: Stream, length: int) -> bool:
    if " " not in stream.names:
        return False
    return stream.names.index(" ") not in stream.numbers[length:]
