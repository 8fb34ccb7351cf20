"""One state count's best model: what its states do, its groups and its matrices."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Flags, Floats
from sweep.report import states
from sweep.report.claims.intervals import Intervals, with_interval
from sweep.report.page.blocks import Block, Dataset, Figure, Note, Profiles
from sweep.report.page.charts import maps
from sweep.report.page.matching import commonest
from sweep.report.page.study import Fits
from sweep.report.page.style import METHOD_NAMES, cut_note, label, margin_for, typeset
from sweep.report.page.symbols import folded_groups, groups_of, in_columns, main_states
from sweep.report.table import number

MAP_SYMBOLS = 44
NUMBERED = 12  # the most columns of a heat map that has numbers in its cells
WIDEST, NUMBERED_CELL, LEAST_CELL = 1020, 54, 11  # pixels
LEAST_NUMBER, LEAST_EXIT = 0.0005, 0.01  # what is worth a number: as a probability, or as a share of a state's exits
BANDS = "A symbol's band has the colour of the state that emits most of it."


def profiles(fits: Fits, intervals: Intervals | None = None) -> Profiles:
    rows = fits.profiles
    caption = "" if states.are_bases(fits.corpus.alphabet) else "× is times the symbol's overall frequency. "
    if fits.size.context:
        caption = "Enriched are the patterns that most set a state apart, and × is times their overall frequency. "
    caption += (
        "A stay lasts so many symbols on average, and ends at that rate with each symbol. Next is the likeliest other "
        "state, with its chance at each symbol."
    )
    if any(row.seen for row in rows):
        caption += (
            " Where the sequences' ends cut many stays short, that length is extrapolated, and the mean in the data is "
            "beside it."
        )
    if intervals:
        shares, stays = (
            [with_interval(row, most_digits=3) for row in intervals.of[name]] for name in ("share", "dwell")
        )
        rows = [row._replace(share=share, lasts=stay) for row, share, stay in zip(rows, shares, stays, strict=True)]
        caption += " In brackets are the 95% intervals."
    return Profiles(fits.size.phrase, caption, fits.keys, rows)


def blocks(fits: Fits) -> list[Block]:
    row, groups = fits.row, groups_of(fits.shown, fits.corpus, fits.keys) if fits.has_groups else []
    opening = (
        f"The best model of {fits.size.phrase} is by {METHOD_NAMES[row['method']]}: log_prob "
        f"{typeset(number(row['log_prob'], '.5f'))}, BIC {number(row['bic'], ',.0f')}, run {row['run_id']}."
    )
    caption = f"{states.GROUP_RULE}; the commonest come first."
    listed = [in_columns(caption, {"Zandbergen's groups": groups})] if fits.has_groups else []
    return [Note(opening), *folded_groups(fits.is_writing, listed), *_symbol_maps(fits), _transitions(fits)]


def _matrix(values: Floats, numbered: Flags, near_one: int) -> Dataset:
    """With enough digits to tell a probability from 0, and up to `near_one` decimals to tell it from 1."""
    texts = [
        states.probability(value) if 1 - value >= 10.0 ** (1 - near_one) else f"{value:.{near_one}f}"
        for value in values.ravel().tolist()
    ]
    columns: Dataset = {"value": [float(text) or 0 for text in texts]}
    if values.shape[1] <= NUMBERED:
        columns["text"] = [text if is_shown else "" for text, is_shown in zip(texts, numbered.ravel(), strict=True)]
    return columns


def _height_and_font(rows: int) -> tuple[int, int]:
    """Of each of so many rows. 64 fit on a sheet."""
    if rows <= 16:
        return 24, 13
    return (15, 11) if rows <= 48 else (12, 10)


def _map(
    fits: Fits, across: str, labels: Sequence[str], colours: Sequence[str], matrix: Dataset, **words: str
) -> Figure:
    numbered, rows = "text" in matrix, fits.shown.size
    width = NUMBERED_CELL if numbered else max(min(28, WIDEST // len(labels)), LEAST_CELL)
    height, font = _height_and_font(rows)
    return Figure(
        name=f"{words['name']}-{fits.size.key}",
        title=f"{words['title']}, at {fits.size.phrase}",
        caption=words["caption"],
        chart=maps.probabilities(across, numbered),
        data={"matrix": matrix, "across": {"colour": list(colours)}, "down": {"colour": fits.colours}},
        params={"rows": fits.names, "columns": list(labels), "font": font},
        size=(width * len(labels), height * rows),
        least=(46 if numbered else font + 1) * len(labels),
        margin=margin_for(fits.names),
    )


def _symbol_maps(fits: Fits) -> list[Figure]:
    model, corpus = fits.shown, fits.corpus
    codes, owners = commonest(corpus, MAP_SYMBOLS), main_states(model)
    codes = codes[np.argsort(owners[codes], kind="stable")]
    labels = [label(corpus.factors.names[code]) for code in codes]
    colours = np.array(fits.colours)[owners[codes]].tolist()
    cut, figures = cut_note(len(codes), int(np.count_nonzero(corpus.entry_counts))), []
    for name, title, sums, matrix in (
        ("emission", "Emissions, P(symbol | state)", "row", model.emission[:, codes]),
        ("membership", "R, P(state | symbol)", "column", model.membership[:, codes]),
    ):
        values = _matrix(matrix, matrix >= LEAST_NUMBER, near_one=3)
        caption = f"Each {sums} sums to 1{' in each channel' * bool(corpus.channels and sums == 'row')}. {BANDS}{cut}"
        figures.append(_map(fits, "symbol", labels, colours, values, name=name, title=title, caption=caption))
    return figures


def _transitions(fits: Fits) -> Figure:
    matrix = fits.shown.transition
    exits = np.maximum(1 - matrix.diagonal()[:, None], states.NEVER / LEAST_EXIT)
    values = _matrix(matrix, (matrix >= LEAST_NUMBER) | (matrix >= LEAST_EXIT * exits), near_one=6)
    title = "Transitions, P(next state | state)"
    caption = "The chance of going from the row's state to the column's."
    return _map(
        fits, maps.NEXT_STATE, fits.names, fits.colours, values, name="transition", title=title, caption=caption
    )
