"""The two searches that a job can make: a step of iterated local search around some models, and a small whole one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.fits import Fit, Stopping
from models.hmm import Hmm
from models.search.halving import LARGE_SAMPLE
from models.search.moves import constrained, free
from models.search.moves.edits import blend
from models.search.problem import Problem
from models.search.samples import RATIO, after_sample, dwell, sample, suitable
from models.search.trainers import SHORT_STAY, Trainer
from models.training.expectation import distinct_symbols

FINISHED = 3  # the most variants that one search fits to the end
GUESS_VARIANTS, STEP_VARIANTS = 7, 24  # in a small search: of each guess, and in each step after the first
SHORT_TEXT = 12_000  # from so many symbols, a small search finishes only its leader
STINT, MOST_STINTS = Stopping(iterations=12, tolerance=2e-5), 6
SEARCHED_SYMBOLS, ON_ALL = 300_000, 5  # of a very long text; and the iterations on all of it that follow
LOOKAHEAD = 4  # a climb gives a variant up if so many times its gain in half a stint would not catch up


class Parent(NamedTuple):
    model: Hmm  # of any size
    variants: int
    carried: bool = False  # from another space mode, and so a variant as it stands


class Variant(NamedTuple):
    move: str
    model: Hmm


class Found(NamedTuple):
    parent: int
    move: str
    number: int  # tells it from the others of its search
    fit: Fit


def variants(trainer: Trainer, parent: Parent, rng: np.random.Generator) -> list[Variant]:
    """Starts for the trainer's problem."""
    structure, model, drawn = trainer.problem.structure, parent.model, []
    if parent.carried:
        model = structure.projected(structure.adopted(model))  # the zeros of another mode may not suit a sample
        drawn.append(("carry", model))
    if structure.keeps_order:
        draw = constrained.Neighbourhood(model, structure, rng).draw
    else:
        draw = free.Neighbourhood(model, trainer.problem, rng, trainer.informed_splits).draw
    drawn += [draw() for _ in range(parent.variants - parent.carried)]
    return [Variant(move, structure.projected(blend(each))) for move, each in drawn]


def search_around(trainer: Trainer, parents: Sequence[Parent], rng: np.random.Generator) -> list[Found]:
    """The best few fits that variants of `parents` lead to."""
    if trainer.climbs:
        return [_climbed(trainer, parent, at, rng) for at, parent in enumerate(parents)]
    drawn = [(at, variant) for at, parent in enumerate(parents) for variant in variants(trainer, parent, rng)]
    fits = trainer.best_fits([variant.model for _, variant in drawn], rng, FINISHED)
    return [Found(drawn[place][0], drawn[place][1].move, place, fit) for place, fit in fits.items()]


def _climbed(trainer: Trainer, parent: Parent, place: int, rng: np.random.Generator) -> Found:
    """Where fits do not share lanes, it is quicker to try the variants in turn, each from the best so far."""
    problem = trainer.problem
    on_sample = replace(trainer, problem=problem.on(suitable(problem, [parent.model], LARGE_SAMPLE, rng.random())))
    is_own = parent.model.size == problem.structure.size and not parent.carried
    move, start = ("move", parent.model) if is_own else variants(on_sample, parent._replace(variants=1), rng)[0]
    best = _pursued(on_sample.problem, start, -np.inf)
    for _ in range(parent.variants):
        [variant] = variants(on_sample, Parent(best.model, 1), rng)
        best = max(best, _pursued(on_sample.problem, variant.model, best.history[-1]), key=trainer.merit)
    return Found(place, move, place, trainer.finished([best.model])[0])


def _pursued(problem: Problem, model: Hmm, mark: float) -> Fit:
    """A fit that goes on, some iterations at a time, while it may still pass `mark`."""
    for _ in range(MOST_STINTS):
        [fit] = problem.until(STINT).baum_welch([model])
        model, latest = fit.model, fit.history[-STINT.iterations // 2 - 1 :]
        if fit.converged or latest[-1] + LOOKAHEAD * (latest[-1] - latest[0]) < mark:
            break
    return fit


def small_search(trainer: Trainer, rng: np.random.Generator, steps: int = 0, guesses: Sequence[Hmm] = ()) -> Fit:
    """The best fit from a few starts and from `guesses` of any size, after so many steps of local search.

    Without any step, it takes about as long as eight restarts.
    """
    structure = trainer.problem.structure
    starts = [structure.projected(blend(guess)) for guess in guesses if guess.size == structure.size]
    starts += [each.model for guess in guesses for each in variants(trainer, Parent(guess, GUESS_VARIANTS), rng)]
    finished = FINISHED if trainer.problem.corpus.observed < SHORT_TEXT else 1
    best = max(trainer.best_fits(starts + trainer.few_starts(rng), rng, finished).values(), key=trainer.merit)
    around = GUESS_VARIANTS if trainer.climbs else STEP_VARIANTS
    for _ in range(steps):
        found = search_around(trainer, [Parent(best.model, around)], rng)
        best = max(best, *(each.fit for each in found), key=trainer.merit)
    return best


def from_a_sample(trainer: Trainer, search: Callable[[Trainer], Fit]) -> Fit:
    """What `search` finds: in a very long text, on a sample, and then fitted a little to all of it."""
    problem = trainer.problem
    if distinct_symbols(problem.corpus) <= 3 * SEARCHED_SYMBOLS or not problem.structure.allows_windows:
        return search(trainer)
    found = search(replace(trainer, problem=problem.on(sample(problem.corpus, SEARCHED_SYMBOLS))))
    whole = problem.until(replace(problem.stopping, iterations=ON_ALL))
    start = after_sample(problem, found.model, SEARCHED_SYMBOLS * RATIO)
    return replace(trainer, problem=replace(whole, few=dwell(start) <= SHORT_STAY)).continued([start])[0]
