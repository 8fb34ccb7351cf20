"""Conditional entropies from plain counts."""

import math
from collections import Counter

import numpy as np
import pytest
from support import corpus_of

import sweep
from models.order import entropy
from models.order.entropy import entropies

EXACT, PUBLISHED = 1e-12, 1e-4


def by_counting(sequences, order):
    words = [own[at - order : at + 1] for own in sequences for at in range(order, len(own))]
    words = [word for word in words if "?" not in word]
    counts, contexts = Counter(words), Counter(word[:-1] for word in words)
    return sum(math.log2(contexts[word[:-1]] / counts[word]) for word in words) / len(words)


@pytest.mark.parametrize("chunk", [2, 7, entropy.CHUNK])
@pytest.mark.parametrize("symbols", [3, 3000])
def test_no_context_spans_a_gap_or_the_start_of_a_sequence(monkeypatch, chunk, symbols):
    monkeypatch.setattr(entropy, "CHUNK", chunk)
    rng, alphabet = np.random.default_rng(0), [chr(0x4E00 + code) for code in range(symbols)]
    sequences = ["".join(rng.choice([*alphabet[-3:], "?"], length)) for length in rng.integers(1, 9, 80)]
    sequences.append("".join(alphabet))
    wanted = [by_counting(sequences, order) for order in range(3)]
    assert entropies(corpus_of(*sequences)) == pytest.approx(wanted, abs=EXACT)


def test_sequences_that_are_too_short_have_none():
    assert entropies(corpus_of("ab", "ba")) == (1, 0, None)


def test_the_chance_of_a_new_word_is_the_share_of_those_seen_once():
    assert [each.unseen for each in entropy.estimates(corpus_of("ababc"))] == pytest.approx([1 / 5, 2 / 4, 1])


@pytest.mark.parametrize(
    ("name", "wanted"), [("latin-plants.txt", (4.0445, 3.3118, 2.6567)), ("ZL3b-n.txt", (3.8838, 2.1567, 1.8933))]
)
def test_latin_and_the_voynich_text(corpora, name, wanted):
    assert entropies(sweep.read(corpora / name).corpus) == pytest.approx(wanted, abs=PUBLISHED)
