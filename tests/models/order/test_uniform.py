from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

from models.errors import SweepError
from models.order.uniform import sample

SIGNIFICANCE = 1e-4


def strings(forbidden, alphabet, length, count, seed=0):
    codes = sample(forbidden, alphabet, length, count, np.random.default_rng(seed))
    assert codes.shape == (count, length)
    return ["".join(row) for row in np.array(list(alphabet))[codes].tolist()]


def language(forbidden, alphabet, length):
    return {
        text for text in map("".join, product(alphabet, repeat=length)) if not any(bad in text for bad in forbidden)
    }


def test_the_papers_language_is_drawn_uniformly():
    counts = Counter(strings(["0000", "1111"], "01", 16, 400_000))
    assert set(counts) == language(["0000", "1111"], "01", 16)
    assert len(counts) == 21_218
    assert chisquare(list(counts.values())).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("seed", range(30))
def test_words_that_overlap_or_hold_each_other(seed):
    rng = np.random.default_rng(seed)
    forbidden = ["".join(rng.choice(list("abc"), rng.integers(2, 6))) for _ in range(rng.integers(9))]
    allowed = language(forbidden, "abc", 5)
    counts = Counter(strings(forbidden, "abc", 5, 40 * len(allowed), seed))
    assert set(counts) == allowed
    assert chisquare(list(counts.values())).pvalue > SIGNIFICANCE


def test_counts_that_never_settle_stay_uniform_across_blocks():
    counts = Counter(strings(["10"], "01", 150, 10_000))
    assert set(counts) == {"0" * zeros + "1" * (150 - zeros) for zeros in range(151)}
    assert chisquare(list(counts.values())).pvalue > SIGNIFICANCE


def test_a_string_far_too_long_for_its_count_to_be_a_float():
    (text,) = strings(["11"], "01", 300_000, 1)
    assert "11" not in text
    after_zero = text.count("0", 0, -1)
    assert binomtest(text.count("01"), after_zero, (3 - 5**0.5) / 2).pvalue > SIGNIFICANCE  # 1 / φ²


def test_a_language_with_a_period_keeps_its_phase():
    """With an odd length, strings that start with a free choice have one more of them."""
    texts = strings(["aa", "bb", "bc", "cb", "cc"], "abc", 1001, 2000)
    assert binomtest(sum(text[0] == "a" for text in texts), len(texts), 1 / 3).pvalue > SIGNIFICANCE


def test_symbols_may_be_tokens_and_a_seed_repeats():
    draws = [sample([["rain", "rain"]], ["sun", "rain"], 9, 50, np.random.default_rng(1)) for _ in range(2)]
    np.testing.assert_array_equal(*draws)
    assert draws[0].any()
    assert not (draws[0][:, 1:] & draws[0][:, :-1]).any()


def test_a_finite_language_ends_where_it_should():
    assert set(strings(["00", "11", "010"], "01", 3, 20)) == {"101"}
    for length in (4, 1_000_000):
        with pytest.raises(SweepError, match="every string"):
            strings(["00", "11", "010"], "01", length, 1)


@pytest.mark.parametrize(
    ("forbidden", "alphabet", "cause"),
    [([""], "01", "empty"), (["02"], "01", "'2'"), (["0"], "011", "repeats"), ([], "", "empty"), (["1"], "1", "every")],
)
def test_refusals(forbidden, alphabet, cause):
    with pytest.raises(SweepError, match=cause):
        strings(forbidden, alphabet, 4, 1)
