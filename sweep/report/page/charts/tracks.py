"""The path along whole sequences. Parameters: the states' `labels`, and the number of `places`."""

import altair as alt

from sweep.report.page.blocks import Spec
from sweep.report.page.charts.common import WHOLE, chart, dataset, labelled, layered, span, tooltips
from sweep.report.page.style import FAINT, MUTED

FILLED = 0.86  # of a lane's height


def _position(title: str) -> alt.X:
    ticks = alt.ExprRef(expr="ceil(width / 130)")
    axis = alt.Axis(format=",d", tickMinStep=1, tickCount=ticks, labelFlush=True, labelSeparation=16)
    return alt.X("before:Q", title=title, scale=span("[0, places]"), axis=axis)


@chart
def lanes(across: str) -> Spec:
    """A lane for each state. Dataset: `stretches`. Parameters: `colours`, and the `tops` of the lanes."""
    y = alt.Y("floor:Q", title="state", scale=span("[length(labels), 0]"), axis=labelled("labels", labelLimit=240))
    floors = alt.Chart(alt.sequence(0, 1)).transform_calculate(floor="sequence(1, length(labels) + 1)")
    colour = alt.ExprRef(expr="colours[datum.lane]")
    stretches = dataset("stretches").transform_calculate(
        state="labels[datum.lane]",
        before="datum.start - 1",
        floor="datum.lane + 1",
        top=f"datum.lane + 1 - {FILLED} * datum.share / tops[datum.lane]",
    )
    bars = stretches.mark_rect(aria=False, fill=colour, stroke=colour, strokeWidth=0.5)
    bars = bars.encode(
        _position(across),
        y,
        x2=alt.X2("end"),
        y2=alt.Y2("top"),
        tooltip=tooltips(state="state", start=("from", WHOLE), end=("to", WHOLE), share=("share of these", ".0%")),
    )
    floors = floors.transform_flatten(["floor"])
    tops = floors.transform_calculate(top="tops[datum.floor - 1]", middle="datum.floor - 0.5").transform_filter(
        "datum.top < 1"
    )
    scales = tops.mark_text(x=alt.ExprRef(expr="width + 5"), align="left", color=MUTED, fontSize=10)
    scales = scales.encode(alt.Y("middle:Q"), alt.Text("top:Q", format=".2~p"))
    return layered(floors.mark_rule(color=FAINT).encode(alt.Y("floor:Q")), bars, scales)


@chart
def rows(across: str, down: str, colours: tuple[str, ...]) -> Spec:
    """A row for each sequence. Dataset: `picture`, with its `url`. Parameter: the `rows`' labels.

    The page's script reads the picture for its tooltips, with the datasets `sequences` and `order`.
    """
    corners = {"before": "0", "end": "places", "top": "0", "floor": "length(rows)"}
    y = alt.Y("top:Q", title=down, scale=span("[length(rows), 0]"), axis=labelled("rows"))
    picture = dataset("picture").transform_calculate(**corners)
    picture = picture.mark_image(aspect=False, smooth=False, aria=False, tooltip="a sequence")
    scale = alt.Scale(domain=list(range(len(colours))), range=colours)
    columns = alt.ExprRef(expr="width < 400 ? 2 : 4")
    legend = alt.Legend(
        title="state", labelExpr="labels[datum.value]", symbolLimit=0, columns=columns, titleOrient="top"
    )
    key = alt.Chart(alt.sequence(0, 0, as_="state")).mark_rect().encode(alt.Fill("state:N", scale=scale, legend=legend))
    return layered(picture.encode(_position(across), y, alt.X2("end"), alt.Y2("floor"), alt.Url("url:N")), key)
