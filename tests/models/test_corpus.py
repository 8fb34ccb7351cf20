"""Counting in a corpus that has gaps, or symbols that do not occur."""

import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from support import corpus_of

from models import corpus as corpus_module
from models import scores
from models.errors import SweepError
from models.structure import Structure

ROUNDING = 1e-12


def spelled(corpus):
    symbols = [*corpus.alphabet, "?"]
    return ["".join(symbols[code] for code in corpus.codes[first:end]) for first, end in pairwise(corpus.bounds)]


def pair_shares(corpus):
    left, right, frequency, _ = corpus.pairs
    return {corpus.alphabet[a] + corpus.alphabet[b]: share for a, b, share in zip(left, right, frequency, strict=True)}


@pytest.mark.parametrize("seed", range(20))
def test_only_what_is_observed_is_counted(seed, monkeypatch):
    monkeypatch.setattr(corpus_module, "CHUNK", 7)
    chance = random.Random(seed)
    lines = ["ab", *("".join(chance.choices("abc ??", k=chance.randint(1, 12))) for _ in range(5))]
    corpus, letters = corpus_of(*lines), "".join(lines).replace("?", "")
    assert (corpus.observed, corpus.unobserved) == (len(letters), "".join(lines).count("?"))
    assert dict(zip(corpus.alphabet, corpus.counts, strict=True)) == Counter(letters)
    assert corpus.frequencies.sum() == pytest.approx(1, abs=ROUNDING)
    assert corpus.words == len(" ".join(lines).split())
    pairs = Counter(a + b for line in lines for a, b in pairwise(line) if "?" not in a + b)
    assert pair_shares(corpus) == pytest.approx({pair: n / pairs.total() for pair, n in pairs.items()}, abs=ROUNDING)
    assert spelled(corpus.without_gaps()) == [part for line in lines for part in line.split("?") if part]
    assert spelled(corpus.with_spaces("break")) == " ".join(lines).split()
    assert spelled(corpus.with_spaces("drop")) == [line.replace(" ", "") for line in lines if line.strip()]


def test_running_text_wraps_round_unless_it_opens_with_a_gap():
    assert set(pair_shares(corpus_of("a?b ", circular=True))) == {"b ", " a"}
    assert set(pair_shares(corpus_of("?ab ", circular=True))) == {"ab", "b "}
    assert not corpus_of("a?b ", circular=True).without_gaps().circular


def test_a_head_of_gaps_has_nothing_to_count():
    head = corpus_of("??ab").head(2)
    assert (len(head), head.observed, head.frequencies.tolist(), pair_shares(head)) == (2, 0, [0, 0], {})


def test_a_gap_is_neither_a_space_nor_a_symbol():
    assert spelled(corpus_of("? a ? ").with_spaces("state")) == ["? a ? "]
    with pytest.raises(SweepError, match="leaves nothing"):
        corpus_of("? ? ").with_spaces("drop")


def test_a_symbol_that_does_not_occur_changes_no_score():
    own = corpus_of("ac?ca", "cc")
    shared = replace(own, alphabet=("a", "b", "c"), codes=np.array([0, 2, 3], np.int32)[own.codes])
    assert (shared.without_unused().alphabet, spelled(shared.without_unused())) == (own.alphabet, spelled(own))
    assert scores.baselines(shared) == pytest.approx(scores.baselines(own), abs=ROUNDING)
    assert Structure.of(3, shared).free_parameters(shared) == Structure.of(3, own).free_parameters(own)
