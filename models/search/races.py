"""Searching near the best optima so far: draw variants of them, and race the variants."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, normalised
from models.fits import Fit
from models.hmm import Hmm
from models.search import constrained, moves
from models.search.problem import Problem
from models.search.warm_start import sample, sample_sizes, warmed
from models.structure import Structure

SHAKEN = 0.5  # the part of an optimum's variants that are shaken; the rest merge two states and split one
HEATS = ((2, 32), (5, 16), (12, 3))  # iterations of each heat, and how many variants go on from it
FIRST_SAMPLE = 5000  # the fewest symbols on which variants settle before the heats
FIRST_TRACK = 12_000  # the fewest symbols that the first heat is run on
LONGEST_TRACK = 250_000  # symbols that suffice to tell the variants apart
CLOSE = 2e-5  # variants whose scores are this near are taken to be heading for one optimum


class Parent(NamedTuple):
    model: Hmm  # with as many states as its variants, one more or one fewer
    variants: int
    carried: bool = False  # from another space mode, and so a variant as it stands


class Variant(NamedTuple):
    parent: int
    move: str
    model: Hmm


def variants(structure: Structure, parents: Sequence[Parent], rng: np.random.Generator) -> list[Variant]:
    drawn = []
    for index, (model, count, carried) in enumerate(parents):
        if carried:
            model = structure.adopted(model)
            drawn.append(Variant(index, "carry", model))
        merges = _merges(model, structure.movable(model))
        drawn += [Variant(index, *_vary(model, structure, merges, rng)) for _ in range(count - carried)]
    return [variant._replace(model=structure.projected(moves.blend(variant.model))) for variant in drawn]


def _vary(
    model: Hmm, structure: Structure, merges: Sequence[Sequence[int]], rng: np.random.Generator
) -> tuple[str, Hmm]:
    if structure.keeps_order:
        return constrained.varied(model, structure, rng)
    size = structure.size
    if model.size == size and (not merges or rng.random() < SHAKEN):
        return "shake", moves.shake(model, rng)
    move = "grow" if model.size < size else "merge" if model.size > size else "move"
    if move != "grow":
        pair = merges[int(len(merges) * rng.random() ** 2)]  # the cheap merges are the likely ones
        model = moves.merge(model, *pair)
    if move != "merge":
        chances = np.sqrt(model.shares[: structure.movable(model)])
        model = moves.split(model, rng.choice(len(chances), p=normalised(chances)), rng)
    return move, model


def _merges(model: Hmm, movable: int) -> list[tuple[int, int]]:
    """Pairs of states, those first whose merging would lose the least of what precedes and follows them."""
    neighbours = np.hstack([model.state_pairs, model.state_pairs.T])

    def cost(weights: Floats) -> float:
        return -float(weights @ np.log(normalised(weights) + 1e-300))

    alone = [cost(row) for row in neighbours]
    return sorted(
        combinations(range(movable), 2),
        key=lambda pair: cost(neighbours[list(pair)].sum(axis=0)) - alone[pair[0]] - alone[pair[1]],
    )


def leaders(scores: Sequence[float], count: int, gap: float) -> list[int]:
    """The places of the `count` highest scores, passing over any that is within `gap` of a higher one taken."""
    taken: list[int] = []
    for index in np.argsort(np.negative(scores), kind="stable").tolist():
        if len(taken) < count and (not taken or scores[taken[-1]] - scores[index] > gap):
            taken.append(index)
    return taken


def race(problem: Problem, starts: Sequence[Hmm], rng: np.random.Generator) -> dict[int, Fit]:
    """Baum-Welch from the most promising starts, by their place in `starts`. Each heat drops the slowest."""
    corpus, may_cut = problem.corpus, problem.structure.allows_windows
    track = sample(corpus, LONGEST_TRACK) if may_cut and corpus.observed > 2 * LONGEST_TRACK else corpus
    first = sample_sizes(track, FIRST_SAMPLE)[:1] or sample_sizes(track)[-1:]
    runners = dict(enumerate(warmed(problem.on(track), starts, first, rng.random())))
    opening = sample_sizes(track, FIRST_TRACK)[-1:]
    tracks = [sample(track, opening[0], rng.random()) if may_cut and opening else track, track, track]
    for (iterations, places), course in zip(HEATS, tracks, strict=True):
        heat = problem.on(course).until(replace(problem.stopping, iterations=iterations))
        fits, names = heat.baum_welch(list(runners.values())), list(runners)
        runners = {names[at]: fits[at].model for at in leaders([fit.history[-1] for fit in fits], places, CLOSE)}
    finalists = warmed(problem, list(runners.values()), sample_sizes(corpus, LONGEST_TRACK))
    return dict(zip(runners, problem.baum_welch(finalists), strict=True))
