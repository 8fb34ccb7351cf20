"""Several symbols at each step. A text's alphabet then holds its distinct steps, each spelled as `a=1;;c=0`.

A step has one piece for each channel, which is empty where that channel was not observed.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from models.arrays import Integers
from models.factors import Factors

PIECE = re.compile(r"((?:[^;\\]|\\.)*);", re.DOTALL)


def step_name(pieces: Sequence[str]) -> str:
    """Each piece is CHANNEL=VALUE, or empty."""
    return ";".join(re.sub(r"([;\\])", r"\\\1", piece) for piece in pieces)


def pieces_of(step: str) -> list[str]:
    if "\\" not in step:
        return step.split(";")
    return [re.sub(r"\\(.)", r"\1", piece, flags=re.DOTALL) for piece in PIECE.findall(f"{step};")]


def _in_natural_order(pieces: set[str]) -> list[str]:
    return sorted(pieces, key=lambda piece: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), piece), piece))


def entries_of(steps: Sequence[str], values: Sequence[str]) -> Integers:
    """[step, channel]: each piece's place among `values`, or one past the last where it has none."""
    places = {value: place for place, value in enumerate(values)}
    return np.array([[places.get(piece, len(values)) for piece in pieces_of(step)] for step in steps], np.int32)


@lru_cache(maxsize=4)  # every sample of a text has its alphabet
def factors_of(steps: tuple[str, ...]) -> Factors:
    """A table for each channel that is ever observed, with an entry for each of its values."""
    tables = [_in_natural_order(set(pieces) - {""}) for pieces in zip(*map(pieces_of, steps), strict=True)]
    values = tuple(value for table in tables for value in table)
    return Factors(values, np.unique(np.cumsum([0, *map(len, tables)])), entries_of(steps, values))


def channel_of(value: str, channels: Sequence[str]) -> str | None:
    return max((channel for channel in channels if value.startswith(f"{channel}=")), key=len, default=None)


def lone_step(value: str, channels: Sequence[str]) -> str:
    """The step in which only this was observed."""
    return step_name([value if channel == channel_of(value, channels) else "" for channel in channels])
