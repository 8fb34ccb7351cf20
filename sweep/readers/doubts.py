"""What was read as asked, but is perhaps not what the user meant: odd symbols, and odd lines of a list."""

import shlex
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np

from models.arrays import Flags, Integers
from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.stream import GAP, NOT_AVAILABLE, Stream, listed
from sweep.readers.table_columns import FRACTION, Choice, Rows, columns_of

# How other programs and people mark a missing value, in lower case. A sign is too often a true token.
MISSING_WORDS = {"na", "n/a", "#n/a", "nan", "<na>", "n.a.", "null", "missing", "\\n"}
MISSING_SIGNS = {".", "?", "-", "*", "%", "-9", "-99", "-999"}
MOST_LABELS = 1000  # more distinct tokens are a language's words, in which `The` and `the` are no slip
LEAST_UNIQUE = 8  # symbols; fewer may all differ by chance
LEAST_HOT = 0.7  # of the rows of a one-hot array; the others are padding, or were not observed
LONGEST_LABEL = 3  # words
MOST_TITLES = 5  # lines
FIRST_SYMBOLS = 100_000  # enough to tell a title from the symbols under it
BY_CHANCE = 0.05  # the most probability with which ordinary symbols make a line that gets a note


def symbol_notes(stream: Stream, reading: Reading) -> tuple[str, ...]:
    """For a stream whose names are its alphabet."""
    alphabet = stream.names
    if reading.format == "table":
        labels, marks = alphabet, MISSING_WORDS | MISSING_SIGNS
    elif reading.format == "tokens" and len(alphabet) <= MOST_LABELS:
        labels, marks = [name for name in alphabet if len(name) > 1], MISSING_WORDS  # a and A are two syllables
    else:
        return ()
    return alike_note(labels, "symbols") + _missing_note(labels, marks, reading) + _unique_note(labels, stream)


def alike_note(names: Iterable[str], noun: str) -> tuple[str, ...]:
    """A note on the first two of these distinct names that differ only in case, blanks, width or a full stop."""
    first_spelled: dict[str, str] = {}
    for name in names:
        plain = " ".join(normalize("NFKC", name).casefold().split()).rstrip(".\0") or name
        if (first := first_spelled.setdefault(plain, name)) != name:
            remedy = "give --fold-case" if first.casefold() == name.casefold() else "spell them alike"
            return (f"{first!r:.60} and {name!r:.60} are two {noun}; {remedy} if they are one",)
    return ()


def check_not_one_hot(stream: Stream) -> None:
    """Refuse rows of noughts with a single one in each, where there are too many of them to be chance."""
    rows = len(stream.cuts)
    if rows < 3 or sorted(stream.names) != ["0", "1"]:
        return
    widths = np.diff(stream.cuts, append=len(stream.numbers))
    if widths[0] < 2 or (widths != widths[0]).any():
        return
    ones = (stream.numbers == stream.names.index("1")).reshape(rows, -1).sum(axis=1)
    if ones.max() == 1 and ones.sum() >= max(3, LEAST_HOT * rows):
        raise SweepError(
            "each row holds a single 1, as in a one-hot array; give its argmax(axis=1), "
            "or name the format if each row is a sequence: 'tokens' for an array, 'table' for a table"
        )


def status_note(choice: Choice, first_rows: Rows) -> tuple[str, ...]:
    """A log with a row for each event's start and another for its end has every symbol twice."""
    for at, (name, cells) in enumerate(zip(choice.names, columns_of(first_rows), strict=False)):
        spelled = {cell.upper(): cell for cell in cells if cell}
        if spelled.keys() - {"POINT"} == {"START", "STOP"} and at not in {*choice.keys, *choice.symbols}:
            kept = [shlex.quote(f"{name}={spelled[status]}") for status in ("START", "POINT") if status in spelled]
            return (f"each event is read at its start and again at its stop; give --where {' --where '.join(kept)}",)
    return ()


def edge_note(names: Sequence[str], numbers: Integers, rows: Integers) -> tuple[str, ...]:
    """A column's first or last cell may be a second header, a unit or a total, if it alone never comes again."""
    if not 2 * LEAST_UNIQUE <= len(numbers) <= FIRST_SYMBOLS:
        return ()
    counts = np.bincount(numbers - GAP)[1:]
    edges = [at for at in (0, -1) if numbers[at] != GAP and counts[numbers[at]] == 1]
    if not edges or np.count_nonzero(counts == 1) > len(edges):
        return ()
    row, name = rows[edges[0]], listed([names[numbers[edges[0]]]])
    return (f"only row {row} has the symbol {name!r}; remove that row if it is a header, a unit or a total",)


def _missing_note(labels: Sequence[str], marks: set[str], reading: Reading) -> tuple[str, ...]:
    found = [name for name in labels if name.lower() in marks]
    if not found or reading.missing is not None:
        return ()
    defaults = NOT_AVAILABLE if reading.format == "table" else ()  # which --missing would replace
    option = shlex.quote(",".join(dict.fromkeys([*found, *defaults])))
    subject = f"{found[0]} is read as a symbol" if len(found) == 1 else f"{listed(found)} are read as symbols"
    return (f"{subject}; give --missing {option} to read 'not observed'",)


def _unique_note(labels: Sequence[str], stream: Stream) -> tuple[str, ...]:
    """Times, measurements, names and whole sequences hardly ever repeat."""
    places = len(stream.numbers)
    if stream.numeric or 10 * len(labels) < places:
        return ()
    fractions = [name for name in labels if FRACTION.fullmatch(name) and not name.endswith(".0")]
    if len(fractions) >= max(4, places / 10):
        doubted = fractions
    elif len(labels) >= max(LEAST_UNIQUE, 0.9 * places):
        doubted = list(labels)
    else:
        return ()
    examples = listed(doubted[:2])
    return (f"symbols such as {examples} hardly repeat; check --format and --column, and bin any measurements",)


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
