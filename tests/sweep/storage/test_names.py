"""Sequences keep their names and subjects, in the folder and on the page."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from reports import HOSTILE_NAME

import sweep
from sweep.report.page.sections import whole_path
from sweep.report.page.study import Study
from sweep.storage import catalog

pytestmark = pytest.mark.usefixtures("without_ray")
QUICK = {"states": 2, "restarts": 2, "methods": "baum-welch", "refine": False, "folds": 0, "report": False}
LOG = pd.DataFrame(
    {
        "nest": "one",
        "who": ["owl"] * 8 + [HOSTILE_NAME] * 4,
        "bout": [1] * 4 + [2] * 4 + [1] * 4,
        "did": ["a", "a", None, "b", *"abbbaabb"],
    }
)
BOUTS = {"column": "did", "by": ["who", "bout"], "gaps": "break"}


def test_each_stored_sequence_has_its_names_and_gets_its_subject_back(tmp_path):
    results = sweep.run(LOG, out=tmp_path, **BOUTS, **QUICK)
    [row] = results.table("texts").to_pylist()
    assert row["sequence_names"] == ["owl/1", "owl/1", "owl/2", f"{HOSTILE_NAME}/1"]
    assert row["subject_names"] == ["owl", "owl", "owl", HOSTILE_NAME]
    results = results.extend(states="1..2", report=False)
    assert results.corpus("sequences").subjects.tolist() == [0, 0, 0, 1]
    with pytest.raises(sweep.SweepError, match="other subjects: to read it as before, give no --subject"):
        sweep.run(LOG, out=tmp_path, **BOUTS, **QUICK, subject="nest")


@pytest.mark.parametrize(("gaps", "subjects"), [("keep", None), ("break", ["1", "1", "2"])])
def test_numbered_sequences_are_named_only_to_keep_their_pieces_together(tmp_path, gaps, subjects):
    [row] = sweep.run([[1, 2, None, 1], [2, 1]], out=tmp_path, gaps=gaps, **QUICK).table("texts").to_pylist()
    assert (row["sequence_names"], row["subject_names"]) == (None, subjects)


def test_a_repeated_sweep_adds_the_names_to_an_older_text(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("version-1") / "folder", tmp_path / "results")
    assert sweep.load(folder).table("texts", "log")["subject_names"].to_pylist() == [None]
    as_before = {"column": "act", "by": "id", "gaps": "break", "missing": ""}
    results = sweep.run(
        Path(__file__).with_name("version-1") / "log.csv", out=folder, **as_before, **QUICK | {"refine": True}
    )
    [names] = results.table("texts", "log")["subject_names"].to_pylist()
    assert len(set(names)) == results.corpus("log").subjects.max() + 1 < len(names)


def test_the_page_names_its_rows(tmp_path):
    results = sweep.run(LOG, out=tmp_path, **BOUTS, **QUICK)
    study = Study(results, "sequences")
    sequences = whole_path.Sequences(study.corpora["symbol"], catalog.stored_names(results.store, "sequences"))
    figure = whole_path.blocks(study.fits(study.chosen("symbol")), sequences)[0]
    assert figure.params["rows"][:3] == ["owl/1", "owl/1 (2)", "owl/2"]
    assert figure.data["sequences"]["subjects"] == ["owl", "owl", "owl", HOSTILE_NAME]
    page = results.report().read_text(encoding="utf-8")
    assert "owl/2" in page and HOSTILE_NAME not in page
