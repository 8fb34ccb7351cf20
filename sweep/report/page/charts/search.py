"""How the search went: runs, optima, histories and islands. Each method has a panel, and a dataset of its name."""

from collections.abc import Mapping, Sequence

import altair as alt

from models.search.methods import GA, METHODS
from sweep.report.page.blocks import Spec
from sweep.report.page.charts.common import (
    SCORE,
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
from sweep.report.page.charts.curves import METHOD_COLOURS
from sweep.report.page.style import DIGITS, INK, METHOD_NAMES, SERIES, SHAPES

ORIGINS = {"random": "random start", "ga": "from the pair fit", "refined": "refined", "given": "given"}
OTHERS = "#a5aeb8"  # the colour of a history that is not the best
REACH = 9  # the pixels in which a history answers the pointer


def _objective(method: str) -> str:
    objective = METHODS[method].objective
    return f"{objective.title} ({'higher' if objective.sign > 0 else 'lower'} is better)"


def _score(method: str) -> alt.Y:
    return alt.Y("score:Q", title=_objective(method), scale=data_scale(), axis=alt.Axis(format=DIGITS))


def _told(method: str) -> tuple[str, str]:
    return METHODS[method].objective.title, SCORE


def _side_by_side(panels: Mapping[str, Sequence[alt.Chart]], height: int) -> Spec:
    size = {"width": min(1080 // len(panels) - 75, 640), "height": height}
    return abreast([layered(*layers, title=METHOD_NAMES[method], **size) for method, layers in panels.items()])


@chart
def runs(methods: tuple[str, ...], origins: tuple[str, ...]) -> Spec:
    """Parameter: the state `counts`, each of which has a unit of `place`."""
    names = [ORIGINS[origin] for origin in origins]
    places = [list(ORIGINS).index(origin) for origin in origins]
    colours = ("#7b8794", SERIES[2], SERIES[3], SERIES[4])
    colour = alt.Color("start:N", scale=alt.Scale(domain=names, range=[colours[at] for at in places]), title=None)
    shape = alt.Shape("start:N", scale=alt.Scale(domain=names, range=[SHAPES[at] for at in places]), title=None)
    size = alt.ExprRef(expr="datum.origin == 'random' ? 20 : 44")
    axis = labelled("counts", labelOverlap="greedy", labelPadding=6)
    x = alt.X("place:Q", title="states", scale=span("[0, length(counts)]"), axis=axis)
    panels = {}
    for method in methods:
        base = dataset(method).transform_calculate(
            start=f"{ORIGINS}[datum.origin]", states="counts[floor(datum.place)]"
        )
        points = base.mark_point(filled=True, size=size, opacity=0.8, aria=False)
        tooltip = tooltips(states="states", score=_told(method), start="origin", run_id="run")
        panels[method] = [points.encode(x, _score(method), colour, shape, tooltip=tooltip)]
    return _side_by_side(panels, height=300)


@chart
def hits(methods: tuple[str, ...]) -> Spec:
    scale = alt.Scale(type="symlog", constant=1e-5, nice=False, padding=16)
    axis, panels = alt.Axis(values=[0, 1e-4, 1e-3, 0.01, 0.1, 1], format=DIGITS), {}
    for method in methods:
        title = f"behind the best in {METHODS[method].objective.title} (logarithmic)"
        x = alt.X("gap:Q", title=title, scale=scale, axis=axis)
        whole_numbers = alt.Axis(tickMinStep=1, format=",d", labelExpr="datum.value % 1 ? '' : datum.label")
        y = alt.Y("hits:Q", title="random restarts", axis=whole_numbers)
        tooltip = tooltips(rank="rank", score=_told(method), gap=("behind", SCORE), hits="restarts", run_id="run")
        base = dataset(method).encode(x, y, tooltip=tooltip)
        stems = base.mark_rule(color=METHOD_COLOURS[method]).encode(y2=alt.Y2Datum(0))
        points = base.mark_circle(size=50, opacity=1, color=METHOD_COLOURS[method])
        panels[method] = [stems, points, ring(base, "datum.rank == 1")]
    return _side_by_side(panels, height=170)


def _progress(method: str, x: alt.X, name: str) -> list[alt.Chart]:
    """Every curve in grey, and the best on top. A line has but one tooltip, so each step is a mark of its own."""
    steps = (
        dataset(method)
        .transform_window(next_step="lead(step)", next_score="lead(score)", groupby=[name])
        .transform_filter("isValid(datum.next_step)")
        .transform_calculate(steps="datum.step + ' to ' + datum.next_step")
        .transform_calculate(scores=f"format(datum.score, '{SCORE}') + ' to ' + format(datum.next_score, '{SCORE}')")
        .encode(
            x,
            _score(method),
            x2=alt.X2("next_step"),
            y2=alt.Y2("next_score"),
            tooltip=tooltips(**{name: name}, steps="steps", scores=METHODS[method].objective.title),
        )
    )
    colour = alt.ExprRef(expr=f"datum.best ? '{METHOD_COLOURS[method]}' : '{OTHERS}'")
    width = alt.ExprRef(expr="datum.best ? 2.4 : 1.1")
    return [
        steps.mark_rule(color="transparent", strokeWidth=REACH, aria=False),
        steps.mark_rule(color=colour, strokeWidth=width, strokeCap="round", aria=False),
    ]


@chart
def histories(methods: tuple[str, ...]) -> Spec:
    axis = alt.Axis(values=[0, *(first * 10**power for power in range(7) for first in (1, 3))], format="~s")
    x = alt.X("step:Q", title="iteration", scale=alt.Scale(type="symlog", nice=False), axis=axis)
    return _side_by_side({method: _progress(method, x, "rank") for method in methods}, height=230)


@chart
def islands() -> Spec:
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
    tooltip = tooltips(epoch="epoch", source="from island", target="to island", score=_told(GA.name), outcome="outcome")
    tipped = points.encode(colour, shape, tooltip=tooltip)
    return _side_by_side({GA.name: [*_progress(GA.name, x, "island"), tipped]}, height=230)
