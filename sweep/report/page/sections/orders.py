"""The Markov order that each criterion chooses."""

from collections.abc import Sequence

from sweep.report.findings import Row
from sweep.report.order_findings import CRITERION_NAMES
from sweep.report.page.blocks import Block, Columns, Figure, Note, Section, columns_of
from sweep.report.page.charts import curves
from sweep.report.page.study import Study
from sweep.report.page.style import with_dotted_circles

NARROWEST = 0.25  # bits: a value this near the best is never off the scale
DEPTH = 2.5  # the scale reaches this many times as far below the best as the lowest order lies
MARGIN = 0.07
FAR = 100  # scale heights: a line to a lower point would look no steeper, and would overflow the drawing
COLUMNS = ("order", "sequences", "symbols", "scored", "value", "selected")


def section(study: Study) -> Section:
    blocks: list[Block] = []
    for spaces, found in study.orders.items():
        if len(study.orders) > 1:
            blocks.append(Note(f"With --spaces {spaces}", "heading"))
        choice = study.choice(spaces)
        details = found.beside_a_verdict(choice.order) if choice else [*found.answer(), *found.details()]
        if rows := [row for row in found.curves if row["scored"]]:
            blocks += [_criteria(spaces, rows), _learning(spaces, rows)]
        blocks += [Note(with_dotted_circles(sentence)) for sentence in details]
    return Section("Markov order", blocks)


def _largest(rows: Sequence[Row], criterion: str) -> list[Row]:
    symbols = max(row["symbols"] for row in rows)
    return [row for row in rows if (row["criterion"], row["symbols"]) == (criterion, symbols)]


def _floor(rows: Sequence[Row]) -> float:
    """The least value worth showing, from one criterion's rows at one size."""
    top, first = max(row["value"] for row in rows), min(rows, key=lambda row: row["order"])["value"]
    return top - max(DEPTH * (top - first), NARROWEST)


def _range(rows: Sequence[Row], floor: float) -> list[float]:
    values = [row["value"] for row in rows]
    low, high = max(min(values), floor), max(values)
    margin = MARGIN * max(high - low, 0.001 * abs(high), 0.001)
    return [low - margin, high + margin]


def _points(rows: Sequence[Row], extent: Sequence[float]) -> Columns:
    low, high = extent
    return columns_of(
        [
            {name: row[name] for name in COLUMNS}
            | {"drawn": max(row["value"], low - FAR * (high - low)), "off": row["value"] < low}
            for row in rows
        ]
    )


def _criteria(spaces: str, rows: Sequence[Row]) -> Figure:
    data, params = {}, {}
    for name in CRITERION_NAMES:
        own = _largest(rows, name)
        params[f"{name}_range"] = extent = _range(own, _floor(own))
        data[name] = _points(own, extent)
    caption = (
        "Five criteria for the order, which is how many earlier symbols predict the next; markov and grammar are "
        "Smith and Miller's. Higher is better, and the ring is each one's choice. "
        "A triangle lies below the scale: point at it for its value."
    )
    return Figure(f"orders-{spaces}", caption, curves.criteria(), data, params)


def _learning(spaces: str, rows: Sequence[Row]) -> Figure:
    own = {name: [row for row in rows if row["criterion"] == name] for name in ("markov", "grammar")}
    extent = _range([*own["markov"], *own["grammar"]], min(_floor(_largest(rows, name)) for name in own))
    unit = "sequences" if len({row["sequences"] for row in rows}) > 1 else "symbols"
    caption = (
        "Smith and Miller's figure: their two criteria against the amount of training data, with a curve for each "
        "order. Rings mark the order chosen at each size. Higher orders appear as the data grows."
    )
    data = {name: _points(points, extent) for name, points in own.items()}
    params = {"value_range": extent, "orders": sorted({row["order"] for row in rows})}
    return Figure(f"learning-{spaces}", caption, curves.learning(unit), data, params)
