"""The language's chain, the score of a key and the moves among keys, beside slow twins."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from support import corpus_of

from models.ciphers import annealing, ngrams
from models.ciphers.annealing import Annealer, Moves
from models.ciphers.ngrams import Chain, NGrams

WORDS = ["abca", "bade", "eecab", "d", "cabbed"]
TOLERANCE = 1e-5  # the chain is in float32


@pytest.fixture(scope="module")
def language():
    rng = np.random.default_rng(0)
    return corpus_of(*("".join(rng.choice([*WORDS, "?"], 150)) for _ in range(2)))


@pytest.fixture(scope="module")
def cipher():
    """One symbol of its alphabet does not occur."""
    corpus = corpus_of(*np.random.default_rng(1).choice(list("stuvwxy?"), (3, 40)), "s", "ttttttt")
    return corpus.with_alphabet(("unused", *corpus.alphabet))


def words_of(corpus, order):
    """Each symbol, with as many as `order` of those before it."""
    corpus = corpus.without_gaps()
    for first, end in pairwise(corpus.bounds):
        yield from (tuple(corpus.codes[max(first, at - order) : at + 1].tolist()) for at in range(first, end))


def counts_of(corpus, order):
    return Counter(word[start:] for word in words_of(corpus, order) for start in range(len(word)))


def probability(counts, word, size):
    shorter = probability(counts, word[1:], size) if len(word) > 1 else 1 / size
    following = [counts[(*word[:-1], letter)] for letter in range(size)]
    weight = ngrams.CAUTION * np.count_nonzero(following)
    return (counts[word] + weight * shorter) / (sum(following) + weight) if weight else shorter


def twin_score(language, cipher, order):
    counts, size, words = counts_of(language, order), len(language.alphabet), list(words_of(cipher, order))

    def score(key):
        plain = [tuple(key[symbol] for symbol in word) for word in words]
        totals = Counter(word[-1] for word in plain)
        choices = sum(math.lgamma(annealing.HOMOPHONES + totals[letter]) for letter in range(size))
        return sum(math.log2(probability(counts, word, size)) for word in plain) - choices / math.log(2)

    return score


@pytest.mark.parametrize("order", [3, 4])
def test_moves_are_made_and_scored_as_the_twin_does(order, language, cipher, monkeypatch):
    monkeypatch.setattr(ngrams, "TOP_ORDER", order)
    rng, chain, score = np.random.default_rng(order), Chain.of(NGrams.of(language)), twin_score(language, cipher, order)
    start, symbols = rng.integers(5, size=8), rng.integers(8, size=120)
    partners = np.where(rng.random(120) < 0.5, rng.integers(8, size=120), symbols)
    moves = Moves(symbols, rng.integers(5, size=120), partners, rng.exponential(15, 120))
    key, made = start.tolist(), 0
    for symbol, letter, partner, allowance in zip(*moves, strict=True):
        other = key.copy()
        other[partner], other[symbol] = key[symbol], letter if partner == symbol else key[partner]
        if other != key and score(other) - score(key) > -allowance:
            key, made = other, made + 1
    found = Annealer(cipher, chain).moved(start, moves)
    assert (chain.order, found.letters.tolist()) == (order, key)
    assert 20 < made < 80
    assert found.score == pytest.approx(score(key), rel=TOLERANCE)


def test_no_other_letter_for_a_symbol_improves_an_annealed_key(language, cipher):
    annealer, score = Annealer(cipher, Chain.of(NGrams.of(language))), twin_score(language, cipher, 4)
    start = np.full(8, 3)
    key = annealer.annealed(start, np.random.default_rng(0)).letters
    rivals = [np.where(np.arange(8) == symbol, letter, key) for symbol in range(8) for letter in range(5)]
    assert score(start) < max(map(score, rivals)) <= score(key) + annealing.LEAST_GAIN
    assert key[0] == start[0]


def test_the_gains_are_those_of_holding_out_each_letter_in_turn(language):
    counts, found = counts_of(language, 4), NGrams.of(language)
    for order in range(1, 5):
        gains = []
        for word in (word for word in words_of(language, order) if len(word) > order):
            others = counts - Counter(word[start:] for start in range(len(word)))
            gains.append(math.log2(probability(others, word, 5) / probability(others, word[1:], 5)))
        assert found.gains[order] == pytest.approx(np.mean(gains))


def test_a_shortened_chain_scores_as_one_of_that_order(language, cipher):
    chain, letters = Chain.of(NGrams.of(language)), np.arange(8) % 5
    key = Annealer(cipher, chain.shortened(3)).climbed(letters)
    assert key.score == pytest.approx(twin_score(language, cipher, 3)(key.letters), rel=TOLERANCE)
    assert chain.shortened(5).order == 4


def test_a_language_of_short_words_leaves_the_longer_contexts_to_back_off():
    chain = Chain.of(NGrams.of(corpus_of("ab", "ba", "ab")))
    assert chain.rows[1, 0, 1, 0] == chain.rows[2, 2, 2, 0] != chain.rows[2, 2, 2, 2]


def test_a_large_alphabet_keeps_its_commonest_contexts_in_bounded_tables():
    rng, letters = np.random.default_rng(0), np.array([chr(0x400 + code) for code in range(128)])
    words = rng.integers(128, size=(20_000, 6))
    language = corpus_of(
        letters[np.concatenate([words[rng.integers(len(words), size=50_000)].ravel(), [0, 1, 2, 3] * 500])]
    )
    chain = Chain.of(NGrams.of(language))
    assert (chain.order, chain.size) == (3, 128)
    assert chain.rows.size < ngrams.MOST_ENTRIES < chain.logs.size < 2 * ngrams.MOST_ENTRIES
    np.testing.assert_allclose(np.exp2(chain.logs).sum(axis=1), 1, rtol=TOLERANCE)
    assert np.exp2(chain.logs[chain.rows[0, 1, 2], 3]) > 0.9
