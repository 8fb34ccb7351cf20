import naive
import numpy as np
import pytest
from support import corpus_of, random_hmm, random_words

import sweep
from models import corpus as corpus_module
from models import scores
from models.fits import Budget, Stopping
from models.search.genetic import SAME_SCORE, Individual, Island, evolve, migrate
from models.search.problem import Problem
from models.structure import Structure
from models.training.descent import descend

FORMULA_TOLERANCE = 1e-12
KERNEL_TOLERANCE = 1e-6  # float32
MODES = ["symbol", "state", "drop", "break"]


def text(spaces):
    return corpus_of(random_words(np.random.default_rng(0), 200) + "z ", circular=True).with_spaces(spaces)


@pytest.mark.parametrize("spaces", MODES)
def test_both_scores_agree_with_the_dense_formula(spaces, monkeypatch):
    monkeypatch.setattr(corpus_module, "CHUNK", 97)
    corpus = text(spaces)
    model, table = random_hmm(3, len(corpus.alphabet), np.random.default_rng(1)), naive.pair_table(corpus)
    assert scores.pair_score(model, corpus.pairs) == pytest.approx(
        naive.pair_score(model, table), abs=FORMULA_TOLERANCE
    )
    expected = naive.pair_score_r(model.membership, table)
    assert scores.pair_score_r(model.membership, corpus.pairs) == pytest.approx(expected, abs=FORMULA_TOLERANCE)


@pytest.mark.parametrize("spaces", MODES)
def test_descent_ends_where_no_small_change_gains(spaces):
    corpus, rng = text(spaces), np.random.default_rng(2)
    table, start = naive.pair_table(corpus), Structure.of(3, corpus).random_membership(rng)
    [fit] = descend(corpus, [start], Stopping())
    assert fit.converged
    assert fit.history[0] == pytest.approx(naive.pair_score_r(start, table), abs=KERNEL_TOLERANCE)
    assert fit.score == pytest.approx(naive.pair_score_r(fit.membership, table), abs=KERNEL_TOLERANCE)
    assert fit.score < fit.history[0] - 1e-3
    assert np.array_equal(fit.membership == 0, start == 0)
    for _ in range(50):
        nearby = Structure.of(3, corpus).membership(
            0.99 * fit.membership + 0.01 * Structure.of(3, corpus).random_membership(rng)
        )
        assert naive.pair_score_r(nearby, table) > fit.score - KERNEL_TOLERANCE


def test_a_symbol_in_no_pair_stays_possible():
    model = sweep.fit("ab ba ab z", 2, method="descent", spaces="break", format="chars")
    assert model.emission[:, model.alphabet.index("z")].max() > 0.01
    assert np.isfinite(model.log_prob)


def test_baselines_of_the_latin_text(corpora):
    found = scores.baselines(sweep.read(corpora / "latin-plants.txt").corpus)
    assert (round(found.pair_score, 6), round(found.log_prob, 3), round(found.nominal_log_prob, 6)) == (
        0.181594,
        -4.044,
        -3.767950,
    )


def test_an_island_improves_and_keeps_no_duplicates():
    corpus, budget = sweep.read().corpus, Budget(population=2, generations=10, epochs=1)
    problem = Problem(corpus, Structure.of(10, corpus), Stopping())
    islands = evolve(problem, [Island(seed) for seed in range(6)], 0, budget)
    assert sum(island.history[-1] < island.history[0] - SAME_SCORE for island in islands) >= 3
    for island in islands:
        assert np.diff(island.history).max() <= 0
        assert np.diff([member.score for member in island.population]).min() > SAME_SCORE
    assert evolve(problem, [Island(4)], 0, budget)[0].history == islands[4].history


def test_a_migrant_is_accepted_only_if_it_is_new_and_good_enough():
    def island(*scores):
        return Island(0, tuple(Individual(score, np.ones((1, 1)), True) for score in scores))

    after, accepted = migrate([island(0.1, 0.2), island(0.3, 0.4), island(0.3, 0.5)], room=2)
    assert accepted == [True, False, False]
    assert [each.scores for each in after] == [[0.1, 0.2], [0.1, 0.3], [0.3, 0.5]]
    assert migrate(after, room=2)[1] == [False, True, False]  # the second island has the first's best already
