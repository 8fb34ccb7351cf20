"""Every forward-backward pass, against the float64 twins."""

from dataclasses import replace

import naive
import numpy as np
import pytest
from support import corpus_of, random_hmm, random_words

from benchmarks.simulating import sample
from models.arrays import normalised
from models.corpus import Corpus
from models.fits import Stopping
from models.hmm import Hmm
from models.training import extended_range, one_model, side_by_side
from models.training.baum_welch import baum_welch

LOG_PROB_TOLERANCE = 1e-6  # bits a symbol
UPDATE_TOLERANCE = 2e-6  # one float32 update
LONG_MEMORY_TOLERANCE = 2e-5  # the same, where rounding errors are remembered for thousands of steps
ONE_UPDATE = Stopping(iterations=1, plain=True)


@pytest.fixture(params=["models", "stretches", "states"])
def few(request, monkeypatch):
    """Each thing that the lanes can hold, whatever the number of states."""
    if request.param == "states":
        monkeypatch.setattr(side_by_side, "FEW_STATES", 0)
    return request.param != "models"


def letters(rng, *lengths, alphabet="abcde?"):
    return ["".join(rng.choice(list(alphabet), length)) for length in lengths]


def hidden(text, rng, share=0.2):
    return "".join("?" if rng.random() < share else symbol for symbol in text)


CORPORA = {
    "one long sequence": lambda rng: corpus_of(*letters(rng, 7000)),
    "many lengths": lambda rng: corpus_of(*letters(rng, 1, 2, 255, 256, 257, 600, 3000, *range(3, 40)), "???"),
    "words": lambda rng: corpus_of(hidden(random_words(rng, 900), rng)).with_spaces("break"),
    "words and a long sequence": lambda rng: corpus_of(*random_words(rng, 500).split(), *letters(rng, 600, 500, 500)),
    "mostly gaps": lambda rng: corpus_of(
        *(hidden(own, rng, 0.93) for own in letters(rng, 9000, 1, 32, 33, 34, 70)), "??"
    ),
    "a space state": lambda rng: corpus_of(hidden(random_words(rng, 600), rng)).with_spaces("state"),
    "a space state and a long gap": lambda rng: corpus_of("ab ?c " + "?" * 900 + " ca b").with_spaces("state"),
}


def drawn(size, corpus, rng):
    model = random_hmm(size, len(corpus.alphabet), rng)
    if corpus.spaces != "state":
        return model
    transition, emission = model.transition, model.emission
    transition[-1, -1] = emission[-1] = emission[:, corpus.space] = 0
    emission[-1, corpus.space] = 1
    return Hmm(normalised(transition[-1]), normalised(transition), normalised(emission), model.shares)


def simulated(model, length, count, rng):
    codes = sample(model, length, count, rng).ravel()
    return Corpus(tuple("abcdefgh"[: model.emission.shape[1]]), codes, np.arange(count + 1) * length)


def assert_update(corpus, start, fit, tolerance=UPDATE_TOLERANCE):
    started, moved, emitted, log_prob = naive.counts(start, corpus)
    if corpus.spaces == "state":
        started = moved[-1] = started + moved[-1]
    assert fit.history[0] == pytest.approx(log_prob, abs=LOG_PROB_TOLERANCE * len(corpus) / corpus.observed)
    assert fit.model.start == pytest.approx(normalised(started), abs=tolerance)
    for found, counted in ((fit.model.transition, moved), (fit.model.emission, emitted)):
        visited = counted.sum(axis=1) > 1e-6
        assert found[visited] == pytest.approx(normalised(counted)[visited], abs=tolerance)


@pytest.fixture
def slow_symbols(monkeypatch):
    """How many symbols went through the pass with exponents, each time that it ran."""
    lengths, slow = [], extended_range.ExtendedRange.__call__

    def counted(self, sequences, batch):
        lengths.append(len(sequences.codes))
        slow(self, sequences, batch)

    monkeypatch.setattr(extended_range.ExtendedRange, "__call__", counted)
    return lengths


@pytest.mark.parametrize(("size", "few"), [(3, False), (2, True), (5, True), (7, True), (9, True), (33, False)])
@pytest.mark.parametrize("kind", CORPORA)
def test_an_update_with_gaps_is_that_of_the_twin(kind, size, few, slow_symbols):
    rng = np.random.default_rng(size)
    corpus = CORPORA[kind](rng)
    start = drawn(size, corpus, rng)
    assert_update(corpus, start, baum_welch(corpus, [start], ONE_UPDATE, few=few)[0])
    assert not slow_symbols


