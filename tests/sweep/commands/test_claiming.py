"""bootstrap, surrogates and compare, on data whose truth is known."""

import json
import random
import shutil
import signal
import subprocess
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from buckets import s3_server
from clusters import NODE, nodes
from support import ROOT, command, hmmsweep, in_process, model_of, random_words, wait_for

import sweep
from models.claims import nulls
from sweep import SweepError
from sweep.report.claims.intervals import outdated
from sweep.report.claims.stored import StoredClaims
from sweep.report.names import ModelSize

EMISSION = [[0.55, 0.35, 0.05, 0.05], [0.05, 0.05, 0.35, 0.55]]
STICKY = model_of("abcd", [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], EMISSION)
RESTLESS = model_of("abcd", [0.5, 0.5], [[0.6, 0.4], [0.1, 0.9]], EMISSION)
CHAIN = model_of("abcd", [0.25] * 4, (0.1 + 0.6 * np.roll(np.eye(4), 1, axis=1)).tolist(), np.eye(4).tolist())
QUICK = {"replicates": 19, "report": False}
SAME_FIT = 1e-3  # of log_prob, between two searches that reach one optimum


def swept(out, texts, **options):
    small = {"states": 2, "restarts": 8, "methods": "baum-welch", "refine": False, "folds": 0, "orders": 0}
    with in_process():
        return sweep.run(*texts.values(), name=list(texts), out=out, report=False, **small | options)


def with_gaps(sequences):
    return [[None if at % 17 == 5 else symbol for at, symbol in enumerate(each)] for each in sequences]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    texts = {
        "many": with_gaps(sweep.sample(STICKY, 60, 30, seed=1)),
        "alike": sweep.sample(STICKY, 60, 25, seed=2),
        "restless": [[*each, "e"] for each in sweep.sample(RESTLESS, 60, 30, seed=3)],
        "long": with_gaps(sweep.sample(STICKY, 1500, seed=4)),
        "chain": sweep.sample(CHAIN, 800, seed=5),
        "tiny": list("abcabcabdabd"),
        "short": sweep.sample(STICKY, 55, seed=6),
        "foreign": list("xyzzy" * 40),
    }
    return swept(tmp_path_factory.mktemp("claims"), texts, states="1..3").folder


@pytest.fixture
def results(original, tmp_path):
    with in_process():
        yield sweep.load(shutil.copytree(original, tmp_path / "results"))


def sentences(results, text):
    return " ".join(StoredClaims.of(results, text).sentences())


@pytest.mark.parametrize(("text", "resampled"), [("many", 30), ("long", None)])
def test_intervals_hold_the_stored_model_and_the_truth(results, text, resampled):
    rows, model = results.bootstrap(text, replicates=60, report=False), results.best(text=text)
    assert set(rows.quantity) == {"start", "transition", "emission", "share", "dwell", "group"}
    assert (rows.low <= rows.estimate).all()
    assert (rows.estimate <= rows.high).all()
    assert set(results.table("intervals")["resampled"].to_pylist()) == {resampled}
    found = rows[rows.quantity.isin(["transition", "emission"])]
    assert found.estimate.tolist() == np.append(model.transition, model.emission).tolist()
    truth = np.append(STICKY["transition"], EMISSION)
    assert ((found.low <= truth) & (truth <= found.high)).sum() >= 10
    assert 0.03 < (found.high - found.low).max() < 0.15
    assert "every symbol keeps its group" in sentences(results, text)


def test_a_model_with_one_state_or_too_many_claims_no_more_than_it_can(results):
    results.bootstrap("many", states=1, **QUICK)
    assert sentences(results, "many").startswith("At 1 state, many determines each emission to within")
    assert results.intervals.query("quantity == 'dwell'").low.tolist() == [np.inf]
    results.bootstrap("many", **QUICK)
    assert "may be noise" not in sentences(results, "many")
    results.bootstrap("many", states=3, **QUICK)
    assert "may be noise" in sentences(results, "many")


