"""Whole sweeps through the Python interface."""

import os
import shutil
import socket

import naive
import numpy as np
import pandas as pd
import psutil
import pytest
from support import in_process, model_of

import sweep
from models import inference
from models.search.optima import aligned
from sweep.execution import connection
from sweep.tables.runs import to_models
from sweep.tables.schema import SCHEMAS

LOG_PROB_TOLERANCE, FORMULA_TOLERANCE, NESTING_TOLERANCE = 1e-6, 1e-10, 2e-7
REACHED_LOG_PROB, REACHED_PAIR_SCORE = 5e-4, 5e-5
RECOVERY_TOLERANCE = 0.04
REQUEST = {
    "states": "1..3,5",
    "restarts": 8,
    "population": 2,
    "generations": 1,
    "folds": 2,
    "methods": "ga,descent,baum-welch",
    "spaces": "symbol,state,drop,break",
    "report": False,
}
LATIN_OPTIMA = {  # for 2 to 10 states: log_prob, and the pair score from R
    "symbol": (
        [-3.83227, -3.76242, -3.63365, -3.56750, -3.51038, -3.45035, -3.40436, -3.35314, -3.31332],
        [0.116326, 0.100542, 0.084726, 0.074064, 0.065789, 0.057301, 0.048992, 0.044089, 0.038846],
    ),
    "state": (
        [-3.79057, -3.63604, -3.56999, -3.51227, -3.45046, -3.40473, -3.35340, -3.31353, -3.28336],
        [0.102581, 0.084726, 0.074064, 0.065789, 0.057312, 0.049002, 0.044090, 0.038849, 0.033374],
    ),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return sweep.run(out=tmp_path_factory.mktemp("results"), **REQUEST)


@pytest.fixture
def copied(results, tmp_path):
    return shutil.copytree(results.folder, tmp_path / "results")


def assert_nested(results):
    runs = results.runs.assign(
        merit=lambda runs: runs["log_prob"].where(runs["method"] == "baum-welch", -runs["pair_score_r"])
    )
    best = runs.groupby(["text", "method", "spaces", "states"])["merit"].max()
    for (text, method, spaces, states), merit in best.items():
        for (*same, other, fewer), rival in best.items():
            if (
                same == [text, method]
                and fewer < states
                and (other == spaces or (other, spaces) == ("state", "symbol"))
            ):
                assert merit >= rival - NESTING_TOLERANCE


def test_pandas_reads_every_table(results):
    for table, schema in SCHEMAS.items():
        frame = pd.read_parquet(results.folder / table)
        texts = (
            set() if table in ("replicates", "intervals", "tests", "differences", "languages", "keys") else {"herbal"}
        )
        assert (list(frame.columns), set(frame["text"])) == (schema.names, texts)
    runs = pd.read_parquet(results.folder / "runs")
    assert (runs["restart"].dtype, runs["seed"].dtype, runs["run_id"].is_unique) == (np.int64, np.int64, True)
    assert set(runs.query("origin == 'random'").groupby(["spaces", "method", "states"]).size()) == {8}


def test_every_stored_score_is_that_of_the_stored_model(results):
    runs = results.table("runs")
    for spaces in ("symbol", "state", "drop", "break"):
        corpus = results.corpus("herbal", spaces)
        table = naive.pair_table(corpus)
        for index in np.flatnonzero(runs["spaces"].to_numpy() == spaces):
            [model], [row] = to_models(runs.slice(index, 1)), runs.slice(index, 1).to_pylist()
            total = inference.log_likelihood(model, corpus.codes, corpus.bounds)
            assert row["log_prob"] == pytest.approx(total / len(corpus), abs=LOG_PROB_TOLERANCE)
            assert row["pair_score"] == pytest.approx(naive.pair_score(model, table), abs=FORMULA_TOLERANCE)
            assert row["pair_score_r"] == pytest.approx(
                naive.pair_score_r(model.membership, table), abs=FORMULA_TOLERANCE
            )
            assert row["bic"] == pytest.approx(row["parameters"] * np.log(len(corpus)) - 2 * np.log(2) * total, abs=0.1)


def test_derived_runs_inherit_from_their_parents(results):
    runs = results.runs.set_index("run_id")
    derived = runs.query("origin != 'random'")
    assert set(derived["origin"]) == {"ga", "refined"}
    assert np.array_equal(derived[["restart", "seed"]], runs.loc[derived["parent"], ["restart", "seed"]])
    assert set(runs.loc[derived.query("origin == 'ga'")["parent"], "method"]) == {"ga"}


def test_each_island_sends_its_best_round_the_ring_between_epochs(results):
    sent = results.migrations
    assert len(sent) == 4 * 4 * 8 * 2
    assert ((sent["source"] + 1) % 8 == sent["target"]).all()
    assert 0 < sent["accepted"].sum() < len(sent)


def test_optima_share_out_the_runs_and_count_only_independent_hits(results):
    optima, runs = results.optima, results.runs.set_index("run_id")
    assert sorted(np.concatenate(optima["run_ids"])) == sorted(runs.index)
    assert optima.query("method == 'ga'")["hits"].isna().all()
    for (spaces, method, states), rivals in optima.query("method != 'ga'").groupby(["spaces", "method", "states"]):
        counted = [
            len(runs.loc[ids].query("origin == 'random' and status == 'converged'")) for ids in rivals["run_ids"]
        ]
        assert list(rivals["hits"]) == counted
        assert (rivals["gap"].iloc[0], rivals["gap"].is_monotonic_increasing) == (0, True)
        if method == "baum-welch":
            [row] = results.selection.query(f"spaces == '{spaces}' and states == {states}").itertuples()
            assert (row.optima, row.unseen) == (len(rivals), counted.count(1) / sum(counted))


def test_no_model_is_beaten_by_one_that_it_contains(results, tmp_path):
    assert_nested(results)
    request = {"out": tmp_path, "spaces": "symbol,state", "restarts": 1, "iterations": 2, "folds": 0, "report": False}
    with in_process():
        sweep.run(states=4, refine=False, **request)  # which the next sweep leaves unsearched
        hurried = sweep.run(states=3, **request)
    assert_nested(hurried)
    assert "embed" in set(hurried.runs["move"])


def test_fit_gives_the_sweeps_own_best_random_run(results):
    for method in ("ga", "descent", "baum-welch"):
        budget = {"population": 2, "generations": 1} if method == "ga" else {}
        model = sweep.fit(None, 3, method=method, restarts=8, refine=False, **budget)
        assert results.best(run=model.run_id).emission.tolist() == model.emission.tolist()


@pytest.mark.parametrize("method", ["ga", "descent", "baum-welch"])
@pytest.mark.parametrize("spaces", ["symbol", "state"])
def test_an_exported_model_continues_with_any_method(results, tmp_path, method, spaces):
    other = results.best(3, method="ga" if method == "baum-welch" else "baum-welch", spaces=spaces)
    continued = sweep.fit(init=other.save(tmp_path / "model.json"), method=method)
    assert (continued.origin, continued.parent, continued.spaces, continued.states) == (
        "given",
        other.run_id,
        spaces,
        3,
    )
    assert (
        continued.log_prob > other.log_prob if method == "baum-welch" else continued.pair_score_r < other.pair_score_r
    )


def test_best_asks_for_what_it_cannot_guess(results):
    with pytest.raises(sweep.SweepError, match="choose --spaces from break, drop, state, symbol"):
        results.best(3)
    with pytest.raises(sweep.SweepError, match="--states 4; it has 1, 2, 3, 5"):
        results.best(4, spaces="drop")
    assert (
        results.best(spaces="drop").states == results.selection.query("selected and spaces == 'drop'")["states"].item()
    )


def test_a_wider_sweep_adds_rows_and_keeps_the_old(results, copied):
    wider = sweep.run(out=copied, **REQUEST | {"states": "3,4", "restarts": 11, "spaces": "state"})
    old, new = (each.runs.set_index("run_id")[["log_prob", "seconds"]] for each in (results, wider))
    assert new.index.is_unique
    assert new.loc[old.index].equals(old)
    added = wider.migrations.query("spaces == 'state' and states == 3 and source >= 8 and epoch == 0")
    assert sorted(zip(added["source"], added["target"], strict=True)) == [(8, 9), (9, 10), (10, 8)]
    assert set(wider.orders["spaces"]) == set(results.orders["spaces"])
    assert_nested(wider)
    assert len(sweep.run(out=copied, **REQUEST).runs) == len(new)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "--seed 0, not 1"),
        ({"tolerance": 0}, "--tolerance"),
        ({"lines": True}, "--lines"),
        ({"plain": True}, "--plain"),
    ],
)
def test_other_settings_under_the_same_name_are_refused(copied, change, named):
    with pytest.raises(sweep.SweepError, match=f"{named}.*--name or --out"):
        sweep.run(out=copied, **REQUEST | change)


