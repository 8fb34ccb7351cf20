import json

import numpy as np
import pandas as pd
import pytest
from support import hmmsweep, model_of

import sweep
from sweep.report.terminal.columns import show_columns
from sweep.report.terminal.console import out
from sweep.tables.decoded import Labelled

FLOAT64_TOLERANCE = 1e-9
STICKY = model_of("ab", [0.3, 0.7], [[0.9, 0.1], [0.2, 0.8]], [[0.9, 0.1], [0.3, 0.7]])


@pytest.mark.parametrize("gaps", ["keep", "break"])
@pytest.mark.parametrize("spaces", ["symbol", "drop", "break"])
def test_each_sequence_scores_as_it_would_alone(spaces, gaps):
    rng, model = np.random.default_rng(0), STICKY | {"spaces": spaces}
    sequences = [[*rng.choice([*"aabb x", None], length), "a"] for length in (500, 0, 30, 2)]
    found = sweep.score(model, sequences, each=True, unknown="skip", gaps=gaps)
    alone = [sweep.score(model, [sequence], unknown="skip", gaps=gaps) for sequence in sequences]
    assert list(found) == ["sequence", "symbols", "log_prob"]
    assert list(found["sequence"]) == [1, 2, 3, 4]
    assert list(found["symbols"]) == [score.symbols for score in alone]
    assert list(found["log_prob"]) == pytest.approx([score.log_prob for score in alone], abs=FLOAT64_TOLERANCE)
    assert found.attrs["skipped"] == sum(score.skipped for score in alone)


def test_a_sequence_with_nothing_to_score_has_no_log_prob():
    found = sweep.score(STICKY | {"spaces": "drop"}, [["a"], [], [" "], ["x"], ["b"]], each=True, unknown="skip")
    assert found[["sequence", "symbols"]].to_numpy().tolist() == [[1, 1], [3, 0], [4, 0], [5, 1]]
    assert list(found["log_prob"].isna()) == [False, True, True, False]


def test_an_impossible_sequence_is_named():
    model = model_of("ab", [1], [[1]], [[1, 0]])
    with pytest.raises(sweep.SweepError, match=r"cannot produce 'b' .*sequence 2, symbol 3"):
        sweep.score(model, [list("aa"), list("aab")], each=True)


def test_the_command_prints_a_table_or_json(tmp_path):
    coin = sweep.Model.from_dict(model_of("abc", [1], [[1]], [[0.5, 0.25, 0.25]])).save(tmp_path / "coin.json")
    pd.DataFrame({"who": ["=A1", "=A1", "z"], "did": list("abx")}).to_csv(path := tmp_path / "log.csv", index=False)
    command = "score", coin, path, "--column", "did", "--by", "who", "--unknown", "skip", "--each"
    assert hmmsweep(*command).stdout == "sequence\tsymbols\tlog_prob\n'=A1\t2\t-1.5\nz\t0\t\n"
    rows = [{"sequence": "=A1", "symbols": 2, "log_prob": -1.5}, {"sequence": "z", "symbols": 0, "log_prob": None}]
    assert json.loads(hmmsweep(*command, "--json").stdout) == {"text": "log", "sequences": rows, "skipped": 1}


def test_a_terminal_gets_aligned_columns_and_no_control_codes(capsys, monkeypatch):
    monkeypatch.setattr(out, "_force_terminal", True)
    show_columns({"sequence": Labelled(["\x1b[2J", "日本"], np.arange(2)), "log_prob": np.array([-1.5, np.nan])})
    assert capsys.readouterr().out.splitlines() == [
        "sequence   log_prob",
        "───────────────────",
        "\\x1b[2J   -1.500000",
        "日本           none",
    ]


def test_each_page_of_the_voynich_manuscript_has_a_score(corpora):
    voynich = corpora / "ZL3b-n.txt"
    model = sweep.fit(voynich, 1, restarts=1, refine=False)
    pages, page = sweep.score(model, voynich, by="page", each=True), sweep.score(model, voynich, where="page=f2r")
    assert list(pages["sequence"][:3]) == ["f1r", "f1v", "f2r"]
    assert (pages["symbols"][2], pages["log_prob"][2]) == pytest.approx((page.symbols, page.log_prob))
