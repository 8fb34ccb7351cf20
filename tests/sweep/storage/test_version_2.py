"""version-2/ holds small inputs, and the folder and models that release 0.2.0 made of them.

    hmmsweep sweep calls.csv --column call --by bird --split flock --states 1..2 --generations 2 $SMALL
    hmmsweep sweep stages.txt --format chars --structure structure.json $SMALL
    hmmsweep bootstrap folder --text stages --replicates 19
    hmmsweep surrogates folder --text calls-east --states 2 --replicates 19
    hmmsweep compare folder --text calls-east --text calls-west --states 2 --replicates 19

SMALL is `--restarts 2 --orders 0..1 --folds 2 --out folder`. The models were exported.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from support import hmmsweep, in_process

import sweep
from sweep.tables.schema import SCHEMAS, VERSION_KEY
from sweep.version import FORMAT_VERSION

pytestmark = pytest.mark.usefixtures("without_ray")
OLD = Path(__file__).with_name("version-2")
OLD_TABLES = sorted(path.name for path in (OLD / "folder").iterdir())
TEXTS = ["calls-east", "calls-west", "stages"]
SMALL = {"restarts": 2, "orders": "0..1", "folds": 2, "report": False}
LOG_PROB_TOLERANCE, PAIR_SCORE_TOLERANCE = 2e-6, 1e-9


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(OLD / "folder", tmp_path / "results")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_whole(table, rows):
    """Every old row is among `rows`, with every old value. Reading options may have gained keys."""
    old = pq.read_table(OLD / "folder" / table)
    columns = [name for name in old.column_names if name != "reading"]
    assert len(old)
    assert set(map(repr, old.select(columns).to_pylist())) <= set(map(repr, rows.select(columns).to_pylist()))


def test_it_opens_whole_and_is_shown_and_reported_without_being_changed(folder):
    before, results = contents(folder), sweep.load(folder)
    for table in OLD_TABLES:
        assert_whole(table, results.table(table))
    assert {text: results.missing(text) for text in results.texts} == {text: [] for text in TEXTS}
    shown = hmmsweep("show", folder).stdout
    assert contents(folder) == before
    page = results.report().read_text(encoding="utf-8")
    assert [text for text in TEXTS if text not in shown or text not in page] == []
    assert before.items() < contents(folder).items()


def test_its_texts_gain_the_entropies_that_a_new_one_is_stored_with(folder, tmp_path):
    sweep.orders(OLD / "stages.txt", format="chars", out=tmp_path / "new")
    shown = json.loads(hmmsweep("inspect", OLD / "stages.txt", "--format", "chars", "--json").stdout)
    columns = ["h1", "h2", "h3"]
    old, new = (sweep.load(each).table("texts", "stages", columns).to_pylist() for each in (folder, tmp_path / "new"))
    assert old == new == [{name: shown[name] for name in columns}]
    assert shown["h1"] > shown["h3"] > 0


@pytest.mark.parametrize(("name", "source"), [("calls.json", "calls.csv"), ("stages.json", "stages.txt")])
def test_a_model_is_exported_and_scores_its_text_as_it_did(name, source, folder):
    old = json.loads((OLD / name).read_text())
    exported = sweep.load(folder).best(2, text=old["text"])
    same = old.keys() - {"reading", "format_version"}
    assert {key: exported.as_dict()[key] for key in same} == {key: old[key] for key in same}
    for model in (OLD / name, exported):
        score = sweep.score(model, OLD / source)
        assert score.log_prob == pytest.approx(old["log_prob"], abs=LOG_PROB_TOLERANCE)
        assert [score.pair_score, score.pair_score_r] == pytest.approx(
            [old["pair_score"], old["pair_score_r"]], abs=PAIR_SCORE_TOLERANCE
        )


def test_the_sweeps_that_made_it_fit_no_run_again(folder):
    calls = {"column": "call", "by": "bird", "split": "flock", "states": "1..2", "generations": 2}
    with in_process() as jobs:
        sweep.run(OLD / "calls.csv", out=folder, **calls, **SMALL)
        sweep.run(OLD / "stages.txt", format="chars", structure=OLD / "structure.json", out=folder, **SMALL)
    assert {type(job).__name__ for job in jobs} == {"HiddenFold", "ChainsFold"}  # blocks are now dealt otherwise


def test_a_claim_starts_afresh_and_replaces_the_old_answer(folder):
    old = sweep.load(folder).intervals
    with in_process():
        new = sweep.load(folder).bootstrap("stages", replicates=19, report=False)
    assert set(sweep.load(folder).intervals.claim) == set(new.claim) != set(old.claim)
    assert (list(new.estimate[new.quantity != "group"]), set(new.unit)) == (
        list(old.estimate[old.quantity != "group"]),
        set(old.unit),
    )


@pytest.mark.parametrize("version", ["version-1", "version-2"])
def test_a_refused_command_leaves_an_older_folder_alone(version, tmp_path):
    folder = shutil.copytree(OLD.with_name(version) / "folder", tmp_path / "results")
    before, results = contents(folder), sweep.load(folder)
    text = results.texts[0]
    for command, refusal in [
        (lambda: sweep.run(list("abcabd" * 9), name=text, out=folder), "other content"),
        (lambda: sweep.orders(list("abcabd" * 9), name=text, out=folder), "other content"),
        (lambda: results.extend(text, seed=1), "--seed 0, not 1"),
        (lambda: results.bootstrap(text, states=9), "--states 9"),
    ]:
        with pytest.raises(sweep.SweepError, match=refusal):
            command()
        assert contents(folder) == before


def test_it_is_extended_and_then_has_todays_format_and_every_old_row(folder):
    results = sweep.load(folder).extend(["calls-west", "stages"], restarts=3, report=False)
    for table, schema in SCHEMAS.items():
        assert list(pd.read_parquet(folder / table).columns) == schema.names
    assert {int(pq.read_schema(path).metadata[VERSION_KEY]) for path in folder.glob("*/*.parquet")} == {FORMAT_VERSION}
    for table in ("texts", "runs", "migrations", "folds", "orders", "replicates", "intervals", "tests", "differences"):
        assert_whole(table, pq.read_table(folder / table))
    added = results.runs.query("text == 'stages' and restart == 2")
    assert {(row.transition[1][0], *row.names) for row in added.itertuples()} == {(0, "early", "late")}
    assert [results.missing(text) for text in TEXTS] == [[], [], []]
