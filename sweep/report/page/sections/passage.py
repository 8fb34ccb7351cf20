"""The opening of a text, coloured by state."""

from itertools import groupby, pairwise

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.report.console import GAP
from sweep.report.page.blocks import Passage, Span
from sweep.report.page.style import LONGEST_TOKEN, label, shortened

SYMBOLS, LETTERS, LINES = 480, 720, 8  # the most that are shown
LOOK_AHEAD = 1_000_000  # places × states² decoded past the passage, since what follows it bears on its path
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def passage(model: Hmm, corpus: Corpus) -> Passage:
    from models.inference import viterbi

    observed = np.flatnonzero(corpus.codes[: SYMBOLS + corpus.unobserved] != corpus.gap)
    opening = corpus.head(int(observed[:SYMBOLS][-1]) + 1)
    decoded = corpus.head(len(opening) + LOOK_AHEAD // model.size**2)
    path = viterbi(model, decoded.codes, decoded.bounds)[: len(opening)]
    cuts = _cuts(opening)[: SYMBOLS + 1]
    texts = _texts(opening, cuts)
    starts = cuts[: len(texts)]
    states = [_state(path[first:end]) for first, end in pairwise(cuts)]
    caption = "The opening of the text, coloured by the likeliest path of states. Point at a symbol for its state."
    if corpus.gap in opening.codes[starts]:
        caption += f" {GAP} is an unobserved symbol and {_gaps(12)} twelve, in no colour if their state changes."
    return Passage(caption, _lines(texts, np.searchsorted(opening.bounds, starts, side="right"), states))


def _cuts(corpus: Corpus) -> Integers:
    """The bounds of what is written as one piece: a symbol, or a run of gaps within a sequence."""
    is_gap = corpus.codes == corpus.gap
    is_cut = np.ones(len(corpus) + 1, bool)
    is_cut[1:-1] = ~(is_gap[1:] & is_gap[:-1])
    is_cut[corpus.bounds] = True
    return np.flatnonzero(is_cut)


def _state(path: Integers) -> int | None:
    return int(path[0]) if (path == path[0]).all() else None


def _texts(corpus: Corpus, cuts: Integers) -> list[str]:
    """The pieces, for as long as there is room."""
    codes = corpus.codes[cuts[:-1]].tolist()
    symbols = {code: corpus.alphabet[code] for code in codes if code != corpus.gap}
    spacing = " " if any(len(symbol) > 1 for symbol in symbols.values()) else ""
    texts = [
        (shortened(label(symbols[code]), LONGEST_TOKEN) if code in symbols else _gaps(end - first)) + spacing
        for code, (first, end) in zip(codes, pairwise(cuts.tolist()), strict=True)
    ]
    return texts[: np.searchsorted(np.cumsum([len(text) for text in texts]), LETTERS) + 1]


def _gaps(count: int) -> str:
    return GAP * count if count <= 3 else GAP + str(count).translate(SUBSCRIPTS)


def _lines(texts: list[str], sequences: Integers, states: list[int | None]) -> list[list[Span]]:
    """A line for each sequence, or one for all of many."""
    lines = []
    for _, pieces in groupby(range(len(texts)), lambda at: sequences[at]):
        runs = groupby(pieces, lambda at: states[at])
        lines.append([Span("".join(texts[at] for at in run), state) for state, run in runs])
    if len(lines) <= LINES:
        return lines
    return [[span for line in lines for span in (*line, Span(" ", None))]]
