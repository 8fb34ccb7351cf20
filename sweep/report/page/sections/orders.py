"""The Markov order that each criterion chooses."""

from collections.abc import Sequence

from sweep.report.names import mode_prefix
from sweep.report.page.blocks import Block, Dataset, Figure, Note, Section, columns_of
from sweep.report.page.charts import curves
from sweep.report.page.study import Study
from sweep.report.page.style import with_dotted_circles
from sweep.report.text_scores import Choice
from sweep.tables.schema import Row

NARROWEST = 0.25  # bits: a value this near the best is never off the scale
DEPTH = 2.5  # the scale reaches this many times as far below the best as the lowest order lies
MARGIN = 0.07
FAR = 100  # scale heights: a line to a lower point would look no steeper, and would overflow the drawing
COLUMNS = ("order", "sequences", "symbols", "value", "selected")


def section(study: Study) -> Section:
    blocks: list[Block] = []
    for spaces, found in study.orders.items():
        choice, prefix = study.choice(spaces), mode_prefix(spaces, len(study.orders))
        answer = [found.best_chain(choice.order or 0)] if choice else found.answer()
        details = found.beside_a_verdict(choice.order or 0) if choice else found.details()
        blocks.append(Note(prefix + " ".join(answer), "lead"))
        if rows := [row for row in found.curves if row["scored"]]:
            blocks += [_criteria(spaces, prefix, rows, choice), _learning(spaces, prefix, rows)]
        blocks += [Note(with_dotted_circles(sentence)) for sentence in details]
    return Section("Markov order", blocks)


def _largest(rows: Sequence[Row], criterion: str) -> list[Row]:
    symbols = max(row["symbols"] for row in rows)
    return [row for row in rows if (row["criterion"], row["symbols"]) == (criterion, symbols)]


def _floor(rows: Sequence[Row]) -> float:
    """The least value worth showing, from one criterion's rows at one size."""
    top = max(row["value"] for row in rows)
    first = min(rows, key=lambda row: row["order"])["value"]
    return top - max(DEPTH * (top - first), NARROWEST)


def _range(rows: Sequence[Row], floor: float) -> list[float]:
    values = [row["value"] for row in rows]
    low, high = max(min(values), floor), max(values)
    margin = MARGIN * max(high - low, 0.001 * abs(high), 0.001)
    return [low - margin, high + margin]


def _points(rows: Sequence[Row], extent: Sequence[float]) -> Dataset:
    low, high = extent
    return columns_of(
        [
            {name: row[name] for name in COLUMNS if name in row}
            | {"drawn": max(row["value"], low - FAR * (high - low)), "off": row["value"] < low}
            for row in rows
        ]
    )


def _held_out(choice: Choice | None) -> list[Row]:
    chains = choice.held_out_chains if choice else []
    return [{"order": row["size"], "value": row["log_prob"], "selected": row["selected"]} for row in chains]


def _criteria(spaces: str, prefix: str, rows: Sequence[Row], choice: Choice | None) -> Figure:
    data, params = {}, {}
    for name in curves.CRITERIA:
        own = _held_out(choice) if name == "held_out" else _largest(rows, name)
        if own:
            params[f"{name}_range"] = extent = _range(own, _floor(own))
            data[name] = _points(own, extent)
    caption = (
        "The order is how many earlier symbols predict the next. Higher is better, and a ring is each criterion's "
        "choice. A triangle lies below the scale."
    )
    title = f"{prefix}The scores of each Markov order"
    return Figure(f"orders-{spaces}", caption, curves.criteria(tuple(data)), data, params, title=title)


def _learning(spaces: str, prefix: str, rows: Sequence[Row]) -> Figure:
    own = {name: [row for row in rows if row["criterion"] == name] for name in ("markov", "grammar")}
    extent = _range([*own["markov"], *own["grammar"]], min(_floor(_largest(rows, name)) for name in own))
    unit = "sequences" if len({row["sequences"] for row in rows}) > 1 else "symbols"
    caption = (
        "A curve for each order, and a ring for the one chosen at each size. Higher orders appear as the data grows."
    )
    data = {name: _points(points, extent) for name, points in own.items()}
    params = {"value_range": extent, "orders": sorted({row["order"] for row in rows})}
    title = f"{prefix}Smith and Miller's criteria against the amount of data"
    return Figure(f"learning-{spaces}", caption, curves.learning(unit), data, params, title=title)
