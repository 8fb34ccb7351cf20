"""Which symbols the page shows, under which state, and how they label a heat map."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.report.page.blocks import Columns, Group
from sweep.report.page.study import Fits
from sweep.report.page.style import LONGEST_TOKEN, label, shortened, state_colour
from sweep.report.states import grouped

GROUP_SYMBOLS = 30


def main_states(model: Hmm) -> Integers:
    """For each symbol, the state that emits most of it."""
    return model.joint.argmax(axis=0)


def moved_symbols(model: Hmm, other: Hmm, corpus: Corpus) -> set[int]:
    """The codes of the corpus's symbols whose main state differs between two models."""
    return set(np.flatnonzero((main_states(model) != main_states(other)) & (corpus.counts > 0)).tolist())


def commonest(corpus: Corpus, most: int) -> Integers:
    return np.argsort(-corpus.counts, kind="stable")[: min(most, corpus.distinct)]


def groups_of(model: Hmm, fits: Fits, beside: Hmm | None = None, most: int = GROUP_SYMBOLS) -> list[Group]:
    """For a model of `fits`. Symbols that `beside` gives to another state are marked."""
    corpus = fits.corpus

    def name(code: int) -> str:
        return shortened(label(corpus.alphabet[code]), LONGEST_TOKEN)

    moved, found = moved_symbols(model, beside or model, corpus), []
    for state, (codes, _, borrowed), share in zip(fits.names, grouped(model), model.shares, strict=True):
        symbols = [(name(code), code in moved) for code in codes[:most]]
        likeliest = [] if symbols else [name(code) for code in borrowed]
        found.append(Group(state, symbols, len(codes) - len(symbols), float(share), likeliest))
    return found


def edge_labels(labels: Sequence[str], states: Integers | None, places: Sequence[int] | None = None) -> Columns:
    """The dataset for one edge of a heat map."""
    colours = [None] * len(labels) if states is None else [state_colour(state) for state in states]
    return {
        "label": [shortened(each) for each in labels],
        "place": list(places or range(len(labels))),
        "colour": colours,
    }


def label_parameters(rows: Sequence[str], columns: Sequence[str], total: int) -> dict[str, Any]:
    """For a heat map that shows some of `total` columns."""
    cut = f" ({len(columns)} commonest of {total:,} symbols)" if len(columns) < total else ""
    return {"rows": list(rows), "columns": list(columns), "cut": cut}


def font_parameters(font: float, cell_width: float) -> dict[str, float]:
    """In pixels. `room` is how many letters lie flat above a cell."""
    return {"font": font, "room": max(cell_width // font, 1)}
