"""What people, sync tools and disks do to a results folder, and series of commands in one."""

import json
import pickle
import random
import shutil
from unittest.mock import patch

import pandas as pd
import pytest
from support import hmmsweep, in_process, outcome

import sweep
from sweep.storage.store import Store
from sweep.tables.schema import ORDER_TABLES
from sweep.version import RELEASE

pytestmark = pytest.mark.usefixtures("without_ray")
SMALL = {"states": "2..3", "restarts": 4, "folds": 0, "report": False}
SONG = "".join(random.Random(0).choices(["0102", "0102", "12", "01", "2210"], k=300))


@pytest.fixture(scope="module")
def swept(tmp_path_factory, without_ray):
    with patch("sweep.storage.uploads.SMALL_BYTES", 0):  # a file for each job
        return sweep.run(SONG, out=tmp_path_factory.mktemp("swept"), **SMALL).folder


@pytest.fixture
def folder(swept, tmp_path):
    return shutil.copytree(swept, tmp_path / "results")


def file_of(folder, table):
    return min((folder / table).glob("sequences*"), key=lambda path: len(path.name))


@pytest.mark.parametrize("name", ["run-2027-01-02T10:20:30", "s3:local", "[a]*?%20#"])
def test_a_folder_may_have_any_name(name, swept, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert sweep.run(SONG, out=name, **SMALL).selection.equals(sweep.load(swept).selection)


@pytest.mark.parametrize(("first", "second"), [("drop", "symbol"), ("symbol", "state"), ("state", "break")])
def test_a_sweep_follows_an_unrefined_one_in_another_space_mode(first, second, tmp_path):
    words = list(SONG.replace("2", "2 ").strip())
    hurried = {"iterations": 1, "out": tmp_path, "report": False, "methods": "baum-welch"}
    before = sweep.run(words, states="2..6", spaces=first, restarts=1, refine=False, **hurried).runs
    after = sweep.run(words, states="2..3", spaces=second, restarts=8, **hurried)
    assert set(before["run_id"]) < set(after.runs["run_id"])
    assert after.missing("sequences") == []


@pytest.mark.parametrize("asked", [{"orders": "0..10"}, {"orders": "0..2"}, {"orders": "1,8", "sizes": "50,70"}])
def test_a_sweep_keeps_the_stored_orders_and_sizes(asked, tmp_path):
    before = sweep.orders(SONG, out=tmp_path, **asked)
    after = sweep.run(SONG, out=tmp_path, **SMALL).orders
    assert len(before.merge(after, on=["criterion", "order", "symbols"])) == len(before)
    assert after["symbols"].max() == len(SONG)


def test_only_an_option_that_is_given_replaces_stored_curves(tmp_path):
    sweep.orders(SONG, "0..9", sizes="77", out=tmp_path)
    assert set(sweep.orders(SONG, out=tmp_path)["order"]) == set(range(10))
    narrowed = sweep.run(SONG, out=tmp_path, orders="0..2", **SMALL).orders
    assert (set(narrowed["order"]), 77 in set(narrowed["symbols"])) == ({0, 1, 2}, True)


def test_show_export_and_the_tables_make_one_choice(tmp_path):
    sweep.run(None, out=tmp_path, **SMALL | {"methods": "baum-welch"})
    results = sweep.run(None, out=tmp_path, **SMALL | {"methods": "ga", "states": "2..6"})
    [chosen] = results.selection.query("recommended").itertuples()
    assert f"se {chosen.states} states: " in hmmsweep("show", tmp_path).stdout
    assert json.loads(hmmsweep("export", tmp_path).stdout)["run_id"] == chosen.run_id
    assert [results.best(row.states).run_id for row in results.selection.itertuples()] == [*results.selection["run_id"]]


def test_a_finished_sweep_has_its_verdict_after_an_abandoned_one(tmp_path):
    with in_process(interrupt_after=1), pytest.raises(KeyboardInterrupt):
        sweep.run(SONG, out=tmp_path, **SMALL | {"restarts": 100_000, "methods": "baum-welch"})
    assert sweep.load(tmp_path).missing("sequences")
    assert sweep.run(SONG, out=tmp_path, **SMALL).missing("sequences") == []
    shown = hmmsweep("show", tmp_path).stdout
    assert ("unfinished" in shown, "So far" in shown, "An earlier sweep was stopped" in shown) == (False, False, True)


def test_the_verdict_says_where_no_restart_converged(tmp_path):
    sweep.run(None, states="1,4", methods="baum-welch", iterations=4, restarts=4, out=tmp_path, report=False)
    shown = hmmsweep("show", tmp_path).stdout
    assert "no random restart converged at 4 states" in shown.lower()
    assert "--iterations" not in shown  # which the user set


def test_each_run_says_which_version_made_it(folder, monkeypatch):
    monkeypatch.setattr("sweep.tables.runs.code_version", lambda: "9.9")
    runs = sweep.run(SONG, out=folder, **SMALL | {"states": "2..4", "refine": False}).runs
    assert set(runs.query("states == 4")["version"]) == {"9.9"}
    assert runs.query("states < 4")["version"].str.startswith(RELEASE).all()
    assert "2 versions of hmmsweep" in hmmsweep("show", folder).stdout


@pytest.mark.parametrize("spelled", [{"epochs": 3}, {"population": 16}, {"generations": 4}, {"format": "chars"}])
def test_a_default_that_is_spelled_out_is_the_same_request(spelled, folder, swept):
    assert len(sweep.run(SONG, out=folder, **SMALL | spelled).frame("requests")) == 1
    assert outcome(folder) == outcome(swept)


@pytest.mark.parametrize("pattern", ["{} (1).parquet", "Copy of {}.parquet", "{}.sync-conflict-20270102.parquet"])
def test_a_copied_file_counts_once(pattern, folder, swept):
    for path in list(folder.glob("*/*.parquet")):
        shutil.copy(path, path.with_name(pattern.format(path.stem)))
    file_of(folder, "optima").unlink()
    original = sweep.load(swept)
    for results in (sweep.load(folder), sweep.run(SONG, out=folder, **SMALL)):
        assert results.texts == ["sequences"]
        for table in ("runs", "migrations", "optima", "selection", "orders"):
            assert len(results.frame(table)) == len(original.frame(table))
        assert results.optima["hits"].equals(original.optima["hits"])


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"PAR1")])
@pytest.mark.parametrize("table", ["optima", "selection", *ORDER_TABLES[1:]])
def test_a_derived_table_is_rebuilt(table, harm, folder, swept):
    harm(file_of(folder, table))
    assert sweep.load(folder).table(table).equals(sweep.load(swept).table(table))
    assert sweep.load(folder).missing("sequences") == []
    sweep.run(SONG, out=folder, **SMALL)
    assert pd.read_parquet(folder / table).equals(pd.read_parquet(swept / table))


