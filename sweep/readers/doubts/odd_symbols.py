"""Symbols that may be none: marks of a missing value, slips of spelling, measurements, and one-hot rows."""

import shlex
from collections.abc import Iterable, Sequence
from string import ascii_lowercase
from unicodedata import normalize

import numpy as np

from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.stream import NOT_AVAILABLE, Stream, listed
from sweep.readers.table_columns import FRACTION

# How other programs and people mark a missing value, in lower case. A sign is too often a true token.
MISSING_WORDS = {"na", "n/a", "#n/a", "nan", "<na>", "n.a.", "null", "missing", "\\n"}
MISSING_WORDS |= {"#null!", "#value!", "#div/0!", "#ref!", "#name?", "#num!"}  # SPSS's, and a spreadsheet's failures
MISSING_SIGNS = {".", "?", "-", "*", "%", "-9", "-99", "-999", *(f".{letter}" for letter in ascii_lowercase)}
MOST_LABELS = 1000  # more distinct tokens are a language's words, in which `The` and `the` are no slip
LEAST_UNIQUE = 8  # symbols; fewer may all differ by chance
LEAST_HOT = 0.7  # of the rows of a one-hot array; the others are padding, or were not observed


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


def unmatched_note(names: Sequence[str], reading: Reading) -> tuple[str, ...]:
    """Where --missing names nothing that was read. A list that is made for many files may well name more."""
    spell = str.casefold if reading.fold_case else str
    if not reading.missing or not set(map(spell, reading.missing)).isdisjoint(map(spell, names)):
        return ()
    return (f"--missing {listed(reading.missing)} matches no symbol here; check its spelling and case",)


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


def _missing_note(labels: Sequence[str], marks: set[str], reading: Reading) -> tuple[str, ...]:
    defaults = NOT_AVAILABLE if reading.format == "table" else ()
    return missing_note([name for name in labels if name.lower() in marks], reading.missing, defaults)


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
        doubted = list(labels)
        remedy = "if each is a whole sequence, save them alone, one on each line"
    else:
        return ()
    examples = listed(doubted[:2])
    return (f"symbols such as {examples} hardly repeat; check --format and --column, and {remedy}",)
