"""How sure a claim is: intervals, a statistic against its null distribution, and two texts' numbers side by side."""

import altair as alt

from sweep.report.page.blocks import Spec
from sweep.report.page.charts.common import CHANCE, SCORE, chart, data_scale, dataset, layered, tooltips
from sweep.report.page.style import INK, MUTED, SERIES, SHAPES

STATE_COLOUR = alt.Color("colour:N", scale=None)


def _across(title: str) -> alt.X:
    """In the rows' order. `place` tells apart two labels that were shortened to the same."""
    labels = alt.Axis(
        labelExpr="labels[datum.value]",
        labelFontSize=13,
        labelOverlap=False,
        labelAngle=alt.ExprRef(expr="angle"),
        labelAlign=alt.ExprRef(expr="angle ? 'right' : 'center'"),
        grid=True,
        tickBand="extent",
    )
    return alt.X("place:O", title=title, axis=labels)


def _named_entries() -> alt.Chart:
    return dataset("entries").transform_calculate(name="names[datum.state]")


@chart
def of_entries(across: str, colours: tuple[str, ...]) -> Spec:
    """The dataset `entries`, with a bar for each state over each label. Parameter: the states' `names`."""
    scale = alt.Scale(domain=list(range(len(colours))), range=colours)
    colour = alt.Color("state:N", scale=scale, legend=alt.Legend(title="state", labelExpr="names[datum.value]"))
    ends = {"low": ("at least", CHANCE), "high": ("at most", CHANCE)}
    tooltip = tooltips(name="state", target=across, estimate=("probability", CHANCE), **ends)
    base = _named_entries().encode(_across(across), colour, xOffset="state:O", tooltip=tooltip)
    bars = base.mark_rule(strokeWidth=2).encode(alt.Y("low:Q", title="probability"), y2="high:Q")
    return layered(bars, base.mark_circle(size=26, opacity=1).encode(y="estimate:Q"))


@chart
def firmness(line: float) -> Spec:
    """The dataset `entries`."""
    y = alt.Y("estimate:Q", title="replicates", scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(format="%", tickCount=4))
    base, tooltip = _named_entries(), tooltips(target="symbol", name="state", estimate=("replicates", ".0%"))
    bars = base.mark_bar().encode(_across("symbol"), y, STATE_COLOUR, tooltip=tooltip)
    rule = base.transform_filter("!datum.place").mark_rule(color=INK, strokeDash=[4, 3]).encode(y=alt.datum(line))
    return layered(bars, rule)


@chart
def null_distribution() -> Spec:
    """The datasets `bins` and `real`."""
    axis = alt.Axis(tickCount=6, format=",.6~f")
    x = alt.X("low:Q", title="gain, in bits for each symbol", scale=data_scale(padding=16), axis=axis)
    y = alt.Y("count:Q", title="replicates", scale=alt.Scale(nice=True), axis=alt.Axis(tickMinStep=1, tickCount=4))
    bins = dataset("bins").mark_rect(color=MUTED, opacity=0.6, stroke="white", strokeWidth=1)
    real = dataset("real").encode(x="place:Q", tooltip=tooltips(statistic=("real gain", SCORE), p_value=("p", ".2~r")))
    align = alt.ExprRef(expr="datum.align")
    words = real.mark_text(color=SERIES[3], fontSize=12, fontWeight=600, align=align, y=-8).encode(text="words:N")
    rule = real.mark_rule(color=SERIES[3], strokeWidth=2, opacity=alt.ExprRef(expr="datum.on_scale ? 1 : 0"))
    return layered(
        bins.encode(
            x,
            y,
            x2="high:Q",
            y2=alt.Y2Datum(0),
            tooltip=tooltips(low=("from", SCORE), high=("to", SCORE), count="replicates"),
        ),
        rule,
        words,
    )


@chart
def dumbbells() -> Spec:
    """The dataset `entries`, and the parameter `texts`."""
    labels = alt.Axis(labelExpr="labels[datum.value]", labelFontSize=12, labelLimit=320, grid=True)
    first, second = (f"format(datum.{side}, '{CHANCE}')" for side in ("estimate", "other_estimate"))
    both = f"{first} + ' in ' + texts[0] + ', ' + {second} + ' in ' + texts[1]"
    base = (
        dataset("entries")
        .transform_calculate(both=both)
        .encode(
            alt.Y("place:O", title=None, axis=labels),
            opacity=alt.condition("datum.clear", alt.value(1), alt.value(0.3)),
            tooltip=tooltips(entry="the chance of", both="is", p_value=("p", ".2~r")),
        )
    )
    sides = ["estimate", "other_estimate"]
    legend = alt.Legend(labelExpr="texts[datum.value == 'estimate' ? 0 : 1]")
    points = base.transform_fold([*sides]).mark_point(filled=True, size=80)
    return layered(
        base.mark_rule(color=MUTED, strokeWidth=2).encode(x="estimate:Q", x2="other_estimate:Q"),
        points.encode(
            alt.X("value:Q", title="probability", axis=alt.Axis(tickCount=8)),
            alt.Color("key:N", scale=alt.Scale(domain=sides, range=SERIES[:2]), title=None, legend=legend),
            alt.Shape("key:N", scale=alt.Scale(domain=sides, range=SHAPES[:2]), title=None, legend=legend),
        ),
    )
