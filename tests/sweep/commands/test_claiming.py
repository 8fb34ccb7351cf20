"""bootstrap, surrogates and compare, on data whose truth is known."""

import json
import random
import re
import shutil
import signal
import subprocess
from functools import partial
from itertools import groupby
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from buckets import s3_server
from clusters import NODE, nodes
from scipy.special import expit, logit
from support import ROOT, command, hmmsweep, in_process, model_of, random_words, wait_for

import sweep
from models.claims import nulls
from models.search import local_search
from sweep import SweepError
from sweep.report.claims.intervals import outdated
from sweep.report.claims.stored import StoredClaims
from sweep.report.names import ModelSize
from sweep.tables.schema import SCHEMAS

EMISSION = [[0.55, 0.35, 0.05, 0.05], [0.05, 0.05, 0.35, 0.55]]
STICKY = model_of("abcd", [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], EMISSION)
RESTLESS = model_of("abcd", [0.5, 0.5], [[0.6, 0.4], [0.1, 0.9]], EMISSION)
CHAIN = model_of("abcd", [0.25] * 4, (0.1 + 0.6 * np.roll(np.eye(4), 1, axis=1)).tolist(), np.eye(4).tolist())
SMALL = {"states": 2, "restarts": 8, "methods": "baum-welch", "refine": False, "folds": 0, "orders": 0}
QUICK = {"replicates": 19, "report": False}
SAME_FIT = 1e-3  # of log_prob, between two searches that reach one optimum


def swept(out, texts, **options):
    with in_process():
        return sweep.run(*texts.values(), name=list(texts), out=out, report=False, **SMALL | options)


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
    assert "group" not in sentences(results, text)  # those are for writing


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
    [test] = results.compare("long", "many", **QUICK).itertuples()
    assert (test.p_value > 0.05, test.blocks, list(test.units)) == (True, True, [25, 30])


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


def study(out, stays, count, sessions=2, names=None, **options):
    """Two groups of animals that differ in how long they stay, each animal with several sessions."""
    rng, rows = np.random.default_rng(0), []
    habits = rng.normal(0, 0.8, 2 * count)
    for group, stay in zip("AB", stays, strict=True):
        for animal in names[group] if names else range(count * (group == "B"), count * (1 + (group == "B"))):
            own = expit(logit(stay) + habits[animal])
            model = STICKY | {"transition": [[own, 1 - own], [0.2, 0.8]]}
            for session, symbols in enumerate(sweep.sample(model, 150, sessions, seed=int(rng.integers(1e9)))):
                rows += [(group, f"rat {animal}", session, symbol) for symbol in symbols]
    pd.DataFrame(rows, columns=["group", "animal", "session", "act"]).to_csv(out / "rats.csv", index=False)
    reading = {"column": "act", "by": ["animal", "session"], "split": "group"}
    with in_process():
        return sweep.run(out / "rats.csv", out=out / "results", report=False, **reading | SMALL | options)


def test_claims_deal_out_whole_subjects_and_say_how_many(tmp_path):
    results = study(tmp_path, (0.9, 0.9), 4, sessions=3)
    with in_process():
        rows = results.bootstrap("rats-A", **QUICK)
        [test] = results.compare(report=False).itertuples()
    assert (set(rows.resampled), set(rows.unit), set(rows.replicates)) == ({4}, {"subject"}, {199})
    assert (list(test.units), test.pairs, test.replicates, test.exhaustive) == ([4, 4], 0, 34, True)
    assert len({test.statistic, *test.null_values}) == 35
    assert "from 4 subjects)" in sentences(results, "rats-A")
    assert "do not clearly differ (4 and 4 subjects; p = " in sentences(results, "rats-A")


def test_with_three_subjects_no_p_can_be_small_and_the_claims_are_about_those_alone(tmp_path):
    results = study(tmp_path, (0.97, 0.3), 3, sessions=4)
    with in_process():
        results.bootstrap("rats-A", **QUICK)
        assert results.compare(**QUICK).p_value[0] == 0.1
    assert "from 12 sequences, and so for this data alone" in sentences(results, "rats-A")
    assert "no p can reach 0.05, since the least that is possible is 0.1" in sentences(results, "rats-A")


def test_subjects_of_one_name_are_paired_which_narrows_the_intervals(tmp_path):
    results = study(tmp_path, (0.9, 0.7), 6, sessions=6, names={"A": range(6), "B": range(5, -1, -1)})

    def staying():
        [row] = results.differences.query("quantity == 'transition' and state == 0 and target == '0'").itertuples()
        return row

    with in_process():
        [paired], narrow = results.compare(report=False).itertuples(), staying()
        said = sentences(results, "rats-A")
        [unpaired], wide = results.compare(unpaired=True, **QUICK).itertuples(), staying()
    assert (paired.pairs, paired.p_value, unpaired.pairs) == (6, 1 / 32, 0)
    assert wide.low < narrow.low < narrow.other_estimate - narrow.estimate < narrow.high < min(wide.high, 0)
    assert "(6 subjects, paired by name; p = 0.031, the least that all 32 splits can give)" in said
    assert re.search(r"the state that emits a \d+% and b \d+%.*: [\d.]+ in rats-A and [\d.]+ in rats-B, a diff", said)
    assert (
        results.differences.query("quantity == 'dwell'")[["low", "high"]].notna().to_numpy().tolist()
        == [[True] * 2] * 2
    )


