"""Intervals and p-values from made-up fits."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from support import corpus_of

from models.arrays import normalised
from models.claims import uncertainty
from models.hmm import Hmm
from models.structure import FREE, Structure

CORPUS = corpus_of("abc" * 10_000)
EXACT = 1e-9
MONTE_CARLO = 0.05  # relative, for the width of an interval from 4,000 fits


def model(stay=0.8, emission=((0.7, 0.3, 0), (0.1, 0.4, 0.5))):
    transition, even = np.array([[stay, 1 - stay], [0.2, 0.8]]), np.full(2, 0.5)
    return Hmm(np.array([1.0, 0]), transition, normalised(np.array(emission)), even)


def intervals(fits, structure=None, units=None):
    return uncertainty.intervals([model()], fits, CORPUS, structure or Structure.of(2, CORPUS), units)


def test_a_p_value_counts_the_real_data_and_ties():
    assert uncertainty.p_value(2, np.array([0, 1, 2 - 1e-12, 3])) == 3 / 5
    assert uncertainty.p_value(2, np.array([-np.inf, 1, 1])) == 1 / 4


def test_an_interval_holds_95_percent_of_the_fits_and_more_where_the_sequences_are_few():
    fits = list(map(model, np.random.default_rng(0).normal(0.8, 0.02, 4000)))
    for units, reach in ((None, 1.960), (10, 2.262 * np.sqrt(10 / 9)), (4, 3.182 * np.sqrt(4 / 3))):  # z, and t
        found = intervals(fits, units=units)
        _, low, high = (part[0, 0] for part in found["transition"])
        assert high - low == pytest.approx(2 * reach * 0.02, rel=MONTE_CARLO)
        assert [part[0] for part in found["dwell"]] == pytest.approx([5, 1 / (1 - low), 1 / (1 - high)])


def test_a_tail_says_how_many_replicates_reach_it_and_the_default_always_does():
    assert [uncertainty.Tail.of(units).replicates for units in (None, 10, 4)] == [39, 116, 199]


def test_an_interval_takes_in_every_equal_fit():
    found = uncertainty.intervals([model(), model(0.95)], [model()] * 50, CORPUS, Structure.of(2, CORPUS), None)
    assert found["dwell"].high[0] == pytest.approx(20)


def test_the_interval_of_a_difference_is_students_and_never_narrower_than_counts_would_give():
    rng, structure = np.random.default_rng(0), Structure.of(2, CORPUS)
    resamples = [(model(rng.normal(0.8, 0.03)), model(rng.normal(0.6, 0.04))) for _ in range(4000)]
    found = uncertainty.difference_intervals((model(), model(0.6)), resamples, [CORPUS] * 2, structure, 10)
    reach = 2.262 * np.sqrt(10 / 9) * 0.05
    assert [end[0, 0] + 0.2 for end in found["transition"][2:]] == pytest.approx([-reach, reach], rel=MONTE_CARLO)
    assert found["dwell"].low[0] < 2.5 - 5 < found["dwell"].high[0] < 0
    assert found["emission"].low[0, 2] < 0 < found["emission"].high[0, 2]
    endless = uncertainty.difference_intervals((model(), model(1)), resamples, [CORPUS] * 2, structure, 10)["dwell"]
    assert endless.second[0] == endless.high[0] == np.inf


def test_what_no_fit_ever_saw_is_not_taken_for_impossible():
    found = intervals([model()] * 50)
    assert found["emission"].high[0, 2] == pytest.approx(binomtest(0, 15_000).proportion_ci(method="wilson").high)
    assert found["start"].low[0] == pytest.approx(binomtest(1, 1).proportion_ci(method="wilson").low)


def test_a_fixed_entry_has_no_width_and_bounds_the_free_ones():
    emission = np.array([[0.7, FREE, FREE], [FREE] * 3])
    found = intervals([model()] * 50, Structure.given(np.array([1.0, 0]), np.full((2, 2), FREE), emission))
    assert [part[0] for part in found["start"]] == [1, 1, 1]
    assert [part[0, 0] for part in found["emission"]] == pytest.approx([0.7] * 3, abs=EXACT)
    assert found["emission"].low[0, 1] < found["emission"].high[0, 1] == pytest.approx(0.3, abs=EXACT)


def test_a_symbol_keeps_its_group_only_where_it_occurs_and_stays():
    moved, absent = model(emission=((0.5, 0.5, 0), (0.1, 0.4, 0.5))), model(emission=((0.7, 0.3, 0), (0.1, 0.4, 0)))
    fits, free = [model(), model(), moved, absent], Structure.of(2, CORPUS)
    assert uncertainty.firmness(model(), fits, free).estimate.tolist() == [1, 0.75, 0.75]
    only_one = replace(free, emission=np.array([[FREE, FREE, 0], [FREE] * 3]))
    assert uncertainty.firmness(model(), fits, only_one).estimate.tolist() == [1, 0.75, 1]


def test_only_the_entry_that_differs_stands_out_and_seldom_one_by_chance():
    rng, structure = np.random.default_rng(1), Structure.of(2, CORPUS)

    def noisy(stay=0.8):
        return model(rng.normal(stay, 0.01), model().emission * rng.normal(1, 0.03, (2, 3)))

    def clear(stay):
        pairs = [(noisy(stay), noisy()), *((noisy(), noisy()) for _ in range(39))]
        found = uncertainty.differences(model(), pairs, CORPUS, structure)
        return {(name, *at) for name, each in found.items() for at in np.argwhere(each.p_value <= 0.05).tolist()}

    assert clear(0.6) == {("transition", 0, 0), ("transition", 0, 1)}
    assert sum(bool(clear(0.8)) for _ in range(100)) <= 11  # 5 are expected, and 12 have a chance of 0.004