def test_bases_are_not_said_to_have_groups(tmp_path):
    results = swept(tmp_path, {"genome": sweep.sample(STICKY | {"alphabet": list("ATGC")}, 500)})
    with in_process():
        results.bootstrap(**QUICK)
    [found] = StoredClaims.of(results, "genome").intervals
    assert "group" not in found.finding()
    assert sorted(row[1][0] for row in found.table().rows) == ["A", "C"]


def test_surrogates_tell_hidden_states_from_a_chain_and_from_too_many(results):
    tests = results.surrogates("many", **QUICK).set_index("against")
    assert tests.p_value.to_dict() == {"shuffle": 0.05, "chain": 0.05, "fewer": 0.05}
    gain = results.best(2, text="many").log_prob - results.best(1, text="many").log_prob
    assert tests.statistic.tolist() == pytest.approx([gain] * 3, abs=SAME_FIT)
    assert results.surrogates("many", "fewer", states=3, **QUICK).p_value[0] > 0.05
    assert results.surrogates("chain", "chain", states=2, **QUICK).p_value[0] > 0.05
    assert "2 states may be enough" in sentences(results, "many")
    assert len(results.tests) == 5


@pytest.mark.parametrize("null", nulls.SURROGATES)
def test_the_real_data_gets_exactly_the_search_of_its_surrogates(results, null):
    with patch.object(nulls.SURROGATES[null], "_drawn", lambda self, corpus, *_: corpus):
        [test] = results.surrogates("short", null, states=3, **QUICK).itertuples()
    assert (set(test.null_values), test.p_value) == ({test.statistic}, 1)
    assert "varies too little" in sentences(results, "short")


def test_compare_finds_a_difference_and_where_it_lies_though_the_alphabets_differ(results):
    [test] = results.compare("many", "restless", states=2, replicates=39, report=False).itertuples()
    assert (test.against, test.p_value, list(test.units), test.blocks) == ("pooled", 1 / 40, [30, 30], False)
    scores = np.stack(test.log_probs)
    assert scores.argmax(axis=1).tolist() == [0, 1]
    assert scores[0, 0] == pytest.approx(results.best(2, text="many").log_prob, abs=10 * SAME_FIT)
    clear = results.differences.query("p_value <= 0.05")
    assert set(clear.query("quantity == 'transition'").state) == {0}
    assert set(clear.query("quantity == 'emission'").target) == {"e"}
    assert "need separate models" in sentences(results, "many")


def test_compare_finds_none_between_like_texts_and_cuts_a_long_one(results):
    assert results.compare(["alike", "many"], **QUICK).p_value[0] > 0.05
    [test] = results.compare("long", "alike", **QUICK).itertuples()
    assert (test.p_value > 0.05, test.blocks, list(test.units)) == (True, True, [25, 25])


def test_where_blocks_open_is_no_difference_between_two_texts(tmp_path):
    cycle = model_of("abc", [1, 0, 0], np.roll(np.eye(3), 1, axis=1).tolist(), (0.1 + 0.7 * np.eye(3)).tolist())
    leaning = STICKY | {"start": [1, 0]}
    texts = {
        "in step": sweep.sample(cycle, 900, seed=1),  # every block opens in one phase
        "out of step": sweep.sample(cycle, 1000, seed=2),
        "whole": sweep.sample(leaning, 15, 200, seed=3),
        "cut": sweep.sample(leaning, 3000, seed=4),
    }
    results = swept(tmp_path, texts, states="2,3")
    with in_process():
        assert results.compare("in step", "out of step", states=3, **QUICK).p_value[0] > 0.05
        assert results.compare("whole", "cut", states=2, **QUICK).p_value[0] > 0.05


def test_a_short_cipher_has_intervals_for_its_emissions_alone(tmp_path):
    rng, [plain] = np.random.default_rng(0), sweep.sample(CHAIN, 100, seed=1)
    secret = [chr(ord("A") + 5 * "abcd".index(letter) + rng.integers(5)) for letter in plain]
    results = swept(tmp_path, {"secret": secret}, language=sweep.sample(CHAIN, 2000, seed=2), states=4)
    with in_process():
        rows = results.bootstrap(**QUICK)
    assert 2 * results.best().parameters > len(secret)
    assert set(rows.query("quantity == 'group'").target) == set(secret)
    assert set(rows.query("low < high").quantity) == {"emission", "share", "group"}
    assert set(rows.name) == set("abcd")


