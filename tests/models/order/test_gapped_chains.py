import math
from collections import Counter
from itertools import islice, product

import numpy as np
import pytest
from support import corpus_of

import sweep
from models.order import gapped_chains
from models.order.criteria import survey
from models.scores import criteria
from sweep.readers.reading import Reading
from sweep.readers.text import Text
from sweep.tables import order_tables

ROUNDING = 1e-9
BOUNDARY = 0.02  # relative, on counts, where the lattice is handed back in parts


def naive_expectation(sequences, alphabet, chains):
    """ln P and each transition's expected count, from every way to fill the gaps."""
    total, counts = 0.0, Counter()
    for sequence in sequences:
        fillings = {}
        for codes in product(*(range(len(alphabet)) if each == "?" else [alphabet.index(each)] for each in sequence)):
            words = [codes[max(at + 1 - len(chains), 0) : at + 1] for at in range(len(codes))]
            fillings[tuple(words)] = math.prod(chains[len(word) - 1][word] for word in words)
        chance = sum(fillings.values())
        total += math.log(chance)
        for words, weight in fillings.items():
            for word in words:
                counts[word] += weight / chance
    every = [word for length in range(len(chains)) for word in product(range(len(alphabet)), repeat=length + 1)]
    return total, [counts[word] for word in every]


def expectation(corpus, chains):
    return gapped_chains.expectation(corpus, [chain.reshape(-1, corpus.gap) for chain in chains])


def random_chains(size, order, rng):
    return [rng.dirichlet(np.ones(size), (size,) * length) for length in range(order + 1)]


def hidden(symbols, share, rng):
    return ["?" if draw < share else symbol for symbol, draw in zip(symbols, rng.random(len(symbols)), strict=True)]


def sticky_chain(order, length, rng):
    """Mostly, a symbol repeats the one `order` places back."""
    symbols = list(rng.choice(list("abc"), length))
    for at in range(order, length):
        symbols[at] = symbols[at - order] if rng.random() < 0.8 else symbols[at]
    return symbols


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_the_sum_and_the_counts_are_those_of_every_filling(order, seed):
    rng = np.random.default_rng(seed)
    sequences = ["abc", "??", "?a????b", *(hidden(rng.choice(list("abc"), length), 0.5, rng) for length in (1, 9, 10))]
    chains = random_chains(3, order, rng)
    total, counts = expectation(corpus_of(*sequences), chains)
    wanted_total, wanted_counts = naive_expectation(sequences, "abc", chains)
    assert total == pytest.approx(wanted_total, rel=ROUNDING)
    assert counts == pytest.approx(wanted_counts, abs=ROUNDING)


def test_a_lattice_too_large_to_hold_gives_the_same_sum(monkeypatch):
    rng = np.random.default_rng(0)
    corpus, chains = corpus_of(hidden(sticky_chain(2, 5000, rng), 0.5, rng)), random_chains(3, 2, rng)
    total, counts = expectation(corpus, chains)
    monkeypatch.setattr(gapped_chains, "EDGES", 1000)
    in_parts = expectation(corpus, chains)
    assert in_parts[0] == pytest.approx(total, rel=ROUNDING)
    assert in_parts[1] == pytest.approx(counts, rel=BOUNDARY)


def test_without_gaps_the_scores_are_those_of_plain_counting():
    rng = np.random.default_rng(0)
    corpus = corpus_of(*(sticky_chain(2, length, rng) for length in (1, 2, 50, 900)))
    counted = survey(corpus, range(4), [len(corpus)]).log_likelihoods
    assert list(islice(gapped_chains.log_likelihoods(corpus), 4)) == pytest.approx(counted, rel=ROUNDING)


@pytest.mark.parametrize(("order", "share"), [(0, 0.3), (1, 0.3), (1, 0.8), (1, "every other"), (2, 0.3), (2, 0.6)])
def test_a_true_chain_has_the_lowest_bic_and_no_hidden_model_beats_it(order, share):
    rng = np.random.default_rng(order)
    symbols = sticky_chain(order, 8000, rng)
    corpus = corpus_of("a" + "?".join(symbols[::2]) if share == "every other" else hidden(symbols, share, rng))
    best = min(order_tables.tables("t", corpus, None, None)["markov_scores"].to_pylist(), key=lambda row: row["bic"])
    assert best["order"] == order
    for states in (2, 3, 9):
        assert best["bic"] < sweep.fit(Text("t", corpus, Reading(format="chars")), states).bic


def test_starting_afresh_at_each_gap_would_cost_a_chain_its_place():
    rng = np.random.default_rng(0)
    corpus = corpus_of(hidden(sticky_chain(1, 8000, rng), 0.3, rng))
    [afresh] = survey(corpus.without_gaps(), [1], [corpus.observed]).log_likelihoods
    bic, _ = criteria(afresh / math.log(2) / corpus.observed, 6, corpus.observed)
    assert bic > sweep.fit(Text("t", corpus, Reading(format="chars")), 3).bic


def test_an_order_too_costly_to_sum_scores_no_worse_than_the_one_below(monkeypatch):
    monkeypatch.setattr(gapped_chains, "WORDS", 9)
    rng = np.random.default_rng(0)
    corpus = corpus_of(hidden(sticky_chain(1, 2000, rng), 0.3, rng))
    first, second = order_tables.tables("t", corpus, (1, 2), None)["markov_scores"]["log_prob"].to_pylist()
    assert second == first
