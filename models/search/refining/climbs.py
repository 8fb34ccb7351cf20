"""A climb: one model at a time is changed, and each change that gains is kept.

Among many states, few random variants gain, and one small sample misleads. The best changes are then a tour of many
samples, and a breath: split many states, fit a little, and merge the least useful ones again.
"""

from dataclasses import replace

import numpy as np

from models.fits import Fit, Stopping
from models.hmm import Hmm
from models.search import moves
from models.search.problem import Problem
from models.search.refining import races
from models.search.refining.variants import Neighbourhood, Splitting
from models.search.tours import route, toured
from models.search.warm_start import suits, telling_size
from models.structure import Structure

GROWTH, SHRINKAGE = 0.2, 0.12  # the part of the states that one step splits, or merges
REACHES = 1, 2, 2, 3  # of the splits in any step but the last
BETWEEN_STEPS = Stopping(iterations=5, tolerance=2e-5)
LAP, MOST_LAPS = Stopping(iterations=12, tolerance=2e-5), 6
HOPE = 2  # a change is given up when so many laps, at its latest pace, would not catch up
TOURS, TOUR_PARTS = 0.65, (0.15, 0.5)  # the part of the changes, where samples suit; and how long they are
BREATHS, SHAKES = 0.5, 0.35  # the parts of the other changes; the rest merge two states and split one
DEPTHS = 0.15, 0.55  # the least and the most that a breath adds to the states
SLACK = 3e-4  # a change that loses less is kept too, so that the climb can cross a level stretch


def resized(problem: Problem, model: Hmm, size: int, rng: np.random.Generator) -> Hmm:
    """`model` grown or merged to `size` states in steps, with a few iterations between them."""
    while model.size != size:
        if model.size < size:
            more = min(size - model.size, max(1, int(GROWTH * model.size)))
            reach = int(rng.choice(REACHES)) if model.size + more < size else 1
            model = Neighbourhood(problem, model, rng, Splitting(1, reach)).grown(more)
        else:
            fewer = min(model.size - size, max(2, int(SHRINKAGE * model.size)))
            model = Neighbourhood(problem, model, rng, Splitting(1)).merged(fewer)
        if model.size != size:
            model = relaxed(problem, model)
    return model


def relaxed(problem: Problem, model: Hmm) -> Hmm:
    """A model of any size, after a few iterations."""
    structure = Structure.of(problem.structure.movable(model), problem.corpus)
    other = replace(problem, structure=structure, few=True).until(BETWEEN_STEPS)
    return other.baum_welch([structure.projected(moves.blend(model))])[0].model


def climb(problem: Problem, model: Hmm, changes: int, rng: np.random.Generator) -> Fit:
    """The best fit that so many changes lead to, from a model of any size."""
    size = problem.structure.size
    track = problem.on(races.course(problem, [model], max(telling_size(problem), races.LONGEST_TRACK), rng.random()))
    if model.size == size:
        [current] = track.until(LAP).baum_welch([problem.structure.projected(model)])
    else:
        current = _pursued(track, resized(track, model, size, rng), -np.inf)
    best = current
    for _ in range(changes):
        mark = current.history[-1] - SLACK
        fit = _pursued(track, _changed(track, current.model, rng), mark)
        current = fit if fit.history[-1] > mark else current
        best = fit if fit.history[-1] > best.history[-1] else best
    return races.finished(problem, [best.model])[0]


def _changed(problem: Problem, model: Hmm, rng: np.random.Generator) -> Hmm:
    legs = route(problem, rng.random(), rng.uniform(*TOUR_PARTS))
    legs = legs[rng.integers(2) :] or legs  # without the smallest samples, it changes less
    if rng.random() < TOURS and legs and suits(model, legs[0].symbols):
        return toured(problem, [model], legs)[0]
    chance = rng.random()
    if chance < BREATHS:
        larger = resized(problem, model, model.size + max(2, round(model.size * rng.uniform(*DEPTHS))), rng)
        return resized(problem, relaxed(problem, larger), model.size, rng)
    return (
        moves.shake(model, rng)
        if chance < BREATHS + SHAKES
        else Neighbourhood(problem, model, rng, Splitting(1)).moved()
    )


def _pursued(problem: Problem, start: Hmm, mark: float) -> Fit:
    """A fit that goes on, lap after lap, while it may still pass `mark`."""
    model = problem.structure.projected(moves.blend(start))
    for _ in range(MOST_LAPS):
        [fit] = problem.until(LAP).baum_welch([model])
        model, latest = fit.model, fit.history[-LAP.iterations // 2 - 1 :]
        if fit.converged or latest[-1] + 2 * HOPE * (latest[-1] - latest[0]) < mark:
            break
    return fit
