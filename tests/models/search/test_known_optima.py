"""Real sequences on which restarts alone used to stop short of the best known model."""

import numpy as np
import pytest

import sweep

REACHED = 5e-4


@pytest.mark.parametrize("seed", range(3))
def test_fit_reaches_seqhmms_model_of_careers(corpora, seed):
    model = sweep.fit(corpora / "mvad.csv", 5, restarts=50, seed=seed, column="Jul.93..Jun.99")
    assert model.log_prob * 51_264 * np.log(2) == pytest.approx(-16250.03, abs=0.5)


def test_fit_reaches_the_sweeps_model_of_voynich_b(corpora):
    text = sweep.read(corpora / "ZL3b-n.txt", where="L=B", loci="P", glyphs="ch,sh,cth,ckh,cph,cfh")
    assert sweep.fit(text, 4, spaces="state", seed=1).log_prob == pytest.approx(-2.89680, abs=REACHED)


def test_fit_finds_a_state_that_lasts_beside_states_that_take_turns(corpora):
    model = sweep.fit(corpora / "lambda_virus.fa", 6)
    assert model.log_prob == pytest.approx(-1.95413, abs=REACHED)
    assert (model.transition.diagonal() > 0.99).sum() == 1
