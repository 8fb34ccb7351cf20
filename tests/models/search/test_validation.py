import numpy as np
import pytest
from support import corpus_of, random_hmm, random_words

from models import inference
from models.constraints import LeftRight
from models.fits import Stopping
from models.folds import Fold
from models.hmm import from_joints
from models.order.prediction import predictions
from models.search.problem import Problem
from models.search.validation import block_log_probs, smoothed
from models.structure import FREE, Structure

RNG = np.random.default_rng(0)
WORDS = corpus_of(random_words(RNG, 300, "abc"), circular=True)
ROUNDING = 1e-6
NEARLY = 0.02  # bits in a block. A row of emissions backs off too, which a chain has no need of


def test_a_block_is_scored_given_all_that_precedes_it():
    corpus = corpus_of("".join(RNG.choice(list("abc" * 9 + "?"), 600)), "abc" * 40)
    fold, structure, model = Fold(corpus, 2, 4, 0), Structure.of(3, corpus), random_hmm(3, 3, RNG)
    smooth = smoothed(model, structure, fold.training)
    heads = [inference.log_likelihood(smooth, head.codes, head.bounds) for head in map(corpus.head, range(1, 721))]
    places = np.flatnonzero(fold.scored)
    expected = fold.by_block(places, np.diff(heads, prepend=0)[places])
    np.testing.assert_allclose(
        block_log_probs(fold, model, Problem(fold.training, structure, Stopping())), expected, atol=ROUNDING
    )


def test_one_state_scores_as_order_0():
    fold = Fold(WORDS, 0, 5, 0)
    model = from_joints(np.ones((1, 1)), fold.training.frequencies[None])
    found = block_log_probs(fold, model, Problem(fold.training, Structure.of(1, WORDS), Stopping()))
    np.testing.assert_allclose(found, predictions(fold, 0).chains[0], atol=NEARLY)


STRUCTURES = {
    "space state": (WORDS.with_spaces("state"), Structure.of(2, WORDS.with_spaces("state"))),
    "left-right": (WORDS, LeftRight().structure(3, WORDS)),
    "fixed": (WORDS, Structure.given(np.full(2, FREE), np.array([[0.3, 0.7], [FREE, FREE]]), np.full((2, 4), FREE))),
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_smoothing_lifts_every_free_entry_and_leaves_the_fixed(name):
    corpus, structure = STRUCTURES[name]
    training = Fold(corpus, 0, 5, 0).training
    [fit] = Problem(training, structure, Stopping()).baum_welch([structure.random_model(training, RNG)])
    model = smoothed(fit.model, structure, training)
    for found, entries in ((model.transition, structure.transition), (model.emission, structure.emission)):
        np.testing.assert_allclose(found.sum(axis=1), 1, atol=ROUNDING)
        assert np.array_equal(found[~np.isnan(entries)], entries[~np.isnan(entries)])
        assert found[np.isnan(entries)].min() > 1e-5
