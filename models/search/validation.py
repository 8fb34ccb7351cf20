"""A fold's hidden model, and how well it predicts the held-out symbols."""

from functools import partial

import numpy as np

from models import inference
from models.arrays import Flags, Floats, normalised
from models.corpus import Corpus
from models.emissions.backoff import words_of
from models.factors import Factors
from models.fits import Fit
from models.folds import LEAST_STAY, Fold
from models.hmm import Hmm
from models.order.contexts import longest
from models.scores import baselines
from models.search.local_search import from_a_sample, small_search
from models.search.problem import Problem
from models.search.samples import dwell
from models.search.starts import Starts
from models.search.trainers import Trainer
from models.structure import Structure

# One state's pair score, below which neighbours say little of each other, as in DNA. A state then gains about as much
# as a missed optimum loses, so the search goes further.
FAINT = 0.02
LASTING_STARTS = 8  # in the probe for regimes
MOST_PROBED_WORDS = 300_000


def fold_model(trainer: Trainer, rng: np.random.Generator) -> Hmm:
    """The best model that a fold's own search finds in the trainer's corpus."""
    pair_score = baselines(trainer.problem.corpus).pair_score or 0
    return from_a_sample(trainer, partial(small_search, rng=rng, steps=int(pair_score < FAINT))).model


def is_worth_probing(corpus: Corpus, order: int) -> bool:
    """Whether there is room for regimes, and their tables would not take longer than the rest of a sweep."""
    return longest(corpus) >= LEAST_STAY and len(words_of(corpus, order)[0]) <= MOST_PROBED_WORDS


def lasting_model(trainer: Trainer, rng: np.random.Generator) -> Hmm:
    """The best from some starts whose states last, or the best of those that still do."""

    def search(own: Trainer) -> Fit:
        starts = Starts(own.problem.corpus, own.problem.structure)
        fits = own.continued(list(map(starts.draw_lasting, rng.spawn(LASTING_STARTS))))
        return max(fits, key=lambda fit: (dwell(fit.model) >= LEAST_STAY, own.merit(fit)))

    return from_a_sample(trainer, search).model


def block_log_probs(fold: Fold, model: Hmm, problem: Problem) -> Floats:
    """log2 P of the scored symbols of each block, given all that precedes them. `problem` is the fold's training."""
    stretches = fold.stretches()
    applied = problem.coding.applied(smoothed(model, problem.structure, problem.corpus), fold.corpus)
    return fold.by_block(stretches[::2], inference.log_likelihoods(*applied, stretches)[::2])


def smoothed(model: Hmm, structure: Structure, corpus: Corpus) -> Hmm:
    """A model that was fitted to `corpus`, with room for what that happened to lack.

    Its rows back off just as a chain's do, so that a model which is a chain scores as that chain. Tables with a prior
    have that room already.
    """
    shares, factors, one = (
        normalised(corpus.observed * model.shares + 0.5),
        corpus.factors,
        Factors.single(("",) * model.size),
    )
    counts = factors.gathered(corpus.counts * 1.0)
    start = _backed_off(corpus.sequences * model.start, shares, structure.free[0], one)
    moves = _backed_off(max(corpus.observed - corpus.sequences, 0) * model.state_pairs, shares, structure.free[1], one)
    emitted = _backed_off(counts.sum() * model.joint, counts + 0.5, structure.free[2], factors)
    return structure.projected(
        model.with_parameters(start, moves, emitted if factors.prior is None else model.emission)
    )


def _backed_off(counts: Floats, fallback: Floats, free: Flags, factors: Factors) -> Floats:
    """Each distribution's counts, and one more for each distinct outcome that it had, spread as `fallback` is."""
    outcomes = factors.totals(np.minimum(counts * free, 1)).clip(min=1)
    return counts + outcomes * factors.conditional(fallback * free)
