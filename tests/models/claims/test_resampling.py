"""What each way of drawing data keeps, and what it loses."""

from collections import Counter
from itertools import pairwise, permutations

import numpy as np
import pytest
from scipy.stats import chisquare
from support import corpus_of, random_hmm, random_words, spelled

from models.claims import resampling
from models.sampling import simulated

UNLIKELY = 1e-3  # a p-value


def steps(sequences, order=1):
    """All that a chain's likelihood depends on: each symbol, with all before it back to `order` observed in a row."""
    found = Counter()
    for sequence in sequences:
        padded = "^" * order + sequence
        for at in range(order, len(padded)):
            first = next(first for first in range(at - order, -1, -1) if "?" not in padded[first : first + order])
            found[padded[first : at + 1]] += 1
    return found


@pytest.fixture(scope="module")
def gappy():
    rng = np.random.default_rng(0)
    lines = [random_words(rng, count) for count in (1, 300, 2, 40, 300)]
    return corpus_of("??", *("".join("?" if rng.random() < 0.05 else each for each in line) for line in lines))


def keeps_layout(drawn, corpus):
    same_gaps = np.array_equal(drawn.codes == corpus.gap, corpus.codes == corpus.gap)
    return same_gaps and np.array_equal(drawn.bounds, corpus.bounds) and (drawn.codes != corpus.codes).mean() > 0.2


def test_a_shuffle_stays_within_sequences_and_leaves_gaps_and_a_space_state_put(gappy):
    for spaces in ("symbol", "state"):
        drawn = resampling.shuffled(gappy.with_spaces(spaces), np.random.default_rng(1))
        assert keeps_layout(drawn, gappy)
        assert list(map(Counter, spelled(drawn))) == list(map(Counter, spelled(gappy)))
        assert np.array_equal(drawn.is_letter(), gappy.is_letter()) == (spaces == "state")


@pytest.mark.parametrize("order", [1, 2])
def test_swaps_keep_every_word_of_their_order_also_across_gaps_and_no_longer_ones(gappy, order):
    drawn = resampling.swapped(gappy, np.random.default_rng(1), order)
    assert keeps_layout(drawn, gappy)
    assert steps(spelled(drawn), order) == steps(spelled(gappy), order)
    assert steps(spelled(drawn), order + 1) != steps(spelled(gappy), order + 1)


@pytest.mark.parametrize("count", [1, 3])
def test_long_sequences_are_well_mixed_even_at_a_high_order(count):
    rng = np.random.default_rng(1)
    corpus = corpus_of(*("".join(rng.choice(list("acgt"), 2000)) for _ in range(count)))
    drawn = resampling.swapped(corpus, rng, 4)
    assert steps(spelled(drawn), 4) == steps(spelled(corpus), 4)
    assert (steps(spelled(drawn), 11) & steps(spelled(corpus), 11)).total() < 0.05 * len(corpus)


def test_swaps_take_a_large_alphabet_and_an_order_beyond_the_data():
    rng = np.random.default_rng(1)
    corpus = corpus_of("".join(map(chr, rng.integers(256, 556, 5000))))
    drawn = resampling.swapped(corpus, rng, 1)
    assert steps(spelled(drawn)) == steps(spelled(corpus))
    assert spelled(drawn) != spelled(corpus)
    assert spelled(resampling.swapped(corpus_of("abab", "ba"), rng, 20)) == ["abab", "ba"]


def test_swaps_lose_what_lies_beyond_pairs():
    rng = np.random.default_rng(2)
    corpus = corpus_of("".join(rng.choice(["axa", "bxb"], 2000)))
    [text] = spelled(resampling.swapped(resampling.swapped(corpus, rng, 1), rng, 1))
    assert (text.count("axb") + text.count("bxa")) / 2000 == pytest.approx(0.5, abs=0.05)


def test_swaps_favour_no_text_over_another_with_the_same_pairs():
    start, rng = "aababbaabba", np.random.default_rng(3)
    alike = {each for each in map("".join, set(permutations(start[1:-1]))) if steps([f"a{each}a"]) == steps([start])}
    corpus, seen = corpus_of(start), Counter()
    for _ in range(300):
        corpus = resampling.swapped(corpus, rng, 1)
        seen[spelled(corpus)[0][1:-1]] += 1
    assert set(seen) <= alike
    assert len(seen) > 8
    assert chisquare(list(seen.values())).pvalue > UNLIKELY


def test_a_log_without_repeats_comes_equally_often_in_each_order_that_has_none():
    corpus, rng, seen = corpus_of("abcabca"), np.random.default_rng(3), Counter()
    orders = {"".join(each) + "a" for each in permutations("abcabc")}
    for _ in range(600):
        corpus = resampling.exchanged(corpus, rng)
        seen[spelled(corpus)[0]] += 1
    assert set(seen) == {each for each in orders if all(a != b for a, b in pairwise(each))}
    assert chisquare(list(seen.values())).pvalue > UNLIKELY


def test_exchanges_stay_within_sequences_and_leave_gaps_and_their_neighbours_put():
    corpus = corpus_of("abcd" * 20 + "??" + "dbca" * 20, "a", "cab" * 30)
    drawn = resampling.exchanged(corpus, np.random.default_rng(1))
    assert keeps_layout(drawn, corpus)
    assert not resampling.has_repeats(drawn)
    assert list(map(Counter, spelled(drawn))) == list(map(Counter, spelled(corpus)))
    assert "d??d" in spelled(drawn)[0]


def test_a_simulation_keeps_lengths_and_gaps_and_starts_each_sequence_afresh(gappy):
    model = random_hmm(2, gappy.gap, np.random.default_rng(4))
    emission = np.array([np.eye(gappy.gap)[0], [0, *np.full(gappy.gap - 1, 1 / (gappy.gap - 1))]])
    model = model.with_parameters(np.array([1.0, 0]), np.array([[0, 1.0], [0, 1.0]]), emission)
    drawn = simulated(model, gappy, np.random.default_rng(5))
    assert keeps_layout(drawn, gappy)
    assert np.flatnonzero(drawn.codes == 0).tolist() == [at for at in gappy.bounds[:-1] if gappy.codes[at] != gappy.gap]
