"""Variants, the search around them and the small search, on data whose best model is known."""

from dataclasses import replace

import naive
import numpy as np
import pytest
from support import corpus_of, random_words

import sweep
from models.fits import Stopping
from models.hmm import from_joints
from models.search.local_search import Parent, search_around, small_search, variants
from models.search.moves import edits
from models.search.moves.splits import Visits
from models.search.problem import Problem
from models.search.trainers import BaumWelch, Descent
from models.structure import Structure

REACHED = 5e-4
WORDS = ["abcab", "bacd", "cabba", "dca"]


def problem_of(corpus, states):
    return Problem(corpus, Structure.of(states, corpus), Stopping())


def chain_of(corpus):
    """The model whose states are the symbols."""
    state_pairs = np.full((len(corpus.alphabet),) * 2, 1e-9)
    state_pairs[corpus.pairs.left, corpus.pairs.right] = corpus.pairs.frequency
    return from_joints(state_pairs, np.diag(corpus.frequencies) + 1e-9)


@pytest.fixture(scope="module")
def words():
    """Four words in random order. With a state for each letter of each, and the space, a word costs two bits."""
    return corpus_of("".join(f"{WORDS[at]} " for at in np.random.default_rng(0).integers(4, size=600)))


def test_the_split_that_gains_most_is_that_of_a_state_with_two_uses():
    rng = np.random.default_rng(1)
    corpus = corpus_of("".join(rng.choice(["axb", "cxd"], 400)))
    model = chain_of(corpus)
    gains, shares = Visits(model, corpus, 0.5).splits(rng)
    x = corpus.alphabet.index("x")
    assert gains == pytest.approx(np.log(2) / 3 * (np.arange(5) == x), abs=0.01)
    gained = naive.log_prob(edits.split(model, [x], shares[[x]]), corpus) - naive.log_prob(model, corpus)
    assert gained == pytest.approx(1 / 3, abs=0.05)  # one bit in each three symbols


def test_a_merge_of_twins_is_free_and_that_of_plain_states_costs_what_the_likelihood_loses(words):
    model = chain_of(words)
    pairs, losses = edits.merges(edits.twin(model, 1), model.size + 1)
    assert losses[pairs.tolist().index([1, 2])] == pytest.approx(0, abs=1e-3)
    pairs, losses = edits.merges(model, model.size)
    lost = [naive.log_prob(model, words) - naive.log_prob(edits.merge(model, *pair), words) for pair in pairs]
    assert losses / np.log(2) == pytest.approx(lost, abs=2e-3)


def test_every_variant_has_the_size_and_the_space_state_of_its_cell():
    rng = np.random.default_rng(3)
    plain = corpus_of(random_words(rng, 50), circular=True)
    corpus = plain.with_spaces("state")
    parents = [Parent(Structure.of(states, corpus).random_model(corpus, rng), 10) for states in (1, 2, 3, 4, 9)]
    parents.append(Parent(Structure.of(4, plain).random_model(plain, rng), 10, carried=True))
    drawn = [variant for parent in parents for variant in variants(BaumWelch(problem_of(corpus, 3)), parent, rng)]
    assert {variant.move for variant in drawn} == {"grow", "move", "shake", "merge", "carry"}
    for variant in drawn:
        assert list(variant.model.emission[:, corpus.space]) == [0, 0, 0, 1]
        assert variant.model.transition[-1, -1] == 0


def test_a_search_escapes_a_poor_optimum():
    problem, rng = problem_of(sweep.read().corpus, 4), np.random.default_rng(4)
    scores = {fit.history[-1]: fit.model for fit in BaumWelch(problem).restarts(rng.spawn(16))}
    assert min(scores) < max(scores) - 0.01
    found = search_around(BaumWelch(problem), [Parent(scores[min(scores)], 48)], rng)
    assert max(each.fit.history[-1] for each in found) > min(scores) + 0.01


@pytest.mark.parametrize("spaces", ["symbol", "state"])
def test_a_fit_of_many_states_finds_one_for_each_letter_of_each_word(words, spaces):
    model = sweep.fit([words.alphabet[code] for code in words.codes], 18, spaces=spaces)
    assert model.log_prob > -2 * 600 / len(words) - REACHED


@pytest.mark.parametrize("trainer", [BaumWelch, Descent])
def test_the_small_search_does_as_well_as_many_restarts_through_gaps(trainer):
    whole, rng = sweep.read().corpus, np.random.default_rng(6)
    corpus = replace(whole, codes=np.where(np.arange(len(whole)) // 300 % 5, whole.codes, whole.gap).astype(np.int32))
    fitter = trainer(problem_of(corpus, 4))
    best = (max if trainer is BaumWelch else min)(fit.history[-1] for fit in fitter.restarts(rng.spawn(48)))
    guesses = [from_joints(np.ones((1, 1)), corpus.frequencies[None])]
    assert small_search(fitter, rng, 1, guesses).history[-1] == pytest.approx(best, abs=REACHED)


def test_a_model_with_a_space_state_is_carried_to_a_text_in_which_spaces_meet(words):
    """As they do where a sample's windows join."""
    spaced, rng = words.with_spaces("state"), np.random.default_rng(0)
    parent = Parent(Structure.of(3, spaced).random_model(spaced, rng), 20, carried=True)
    drawn = variants(BaumWelch(problem_of(corpus_of("abcab  bacd dca " * 20), 4)), parent, rng)
    assert {move for move, _ in drawn} == {"carry", "move", "shake"}
