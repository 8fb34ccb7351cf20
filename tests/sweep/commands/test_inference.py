import numpy as np
import pandas as pd
import pytest
from hmmlearn.hmm import CategoricalHMM
from support import model_of, random_hmm

import sweep

FLOAT64_TOLERANCE = 1e-9
SAMPLING_TOLERANCE = 0.01
STICKY = model_of("ab", [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [[0.9, 0.1], [0.3, 0.7]])


def test_score_and_decode_agree_with_hmmlearn():
    rng = np.random.default_rng(1)
    hmm, sequences = random_hmm(4, 6, rng), [rng.integers(6, size=length) for length in (3000, 1, 40)]
    peer = CategoricalHMM(4)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = hmm.start, hmm.transition, hmm.emission
    model, data = (
        model_of(range(6), hmm.start, hmm.transition, hmm.emission),
        (np.concatenate(sequences)[:, None], [3000, 1, 40]),
    )
    assert sweep.score(model, sequences).log_prob == pytest.approx(
        peer.score(*data) / np.log(2) / 3041, abs=FLOAT64_TOLERANCE
    )
    decoded = sweep.decode(model, sequences, posterior=True)
    assert np.array_equal(decoded["state"], peer.predict(*data))
    assert decoded[["p0", "p1", "p2", "p3"]].to_numpy() == pytest.approx(
        peer.predict_proba(*data), abs=FLOAT64_TOLERANCE
    )
    assert decoded.groupby("sequence")["position"].max().to_dict() == {1: 3000, 2: 1, 3: 40}


def test_a_skipped_symbol_is_unobserved_and_not_cut_out():
    def probability(text, **options):
        result = sweep.score(STICKY, text, **options)
        return 2 ** (result.log_prob * result.symbols)

    assert probability("aaxb", unknown="skip") == pytest.approx(probability("aaab") + probability("aabb"))
    skipped = sweep.score(STICKY, "aaxb", unknown="skip")
    assert (skipped.symbols, skipped.skipped) == (3, 1)
    assert skipped.pair_score == pytest.approx(sweep.score(STICKY, "aa").pair_score, abs=FLOAT64_TOLERANCE)
    assert list(sweep.decode(STICKY, "aaxb", unknown="skip")["symbol"]) == list("aaxb")


@pytest.mark.parametrize("spaces", ["symbol", "state", "drop", "break"])
@pytest.mark.parametrize("method", ["ga", "descent", "baum-welch"])
def test_a_saved_model_reads_its_text_as_before_and_scores_the_same(tmp_path, method, spaces):
    (path := tmp_path / "t.txt").write_text("The cat sat\non the other mat, a hat\n" * 5)
    brief = {"generations": 2} if method == "ga" else {}
    model = sweep.fit(path, 2, method=method, spaces=spaces, restarts=2, glyphs="th", lines=True, **brief)
    score = sweep.score(model.save(tmp_path / "m.json"), path)
    assert "th" in model.alphabet
    assert score.log_prob == pytest.approx(model.log_prob, abs=1e-6)
    assert (score.pair_score, score.pair_score_r) == pytest.approx(
        (model.pair_score, model.pair_score_r), abs=FLOAT64_TOLERANCE
    )


def test_decoded_rows_keep_their_places_where_spaces_are_dropped(tmp_path):
    (path := tmp_path / "t.txt").write_text("ab a\n\nb ab\n")
    decoded = sweep.decode(sweep.fit(path, 2, spaces="break"), path)
    assert decoded[["line", "position", "symbol"]].to_numpy().tolist() == [
        [1, 1, "a"],
        [1, 2, "b"],
        [1, 4, "a"],
        [3, 6, "b"],
        [3, 8, "a"],
        [3, 9, "b"],
    ]


def test_decoded_rows_name_their_sequence():
    log = pd.DataFrame({"who": ["x", "x", "x", "y"], "did": ["a", None, "b", "a"]})
    assert list(sweep.decode(STICKY, log, column="did", by="who")["sequence"]) == ["x", "x", "x", "y"]


def test_language_a_scores_language_b(corpora):
    voynich = corpora / "ZL3b-n.txt"
    model = sweep.fit(voynich, 3, where="L=A", restarts=4)
    with pytest.raises(sweep.SweepError, match=r"locus f\d.*--unknown skip"):
        sweep.score(model, voynich, where="L=B")
    other = sweep.score(model, voynich, where="L=B", unknown="skip")
    assert other.skipped > 0
    assert -6 < other.log_prob < model.log_prob
    assert sweep.decode(model, voynich)["locus"][0] == "f1r.1"


def test_samples_have_the_models_probabilities():
    drawn = pd.Series(map("".join, sweep.sample(STICKY, length=3, count=40_000))).value_counts(normalize=True)
    assert len(drawn) == 8
    for string, share in drawn.items():
        assert share == pytest.approx(2 ** (3 * sweep.score(STICKY, string).log_prob), abs=SAMPLING_TOLERANCE)
    assert sweep.sample(STICKY, seed=1) == sweep.sample(STICKY, seed=1) != sweep.sample(STICKY, seed=2)