def test_any_lost_file_is_reported_and_made_again(swept, tmp_path):
    for number, path in enumerate([*swept.glob("runs/sequences*"), *swept.glob("orders/sequences*")]):
        folder = shutil.copytree(swept, tmp_path / str(number))
        (folder / path.relative_to(swept)).unlink()
        damaged = sweep.load(folder)
        assert damaged.missing("sequences")
        assert damaged.best().run_id in set(damaged.runs["run_id"])
        assert sweep.run(SONG, out=folder, **SMALL).missing("sequences") == []
        assert outcome(folder) == outcome(swept)


def test_show_and_the_report_tell_of_a_lost_best_run(folder):
    best = sweep.load(folder).best().run_id
    next(path for path in folder.glob("runs/*") if best in set(pd.read_parquet(path)["run_id"])).unlink()
    assert "lost from the folder" in hmmsweep("show", folder).stdout
    assert "lost from the folder" in sweep.load(folder).report().read_text()


def test_a_flipped_bit_is_noticed(folder):
    path, rng = file_of(folder, "runs"), random.Random(1)
    content = path.read_bytes()
    for at in [*rng.sample(range(len(content)), 400), content.rindex(b"hmmsweep_checksum")]:
        path.write_bytes(content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :])
        with pytest.raises(sweep.SweepError, match=path.name):
            Store(folder).read("runs", "sequences")


def test_results_outlast_a_change_of_folder_and_pickling(folder, swept, monkeypatch):
    monkeypatch.chdir(folder.parent)
    results, expected = sweep.load("results"), sweep.load(swept).runs
    assert (str(results.folder), results.best().states in (2, 3)) == ("results", True)
    pickled = pickle.dumps(results)
    monkeypatch.chdir(swept)
    for each in (results, pickle.loads(pickled)):
        assert each.folder == folder
        assert each.runs.equals(expected)
    assert 4 in set(results.extend(states=4, report=False).runs["states"])
    assert not (swept / "results").exists()
