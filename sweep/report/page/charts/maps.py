"""Heat maps.

A matrix is a dataset with one column, `value`, row after row. An edge is a dataset of `label`, `place` and the `colour`
of a state. Labels are marks and never a scale's domain, so any text is safe in them.
"""

from functools import cache
from typing import Any

import altair as alt

from sweep.report.page.charts.common import chart, dataset
from sweep.report.page.style import INK

NEVER = "#c3c8ce"
STRIP = 6  # pixels of the band that gives each row's or column's state
PANEL = 320
STRONG, WEAK = (2, 4, 8), (1.2, 1.5)  # the ratios marked on a relative map's legend; its colours end at the last


def _x(field: str) -> alt.X:
    return alt.X(f"{field}:Q", axis=None, scale=alt.Scale(domain=alt.ExprRef(expr="[0, length(columns)]"), nice=False))


def _y(field: str) -> alt.Y:
    return alt.Y(f"{field}:Q", axis=None, scale=alt.Scale(domain=alt.ExprRef(expr="[length(rows), 0]"), nice=False))


def _matrix(name: str) -> alt.Chart:
    return (
        dataset(name)
        .transform_window(at="row_number()")
        .transform_calculate(i="floor((datum.at - 1) / length(columns))", j="(datum.at - 1) % length(columns)")
        .transform_calculate(row="rows[datum.i]", column="columns[datum.j]")
    )


def _cells(matrix: alt.Chart, left: str, top: str) -> alt.Chart:
    placed = matrix.transform_calculate(x=left, y=top, x2="datum.x + 1", y2="datum.y + 1")
    return placed.mark_rect(aria=False).encode(_x("x"), _y("y"), x2="x2", y2="y2")


@cache
def _edges(across: str, down: str) -> list[alt.Chart]:
    """Labels above and to the left. Parameters: `font`, and the `room` in letters for a label to lie flat."""
    top, left = (
        dataset(name).transform_calculate(middle="datum.place + 0.5", end="datum.place + 1") for name in (across, down)
    )
    strip: dict[str, Any] = {"fill": alt.ExprRef(expr="datum.colour"), "aria": False}
    lift = alt.ExprRef(expr="datum.label == '␣' ? -font / 3 : 0")  # it hangs below the line
    text: dict[str, Any] = {"color": INK, "fontSize": alt.ExprRef(expr="font"), "dy": lift}
    turned = "length(replace(datum.label, '◌', '')) > room"
    turn: dict[str, Any] = {
        "angle": alt.ExprRef(expr=f"{turned} ? 270 : 0"),
        "align": alt.ExprRef(expr=f"{turned} ? 'left' : 'center'"),
        "baseline": alt.ExprRef(expr=f"{turned} ? 'middle' : 'bottom'"),
    }
    near, far = alt.value(-2), alt.value(-2 - STRIP)
    return [
        top.transform_filter("datum.colour").mark_rect(**strip).encode(_x("place"), x2="end", y=far, y2=near),
        left.transform_filter("datum.colour").mark_rect(**strip).encode(_y("place"), y2="end", x=far, x2=near),
        top.mark_text(**text, **turn).encode(_x("middle"), y=alt.value(-5 - STRIP), text="label:N"),
        left.mark_text(**text, align="right").encode(_y("middle"), x=alt.value(-6 - STRIP), text="label:N"),
    ]


def _titled(title: str) -> alt.Title:
    """With the parameter `cut`, so that a figure without its caption still says what it leaves out."""
    return alt.Title(alt.ExprRef(expr=f"{title!r} + cut"))


