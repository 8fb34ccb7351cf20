"""What all charts share.

Give `encode` channel objects, such as `alt.X2("end")`: it takes a hundred times as long over a string or a dict.
"""

from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Any

import altair as alt
from altair.utils.schemapi import debug_mode

from sweep.report.page.blocks import Spec
from sweep.report.page.style import FAINT, INK, MUTED

# Altair only writes the charts. It may know a later Vega-Lite than vl-convert's, which draws them.
SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"
WHOLE, BITS, SCORE, CHANCE = ",.0f", ",.4f", ".6~f", ".3~r"  # the formats of numbers in tooltips
FONT = "Noto Sans, Segoe UI, Helvetica, Arial, sans-serif"
_LABELS = {"labelColor": INK, "labelFontSize": 11, "titleColor": INK, "titleFontSize": 12, "titleFontWeight": "normal"}
_SUBTITLE = {
    "offset": 8,
    "subtitleColor": MUTED,
    "subtitleFontSize": 11,
    "subtitlePadding": 6,
    "subtitleLineHeight": 14,
}
CONFIG = {
    "font": FONT,
    "background": "white",
    "padding": 4,
    "view": {"stroke": None},
    "concat": {"spacing": 22},
    "title": {"color": INK, "fontSize": 13, "fontWeight": 600, "anchor": "start", "frame": "group", **_SUBTITLE},
    "axis": {"gridColor": FAINT, "domainColor": MUTED, "tickColor": MUTED, "labelSeparation": 6, **_LABELS},
    "axisX": {"grid": False, "labelAngle": 0, "labelOverlap": "greedy"},
    "axisY": {"domain": False, "ticks": False, "labelPadding": 6, "titlePadding": 10, "tickCount": 6},
    "legend": {
        "orient": "bottom",
        "titleOrient": "left",
        "labelLimit": 260,
        "symbolOpacity": 1,
        "columns": 7,
        **_LABELS,
    },
}


def chart[**Arguments](draw: Callable[Arguments, Spec]) -> Callable[Arguments, Spec]:
    """Build a chart once for each set of arguments. Validation would take seconds, so it is left to the tests."""

    @wraps(draw)
    def build(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Spec:
        with debug_mode(False):
            return draw(*args, **kwargs) | {"$schema": SCHEMA, "config": CONFIG}

    return cache(build)  # type: ignore[return-value]


def written(layer: alt.Chart | Spec) -> Spec:
    return layer if isinstance(layer, dict) else layer.to_dict(validate=False, context={"top_level": False})


def layered(*layers: alt.Chart | Spec, **properties: Any) -> Spec:
    """Altair's own way of joining charts copies each of them many times, which took most of a report's time."""
    return {"layer": list(map(written, layers)), **properties}


def abreast(panels: Sequence[Spec], columns: int = 3) -> Spec:
    """A narrow screen or a sheet of paper gets fewer columns."""
    return {"concat": list(panels), "columns": min(columns, len(panels))}


def dataset(name: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(name=name))


def data_scale(padding: int = 10) -> alt.Scale:
    """A scale that spans the data, and need not reach zero."""
    return alt.Scale(zero=False, nice=False, padding=padding)


def integer_axis(field: str, title: str, doubling: bool = False) -> alt.X:
    """A horizontal axis of whole numbers."""
    if doubling:
        scale = alt.Scale(type="log", nice=False, padding=14)
        axis = alt.Axis(values=[2**power for power in range(8)])
        return alt.X(f"{field}:Q", title=title, scale=scale, axis=axis)
    labels = "datum.value % 1 || datum.value < 0 ? '' : format(datum.value, ',d')"
    return alt.X(
        f"{field}:Q", title=title, scale=data_scale(padding=14), axis=alt.Axis(tickMinStep=1, labelExpr=labels)
    )


def labelled(labels: str, **options: Any) -> alt.Axis:
    """An axis with a label for each unit, from a parameter. Labels are never a scale's domain, so any text is safe."""
    middles = alt.ExprRef(expr=f"sequence(0.5, length({labels}))")
    text = f"{labels}[floor(datum.value)]"
    bare: dict[str, Any] = {"ticks": False, "domain": False, "grid": False, "labelOverlap": False, "labelFlush": False}
    every = alt.ExprRef(expr=f"length({labels})")
    return alt.Axis(values=middles, tickCount=every, labelExpr=text, **bare | options)


def span(domain: str) -> alt.Scale:
    """A scale between the ends that an expression gives."""
    return alt.Scale(domain=alt.ExprRef(expr=domain), zero=False, nice=False)


def ring(base: alt.Chart, chosen: str = "datum.selected") -> alt.Chart:
    """Round each point for which an expression holds. As the top layer, it answers the pointer anywhere inside it."""
    return base.transform_filter(chosen).mark_point(size=260, color=INK, strokeWidth=1.2, opacity=1)


def tooltips(**fields: str | tuple[str, str]) -> list[alt.Tooltip]:
    """Each field's title, with the format of a number."""
    return [
        alt.Tooltip(f"{field}:N", title=told)
        if isinstance(told, str)
        else alt.Tooltip(f"{field}:Q", title=told[0], format=told[1])
        for field, told in fields.items()
    ]
