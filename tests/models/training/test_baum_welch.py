import json
import os
import subprocess
import sys
from dataclasses import replace

import naive
import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from support import ROOT, corpus_of, random_hmm, random_words

import sweep
from models.arrays import normalised
from models.fits import Budget, Stopping
from models.hmm import groups
from models.search.genetic import Island, evolve
from models.search.local_search import Parent, search_around
from models.search.problem import Problem
from models.search.samples import sample
from models.search.trainers import BaumWelch, Descent
from models.simd.lanes import FEATURES
from models.structure import Structure
from models.training.baum_welch import baum_welch, log_probs
from models.training.trie import independent, words_and_rest

LOG_PROB_TOLERANCE = 1e-6  # bits a symbol
UPDATE_TOLERANCE = 2e-6  # one float32 update
DRIFT_TOLERANCE = 1e-4  # many of them
ONE_UPDATE = Stopping(iterations=1, plain=True)


def letters(rng, *lengths):
    return ["".join(rng.choice(list("abcde"), length)) for length in lengths]


CORPORA = {
    "one long sequence": lambda rng: corpus_of(*letters(rng, 5000)),
    "lengths around the block and the span": lambda rng: corpus_of(
        *letters(rng, 1, 2, 31, 32, 33, 127, 128, 129, 256, 800)
    ),
    "many short sequences": lambda rng: corpus_of(random_words(rng, 1500)).with_spaces("break"),
    "a space state": lambda rng: corpus_of(random_words(rng, 600), circular=True).with_spaces("state"),
    "a space state, lines left open": lambda rng: corpus_of("ab c", "ab", "ab ", "c abd ").with_spaces("state"),
    "a space state, a very long word": lambda rng: corpus_of("ab " + letters(rng, 900)[0] + " c ").with_spaces("state"),
}


@pytest.mark.parametrize("states", [1, 2, 3, 7, 22])
@pytest.mark.parametrize("kind", CORPORA)
def test_an_update_is_that_of_a_float64_pass_over_the_whole_text(kind, states):
    rng = np.random.default_rng(states)
    corpus = CORPORA[kind](rng)
    starts = [Structure.of(states, corpus).random_model(corpus, rng) for _ in range(2)]
    for start, fit in zip(starts, baum_welch(corpus, starts, ONE_UPDATE), strict=True):
        started, moved, emitted, _ = naive.counts(start, corpus)
        if corpus.spaces == "state":
            started = moved[-1] = started + moved[-1]
        assert fit.model.start == pytest.approx(normalised(started), abs=UPDATE_TOLERANCE)
        assert fit.model.transition == pytest.approx(normalised(moved), abs=UPDATE_TOLERANCE)
        assert fit.model.emission == pytest.approx(normalised(emitted), abs=UPDATE_TOLERANCE)
        expected = [naive.log_prob(start, corpus), naive.log_prob(fit.model, corpus)]
        assert fit.history == pytest.approx(expected, abs=LOG_PROB_TOLERANCE)


def test_words_go_through_the_trie_and_long_sequences_do_not():
    rng = np.random.default_rng(0)
    has_words = [words_and_rest(independent(make(rng)))[0] is not None for make in CORPORA.values()]
    assert has_words == [False, False, True, True, True, False]


def test_log_prob_is_the_sum_over_every_path():
    corpus, model = corpus_of("abcabba"), random_hmm(3, 3, np.random.default_rng(1))
    expected = np.log2(sum(naive.every_path(model, corpus.codes).values())) / len(corpus)
    assert log_probs(corpus, [model]) == pytest.approx([expected], abs=LOG_PROB_TOLERANCE)


