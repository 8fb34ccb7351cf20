"""`extend` does what the sweep's own command would, without its files."""

import shutil

import pytest
from support import ROOT, outcome

import sweep
from sweep.settings import Settings

pytestmark = pytest.mark.usefixtures("without_ray")

SMALL = {"restarts": 3, "seed": 5, "folds": 2, "report": False}


@pytest.mark.parametrize("options", [{"population": 4}, {"gaps": "break"}, {"structure": "left-right"}])
def test_it_equals_the_same_sweep_with_another_option(tmp_path, options):
    data = [["a", "b", None, "c", "c", "b"] * 40, list("abcc") * 50]
    for folder in ("repeated", "extended"):
        sweep.run(data, out=tmp_path / folder, states=2, **SMALL, **options)
    sweep.run(data, out=tmp_path / "repeated", states="2..3", **SMALL, **options)
    sweep.load(tmp_path / "extended").extend(states="2..3", report=False)
    assert outcome(tmp_path / "extended") == outcome(tmp_path / "repeated")


def test_a_folder_of_the_first_release_is_widened_from_its_stored_symbols(tmp_path):
    shutil.copytree(ROOT / "tests/sweep/storage/version-1/folder", tmp_path, dirs_exist_ok=True)
    results = sweep.load(tmp_path)
    assert (results.verdict("log").cautions[0], results.verdict("log").next) == ("little_data", [])
    results.extend("log", states="1..4", report=False)
    assert results.frame("selection", "log")["states"].tolist() == [1, 2, 3, 4]


def test_auto_is_kept_and_does_not_inherit_many_restarts_for_its_large_counts():
    auto = Settings.asked(states="auto", restarts=20)
    assert auto.changed() == auto
    assert auto.changed(restarts=30) == Settings.asked(states="auto", restarts=30)
    assert not auto.changed(states=12).auto
    assert Settings.asked(restarts=200).changed(states="auto").auto_restarts == 8


def test_a_setting_of_a_method_that_is_left_out_goes_with_it():
    assert Settings.asked(population=4).changed(methods="baum-welch") == Settings.asked(methods="baum-welch")