@chart
def probabilities(title: str, column: str, numbered: bool) -> Any:
    """A row for each state. Datasets: `matrix`, `across` and `down`. Parameters: `rows` and `columns`, as labels."""
    scale = alt.Scale(range=["#f7f8fa", "#8494ad", "#14213d"], type="sqrt", domain=[0, 0.25, 1], interpolate="lab")
    legend = alt.Legend(
        title=None, gradientLength=200, gradientThickness=9, values=[0, 0.1, 0.25, 0.5, 1], format=".2~f"
    )
    tooltip = [
        alt.Tooltip("row:N", title="state"),
        alt.Tooltip("column:N", title=column),
        alt.Tooltip("value:N", title="probability"),
    ]
    cells = _cells(_matrix("matrix"), "datum.j", "datum.i")
    layers = [
        cells.encode(alt.Color("value:Q", scale=scale, legend=legend), stroke=alt.value("white"), tooltip=tooltip)
    ]
    if numbered:
        centres = _matrix("matrix").transform_calculate(x="datum.j + 0.5", y="datum.i + 0.5")
        ink = alt.ExprRef(expr=f"datum.value > 0.3 ? 'white' : '{INK}'")
        numbers = centres.transform_filter("datum.value >= 0.005").mark_text(fontSize=11, color=ink)
        layers.append(numbers.encode(_x("x"), _y("y"), text=alt.Text("value:Q", format=".2f"), tooltip=tooltip))
    return alt.layer(*layers, *_edges("across", "down"), title=_titled(title))


def _pair_colour(ratios: tuple[float, ...]) -> alt.Fill:
    shape: dict[str, Any] = {"gradientLength": 280, "gradientThickness": 9, "titleLimit": 300}
    if ratios:
        ends = ["#2166ac", "#92c5de", "#ffffff", "#f4a582", "#b2182b"]
        steps = [ratios[-1] ** power for power in (-1, -0.5, 0, 0.5, 1)]
        scale = alt.Scale(type="log", domain=steps, range=ends, clamp=True, interpolate="lab")
        labels = "datum.value < 1 ? '1/' + format(1 / datum.value, '.2~f') : datum.value"
        legend = alt.Legend(
            title="times chance",
            values=[*(1 / ratio for ratio in reversed(ratios)), 1, *ratios],
            labelExpr=labels,
            **shape,
        )
        return alt.Fill("ratio:Q", scale=scale, legend=legend)
    scale = alt.Scale(type="log", domain=alt.ExprRef(expr="extent"), scheme="yellowgreenblue", clamp=True)
    return alt.Fill("value:Q", scale=scale, legend=alt.Legend(title="share of all pairs", format="~%", **shape))


@chart
def pairs(titles: tuple[str, ...], ratios: tuple[float, ...]) -> Any:
    """Panel k has the datasets `matrix<k>` and `edge<k>`, and all share `borders`. Without `ratios` it is absolute.

    Parameters: `rows` and `columns`, each symbol's `places` and `shares`, and the colours' `extent`.
    """
    tooltip = [
        alt.Tooltip("row:N", title="first"),
        alt.Tooltip("column:N", title="second"),
        alt.Tooltip("value:Q", title="share of all pairs", format=".3~p"),
        alt.Tooltip("ratio:Q", title="times chance", format=".3~g"),
    ]
    borders = dataset("borders").mark_rule(color=INK, strokeWidth=1)
    fill = alt.when("datum.value == 0").then(alt.value(NEVER)).otherwise(_pair_colour(ratios))
    matrix = _matrix("matrix").transform_calculate(ratio="datum.value / shares[datum.i] / shares[datum.j]")
    cells = _cells(matrix, "places[datum.j]", "places[datum.i]").encode(fill=fill, tooltip=tooltip)
    lines = borders.encode(_x("place")), borders.encode(_y("place"))
    panels = []
    for at, title in enumerate(titles):
        own_cells = cells.properties(data=alt.NamedData(name=f"matrix{at}"))
        panel = alt.layer(own_cells, *lines, *_edges(f"edge{at}", f"edge{at}"))
        panels.append(panel.properties(title=_titled(title) if at == 0 else title, width=PANEL, height=PANEL))
    return alt.concat(*panels, columns=2 if len(panels) > 3 else 3, spacing=22)
