"""Scores against the state count, the order and the amount of data."""

import altair as alt

from sweep.report.page.blocks import Spec
from sweep.report.page.charts.common import (
    BITS,
    SCORE,
    WHOLE,
    abreast,
    chart,
    data_scale,
    dataset,
    integer_axis,
    labelled,
    layered,
    ring,
    span,
    tooltips,
)
from sweep.report.page.style import DIGITS, METHOD_NAMES, MUTED, SERIES, SHAPES

CHOOSERS = {
    "held_out": ("Held-out prediction", "bits a symbol (higher is better)"),
    "bic": ("BIC", "BIC (lower is better)"),
    "aic": ("AIC", "AIC (lower is better)"),
}
SCORES = {"log_prob": "log_prob (higher is better)", "pair_score": "pair score (lower is better)"}
CRITERIA = {
    "held_out": "Held-out prediction",
    "bic": "BIC",
    "aic": "AIC",
    "markov": "Smith and Miller: markov",
    "grammar": "Smith and Miller: grammar",
    "evidence": "Bayesian evidence",
}
METHOD_COLOURS = dict(zip(METHOD_NAMES, SERIES, strict=False))
PANEL, WIDE_PANEL = 290, 470


def _series(field: str, parameter: str, title: str | None = None) -> tuple[alt.Color, alt.Shape]:
    """A colour and a shape for each value that the parameter lists, in one legend."""
    values = alt.ExprRef(expr=parameter)
    return (
        alt.Color(f"{field}:N", scale=alt.Scale(domain=values, range=SERIES), title=title),
        alt.Shape(f"{field}:N", scale=alt.Scale(domain=values, range=SHAPES), title=title),
    )


def _score(field: str, title: str) -> alt.Y:
    return alt.Y(f"{field}:Q", title=title, scale=data_scale(padding=14), axis=alt.Axis(format=DIGITS))


def _levels(name: str, y: alt.Y, told: tuple[str, str]) -> alt.Chart:
    """A line across the panel for each row of a dataset, which has a `model` and a `value`."""
    dashes = alt.StrokeDash(
        "model:N",
        scale=alt.Scale(range=[[7, 4], [2, 3], [8, 3, 2, 3]]),
        title=None,
        legend=alt.Legend(symbolSize=700, clipHeight=12),
    )
    return (
        dataset(name)
        .mark_rule(color=MUTED, strokeWidth=1.4)
        .encode(y, dashes, tooltip=tooltips(model="model", value=told))
    )


def _curve(base: alt.Chart, series: tuple[alt.Color, alt.Shape], tooltip: list[alt.Tooltip]) -> list[alt.Chart]:
    tipped = base.encode(tooltip=tooltip)
    points = tipped.mark_point(filled=True, size=50, opacity=1).encode(*series)
    return [base.mark_line(strokeWidth=1.6).encode(series[0]), points, ring(tipped)]


@chart
def selection(choosers: tuple[str, ...], doubling: bool) -> Spec:
    """For each of CHOOSERS, a dataset of its name and `<name>_rivals`. Parameter: `models`."""
    panels, series = [], _series("model", "models")
    for name in choosers:
        title, unit = CHOOSERS[name]
        base = dataset(name).encode(integer_axis("states", "states", doubling), y := _score("value", unit))
        bars = (
            [base.mark_rule(strokeWidth=1.2).encode(series[0], y=alt.Y("low:Q"), y2=alt.Y2("high:Q"))]
            if name == "held_out"
            else []
        )
        told = ("bits a symbol", BITS) if name == "held_out" else (title, WHOLE)
        tooltip = tooltips(model="model", states="states", value=told)
        layers = _levels(f"{name}_rivals", y, told), *bars, *_curve(base, series, tooltip)
        panels.append(layered(*layers, title=title, width=PANEL, height=240))
    return abreast(panels)


@chart
def scores(methods: tuple[str, ...], modes: int, doubling: bool) -> Spec:
    """Datasets: `best`, a row for each cell, and `<score>_baselines` for each of SCORES."""
    names = [METHOD_NAMES[each] for each in methods]
    colours = [METHOD_COLOURS[each] for each in methods]
    colour = alt.Color("method:N", scale=alt.Scale(domain=names, range=colours), title=None)
    legend = alt.Legend(title="--spaces") if modes > 1 else None
    shape = alt.Shape("spaces:N", scale=alt.Scale(range=SHAPES), sort="descending", legend=legend)
    told = {"log_prob": ("bits a symbol", BITS), "pair_score": ("pair score", SCORE)}
    tooltip = tooltips(method="method", spaces="spaces", states="states", **told, pair_score_r=("from R", SCORE))
    panels = []
    for score, title in SCORES.items():
        best = dataset("best").encode(integer_axis("states", "states", doubling), _score(score, title), colour)
        lines = best.mark_line(strokeWidth=1.6).encode(detail=alt.Detail("spaces:N"))
        points = best.mark_point(filled=True, size=50, opacity=1).encode(shape, tooltip=tooltip)
        levels = _levels(f"{score}_baselines", _score("value", title), told[score])
        panels.append(layered(levels, lines, points, width=WIDE_PANEL, height=260))
    return abreast(panels)


