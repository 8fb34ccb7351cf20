"""The `fasta` format: a sequence of residues for each record."""

import re

import numpy as np

from models.arrays import Integers
from models.errors import SweepError
from sweep.readers.characters import NEWLINE, character_stream, code_points, mapped
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream, some
from sweep.readers.text import Origin

HEADER = re.compile(r"\n>[ \t]*(\S*).*")
COMMENT = re.compile(r"\n;.*")
LAYOUT, ALIGNMENT_GAP, FOREIGN = 0, 1, 2  # in place of a code point


def read_fasta(text: str, reading: Reading) -> Stream:
    parts = HEADER.split(COMMENT.sub("\n", "\n" + text))
    bodies, names = parts[::2], [name or str(number) for number, name in enumerate(parts[1::2], 1)]
    if names and bodies[0].strip():
        line = bodies[0].count("\n", 0, len(bodies[0]) - len(bodies[0].lstrip()))
        raise SweepError(f"line {line} comes before the first > header; remove it, or give it a header")
    points, gaps = _residues("\n".join(bodies)[1:])
    # The line that each record starts on, counted from 0
    firsts = np.cumsum([body.count("\n") + 1 for body in bodies[:-1]] or [1]) - 1
    if reading.glyphs:
        stream = character_stream(_unwrapped(points, firsts), [group.upper() for group in reading.glyphs])
        stream = stream._replace(origin=Origin(stream.cuts, "record", names or None))
    else:
        stream = character_stream(points, ())
        stream = stream._replace(cuts=stream.cuts[firsts])
    empty = np.count_nonzero(np.diff(stream.cuts, append=len(stream.numbers)) == 0)
    return stream._replace(cut_names=names or None, left_out=some(gaps, "alignment gap") + some(empty, "empty record"))


def _residues(text: str) -> tuple[Integers, int]:
    """The residues and line ends, and the number of alignment gaps."""
    points = mapped(code_points(text), _residue)
    if (points == FOREIGN).any():
        at = int(np.argmax(points == FOREIGN))
        line = text.count("\n", 0, at) + 1
        raise SweepError(f"line {line} has {text[at]!r}, which is no residue; correct it, or use another --format")
    return points[points >= NEWLINE], int(np.count_nonzero(points == ALIGNMENT_GAP))


def _unwrapped(points: Integers, firsts: Integers) -> Integers:
    """Each record on one line, since a group of residues may span a line end."""
    keep = points != NEWLINE
    keep[np.flatnonzero(~keep)[firsts[1:] - 1]] = True
    return points[keep]


def _residue(char: str) -> int:
    if char in "\n*" or (char.isascii() and char.isalpha()):
        return ord(char.upper())
    return LAYOUT if char.isspace() or char.isdigit() else ALIGNMENT_GAP if char in "-." else FOREIGN
