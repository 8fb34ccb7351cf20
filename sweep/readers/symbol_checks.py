"""What the symbols and lines show of how they should be read. Clear evidence is an error, and a weaker sign a note."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from string import ascii_lowercase
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from models.arrays import Flags, Integers
from models.channels import channel_of, factors_of
from models.errors import SweepError
from sweep.readers.reading import Reading, as_option
from sweep.readers.stream import GAP, NOT_AVAILABLE, Stream, listed
from sweep.readers.table_columns import FRACTION

# How other programs and people mark a missing value, in lower case. A sign is too often a true token.
MISSING_WORDS = {"na", "n/a", "#n/a", "nan", "<na>", "n.a.", "null", "missing", "\\n"}
MISSING_WORDS |= {"#null!", "#value!", "#div/0!", "#ref!", "#name?", "#num!"}
MISSING_SIGNS = {".", "?", "-", "*", "%", "-9", "-99", "-999", *(f".{letter}" for letter in ascii_lowercase)}
COMMENT = re.compile(r'\n"?([#%\\]|//)[^\n]*')
BETWEEN_WORDS = re.compile(r"(?<=\w)[^\w.']+(?=\w)")
NO_WORD = re.compile(r"-\d+|[^\w\s]+")
MOST_LABELS = 1000  # more distinct tokens are a language's words, in which `The` and `the` are no slip
LEAST_UNIQUE = 8  # symbols; fewer may all differ by chance
LEAST_HOT = 0.7  # of the rows of a one-hot array; the others are padding, or were not observed
LONGEST_LABEL = 3  # words
MOST_TITLES = 5  # lines
FIRST_SYMBOLS = 100_000  # enough for any check
BY_CHANCE = 0.05  # the most probability with which ordinary symbols make a first line that gets a note


class Sign(NamedTuple):
    """That a file is misread."""

    cause: str
    options: str  # to be added to the command
    insisting: str | None = None  # the options that keep the reading as it is. Only clear evidence needs them
    advice: str = ""  # where to add options is not enough

    def note(self) -> str:
        return f"{self.cause}; if that is wrong, {self.advice or f'add {self.options}'}"


def refusal(signs: Sequence[Sign]) -> SweepError:
    """No punctuation touches an option, so that the advice can be pasted."""
    options = " ".join(sign.options for sign in signs if sign.options)
    advice = " ".join([sign.advice for sign in signs if sign.advice] or ["add"])
    insisting = " ".join(dict.fromkeys(str(sign.insisting) for sign in signs))
    causes = ", and ".join(sign.cause for sign in signs)
    return SweepError(f"{causes}; {f'{advice} {options}'.strip()} (or add {insisting} to read it as it stands)")


def check_comments(text: str, reading: Reading) -> None:
    """Refuse lines that open with a sign that no other line has, and hold words that the others mostly lack."""
    if reading.comment is not None or not any(sign in text for sign in "#%\\/"):
        return
    text = "\n" + text
    found = [
        match for match in islice(COMMENT.finditer(text), MOST_LABELS) if len(match[0].strip('\n",;\t ').split()) > 1
    ]
    if not found:
        return
    sign, others = found[0][1], COMMENT.sub("", text[:FIRST_SYMBOLS] if found[0].start() < MOST_LABELS else text)
    words = [word for match in found for word in re.findall(r"[\w.]+", match[0])]
    known = set(re.findall(r"[\w.]+", others[:FIRST_SYMBOLS]))
    if known and 2 * sum(word in known for word in words) < len(words) and not _is_symbol(sign, others):
        opens_blocks = sum(text[match.start() - 1] == "\n" for match in found[1:]) > 1
        breaks = " --gaps break" if opens_blocks and reading.format == "table" and not reading.gaps else ""
        cause = f"lines such as {listed([found[0][0].strip()])!r} look like comments"
        raise refusal([Sign(cause, as_option("comment", sign) + breaks, "--comment ''")])


def _is_symbol(sign: str, text: str) -> bool:
    """Whether it is common enough inside lines to open some by chance."""
    return 10 * text.count(sign) > text.count("\n")


def check_lines(stream: Stream, lengths: Integers, reading: Reading) -> tuple[str, ...]:
    """For a list, with a cut at every line. Refuse an evident title, and note any other odd line."""
    has_words = reading.format == "tokens"
    lines = np.flatnonzero(lengths[: np.searchsorted(stream.cuts, np.int32(FIRST_SYMBOLS))])
    if len(lines) < 2 or reading.no_header:
        return ()
    long_lines = lines[lengths[lines] > 1]
    is_title, may_be_title = _title_signs(stream, lines, lengths[lines], has_words)
    if is_title or may_be_title:
        doubt = f"{_quoted(stream, lines[0], lengths, has_words)} looks like a title or a header"
        remedy = "remove it, give --format table if it names columns, or give --no-header if it holds symbols"
        if is_title:
            raise SweepError(f"{doubt}; {remedy}")
        return (f"{doubt}, and is read as symbols; {remedy}",)
    has_labels = 0 < 2 * len(long_lines) < len(lines) and lengths[lines].max() <= LONGEST_LABEL
    if has_words and has_labels and not reading.separator:
        line = _quoted(stream, long_lines[0], lengths, has_words)
        return (
            f"{line} is several symbols, so each line is a sequence; if it is one, give --format table --no-header",
        )
    return ()


def _title_signs(stream: Stream, lines: Integers, lengths: Integers, has_words: bool) -> tuple[bool, bool]:
    """Whether the first of these filled lines is evidently a title, and whether it may be one."""
    is_long, numbers = lengths > 1, stream.numbers[:FIRST_SYMBOLS]
    tops_a_column = bool(is_long.any() and not is_long[MOST_TITLES:].any() and len(lines) > 4 * MOST_TITLES)
    if not has_words:
        has_blanks = " " in stream.names and stream.names.index(" ") not in stream.numbers[lengths[0] :]
        return tops_a_column, len(lines) > 2 and has_blanks
    is_once = np.bincount(numbers - GAP)[numbers - GAP] == 1
    first, rest = np.split(is_once, lengths[:1])
    has_a_word = any(len(name) > 1 for name in _names(stream, numbers[: lengths[0]]))
    stands_apart = is_long.any() or lines[1] > lines[0] + 1  # a lone odd word above a column may well be a symbol
    is_unlikely = len(rest) >= 4 and first.all() and rest.mean() ** len(first) < BY_CHANCE
    is_title = tops_a_column or (has_a_word and stands_apart and _opens_with_other_words(is_once, lengths))
    return is_title, bool(is_unlikely) and any(len(name) > 1 for name in stream.names)


def _opens_with_other_words(is_once: Flags, lengths: Integers) -> bool:
    """Whether the first lines are largely words that never come again, while nearly all the later symbols do."""
    end = 0
    for length in lengths[:MOST_TITLES].tolist():
        if is_once[end : end + length].sum() < min(length, max(2, length / 2)):
            break
        end += length
    rest = is_once[end:]
    return end > 0 and len(rest) >= 4 and int(rest.sum()) <= round(0.02 * len(rest))


def _names(stream: Stream, numbers: Integers) -> list[str]:
    return [stream.names[number] for number in numbers[numbers != GAP].tolist()]


def _quoted(stream: Stream, line: int, lengths: Integers, has_words: bool) -> str:
    names = _names(stream, stream.numbers[stream.cuts[line] :][: min(lengths[line], 41)])
    return f"line {line + 1}, {listed([(' ' if has_words else '').join(names)])!r},"


def check_line_names(stream: Stream, lengths: Integers, first_line: str) -> None:
    """Refuse tokens that open a line or a few, and come nowhere else, while the other tokens repeat."""
    lines = np.flatnonzero(lengths[: np.searchsorted(stream.cuts, np.int32(FIRST_SYMBOLS))])
    if len(lines) < 4 or 2 * np.count_nonzero(lengths[lines] > 1) <= len(lines):
        return
    numbers = stream.numbers[: stream.cuts[lines[-1]] + lengths[lines[-1]]]
    firsts, rest = numbers[stream.cuts[lines]], np.delete(numbers, stream.cuts[lines])
    are_names = 2 * len(np.unique(firsts)) > len(lines) and np.isin(firsts, rest).mean() < 0.2
    if are_names and 10 * np.count_nonzero(np.bincount(rest - GAP) == 1) <= len(rest):
        cells = re.split(r"[,;\t]", first_line)
        columns = "2 --separator ' '" if len(cells) == 2 and len(cells[1].split()) > 1 else f"2..{lengths.max()}"
        advice = f"in place of --format tokens, give --format table --no-header --column {columns} --by 1"
        cause = f"each line opens with a name of its own, such as {listed(_names(stream, firsts[:1]))!r}"
        raise refusal([Sign(cause, "", "--ignore ''", advice)])


def joining_sign(symbols: Sequence[str]) -> list[Sign]:
    """Where most of these distinct symbols are a few shorter ones, joined by one sign in many orders."""
    symbols = symbols[:MOST_LABELS]
    counts = Counter(sign.strip() for symbol in symbols for sign in set(BETWEEN_WORDS.findall(symbol)))
    for sign in sorted(counts, key=lambda sign: (not sign, -counts[sign]))[:2]:
        paths = [[piece.strip() for piece in symbol.split(sign or None)] for symbol in symbols]
        pieces = Counter(piece for path in paths for piece in path)
        places = Counter(piece for piece, _ in {(piece, at) for path in paths for at, piece in enumerate(path)})
        moving = sum(count for piece, count in pieces.items() if places[piece] > 1)
        are_long = 2 * counts[sign] > len(symbols) > 1 and pieces.total() > 2 * len(symbols)
        if are_long and pieces.total() > 2 * len(pieces) and 2 * moving > pieces.total():
            cause = f"symbols such as {listed([max(symbols[:5], key=len)])!r} look like whole sequences"
            return [Sign(cause, as_option("separator", sign or " "), "--separator ''")]
    return []


def check_tokens(stream: Stream, reading: Reading) -> None:
    """Refuse a sign that stands between all the other tokens, or that with another closes every sequence."""
    numbers = stream.numbers[:FIRST_SYMBOLS]
    commonest = int(np.bincount(numbers).argmax())
    if reading.ignore is not None or len(stream.names) < 3 or not NO_WORD.fullmatch([*stream.names, ""][commonest]):
        return
    bounds = np.unique(np.append(stream.cuts, len(stream.numbers)))
    is_last = np.isin(np.arange(1, len(numbers) + 1), bounds)
    is_sign, last = numbers == commonest, int(numbers[is_last.argmax()])
    closes = last != commonest and NO_WORD.fullmatch([*stream.names, ""][last]) and ((numbers == last) == is_last).all()
    if is_sign.sum() < LEAST_UNIQUE or (is_sign[1:] & is_sign[:-1])[~is_last[:-1]].any():
        return
    if (is_sign[1:] | is_sign[:-1] | is_last[:-1]).all() or (closes and is_sign[:-1][is_last[1:]].all()):
        signs = [stream.names[commonest], *[stream.names[last]] * bool(closes)]
        cause = f"{' and '.join(signs)} {'stand' if closes else 'stands'} between the other symbols"
        raise refusal([Sign(cause, as_option("ignore", ",".join(signs)), "--ignore ''")])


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


def symbol_notes(stream: Stream, reading: Reading) -> tuple[str, ...]:
    """For a stream whose names are its alphabet."""
    alphabet = stream.names
    if stream.channels:
        values = factors_of(tuple(alphabet)).names
        bare = dict.fromkeys(value.removeprefix(f"{channel_of(value, stream.channels)}=") for value in values)
        found = [value for value in bare if value.lower() in MISSING_WORDS | MISSING_SIGNS]
        return alike_note(values, "symbols") + missing_note(found, reading.missing, NOT_AVAILABLE)
    if reading.format == "table":
        labels, marks, defaults = alphabet, MISSING_WORDS | MISSING_SIGNS, list(NOT_AVAILABLE)
    elif reading.format == "tokens" and len(alphabet) <= MOST_LABELS:
        labels, marks, defaults = [name for name in alphabet if len(name) > 1], MISSING_WORDS, []  # a and A are two
    else:
        return ()
    missing = missing_note([name for name in labels if name.lower() in marks], reading.missing, defaults)
    return alike_note(labels, "symbols") + missing + _unique_note(labels, stream)


def alike_note(names: Iterable[str], noun: str) -> tuple[str, ...]:
    """A note on the first two of these distinct names that differ only in case, blanks, width or a full stop."""
    first_spelled: dict[str, str] = {}
    for name in names:
        plain = " ".join(normalize("NFKC", name).casefold().split()).rstrip(".\0") or name
        if (first := first_spelled.setdefault(plain, name)) != name:
            remedy = "give --fold-case" if first.casefold() == name.casefold() else "spell them alike"
            return (f"{first!r:.60} and {name!r:.60} are two {noun}; {remedy} if they are one",)
    return ()


def missing_note(found: Sequence[str], missing: Sequence[str] | None, defaults: Sequence[str] = ()) -> tuple[str, ...]:
    """For the marks of a missing value that were `found` among the symbols. The advice keeps what is unobserved now."""
    if not found or missing == ():
        return ()
    option = shlex.quote(",".join(dict.fromkeys([*found, *(missing or defaults)])))
    subject = f"{found[0]} is read as a symbol" if len(found) == 1 else f"{listed(found)} are read as symbols"
    return (f"{subject}; give --missing {option} to read 'not observed'",)


def _unique_note(labels: Sequence[str], stream: Stream) -> tuple[str, ...]:
    """Times, measurements, names and whole sequences hardly ever repeat."""
    places = len(stream.numbers)
    if stream.numeric or 10 * len(labels) < places:
        return ()
    fractions = [name for name in labels if FRACTION.fullmatch(name) and not name.endswith(".0")]
    if len(fractions) >= max(4, places / 10):
        doubted, remedy = fractions, "bin any measurements"
    elif len(labels) >= max(LEAST_UNIQUE, 0.9 * places):
        doubted, remedy = list(labels), "if each is a whole sequence, give its --separator"
    else:
        return ()
    return (f"symbols such as {listed(doubted[:2])} hardly repeat; check --format and --column, and {remedy}",)


def edge_note(names: Sequence[str], numbers: Integers, rows: Integers) -> tuple[str, ...]:
    """A table's first or last row may be a second header, units or totals, if its symbols alone never come again."""
    if len(numbers) < LEAST_UNIQUE or not 2 * LEAST_UNIQUE <= numbers.size <= FIRST_SYMBOLS:
        return ()
    is_once = np.append(np.bincount(numbers[numbers != GAP], minlength=len(names)) == 1, False)[numbers]
    edges = [at for at in (0, -1) if is_once[at].any() and (is_once[at] == (numbers[at] != GAP)).all()]
    if not edges or is_once.sum() >= 2 * is_once[edges].sum():
        return ()
    row, name = rows[edges[0]], listed([names[numbers[edges[0]].max()]])
    return (f"only row {row} has the symbol {name!r}; remove that row if it is a header, a unit or a total",)
