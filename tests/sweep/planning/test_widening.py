"""`--states auto`, with made-up held-out scores and fits that end where they began."""

import random
from collections import Counter

import numpy as np
import pytest
from support import in_process, outcome, random_words

import sweep
from models.fits import Fit
from models.folds import Fold
from models.search.problem import Problem
from sweep.planning.folding import HiddenFold, Scored
from sweep.planning.jobs import Restarts, Search
from sweep.planning.schedule import Schedule
from sweep.settings import AUTO_RESTARTS, AUTO_STATES
from sweep.tables.held_out import Candidate

TEXT = list(random_words(np.random.default_rng(0), 60, "abc"))
REQUEST = {"states": "auto", "methods": "baum-welch", "folds": 2, "refine": False, "report": False}


@pytest.fixture
def improves_until(monkeypatch):
    def up_to(states):
        def run(job, corpus, node):
            cell, fold = job.fitting.cell, Fold(corpus, job.fold, job.fitting.settings.folds, 0)
            log_probs = fold.by_block(np.flatnonzero(fold.scored)) * (min(cell.states, states) / 20 - 4)
            return Scored.of(
                cell.text, fold, {Candidate(cell.spaces, "hidden", cell.states, cell.method): log_probs}, 0
            )

        monkeypatch.setattr(HiddenFold, "run", run)

    def baum_welch(problem, starts, *_, **__):
        return [Fit(model, np.array([-2.0]), True) for model in starts]

    monkeypatch.setattr(Problem, "baum_welch", baum_welch)
    monkeypatch.setattr("os.fsync", lambda _: None)
    return up_to


@pytest.mark.parametrize(("true", "last"), [(3, 10), (8, 10), (9, 12), (10, 16), (16, 24), (64, 64)])
def test_auto_stops_once_two_counts_in_a_row_predict_no_better(true, last, improves_until, tmp_path):
    improves_until(true)
    with in_process():
        results = sweep.run(TEXT, out=tmp_path, restarts=2, **REQUEST)
    assert results.runs.groupby("states").size().to_dict() == {states: 2 for states in AUTO_STATES if states <= last}
    assert results.best().states == true
    assert results.missing("sequences") == []


def test_with_too_few_symbols_to_hold_out_auto_stops_at_ten(improves_until, tmp_path):
    improves_until(64)
    with in_process():
        assert sweep.run(TEXT[:150], out=tmp_path, restarts=1, **REQUEST).runs["states"].max() == 10


def test_auto_resumes_to_the_same_tables_and_then_repeats_without_a_job(improves_until, tmp_path):
    improves_until(12)
    rng, request = random.Random(0), REQUEST | {"restarts": 2}
    with in_process() as whole:
        sweep.run(TEXT, out=tmp_path / "whole", **request)
    for _ in range(3):
        with in_process(len(whole) // 4, rng), pytest.raises(KeyboardInterrupt):
            sweep.run(TEXT, out=tmp_path / "broken", **request)
    for left in (len(whole) - len(whole) // 4 * 3, 0):
        with in_process(rng=rng) as jobs:
            sweep.run(TEXT, out=tmp_path / "broken", **request)
        assert len(jobs) == left
    assert outcome(tmp_path / "broken") == outcome(tmp_path / "whole")


def test_auto_refines_many_states_briefly_and_a_sweep_of_one_of_them_goes_on(improves_until, tmp_path, monkeypatch):
    improves_until(10)
    monkeypatch.setattr("sweep.planning.refinement.AUTO_ROUNDS", 16)
    monkeypatch.setattr("sweep.planning.refinement.CLIMB_VARIANTS", 1)
    monkeypatch.setattr("sweep.planning.refinement.VARIANTS_PER_STATE", 1)

    def searches(states):
        with in_process() as jobs:
            sweep.run(TEXT, out=tmp_path, **REQUEST | {"states": states, "restarts": 1, "refine": True})
        return sum(isinstance(job, Search) and job.cell.states == 16 for job in jobs)

    assert searches("auto") == 2  # around its own best, and from its one neighbour
    assert searches(16) > 0


def test_the_larger_counts_wait_only_for_folds_and_have_a_few_restarts_of_baum_welch(
    improves_until, tmp_path, monkeypatch
):
    improves_until(12)
    waiting = []

    def only_folds(schedule: Schedule, corpora, *_):
        while ticket := schedule.take():
            if isinstance(ticket.job, HiddenFold):
                schedule.finish(ticket, ticket.job.run(corpora[ticket.job.source], "here"))
            else:
                waiting.append(ticket.job)
        raise KeyboardInterrupt

    monkeypatch.setattr("sweep.commands.sweeping.execute", only_folds)
    with pytest.raises(KeyboardInterrupt):
        sweep.run(TEXT, out=tmp_path, **REQUEST | {"methods": "descent,baum-welch"})
    asked = Counter(job.cell[2:4] for job in waiting if isinstance(job, Restarts) for _ in job.restarts)
    usual = {(method, states): 50 for method in ("descent", "baum-welch") for states in range(1, 11)}
    assert asked == usual | {("baum-welch", states): AUTO_RESTARTS for states in (12, 16, 20)}
