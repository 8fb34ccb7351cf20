"""Heat maps.

A matrix is a dataset with a column `value`, row after row. An edge is a dataset with the `colour` of a state for each
row or column. The parameters `rows` and `columns` are the labels, and `font` is their size.
"""

from collections.abc import Sequence
from typing import Any

import altair as alt

from sweep.report.page.blocks import Spec
from sweep.report.page.charts.common import abreast, chart, dataset, labelled, layered, span, tooltips, written
from sweep.report.page.style import INK

NEVER = "#c3c8ce"
STRIP = 6  # pixels of the band that gives each row's or column's state
PANEL = 300
NEXT_STATE = "next state"
STRONG, WEAK = (2, 4, 8), (1.2, 1.5)  # the ratios marked on a relative map's legend; its colours end at the last


def _axes(across: str, down: str, width: str = "width") -> tuple[alt.X, alt.Y]:
    """A symbol is turned if its letters do not fit above its column, and the states' names if any does not."""
    room = f"max({width} / length(columns) / (0.62 * font), 1)"
    letters = "length(replace(columns[floor(datum.value)], '◌', ''))"
    turned = f"""{"extent(pluck(columns, 'length'))[1]" if across == NEXT_STATE else letters} > {room}"""
    turn: dict[str, Any] = {
        "labelAngle": alt.ExprRef(expr=f"{turned} ? 270 : 0"),
        "labelAlign": alt.ExprRef(expr=f"{turned} ? 'left' : 'center'"),
        "labelBaseline": alt.ExprRef(expr=f"{turned} ? 'middle' : 'bottom'"),
    }
    text: dict[str, Any] = {
        "labelFontSize": alt.ExprRef(expr="font"),
        "labelPadding": STRIP + 6,
        "labelLimit": 190,
        "titlePadding": 6,
    }
    return (
        alt.X(
            "x:Q",
            title=across,
            scale=span("[0, length(columns)]"),
            axis=labelled("columns", orient="top", **text, **turn),
        ),
        alt.Y("y:Q", title=down, scale=span("[length(rows), 0]"), axis=labelled("rows", **text)),
    )


def _matrix(left: str = "datum.j", top: str = "datum.i") -> alt.Chart:
    return (
        dataset("matrix")
        .transform_window(at="row_number()")
        .transform_calculate(i="floor((datum.at - 1) / length(columns))", j="(datum.at - 1) % length(columns)")
        .transform_calculate(x=left, y=top, x2="datum.x + 1", y2="datum.y + 1")
        .transform_calculate(row="rows[datum.y]", column="columns[datum.x]")
    )


def _centred(matrix: alt.Chart, **style: Any) -> alt.Chart:
    """The column `text`, in the middle of each cell that has any."""
    middles = matrix.transform_filter("datum.text").transform_calculate(x="datum.x + 0.5", y="datum.y + 0.5")
    return middles.mark_text(**style).encode(x=alt.X("x:Q"), y=alt.Y("y:Q"), text=alt.Text("text:N"))


def _edges(across: str, down: str) -> list[alt.Chart]:
    near, far, fill = -2, -2 - STRIP, alt.ExprRef(expr="datum.colour")
    top, left = (
        dataset(name).transform_window(end="row_number()").transform_calculate(place="datum.end - 1")
        for name in (across, down)
    )
    return [
        top.mark_rect(fill=fill, aria=False, y=far, y2=near).encode(x=alt.X("place:Q"), x2=alt.X2("end")),
        left.mark_rect(fill=fill, aria=False, x=far, x2=near).encode(y=alt.Y("place:Q"), y2=alt.Y2("end")),
    ]


@chart
def probabilities(across: str, numbered: bool) -> Spec:
    """A row for each state. Datasets: `matrix`, with each cell's `text` if it is `numbered`, `across` and `down`."""
    scale = alt.Scale(range=["#f7f8fa", "#8494ad", "#14213d"], type="sqrt", domain=[0, 0.25, 1], interpolate="lab")
    marks = [0, 0.1, 0.25, 0.5, 1]
    legend = alt.Legend(title="probability", gradientLength=180, gradientThickness=9, values=marks, format=".2~f")
    matrix = _matrix().encode(tooltip=tooltips(row="state", column=across, value="probability"))
    cells = matrix.mark_rect(aria=False, stroke="white", strokeWidth=0.7)
    cells = cells.encode(
        *_axes(across, "state"), alt.Fill("value:Q", scale=scale, legend=legend), x2=alt.X2("x2"), y2=alt.Y2("y2")
    )
    ink = alt.ExprRef(expr=f"datum.value > 0.35 ? 'white' : '{INK}'")
    return layered(cells, *([_centred(matrix, fontSize=11, color=ink)] if numbered else []), *_edges("across", "down"))


