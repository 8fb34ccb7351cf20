"""A plateau is no optimum, and states that are alike are said to be."""

import numpy as np
import pytest
from support import hmmsweep, model_of

import sweep
from models.hmm import Hmm, has_alike_states
from models.training.lockstep import CONVERGED, RUNNING, STATUS, judge

TOLERANCE = 1e-6


def stops_after(gains):
    progress, history = np.zeros((4, 1), np.int64), np.zeros((1, len(gains) + 2))
    progress[STATUS] = RUNNING
    for step, score in enumerate(np.cumsum([0, *gains])):
        judge.py_func(0, score, False, len(gains) + 1, TOLERANCE, progress, history)
        if progress[STATUS, 0] == CONVERGED:
            return step
    return None


def test_small_gains_end_a_fit_only_while_they_fall():
    assert stops_after([1e-3, 9e-7, 7e-7, 5e-7, 3e-7, 2e-7]) == 5
    assert stops_after([1e-3, 0, 0, 0, 0]) == 4
    assert stops_after([1e-3, 4e-7, 3e-7, 3.5e-7, 4e-7, 6e-7, 9e-7, 2e-6]) is None


def test_a_fit_from_states_that_are_nearly_alike_gets_past_the_plateau():
    start = model_of("ab", [0.5, 0.5], [[0.4, 0.6], [0.6, 0.4]], [[0.502, 0.498], [0.498, 0.502]])
    model = sweep.fit(list("ab" * 500), init=start, plain=True, tolerance=1e-4, iterations=5000)
    assert np.diff(model.history)[:3].max() < 1e-4
    assert (model.status, model.log_prob) == ("converged", pytest.approx(0, abs=1e-3))


@pytest.mark.parametrize("transition", [[[0.5, 0.5], [0.5, 0.5]], [[0.9, 0.1], [0.1, 0.9]]])
def test_a_fit_from_identical_states_says_that_they_are_alike(transition, tmp_path):
    start = sweep.Model.from_dict(model_of("ab", [0.5, 0.5], transition, [[0.5, 0.5], [0.5, 0.5]]))
    assert sweep.fit(list("aab" * 4), init=start).status == "alike"
    path = start.save(tmp_path / "start.json")
    shown = hmmsweep("fit", "-", "--format", "chars", "--init", path, input="aab" * 4).stdout
    assert "states are alike" in shown
    assert "converged" not in shown


def test_states_that_emit_alike_but_lead_elsewhere_are_not_alike():
    def cycle(symbols, stay=0.0):
        size, even = len(symbols), np.full(len(symbols), 1 / len(symbols))
        transition = stay * np.eye(size) + (1 - stay) * np.roll(np.eye(size), 1, axis=1)
        return Hmm(even, transition, np.eye(2)[symbols], even)

    assert not has_alike_states(cycle([0, 0, 0, 0, 0, 0, 1]))
    assert not has_alike_states(cycle([0, 0, 1], stay=0.9999))
    assert has_alike_states(cycle([0, 0, 1, 0, 0, 1]))
    assert sweep.fit(list("aab" * 4), 3).status == "converged"
