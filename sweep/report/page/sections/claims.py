"""What the claims found: a model's intervals, the tests against surrogates, and where two texts differ."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from sweep.report import states
from sweep.report.claims import gains
from sweep.report.claims.contrast import Contrast
from sweep.report.claims.intervals import FIRM, Intervals, outdated, with_interval
from sweep.report.claims.stored import StoredClaims
from sweep.report.glyphs import visible
from sweep.report.names import ModelSize
from sweep.report.page.blocks import Block, Figure, Note, Section, Spec, columns_of
from sweep.report.page.charts import error_bars
from sweep.report.page.matching import commonest
from sweep.report.page.study import Fits, Study
from sweep.report.page.style import cut_note, label, shortened
from sweep.report.page.symbols import folded_groups
from sweep.report.table import Table
from sweep.storage.folder import StoredResults
from sweep.storage.store import slug
from sweep.tables.schema import Row

WIDTH, BAR, LETTER, LEAST_CELL = 1000, 5, 8, 22  # pixels
BARS_HEIGHT, DIFFERENCES_WIDTH, NULL_SIZE = 200, 640, (640, 140)
FIRM_SYMBOLS, DRAWN_STATES, TABLED_STATES, DRAWN_DIFFERENCES = 60, 12, 6, 15
SQUEEZED = 0.65  # of its width, the least that a figure with labels is given
BINS, FAR = 24, 2  # a real gain that lies so many spans beyond the nulls is off the scale


def intervals_at(study: Study, size: ModelSize) -> Intervals | None:
    return next((each for each in study.claims.intervals if each.size == size), None)


def intervals(study: Study, fits: Fits) -> list[Block]:
    """For the section of the best model."""
    heading = Note("How sure these numbers are", "heading")
    if fits.size in study.claims.outdated:
        return [heading, Note(outdated(fits.size), "warning")]
    if not (found := intervals_at(study, fits.size)):
        return []
    opening = Note(visible(" ".join([found.finding(), *found.notes()])))
    firmness = folded_groups(fits.is_writing, _firmness(found, fits))
    return [heading, opening, *firmness, *_transitions(found, fits), *_emissions(found, fits)]


def _figure(fits: Fits, chart: Spec, rows: Sequence[Row], labels: dict[str, str], cell: int, **words: str) -> Figure:
    """`labels` has those of the rows' targets, in their order. `words` are its name, title and caption."""
    places = {target: place for place, target in enumerate(labels)}
    shown = [shortened(each) for each in labels.values()]
    entries = [
        {column: row[column] for column in ("state", "estimate", "low", "high")}
        | {"target": labels[row["target"]], "place": places[row["target"]], "colour": fits.colours[row["state"]]}
        for row in rows
        if row["target"] in places
    ]
    params = {"labels": shown, "names": fits.names, "angle": -45 if LETTER * max(map(len, shown)) > cell else 0}
    data, size = {"entries": columns_of(entries, digits=4)}, (cell * len(shown), BARS_HEIGHT)
    title, least = f"{words['title']}, at {fits.size.phrase}", int(SQUEEZED * size[0])
    return Figure(words["name"], words["caption"], chart, data, params, size, title=title, least=least)


def _commonest_by_group(found: Intervals, fits: Fits, most: int) -> dict[str, str]:
    common = {fits.corpus.factors.names[code] for code in commonest(fits.corpus, most)}
    return {row["target"]: label(row["target"]) for row in found.of["group"] if row["target"] in common}


