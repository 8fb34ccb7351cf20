"""Searching near the best optima so far: draw variants of them, and race the variants."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, normalised
from models.corpus import Corpus
from models.fits import Fit, Stopping
from models.hmm import Hmm, fitted_to, free_states
from models.search import moves
from models.search.warm_start import sample, sample_sizes, warmed
from models.training.baum_welch import baum_welch

SHAKEN = 0.5  # the part of an optimum's variants that are shaken; the rest merge two states and split one
HEATS = ((2, 32), (5, 16), (12, 3))  # iterations of each heat, and how many variants go on from it
FIRST_SAMPLE = 5000  # the fewest symbols on which variants settle before the heats
FIRST_TRACK = 12_000  # the fewest symbols that the first heat is run on
LONGEST_TRACK = 250_000  # symbols that suffice to tell the variants apart
CLOSE = 2e-5  # variants whose scores are this near are taken to be heading for one optimum


class Parent(NamedTuple):
    model: Hmm
    spaces: str


class Variant(NamedTuple):
    parent: int
    move: str
    model: Hmm


def variants(
    corpus: Corpus, size: int, parents: Sequence[Parent], counts: Sequence[int], rng: np.random.Generator
) -> list[Variant]:
    """So many starts from each parent, which has `size` states, one more or one fewer."""
    drawn = []
    for index, (parent, count) in enumerate(zip(parents, counts, strict=True)):
        model, carried = parent.model, parent.spaces != corpus.spaces
        if carried:
            model = moves.with_space_state(model, corpus) if corpus.spaces == "state" else model
            drawn.append(Variant(index, "carry", model))
        merges = _merges(model, free_states(model.size, corpus))
        drawn += [Variant(index, *_vary(model, size, merges, corpus, rng)) for _ in range(count - carried)]
    return [variant._replace(model=fitted_to(moves.blend(variant.model), corpus)) for variant in drawn]


def _vary(
    model: Hmm, size: int, merges: Sequence[Sequence[int]], corpus: Corpus, rng: np.random.Generator
) -> tuple[str, Hmm]:
    if model.size == size and (not merges or rng.random() < SHAKEN):
        return "shake", moves.shake(model, rng)
    move = "grow" if model.size < size else "merge" if model.size > size else "move"
    if move != "grow":
        pair = merges[int(len(merges) * rng.random() ** 2)]  # the cheap merges are the likely ones
        model = moves.merge(model, *pair)
    if move != "merge":
        chances = np.sqrt(model.shares[: free_states(model.size, corpus)])
        model = moves.split(model, rng.choice(len(chances), p=normalised(chances)), rng)
    return move, model


def _merges(model: Hmm, free: int) -> list[tuple[int, int]]:
    """Pairs of states, those first whose merging would lose the least of what precedes and follows them."""
    company = np.hstack([model.state_pairs, model.state_pairs.T])

    def cost(weights: Floats) -> float:
        return -float(weights @ np.log(normalised(weights) + 1e-300))

    alone = [cost(row) for row in company]
    return sorted(
        combinations(range(free), 2),
        key=lambda pair: cost(company[list(pair)].sum(axis=0)) - alone[pair[0]] - alone[pair[1]],
    )


def leaders(scores: Sequence[float], count: int, gap: float) -> list[int]:
    """The places of the `count` highest scores, passing over any that is within `gap` of a higher one taken."""
    taken: list[int] = []
    for index in np.argsort(np.negative(scores), kind="stable").tolist():
        if len(taken) < count and (not taken or scores[taken[-1]] - scores[index] > gap):
            taken.append(index)
    return taken


def race(corpus: Corpus, starts: Sequence[Hmm], stopping: Stopping, rng: np.random.Generator) -> dict[int, Fit]:
    """Baum-Welch from the most promising starts, by their place in `starts`. Each heat drops the slowest."""
    track = sample(corpus, LONGEST_TRACK) if len(corpus) > 2 * LONGEST_TRACK else corpus
    first = sample_sizes(track, FIRST_SAMPLE)[:1] or sample_sizes(track)[-1:]
    runners = dict(enumerate(warmed(track, starts, first, stopping, rng.random())))
    opening = sample_sizes(track, FIRST_TRACK)[-1:]
    tracks = [sample(track, opening[0], rng.random()) if opening else track, track, track]
    for (iterations, places), course in zip(HEATS, tracks, strict=True):
        heat = replace(stopping, iterations=min(iterations, stopping.iterations))
        fits, names = baum_welch(course, list(runners.values()), heat), list(runners)
        runners = {names[at]: fits[at].model for at in leaders([fit.history[-1] for fit in fits], places, CLOSE)}
    finalists = warmed(corpus, list(runners.values()), sample_sizes(corpus, LONGEST_TRACK), stopping)
    return dict(zip(runners, baum_welch(corpus, finalists, stopping), strict=True))