def test_plain_iterations_follow_hmmlearn():
    corpus = sweep.read().corpus.head(4000)
    corpus = corpus_of(*["".join(corpus.alphabet[code] for code in part) for part in np.split(corpus.codes, [2500])])
    start = random_hmm(3, len(corpus.alphabet), np.random.default_rng(3), concentration=5)
    peer = CategoricalHMM(3, n_iter=25, tol=-np.inf, init_params="", implementation="scaling")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = start.start, start.transition, start.emission
    peer.fit(corpus.codes[:, None], np.diff(corpus.bounds))
    [fit] = baum_welch(corpus, [start], Stopping(25, 0, plain=True))
    expected = np.array(peer.monitor_.history) / np.log(2) / len(corpus)
    assert fit.history[:-1] == pytest.approx(expected, abs=LOG_PROB_TOLERANCE)
    assert fit.model.transition == pytest.approx(peer.transmat_, abs=DRIFT_TOLERANCE)
    assert fit.model.emission == pytest.approx(peer.emissionprob_, abs=DRIFT_TOLERANCE)


def test_stamps_experiment(corpora):
    options = {
        "format": "chars",
        "init": corpora / "stamp-start.json",
        "iterations": 100,
        "tolerance": 0,
        "plain": True,
    }
    model, published = (
        sweep.fit(corpora / "brown_50000.txt", **options),
        json.loads((corpora / "stamp-final.json").read_text()),
    )
    assert np.array(model.history[-2:]) * 50_000 * np.log(2) == pytest.approx([-137305.28, -137305.12], abs=0.1)
    for name in ("start", "transition", "emission"):
        assert getattr(model, name) == pytest.approx(np.array(published[name]), abs=1e-4)


@pytest.mark.parametrize("spaces", ["symbol", "state"])
def test_a_restart_does_not_depend_on_its_neighbours(spaces):
    corpus = sweep.read().corpus.with_spaces(spaces)

    def fitted(seeds):
        return BaumWelch(Problem(corpus, Structure.of(3, corpus), Stopping())).restarts(
            list(map(np.random.default_rng, seeds))
        )

    together = fitted(range(20))
    for seed in (0, 7, 19):
        [alone] = fitted([seed])
        assert np.array_equal(alone.history, together[seed].history)
        assert np.array_equal(alone.model.emission, together[seed].model.emission)


FITS = """
from dataclasses import replace
import hashlib, sys, tempfile, numpy as np, sweep
sys.path.append("tests")
import support
from models.fits import Stopping
from models.simd.lanes import WIDTH
from models.structure import Structure
from models.training.baum_welch import baum_welch
from models.training.descent import descend
text, rng, digest = sweep.read().corpus.head(9000), np.random.default_rng(0), hashlib.sha256()
for spaces, states, few in ("symbol", 3, False), ("state", 2, False), ("symbol", 3, True), ("symbol", 19, False):
    corpus = text.with_spaces(spaces)
    starts = [Structure.of(states, corpus).random_model(corpus, rng) for _ in range(17)]
    for fit in baum_welch(corpus, starts, Stopping(20), few=few):
        digest.update(b"".join(part.tobytes() for part in (fit.history, *fit.model.parameters, fit.model.leaving)))
fading = [Structure.of(3, text).random_model(text, rng) for _ in range(17)]
fading = [replace(model, transition=(np.eye(3) + np.eye(3, k=1)) / [[2], [2], [1]]) for model in fading]
for fit in baum_welch(text, fading, Stopping(5)):
    digest.update(fit.history.tobytes() + fit.model.emission.tobytes())
for fit in descend(text, [Structure.of(3, text).random_membership(rng) for _ in range(17)], Stopping(20)):
    digest.update(fit.history.tobytes() + fit.membership.tobytes())
with tempfile.TemporaryDirectory() as folder, support.in_process():
    symbols = [text.alphabet[code] for code in text.codes[:4000]]
    sweep.run(symbols, states=3, restarts=17, out=folder, report=False)
    digest.update(repr(support.outcome(folder)).encode())
digest.update(sweep.fit(symbols, 19, restarts=2, iterations=5).emission.tobytes())
print(WIDTH, digest.hexdigest())
"""


