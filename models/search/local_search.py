"""The two searches that a job can make: a step of iterated local search around some models, and a small whole one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.fits import Fit
from models.hmm import Hmm
from models.search.moves import constrained, free
from models.search.moves.edits import blend
from models.search.trainers import Trainer

FINISHED = 3  # the most variants that one search fits to the end
GUESS_VARIANTS, STEP_VARIANTS = 7, 48  # in a small search: of each guess, and in each step after the first
SHORT_TEXT = 12_000  # from so many symbols, a small search finishes only its leader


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
        model = structure.adopted(model)
        drawn.append(("carry", model))
    if structure.keeps_order:
        draw = constrained.Neighbourhood(model, structure, rng).draw
    else:
        draw = free.Neighbourhood(model, trainer.problem, rng, trainer.informed_splits).draw
    drawn += [draw() for _ in range(parent.variants - parent.carried)]
    return [Variant(move, structure.projected(blend(each))) for move, each in drawn]


def search_around(trainer: Trainer, parents: Sequence[Parent], rng: np.random.Generator) -> list[Found]:
    """The best few fits that variants of `parents` lead to."""
    drawn = [(at, variant) for at, parent in enumerate(parents) for variant in variants(trainer, parent, rng)]
    fits = trainer.best_fits([variant.model for _, variant in drawn], rng, FINISHED)
    return [Found(drawn[place][0], drawn[place][1].move, place, fit) for place, fit in fits.items()]


def small_search(trainer: Trainer, rng: np.random.Generator, steps: int = 0, guesses: Sequence[Hmm] = ()) -> Fit:
    """The best fit from a few starts and from `guesses` of any size, after so many steps of local search.

    Without any step, it takes about as long as eight restarts.
    """
    structure = trainer.problem.structure
    starts = [structure.projected(blend(guess)) for guess in guesses if guess.size == structure.size]
    starts += [each.model for guess in guesses for each in variants(trainer, Parent(guess, GUESS_VARIANTS), rng)]
    finished = FINISHED if trainer.problem.corpus.observed < SHORT_TEXT else 1
    best = max(trainer.best_fits(starts + trainer.few_starts(rng), rng, finished).values(), key=trainer.merit)
    for _ in range(steps):
        found = search_around(
            trainer, [Parent(best.model, STEP_VARIANTS if trainer.problem.shares_lanes else GUESS_VARIANTS)], rng
        )
        best = max(best, *(each.fit for each in found), key=trainer.merit)
    return best
