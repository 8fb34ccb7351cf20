"""The state diagram: the states on a ring, or stages in a row, and the transitions that matter as arrows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Flags, Floats
from models.hmm import Hmm
from sweep.report import states
from sweep.report.page.blocks import Figure, columns_of
from sweep.report.page.charts import graph
from sweep.report.page.study import Fits
from sweep.tables.schema import Row

type Points = NDArray[np.complexfloating]  # in pixels: x + y i, with y downwards

MOST_STATES, MOST_STAGES = 32, 8  # that are drawn at all; and in a row
ARROWS, MOST_EXITS, LEAST_EXIT = 48, 3, 0.1  # about the most in all; the most from one state; as a share of its exits
LEAST_STAY = 0.05  # the chance of staying that gets a loop
# In pixels
LARGEST_RADIUS, LEAST_RADIUS = 28, 4
RING_STEP, LEAST_RING, STAGE_STEP = 108, 165, 160  # between neighbours on a ring; its radius; between stages
HEAD, LOOP = 7, 10  # an arrow's head beyond its line; a loop's radius
LABEL_ASPECT = 2.4  # a chance is so many times as wide as it is high
ALONG = np.linspace(0, 1, 41)


class Layout(NamedTuple):
    centres: Points
    outward: Points  # the direction in which each state's loop and name lie
    bends: Points  # for each pair of states, the control point of the curve from one to the other


def figures(fits: Fits) -> list[Figure]:
    model = fits.shown
    if not 1 < model.size <= MOST_STATES:
        return []
    drawn, flows = notable(model), model.leaving[:, None] * states.exits(model)
    are_stages = model.size <= MOST_STAGES and not np.tril(drawn).any()
    layout = _row(model.size) if are_stages else _ring(flows, drawn)
    radii = np.maximum(LARGEST_RADIUS * np.sqrt(model.shares / model.shares.max()), LEAST_RADIUS)
    caption = (
        "A circle's area is the state's share, which is under its name. A number is the chance of that step, and a "
        "thicker arrow is taken more often."
    )
    if drawn.any():
        caption += (
            f" The arrows drawn make up {states.percent(flows[drawn].sum() / flows.sum())} of all changes of state."
        )
    data = {
        "states": columns_of([_state(fits, layout, at, radii[at]) for at in range(model.size)], digits=4),
        "arrows": columns_of(_arrows(fits, layout, radii, np.where(drawn, flows, 0)), digits=4),
    }
    size = round(layout.centres.real.max()) + 1, round(layout.centres.imag.max()) + 1
    title = f"The {fits.size.phrase} and their transitions"
    return [Figure(f"graph-{fits.size.key}", caption, graph.diagram(), data, size=size, title=title, least=size[0])]


def notable(model: Hmm) -> Flags:
    """Each state's likeliest ways out, and as many more arrows as keep any states from looking cut off."""
    exits = states.exits(model)
    flows = model.leaving[:, None] * np.where(exits >= states.NEVER, exits, 0)
    ranks = np.argsort(np.argsort(-exits, axis=1, kind="stable"), axis=1)
    is_likely = exits >= LEAST_EXIT * exits.sum(axis=1, keepdims=True)
    drawn: Flags = (flows > 0) & ((ranks == 0) | is_likely & (ranks < min(ARROWS // model.size, MOST_EXITS)))
    while (unshown := flows * ~_leads_to(drawn)).any():
        drawn.flat[unshown.argmax()] = True
    return drawn


def _leads_to(arrows: Flags) -> Flags:
    """Whether they make a way from the row's state to the column's."""
    return np.linalg.matrix_power(arrows | np.eye(len(arrows), dtype=bool), len(arrows))


def _row(count: int) -> Layout:
    """An arrow that skips stages arches over them."""
    centres = STAGE_STEP * np.arange(count) + 0j
    spans = np.abs(centres - centres[:, None])
    bends = (centres + centres[:, None]) / 2 - 0.4j * np.where(spans > STAGE_STEP, spans, 0)
    return Layout(centres, np.full(count, 1j), bends)


def _ring(flows: Floats, drawn: Flags) -> Layout:
    """Chords bend inwards, clear of the states that they pass, and two arrows between one pair bend apart."""
    count = len(flows)
    outward = -np.exp(2j * np.pi * np.argsort(_tour(flows)) / count)
    centres = outward * max(RING_STEP * count / (2 * np.pi), LEAST_RING if count > 3 else 0.7 * LEAST_RING)
    middles, chords = (centres + centres[:, None]) / 2, centres - centres[:, None]
    are_neighbours = np.abs(chords) < 1.01 * np.abs(chords[0, 1:]).min()
    aside = -1j * np.exp(1j * np.angle(chords)) * np.where(drawn.T, 26, 0)
    corner = centres.real.min() + 1j * centres.imag.min()
    return Layout(centres - corner, outward, middles * np.where(are_neighbours, 1, 0.6) + aside - corner)


def _tour(flows: Floats) -> list[int]:
    """An order in which the commonest transitions join neighbours: the greedy tour of the travelling salesman."""
    paths = [[state] for state in range(len(flows))]
    while len(paths) > 1:
        pairs = ((first, then) for first in paths for then in paths if first is not then)
        first, then = max(pairs, key=lambda pair: flows[pair[0][-1], pair[1][0]])
        paths.remove(then)
        first += then
    return paths[0]


def _state(fits: Fits, layout: Layout, state: int, radius: float) -> Row:
    centre, outward, stay = layout.centres[state], layout.outward[state], fits.shown.transition[state, state]
    has_loop = stay >= LEAST_STAY
    loop, label = (centre + outward * (radius + beyond) for beyond in (LOOP / 2, 6 + 1.5 * LOOP * has_loop))
    head = loop + LOOP * outward * np.exp(1.3j)
    return {
        **_at(centre),
        **_at(loop, "loop_"),
        **_at(head, "head_"),
        **_at(label, "label_"),
        "angle": float(np.angle(1j * (head - loop), deg=True)),
        "across": round(outward.real, 2),
        "down": round(outward.imag, 2),
        "radius": float(radius),
        "loop": LOOP if has_loop else 0,
        "colour": fits.colours[state],
        "state": fits.names[state],
        "share": states.percent(fits.shown.shares[state]),
        "chance": states.probability(stay, decimals=2),
    }


def _arrows(fits: Fits, layout: Layout, radii: Floats, flows: Floats) -> list[Row]:
    rows, curves = [], []
    for source, target in np.argwhere(flows):
        corners = np.array([layout.centres[source], layout.bends[source, target], layout.centres[target]])
        whole = _blossom(corners, ALONG, ALONG)
        first = np.interp(radii[source] + 1, np.abs(whole - corners[0]), ALONG)
        last = np.interp(radii[target] + HEAD, np.abs(whole - corners[2])[::-1], ALONG[::-1])
        start, bend, end = corners = _blossom(corners, np.array([first, first, last]), np.array([first, last, last]))
        curves.append(_blossom(corners, ALONG, ALONG))
        rows.append(
            {
                "path": "M{}Q{} {}".format(*(f"{point.real:.1f},{point.imag:.1f}" for point in (start, bend, end))),
                **_at(end, "head_"),
                "angle": float(np.angle(end - bend, deg=True)),
                "weight": float(np.sqrt(flows[source, target] / flows.max())),
                "colour": fits.colours[source],
                "source": fits.names[source],
                "target": fits.names[target],
                "chance": states.probability(fits.shown.transition[source, target], decimals=2),
            }
        )
    return [row | _at(place) for row, place in zip(rows, _label_places(curves), strict=True)]


def _blossom(corners: Points, first: Floats, second: Floats) -> Points:
    """Of a quadratic Bézier curve: with equal arguments its points, and otherwise the control point between two."""
    weights = [(1 - first) * (1 - second), first + second - 2 * first * second, first * second]
    return corners @ np.array(weights)


def _label_places(curves: list[Points]) -> list[complex]:
    """On each curve, the point that is furthest from the other curves and labels, or the middle if that has room."""

    def room(points: Points, others: Points) -> Floats:
        gaps = points[:, None] - others
        distances: Floats = np.maximum(np.abs(gaps.real) / LABEL_ASPECT, np.abs(gaps.imag))
        return distances.min(axis=1, initial=np.inf)

    places: list[complex] = []
    for curve in curves:
        lines = np.concatenate([curve[[0, -1]], *(other for other in curves if other is not curve)])
        clearance = np.minimum(room(curve, lines), room(curve, np.array(places, complex)) - 8).clip(max=12)
        places.append(curve[np.argmax(clearance - np.abs(ALONG - 0.5))])
    return places


def _at(point: complex, prefix: str = "") -> Row:
    return {f"{prefix}x": round(float(point.real), 1), f"{prefix}y": round(float(point.imag), 1)}
