"""What each way of drawing data keeps, and what it loses."""

from collections import Counter
from itertools import pairwise, permutations

import numpy as np
import pytest
from scipy.stats import chisquare
from support import corpus_of, random_hmm, random_words

from models.claims import resampling
from models.claims.pooling import pooled
from models.sampling import simulated

UNLIKELY = 1e-3  # a p-value


def spelled(corpus):
    letters = "".join(np.array([*corpus.alphabet, "?"])[corpus.codes])
    return [letters[first:end] for first, end in pairwise(corpus.bounds)]


def steps(sequences):
    """All that a first-order chain's likelihood depends on: each symbol, the one before, and the gaps between."""
    found = Counter()
    for sequence in sequences:
        seen = [(-1, "^"), *((at, symbol) for at, symbol in enumerate(sequence) if symbol != "?")]
        found.update((before, after, to - at) for (at, before), (to, after) in pairwise(seen))
    return found


@pytest.fixture(scope="module")
def gappy():
    rng = np.random.default_rng(0)
    lines = [random_words(rng, count) for count in (1, 300, 2, 40, 300)]
    return corpus_of("??", *("".join("?" if rng.random() < 0.05 else each for each in line) for line in lines))


def keeps_layout(drawn, corpus):
    same_gaps = np.array_equal(drawn.codes == corpus.gap, corpus.codes == corpus.gap)
    return same_gaps and np.array_equal(drawn.bounds, corpus.bounds) and (drawn.codes != corpus.codes).mean() > 0.4


def test_a_shuffle_stays_within_sequences_and_leaves_gaps_and_a_space_state_put(gappy):
    for spaces in ("symbol", "state"):
        drawn = resampling.shuffled(gappy.with_spaces(spaces), np.random.default_rng(1))
        assert keeps_layout(drawn, gappy)
        assert list(map(Counter, spelled(drawn))) == list(map(Counter, spelled(gappy)))
        assert np.array_equal(drawn.is_letter(), gappy.is_letter()) == (spaces == "state")


def test_swaps_keep_every_pair_also_across_gaps(gappy):
    drawn = resampling.swapped(gappy, np.random.default_rng(1))
    assert keeps_layout(drawn, gappy)
    assert steps(spelled(drawn)) == steps(spelled(gappy))


def test_swaps_lose_what_lies_beyond_pairs():
    rng = np.random.default_rng(2)
    corpus = corpus_of("".join(rng.choice(["axa", "bxb"], 2000)))
    [text] = spelled(resampling.swapped(resampling.swapped(corpus, rng), rng))
    assert (text.count("axb") + text.count("bxa")) / 2000 == pytest.approx(0.5, abs=0.05)


def test_swaps_favour_no_text_over_another_with_the_same_pairs():
    start, rng = "aababbaabba", np.random.default_rng(3)
    alike = {each for each in map("".join, set(permutations(start[1:-1]))) if steps([f"a{each}a"]) == steps([start])}
    corpus, seen = corpus_of(start), Counter()
    for _ in range(300):
        corpus = resampling.swapped(corpus, rng)
        seen[spelled(corpus)[0][1:-1]] += 1
    assert set(seen) <= alike
    assert len(seen) > 8
    assert chisquare(list(seen.values())).pvalue > UNLIKELY


def test_a_simulation_keeps_lengths_and_gaps_and_starts_each_sequence_afresh(gappy):
    model = random_hmm(2, gappy.gap, np.random.default_rng(4))
    emission = np.array([np.eye(gappy.gap)[0], [0, *np.full(gappy.gap - 1, 1 / (gappy.gap - 1))]])
    model = model.with_parameters(np.array([1.0, 0]), np.array([[0, 1.0], [0, 1.0]]), emission)
    drawn = simulated(model, gappy, np.random.default_rng(5))
    assert keeps_layout(drawn, gappy)
    assert np.flatnonzero(drawn.codes == 0).tolist() == [at for at in gappy.bounds[:-1] if gappy.codes[at] != gappy.gap]


def test_sequences_are_many_only_if_no_few_of_them_outweigh_the_rest():
    assert resampling.has_many_sequences(corpus_of(*["abab"] * 10))
    assert not resampling.has_many_sequences(corpus_of(*["abab"] * 9))
    assert not resampling.has_many_sequences(corpus_of("ab" * 500, *["ab"] * 50))


def test_a_pool_has_both_alphabets_and_whole_sequences_where_they_suffice():
    first, second = ["abc" * 30, "a?b" * 30, "ba" * 40, "cc" * 40], ["zb" * 40] * 4
    pool = pooled(corpus_of(*first, "??"), corpus_of(*second), "symbol", may_cut=True)
    assert (spelled(pool.corpus), pool.first, pool.is_cut, pool.has_enough) == (first + second, 4, False, True)
    assert not pooled(corpus_of(*first[:3]), corpus_of(*second[:3]), "symbol", may_cut=False).has_enough


def test_long_texts_are_cut_into_blocks_of_one_length_and_with_a_space_state_between_words():
    rng = np.random.default_rng(6)
    first, second = random_words(rng, 400), random_words(rng, 1200)
    pool = pooled(corpus_of(first), corpus_of(second), "state", may_cut=True)
    blocks = spelled(pool.corpus)
    assert ("".join(blocks[: pool.first]), "".join(blocks[pool.first :])) == (first, second)
    assert (pool.first, pool.is_cut) == (10, True)
    assert all(block.endswith(" ") and abs(len(block) / (len(first) / 10) - 1) < 0.1 for block in blocks)