@pytest.mark.parametrize("spaces", ["symbol", "state", "drop", "break"])
def test_every_claim_works_in_every_space_mode(tmp_path, spaces):
    rng = np.random.default_rng(0)
    texts = {name: list(random_words(rng, 120, letters)) for name, letters in (("one", "abc"), ("two", "abbbbd"))}
    texts["one"][40] = None
    results = swept(tmp_path, texts, spaces=spaces)
    with in_process():
        rows = results.bootstrap("one", **QUICK)
        tests = pd.concat([results.surrogates("one", **QUICK), results.compare(**QUICK)])
    assert (" " in set(rows.target)) == (spaces in ("symbol", "state"))
    assert len(rows.query("quantity == 'share'")) == 2 + (spaces == "state")
    assert tests.p_value.iloc[-1] == 0.05
    assert np.isfinite(np.stack(tests.null_values)).all()


def test_a_structure_holds_in_every_replicate_and_may_rule_out_a_shuffle(tmp_path):
    emission = [[0.5, 0.5, 0, 0], [0, 0.2, 0.4, 0.4]]
    stages = model_of("abcd", [1, 0], [[0.9, 0.1], [0, 1]], emission)
    free = model_of("abcd", [1, 0], [[None, None], [0, 1]], [[None, None, 0, 0], [0, None, None, None]])
    (path := tmp_path / "stages.json").write_text(json.dumps(free | {"names": ["early", "late"]}))
    texts = {"stages": sweep.sample(stages, 30, 20, seed=1), "single": sweep.sample(stages, 500, seed=2)}
    results = swept(tmp_path / "results", texts, structure=path)
    with in_process():
        rows = results.bootstrap("stages", **QUICK).set_index(["quantity", "name", "target"])
        tests = results.surrogates("stages", **QUICK)
        with pytest.raises(SweepError, match="allows no fewer states"):
            results.surrogates("stages", "fewer")
        with pytest.raises(SweepError, match="does not allow to be cut"):
            swept(results.folder, {"second": sweep.sample(stages, 500, seed=3)}, structure=path).compare(
                "single", "second"
            )
    assert rows.loc[("transition", "late", "0"), ["low", "high"]].tolist() == [0, 0]
    assert rows.low["transition", "early", "0"] < 0.9 < rows.high["transition", "early", "0"]
    assert tests.against.tolist() == ["shuffle", "chain"]
    assert set(tests.null_values[0]) == {-np.inf}
    assert results.report().exists()
    printed = hmmsweep("surrogates", results.folder, "--text", "stages", "--replicates", 19, "--json", "--no-report")
    assert set(json.loads(printed.stdout)["tests"][0]["null_values"]) == {None}


@pytest.mark.parametrize(
    ("claim", "arguments", "options", "message"),
    [
        ("bootstrap", ["tiny"], {}, "12 symbols, too little to resample"),
        ("surrogates", ["tiny"], {"states": 2}, "too little to resample"),
        ("bootstrap", [], {}, "choose --text"),
        ("bootstrap", ["many"], {"states": 7}, "no such model with --states 7"),
        ("surrogates", ["many"], {"replicates": 18}, "too few for any p-value"),
        ("surrogates", ["many"], {"states": 1}, "no gain to test"),
        ("surrogates", ["many", "pooled"], {}, "no choice 'pooled'"),
        ("compare", ["many", "foreign"], {}, "no symbols in common"),
        ("compare", ["many", "many"], {}, "two different texts"),
        ("compare", [], {}, "two different texts"),
    ],
)
def test_a_question_without_meaning_is_refused_before_any_work(results, claim, arguments, options, message):
    with pytest.raises(SweepError, match=message):
        getattr(results, claim)(*arguments, **options)
    assert results.frame("replicates").empty