@pytest.mark.parametrize("sequences", [["?ab??ca"], ["ab?", "?", "c?a?"]])
def test_scores_and_counts_with_gaps_are_sums_over_every_path(sequences, few):
    corpus, model = corpus_of(*sequences), random_hmm(3, 3, np.random.default_rng(1))
    log_prob, moved, emitted = 0, np.zeros((3, 3)), np.zeros((3, 4))
    for codes in naive.sequences(corpus):
        paths = naive.every_path(model, codes)
        log_prob += np.log2(total := sum(paths.values()))
        for path, probability in paths.items():
            np.add.at(emitted, (path, codes), probability / total)
            np.add.at(moved, (np.array(path[:-1], int), np.array(path[1:], int)), probability / total)
    [fit] = baum_welch(corpus, [model], ONE_UPDATE, few=few)
    assert fit.history[0] == pytest.approx(log_prob / corpus.observed, abs=LOG_PROB_TOLERANCE)
    assert fit.model.transition == pytest.approx(normalised(moved), abs=UPDATE_TOLERANCE)
    assert fit.model.emission == pytest.approx(normalised(emitted[:, :3]), abs=UPDATE_TOLERANCE)


def test_a_known_model_is_recovered_with_three_symbols_in_ten_hidden(few):
    rng, sampling_tolerance = np.random.default_rng(2), 0.02
    transition = np.array([[0.8, 0.15, 0.05], [0.1, 0.7, 0.2], [0.3, 0.1, 0.6]])
    emission = np.array([[0.8, 0.1, 0.05, 0.05], [0.05, 0.8, 0.1, 0.05], [0.05, 0.05, 0.3, 0.6]])
    truth = Hmm(np.full(3, 1 / 3), transition, emission, np.full(3, 1 / 3))
    corpus = simulated(truth, 100_000, 1, rng)
    corpus.codes[rng.random(len(corpus)) < 0.3] = corpus.gap
    start = replace(truth, transition=np.full((3, 3), 1 / 3), emission=normalised(emission + 1))
    [fit] = baum_welch(corpus, [start], Stopping(), few=few)
    assert fit.model.transition == pytest.approx(transition, abs=sampling_tolerance)
    assert fit.model.emission == pytest.approx(emission, abs=sampling_tolerance)


def sticky(switch, contrast):
    emission = np.array([[0.5 + contrast, 0.5 - contrast], [0.5 - contrast, 0.5 + contrast]])
    return Hmm(np.array([0.9, 0.1]), np.array([[1 - switch, switch], [switch, 1 - switch]]), emission, np.ones(2) / 2)


@pytest.mark.parametrize(
    ("model", "effort"),
    [
        (sticky(0.4, 0.3), 0),
        (sticky(0.03, 0.1), 1),
        (sticky(1e-3, 0.1), one_model.LAST_ITERATION),
        (sticky(1e-4, 0.01), one_model.IN_TURN),
    ],
)
@pytest.mark.parametrize("few", ["stretches", "states"], indirect=True)
def test_one_long_sequence_is_joined_exactly_however_slowly_the_model_forgets(model, effort, few, monkeypatch):
    corpus, runs, cuts = simulated(model, 20_000, 1, np.random.default_rng(3)), [], one_model._Cuts
    monkeypatch.setattr(one_model, "_Cuts", lambda *rows: runs.append(cuts(*rows)) or runs[-1])
    before, after = (baum_welch(corpus, [model], Stopping(count, 0, plain=True), few=few)[0] for count in (3, 4))
    assert runs[-1].effort == effort
    assert_update(corpus, before.model, after._replace(history=after.history[3:]), LONG_MEMORY_TOLERANCE)


STAGES = Hmm(
    np.array([1.0, 0, 0]),
    np.array([[0.99, 0.01, 0], [0, 0.99, 0.01], [0, 0, 1]]),
    np.array([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]),
    np.full(3, 1 / 3),
)
BLOCKS = replace(
    STAGES, start=np.array([0.3, 0.3, 0.4]), transition=np.array([[0.9, 0.1, 0], [0.2, 0.8, 0], [0, 0, 1]])
)