def test_a_wider_sweep_finishes_an_unfinished_one(results, copied):
    with pytest.raises(sweep.SweepError, match="cannot reach"):
        sweep.run(out=copied, **REQUEST | {"states": 4, "spaces": "drop", "address": "127.0.0.1"})
    assert "8 ga restarts at 4 states (drop mode)" in sweep.load(copied).missing("herbal")
    assert sweep.run(out=copied, **REQUEST | {"states": "3,4", "spaces": "drop"}).missing("herbal") == []


def test_other_content_under_the_same_name_is_refused(copied):
    with pytest.raises(sweep.SweepError, match="other content"):
        sweep.run("another text", format="text", name="herbal", out=copied)


def test_bic_finds_the_state_count_and_the_parameters_of_known_models(tmp_path):
    rng, known = np.random.default_rng(0), {}
    for size in range(2, 7):
        transition = 0.3 * rng.dirichlet(np.ones(size), size) + 0.7 * np.eye(size)[rng.permutation(size)]
        emission = 0.4 * rng.dirichlet(np.ones(12), size) + 0.6 * np.eye(12)[rng.permutation(12)[:size]]
        known[size] = sweep.Model.from_dict(model_of("abcdefghijkl", np.full(size, 1 / size), transition, emission))
    texts = [sweep.read(sweep.sample(model, 20_000)[0], name=str(size)) for size, model in known.items()]
    found = sweep.run(*texts, states="1..7", restarts=12, methods="baum-welch", folds=0, out=tmp_path, report=False)
    for size, truth in known.items():
        chosen = found.best(text=str(size))
        assert chosen.states == size
        model = aligned(truth.hmm, chosen.hmm)
        assert model.transition == pytest.approx(truth.transition, abs=RECOVERY_TOLERANCE)
        assert model.emission == pytest.approx(truth.emission, abs=RECOVERY_TOLERANCE)
        guess = aligned(truth.hmm, sweep.fit(texts[size - 2], size, iterations=0).hmm)
        assert guess.emission != pytest.approx(truth.emission, abs=RECOVERY_TOLERANCE)


