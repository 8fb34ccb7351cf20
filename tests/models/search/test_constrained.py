"""The moves under a structure, and which states are alike."""

import numpy as np
import pytest
from support import corpus_of, random_hmm

from models import inference
from models.constraints import Entries, LeftRight
from models.search.moves import constrained
from models.search.optima import aligned

CORPUS = corpus_of("abcabbcadd", "dcbaabc?ca")


def mixture(*blocks):
    return Entries(np.full(len(blocks), np.nan), np.where(np.equal.outer(blocks, blocks), np.nan, 0)).structure(
        len(blocks), CORPUS
    )


def drawn(structure, rng):
    return structure.projected(random_hmm(structure.size, 4, rng))


def test_repeating_the_last_stage_keeps_the_process():
    model = drawn(LeftRight().structure(2, CORPUS), np.random.default_rng(0))
    longer = LeftRight().structure(5, CORPUS).projected(constrained.lengthened(model, 5))
    short, long = (inference.log_likelihood(each, CORPUS.codes, CORPUS.bounds) for each in (model, longer))
    assert long == pytest.approx(short, abs=1e-9)


@pytest.mark.parametrize("size", [1, 2, 4, 7])
def test_stages_of_any_count_vary_into_the_count_asked_for(size):
    rng = np.random.default_rng(size)
    model = drawn(LeftRight().structure(size, CORPUS), rng)
    for _ in range(30):
        _, variant = constrained.Neighbourhood(model, LeftRight().structure(4, CORPUS), rng).draw()
        assert variant.size == 4
        assert all(np.isfinite(part).all() and (part >= 0).all() for part in variant.parameters)


@pytest.mark.parametrize("move", ["shake", "move"])
def test_a_move_in_a_mixture_changes_the_emissions_of_one_block(move):
    blocks, rng = np.array([0, 1, 0, 1, 1]), np.random.default_rng(0)
    model, changed = drawn(structure := mixture(*blocks), rng), set()
    for _ in range(40):
        variant = constrained.FREE_TRANSITIONS[move](model, structure, rng)
        changed.add(frozenset(blocks[~np.isclose(variant.emission, model.emission).all(axis=1)].tolist()))
    assert changed == {frozenset([0]), frozenset([1])}


def test_only_states_with_the_same_role_are_of_one_kind():
    assert len(set(LeftRight().structure(7, CORPUS).kinds)) == 7
    assert len(set(mixture(0, 0, 1, 1).kinds)) == 1
    first, second, third, fourth, fifth = mixture(0, 1, 0, 1, 1).kinds
    assert first == third != second == fourth == fifth


def test_alignment_keeps_each_state_among_its_kind():
    model = random_hmm(4, 4, np.random.default_rng(0))
    within, across = model.reordered(np.array([1, 0, 2, 3])), model.reordered(np.array([2, 1, 0, 3]))
    kinds = np.array([0, 0, 1, 2])
    assert np.array_equal(aligned(model, within, kinds).emission, model.emission)
    assert np.array_equal(aligned(model, across, kinds).emission[2], across.emission[2])
