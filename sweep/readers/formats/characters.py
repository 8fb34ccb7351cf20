"""Strings as arrays of code points, for the formats whose symbols are characters."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from models.arrays import Integers
from sweep.readers.stream import Numbering, Stream, check_alphabet, take_out
from sweep.readers.text import Origin

NEWLINE, SPACE = ord("\n"), ord(" ")
BLOCK = 1 << 18  # characters handled at a time, where each may become a Python object


def code_points(text: str) -> Integers:
    if text.isascii():
        return np.frombuffer(text.encode(), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def distinct(points: Integers) -> list[int]:
    seen = np.zeros(int(points.max(initial=0)) + 1, bool)
    seen[points] = True
    return np.flatnonzero(seen).tolist()


def mapped(points: Integers, rule: Callable[[str], int]) -> Integers:
    """`rule` of every character, by a table that calls it once for each distinct one."""
    values = {point: rule(chr(point)) for point in distinct(points)}
    table = np.zeros(max(values, default=0) + 1, np.min_scalar_type(max(values.values(), default=0)))
    table[list(values)] = list(values.values())
    return table[points]


def blocks(text: str, boundary: str) -> Iterator[str]:
    """`text` in pieces of about BLOCK characters, each ending after a match of `boundary`."""
    pattern, start = re.compile(boundary), 0
    while start < len(text):
        match = pattern.search(text, start + BLOCK)
        end = match.end() if match else len(text)
        yield text[start:end]
        start = end


def substitute(pattern: re.Pattern[str], rule: Callable[[str], str], text: str) -> str:
    """Like `pattern.sub` on the pattern's one group, with no match objects: several times as fast."""
    parts = pattern.split(text)
    parts[1::2] = map(rule, parts[1::2])
    return "".join(parts)


def padded(text: str) -> Integers:
    """The code points of `text` with a space closing every line, as `single_spaced` needs them."""
    return code_points(text.replace("\n", " \n") + " ")


def single_spaced(points: Integers) -> Integers:
    """Only the words, one space after each, and the line ends."""
    letters = points > SPACE
    keep = letters | (points == NEWLINE)
    keep[1:] |= letters[:-1]
    return points[keep]


def character_stream(points: Integers, groups: Iterable[str], spellings: Mapping[int, str] | None = None) -> Stream:
    """A symbol for each character or group, and a sequence for each line. `spellings` names any stand-in characters."""
    points, group_of = _grouped(points, [group for group in groups if len(group) > 1])
    points, starts = take_out(points, NEWLINE)
    number_of = {point: number for number, point in enumerate(distinct(points))}
    names = [group_of.get(point, chr(point)).translate(spellings or {}) for point in number_of]
    return Stream(names, mapped(points, lambda char: number_of[ord(char)]), starts, Origin(starts))


def word_stream(points: Integers, missing: Iterable[str], spellings: Mapping[int, str] | None = None) -> Stream:
    """A symbol for each word of `single_spaced` points, and a sequence for each line.

    A word that holds a sign for an unobserved place becomes that sign.
    """
    numbering, signs = Numbering(), [sign for sign in missing if len(sign) == 1 and not sign.isalnum()]
    parts = [numbering.of([])]
    for block in blocks(_as_string(points[points != NEWLINE]), " "):
        parts.append(numbering.of(block.split(" ")[:-1]))
        check_alphabet(len(numbering.names))
    names = [
        next((sign for sign in signs if sign in word), word).translate(spellings or {}) for word in numbering.names
    ]
    _, starts = take_out(points[points <= SPACE], NEWLINE)
    return Stream(names, np.concatenate(parts), starts, Origin(starts))


def _as_string(points: Integers) -> str:
    return points.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def _grouped(points: Integers, groups: list[str]) -> tuple[Integers, dict[int, str]]:
    """Each group replaced by a character that the text does not use: from the left, and the longest that fits."""
    if not groups or not len(points):
        return points, {}
    taken = set(distinct(points))
    free = (chr(point) for point in range(1, sys.maxunicode) if point not in taken and point != NEWLINE)
    stand_ins = dict(zip(groups, free, strict=False))
    pattern = re.compile(f"({'|'.join(map(re.escape, sorted(groups, key=len, reverse=True)))})")
    pieces = blocks(_as_string(points), f"[^{re.escape(''.join(set(''.join(groups))))}]")
    text = "".join(substitute(pattern, stand_ins.__getitem__, piece) for piece in pieces)
    return code_points(text), {ord(char): group for group, char in stand_ins.items()}
