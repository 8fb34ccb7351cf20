"""Random starts find states that take turns and states that last."""

from collections import Counter

import numpy as np
import pytest
from support import corpus_of, random_words

import sweep
from models.search.moves.edits import blend
from models.search.samples import dwell
from models.search.starts import FEWEST_LASTING, MOST_LASTING, Starts
from models.structure import Structure


def genome(rng, stays=24, stay=1500):
    """Stretches that are rich and poor in G and C, in which a base also depends a little on the one before."""
    rich = np.repeat(np.arange(stays) % 2, rng.geometric(1 / stay, stays))
    strong = rng.random(len(rich)) < np.where(rich, 0.58, 0.42)
    purine = np.cumsum(rng.random(len(rich)) < 0.48) % 2
    return "".join(np.array([["T", "A"], ["C", "G"]])[strong.astype(int), purine])


def lasting(*sequences):
    corpus = corpus_of(*sequences)
    return Starts(corpus, Structure.of(3, corpus)).lasting


def test_the_data_decides_how_many_starts_have_states_that_last():
    rng = np.random.default_rng(0)
    assert lasting(genome(rng)) == MOST_LASTING
    assert lasting(random_words(rng, 60) * 20) == FEWEST_LASTING
    assert lasting("abab") == 0


@pytest.mark.parametrize("seed", range(3))
def test_restarts_alone_find_states_that_last(seed):
    model = sweep.fit(list(genome(np.random.default_rng(seed))), 2, restarts=8, refine=False, seed=seed)
    rich = model.emission[:, [model.alphabet.index(base) for base in "CG"]].sum(axis=1)
    assert sorted(rich) == pytest.approx([0.42, 0.58], abs=0.02)
    assert dwell(model.hmm) > 500
    assert model.reached >= 3


def test_a_start_has_its_structure_and_blending_keeps_its_dwell():
    corpus = corpus_of("ab ba " * 300 + "cd dc " * 300).with_spaces("state")
    structure = Structure.of(3, corpus)
    drawn = [Starts(corpus, structure).draw(np.random.default_rng(seed)) for seed in range(40)]
    assert max(map(dwell, drawn)) > 3
    for model in drawn:
        assert model.transition[-1, -1] == 0
        assert np.array_equal(model.emission[:, corpus.space], [0, 0, 0, 1])
        assert all(part.sum(axis=-1) == pytest.approx(1, abs=1e-12) for part in model.parameters)
        leaves = 1 - model.transition.diagonal()
        assert 1 - blend(model).transition.diagonal() == pytest.approx(leaves, rel=0.02)


def test_some_starts_have_states_that_take_turns_within_regimes_that_last():
    corpus = corpus_of(genome(np.random.default_rng(0)))
    drawn = map(Starts(corpus, Structure.of(6, corpus)).draw, np.random.default_rng(1).spawn(60))
    memories = ((dwell(model), np.sort(np.linalg.eigvals(model.transition).real)[-2]) for model in drawn)
    kinds = Counter((stay > 20, slowest > 0.95) for stay, slowest in memories)
    assert min(kinds[False, False], kinds[False, True], kinds[True, True]) >= 8
