"""The update, where some entries are fixed."""

from dataclasses import replace

import naive
import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from support import corpus_of, random_hmm, random_words

from models.arrays import normalised
from models.fits import Stopping
from models.structure import FREE, Structure
from models.training.baum_welch import baum_welch

LOG_PROB_TOLERANCE = 1e-6  # bits a symbol
UPDATE_TOLERANCE = 2e-6  # one float32 update
DRIFT_TOLERANCE = 1e-4  # many of them
SUM_TOLERANCE = 1e-12
TEXT = random_words(np.random.default_rng(0), 400, letters="abc")
CORPORA = {"long": corpus_of(TEXT[:1200], TEXT[1200:]), "words": corpus_of(*(word + " " for word in TEXT.split()))}
PARTLY = Structure(
    start=np.array([0.3, FREE, FREE]),
    transition=np.array([[FREE, 0.1, FREE], [0.2, 0.7, 0.1], [0, FREE, FREE]]),
    emission=np.array([[FREE, FREE, 1e-20, 0.45], [FREE] * 4, [0.1, 0.2, FREE, 0.3]]),
)
pytestmark = [pytest.mark.parametrize("few", [False, True]), pytest.mark.parametrize("kind", CORPORA)]


def starts(structure, count):
    return [structure.projected(random_hmm(3, 4, np.random.default_rng(seed), 3)) for seed in range(count)]


def test_free_entries_share_what_is_left_in_proportion_to_their_counts(kind, few):
    corpus, [start] = CORPORA[kind], starts(PARTLY, 1)
    [fit] = baum_welch(corpus, [start], Stopping(1, plain=True), PARTLY, few)
    given = PARTLY.start, PARTLY.transition, PARTLY.emission
    for found, counted, fixed in zip(fit.model.parameters, naive.counts(start, corpus)[:3], given, strict=True):
        left = 1 - np.nansum(fixed, axis=-1, keepdims=True)
        expected = np.where(np.isnan(fixed), normalised(counted * np.isnan(fixed)) * left, fixed)
        assert found == pytest.approx(expected, abs=UPDATE_TOLERANCE)


def test_momentum_and_revival_leave_fixed_entries_exactly_as_given(kind, few):
    corpus = CORPORA[kind]
    for fit in baum_welch(corpus, starts(PARTLY, 3), Stopping(), PARTLY, few):
        for found, fixed in zip(fit.model.parameters, (PARTLY.start, PARTLY.transition, PARTLY.emission), strict=True):
            assert np.array_equal(found[~np.isnan(fixed)], fixed[~np.isnan(fixed)])
            assert found.sum(axis=-1) == pytest.approx(1, abs=SUM_TOLERANCE)
        assert fit.history[-1] == pytest.approx(naive.log_prob(fit.model, corpus), abs=LOG_PROB_TOLERANCE)
        assert fit.converged
        assert np.diff(fit.history).min() > -LOG_PROB_TOLERANCE


@pytest.mark.parametrize(("fixed", "learned"), [(["start", "transition"], "e"), (["emission"], "st")])
def test_with_whole_matrices_fixed_plain_iterations_follow_hmmlearn(fixed, learned, kind, few):
    corpus = CORPORA[kind]
    [start] = starts(free := Structure.of(3, corpus), 1)
    structure = replace(free, **{name: getattr(start, name) for name in fixed})
    peer = CategoricalHMM(3, n_iter=15, tol=-np.inf, params=learned, init_params="", implementation="scaling")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = start.parameters
    peer.fit(corpus.codes[:, None], np.diff(corpus.bounds))
    [fit] = baum_welch(corpus, [start], Stopping(15, 0, plain=True), structure, few)
    expected = np.array(peer.monitor_.history) / np.log(2) / len(corpus)
    assert fit.history[:-1] == pytest.approx(expected, abs=LOG_PROB_TOLERANCE)
    assert fit.model.transition == pytest.approx(peer.transmat_, abs=DRIFT_TOLERANCE)
    assert fit.model.emission == pytest.approx(peer.emissionprob_, abs=DRIFT_TOLERANCE)


def test_a_model_with_fixed_transitions_knows_how_often_each_state_is_left(kind, few):
    corpus = CORPORA[kind]
    structure = replace(Structure.of(3, corpus), transition=random_hmm(3, 4, np.random.default_rng(1)).transition)
    together = baum_welch(corpus, starts(structure, 10), Stopping(), structure, few)
    [alone] = baum_welch(corpus, starts(structure, 10)[-1:], Stopping(), structure, few)
    assert np.array_equal(alone.history, together[-1].history)
    leaving = normalised(naive.counts(alone.model, corpus).transition.sum(axis=1))
    assert together[-1].model.leaving == pytest.approx(leaving, abs=UPDATE_TOLERANCE)
