"""version-1/ holds two small texts, and the folder and models that release 0.1.0 made of them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from support import hmmsweep, in_process

import sweep
from sweep.storage.places import Place
from sweep.storage.store import Store
from sweep.tables.schema import SCHEMAS

pytestmark = pytest.mark.usefixtures("without_ray")
OLD = Path(__file__).with_name("version-1")
OLD_TABLES = sorted(path.name for path in (OLD / "folder").iterdir())
VERSE = {"states": 2, "restarts": 2, "spaces": "symbol,break", "orders": "0..2", "report": False}
LOG_PROB_TOLERANCE, PAIR_SCORE_TOLERANCE = 1e-6, 1e-9


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(OLD / "folder", tmp_path / "results")


def upgrade(folder):
    with Store(folder).claimed([]):
        pass


def contents(folder):
    return {path: path.read_bytes() for path in folder.glob("*/*.parquet")}


def assert_whole(table, rows):
    """Every old row is among `rows`, with every old value. Reading options may have gained keys."""
    old = pq.read_table(OLD / "folder" / table)
    columns = [name for name in old.column_names if name != "reading"]
    assert set(map(repr, old.select(columns).to_pylist())) <= set(map(repr, rows.select(columns).to_pylist()))


def test_an_old_folder_is_shown_reported_and_exported_without_being_changed(folder):
    before, results = contents(folder), sweep.load(folder)
    for table in OLD_TABLES:
        assert_whole(table, results.table(table))
    assert (results.texts, results.missing("log"), set(results.runs["version"])) == (["log", "verse"], [], {"0.1.0"})
    assert "verse" in hmmsweep("show", folder).stdout
    assert "verse" in results.report().read_text(encoding="utf-8")
    exported, old = results.best(2, text="log").as_dict(), json.loads((OLD / "log.json").read_text())
    assert {key: exported[key] for key in old.keys() - {"reading", "format_version"}}.items() <= old.items()
    assert contents(folder) == before


def test_an_old_model_scores_its_text_as_it_did_with_a_note(folder, tmp_path):
    loaded = sweep.Model.load(OLD / "verse.json")
    for each in (loaded, loaded.save(tmp_path / "again.json"), sweep.load(folder).best(run=loaded.run_id)):
        with pytest.warns(UserWarning, match="release 0.1.0"):
            score = sweep.score(each, OLD / "verse.txt")
        assert score.log_prob == pytest.approx(loaded.log_prob, abs=LOG_PROB_TOLERANCE)
    assert score.pair_score == pytest.approx(loaded.pair_score, abs=PAIR_SCORE_TOLERANCE)  # exported, it has a checksum


@pytest.mark.filterwarnings("ignore:this model is from release")
def test_an_old_model_reads_a_table_as_a_new_one_does():
    text = sweep.read(OLD / "log.csv", like=OLD / "log.json")
    assert text.digest == sweep.read(OLD / "log.csv", column="act", by="id").digest


def test_the_command_that_made_an_old_folder_fits_nothing_again(folder):
    with in_process():
        results = sweep.run(OLD / "verse.txt", out=folder, **VERSE)
    assert set(results.runs["version"]) == {"0.1.0"}


def test_an_old_table_is_widened_from_its_stored_symbols(folder):
    before = sweep.load(folder).frame("texts")
    with pytest.raises(sweep.SweepError, match="other content"):
        sweep.run(OLD / "log.csv", out=folder, column="act", by="id")
    results = sweep.load(folder).extend("log", states="2..3", report=False)
    assert results.frame("texts").equals(before) and "NA" in results.best(3, text="log").alphabet


def test_an_old_folder_recommends_as_bic_did_until_it_gains_folds(folder):
    results = sweep.load(folder)
    assert set(results.frame("requests")["folds"]) == {0}
    assert results.selection["recommended"].equals(results.selection["selected"])
    assert results.frame("grammars")["expected"].notna().all()
    with in_process():
        sweep.run(OLD / "verse.txt", out=folder, **VERSE)
    selection = pd.read_parquet(folder / "selection")
    assert selection["held_out"].notna().equals(selection["text"] == "verse")
    assert selection["recommended"].notna().all()


def test_pandas_reads_every_column_of_an_old_folder_that_was_widened(folder):
    sweep.run(OLD / "verse.txt", out=folder, **VERSE | {"states": "2..3", "restarts": 3})
    for table, schema in SCHEMAS.items():
        assert list(pd.read_parquet(folder / table).columns) == schema.names
    for table in ("texts", "runs", "migrations", "orders"):
        assert_whole(table, pq.read_table(folder / table))
    runs = pd.read_parquet(folder / "runs")
    assert (runs["version"].nunique(), runs["leaving"].notna().all()) == (2, True)
    assert sweep.load(folder).missing("log") == sweep.load(folder).missing("verse") == []


@pytest.mark.parametrize("writes", [1, 7, 15, 30])
def test_an_interrupted_upgrade_loses_nothing_and_is_finished_later(writes, folder, monkeypatch):
    write, left = Place.write, iter(range(writes))

    def failing(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        write(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Place, "write", failing)
        upgrade(folder)
    for table in OLD_TABLES:
        assert_whole(table, sweep.load(folder).table(table))
    upgrade(folder)
    assert all(pq.read_schema(path).names == SCHEMAS[path.parent.name].names for path in contents(folder))


def test_an_old_sweep_still_refuses_other_settings(folder):
    with pytest.raises(sweep.SweepError, match="--seed 0, not 1"):
        sweep.run(OLD / "verse.txt", out=folder, **VERSE, seed=1)
