"""The `chars` and `tokens` formats: a sequence on each line, or a symbol on each line."""

import re

import numpy as np

from sweep.readers.characters import NEWLINE, SPACE, blocks, character_stream, code_points, mapped, substitute
from sweep.readers.reading import Reading
from sweep.readers.stream import Numbering, Stream, check_alphabet, line_cuts, take_out
from sweep.readers.text import Origin

TOKEN = ord("x")
SEPARATOR_HINT = re.compile(r'\A"?sep=.?"?[,;\t]*(?=\n)', re.IGNORECASE)  # a first line meant for Excel
QUOTED_CELL = re.compile(r'"(?<![^,;\t\n]")((?:[^"\n]++|"")*+)"(?![^,;\t\n])')


def read_chars(text: str, reading: Reading) -> Stream:
    stream = character_stream(code_points(text), reading.glyphs)
    return stream._replace(cuts=line_cuts(stream.cuts, len(stream.numbers)))


def read_tokens(text: str, reading: Reading) -> Stream:
    text = SEPARATOR_HINT.sub("", text, count=1)
    text = "".join(map(_unquoted, blocks(text, "\n"))).replace(",", " ").replace(";", " ")
    numbering = Numbering()
    parts = [numbering.of([])]
    for block in blocks(text, r"\s"):
        parts.append(numbering.of(block.split()))
        check_alphabet(len(numbering.names))
    numbers = np.concatenate(parts)
    kinds = mapped(code_points(text), lambda char: NEWLINE if char == "\n" else SPACE if char.isspace() else TOKEN)
    kinds[1:][(kinds[1:] == TOKEN) & (kinds[:-1] == TOKEN)] = SPACE
    _, starts = take_out(kinds[kinds != SPACE], NEWLINE)
    return Stream(numbering.names, numbers, line_cuts(starts, len(numbers)), Origin(starts))


def _unquoted(text: str) -> str:
    """Without the quotes that a spreadsheet puts around whole cells."""
    if '""' in text:
        return substitute(QUOTED_CELL, lambda cell: cell.replace('""', '"'), text)
    return "".join(QUOTED_CELL.split(text))
