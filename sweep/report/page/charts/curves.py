"""Scores against the state count, the order and the amount of data."""

from typing import Any

import altair as alt

from sweep.report.order_findings import CRITERION_NAMES
from sweep.report.page.charts.common import chart, data_scale, dataset, integer_axis, ring, tooltips
from sweep.report.page.style import DIGITS, METHOD_NAMES, MUTED, SERIES, SHAPES

SCORES = {
    "log_prob": "log_prob (higher is better)",
    "pair_score": "Pair score (lower is better)",
    "bic": "BIC (lower is better)",
}
BASELINES = ONE_STATE, NOMINAL = "one state", "Zandbergen's nominal log_prob"
METHOD_COLOURS = dict(zip(METHOD_NAMES, SERIES, strict=False))


def _series(field: str, parameter: str, legend: alt.Legend) -> tuple[alt.Color, alt.Shape]:
    """A colour and a shape for each value that the parameter lists, in one legend."""
    values = alt.ExprRef(expr=parameter)
    return (
        alt.Color(f"{field}:N", scale=alt.Scale(domain=values, range=SERIES), legend=legend),
        alt.Shape(f"{field}:N", scale=alt.Scale(domain=values, range=SHAPES), legend=legend),
    )


@chart
def selection(methods: tuple[str, ...]) -> Any:
    """Datasets: `best`, a row for each cell, and `baselines`."""
    palette = alt.Scale(
        domain=[METHOD_NAMES[each] for each in methods], range=[METHOD_COLOURS[each] for each in methods]
    )
    colour = alt.Color("method:N", scale=palette, title=None)
    shape = alt.Shape("spaces:N", scale=alt.Scale(range=SHAPES), sort="descending", title="spaces:")
    dashes = alt.StrokeDash("baseline:N", scale=alt.Scale(domain=BASELINES, range=[[7, 4], [2, 3]]), title=None)
    tooltip = tooltips("method", "spaces", "states", *SCORES, "pair_score_r")
    panels = []
    for score, title in SCORES.items():
        y = alt.Y(f"{score}:Q", title=None, scale=data_scale(14), axis=alt.Axis(format=DIGITS))
        best = dataset("best").encode(integer_axis("states", "states"), y)
        rules = dataset("baselines").transform_filter(f"isValid(datum.{score})").mark_rule(color=MUTED, strokeWidth=1.3)
        points = best.mark_point(filled=True, size=55, opacity=1)
        layers = [
            rules.encode(y, dashes, tooltip=tooltips("baseline", score)),
            best.mark_line(strokeWidth=1.6).encode(colour, detail="spaces:N"),
        ]
        if score == "bic":
            layers.append(ring(best))
        layers.append(points.encode(colour, shape, tooltip=tooltip))
        panels.append(alt.layer(*layers, title=title, width=290, height=260))
    return alt.hconcat(*panels)


def _scale_from(parameter: str) -> alt.Scale:
    """The penalties of high orders are astronomical, so the axis ends at a parameter."""
    return alt.Scale(zero=False, nice=False, domain=alt.ExprRef(expr=parameter))


@chart
def criteria() -> Any:
    """For each criterion, a dataset of its name and a parameter `<name>_range`."""
    panels = []
    for place, name in enumerate(CRITERION_NAMES):
        title = "bits per symbol" if place == 0 else None
        x, scale = integer_axis("order", "depth" if name == "grammar" else "order"), _scale_from(f"{name}_range")
        base = dataset(name).encode(x, alt.Y("drawn:Q", title=title, scale=scale))
        points = base.transform_calculate(drawn=f"max(datum.drawn, {name}_range[0])").mark_point(
            filled=True,
            size=50,
            opacity=1,
            color=SERIES[0],
            shape=alt.ExprRef(expr="datum.off ? 'triangle-down' : 'circle'"),
        )
        layers = base.mark_line(color=SERIES[0], strokeWidth=1.6, clip=True), ring(base)
        tipped = points.encode(tooltip=tooltips("order", "value", "scored"))
        panels.append(alt.layer(*layers, tipped, title=name, width=150, height=190))
    return alt.hconcat(*panels, spacing=22)


@chart
def learning(unit: str) -> Any:
    """Smith and Miller's figure. Datasets: `markov` and `grammar`. Parameters: `value_range` and `orders`."""
    axis = alt.Axis(format="~s", tickCount=5, labelOverlap="greedy", tickSize=3)
    x = alt.X(f"{unit}:Q", title=f"training {unit}", scale=alt.Scale(type="log", nice=False, padding=14), axis=axis)
    legend = alt.Legend(title="order or depth:", columns=14)
    colour, shape = _series("order", "orders", legend)
    panels = []
    for name in ("markov", "grammar"):
        base = dataset(name).encode(x, alt.Y("drawn:Q", title="bits per symbol", scale=_scale_from("value_range")))
        seen = base.transform_filter("!datum.off")
        points = seen.mark_point(filled=True, size=55, opacity=1)
        tipped = points.encode(colour, shape, tooltip=tooltips("order", "sequences", "symbols", "value"))
        lines = base.mark_line(strokeWidth=1.6, clip=True).encode(colour)
        panels.append(alt.layer(lines, ring(seen), tipped, title=name, width=460, height=280))
    return alt.hconcat(*panels)


@chart
def texts(panels: tuple[str, ...]) -> Any:
    """Datasets: those of `states` and `order` that `panels` names, with each text's `gain`. Parameter: `texts`."""
    legend = alt.Legend(title=None, columns=4)
    colour, shape = _series("text", "texts", legend)
    titles = {"states": "Hidden models", "order": "Markov chains"}
    drawn = []
    for name in panels:
        base = dataset(name).encode(
            integer_axis(name, name), alt.Y("gain:Q", title="bits per symbol gained", scale=data_scale())
        )
        points = base.mark_point(filled=True, size=55, opacity=1)
        tipped = points.encode(colour, shape, tooltip=tooltips("text", name, "log_prob", "gain"))
        layers = base.mark_line(strokeWidth=1.6).encode(colour), ring(base), tipped
        drawn.append(alt.layer(*layers, title=titles[name], width=460, height=260))
    return alt.hconcat(*drawn)