def _firmness(found: Intervals, fits: Fits) -> list[Figure]:
    if not (found.has_groups and fits.has_groups):
        return []
    labels = _commonest_by_group(found, fits, FIRM_SYMBOLS)
    caption = (
        f"The share of replicates in which a symbol stays with its state, whose colour it has. Below {FIRM:.0%} its "
        f"group is in doubt.{cut_note(len(labels), fits.corpus.distinct)}"
    )
    name, cell = f"firmness-{fits.size.key}", min(44, WIDTH // len(labels))
    words = {"name": name, "title": "How often each symbol keeps its group", "caption": caption}
    return [_figure(fits, error_bars.firmness(FIRM), found.of["group"], labels, cell, **words)]


def _transitions(found: Intervals, fits: Fits) -> list[Block]:
    rows, names = found.of["transition"], fits.names
    if len(names) <= TABLED_STATES:
        cells = [list(map(with_interval, own)) for _, own in groupby(rows, lambda row: row["state"])]
        caption = "The chance of going from the row's state to the column's, with its 95% interval."
        return [states.transition_table(names, cells).captioned(caption)]
    if len(names) > DRAWN_STATES:
        return [Note("With so many states, the intervals of the matrices are left to the table intervals.")]
    chart = error_bars.of_entries("next state", tuple(fits.colours))
    labels = {str(at): name for at, name in enumerate(names)}
    caption = "The chance of each next state, with its 95% interval, in the colour of the state that is left."
    words = {"name": f"intervals-{fits.size.key}-transitions", "title": "Transitions", "caption": caption}
    return [_figure(fits, chart, rows, labels, WIDTH // len(names), **words)]


def _emissions(found: Intervals, fits: Fits) -> list[Figure]:
    if fits.shown.size > DRAWN_STATES:
        return []
    cell = max(BAR * (fits.shown.size + 1), LEAST_CELL)
    labels = _commonest_by_group(found, fits, WIDTH // cell)
    cut = cut_note(len(labels), int(np.count_nonzero(fits.corpus.entry_counts)))
    caption = f"What each state emits, in its colour, with the 95% interval.{cut}"
    chart = error_bars.of_entries("symbol", tuple(fits.colours))
    cell = min(WIDTH // len(labels), 3 * cell)
    words = {"name": f"intervals-{fits.size.key}", "title": "Emissions", "caption": caption}
    return [_figure(fits, chart, found.of["emission"], labels, cell, **words)]


def section(study: Study) -> Section:
    blocks: list[Block] = []
    for size, group in groupby(study.claims.surrogates, ModelSize.of):
        tests = list(group)
        blocks += [Note(f"Against surrogates, at {size.phrase}", "heading"), _gains(tests)]
        for test in tests:
            order = f"-{test['order']}" if (test["order"] or 1) > 1 else ""
            blocks += [Note(visible(gains.finding(test))), *_null(test, test["against"] + order)]
    return Section("Tests", blocks)


def among(results: StoredResults, texts: Sequence[str], have_chapters: bool) -> Section:
    """For the comparison of several texts: where two differ, and the findings of those without a chapter."""
    found = [StoredClaims.of(results, text) for text in texts if results.store.files("replicates", text)]
    blocks = [block for each in found for contrast in each.contrasts for block in _contrast(contrast)]
    others = [] if have_chapters else [line for each in found for line in each._replace(contrasts=[]).sentences()]
    return Section("Tests", [*(Note(visible(sentence)) for sentence in others), *blocks])


def _gains(tests: Sequence[Row]) -> Table[str]:
    return gains.table(tests).captioned(" ".join(gains.notes(tests)))


def _null(test: Row, suffix: str) -> list[Figure]:
    nulls, real, size = np.array(test["null_values"]), test["statistic"], ModelSize.of(test)
    if not len(nulls := nulls[np.isfinite(nulls)]):
        return []
    spread = max(float(np.ptp(nulls)), 1e-6)
    counts, edges = np.histogram(nulls, min(BINS, len(nulls) // 2 + 1), (nulls.min(), nulls.min() + spread))
    bins = [
        {"low": low, "high": high, "count": int(count)}
        for low, high, count in zip(edges, edges[1:], counts, strict=False)
    ]
    is_above = real > edges.mean()
    on_scale = edges[0] - FAR * spread <= real <= edges[-1] + FAR * spread
    side = "right →" if is_above else "left"
    beyond = "" if on_scale else f", far to the {side}"
    mark = {
        "place": real if on_scale else float(np.clip(real, edges[0] - spread / 4, edges[-1] + spread / 4)),
        "on_scale": bool(on_scale),
        "align": "right" if is_above else "left",
        "words": f"the real data: {real:.5f}{beyond}",
        "statistic": real,
        "p_value": test["p_value"],
    }
    return [
        Figure(
            f"null-{size.key}-{suffix}",
            f"The gains of {len(nulls):,} {gains.null_of(test).replicates}, and the real one.",
            error_bars.null_distribution(),
            {"bins": columns_of(bins), "real": columns_of([mark])},
            size=NULL_SIZE,
            title=f"The gain of {size.phrase}, beside that by chance",
        )
    ]


def _contrast(contrast: Contrast) -> list[Block]:
    test = contrast.test
    both = "-".join(map(slug, contrast.texts))
    named = visible(" and ".join(contrast.texts))
    size, rows = ModelSize.of(test), contrast.ranked[:DRAWN_DIFFERENCES]
    names = [visible(contrast.entry(row)) for row in rows]
    entries = [
        {column: row[column] for column in ("estimate", "other_estimate", "p_value")}
        | {"place": place, "entry": names[place], "clear": place < len(contrast.clear)}
        for place, row in enumerate(rows)
    ]
    where = Figure(
        f"differences-{size.key}-{both}",
        "The largest differences. Chance can explain a faint one, given how many numbers were looked at.",
        error_bars.dumbbells(),
        {"entries": columns_of(entries, digits=4)},
        {"labels": names, "texts": list(map(visible, contrast.texts))},
        size=(DIFFERENCES_WIDTH, LEAST_CELL * len(rows)),
        title=f"Where {named} differ, at {size.phrase}",
    )
    return [
        Note(f"{named}, at {size.phrase}", "heading"),
        Note(visible(" ".join([contrast.finding(), *contrast.notes()]))),
        _gains([test]),
        *_null(test, both),
        contrast.states().captioned("The states here are those of one model for both texts, refitted to each."),
        contrast.dwells().captioned("The mean length of a stay in each state, and the second text's less the first's."),
        *([contrast.differences().captioned("The clear differences, with their sizes.")] if contrast.clear else []),
        where,
        contrast.scores().captioned("Each text under its own model and under the other's, both smoothed."),
    ]
