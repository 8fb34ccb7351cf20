"""The `text` format: the words of a book, in lower case."""

import re
import unicodedata
from bisect import bisect_left

import numpy as np

from models.errors import SweepError
from sweep.readers.formats.characters import (
    NEWLINE,
    SPACE,
    character_stream,
    mapped,
    padded,
    single_spaced,
    word_stream,
)
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream, some
from sweep.wording import with_and

APOSTROPHES = "'’‘ʼ＇"
VANISHES, DISCARDED = 0, 1  # in place of a code point
# The start of a book, whose title may wrap, or its end
GUTENBERG_MARK = re.compile(r"\*\*\* ?(?:START OF(?:[^\n*]*\n[^\n*]*\*\*\*[ \t]*(?=\n)|.*)|END OF)")
CREDITS = re.compile(r"\s*(?:Produced|E-?text prepared) by (?:.+\n)+")
SIGN_OFF = re.compile(r"\nEnd of (?:the |this )?Project Gutenberg(?:.+\n){1,3}\s*\Z", re.IGNORECASE)


def read_prose(text: str, reading: Reading) -> Stream:
    body, licence = _without_licences(text)
    missing = reading.missing and tuple(map(_folded, reading.missing))
    ignored = {sign for sign in reading.ignore or () if not sign.isalpha()}  # letters go as in any format

    def kind(char: str) -> int:
        return ord(char) if char in (missing or ()) else VANISHES if char in ignored else letter_or_kind(char)

    points = mapped(padded(_folded(body)), kind)
    others = np.count_nonzero(points <= DISCARDED)
    points[points == DISCARDED] = SPACE
    points = single_spaced(points[points != VANISHES])
    if reading.words:
        stream = word_stream(points, missing or ())
    else:
        stream = character_stream(points, map(_group, reading.glyphs or ()))
    return stream._replace(
        cuts=stream.cuts if reading.lines else stream.cuts[:1],
        circular=not reading.lines and not reading.words,
        left_out=licence + some(others, "non-letter"),
        missing=missing,
    )


def _without_licences(text: str) -> tuple[str, tuple[str, ...]]:
    """What Project Gutenberg puts around its books becomes empty lines, so that the others keep their numbers."""
    marks = list(GUTENBERG_MARK.finditer(text))
    if not marks or "gutenberg" not in text.lower():
        return text, ()
    starts = [mark.end() for mark in marks if "START" in mark[0]]
    parts = ["header"] * bool(starts) + ["licence"] * (len(starts) < len(marks))
    edges = [*(mark.start() for mark in marks), len(text)]
    books = [(start, edges[bisect_left(edges, start)]) for start in starts or [0]]
    if len(books) > 1:  # the credits would stand in the middle of the text
        books, parts = [_without_credits(text, *book) for book in books], [*parts, "credits"]
    body, done = [], 0
    for start, end in books:
        body += ["\n" * text.count("\n", done, start), text[start:end]]
        done = end
    return "".join(body), (f"Project Gutenberg's {with_and(parts)}",)


def _without_credits(text: str, start: int, end: int) -> tuple[int, int]:
    credits = CREDITS.match(text, start, end)
    start = credits.end() if credits else start
    sign_off = SIGN_OFF.search(text, start, end)
    return start, sign_off.start() if sign_off else end


def _folded(text: str) -> str:
    # Lower-casing İ would leave a stray dot, and can make new pairs that compose.
    return unicodedata.normalize("NFC", text.replace("İ", "i").lower())


def letter_or_kind(char: str) -> int:
    category = unicodedata.category(char)
    if char in APOSTROPHES or category == "Cf" or unicodedata.name(char, "").startswith("VARIATION SELECTOR"):
        return VANISHES
    if category[0] in "LM":
        return ord(char)
    if char == "\n":
        return NEWLINE
    return SPACE if char.isspace() else DISCARDED


def _group(group: str) -> str:
    folded = _folded(group)
    if any(letter_or_kind(char) <= SPACE for char in folded):
        raise SweepError(f"--glyphs {group} cannot occur, as --format text keeps only letters; use --format chars")
    return folded
