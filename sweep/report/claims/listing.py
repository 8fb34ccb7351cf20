"""The small table that every claim prints, and the phrases that they share."""

from collections.abc import Sequence
from typing import NamedTuple

from sweep.report.console import glyph
from sweep.report.findings import size_phrase
from sweep.tables.schema import Row

LEVEL = 0.05


class Listing(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # how many columns, from the left, are not numbers


def opening(row: Row) -> str:
    """Such as "At 3 states, latin"."""
    return f"At {size_phrase(row['spaces'], row['states'])}, {row['text']}"


def state_name(row: Row) -> str:
    return str(row["state"]) if row["name"] is None else glyph(row["name"])


def p_phrase(p_value: float) -> str:
    """With enough digits to show on which side of the level it lies."""
    return f"{p_value:.2g}" if abs(p_value - LEVEL) > 0.001 else f"{p_value:.4g}"