@pytest.mark.parametrize("model", [STAGES, BLOCKS], ids=["stages", "blocks"])
@pytest.mark.parametrize(("length", "count"), [(60, 50), (3000, 3)])
def test_zeros_stay_on_the_fast_pass_while_no_faded_state_matters(model, length, count, few, slow_symbols):
    corpus = simulated(model, length, count, np.random.default_rng(4))
    [fit] = baum_welch(corpus, [model], ONE_UPDATE, few=few)
    assert_update(corpus, model, fit, LONG_MEMORY_TOLERANCE)
    assert np.array_equal(fit.model.transition == 0, model.transition == 0)
    assert not slow_symbols


FADING = {
    "a stage that seemed over": (STAGES, "a" * 5 + "c" * 600 + "a" * 2000),
    "within a word": (STAGES, "a" * 5 + "c" * 100 + "a" * 300),
    "a block that fades from both ends": (BLOCKS, "a" * 400 + "c" * 2000 + "a" * 400),
    "only a faded state emits the last symbol": (
        replace(BLOCKS, emission=np.array([[0.8, 0, 0.2], [0.8, 0, 0.2], [0.1, 0.1, 0.8]])),
        "a" * 200 + "b",
    ),
}


@pytest.mark.parametrize("case", FADING)
def test_a_pass_in_which_a_faded_state_matters_is_redone(case, few, slow_symbols):
    model, fading = FADING[case]
    corpus = corpus_of(*["ab" * 10 + "c" * 20] * 300, fading, *["b" * 30] * 100)
    assert_update(corpus, model, baum_welch(corpus, [model], ONE_UPDATE, few=few)[0], LONG_MEMORY_TOLERANCE)
    assert 0 < len(slow_symbols) <= 4  # the words and the rest, in each of the two passes


@pytest.mark.parametrize("case", FADING)
@pytest.mark.parametrize(("shares", "short"), [(1 << 12, 1 << 16), (100, 1 << 16), (100, 0)])
def test_exponents_are_right_with_checkpoints_and_in_either_precision(case, shares, short, monkeypatch, slow_symbols):
    monkeypatch.setattr(extended_range, "SHARES", shares)
    monkeypatch.setattr(extended_range, "SHORT", short)
    model, fading = FADING[case]
    corpus = corpus_of(fading, "a", "a?c" * 100 + "b")
    assert_update(corpus, model, baum_welch(corpus, [model], ONE_UPDATE)[0], LONG_MEMORY_TOLERANCE)
    assert slow_symbols


def test_a_state_with_many_ways_in_keeps_its_range(slow_symbols):
    model = replace(STAGES, transition=normalised(STAGES.transition + np.eye(3, k=2) / 100))
    corpus = corpus_of(FADING["a stage that seemed over"][1] + "b")
    assert_update(corpus, model, baum_welch(corpus, [model], ONE_UPDATE)[0], LONG_MEMORY_TOLERANCE)
    assert slow_symbols


def test_any_depth_of_fading_scores_right(few):
    for depth in range(20, 70):
        corpus = corpus_of("a" * depth + "c" * (depth + 2) + "b")
        assert_update(corpus, BLOCKS, baum_welch(corpus, [BLOCKS], ONE_UPDATE, few=few)[0])


def test_a_run_does_not_depend_on_what_its_neighbours_need(few):
    rng = np.random.default_rng(5)
    corpus = corpus_of(FADING["a stage that seemed over"][1], *letters(rng, 3000, 700, alphabet="abc"))
    slow = replace(STAGES, transition=normalised(np.eye(3) + 1e-4), emission=normalised(STAGES.emission + 20))
    starts = [STAGES, slow, BLOCKS, *(random_hmm(3, 3, rng) for _ in range(16)), slow, STAGES]
    together = baum_welch(corpus, starts, Stopping(40), few=few)
    for index in (0, 1, 2, 3, 19, 20):
        [alone] = baum_welch(corpus, [starts[index]], Stopping(40), few=few)
        assert np.array_equal(alone.history, together[index].history)
        assert np.array_equal(alone.model.emission, together[index].model.emission)


def test_a_text_that_a_model_cannot_produce_scores_minus_infinity(few):
    mute = replace(STAGES, emission=np.eye(3))
    [fit] = baum_welch(corpus_of("abc", "aba"), [mute], Stopping(5), few=few)
    assert np.isneginf(fit.history).all()
    assert np.isfinite(fit.model.transition).all()
