"""Models put to use on what was read: through gaps, back onto the user's rows, and across split texts."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from support import hmmsweep, model_of

import sweep

EXACT = 1e-9
STORED_LOG_PROB = 2e-6  # a fit is in float32
STICKY = model_of("ab", [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [[0.9, 0.1], [0.3, 0.7]])


def probability(data):
    score = sweep.score(STICKY, data)
    return 2 ** (score.log_prob * score.symbols)


def test_a_score_sums_over_what_was_not_observed():
    filled = sum(probability([first, "a", second, "b"]) for first, second in product("ab", repeat=2))
    assert probability([None, "a", None, "b"]) == pytest.approx(filled, rel=EXACT)
    score = sweep.score(STICKY, ["a", None, "x", "b"], unknown="skip")
    assert (score.symbols, score.skipped) == (2, 1)
    with pytest.raises(sweep.SweepError, match=r"no symbol 'x' \(sequences, sequence 1, symbol 3\);"):
        sweep.score(STICKY, ["a", None, "x", "b"])


def test_a_blank_does_not_restart_a_progression():
    stages = model_of("ab", [1, 0], [[0.9, 0.1], [0, 1]], [[0.99, 0.01], [0.01, 0.99]])
    decoded = sweep.decode(stages, ["a", "b", "b", None, "b"], posterior=True)
    assert (decoded["state"].tolist(), decoded["symbol"].isna().tolist()) == ([0, 1, 1, 1, 1], [0, 0, 0, 1, 0])
    assert decoded["p1"][3] > 0.99


@pytest.mark.parametrize(("gaps", "rows"), [("keep", [0, 1, 2, 3, 4]), ("break", [0, 1, 3, 4])])
def test_decoded_rows_keep_their_index_and_place(gaps, rows):
    log = pd.DataFrame({"who": list("xyxyxx"), "did": ["a", "b", None, "b", "b", None]}, index=[9, 7, 7, 5, 3, 1])
    log["position"] = log.groupby("who").cumcount().to_numpy() + 1
    decoded, kept = sweep.decode(STICKY, log, column="did", by="who", gaps=gaps), log.iloc[rows]
    assert decoded.index.equals(kept.index)
    assert decoded[["sequence", "position"]].to_numpy().tolist() == kept[["who", "position"]].to_numpy().tolist()
    alone = sweep.decode(STICKY, log["did"], gaps=gaps)
    assert alone.index.equals(kept.index) and alone["position"].tolist() == [row + 1 for row in rows]


def test_decoded_sequences_keep_their_numbers():
    assert sweep.decode(STICKY, [["a"], [], [None], ["b", "a"]])["sequence"].tolist() == [1, 4, 4]
    songs = pd.Series(["ab", "", "b"], ["p", "q", "r"])
    assert sweep.decode(STICKY, songs, format="chars").index.tolist() == ["p", "p", "r"]
    wide = pd.DataFrame([["a", "b"], [None, "b"]], ["p", "q"], ["t1", "t2"])
    assert sweep.decode(STICKY, wide, column="t1..t2")["position"].to_dict() == {"p": 2, "q": 2}


def test_the_decoded_table_has_an_empty_cell_for_a_gap(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(STICKY))
    (tmp_path / "log.csv").write_text("id,did\nx,a\nx,NA\nx,a\n")
    lines = hmmsweep("decode", "m.json", "log.csv", "--column", "did", "--by", "id", cwd=tmp_path).stdout.splitlines()
    assert lines[::2] == ["sequence\trow\tposition\tsymbol\tstate", "x\t3\t2\t\t0"]


def test_what_is_rare_is_settled_by_the_model():
    model = sweep.fit(list("abab" * 5 + "xay"), 1, rare=2, restarts=1)
    assert sweep.decode(model, list("bzzzx"))["symbol"].tolist() == ["b", *["<rare>"] * 4]


def test_a_stored_option_can_be_switched_off(tmp_path):
    (tmp_path / "t.txt").write_text("the cat\nthe hat\n")
    model = sweep.fit(tmp_path / "t.txt", 1, lines=True, restarts=1)
    assert [sweep.read(tmp_path / "t.txt", like=model, lines=lines).corpus.sequences for lines in (None, False)] == [
        2,
        1,
    ]
    assert "1 sequence" in hmmsweep("score", model.save(tmp_path / "m.json"), tmp_path / "t.txt", "--no-lines").stderr


@pytest.mark.parametrize("symbols", [["rest", "walk"], ["look up", "rest, alert"], ["1", "2"]])
def test_a_table_models_sample_reads_back(tmp_path, symbols):
    log = pd.DataFrame({"who": 1, "did": symbols * 5})
    path = sweep.fit(log, 1, column="did", by="who", restarts=1).save(tmp_path / "m.json")
    (tmp_path / "drawn.csv").write_text(hmmsweep("sample", path, "--length", 7, "--count", 3).stdout)
    decoded = sweep.decode(path, tmp_path / "drawn.csv")
    assert decoded["symbol"].to_numpy().reshape(3, 7).tolist() == sweep.sample(path, 7, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect --format text --format chars", "--format was given 2 times"),
        ("inspect --lines --no-lines", "--lines or --no-lines was given 2 times"),
        ("sample --forbid 11 --seed 1 --seed=1", "--seed was given 2 times"),
        ("order x x --where L=A --where L=B --name A --name B", "--split L"),
        ("fit --states 2 --split L", "--where L=VALUE"),
    ],
)
def test_no_option_is_ignored(arguments, message):
    done = hmmsweep(*arguments.split(), check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and message in done.stderr


def chosen_order(source, **options):
    return sweep.orders(source, "0..2", **options).query("selected and criterion == 'bic'")["order"].iloc[-1]


def test_padding_and_stop_rows_invent_no_memory(tmp_path):
    rng = np.random.default_rng(0)
    tosses = [[*rng.choice(["h", "t"], length), *["NA"] * (40 - length)] for length in rng.integers(5, 40, 50)]
    rows = "".join(f"{coin},{side}\n" for coin, sides in enumerate(tosses) for side in sides)
    (coins := tmp_path / "coins.csv").write_text(f"coin,side\n{rows}")
    assert [chosen_order(coins, column="side", by="coin", missing=missing) for missing in (None, "")] == [0, 1]
    log = pd.DataFrame(product(["rest", "walk", "feed"] * 40, ["START", "STOP"]), columns=["did", "status"])
    assert [chosen_order(log, column="did", where=where) for where in ("status=START", "status=START,status=STOP")] == [
        1,
        2,
    ]


def test_a_note_is_printed_once_and_is_a_warning_in_python(tmp_path):
    (path := tmp_path / "log.csv").write_text("did\nrest\nRest\n")
    assert hmmsweep("fit", path, "--states", 1).stderr.count("'Rest' and 'rest'") == 1
    with pytest.warns(UserWarning, match="--fold-case"):
        sweep.read(path)


def test_split_texts_are_swept_with_one_alphabet(tmp_path):
    rng = np.random.default_rng(0)
    did = [*rng.choice(["a", "b", "x", None], 300), *rng.choice(["a", "b", "y", "z"], 300)]
    log = pd.DataFrame({"group": np.repeat(["one", "two"], 300), "did": did})
    request = {"states": "1..2", "restarts": 2, "methods": "ga,descent,baum-welch", "generations": 2, "cpus": 1}
    results = sweep.run(log, column="did", split="group", name="log", out=tmp_path, **request)
    alone = sweep.fit(log, 2, column="did", where="group=one", restarts=2)
    assert results.texts == ["log-one", "log-two"]
    assert set(map(tuple, results.runs["alphabet"])) == {tuple("abxyz")}
    assert np.isfinite(results.runs[["log_prob", "pair_score", "pair_score_r", "bic"]].to_numpy()).all()
    model = results.best(2, text="log-one", method="baum-welch")
    assert (model.parameters, sorted(sum(model.groups, []))) == (alone.parameters, ["a", "b", "x"])  # noqa: RUF017
    assert sweep.score(model, log).log_prob == pytest.approx(model.log_prob, abs=STORED_LOG_PROB)
    assert -np.inf < sweep.score(model, log, where="group=two").log_prob < model.log_prob
    stored, own = results.orders.query("text == 'log-one'"), sweep.orders(log, column="did", where="group=one")
    assert stored["value"].tolist() == pytest.approx(own["value"].tolist(), abs=EXACT, nan_ok=True)
    assert "log-two" in results.report().read_text(encoding="utf-8")
    with pytest.raises(sweep.SweepError, match="give no --gaps"):
        sweep.run(log, column="did", split="group", name="log", gaps="break", out=tmp_path, **request)
