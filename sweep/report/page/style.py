"""The report's colours, and how it writes symbols and numbers."""

import colorsys
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from models.search.methods import METHODS
from sweep import limits
from sweep.report.glyphs import glyph

GOLDEN = 0.618034  # multiples of it spread evenly, with no random numbers


def _further_colour(turn: int) -> str:
    parts = colorsys.hls_to_rgb((0.22 + turn * GOLDEN) % 1, (0.62, 0.33, 0.47, 0.74)[turn % 4], 0.62)
    return "#" + bytes(round(255 * part) for part in parts).hex()


# Okabe and Ito's colours, then some of Tol's, and then as many more as the largest model needs.
_OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#999933", "#8c8c8c")
_CHOSEN = (*_OKABE_ITO, "#332288", "#eedd44", "#882255", "#111111")
STATE_COLOURS = (*_CHOSEN, *map(_further_colour, range(limits.STATES + 1 - len(_CHOSEN))))
INK, MUTED, FAINT = "#1f2933", "#616e7c", "#e4e7eb"
# Tol's colours, and shapes as well, for whatever is not a state.
SERIES = ("#332288", "#cc6677", "#44aa99", "#882255", "#ddcc77", "#117733", "#88ccee", "#aa4499")
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")
DIGITS = ",.10~f"  # left to itself, Vega rounds to a whole number where all values are equal
METHOD_NAMES = {method.name: method.title for method in sorted(METHODS.values(), key=lambda each: not each.full_model)}
LONGEST_LABEL, LONGEST_TOKEN = 12, 30  # characters, in a figure and in running text


@lru_cache(4096)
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


def token(symbol: str) -> str:
    """For running text."""
    return shortened(label(symbol), LONGEST_TOKEN)


def typeset(figure: str) -> str:
    """A formatted number with a true minus sign, or a dash where there is none."""
    return figure.replace("-", "−") or "–"


def margin_for(labels: Sequence[str]) -> int:
    """About how many pixels an axis of these labels takes, with its title."""
    return 44 + 6 * max(map(len, labels))


def spans_doublings(counts: Sequence[int]) -> bool:
    """Whether these state counts need a logarithmic axis."""
    return max(counts) > 16 and max(counts) >= 8 * min(counts)


def without_noise(score: float) -> float:
    """float32's last digits would fill an axis where all runs agree."""
    return round(score, 6) + 0.0  # which turns −0 into 0


def cut_note(shown: int, total: int) -> str:
    return f" Only the {shown} commonest of {total:,} symbols are shown." if shown < total else ""
