"""A fold's hidden model, and how well it predicts the held-out symbols."""

import numpy as np

from models import inference
from models.arrays import Flags, Floats, normalised
from models.corpus import Corpus
from models.folds import Fold
from models.hmm import Hmm
from models.scores import baselines, smoothed_frequencies
from models.search.local_search import small_search
from models.search.trainers import Trainer
from models.structure import Structure

# One state's pair score, below which neighbours say little of each other, as in DNA. A state then gains about as much
# as a missed optimum loses, so the search goes further.
FAINT = 0.02


def fold_model(trainer: Trainer, rng: np.random.Generator) -> Hmm:
    """The best model that a fold's own search finds in the trainer's corpus."""
    pair_score = baselines(trainer.problem.corpus).pair_score or 0
    return small_search(trainer, rng, steps=int(pair_score < FAINT)).model


def block_log_probs(fold: Fold, model: Hmm, structure: Structure) -> Floats:
    """log2 P of the scored symbols of each block, given all that precedes them. `model` was fitted without them."""
    corpus, stretches = fold.corpus, fold.stretches()
    model = smoothed(model, structure, fold.training)
    return fold.by_block(stretches[::2], inference.log_likelihoods(model, corpus.codes, corpus.bounds, stretches)[::2])


def smoothed(model: Hmm, structure: Structure, corpus: Corpus) -> Hmm:
    """A model that was fitted to `corpus`, with room for what that happened to lack.

    Its rows back off just as a chain's do, so that a model which is a chain scores as that chain.
    """
    expected = (
        corpus.sequences * model.start,
        max(corpus.observed - corpus.sequences, 0) * model.state_pairs,
        corpus.observed * model.joint,
    )
    shares = normalised(corpus.observed * model.shares + 0.5)
    fallbacks = shares, shares, smoothed_frequencies(corpus)
    free = map(np.isnan, (structure.start, structure.transition, structure.emission))
    return structure.projected(model.with_parameters(*map(_backed_off, expected, fallbacks, free)))


def _backed_off(counts: Floats, fallback: Floats, free: Flags) -> Floats:
    """Each row's counts, and one more for each distinct outcome that it had, spread as `fallback` is."""
    outcomes = np.minimum(counts * free, 1).sum(axis=-1, keepdims=True).clip(min=1)
    return counts + outcomes * normalised(fallback * free)
