"""The `fasta` format, and the residues that every format of biological sequences shares."""

import re

import numpy as np

from models.arrays import Integers
from models.errors import SweepError
from sweep.readers.formats.characters import NEWLINE, character_stream, code_points, distinct, mapped
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream, some
from sweep.readers.symbol_checks import missing_note
from sweep.readers.text import Origin

HEADER = re.compile(r"\n>[ \t]*(\S*).*")
COMMENT = re.compile(r"\n[;#].*")
BARE_RESIDUES = re.compile(r"^[ \t]*[A-Za-z*]+[ \t]*$", re.MULTILINE)
LAYOUT, ALIGNMENT_GAP, FOREIGN = 0, 1, 2  # in place of a code point
BASES, AMBIGUOUS_BASES, UNKNOWN_AMINO_ACID = b"ACGTUN", "BDHKMNRSVWXY", "X"
LEAST_BASES = 0.9  # of the residues, in DNA and RNA that has other letters than ambiguity codes
ENOUGH_RESIDUES = 100_000  # to tell DNA from protein


def read_fasta(text: str, reading: Reading) -> Stream:
    text, comments = COMMENT.subn("\n", "\n" + text)
    parts = HEADER.split(text)
    bodies = parts[::2]
    names = [name or str(number) for number, name in enumerate(parts[1::2], 1)]
    titles = 0
    if names:
        if stray := BARE_RESIDUES.search(bodies[0]):
            line = bodies[0].count("\n", 0, stray.start())
            raise SweepError(f"line {line} comes before the first > header; remove it, or give it a header")
        titles = sum(bool(line.strip()) for line in bodies[0].split("\n"))
        bodies[0] = "\n" * bodies[0].count("\n")
    # The line that each record starts on, counted from 0
    firsts = np.cumsum([body.count("\n") + 1 for body in bodies[:-1]] or [1]) - 1
    stream = residue_stream("\n".join(bodies)[1:], firsts, names or None, reading)
    return stream._replace(left_out=some(titles, "title line") + some(comments, "comment line") + stream.left_out)


def residue_stream(text: str, firsts: Integers, names: list[str] | None, reading: Reading) -> Stream:
    """The records that start on the lines `firsts`. In any format but FASTA, a line of `text` is a whole record."""
    # A matrix of characters, as in NEXUS, has digits for states and ? for unknown. FASTA only numbers its lines.
    signs, unit = ("*", "line") if reading.format == "fasta" else ("*?0123456789", "record")
    missing = None if reading.missing is None else tuple(symbol.upper() for symbol in reading.missing)
    points, alignment_gaps = _residues(text, {*signs, *(missing or ()), *(reading.ignore or ())}, unit)
    if reading.glyphs:
        stream = character_stream(_unwrapped(points, firsts), [group.upper() for group in reading.glyphs])
        stream = stream._replace(origin=Origin(stream.cuts, "record", names))
    else:
        stream = character_stream(points, ())
        stream = stream._replace(cuts=stream.cuts[firsts])
    empty = np.count_nonzero(np.diff(stream.cuts, append=len(stream.numbers)) == 0)
    defaults = (*(AMBIGUOUS_BASES if _is_nucleic(points) else UNKNOWN_AMINO_ACID), *({"?"} & set(signs)))
    missing = defaults if missing is None else missing
    notes = missing_note([name for name in stream.names if name in defaults and name not in missing], missing)
    left_out = some(alignment_gaps, "alignment gap") + some(empty, "empty record")
    return stream._replace(cut_names=names, left_out=left_out, notes=notes, missing=missing)


def _residues(text: str, signs: set[str], unit: str) -> tuple[Integers, int]:
    """The residues and line ends, and the number of alignment gaps."""

    def residue(char: str) -> int:
        if char == "\n" or char in signs or (char.isascii() and char.isalpha()):
            return ord(char.upper())
        if char.isspace() or char.isdigit():
            return LAYOUT
        return ALIGNMENT_GAP if char in "-." else FOREIGN

    points = mapped(code_points(text), residue)
    if (points == FOREIGN).any():
        at = int(np.argmax(points == FOREIGN))
        number = text.count("\n", 0, at) + 1
        raise SweepError(f"{unit} {number} has {text[at]!r}, which is no residue; correct it, or add it to --missing")
    return points[points >= NEWLINE], int(np.count_nonzero(points == ALIGNMENT_GAP))


def _is_nucleic(points: Integers) -> bool:
    spread = points[:: len(points) // ENOUGH_RESIDUES + 1]
    letters = spread[spread >= ord("A")]
    bases, found = int(np.isin(letters, list(BASES)).sum()), set(map(chr, distinct(letters)))
    are_all_codes = {"A", "C", "G"} <= found <= {*BASES.decode(), *AMBIGUOUS_BASES}  # a protein has E, F, I, L, P or Q
    return bases >= (0.5 if are_all_codes else LEAST_BASES) * len(letters)


def _unwrapped(points: Integers, firsts: Integers) -> Integers:
    """Each record on one line, since a group of residues may span a line end."""
    keep = points != NEWLINE
    keep[np.flatnonzero(~keep)[firsts[1:] - 1]] = True
    return points[keep]
