"""What a claim takes to be independent, and how a comparison deals it out."""

import numpy as np
import pytest
from support import corpus_of, random_words, spelled

from models.claims.pooling import MANY_SPLITS, Design, pooled
from models.claims.units import Units, chosen, to_resample


def text(*sequences, subjects=None):
    return Units.subjects_of(corpus_of(*sequences).with_subjects(subjects), subjects and list(dict.fromkeys(subjects)))


@pytest.mark.parametrize(
    ("units", "spaces", "wanted"),
    [
        (text(*["abab"] * 12, subjects="wxyz" * 3), "symbol", (4, "subject", True)),
        (text(*["abab"] * 4), "symbol", (4, "sequence", True)),
        (text(*["abab"] * 12, subjects="xyz" * 4), "symbol", (12, "sequence", False)),
        (text("ab " * 12), "break", (12, "word", False)),
        (text(*["abab"] * 9, subjects="x" * 9), "symbol", None),
        (text("ab" * 500, *["ab"] * 50), "symbol", None),
    ],
)
def test_a_bootstrap_resamples_the_largest_units_of_which_there_are_enough(units, spaces, wanted):
    found = to_resample(units, spaces)
    assert (found and (found.count, found.kind, found.are_subjects)) == wanted


def test_a_subject_is_drawn_with_all_of_its_sequences():
    drawn = chosen(corpus_of("a", "bb", "cc", "d").with_subjects("xyxz"), np.array([0, 2, 0]))
    assert (spelled(drawn), drawn.subjects.tolist()) == (["a", "cc", "d", "a", "cc"], [0, 0, 1, 2, 2])


def test_a_pool_has_both_alphabets_and_no_unit_that_is_all_gaps():
    first, second = ["abc" * 30, "a?b" * 30, "ba" * 40, "cc" * 40], ["zb" * 40] * 4
    pool = pooled(text(*first, "??"), text(*second), "symbol", may_cut=True)
    assert (spelled(pool.corpus), pool.design, pool.kind) == (first + second, Design(4, 4), "sequence")


def test_shared_subjects_come_first_and_in_one_order():
    pool = pooled(text("a", "b", "c", "bb", subjects="xyzy"), text("d", "e", "f", subjects="zwy"), "symbol", True)
    assert (spelled(pool.corpus), pool.design) == (["b", "bb", "c", "a", "f", "d", "e"], Design(3, 3, pairs=2))
    assert pool.corpus.subjects.tolist() == [0, 0, 1, 2, 3, 4, 5]


def test_one_subject_is_compared_by_its_sequences():
    pool = pooled(text(*["ab"] * 5, subjects="x" * 5), text(*["ba"] * 6, subjects="yz" * 3), "symbol", may_cut=True)
    assert (pool.design, pool.kind, pool.are_subjects) == (Design(5, 6), "sequence", False)


def test_long_texts_are_cut_into_blocks_of_one_length_and_with_a_space_state_between_words():
    rng = np.random.default_rng(6)
    first, second = random_words(rng, 400), random_words(rng, 1200)
    pool = pooled(text(first), text(second), "state", may_cut=True)
    blocks = spelled(pool.corpus)
    assert ("".join(blocks[:10]), "".join(blocks[10:])) == (first, second)
    assert (pool.design.first, pool.kind) == (10, "block")
    assert all(block.endswith(" ") and abs(len(block) / (len(first) / 10) - 1) < 0.1 for block in blocks)


@pytest.mark.parametrize(
    ("design", "count"),
    [(Design(3, 3), 10), (Design(2, 5), 21), (Design(6, 6, 6), 32), (Design(4, 4, 2), 12), (Design(3, 4, 2), 12)],
)
def test_the_numbered_splits_are_all_that_chance_can_deal_each_once(design, count):
    def parting(split):
        return frozenset([split.tobytes(), (~split).tobytes()])

    rng, numbered = np.random.default_rng(0), [design.split(number) for number in range(design.splits)]
    assert design.splits == len(set(map(parting, numbered))) == count
    assert set(map(parting, numbered)) == {parting(design.random_split(rng)) for _ in range(500)}
    assert numbered[0].tolist() == design.real.tolist()
    assert all((split[: design.pairs] != split[design.first :][: design.pairs]).all() for split in numbered)


def test_many_units_have_too_many_splits_to_count():
    assert Design(100_000, 200_000, 50_000).splits == Design(1, 100_000).splits == MANY_SPLITS


def test_a_resample_keeps_each_unit_in_its_text_and_draws_a_pair_together():
    first, second = Design(9, 12, pairs=6).resample(np.random.default_rng(0))
    assert (second[:6] - first[:6]).tolist() == [9] * 6
    assert (len(first), len(second)) == (9, 12)
    assert set(first[6:]) <= {6, 7, 8}
    assert set(second[6:]) <= set(range(15, 21))
