"""Small inputs of the kinds that break other libraries."""

import numpy as np
import pandas as pd
import pytest
from support import model_of

import sweep

TOLERANCE = 1e-6
HALVES, IDENTITY, SWAP = [[0.5, 0.5], [0.5, 0.5]], [[1, 0], [0, 1]], [[0, 1], [1, 0]]
TWO_REGIMES = model_of("ab", [0.5, 0.5], IDENTITY, [[0.9, 0.1], [0.1, 0.9]])


def close(expected):
    return pytest.approx(np.array(expected), abs=TOLERANCE)


def assert_valid(model):
    for rows in (model.start, model.transition, model.emission, model.shares):
        assert (rows >= 0).all()
        assert rows.sum(axis=-1) == pytest.approx(1)
    assert np.isfinite([model.log_prob, model.pair_score, model.pair_score_r, model.bic]).all()


def test_an_unvisited_state_keeps_valid_rows():
    model = sweep.fit("abba", init=model_of("ab", [1, 0], [[1, 0], [0.5, 0.5]], [[0.5, 0.5], [0.2, 0.8]]))
    assert_valid(model)
    assert [model.log_prob, sweep.score(model, "abba").log_prob] == close([-1, -1])


def test_a_state_that_is_never_left_keeps_a_distribution():
    model = sweep.fit("aaab", init=model_of("ab", [1, 0], HALVES, IDENTITY))
    assert_valid(model)
    assert model.transition[0] == close([2 / 3, 1 / 3])
    assert 2 ** (4 * model.log_prob) == close(4 / 27)


def test_a_state_that_emits_nothing_in_the_text():
    assert_valid(sweep.fit("abab", init=model_of("abc", [0.5, 0.5], HALVES, [[0.5, 0.5, 0], [0, 0, 1]])))


def test_one_symbol_is_scored_and_decoded():
    model = model_of("ab", [0.5, 0.5], HALVES, [[0.9, 0.1], [0.2, 0.8]])
    score = sweep.score(model, ["b"])
    assert (2**score.log_prob, score.pair_score) == (close(0.45), None)
    assert list(sweep.decode(model, ["b"])["state"]) == [1]


def test_a_sequence_of_one_symbol_counts():
    model = sweep.fit("a\nabb", 1)
    assert (model.emission, model.log_prob) == (close([[0.5, 0.5]]), close(-1))


@pytest.mark.parametrize("seed", range(10))
def test_alternation_gives_the_same_states_for_every_seed(seed):
    model = sweep.fit("ab" * 10, 2, seed=seed)
    assert (model.emission, model.log_prob) == (close(IDENTITY), close(0))


def test_one_iteration_is_one_update():
    model = sweep.fit("aabbaabb", 2, iterations=1, plain=True)
    assert (model.iterations, len(model.history), model.status) == (1, 2, "limit")


def test_given_zeros_stay_zero():
    model = sweep.fit("abab", init=model_of("ab", [0.2, 0.8], SWAP, [[0.4, 0.6], [0.6, 0.4]]))
    assert model.transition.tolist() == SWAP
    assert (model.origin, model.emission) == ("given", close(SWAP))


def test_an_unknown_symbol_is_named_with_its_place():
    with pytest.raises(sweep.SweepError, match=r"'c' \(sequences, line 1, symbol 3\)"):
        sweep.score(TWO_REGIMES, "abc")


@pytest.mark.parametrize("scale", [50, 400, 4000])
def test_a_faded_state_is_not_lost(scale):
    text = "a" * scale + "b" * 2 * scale
    paths = np.log2(0.5) + scale * np.log2([0.9, 0.1]) + 2 * scale * np.log2([0.1, 0.9])
    expected = np.logaddexp2(*paths) / len(text)
    assert scale != 400 or round(expected, 6) == -1.209478
    assert sweep.score(TWO_REGIMES, list(text)).log_prob == close(expected)
    assert sweep.fit(list(text), init=TWO_REGIMES, iterations=1).history[0] == close(expected)
    assert sweep.decode(TWO_REGIMES, list(text), posterior=True)["p1"].min() == close(1)


