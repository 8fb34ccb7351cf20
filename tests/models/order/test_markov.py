import math
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from support import corpus_of

from models.order import contexts, markov
from models.order.criteria import survey
from sweep.readers.reading import Reading
from sweep.readers.source import read

ROUNDING = 1e-9
PUBLISHED = 1e-3  # figures given to three decimals


def scores(corpus, orders):
    return {(score.criterion, score.order): score for score in survey(corpus, orders, [len(corpus)]).scores}


def picks(corpus, orders):
    return {criterion: order for (criterion, order), score in scores(corpus, orders).items() if score.selected}


def words(sequences, order, skip=0):
    return Counter(text[at - order : at + 1] for text in sequences for at in range(max(order, skip), len(text)))


def log_probabilities(counts):
    totals = Counter()
    for word, count in counts.items():
        totals[word[:-1]] += count
    return {word: math.log(count / totals[word[:-1]]) for word, count in counts.items()}


def log_likelihood(counts):
    return sum(counts[word] * value for word, value in log_probabilities(counts).items())


def sequential_evidence(counts, size):
    """The add-½ forecaster's probability, which does not depend on the order of the symbols."""
    seen, total = Counter(), 0.0
    for word in counts.elements():
        total += math.log((seen[word] + 0.5) / (seen[word[:-1]] + size / 2))
        seen.update([word, word[:-1]])
    return total


def random_sequences(rng):
    alphabet = list("abcdefghijklmnopqrst"[: rng.choice([2, 3, 20])])
    return ["".join(rng.choice(alphabet, length)) for length in [30, *rng.integers(1, 25, rng.integers(6))]]


@pytest.mark.parametrize("seed", range(15))
def test_every_criterion_at_every_size_matches_plain_counting(seed):
    sequences = random_sequences(np.random.default_rng(seed))
    corpus = corpus_of(*sequences)
    size = len(corpus.alphabet)
    for score in survey(corpus, (0, 1, 3), [9, *corpus.bounds[1:].tolist()]).scores:
        head = [text[: score.symbols] for text in sequences[: np.searchsorted(corpus.bounds, score.symbols)]]
        own, common = words(head, score.order), words(head, score.order, skip=3)
        free, bits = size**score.order * (size - 1), math.log(2) * common.total()
        expected = {
            "markov": log_likelihood(own) / math.log(2) / own.total()
            - size ** (2 * score.order) * math.log2(score.symbols) / (2 * score.symbols),
            "grammar": -math.log2(score.growth or 1) - size ** (2 * score.order) / score.symbols,
            "bic": (log_likelihood(common) - free * math.log(common.total()) / 2) / bits,
            "aic": (log_likelihood(common) - free) / bits,
            "evidence": sequential_evidence(common, size) / bits,
        }
        assert score.value == pytest.approx(expected[score.criterion], rel=ROUNDING)
        assert score.scored == (own if score.criterion in ("markov", "grammar") else common).total()


@pytest.mark.parametrize("seed", range(10))
def test_every_symbol_is_scored_with_shorter_contexts_at_the_start(seed):
    sequences = random_sequences(np.random.default_rng(seed))
    corpus, orders = corpus_of(*sequences), (0, 2, 4, 40)
    chains = [log_probabilities(words(sequences, order)) for order in range(30)]
    expected = [
        sum(chains[min(at, order)][text[max(at - order, 0) : at + 1]] for text in sequences for at in range(len(text)))
        for order in orders
    ]
    assert survey(corpus, orders, [5]).log_likelihoods == pytest.approx(expected, rel=ROUNDING)


def test_keys_too_wide_to_carry_their_positions_are_numbered_alike(monkeypatch):
    corpus = corpus_of("".join(np.random.default_rng(0).choice(list("abcdefgh"), 300)) * 2)
    packed = list(islice(contexts.levels(corpus), 6))
    monkeypatch.setattr(contexts, "KEY_BITS", 0)
    for level, other in zip(packed, contexts.levels(corpus), strict=False):
        np.testing.assert_array_equal(level.at, other.at)


@pytest.mark.parametrize(("size", "order"), [(2, 0), (2, 1), (2, 4), (3, 2), (3, 3), (6, 1)])
def test_the_order_of_a_sampled_chain_is_recovered(size, order):
    rng = np.random.default_rng(order)
    cumulative = rng.dirichlet(np.ones(size), size**order).cumsum(axis=1)
    context, symbols = 0, []
    for draw in rng.random(40_000):
        symbols.append(int(cumulative[context].searchsorted(draw)))
        context = (context * size + symbols[-1]) % size**order
    found = picks(corpus_of(symbols), range(7))
    assert (found["markov"], found["bic"], found["evidence"]) == (order, order, order)
    assert found["aic"] >= order


def test_alofi_rain(corpora):
    corpus = read(corpora / "alofi_rain.txt", Reading(format="tokens")).corpus
    found = scores(corpus, range(4))
    bics = [-2 * math.log(2) * found["bic", order].value * found["bic", order].scored for order in range(4)]
    assert bics == pytest.approx([2281.648, 2118.105, 2176.130, 2388.948], abs=PUBLISHED)
    assert found["bic", 1].selected
    assert found["aic", 2].selected


def test_orders_are_compared_on_the_same_symbols():
    found = scores(corpus_of("aabb" * 5), (1, 2))
    fits = [found["aic", order].value * 18 * math.log(2) + 2**order for order in (1, 2)]
    assert fits == pytest.approx([-12.365, 0], abs=PUBLISHED)
    assert found["bic", 1].scored == found["bic", 2].scored == 18
    assert found["bic", 2].selected


def test_a_symbol_that_never_returns():
    found = scores(corpus_of("cabababab"), range(3))
    assert all(math.isfinite(score.value) for score in found.values())
    assert [found["grammar", order].growth for order in range(3)] == [3, 1, 1]
    assert found["evidence", 1].selected


def test_the_lowest_order_wins_a_tie():
    assert set(picks(corpus_of("a" * 50), (1, 2, 3)).values()) == {1}


def test_the_commonest_counts_are_the_earliest_on_a_tie():
    counts = np.array([2, 0, 5, 2, 2])
    assert markov.commonest(counts, 3).tolist() == [True, False, True, True, False]
    assert markov.commonest(counts, 9).tolist() == [True, False, True, True, True]
