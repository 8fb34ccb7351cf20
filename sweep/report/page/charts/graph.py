"""The state diagram. Its places are in pixels, and its angles in degrees."""

from typing import Any

import altair as alt

from sweep.report.page.blocks import Spec
from sweep.report.page.charts.common import chart, dataset, layered, tooltips
from sweep.report.page.style import INK, MUTED

LINE = 14  # pixels between the two lines of a state's label
LEGIBLE = "'' + hcl(hcl(datum.colour).h, hcl(datum.colour).c, min(hcl(datum.colour).l, 38))"  # an arrow's, darkened


def _computed(**expressions: str) -> dict[str, Any]:
    return {name: alt.ExprRef(expr=expression) for name, expression in expressions.items()}


def _at(prefix: str = "", **expressions: str) -> dict[str, Any]:
    return _computed(x=f"datum.{prefix}x", y=f"datum.{prefix}y", **expressions)


def _heads(base: alt.Chart, size: str) -> alt.Chart:
    place = _at("head_", angle="datum.angle", size=size, fill="datum.colour")
    return base.mark_point(shape="M-1,-0.8L1,0L-1,0.8Z", filled=True, opacity=1, aria=False, **place)


@chart
def diagram() -> Spec:
    """Datasets: `states` and `arrows`."""
    states = dataset("states").encode(tooltip=tooltips(state="state", share="share", chance="chance of staying"))
    arrows = dataset("arrows").encode(tooltip=tooltips(source="from", target="to", chance="chance"))
    loops = states.transform_filter("datum.loop")
    curves = _computed(shape="datum.path", stroke="datum.colour", strokeWidth="0.8 + 2.8 * datum.weight")
    rings = _at("loop_", size="4 * datum.loop * datum.loop", stroke="datum.colour")
    circles = _at(size="4 * datum.radius * datum.radius", fill="datum.colour")
    chances = _at(text="datum.chance")
    label = _at("label_", align="datum.across > 0.35 ? 'left' : datum.across < -0.35 ? 'right' : 'center'")
    name = _computed(text="datum.state", dy=f"{LINE} * (datum.down - 0.5)")
    below = _computed(
        text="datum.share + (datum.loop ? ', stays ' + datum.chance : '')", dy=f"{LINE} * (datum.down + 0.5)"
    )
    return layered(
        arrows.mark_point(x=0, y=0, size=4, opacity=1, aria=False, **curves),  # at this size a path is in pixels
        _heads(arrows, size="70 + 110 * datum.weight"),
        loops.mark_point(opacity=1, strokeWidth=1.5, aria=False, **rings),
        _heads(loops, size="60"),
        states.mark_point(filled=True, opacity=1, **circles),
        arrows.mark_text(fontSize=11, stroke="white", strokeWidth=7, strokeJoin="round", aria=False, **chances),
        arrows.mark_text(fontSize=11, **chances, **_computed(fill=LEGIBLE)),
        states.mark_text(fontSize=12, fontWeight=600, color=INK, **label, **name),
        states.mark_text(fontSize=11, color=MUTED, **label, **below),
    )
