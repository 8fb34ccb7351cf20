"""A climb: one model at a time is changed, and each change that gains is kept.

Among many states, few random variants gain, and one small sample misleads. The best changes are then a tour of many
samples, and a breath: add many states, fit a little, and merge the least useful ones again. The states to add come from
splits, or best from a cross with another optimum.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.fits import Fit, Stopping
from models.hmm import Hmm
from models.search import moves
from models.search.problem import Problem
from models.search.refining import races
from models.search.refining.crossing import crossed
from models.search.refining.variants import Neighbourhood, Splitting
from models.search.tours import route, toured
from models.search.warm_start import suits, telling_size
from models.structure import Structure

GROWTH, SHRINKAGE = 0.2, 0.12  # the part of the states that one step splits, or merges
REACHES = 1, 2, 2, 3  # of the splits in any step but the last
BETWEEN_STEPS = Stopping(iterations=5, tolerance=2e-5)
TRIED, TRIAL = 4, Stopping(iterations=1, tolerance=0)  # merges, for each that is needed; and how they are fitted
TRIAL_SYMBOLS = 12_000
LAP, MOST_LAPS = Stopping(iterations=12, tolerance=2e-5), 6
HOPE = 2  # a change is given up when so many laps, at its latest pace, would not catch up
CROSSES = 0.55  # the part of the changes, where there are mates
TOURS, TOUR_PARTS = 0.6, (0.15, 0.5)  # the part of the rest, where samples suit; and how long they are
BREATHS, SHAKES = 0.5, 0.35  # the parts of the other changes; the rest merge two states and split one
DEPTHS = 0.25, 0.55  # the least and the most that a cross or a breath adds to the states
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
            model = _merged(problem, model, fewer, rng)
        if model.size != size:
            model = relaxed(problem, model)
    return model


def _merged(problem: Problem, model: Hmm, fewer: int, rng: np.random.Generator) -> Hmm:
    """With up to so many states fewer. Estimates only say which merges to try, since they often rank them wrongly."""
    pairs, losses = moves.merges(model, problem.structure.movable(model))
    pairs = pairs[np.argsort(losses, kind="stable")[: TRIED * fewer + TRIED]]
    trial = problem.on(races.course(problem, [model], TRIAL_SYMBOLS, rng.random())).until(TRIAL)
    fits = _fitted(trial, [moves.merge(model, *pair) for pair in pairs])
    return moves.merged_in_turn(model, pairs[np.argsort([-fit.history[-1] for fit in fits], kind="stable")], fewer)


def relaxed(problem: Problem, model: Hmm) -> Hmm:
    """A model of any size, after a few iterations."""
    return _fitted(problem.until(BETWEEN_STEPS), [moves.blend(model)])[0].model


def _fitted(problem: Problem, models: Sequence[Hmm]) -> list[Fit]:
    structure = Structure.of(problem.structure.movable(models[0]), problem.corpus)
    return replace(problem, structure=structure, few=True).baum_welch(list(map(structure.projected, models)))


def climb(problem: Problem, model: Hmm, changes: int, rng: np.random.Generator, mates: Sequence[Hmm] = ()) -> Fit:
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
        fit = _pursued(track, _changed(track, current.model, mates, rng), mark)
        current = fit if fit.history[-1] > mark else current
        best = fit if fit.history[-1] > best.history[-1] else best
    return races.finished(problem, [best.model])[0]


def _changed(problem: Problem, model: Hmm, mates: Sequence[Hmm], rng: np.random.Generator) -> Hmm:
    more = max(2, round(model.size * rng.uniform(*DEPTHS)))
    if mates and rng.random() < CROSSES:
        mate, movable = mates[int(rng.integers(len(mates)))], problem.structure.movable(model)
        larger = crossed(model, mate, problem.corpus, movable, more, rng)
        return resized(problem, relaxed(problem, larger), model.size, rng)
    legs = route(problem, rng.random(), rng.uniform(*TOUR_PARTS))
    legs = legs[rng.integers(2) :] or legs  # without the smallest samples, it changes less
    if rng.random() < TOURS and legs and suits(model, legs[0].symbols):
        return toured(problem, [model], legs)[0]
    chance = rng.random()
    if chance < BREATHS:
        return resized(problem, relaxed(problem, resized(problem, model, model.size + more, rng)), model.size, rng)
    if chance < BREATHS + SHAKES:
        return moves.shake(model, rng)
    return Neighbourhood(problem, model, rng, Splitting(1)).moved()


def _pursued(problem: Problem, start: Hmm, mark: float) -> Fit:
    """A fit that goes on, lap after lap, while it may still pass `mark`."""
    model = problem.structure.projected(moves.blend(start))
    for _ in range(MOST_LAPS):
        [fit] = problem.until(LAP).baum_welch([model])
        model, latest = fit.model, fit.history[-LAP.iterations // 2 - 1 :]
        if fit.converged or latest[-1] + 2 * HOPE * (latest[-1] - latest[0]) < mark:
            break
    return fit
