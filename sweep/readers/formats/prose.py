"""The `text` format: the words of a book, in lower case."""

import re
import unicodedata

import numpy as np

from models.errors import SweepError
from sweep.readers.characters import NEWLINE, SPACE, character_stream, code_points, mapped, padded, single_spaced
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream, some

APOSTROPHES = "'’‘ʼ＇"
VANISHES, DISCARDED = 0, 1  # in place of a code point
GUTENBERG_START = re.compile(r"\*\*\* ?START OF(?:[^\n*]*\n[^\n*]*\*\*\*[ \t]*(?=\n)|.*)")  # a long title wraps
GUTENBERG_END = re.compile(r"\*\*\* ?END OF")
FASTA_RECORD = re.compile(r"\s*>.*\n[A-Za-z]{20,}$", re.MULTILINE)
GLANCE = 10_000  # characters that are enough to suggest another format


def read_prose(text: str, reading: Reading) -> Stream:
    body, licence = _without_licence(text)
    points = mapped(padded(_folded(body)), _kept)
    discarded = points == DISCARDED
    points[discarded] = SPACE
    stream = character_stream(single_spaced(points[points != VANISHES]), map(_group, reading.glyphs))
    omitted = some(np.count_nonzero(discarded), "non-letter")
    return stream._replace(cuts=stream.cuts if reading.lines else stream.cuts[:1], left_out=licence + omitted)


def check_is_prose(text: str) -> None:
    """Refuse a file that is `text` only by default, and evidently something else."""
    if FASTA_RECORD.match(text[:GLANCE]):
        raise SweepError("this looks like FASTA; give --format fasta, or --format text to read its headers as words")
    points = mapped(code_points(text), _kept)
    letters, others = np.count_nonzero(points > SPACE), np.count_nonzero(points == DISCARDED)
    if others > letters:
        lines = text[:GLANCE].strip().splitlines() or [""]
        is_list = any(re.search(r"[\s,;]", line.strip()) for line in lines) or (len(lines) > 1 and len(lines[0]) < 8)
        remedies = ["--format chars for a symbol per character", "--format tokens for separated values"]
        raise SweepError(
            f"--format text keeps only letters, and would throw away {others / (letters + others):.0%} of this; "
            f"give {remedies[is_list]}, or else {remedies[not is_list]}"
        )


def _without_licence(text: str) -> tuple[str, tuple[str, ...]]:
    """Project Gutenberg's header becomes empty lines, so that the others keep their numbers."""
    start = GUTENBERG_START.search(text)
    first = start.end() if start else 0
    end = GUTENBERG_END.search(text, first)
    if not (start or end) or "gutenberg" not in text.lower():
        return text, ()
    body = "\n" * text.count("\n", 0, first) + text[first : end.start() if end else None]
    parts = [part for part, found in (("header", start), ("licence", end)) if found]
    return body, (f"Project Gutenberg's {' and '.join(parts)}",)


def _folded(text: str) -> str:
    # Lower-casing İ would leave a stray dot, and can make new pairs that compose.
    return unicodedata.normalize("NFC", text.replace("İ", "i").lower())


def _kept(char: str) -> int:
    category = unicodedata.category(char)
    if char in APOSTROPHES or category == "Cf" or unicodedata.name(char, "").startswith("VARIATION SELECTOR"):
        return VANISHES
    if category[0] in "LM":
        return ord(char)
    return NEWLINE if char == "\n" else SPACE if char.isspace() else DISCARDED


def _group(group: str) -> str:
    folded = _folded(group)
    if any(_kept(char) <= SPACE for char in folded):
        raise SweepError(f"--glyphs {group} cannot occur, as --format text keeps only letters; use --format chars")
    return folded
