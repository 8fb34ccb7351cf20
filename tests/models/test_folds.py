import numpy as np
import pytest
from support import corpus_of, random_words

from models.copies import families
from models.folds import GAP_SHADOW, Fold, blocks_of, has_enough

RNG = np.random.default_rng(0)


def drawn(length, symbols="abc"):
    return "".join(RNG.choice(list(symbols), length))


CORPORA = {
    "one sequence": corpus_of(drawn(5000)),
    "the least": corpus_of(drawn(200)),
    "words": corpus_of(random_words(RNG, 900), circular=True),
    "many sequences": corpus_of(*(drawn(length) for length in RNG.integers(10, 60, 40))),
    "one long among many": corpus_of(drawn(3000), *(drawn(5) for _ in range(60))),
    "few sequences": corpus_of(*(drawn(300) for _ in range(3))),
    "gaps": corpus_of(drawn(900, "abc" * 9 + "?"), "?" * 400, drawn(900, "ab?")),
}


@pytest.mark.parametrize("count", [2, 5, 25])
@pytest.mark.parametrize("name", CORPORA)
def test_each_place_is_held_out_once_and_each_block_has_something_to_score(name, count):
    corpus = CORPORA[name]
    folds = [Fold(corpus, number, count, 3) for number in range(count)]
    assert (sum(fold.held.astype(int) for fold in folds) == 1).all()
    sizes = [fold.by_block(np.flatnonzero(fold.scored)) for fold in folds]
    assert sum(map(len, sizes)) >= count
    assert max(map(len, sizes)) - min(map(len, sizes)) <= 1
    assert np.concatenate(sizes).min() > 0
    for fold, own in zip(folds, sizes, strict=True):
        firsts, ends = fold.stretches().reshape(-1, 2).T
        assert np.array_equal(np.concatenate(list(map(np.arange, firsts, ends))), np.flatnonzero(fold.scored))
        assert np.array_equal(fold.by_block(firsts, ends - firsts), own)


@pytest.mark.parametrize("name", CORPORA)
def test_training_has_every_other_symbol_in_its_place(name):
    corpus = CORPORA[name]
    fold = Fold(corpus, 1, 5, 0)
    hidden = np.where(fold.held, "?", np.array([*corpus.alphabet, "?"])[corpus.codes])
    expected = [kept for part in np.split(hidden, corpus.bounds[1:-1]) if (kept := "".join(part).rstrip("?"))]
    found = np.split(np.array([*corpus.alphabet, "?"])[fold.training.codes], fold.training.bounds[1:-1])
    assert list(map("".join, found)) == expected


def test_blocks_are_whole_sequences_where_there_are_many_and_else_whole_words():
    many, words = CORPORA["many sequences"], CORPORA["words"]
    assert set(blocks_of(many, 5).cuts) <= set(many.bounds)
    assert (words.codes[blocks_of(words, 5).cuts[1:] - 1] == words.space).all()
    assert np.diff(blocks_of(CORPORA["one long among many"], 5).cuts).max() < 100


def test_the_seed_deals_the_blocks():
    first, again, other = (Fold(CORPORA["words"], 0, 5, seed).held for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_symbols_just_after_a_gap_are_not_scored_unless_too_few_would_be_left():
    def scored(corpus):
        return sum(Fold(corpus, number, 2, 0).scored for number in range(2))

    rare = scored(corpus_of("ab" * 100 + "?" + "ab" * 100 + "?", "ab"))
    assert np.flatnonzero(rare == 0).tolist() == [*range(200, 201 + GAP_SHADOW), 401]
    assert scored(corpus_of("?abab" * 200)).tolist() == [0, 0, 0, 1, 1] * 200


def test_a_short_text_is_not_cut():
    assert has_enough(CORPORA["the least"], 5)
    assert not has_enough(corpus_of(drawn(199)), 5)
    assert not has_enough(corpus_of("a?" * 500), 5)


def folds_of_sequences(corpus, count=5):
    held = np.array([Fold(corpus, number, count, 0).held for number in range(count)]).argmax(axis=0)
    return [set(part.tolist()) for part in np.split(held, corpus.bounds[1:-1])]


def test_a_subject_is_held_out_whole_unless_there_are_fewer_than_folds():
    sessions = corpus_of(*(drawn(60) for _ in range(24)))
    for subjects, is_whole in (8, True), (3, False):
        found = folds_of_sequences(sessions.with_subjects([str(at % subjects) for at in range(24)]))
        assert all(len(own) == 1 for own in found)
        assert all(len(set.union(*found[first::subjects])) == 1 for first in range(subjects)) == is_whole


def test_copies_and_near_copies_share_a_fold_but_sequences_that_agree_by_chance_need_not():
    originals = [drawn(150, "acgt") for _ in range(20)]
    near = [own[7:80] + "t" + own[81:] for own in originals]
    found = folds_of_sequences(corpus_of(*originals, *near))
    assert found[:20] == found[20:]
    assert len(set(families(corpus_of(*originals, *near)))) == 20
    careers = corpus_of(*("a" * stay + "b" * (72 - stay) for stay in RNG.integers(20, 30, 300)))
    assert len(set(families(careers))) == 300


def test_there_are_no_folds_where_nearly_all_are_copies():
    assert not has_enough(corpus_of(*[drawn(300, "acgt")] * 10, drawn(300, "acgt")), 5)
