from dataclasses import replace

import naive
import numpy as np
import pytest
from support import corpus_of, random_hmm

import sweep
from models.fits import Stopping
from models.hmm import Hmm
from models.search.moves import edits
from models.search.optima import SAME, cluster, distance
from models.structure import Structure
from models.training.baum_welch import baum_welch

EXACT = 1e-12


def test_relabelled_copies_are_one_optimum_in_one_order():
    rng, corpus = np.random.default_rng(0), corpus_of("abcdef")
    model, other = random_hmm(5, 6, rng), random_hmm(5, 6, rng)
    copies = [model.reordered(rng.permutation(5)) for _ in range(4)]
    assert list(cluster([model, other, *copies], np.zeros(6))) == [0, 1, 0, 0, 0, 0]
    assert all(
        np.array_equal(
            Structure.of(5, corpus).canonical(copy).transition, Structure.of(5, corpus).canonical(model).transition
        )
        for copy in copies
    )


def test_one_optimum_stopped_at_two_tolerances_is_one():
    corpus = sweep.read().corpus
    start = edits.blend(sweep.fit(None, 4).hmm, 0.3)
    tight, loose = (baum_welch(corpus, [start], Stopping(tolerance=tolerance))[0] for tolerance in (1e-8, 1e-4))
    assert tight.history[-1] > loose.history[-1]
    assert list(cluster([tight.model, loose.model], np.array([tight.history[-1], loose.history[-1]]))) == [0, 0]


def test_equal_scores_with_different_parameters_are_two_optima():
    corpus, halves = corpus_of("abcd" * 20), np.array([0.5, 0.5])
    first = Hmm(halves, np.full((2, 2), 0.5), np.array([[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]]), halves)
    second = replace(first, emission=first.emission[:, [0, 2, 1, 3]])
    scores = np.array([naive.log_prob(model, corpus) for model in (first, second)])
    assert scores[0] == scores[1]
    assert list(cluster([first, second], scores)) == [0, 1]


def test_the_index_misses_no_near_model():
    rng = np.random.default_rng(1)
    centre = random_hmm(3, 30, rng)
    models = [replace(centre, emission=edits.blend(centre, weight).emission) for weight in rng.random(60) / 5]
    leaders = cluster(models, np.arange(60.0))
    assert 1 < len(set(leaders)) < 30
    for index, leader in enumerate(leaders):
        assert leader == next(each for each in sorted(set(leaders)) if distance(models[each], models[index]) <= SAME)


def test_a_twin_is_the_same_process_and_merging_undoes_a_split():
    rng, corpus = np.random.default_rng(2), corpus_of("abcabbac")
    model = random_hmm(3, 3, rng)
    assert naive.log_prob(edits.twin(model, 1), corpus) == pytest.approx(naive.log_prob(model, corpus), abs=EXACT)
    for kept, merged in ((1, 2), (2, 1)):
        assert edits.merge(edits.split(model, [1], rng.random((1, 9))), kept, merged).joint == pytest.approx(
            model.joint, abs=EXACT
        )
