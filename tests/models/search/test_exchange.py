"""The exchange algorithm, and the searches that use it, beside trying every partition of the symbols."""

from itertools import product

import numpy as np
import pytest
from scipy.special import entr
from support import corpus_of, random_words

import sweep
from models.search.exchange import Classes, common_pairs
from models.structure import Structure


@pytest.fixture(scope="module")
def careers():
    """Seven symbols in long runs."""
    rng = np.random.default_rng(0)
    following, symbols = rng.dirichlet(np.full(7, 0.5), 7), [0]
    for _ in range(300):
        symbols.append(rng.choice(7, p=following[symbols[-1]]))
    return "".join("abcdefg"[symbol] * rng.geometric(0.05) for symbol in symbols)


def information(corpus, owners):
    """In bits, between a symbol's class and the next one's."""
    ranks, pairs = common_pairs(corpus, len(owners))
    members = np.eye(max(owners) + 1)[:, owners]
    joint = members @ pairs[np.ix_(ranks, ranks)] @ members.T
    return (entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum() - entr(joint).sum()) / np.log(2)


def best_information(corpus):
    return max(information(corpus, [0, *owners]) for owners in product(range(3), repeat=6))


def test_some_draws_are_the_best_partition(careers):
    corpus = corpus_of(careers)
    drawn = map(Classes(corpus, Structure.of(3, corpus)).draw, np.random.default_rng(1).spawn(20))
    found = [information(corpus, model.membership.argmax(axis=0)) for model in drawn]
    assert max(found) == pytest.approx(best_information(corpus))


@pytest.mark.parametrize("seed", range(3))
def test_a_fit_is_as_good_as_the_best_partition(careers, seed):
    corpus = corpus_of(careers)
    best = best_information(corpus) - entr(corpus.frequencies).sum() / np.log(2)
    assert sweep.fit(list(careers), 3, seed=seed).log_prob > best - 1e-3


def test_a_space_state_keeps_the_space():
    corpus = corpus_of(random_words(np.random.default_rng(2), 200), circular=True).with_spaces("state")
    model = Classes(corpus, Structure.of(2, corpus)).draw(np.random.default_rng(3))
    assert list(model.emission[:, corpus.space]) == [0, 0, 1]
    assert set(model.membership.argmax(axis=0)) == {0, 1, 2}
    assert not Classes(corpus, Structure.of(5, corpus)).has_choice