def test_the_default_sweep_reaches_every_best_known_latin_optimum(corpora, tmp_path):
    found = sweep.run(corpora / "latin-plants.txt", spaces="symbol,state", out=tmp_path, report=False)
    tops = found.optima.query("rank == 1").set_index(["spaces", "method", "states"]).sort_index()
    for spaces, (log_probs, pair_scores) in LATIN_OPTIMA.items():
        assert (tops.loc[spaces, "baum-welch"]["log_prob"] > np.array(log_probs) - REACHED_LOG_PROB).all()
        assert (tops.loc[spaces, "ga"]["pair_score"] < np.array(pair_scores) + REACHED_PAIR_SCORE).all()
    assert sorted(tops.loc[("symbol", "ga", 2), "groups"][0]) == list(" aeiouy")
    scores = tops["log_prob"].xs("baum-welch", level="method")
    assert scores["symbol", 2] < scores["state", 2] < scores["symbol", 3]
    assert (
        found.runs.query("spaces == 'state' and states == 2 and method == 'baum-welch' and origin == 'random'")[
            "log_prob"
        ].max()
        > scores["symbol", 2]
    )


def test_embedded_ray_listens_on_loopback_alone_and_restores_the_environment():
    before = dict(os.environ)
    with connection.embedded(1, 0):
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        live = [process for process in processes if process.status() != psutil.STATUS_ZOMBIE]
        sockets = [each for process in live for each in process.net_connections("inet")]
        assert not any("dashboard.py" in part for process in live for part in process.cmdline())
    assert any(each.status == psutil.CONN_LISTEN and each.type == socket.SOCK_STREAM for each in sockets)
    assert {end.ip for each in sockets for end in (each.laddr, each.raddr) if end} <= {
        "127.0.0.1",
        "::ffff:127.0.0.1",
        "::1",
    }
    assert dict(os.environ) == before
