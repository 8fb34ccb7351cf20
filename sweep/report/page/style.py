"""The report's colours, and how it writes symbols and numbers."""

import unicodedata
from itertools import pairwise

from models.search.methods import METHODS
from sweep.report.console import glyph

# Okabe and Ito's colours in the terminal's order, then some of Tol's. Past them colours repeat, and numbers tell.
_OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#999933", "#8c8c8c")
STATE_COLOURS = (*_OKABE_ITO, "#332288", "#eedd44", "#882255", "#111111")
INK, MUTED, FAINT = "#1f2933", "#616e7c", "#e4e7eb"
# Tol's colours, and shapes as well, for whatever is not a state.
SERIES = ("#332288", "#cc6677", "#44aa99", "#882255", "#ddcc77", "#117733", "#88ccee", "#aa4499")
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")
DIGITS = ",.10~f"  # left to itself, Vega rounds to a whole number where all values are equal
METHOD_NAMES = {method.name: method.title for method in sorted(METHODS.values(), key=lambda each: not each.full_model)}
NO_NUMBER = "–"
LONGEST_LABEL, LONGEST_TOKEN = 12, 30  # characters, in a figure and in running text


def state_colour(state: int) -> str:
    return STATE_COLOURS[state % len(STATE_COLOURS)]


def label(symbol: str) -> str:
    return with_dotted_circles(glyph(symbol))


def with_dotted_circles(text: str) -> str:
    """`text` with a dotted circle under each combining mark that has no letter to sit on."""
    return "".join(
        "◌" + char if unicodedata.category(char).startswith("M") and before in " ␣" else char
        for before, char in pairwise(" " + text)
    )


def shortened(text: str, longest: int = LONGEST_LABEL) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def number(value: float | None, form: str) -> str:
    if value is None:
        return NO_NUMBER
    return format(value, form if abs(value) < 1e12 else ".2e").replace("-", "−")


def without_noise(score: float) -> float:
    """float32's last digits would fill an axis where all runs agree."""
    return round(score, 6) + 0.0  # which turns −0 into 0


def cut_note(shown: int, total: int) -> str:
    return f" Only the {shown} commonest of {total:,} symbols are shown." if shown < total else ""
