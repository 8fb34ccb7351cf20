"""The phrases that the claims share."""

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
