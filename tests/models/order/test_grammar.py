from itertools import islice, product

import numpy as np
import pytest
from support import corpus_of

from models.corpus import Corpus
from models.errors import SweepError
from models.order import grammar
from models.order.contexts import levels
from models.order.criteria import survey
from models.order.uniform import sample

DENSE = 1e-4  # a dense solver's error on the repeated eigenvalues of a reducible graph
PUBLISHED = 5e-5  # a figure given to four decimals


def drawn(forbidden, alphabet, length, count, rng):
    codes = sample(forbidden, alphabet, length, count, rng).ravel()
    return Corpus(tuple(alphabet), codes, np.arange(count + 1) * length)


def picks(corpus, orders, heads):
    """By criterion and number of sequences."""
    selected = [score for score in survey(corpus, orders, heads).scores if score.selected]
    return {(score.criterion, corpus.head(score.symbols).sequences): score for score in selected}


def forbidden_words(corpus, depth, limit=1000):
    found = grammar.forbidden_words(corpus, [level.whole for level in islice(levels(corpus), depth + 1)], limit)
    return ["".join(corpus.alphabet[code] for code in word) for words in found.words for word in words], found.total


def all_words(alphabet, length):
    return ["".join(word) for word in product(alphabet, repeat=length)]


def dense_growth(forbidden, alphabet, depth):
    contexts = all_words(alphabet, depth)
    matrix = np.zeros((len(contexts), len(contexts)))
    for word in all_words(alphabet, depth + 1):
        matrix[contexts.index(word[:-1]), contexts.index(word[1:])] += not any(bad in word for bad in forbidden)
    return abs(np.linalg.eigvals(matrix)).max()


def looked_at(corpus, depth):
    """The expected count of each forbidden word, and those that chance cannot explain."""
    found = grammar.forbidden_words(corpus, [level.whole for level in islice(levels(corpus), depth + 1)], 1000)
    words, _ = forbidden_words(corpus, depth)
    return dict(zip(words, found.expected, strict=True)), [words[place] for place in found.unexplained()]


def test_a_forbidden_word_is_expected_as_often_as_the_chain_one_order_lower_says():
    text = "".join(np.random.default_rng(0).choice(list("aaabbc"), 100))
    expected, _ = looked_at(corpus_of(text), 4)

    def count(word):
        return sum(text.startswith(word, at) for at in range(len(text)))

    def followed(word):
        return sum(count(word + symbol) for symbol in "abc")

    assert len(expected) > 10
    assert expected == pytest.approx({w: followed(w[:-1]) * count(w[1:]) / followed(w[1:-1]) for w in expected})


@pytest.mark.parametrize(("strings", "depth"), [(100, 3), (500, 3), (500, 8)])
def test_chance_cannot_explain_smith_and_millers_words(strings, depth):
    corpus = drawn(["0000", "1111"], "01", 16, strings, np.random.default_rng(0))
    assert sorted(looked_at(corpus, depth)[1]) == ["0000", "1111"]


def test_chance_explains_the_words_that_independent_symbols_lack():
    rng = np.random.default_rng(0)
    found = [looked_at(corpus_of("".join(rng.choice(list("aaaabbc"), 400))), 4) for _ in range(100)]
    assert min(len(expected) for expected, _ in found) > 10
    assert sum(bool(unexplained) for _, unexplained in found) <= 5


@pytest.mark.parametrize("seed", range(10))
def test_smith_and_millers_experiment(seed):
    corpus = drawn(["0000", "1111"], "01", 16, 500, np.random.default_rng(seed))
    found = picks(corpus, range(1, 6), [16 * size for size in (30, 35, 50, 500)])
    assert [found["grammar", size].order for size in (30, 35, 50, 500)] == [1, 3, 3, 3]
    assert [found["markov", size].order for size in (50, 500)] == [1, 3]


def test_smith_and_millers_experiment_in_the_limit():
    corpus = drawn(["0000", "1111"], "01", 16, 50_000, np.random.default_rng(0))
    found = picks(corpus, range(6), [len(corpus)])
    assert found["markov", 50_000].order == found["grammar", 50_000].order == 3
    assert found["grammar", 50_000].growth == pytest.approx(1.8393, abs=PUBLISHED)
    assert forbidden_words(corpus, 3) == (["0000", "1111"], 2)


@pytest.mark.parametrize(
    ("forbidden", "alphabet", "depth"),
    [
        (["aa", "bb", "bc", "cb", "cc"], "abc", 1),  # period 2
        (["aa", "bb", "bc", "cb", "cc", "babab"], "abc", 4),  # period 2, with a longer rule
        (["ca", "cb", "aaa"], "abc", 2),  # reducible: nothing but c follows c
        (["ca", "cb", "da", "db", "aa", "dd"], "abcd", 1),  # reducible, with two equal parts
    ],
)
def test_periodic_and_reducible_grammars_are_recovered(forbidden, alphabet, depth):
    corpus = drawn(forbidden, alphabet, 20, 50_000, np.random.default_rng(0))
    found = picks(corpus, range(6), [len(corpus)])["grammar", 50_000]
    assert found.order == depth
    assert found.growth == pytest.approx(dense_growth(forbidden, alphabet, depth), rel=DENSE)
    assert sorted(forbidden_words(corpus, depth)[0]) == sorted(forbidden)


@pytest.mark.parametrize("seed", range(25))
def test_the_depth_of_random_forbidden_words_is_recovered(seed):
    """The depth to find is the least at which the growth rate is the language's own."""
    rng = np.random.default_rng(seed)
    alphabet, longest = ("01", 4) if seed % 2 else ("abc", 3)
    forbidden = ["".join(rng.choice(list(alphabet), rng.integers(2, longest + 1))) for _ in range(rng.integers(1, 4))]
    try:
        corpus = drawn(forbidden, alphabet, 12, 10_000, rng)
    except SweepError:
        assert dense_growth(forbidden, alphabet, longest) < 1
        return
    rates = [dense_growth(forbidden, alphabet, depth) for depth in range(longest)]
    found = picks(corpus, range(6), [len(corpus)])["grammar", 10_000]
    assert found.order == next(depth for depth, rate in enumerate(rates) if rate < rates[-1] * (1 + DENSE))
    assert found.growth == pytest.approx(rates[-1], rel=DENSE)


@pytest.mark.parametrize("seed", range(10))
def test_forbidden_words_are_absent_though_their_parts_occur(seed):
    rng = np.random.default_rng(seed)
    sequences = ["".join(rng.choice(list("abc"), length)) for length in rng.integers(1, 30, 3)]
    corpus, text = corpus_of(*sequences), " ".join(sequences)
    candidates = (word for length in range(2, 6) for word in all_words(corpus.alphabet, length))
    expected = [word for word in candidates if word not in text and word[1:] in text and word[:-1] in text]
    assert forbidden_words(corpus, 4) == (expected, len(expected))
    some, total = forbidden_words(corpus, 4, limit=5)
    assert total == len(expected)
    assert set(some) <= set(expected)
    assert list(map(len, some)) == list(map(len, expected[:5]))