@pytest.mark.parametrize("use", [sweep.score, sweep.decode, lambda model, text: sweep.fit(text, init=model)])
def test_an_impossible_symbol_is_named(use):
    with pytest.raises(sweep.SweepError, match=r"cannot produce 'b' \(sequences, line 1, symbol 3\)"):
        use(model_of("ab", [1, 0], SWAP, IDENTITY), "abba")


def test_the_path_is_the_likeliest_as_a_whole():
    model = model_of("ab", [0.4, 0.3, 0.3], [[1, 0, 0], [0, 0, 1], [0, 0, 1]], [[0.5, 0.5]] * 3)
    assert list(sweep.decode(model, "ab")["state"]) == [0, 0]


@pytest.mark.parametrize(
    ("transition", "shares"),
    [([[0, 0.25, 0.75], [0, 1, 0], [0, 0, 1]], [0, 0.25, 0.75]), ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], [1 / 3] * 3)],
)
def test_a_hand_made_models_shares_are_its_long_run_average(transition, shares):
    assert sweep.Model.from_dict(model_of("a", [1, 0, 0], transition, [[1]] * 3)).shares == close(shares)


def test_a_symbol_that_the_text_lacks_gets_no_probability():
    model = sweep.fit("abab", init=model_of("abc", [1], [[1]], [[0.2, 0.3, 0.5]]))
    assert (model.alphabet, model.emission) == (("a", "b", "c"), close([[0.5, 0.5, 0]]))


def test_integers_are_names_and_not_indices():
    model = sweep.fit([7, -1, 7, 10**9], 1)
    assert (len(model.alphabet), model.log_prob) == (3, close(-1.5))


def test_a_missing_value_is_a_gap():
    corpus = sweep.read(pd.Series(["a", "a", None, "b", "b"])).corpus
    assert (corpus.alphabet, list(corpus.pairs.left), list(corpus.pairs.right)) == (("a", "b"), [0, 1], [0, 1])


@pytest.mark.parametrize("method", ["baum-welch", "descent", "ga"])
@pytest.mark.parametrize(
    ("text", "states", "spaces"), [("aaaa", 2, "symbol"), ("ab", 10, "symbol"), ("a a ", 2, "state")]
)
def test_too_many_states_give_no_nan(method, text, states, spaces):
    assert_valid(sweep.fit(list(text), states, method=method, spaces=spaces, restarts=4))


@pytest.mark.parametrize(("text", "cause"), [("abab", "no spaces"), ("a  b ", "doubled"), (" a b", "leading")])
def test_a_space_state_needs_single_spaces(text, cause):
    with pytest.raises(sweep.SweepError, match=cause):
        sweep.fit(list(text), 2, spaces="state")


def test_a_text_without_pairs_is_refused():
    with pytest.raises(sweep.SweepError, match="no two symbols in a row"):
        sweep.fit("a b c", 2, spaces="break")


@pytest.mark.parametrize("given", ["symbol", "state"])
@pytest.mark.parametrize("spaces", ["drop", "break"])
def test_a_given_model_loses_the_space_that_the_text_loses(given, spaces):
    text = list("abc ab cab " * 9)
    model = sweep.fit(text, init=sweep.fit(text, 2, spaces=given), spaces=spaces)
    assert_valid(model)
    assert (model.alphabet, model.states, model.spaces) == (("a", "b", "c"), 2, spaces)


def test_numpy_numbers_serve_as_options():
    plain = sweep.fit("abba" * 5, 2, seed=3, restarts=2)
    typed = sweep.fit("abba" * 5, np.int8(2), seed=np.int64(3), restarts=np.int32(2), tolerance=np.float64(1e-6))
    assert (typed.run_id, typed.log_prob, typed.restarts) == (plain.run_id, plain.log_prob, 2)
