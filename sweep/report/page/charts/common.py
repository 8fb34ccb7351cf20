"""What all charts share."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec

import altair as alt
from altair.utils.schemapi import debug_mode

from sweep.report.page.blocks import Spec
from sweep.report.page.style import FAINT, INK, MUTED

Arguments = ParamSpec("Arguments")

# Altair only writes the charts. It may know a later Vega-Lite than vl-convert's, which draws them.
SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"
FONT = "Noto Sans, Segoe UI, Helvetica, Arial, sans-serif"
_LABELS = {"labelColor": INK, "labelFontSize": 11, "titleColor": INK, "titleFontSize": 12, "titleFontWeight": "normal"}
CONFIG = {
    "font": FONT,
    "background": "white",
    "padding": 8,
    "view": {"stroke": None},
    "concat": {"spacing": 28},
    "title": {"color": INK, "fontSize": 13, "fontWeight": 600, "anchor": "start", "frame": "group", "offset": 8},
    "axis": {"gridColor": FAINT, "domainColor": MUTED, "tickColor": MUTED, "labelSeparation": 6, **_LABELS},
    "axisX": {"grid": False, "labelAngle": 0, "labelOverlap": "greedy"},
    "axisY": {"domain": False, "ticks": False, "labelPadding": 6, "titlePadding": 10, "tickCount": 6},
    "legend": {"orient": "bottom", "titleOrient": "left", "labelLimit": 260, "symbolOpacity": 1, **_LABELS},
}


def chart(draw: Callable[Arguments, Any]) -> Callable[Arguments, Spec]:
    """Build a chart once for each set of arguments. Validation would take seconds, so it is left to the tests."""

    @wraps(draw)
    def build(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Spec:
        with debug_mode(False):
            return draw(*args, **kwargs).to_dict(validate=False) | {"$schema": SCHEMA, "config": CONFIG}

    return cache(build)  # type: ignore[return-value]


def dataset(name: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(name=name))


def data_scale(padding: int = 10) -> alt.Scale:
    """A scale that spans the data, and need not reach zero."""
    return alt.Scale(zero=False, nice=False, padding=padding)


def integer_axis(field: str, title: str) -> alt.X:
    """A horizontal axis of whole numbers."""
    labels = "datum.value % 1 || datum.value < 0 ? '' : format(datum.value, ',d')"
    return alt.X(f"{field}:Q", title=title, scale=data_scale(14), axis=alt.Axis(tickMinStep=1, labelExpr=labels))


def ring(base: alt.Chart, chosen: str = "datum.selected") -> alt.Chart:
    """Round each point for which an expression holds."""
    return base.transform_filter(chosen).mark_point(size=260, color=INK, strokeWidth=1.2, opacity=1)


def tooltips(*fields: str) -> list[alt.Tooltip]:
    """Values as they are stored. Vega-Lite would round a number to fewer digits."""
    return [alt.Tooltip(f"{field}:N") for field in fields]