@pytest.mark.skipif("+avx2" not in FEATURES, reason="needs AVX2")
def test_fits_and_a_sweeps_tables_are_the_same_bits_with_8_lanes_and_with_16():
    def printed(code, **env):
        return subprocess.check_output([sys.executable, "-c", code], env=os.environ | env, cwd=ROOT, text=True).split()

    # LLVM splits vectors that are too wide for the CPU, so only our own choice of width needs to be misled.
    wide = (
        "from numba import config; config.CPU_FEATURES = '+avx512f'; import models.simd.lanes;"
        "config.CPU_FEATURES = None"
    )
    narrow = printed(FITS, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+sse2,+avx,+avx2,+fma")
    assert narrow[0] == "8"
    assert printed(wide + FITS) == ["16", narrow[1]]


def test_momentum_needs_fewer_iterations_and_never_loses_ground():
    corpus = sweep.read().corpus
    starts = [Structure.of(3, corpus).random_model(corpus, np.random.default_rng(seed)) for seed in range(8)]
    quick, plain = (baum_welch(corpus, starts, Stopping(plain=plain)) for plain in (False, True))
    assert sum(len(fit.history) for fit in quick) < 0.7 * sum(len(fit.history) for fit in plain)
    assert min(np.diff(fit.history).min() for fit in quick) > -LOG_PROB_TOLERANCE
    assert max(fit.history[-1] for fit in quick) > max(fit.history[-1] for fit in plain) - 1e-4


@pytest.mark.parametrize("iterations", [0, 1, 2, 7, 30])
def test_a_run_that_ends_at_the_limit_says_so_and_stores_the_model_it_scored(iterations):
    corpus = corpus_of(random_words(np.random.default_rng(4), 100))
    starts = [Structure.of(3, corpus).random_model(corpus, np.random.default_rng(seed)) for seed in range(6)]
    for fit in baum_welch(corpus, starts, Stopping(iterations, tolerance=0)):
        assert (len(fit.history), fit.converged) == (iterations + 1, False)
        assert fit.history[-1] == pytest.approx(naive.log_prob(fit.model, corpus), abs=LOG_PROB_TOLERANCE)


def test_a_sample_spans_the_text_and_keeps_its_sequences_apart():
    drawn = sample(corpus_of("a" * 5000, "b" * 5000), 1024)
    assert [set(codes) for codes in naive.sequences(drawn)] == [{0}, {1}]
    assert len(drawn) == 1024


def test_a_sample_with_a_space_state_has_no_doubled_or_leading_space():
    corpus = corpus_of("a " * 4000, "b " * 3000).with_spaces("state")
    for phase in np.linspace(0, 1, 9):
        assert len(sample(corpus, 2000, phase).with_spaces("state")) > 1900


def test_a_sample_counts_observed_symbols_and_keeps_the_gaps_between_them():
    drawn = sample(corpus_of("a?" * 2048 + "?" * 50_000 + "b??" * 2048), 1024)
    assert drawn.counts.tolist() == [512, 512]
    assert drawn.unobserved == 2 * 255 + 2 * 510


@pytest.mark.parametrize("spaces", ["symbol", "state", "drop", "break"])
@pytest.mark.parametrize("trainer", [BaumWelch, Descent])
def test_a_search_goes_through_gaps_and_unused_symbols(trainer, spaces):
    rng = np.random.default_rng(5)
    whole = corpus_of(random_words(rng, 3000) + "z")
    codes = np.where(rng.random(len(whole)) < 0.3, whole.gap, whole.codes)[:-1].astype(np.int32)
    corpus = replace(whole, codes=codes, bounds=np.array([0, len(codes)])).with_spaces(spaces)
    search = trainer(Problem(corpus, Structure.of(2, corpus), Stopping(20)))
    fits = search.restarts([rng, rng])
    fits += [found.fit for found in search_around(search, [Parent(fit.model, 4) for fit in fits], rng)]
    assert search.log_probs(fits)[-1] == pytest.approx(naive.log_prob(fits[-1].model, corpus), abs=LOG_PROB_TOLERANCE)
    for fit in fits:
        assert fit.model.emission[0, -1] > 0
        assert sorted(np.concatenate(groups(fit.model))) == np.flatnonzero(corpus.counts).tolist()
    [island] = evolve(search.problem, [Island(0)], 0, Budget(population=2, generations=20, epochs=1))
    assert np.isfinite(island.history).all()