@chart
def memberships(down: str) -> Spec:
    """A row for each text. Dataset: `matrix`, whose values are states. Parameter: their `colours`."""
    matrix = _matrix().transform_filter("isValid(datum.value)").transform_calculate(text="'' + datum.value")
    matrix = matrix.encode(tooltip=tooltips(row=down, column="symbol", value="group"))
    fill = alt.ExprRef(expr="colours[datum.value]")
    cells = matrix.mark_rect(aria=False, fill=fill, stroke="white", strokeWidth=0.7, fillOpacity=0.6)
    return layered(
        cells.encode(*_axes("symbol", down), x2=alt.X2("x2"), y2=alt.Y2("y2")), _centred(matrix, fontSize=10, color=INK)
    )


def _pair_colour(ratios: tuple[float, ...]) -> alt.Fill:
    shape: dict[str, Any] = {"gradientLength": 230, "gradientThickness": 9, "titleLimit": 300}
    never: Any = {"test": "datum.value == 0", "value": NEVER}
    if ratios:
        ends = ["#2166ac", "#92c5de", "#ffffff", "#f4a582", "#b2182b"]
        steps = [ratios[-1] ** power for power in (-1, -0.5, 0, 0.5, 1)]
        scale = alt.Scale(type="log", domain=steps, range=ends, clamp=True, interpolate="lab")
        labels = "datum.value < 1 ? '1/' + format(1 / datum.value, '.2~f') : datum.value"
        marks = [*(1 / ratio for ratio in reversed(ratios)), 1, *ratios]
        legend = alt.Legend(title="times chance", values=marks, labelExpr=labels, **shape)
        return alt.Fill("ratio:Q", condition=never, scale=scale, legend=legend)
    scale = alt.Scale(type="log", domain=alt.ExprRef(expr="extent"), scheme="yellowgreenblue", clamp=True)
    return alt.Fill(
        "value:Q", condition=never, scale=scale, legend=alt.Legend(title="share of pairs", format="~%", **shape)
    )


def _reading(layers: Sequence[Spec], name: str) -> list[Spec]:
    return [layer | {"data": {"name": name}} for layer in layers]


@chart
def pairs(titles: tuple[str, ...], ratios: tuple[float, ...]) -> Spec:
    """Panel k has the datasets `matrix<k>` and `edge<k>`, and all share `borders`. Without `ratios` it is absolute.

    Parameters: each symbol's `places` and `shares`, and the colours' `extent`.
    """
    tooltip = tooltips(row="first", column="second", value=("share of pairs", ".3~p"), ratio=("times chance", ".3~g"))
    matrix = _matrix("places[datum.j]", "places[datum.i]").mark_rect(aria=False)
    matrix = matrix.transform_calculate(ratio="datum.value / shares[datum.i] / shares[datum.j]")
    cells = written(
        matrix.encode(
            *_axes("second symbol", "first symbol", str(PANEL)),
            x2=alt.X2("x2"),
            y2=alt.Y2("y2"),
            fill=_pair_colour(ratios),
            tooltip=tooltip,
        )
    )
    borders = dataset("borders").mark_rule(color=INK, strokeWidth=1)
    lines = [written(borders.encode(x=alt.X("place:Q"))), written(borders.encode(y=alt.Y("place:Q")))]
    edges, panels = list(map(written, _edges("edge", "edge"))), []
    for at, title in enumerate(titles):
        layers = *_reading([cells], f"matrix{at}"), *lines, *_reading(edges, f"edge{at}")
        panels.append(layered(*layers, title=title, width=PANEL, height=PANEL))
    return abreast(panels, columns=2 if len(panels) > 3 else 3)
