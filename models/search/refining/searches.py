"""The two searches that a job can make: around some given models, and a small one from nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.fits import Fit
from models.hmm import Hmm
from models.search.methods import LOG_PROB, PAIR_SCORE
from models.search.moves import blend
from models.search.optima import leaders
from models.search.problem import Problem
from models.search.refining import climbs, races
from models.search.refining.variants import AT_RANDOM, Parent, Variant, variants
from models.search.starts import Starts
from models.search.trainers import BaumWelch, Descent, Trainer
from models.search.warm_start import sample_sizes, warmed
from models.structure import Structure

MANY_STATES = 14  # from so many, free states are searched by climbs
VARIANTS_PER_CHANGE = 8  # about what one change of a climb is worth

# A small search: its random starts, its fits to the pairs and those that go on, and its variants of each guess.
RANDOM_STARTS, DESCENTS, PAIR_GUESSES, VARIANTS = 12, 16, 4, 7
LONG_TEXT = 12_000  # from so many symbols, it finishes only the leader of its race
FEW_STATES, CHANGES = 8, 4  # where there are many states: the count that it grows from, and the changes that follow
AROUND = 48  # the variants of each further effort


class Finalist(NamedTuple):
    parent: int
    move: str
    number: int  # tells it from the others of its search
    model: Hmm


class Found(NamedTuple):
    parent: int
    move: str
    number: int
    fit: Fit


def is_climbed(structure: Structure) -> bool:
    return structure.size - structure.pinned >= MANY_STATES


def search_around(trainer: Trainer, parents: Sequence[Parent], rng: np.random.Generator) -> list[Found]:
    """The best few fits that variants of `parents` lead to."""
    problem, on_text = trainer.problem, isinstance(trainer, BaumWelch)
    if on_text and is_climbed(problem.structure):
        mates = [parent.model for parent in parents if not parent.variants]
        return [_climbed(problem, own, at, mates, rng) for at, own in enumerate(parents) if own.variants]
    if on_text:
        last = finalists(trainer, parents, rng)
        fits = races.finished(problem, [each.model for each in last])
        return [Found(each.parent, each.move, each.number, fit) for each, fit in zip(last, fits, strict=True)]
    drawn = _drawn(trainer, parents, rng)
    fits = trainer.continued([variant.model for _, variant in drawn])
    place = _best_place(trainer, fits)
    return [Found(drawn[place][0], drawn[place][1].move, place, fits[place])]


def finalists(trainer: Trainer, parents: Sequence[Parent], rng: np.random.Generator) -> list[Finalist]:
    """The variants of `parents` that come through a race's heats, and are yet to be `races.finished`."""
    drawn = _drawn(trainer, parents, rng)
    models = races.after_heats(trainer.problem, [variant.model for _, variant in drawn], rng)
    return [Finalist(drawn[place][0], drawn[place][1].move, place, model) for place, model in models.items()]


def _drawn(trainer: Trainer, parents: Sequence[Parent], rng: np.random.Generator) -> list[tuple[int, Variant]]:
    return [(index, each) for index, parent in enumerate(parents) for each in _variants(trainer, parent, rng)]


def _variants(trainer: Trainer, parent: Parent, rng: np.random.Generator) -> list[Variant]:
    problem, size = trainer.problem, trainer.problem.structure.size
    if not isinstance(trainer, BaumWelch):
        return variants(problem, parent, rng, AT_RANDOM)
    if abs(parent.model.size - size) > 1 and not problem.structure.keeps_order:
        nearer = climbs.resized(problem, parent.model, size + (1 if parent.model.size > size else -1), rng)
        parent = parent._replace(model=climbs.relaxed(problem, nearer))
    return variants(problem, parent, rng)


def _climbed(problem: Problem, parent: Parent, place: int, mates: Sequence[Hmm], rng: np.random.Generator) -> Found:
    model, size = problem.structure.adopted(parent.model) if parent.carried else parent.model, problem.structure.size
    move = "carry" if parent.carried else "grow" if model.size < size else "merge" if model.size > size else "climb"
    changes = -(-parent.variants // VARIANTS_PER_CHANGE)
    return Found(place, move, place, climbs.climb(problem, model, changes, rng, mates))


def small_search(trainer: Trainer, rng: np.random.Generator, effort: int = 1, guesses: Sequence[Hmm] = ()) -> Fit:
    """The best fit that one job finds. It also starts from `guesses`, which may have any size.

    Effort 1 takes about as long as eight restarts. Each further one is a search around the best so far.
    """
    fits = _first_fits(trainer, guesses, rng)
    for _ in range(effort - 1):
        fits += [found.fit for found in search_around(trainer, [Parent(_best(trainer, fits).model, AROUND)], rng)]
    return _best(trainer, fits)


def _first_fits(trainer: Trainer, guesses: Sequence[Hmm], rng: np.random.Generator) -> list[Fit]:
    problem, structure = trainer.problem, trainer.problem.structure
    if isinstance(trainer, BaumWelch) and is_climbed(structure):
        if not guesses:
            smaller = replace(problem, structure=Structure.of(FEW_STATES, problem.corpus)).until(races.SETTLING)
            guesses = [small_search(BaumWelch(smaller), rng).model]
        return [climbs.climb(problem, guess, CHANGES, rng) for guess in guesses]
    starts = [structure.projected(blend(guess)) for guess in guesses if guess.size == structure.size]
    starts += [variant.model for guess in guesses for variant in _variants(trainer, Parent(guess, VARIANTS), rng)]
    if not isinstance(trainer, BaumWelch):
        return trainer.restarts(rng.spawn(DESCENTS), starts)
    drawn = list(map(Starts(problem.corpus, structure).draw, rng.spawn(RANDOM_STARTS)))
    starts += warmed(problem.until(races.SETTLING), drawn, sample_sizes(problem.corpus)[:1], rng.random())
    if not structure.keeps_order:
        pair_fits = Descent(problem).restarts(rng.spawn(DESCENTS))
        places = leaders([-fit.history[-1] for fit in pair_fits], PAIR_GUESSES, PAIR_SCORE.resolution)
        starts += [structure.projected(blend(pair_fits[place].model)) for place in places]
    last = list(races.after_heats(problem, starts, rng).values())
    return races.finished(problem, last if problem.corpus.observed < LONG_TEXT else last[:1])


def _best(trainer: Trainer, fits: Sequence[Fit]) -> Fit:
    return fits[_best_place(trainer, fits)]


def _best_place(trainer: Trainer, fits: Sequence[Fit]) -> int:
    sign = (LOG_PROB if isinstance(trainer, BaumWelch) else PAIR_SCORE).sign
    return int(np.argmax([sign * fit.history[-1] for fit in fits]))
