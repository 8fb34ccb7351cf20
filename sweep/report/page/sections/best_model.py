"""One state count's best model: its groups, its matrices, and a passage coloured by state."""

import numpy as np

from models.arrays import Floats
from sweep.report.page.blocks import Block, Columns, Figure, Groups, Note
from sweep.report.page.charts import maps
from sweep.report.page.sections.passage import passage
from sweep.report.page.study import Fits
from sweep.report.page.style import METHOD_NAMES, cut_note, label, number
from sweep.report.page.symbols import commonest, edge_labels, font_parameters, groups_of, label_parameters, main_states

MAP_SYMBOLS = 44
NUMBERED_STATES, NUMBERED_SYMBOLS = 16, 12  # the largest heat map that has a number in each cell
NUMBERED_CELL, MAP_WIDTH = 44, 1020  # pixels


def blocks(fits: Fits) -> list[Block]:
    row = fits.row
    opening = (
        f"The best model of {fits.size.phrase} is by {METHOD_NAMES[row['method']]}: log_prob "
        f"{number(row['log_prob'], '.5f')}, BIC {number(row['bic'], ',.0f')}, run {row['run_id']}."
    )
    caption = "Each state's share of the text, and its symbols. A symbol belongs to the state that emits most of it."
    listed = Groups(caption, {"": groups_of(fits.shown, fits)})
    return [
        Note(opening),
        listed,
        *_symbol_maps(fits),
        _transitions(fits),
        passage(fits.shown, fits.corpus)._replace(states=fits.names),
    ]


def _matrix(values: Floats) -> Columns:
    return {"value": [value or 0 for value in values.round(4).ravel().tolist()]}


def _states(fits: Fits) -> Columns:
    return edge_labels(fits.names, np.arange(len(fits.names)))


def _symbol_maps(fits: Fits) -> list[Figure]:
    model, corpus = fits.shown, fits.corpus
    codes, states = commonest(corpus, MAP_SYMBOLS), main_states(model)
    codes = codes[np.argsort(states[codes], kind="stable")]
    labels = [label(corpus.alphabet[code]) for code in codes]
    few_symbols, few_states = len(codes) <= NUMBERED_SYMBOLS, model.size <= NUMBERED_STATES
    width = NUMBERED_CELL if few_symbols else min(30, MAP_WIDTH // len(codes))
    height = 24 if few_states else 15
    edges = {"across": edge_labels(labels, states[codes]), "down": _states(fits)}

    def figure(name: str, title: str, caption: str, values: Floats) -> Figure:
        return Figure(
            name=f"{name}-{fits.size.key}",
            caption=caption + cut_note(len(codes), corpus.distinct),
            chart=maps.probabilities(title, "symbol", numbered=few_symbols and few_states),
            data={"matrix": _matrix(values[:, codes]), **edges},
            params=label_parameters(edges["down"]["label"], labels, corpus.distinct) | font_parameters(13, width),
            size=(width * len(codes), height * model.size),
        )

    return [
        figure(
            "membership", "R: P(state | symbol)", "Which states (rows) emit each symbol (columns).", model.membership
        ),
        figure("emission", "Emissions: P(symbol | state)", "What each state (row) emits.", model.emission),
    ]


def _transitions(fits: Fits) -> Figure:
    model, states = fits.shown, _states(fits)
    numbered = model.size <= NUMBERED_STATES
    small = max(min(22, MAP_WIDTH // model.size), 12)
    width, height, font = (NUMBERED_CELL, 26, 13) if numbered else (small, small, 10)
    return Figure(
        name=f"transition-{fits.size.key}",
        caption="The chance of going from the row's state to the column's.",
        chart=maps.probabilities("Transitions: P(next state | state)", "next state", numbered),
        data={"matrix": _matrix(model.transition), "across": states, "down": states},
        params=label_parameters(states["label"], states["label"], model.size) | font_parameters(font, width),
        size=(width * model.size, height * model.size),
    )