@chart
def criteria(names: tuple[str, ...]) -> Spec:
    """For each of CRITERIA, a dataset of its name and a parameter `<name>_range`, since some penalties are vast."""
    panels, shape = [], alt.ExprRef(expr="datum.off ? 'triangle-down' : 'circle'")
    for name in names:
        x = integer_axis("order", "depth" if name == "grammar" else "order")
        base = dataset(name).encode(x, alt.Y("drawn:Q", title="bits a symbol", scale=span(f"{name}_range")))
        tipped = base.transform_calculate(drawn=f"max(datum.drawn, {name}_range[0])")
        tipped = tipped.encode(tooltip=tooltips(order="order", value=("bits a symbol", ".5~g")))
        points = tipped.mark_point(filled=True, size=50, opacity=1, color=SERIES[0], shape=shape)
        line = base.mark_line(color=SERIES[0], strokeWidth=1.6, clip=True)
        panels.append(layered(line, points, ring(tipped), title=CRITERIA[name], width=PANEL, height=150))
    return abreast(panels)


@chart
def learning(unit: str) -> Spec:
    """Smith and Miller's figure. Datasets: `markov` and `grammar`. Parameters: `value_range` and `orders`."""
    axis = alt.Axis(format="~s", tickCount=5, labelOverlap="greedy", tickSize=3)
    x = alt.X(f"{unit}:Q", title=f"training {unit}", scale=alt.Scale(type="log", nice=False, padding=14), axis=axis)
    (colour, shape), panels = _series("order", "orders", "order or depth"), []
    for name in ("markov", "grammar"):
        base = dataset(name).encode(x, alt.Y("drawn:Q", title="bits a symbol", scale=span("value_range")))
        sizes = {name: (name, WHOLE) for name in ("sequences", "symbols")}
        seen = base.transform_filter("!datum.off")
        seen = seen.encode(tooltip=tooltips(order="order", **sizes, value=("bits a symbol", BITS)))
        points = seen.mark_point(filled=True, size=55, opacity=1).encode(colour, shape)
        lines = base.mark_line(strokeWidth=1.6, clip=True).encode(colour)
        panels.append(layered(lines, points, ring(seen), title=name, width=WIDE_PANEL, height=260))
    return abreast(panels)


@chart
def gains(panels: tuple[str, ...], doubling: bool) -> Spec:
    """Datasets: those of `states` and `order` that `panels` names. Parameter: `texts`."""
    titles, drawn = {"states": "Hidden models", "order": "Markov chains"}, []
    for name in panels:
        x = integer_axis(name, name, doubling and name == "states")
        base = dataset(name).encode(x, _score("gain", "bits a symbol gained"))
        tooltip = tooltips(text="name", **{name: name}, gain=("bits a symbol gained", BITS))
        layers = _curve(base, _series("text", "texts"), tooltip)
        drawn.append(layered(*layers, title=titles[name], width=WIDE_PANEL, height=260))
    return abreast(drawn)


@chart
def entropies() -> Spec:
    """A row for each text. Dataset: `bits`. Parameters: the names of the `texts` and of the `measures`."""
    y = alt.Y("row:Q", title=None, scale=span("[length(texts), 0]"), axis=labelled("texts", labelLimit=260, grid=True))
    x = alt.X("bits:Q", title="bits a symbol", scale=data_scale(padding=14), axis=alt.Axis(grid=True, tickCount=8))
    colour, shape = _series("measure", "measures")
    base = dataset("bits").transform_calculate(text="texts[floor(datum.row)]")
    tooltip = tooltips(text="name", measure="measure", said="bits a symbol")
    opacity = alt.when("datum.faint").then(alt.value(0.35)).otherwise(alt.value(1))
    return layered(
        base.mark_point(size=70, strokeWidth=2).encode(x, y, colour, shape, opacity=opacity, tooltip=tooltip),
        base.transform_filter("datum.measure == 'h2'").mark_text(dy=-12, fontSize=11).encode(x, y, text="said:N"),
    )
