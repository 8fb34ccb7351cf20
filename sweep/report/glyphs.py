"""Users' symbols and names as people are shown them, so that they stay text."""

from collections.abc import Iterable

GAP = "·"  # an unobserved symbol


def visible(text: str) -> str:
    """`text` with its control and invisible characters spelled out, so that none acts on a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def glyph(symbol: str | None) -> str:
    """One symbol as people are shown it. None is an unobserved one."""
    if symbol is None:
        return GAP
    return "␣" if symbol == " " else visible(symbol)


def glyphs(symbols: Iterable[str | None]) -> str:
    return " ".join(map(glyph, symbols))
