"""Closing the long gaps in a sheet of an .xlsx file.

calamine takes memory for every place up to the farthest cell, so one stray cell in the last row would cost gigabytes.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate, pairwise
from string import ascii_uppercase

LONGEST_GAP = 100  # empty rows or columns
PLACED_TAG = re.compile(rb'(<(?:\w+:)?(?:row|c|mergeCell|dimension)\b[^>]*? r(?:ef)?=")([A-Z\d:]+)')


class Gaps:
    """What is cut from the runs of unused rows, or of unused columns. Both count from 1."""

    def __init__(self, used: Iterable[int]) -> None:
        runs = [(before, after) for before, after in pairwise([0, *sorted(used)]) if after - before - 1 > LONGEST_GAP]
        self.after = [before + LONGEST_GAP for before, _ in runs]  # the last that stays, before each cut
        self.lengths = [after - before - 1 - LONGEST_GAP for before, after in runs]
        self._totals = [0, *accumulate(self.lengths)]

    def closed(self, number: int) -> int:
        cuts = bisect_left(self.after, number)
        return max(number - self._totals[cuts], self.after[cuts - 1] - self._totals[cuts - 1]) if cuts else number

    def reopened(self, rows: list[list[str]]) -> list[list[str]]:
        for last, length in zip(self.after, self.lengths, strict=True):
            rows[last:last] = [[]] * length
        return rows


def closed_up(xml: bytes) -> tuple[bytes, Gaps]:
    """The sheet with its cells moved up and left over any long gaps, and the gaps in its rows."""
    rows = Gaps(map(int, re.findall(rb' r="(\d{1,7})"', xml)))
    columns = Gaps(map(_number, set(re.findall(rb' r="([A-Z]{1,3})', xml))))

    def moved(part: re.Match[bytes]) -> bytes:
        return b"%d" % rows.closed(int(part[0])) if part[0].isdigit() else _letters(columns.closed(_number(part[0])))

    if rows.lengths or columns.lengths:
        xml = PLACED_TAG.sub(lambda tag: tag[1] + re.sub(rb"[A-Z]{1,3}|\d{1,7}", moved, tag[2]), xml)
    return xml, rows


def _number(letters: bytes) -> int:
    return 26 * _number(letters[:-1]) + ascii_uppercase.index(chr(letters[-1])) + 1 if letters else 0


def _letters(number: int) -> bytes:
    return _letters((number - 1) // 26) + ascii_uppercase[(number - 1) % 26].encode() if number else b""
