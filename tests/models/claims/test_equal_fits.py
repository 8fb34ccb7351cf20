"""Which made-up fits count as equal, and what they leave open."""

import numpy as np
import pytest

from models.claims.equal_fits import OpenNumber, equal_fits, matched
from models.hmm import Hmm

ONE_KIND, SWAP = np.zeros(2, int), np.array([1, 0])


def model(stay=0.8, share=0.5):
    shares = np.array([share, 1 - share])
    return Hmm(shares, np.array([[stay, 1 - stay], [0.2, 0.8]]), np.array([[0.7, 0.3], [0.1, 0.9]]), shares)


def test_fits_within_the_likelihood_interval_are_aligned_and_leave_open_what_they_differ_in():
    models = [model(), model(0.6).reordered(SWAP), model(0.85), model(0.3)]
    found = equal_fits(models, np.array([-100, -101.9, -100.1, -102]), ONE_KIND)
    assert [each.transition[0, 0] for each in found.models] == [0.8, 0.6, 0.85]
    assert {number[:3] for number in found.open_numbers()} == {("transition", 0, 0), ("transition", 0, 1)}
    assert OpenNumber("transition", 0, 0, 0.6, 0.85) in found.open_numbers()


@pytest.mark.parametrize("other", [model(0.75), model(0.3, share=0.01)])
def test_a_small_difference_or_one_in_a_rare_state_leaves_nothing_open(other):
    assert equal_fits([model(), other], np.zeros(2), ONE_KIND).open_numbers() == []


def test_a_few_fits_span_the_rest():
    found = equal_fits(list(map(model, (0.8, 0.801, 0.6, 0.4, 0.401))), np.zeros(5), ONE_KIND)
    assert [each.transition[0, 0] for each in found.spanning(9)] == [0.8, 0.4, 0.6]
    assert len(found.spanning(2)) == 2


def test_states_are_matched_by_what_they_emit_however_their_shares_turn_out_but_keep_their_kind():
    lasting = np.array([[0.999, 0.001], [0.001, 0.999]]), np.array([[0.3, 0.3, 0.4], [0.4, 0.3, 0.3]])
    reference, fit = (Hmm(shares, *lasting, shares) for shares in np.array([[0.8, 0.2], [0.2, 0.8]]))
    for order in ([0, 1], [1, 0]):
        assert matched(reference, fit.reordered(np.array(order))).shares.tolist() == [0.2, 0.8]
    assert matched(reference, fit.reordered(SWAP), np.arange(2)).shares.tolist() == [0.8, 0.2]