def test_a_text_that_was_stored_without_its_subjects_asks_for_its_sweep_again(tmp_path):
    results = study(tmp_path, (0.9, 0.9), 4)
    older = results.store.read("texts", "rats-A").to_pylist()[0] | {"sequence_names": None, "subject_names": None}
    results.store.replace("texts", "rats-A", pa.Table.from_pylist([older], SCHEMAS["texts"]))
    for claim in (partial(results.bootstrap, "rats-A"), results.compare):
        with pytest.raises(SweepError, match="repeat its sweep on the file"):
            claim(**QUICK)
    with in_process():
        assert study(tmp_path, (0.9, 0.9), 4).compare(**QUICK).unit[0] == "subject"
        whole = swept(tmp_path / "whole", {"whole": sweep.sample(STICKY, 20, 12)}, gaps="break")
        assert set(whole.bootstrap(**QUICK).resampled) == {12}


def test_compare_takes_the_larger_count_and_so_tells_bouts_from_none(tmp_path):
    steady = STICKY | {"transition": [[0.5, 0.5]] * 2}
    texts = {"none": sweep.sample(steady, 100, 12, seed=1), "bouts": sweep.sample(STICKY, 100, 12, seed=2)}
    results = swept(tmp_path, texts, states="1..2")
    with in_process():
        [test] = results.compare(**QUICK).itertuples()
    assert (results.best(text="none").states, test.states, test.p_value) == (1, 2, 0.05)
    assert "p = 0.05, the least that 19 replicates can give" in sentences(results, "bouts")


@pytest.mark.parametrize("is_writing", [True, False])
def test_two_alphabets_that_share_only_some_signs_are_called_different_codes(tmp_path, is_writing):
    texts = {"one": sweep.sample(STICKY, 50, 8), "other": sweep.sample(STICKY | {"alphabet": list("xacb")}, 50, 8)}
    if is_writing:
        texts = {name: [[*line[:25], " ", *line[25:]] for line in lines] for name, lines in texts.items()}
    results = swept(tmp_path, texts)
    with in_process():
        results.compare(**QUICK)
    said = sentences(results, "one")
    assert re.search(r"different codes: \d+% of one \(such as d\) and \d+% of other \(such as x\)", said)
    assert ("evidently" in said, "They differ most in" in said) == (is_writing, not is_writing)


def test_intervals_take_in_the_fits_of_any_seed_where_two_waves_cannot_fix_a_dwell(tmp_path):
    model = model_of("ab", [0.6, 0.4], [[0.9, 0.1], [0.2, 0.8]], [[0.8, 0.2], [0.2, 0.8]])
    panel, found = {"panel": sweep.sample(model, 2, 5000)}, []
    for seed in (0, 1):
        results = swept(tmp_path / str(seed), panel, restarts=50, seed=seed)
        with in_process():
            found.append(results.bootstrap(**QUICK).query("quantity == 'transition'"))
    for own, other in (found, found[::-1]):
        assert ((own.low.to_numpy() <= other.estimate) & (other.estimate <= own.high.to_numpy())).all()
        assert (own.high - own.low).min() > 0.15


def test_chain_surrogates_have_the_best_chains_order_unless_one_is_given(tmp_path):
    rng = np.random.default_rng(0)
    text = [symbol for first in rng.choice(list("ab"), 400) for symbol in (first, "x", first.upper())]
    results = swept(tmp_path, {"echo": text}, states=6, orders="0..3")
    with in_process():
        [best], [first] = (
            results.surrogates(against="chain", order=order, **QUICK).itertuples() for order in (None, 1)
        )
    assert (best.order, best.p_value > 0.05, first.order, first.p_value) == (2, True, 1, 0.05)
    assert results.tests.order.tolist() == [1, 2]
    assert "its surrogates of order 2" in sentences(results, "echo")


def test_a_log_of_changes_has_no_order_for_lacking_repeats(tmp_path):
    rng = np.random.default_rng(0)
    logs = {"random": rng.choice(list("abcd"), 1000), "bouts": sweep.sample(STICKY, 1500)[0]}
    results = swept(tmp_path, {name: [symbol for symbol, _ in groupby(map(str, log))] for name, log in logs.items()})
    with in_process():
        assert [results.surrogates(name, "shuffle", **QUICK).p_value[0] > 0.05 for name in logs] == [True, False]
    assert "only that no symbol follows itself" in sentences(results, "random")


def test_a_very_long_text_is_searched_on_a_sample_and_scored_whole(results):
    with patch.object(local_search, "SEARCHED_SYMBOLS", 600):
        [test] = results.surrogates("many", "shuffle", **QUICK).itertuples()
    gain = results.best(2, text="many").log_prob - results.best(1, text="many").log_prob
    assert (test.statistic, test.p_value) == (pytest.approx(gain, abs=SAME_FIT), 0.05)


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
        ("surrogates", ["many", "shuffle"], {"order": 2}, "add chain to --against"),
        ("surrogates", ["many"], {"order": 0}, "--order must be from 1"),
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
