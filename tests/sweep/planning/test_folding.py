"""Folds in a sweep, with real fits and no Ray."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import corpus_of, in_process, random_words

import sweep
from benchmarks.simulating import sample
from models.errors import SweepError
from models.folds import Fold
from models.hmm import Hmm
from sweep.planning.folding import ChainsFold, HiddenFold
from sweep.planning.jobs import Fitting
from sweep.settings import Settings
from sweep.tables.held_out import Candidate
from sweep.tables.runs import Cell

QUICK = {"states": "2..3", "methods": "baum-welch", "restarts": 8, "refine": False, "report": False}
FOLD_JOBS = (HiddenFold, ChainsFold)


def simulated(transition, emission, length, count=1):
    start = np.eye(len(transition))[0]
    model = Hmm(start, np.array(transition), np.array(emission), start)
    return sample(model, length, count, np.random.default_rng(0)).astype(str).tolist()


def with_gaps(sequences, part):
    unobserved = np.random.default_rng(1).random(np.shape(sequences)) < part
    return np.where(unobserved, None, np.array(sequences)).tolist()


TURNS = [[0.2, 0.7, 0.1], [0.1, 0.2, 0.7], [0.7, 0.1, 0.2]]
BLURRED = np.eye(3) * 0.55 + 0.15
HIDDEN = simulated(np.eye(3) * 0.91 + 0.03, BLURRED, 3000)


def swept(folder, source=HIDDEN, **request):
    with in_process() as jobs:
        return sweep.run(source, out=folder, **QUICK | request), jobs


def best_of(results):
    [best] = results.held_out.query("best").itertuples()
    return best.kind, best.size


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return swept(tmp_path_factory.mktemp("folds"))[0]


@pytest.fixture
def copied(stored, tmp_path):
    return shutil.copytree(stored.folder, tmp_path / "copy")


@pytest.mark.parametrize("method", ["baum-welch", "descent"])
def test_no_fold_learns_from_its_held_out_symbols(method):
    """A block's score stays the same to the bit when the fold's other blocks are rewritten, as no other change does."""
    corpus, settings = corpus_of(*simulated(TURNS, BLURRED, 30, 50)), Settings()
    candidates = [*(Candidate("symbol", "chain", order) for order in range(3)), Candidate("symbol", "tree")]
    jobs = (
        HiddenFold(Fitting(Cell("text", "symbol", method, 3), settings), 1, Candidate("symbol", "hidden", 3, method)),
        ChainsFold(("text", "symbol"), settings, candidates, 1),
    )

    def scores(rewritten):
        changed = replace(corpus, codes=np.where(rewritten, np.int32(0), corpus.codes))
        return np.array([row["log_probs"] for job in jobs for row in job.run(changed, "here").rows])

    held, before = Fold(corpus, 1, 5, 0).held, scores(False)
    early = np.cumsum(held) <= held.sum() / 2
    assert np.array_equal(scores(held & early)[:, -1], before[:, -1])
    assert np.array_equal(scores(held & ~early)[:, 0], before[:, 0])
    assert (scores(~held & early)[:, -1] != before[:, -1]).all()


def test_a_hidden_model_is_found_and_everything_uses_its_count(stored):
    assert best_of(stored) == ("hidden", 3)
    assert stored.selection.query("recommended")["states"].tolist() == [stored.best().states] == [3]
    assert stored.selection["held_out"].tolist() == stored.held_out.query("kind == 'hidden'")["log_prob"].tolist()
    assert (stored.selection["held_out"] < stored.selection["log_prob"]).all()
    for table in ("held_out", "selection"):
        assert pd.read_parquet(f"{stored.folder}/{table}").equals(stored.frame(table))
    assert stored.frame("folds").groupby("fold")["symbols"].agg(lambda own: len(set(map(tuple, own)))).eq(1).all()


def test_the_best_model_follows_prediction_where_bic_wants_fewer_states(tmp_path):
    many = np.kron(BLURRED, np.full(12, 1 / 12))
    results, _ = swept(tmp_path, simulated(np.eye(3) * 0.91 + 0.03, many, 900), states="1..4")
    assert results.selection.query("selected")["states"].item() < 3
    assert results.best().states == 3


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (simulated([[1.0]], [[0.5, 0.3, 0.2]], 2000), ("chain", 0)),
        (simulated(TURNS, np.eye(3), 2000), ("chain", 1)),
        (with_gaps(simulated(np.eye(3) * 0.85 + 0.05, np.eye(3), 4000), 0.2), ("chain", 1)),
        (simulated(TURNS, np.eye(3), 4, 500), ("chain", 1)),
        (with_gaps(HIDDEN, 0.2), ("hidden", 3)),
    ],
    ids=["independent", "chain", "chain with gaps", "chain with a fixed start", "hidden with gaps"],
)
def test_the_true_kind_predicts_best(source, expected, tmp_path):
    assert best_of(swept(tmp_path, source)[0]) == expected


def test_the_stages_of_a_left_to_right_model_are_counted(tmp_path):
    stages = simulated([[0.9, 0.1, 0], [0, 0.9, 0.1], [0, 0, 1]], BLURRED, 40, 60)
    assert best_of(swept(tmp_path, stages, structure="left-right", states="2..4")[0]) == ("hidden", 3)


def test_modes_that_explain_the_same_symbols_share_their_chains_and_their_best(tmp_path):
    words = list(random_words(np.random.default_rng(0), 200))
    rows = swept(tmp_path, words, states=2, spaces="symbol,state,drop,break")[0].held_out
    assert sorted(rows.query("kind == 'tree'")["spaces"]) == ["break", "drop", "symbol"]
    assert sorted(rows.query("kind == 'hidden'")["spaces"]) == ["break", "drop", "state", "symbol"]
    assert rows["best"].sum() == 3
    assert np.isfinite(rows["log_prob"]).all()


def test_an_interrupted_sweep_fits_each_fold_once_and_ends_the_same(stored, tmp_path):
    rng, done = random.Random(0), []
    for _ in range(2):
        with in_process(7, rng) as jobs, pytest.raises(KeyboardInterrupt):
            sweep.run(HIDDEN, out=tmp_path, **QUICK)
        done += jobs
        assert "some held-out scores (symbol mode)" in sweep.load(tmp_path).missing("sequences")
    results, jobs = swept(tmp_path)
    assert sum(isinstance(job, FOLD_JOBS) for job in done + jobs) == 3 * 5
    assert results.held_out.equals(stored.held_out)


def test_folds_can_be_added_and_then_nothing_else_is_fitted(stored, tmp_path):
    results, jobs = swept(tmp_path, folds=0)
    assert not any(isinstance(job, FOLD_JOBS) for job in jobs)
    assert results.held_out.empty
    assert results.selection["recommended"].equals(results.selection["selected"])
    results, jobs = swept(tmp_path)
    assert all(isinstance(job, FOLD_JOBS) for job in jobs)
    assert results.held_out.equals(stored.held_out)
    assert swept(tmp_path)[1] == []


def test_a_sweep_scores_the_stored_counts_too_and_none_twice(stored, tmp_path):
    swept(tmp_path, states=2)
    results, _ = swept(tmp_path, states=3, folds=0)
    assert results.selection["held_out"].isna().tolist() == [False, True]
    assert results.selection["recommended"].equals(results.selection["selected"])
    results, jobs = swept(tmp_path, states=2)
    assert [job.fitting.cell.states for job in jobs] == [3] * 5
    without_probe = results.held_out.query("kind != 'regimes'")  # which ran while a chain led
    assert without_probe.reset_index(drop=True).equals(stored.held_out)


def test_the_latest_number_of_folds_counts_and_the_others_stay_stored(stored, copied):
    results, jobs = swept(copied, folds=3, states=2)
    assert sum(isinstance(job, FOLD_JOBS) for job in jobs) == 3 * 3
    assert len(results.held_out) == len(stored.held_out)
    assert not results.held_out.equals(stored.held_out)
    results, jobs = swept(copied)
    assert jobs == []
    assert results.held_out.equals(stored.held_out)


@pytest.mark.parametrize("table", ["folds", "held_out"])
def test_what_is_lost_is_made_again(table, stored, copied):
    for path in (copied / table).glob("sequences*"):
        path.unlink()
    results = sweep.load(copied)
    assert results.missing("sequences") == ["some held-out scores (symbol mode)"] * (table == "folds")
    assert results.held_out.equals(stored.held_out) == (table == "held_out")
    swept(copied)
    assert pd.read_parquet(copied / "held_out").equals(stored.held_out)


def test_with_too_few_symbols_there_is_only_bic(tmp_path):
    results, _ = swept(tmp_path, [HIDDEN[0][:150]], states="1..3")
    assert results.held_out.empty
    assert results.missing("sequences") == []
    assert results.best().states == results.selection.query("selected")["states"].item()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "give 2 or more, or 0"),
        ({"folds": 26}, "from 0 to 25"),
        ({"states": "auto", "folds": 0}, "--folds 0 turns off"),
        ({"states": "auto", "methods": "ga"}, "needs baum-welch"),
    ],
)
def test_what_cannot_work_is_refused(options, message, tmp_path):
    with pytest.raises(SweepError, match=message):
        swept(tmp_path, **options)
