from dataclasses import replace
from itertools import pairwise

import naive
import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from support import corpus_of, random_hmm

from models import inference
from models.arrays import normalised
from models.hmm import Hmm
from models.inference import best_path, scaled, wide_range
from models.inference.operands import Pieces

FLOAT64_TOLERANCE = 1e-9
LOGARITHMS_TOLERANCE = 1e-7  # hmmlearn's logarithms lose digits as they grow
LENGTHS = [2500, 1, 2, 300, 7]


def text(rng, symbols, lengths=LENGTHS):
    return rng.integers(symbols, size=sum(lengths), dtype=np.int32), np.cumsum([0, *lengths])


def peer_of(model):
    peer = CategoricalHMM(model.size, implementation="log")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = model.parameters
    return peer


def assert_agrees_with_hmmlearn(model, codes, bounds):
    peer, data = peer_of(model), (codes[:, None], np.diff(bounds))
    total = inference.log_likelihood(model, codes, bounds)
    assert total == pytest.approx(peer.score(*data) / np.log(2), rel=FLOAT64_TOLERANCE)
    assert np.abs(inference.posteriors(model, codes, bounds) - peer.predict_proba(*data)).max() < LOGARITHMS_TOLERANCE
    assert np.array_equal(inference.viterbi(model, codes, bounds), peer.predict(*data))


def two_coins(switch=0.0):
    """Each state fades during a run of the other's symbol."""
    transition = np.array([[1 - switch, switch], [switch, 1 - switch]])
    return Hmm(np.full(2, 0.5), transition, np.array([[0.99, 0.01], [0.01, 0.99]]), np.full(2, 0.5))


@pytest.mark.parametrize("seed", range(25))
def test_every_pass_agrees_with_enumerating_the_paths(seed):
    rng = np.random.default_rng(seed)
    model, corpus = random_hmm(3, 3, rng), corpus_of(["a", "b", "c", *rng.choice(list("abc?"), 3)])
    model = replace(model, transition=normalised(model.transition * (rng.random((3, 3)) < 0.6)))
    paths = naive.every_path(replace(model, emission=np.c_[model.emission, np.ones(3)]), corpus.codes)
    total, sequence = sum(paths.values()), (corpus.codes, corpus.bounds)
    posteriors = [[sum(p for path, p in paths.items() if path[t] == i) / total for i in range(3)] for t in range(6)]
    for passes in (scaled, wide_range):
        assert passes.log_probs(model, Pieces.whole(*sequence)) == pytest.approx(
            [np.log2(total)], abs=FLOAT64_TOLERANCE
        )
        assert passes.posteriors(model, *sequence) == pytest.approx(np.array(posteriors), abs=FLOAT64_TOLERANCE)
    best = paths[tuple(inference.viterbi(model, *sequence))]
    assert best == pytest.approx(max(paths.values()), rel=FLOAT64_TOLERANCE)


@pytest.mark.parametrize("size", [1, 2, 4, 5, 10, 17, 70])
@pytest.mark.parametrize("shape", ["dense", "sparse", "sticky", "left-right", "tiny"])
def test_models_of_any_size_and_shape_agree_with_hmmlearn(size, shape):
    rng = np.random.default_rng(size)
    model, stay = random_hmm(size, 5, rng), np.eye(size)
    weights = {
        "dense": 1,
        "sparse": (rng.random((size, size)) < 0.3) + np.roll(stay, 1, axis=1),
        "sticky": stay + 1e-9,
        "left-right": stay + np.eye(size, k=1),
        "tiny": np.where(rng.random((size, size)) < 0.5, 1e-310, 1) + stay,
    }
    model = replace(model, transition=normalised(model.transition * weights[shape]))
    assert_agrees_with_hmmlearn(model, *text(rng, 5))


@pytest.mark.parametrize("switch", [0, 1e-70, 1e-200])
@pytest.mark.parametrize("run", [30, 60, 90, 2000])
def test_a_state_that_faded_comes_back(switch, run):
    codes, bounds = np.repeat(np.int32([0, 1]), [run, run + 1]), np.array([0, 2 * run + 1])
    assert_agrees_with_hmmlearn(two_coins(switch), codes, bounds)


def test_a_state_that_cannot_be_reached_may_explain_the_text_far_better():
    model = replace(two_coins(), start=np.array([1.0, 0.0]))
    found = scaled.posteriors(model, np.ones(2000, np.int32), np.array([0, 2000]))
    assert np.array_equal(found, np.tile([1.0, 0.0], (2000, 1)))


def test_a_fitted_models_floors_need_no_wide_range():
    rng = np.random.default_rng(0)
    model = random_hmm(6, 5, rng, concentration=0.02)
    model = model.with_parameters(*(normalised(part + 1e-10) for part in model.parameters))
    assert scaled.log_probs(model, Pieces.whole(*text(rng, 5))) is not None


@pytest.mark.parametrize("size", [2, 3, 6, 9])
def test_ties_are_broken_as_hmmlearn_breaks_them(size):
    rng = np.random.default_rng(size)
    for levels in (1, 2, 2, 3):
        parts = (normalised(rng.integers(1, 1 + levels, shape) * 1.0) for shape in (size, (size, size), (size, 2)))
        model, (codes, bounds) = Hmm(*parts, np.ones(size)), text(rng, 2)
        expected = peer_of(model).predict(codes[:, None], np.diff(bounds))
        assert np.array_equal(inference.viterbi(model, codes, bounds), expected)


@pytest.mark.parametrize("span", [1, 2, 7, 100])
@pytest.mark.parametrize("switch", [0, 1e-30, 0.01])
def test_a_path_found_span_by_span_is_the_same(monkeypatch, span, switch):
    model, (codes, bounds) = two_coins(switch), text(np.random.default_rng(span), 2, [1400, 1, 100, 101, 164, 165])
    monkeypatch.setattr(best_path, "SPAN", span)
    expected = peer_of(model).predict(codes[:, None], np.diff(bounds))
    assert np.array_equal(inference.viterbi(model, codes, bounds), expected)


@pytest.mark.parametrize("switch", [0.1, 1e-200])
def test_a_stretch_is_scored_given_all_that_precedes_it(switch):
    model, (codes, bounds) = two_coins(switch), text(np.random.default_rng(0), 3, [400, 1, 30, 200])

    def up_to(end):
        return inference.log_likelihood(model, codes[:end], np.append(bounds[bounds < end], end))

    cuts = np.array([3, 4, 4, 250, 400, 440, 600])
    expected = [up_to(end) - up_to(first) for first, end in pairwise(cuts)]
    assert inference.log_likelihoods(model, codes, bounds, cuts) == pytest.approx(expected, abs=FLOAT64_TOLERANCE)
    each = inference.log_likelihoods(model, codes, bounds, np.arange(len(codes) + 1))
    assert each[codes == 2] == pytest.approx(0, abs=FLOAT64_TOLERANCE)
    assert each.sum() == pytest.approx(up_to(len(codes)), abs=FLOAT64_TOLERANCE)


@pytest.mark.parametrize("function", [inference.log_likelihood, inference.posteriors, inference.viterbi])
@pytest.mark.parametrize("position", [1, 2100, 2499, 2502])
def test_the_first_impossible_symbol_is_found(function, position):
    model, (codes, bounds) = replace(two_coins(), emission=np.eye(2)), text(np.random.default_rng(0), 1)
    codes[[position, -1]] = 1
    with pytest.raises(inference.ImpossibleError) as raised:
        function(model, codes, bounds)
    assert raised.value.position == position
