"""The first symbols, coloured by state."""

from itertools import groupby, pairwise

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus
from sweep.report.glyphs import GAP
from sweep.report.page.blocks import Passage, Span
from sweep.report.page.style import token

SYMBOLS, LETTERS, LINES = 480, 720, 8  # the most that are shown
WORD = 4  # letters; where any symbol is so long, one that repeats is written once
SPACED = 0.1  # the share of symbols with several letters from which all are spaced out; fewer are bracketed
END, CUT = "¶", "…"
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def passage(corpus: Corpus, path: Integers) -> Passage:
    opening = _opening(corpus)
    cuts = _cuts(opening, path)[: SYMBOLS + 1]
    texts = _texts(opening, cuts)
    starts = cuts[: len(texts)]
    states = [_state(path[first:end]) for first, end in pairwise(cuts)]
    caption = "The first symbols, coloured by state. Point at a symbol for its state."
    if corpus.gap in opening.codes[starts]:
        caption += f" {GAP} is an unobserved symbol and {_gaps(12)} twelve, in no colour if their state changes."
    lines = _lines(texts, np.searchsorted(opening.bounds, starts, side="right"), states)
    if cuts[len(texts)] not in corpus.bounds:
        lines[-1].append(Span(CUT, None))
        caption += f" {CUT} means that the sequence goes on."
    if len(lines) <= LINES:
        return Passage(caption, lines)
    if corpus.spaces == "break":
        return Passage(caption, [_run_together(lines, " ")])
    return Passage(f"{caption} {END} ends a sequence.", [_run_together(lines, f" {END} ")])


def _opening(corpus: Corpus) -> Corpus:
    """The first symbols, and any repeats of the last one, so that a run which is written with its length is whole."""
    last = np.flatnonzero(corpus.codes[: SYMBOLS + corpus.unobserved] != corpus.gap)[:SYMBOLS][-1]
    rest = corpus.codes[last : corpus.bounds[np.searchsorted(corpus.bounds, last, side="right")]]
    return corpus.head(int(last + np.append(rest != rest[0], True).argmax()))


def _cuts(corpus: Corpus, path: Integers) -> Integers:
    """The bounds of what is written as one piece: a symbol, or within a sequence a run of gaps or of one word."""
    codes = corpus.codes
    are_words = _is_spaced(corpus) and any(
        len(corpus.alphabet[code]) >= WORD for code in np.unique(codes) if code != corpus.gap
    )
    goes_on = are_words & (np.diff(path[: len(codes)], prepend=-1) == 0)
    is_cut = np.ones(len(corpus) + 1, bool)
    is_cut[1:-1] = (codes[1:] != codes[:-1]) | ~(goes_on | (codes == corpus.gap))[1:]
    is_cut[corpus.bounds] = True
    return np.flatnonzero(is_cut)


def _is_spaced(corpus: Corpus) -> bool:
    return bool(corpus.frequencies @ [len(symbol) > 1 for symbol in corpus.alphabet] >= SPACED)


def _state(path: Integers) -> int | None:
    return int(path[0]) if (path == path[0]).all() else None


def _texts(corpus: Corpus, cuts: Integers) -> list[str]:
    """The pieces, for as long as there is room."""
    codes = corpus.codes[cuts[:-1]].tolist()
    spacing = " " if _is_spaced(corpus) else ""
    symbols = {code: corpus.alphabet[code] for code in codes if code != corpus.gap}
    symbols = {code: symbol if spacing or len(symbol) == 1 else f"‹{symbol}›" for code, symbol in symbols.items()}
    texts = [
        (_repeated(symbols[code], end - first) if code in symbols else _gaps(end - first)) + spacing
        for code, (first, end) in zip(codes, pairwise(cuts.tolist()), strict=True)
    ]
    return texts[: np.searchsorted(np.cumsum([len(text) for text in texts]), LETTERS) + 1]


def _repeated(symbol: str, count: int) -> str:
    return token(symbol) + (f"×{count}" if count > 1 else "")


def _gaps(count: int) -> str:
    return GAP * count if count <= 3 else GAP + str(count).translate(SUBSCRIPTS)


def _lines(texts: list[str], sequences: Integers, states: list[int | None]) -> list[list[Span]]:
    """A line for each sequence."""
    lines = []
    for _, pieces in groupby(range(len(texts)), lambda at: sequences[at]):
        runs = groupby(pieces, lambda at: states[at])
        lines.append([Span("".join(texts[at] for at in run), state) for state, run in runs])
    return lines


def _run_together(lines: list[list[Span]], between: str) -> list[Span]:
    return [span for line in lines for span in (Span(between, None), *line)][1:]
