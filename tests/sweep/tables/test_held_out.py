"""The rules that choose, on made-up scores of blocks."""

import numpy as np
import pytest

from sweep.tables.best import predicts_best, recommended
from sweep.tables.held_out import LEAST_ERROR, Candidate, Scores, compared, recommending

BLOCKS, SYMBOLS = 100, 50.0
RNG = np.random.default_rng(0)
SHARED = RNG.normal(0, 30, BLOCKS)  # what makes a block hard for every model
ERROR = 0.01  # about, between any two


def rows_of(**log_probs):
    """From keywords such as hidden_3 or, in `state` mode, state_3."""
    scores = {}
    for name, log_prob in log_probs.items():
        kind, size = name.split("_")
        noise = RNG.normal(size=BLOCKS)
        noise = (noise - noise.mean()) / noise.std() * ERROR * SYMBOLS * np.sqrt(BLOCKS / 2)
        candidate = Candidate(*(("state", "hidden") if kind == "state" else ("symbol", kind)), int(size))
        blocks = log_prob * SYMBOLS + SHARED - SHARED.mean() + noise
        scores[candidate] = Scores(int(size), np.full(BLOCKS, SYMBOLS), blocks)
    return compared(scores)


def test_the_smallest_within_one_paired_error_of_the_best_is_selected():
    rows = rows_of(hidden_1=-2.1, hidden_2=-2.02, hidden_3=-2.005, hidden_4=-2, hidden_5=-2.001)
    assert [row["selected"] for row in rows] == [False, False, True, False, False]
    assert [row["log_prob"] for row in rows] == pytest.approx([-2.1, -2.02, -2.005, -2, -2.001])
    assert [row["error"] for row in rows] == pytest.approx([ERROR, ERROR, ERROR, 0, ERROR], rel=0.2)


@pytest.mark.parametrize(
    ("log_probs", "expected"),
    [
        ((-2.005, -2.004, -2.002, -2), ("chain", 0)),
        ((-2.5, -2.004, -2.002, -2), ("chain", 1)),
        ((-2.5, -2.1, -2.002, -2), ("hidden", 2)),
        ((-2.5, -2.1, -2.05, -2), ("tree", 3)),
        ((-2.5, -2.1, -2, -2.2), ("hidden", 2)),
    ],
)
def test_of_kinds_that_are_tied_the_simplest_is_best(log_probs, expected):
    rows = rows_of(**dict(zip(("chain_0", "chain_1", "hidden_2", "tree_3"), log_probs, strict=True)))
    assert [(row["kind"], row["size"]) for row in rows if row["best"]] == [expected]


def test_a_gain_of_a_few_bits_is_none_however_even():
    symbols = np.full(BLOCKS, SYMBOLS)
    scores = {
        Candidate("symbol", "chain", order): Scores(order, symbols, SHARED + gain / BLOCKS)
        for order, gain in enumerate([0, LEAST_ERROR / 2])
    }
    assert predicts_best(compared(scores), "symbol")["size"] == 0


def test_one_model_is_recommended_of_both_modes_and_bic_chooses_where_a_count_has_no_score():
    held_out = rows_of(hidden_2=-3, hidden_3=-2.5, state_2=-2.4, state_3=-2.399)
    selection = [
        {"spaces": spaces, "states": states, "context": 0, "bic": states + (spaces == "state"), "selected": states == 2}
        for spaces in ("state", "symbol")
        for states in (2, 3)
    ]
    rows = recommending(selection, held_out)
    assert [row["recommended"] for row in rows] == [True, False, False, True]
    assert recommended(rows) is rows[0]
    assert predicts_best(held_out, "symbol")["spaces"] == "state"
    assert predicts_best(held_out, "drop") is None
    rows = recommending([*selection, selection[-1] | {"states": 4}], held_out)
    assert [row["recommended"] for row in rows] == [True, False, True, False, False]
    assert recommended(rows) is rows[0]
    rows = recommending(selection, [])
    assert recommended(rows) is rows[2]
