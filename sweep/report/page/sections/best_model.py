"""One state count's best model: its groups, its matrices, and a passage coloured by state."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.hmm import Hmm, groups
from sweep.report.page.blocks import Block, Columns, Figure, Group, Groups, Note
from sweep.report.page.charts import maps
from sweep.report.page.sections.passage import passage
from sweep.report.page.study import Fits
from sweep.report.page.style import LONGEST_TOKEN, METHOD_NAMES, cut_note, label, number, shortened, state_colour

MAP_SYMBOLS = 44
GROUP_SYMBOLS = 30
NUMBERED_STATES = 16


def blocks(fits: Fits) -> list[Block]:
    row = fits.row
    opening = (
        f"The best model of {fits.size.phrase} is by {METHOD_NAMES[row['method']]}: log_prob "
        f"{number(row['log_prob'], '.5f')}, BIC {number(row['bic'], ',.0f')}, run {row['run_id']}."
    )
    caption = "Each state's share of the text, and its symbols. A symbol belongs to the state that emits most of it."
    listed = Groups(caption, {"": groups_of(fits.shown, fits.corpus)})
    return [Note(opening), listed, *_symbol_maps(fits), _transitions(fits), passage(fits.shown, fits.corpus)]


def owners(model: Hmm) -> Integers:
    return model.joint.argmax(axis=0)


def commonest(corpus: Corpus, most: int) -> Integers:
    return np.argsort(-corpus.counts, kind="stable")[: min(most, corpus.distinct)]


def groups_of(model: Hmm, corpus: Corpus, beside: Hmm | None = None, most: int = GROUP_SYMBOLS) -> list[Group]:
    """Symbols that `beside` gives to another state are marked."""
    moved = owners(model) != owners(beside or model)
    present = [[code for code in codes if corpus.counts[code]] for codes in groups(model)]
    return [
        Group(
            [(shortened(label(corpus.alphabet[code]), LONGEST_TOKEN), bool(moved[code])) for code in codes[:most]],
            max(len(codes) - most, 0),
            float(share),
        )
        for codes, share in zip(present, model.shares, strict=True)
    ]


def edge(labels: Sequence[str], states: Sequence[int] | None, places: Sequence[int] | None = None) -> Columns:
    colours = [None] * len(labels) if states is None else [state_colour(state) for state in states]
    return {
        "label": [shortened(each) for each in labels],
        "place": list(places or range(len(labels))),
        "colour": colours,
    }


def lettering(rows: Sequence[str], columns: Sequence[str], total: int, step: float, font: float) -> dict[str, Any]:
    """The parameters that label a heat map which shows some of `total` columns, each `step` pixels wide."""
    cut = f" ({len(columns)} commonest of {total:,} symbols)" if len(columns) < total else ""
    return {"rows": list(rows), "columns": list(columns), "font": font, "room": max(step // font, 1), "cut": cut}


def _matrix(values: Floats) -> Columns:
    return {"value": [value or 0 for value in values.round(4).ravel().tolist()]}


def _states(model: Hmm) -> Columns:
    return edge([str(state) for state in range(model.size)], range(model.size))


def _symbol_maps(fits: Fits) -> list[Figure]:
    model, corpus = fits.shown, fits.corpus
    codes, owner = commonest(corpus, MAP_SYMBOLS), owners(model)
    codes = codes[np.argsort(owner[codes], kind="stable")]
    labels, down = [label(corpus.alphabet[code]) for code in codes], _states(model)
    numbered = len(codes) <= 12 and model.size <= NUMBERED_STATES
    step, height = 44 if len(codes) <= 12 else min(30, 1020 // len(codes)), 24 if model.size <= NUMBERED_STATES else 15
    edges = {"across": edge(labels, owner[codes].tolist()), "down": down}
    params, size = (
        lettering(down["label"], labels, corpus.distinct, step, 13),
        (step * len(codes), height * model.size),
    )
    cut = cut_note(len(codes), corpus.distinct)
    kinds = (
        ("membership", "R: P(state | symbol)", model.membership, "Which states (rows) emit each symbol (columns)."),
        ("emission", "Emissions: P(symbol | state)", model.emission, "What each state (row) emits."),
    )
    return [
        Figure(
            f"{name}-{fits.size.key}", caption + cut, maps.probabilities(title, "symbol", numbered),
            {"matrix": _matrix(values[:, codes]), **edges}, params, size,
        )
        for name, title, values, caption in kinds
    ]  # fmt: skip


def _transitions(fits: Fits) -> Figure:
    model, states = fits.shown, _states(fits.shown)
    numbered = model.size <= NUMBERED_STATES
    step = 44 if numbered else max(min(22, 1020 // model.size), 12)
    chart = maps.probabilities("Transitions: P(next state | state)", "next state", numbered)
    data = {"matrix": _matrix(model.transition), "across": states, "down": states}
    params = lettering(states["label"], states["label"], model.size, step, 13 if numbered else 10)
    size = step * model.size, (26 if numbered else step) * model.size
    return Figure(f"transition-{fits.size.key}", "From the row's state to the column's.", chart, data, params, size)
