"""The phrases that the claims share."""

import math

from sweep.report.glyphs import glyph
from sweep.report.names import ModelSize
from sweep.tables.schema import Row

LEVEL = 0.05


def opening(row: Row) -> str:
    """Such as "At 3 states, latin"."""
    return f"At {ModelSize.of(row).phrase}, {row['text']}"


def state_name(row: Row) -> str:
    return str(row["state"]) if row["name"] is None else glyph(row["name"])


def p_phrase(p_value: float) -> str:
    """With enough digits to show on which side of the level it lies."""
    return f"{p_value:.2g}" if abs(p_value - LEVEL) > 0.001 else f"{p_value:.4g}"


def p_with_limit(test: Row) -> str:
    """Such as "p = 0.025, the least that 39 replicates can give"."""
    said, count = f"p = {p_phrase(test['p_value'])}", test["replicates"]
    if round(test["p_value"] * (count + 1)) > 1:
        return said
    tried = f"all {count + 1:,} splits" if test["exhaustive"] else f"{count:,} replicates"
    return f"{said}, the least that {tried} can give"


def interval_digits(low: float, high: float, most: int) -> int:
    """The decimals that show two digits of an interval's width."""
    width = (high if high < math.inf else 2 * low) - low
    return min(max(1 - math.floor(math.log10(width)), 0), most) if 0 < width < math.inf else 3