def test_more_replicates_add_to_the_stored_ones_in_any_order_and_another_seed_has_its_own(results, original, tmp_path):
    with in_process(interrupt_after=3, rng=random.Random(0)), pytest.raises(KeyboardInterrupt):
        results.compare("many", "alike", replicates=40, report=False)
    assert results.tests.empty
    other = results.compare("many", "alike", seed=1, **QUICK).null_values[0]
    first = results.compare("many", "alike", **QUICK).null_values[0]
    with in_process() as jobs:
        more = results.compare("many", "alike", replicates=60, report=False)
    assert 20 <= sum(len(job.numbers) for job in jobs) <= 41
    assert more.null_values[0][:19].tolist() == first.tolist()
    assert not set(other) & set(first)
    fresh = sweep.load(shutil.copytree(original, tmp_path / "fresh"))
    pd.testing.assert_frame_equal(fresh.compare("many", "alike", replicates=60, report=False), more)
    with in_process() as jobs:
        pd.testing.assert_frame_equal(results.compare("many", "alike", **QUICK), more)
    assert jobs == []
    pd.testing.assert_frame_equal(pd.read_parquet(results.folder / "tests"), more)


def test_intervals_follow_the_model_when_a_later_sweep_finds_a_better_one(tmp_path):
    texts = {"words": list(random_words(np.random.default_rng(0), 300, "abcdefgh"))}
    results = swept(tmp_path, texts, states=4, restarts=1)
    with in_process():
        before = results.bootstrap(**QUICK)
        assert "determines" in sentences(results, "words")
        swept(tmp_path, texts, states=4, restarts=32)
        assert sentences(results, "words") == outdated(ModelSize("symbol", 4))
        assert results.intervals.empty
        after = results.bootstrap(**QUICK)
    assert set(before.run_id) != set(after.run_id) == set(results.intervals.run_id) == {results.best().run_id}
    assert after.query("quantity == 'share'").estimate.tolist() == results.best().shares.tolist()


def test_a_folder_of_the_first_format_takes_claims(tmp_path):
    results = sweep.load(shutil.copytree(ROOT / "tests/sweep/storage/version-1/folder", tmp_path / "old"))
    before = results.best(text="log")
    with in_process():
        rows = results.bootstrap("log", **QUICK)
    assert rows.query("quantity == 'share'").estimate.tolist() == before.shares.tolist()
    pd.testing.assert_frame_equal(sweep.load(results.folder).intervals, rows)


def test_a_bucket_holds_the_same_claims_as_a_folder(tmp_path):
    texts = {"sticky": sweep.sample(STICKY, 40, 12, seed=1), "restless": sweep.sample(RESTLESS, 40, 12, seed=2)}
    with s3_server() as server, in_process():
        here, there = (swept(out, texts) for out in (tmp_path, f"s3://{server.bucket}/claims"))
        for results in (here, there):
            results.bootstrap("sticky", **QUICK)
            results.compare(**QUICK)
        for table in ("intervals", "tests", "differences"):
            assert len(there.frame(table))
            pd.testing.assert_frame_equal(here.frame(table), there.frame(table), check_exact=True)


def test_a_kill_and_a_resume_on_a_cluster_give_the_intervals_of_one_process(results, original, tmp_path):
    folder = shutil.copytree(original, tmp_path / "killed")
    asking = "bootstrap", folder, "--text", "many", "--no-report", "--replicates"
    with subprocess.Popen(command(*asking, 100_000, "--cpus", 1), stderr=subprocess.DEVNULL) as killed:
        wait_for(lambda: len(list(folder.glob("replicates/many*"))))
        killed.send_signal(signal.SIGKILL)
    assert sweep.load(folder).intervals.empty
    count = len(sweep.load(folder).frame("replicates")) + 60
    with nodes() as cluster:
        cluster.add_node(num_cpus=2, **NODE)
        printed = json.loads(hmmsweep(*asking, count, "--address", cluster.address, "--json").stdout)
    expected = results.bootstrap("many", replicates=count, report=False)
    pd.testing.assert_frame_equal(sweep.load(folder).intervals, expected, check_exact=True)
    assert [row["low"] for row in printed["intervals"]] == expected.low.tolist()
    assert printed["findings"][0] in hmmsweep(*asking, count).stdout
    assert printed["findings"][0] in hmmsweep("show", folder, "--text", "many").stdout
