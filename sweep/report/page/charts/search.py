"""How the search went: runs, optima, histories and islands. Each method has a panel, and a dataset of its name."""

from typing import Any

import altair as alt

from models.search.methods import GA, METHODS
from sweep.report.page.charts.common import chart, data_scale, dataset, integer_axis, ring, tooltips
from sweep.report.page.charts.curves import METHOD_COLOURS
from sweep.report.page.style import DIGITS, INK, METHOD_NAMES, MUTED, SERIES, SHAPES

ORIGINS = {"random": "random start", "ga": "from the pair fit", "refined": "refined", "given": "given"}


def _objective(method: str) -> str:
    objective = METHODS[method].objective
    return f"{objective.title} ({'higher' if objective.sign > 0 else 'lower'} is better)"


def _score(method: str) -> alt.Y:
    return alt.Y("score:Q", title=_objective(method), scale=data_scale(), axis=alt.Axis(format=DIGITS))


def _side_by_side(panels: dict[str, Any], height: int) -> Any:
    width = min(990 // len(panels) - 50, 640)
    return alt.hconcat(
        *(panel.properties(title=METHOD_NAMES[method], width=width, height=height) for method, panel in panels.items())
    )


@chart
def runs(methods: tuple[str, ...], origins: tuple[str, ...]) -> Any:
    names, places = [ORIGINS[origin] for origin in origins], [list(ORIGINS).index(origin) for origin in origins]
    colours = ("#7b8794", SERIES[2], SERIES[3], SERIES[4])
    colour = alt.Color("start:N", scale=alt.Scale(domain=names, range=[colours[at] for at in places]), title=None)
    shape = alt.Shape("start:N", scale=alt.Scale(domain=names, range=[SHAPES[at] for at in places]), title=None)
    size = alt.ExprRef(expr="datum.origin == 'random' ? 20 : 44")
    panels = {
        method: dataset(method)
        .transform_calculate(start=f"{ORIGINS}[datum.origin]", place="datum.states + datum.offset")
        .mark_point(filled=True, size=size, opacity=0.8)
        .encode(
            integer_axis("place", "states"),
            _score(method),
            colour,
            shape,
            tooltip=tooltips("states", "score", "start", "run_id"),
        )
        for method in methods
    }
    return _side_by_side(panels, 320)


@chart
def hits(methods: tuple[str, ...]) -> Any:
    panels = {}
    for method in methods:
        x = alt.X("score:Q", title=_objective(method), scale=data_scale(16), axis=alt.Axis(tickCount=6, format=DIGITS))
        whole_numbers = alt.Axis(tickMinStep=1, format=",d", labelExpr="datum.value % 1 ? '' : datum.label")
        y = alt.Y("hits:Q", title="hits", axis=whole_numbers)
        base = dataset(method).encode(x, y, tooltip=tooltips("rank", "score", "gap", "hits", "run_id"))
        colour, best = METHOD_COLOURS[method], ring(base, "datum.rank == 1")
        stems = base.mark_rule(color=colour).encode(y2=alt.datum(0))
        panels[method] = alt.layer(stems, best, base.mark_circle(size=50, opacity=1, color=colour))
    return _side_by_side(panels, 170)


def _progress(method: str, x: alt.X, name: str) -> list[Any]:
    """Every curve in grey, and the best on top."""
    base = dataset(method).encode(x, _score(method), detail=f"{name}:N", tooltip=tooltips(name, "step", "score"))
    return [
        base.transform_filter("!datum.best").mark_line(color=MUTED, strokeWidth=1, opacity=0.45),
        base.transform_filter("datum.best").mark_line(color=METHOD_COLOURS[method], strokeWidth=2.4),
    ]


@chart
def histories(methods: tuple[str, ...]) -> Any:
    axis = alt.Axis(values=[0, *(first * 10**power for power in range(7) for first in (1, 3))], format="~s")
    x = alt.X("step:Q", title="iteration", scale=alt.Scale(type="symlog", nice=False), axis=axis)
    return _side_by_side({method: alt.layer(*_progress(method, x, "rank")) for method in methods}, 230)


@chart
def islands() -> Any:
    """Also the dataset `migrations`."""
    x, outcomes = integer_axis("step", "generation"), ["migrant accepted", "migrant refused"]
    moves = (
        dataset("migrations")
        .transform_calculate(outcome=f"{outcomes}[datum.accepted ? 0 : 1]")
        .encode(x, _score(GA.name))
    )
    colour = alt.Color("outcome:N", scale=alt.Scale(domain=outcomes, range=[SERIES[2], INK]), title=None)
    shape = alt.Shape("outcome:N", scale=alt.Scale(domain=outcomes, range=["triangle-right", "cross"]), title=None)
    points = moves.mark_point(filled=True, size=55, opacity=0.85, xOffset=alt.ExprRef(expr="datum.accepted ? 5 : -5"))
    tipped = points.encode(colour, shape, tooltip=tooltips("epoch", "source", "target", "score", "outcome"))
    return _side_by_side({GA.name: alt.layer(*_progress(GA.name, x, "island"), tipped)}, 230)
