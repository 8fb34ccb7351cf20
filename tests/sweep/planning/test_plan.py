"""Plans, with no Ray and no kernel: every start ends where it began, with a made-up score."""

import random
import sys
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from support import in_process, outcome, random_words

import sweep
from models.fits import Fit
from models.scores import pair_score, pair_score_r
from models.search import trainers
from models.search.problem import Problem
from models.training.descent import Descended
from sweep.planning.jobs import Optima, Orders, Restarts, Search
from sweep.planning.ledger import Ledger
from sweep.planning.plan import plan_models
from sweep.planning.rings import Epoch
from sweep.planning.schedule import Schedule, Shared, together
from sweep.planning.sizing import is_small
from sweep.report.terminal import summary
from sweep.settings import Settings
from sweep.storage.places import Place
from sweep.storage.store import Store

TEXT = list(random_words(np.random.default_rng(0), 60, "abc"))
QUICK = {"report": False, "folds": 2, "generations": 1, "population": 2}
REQUEST = {"states": "2,3,5", "restarts": 5, "spaces": "symbol,state", **QUICK}


@pytest.fixture(autouse=True)
def _made_up_fits(monkeypatch):
    def log_probs(corpus, models):
        return [-1 - pair_score(model, corpus.pairs) for model in models]

    def baum_welch(problem, starts, *_, **__):
        scores = log_probs(problem.corpus, starts)
        return [Fit(model, np.array([score]), True) for model, score in zip(starts, scores, strict=True)]

    def descend(problem, starts):
        return [Descended(start, np.array([pair_score_r(start, problem.corpus.pairs)]), True) for start in starts]

    monkeypatch.setattr(Problem, "baum_welch", baum_welch)
    monkeypatch.setattr(Problem, "descend", descend)
    monkeypatch.setattr(trainers, "log_probs", log_probs)
    monkeypatch.setattr("sweep.planning.refinement.MOST_ROUNDS", 2)
    monkeypatch.setattr("sweep.planning.refinement.VARIANTS_PER_STATE", 2)
    monkeypatch.setattr("os.fsync", lambda _: None)
    monkeypatch.setattr("sweep.storage.uploads.SMALL_BYTES", 14_000)  # so that only some jobs share a file


def test_a_task_gets_its_results_in_its_own_order():
    def task(*sources):
        return (yield [Orders(("text", source), None, None, priority=source) for source in sources])

    schedule = Schedule(together([task(1, 3), task(), task(2)]))
    tickets = list(iter(schedule.take, None))
    assert [ticket.job.priority for ticket in tickets] == [3, 2, 1]
    for ticket in tickets:
        schedule.finish(ticket, -ticket.job.priority)
    assert schedule.result == [[-1, -3], [], [-2]]


def test_the_tables_do_not_depend_on_the_order_of_jobs_or_on_interruptions(tmp_path):
    with in_process() as jobs:
        sweep.run(TEXT, out=tmp_path / "whole", **REQUEST)
    rng = random.Random(0)
    for _ in range(3):
        with in_process(rng.randrange(10, len(jobs) // 3), rng), pytest.raises(KeyboardInterrupt):
            sweep.run(TEXT, out=tmp_path / "broken", **REQUEST)
    with in_process(rng=rng):
        sweep.run(TEXT, out=tmp_path / "broken", **REQUEST)
    assert outcome(tmp_path / "broken") == outcome(tmp_path / "whole")


def test_a_wider_sweep_asks_only_for_what_is_new_and_a_repeated_one_for_nothing(tmp_path):
    with in_process():
        sweep.run(TEXT, out=tmp_path, states=2, restarts=3, **QUICK)
    with in_process() as jobs:
        sweep.run(TEXT, out=tmp_path, states="2,3", restarts=5, **QUICK)
    drawn = Counter((job.cell.states, each) for job in jobs if isinstance(job, Restarts) for each in job.restarts)
    assert drawn == Counter([(2, 3), (2, 4), *((3, each) for each in range(5))])
    rings = {(job.ring.cell.states, tuple(job.ring.restarts)) for job in jobs if isinstance(job, Epoch)}
    assert rings == {(2, (3, 4)), (3, (0, 1, 2, 3, 4))}
    with in_process() as jobs:
        sweep.run(TEXT, out=tmp_path, states="2,3", restarts=5, **QUICK)
    assert jobs == []


def any_command(rng, folder):
    """A command, and whether it asks for stored curves to be replaced."""
    shared = {"spaces": rng.sample(["symbol", "state", "drop", "break"], rng.choice([1, 1, 2])), "out": folder}
    shared["orders"] = rng.choice([None, None, None, "0..1", "1..8"])
    if rng.random() < 0.25:
        sizes = rng.choice([None, None, "5,40"])
        return lambda: sweep.orders(TEXT, sizes=sizes, **shared), bool(shared["orders"] or sizes)
    methods = rng.sample(["ga", "descent", "baum-welch"], rng.randint(1, 2))
    request = {"states": rng.sample(range(1, 6), rng.randint(1, 3)), "restarts": rng.choice([1, 2, 5]), **shared}
    request |= {"methods": methods, "refine": rng.random() < 0.7, **(QUICK if "ga" in methods else {"report": False})}
    return lambda: sweep.run(TEXT, **request), bool(shared["orders"])


def stored(folder):
    """What must never be lost, as pandas reads it."""
    keys = {
        "runs": ["run_id", "log_prob", "seconds"],
        "orders": ["spaces", "criterion", "order", "symbols"],
        "texts": ["digest"],
    }
    frames = {table: pd.read_parquet(folder / table, columns=columns) for table, columns in keys.items()}
    assert frames["runs"]["run_id"].is_unique
    return {table: set(frame.itertuples(index=False)) for table, frame in frames.items()}


@pytest.mark.parametrize("seed", range(12))
def test_any_series_of_commands_and_interruptions_ends_well_and_loses_no_row(seed, tmp_path, monkeypatch):
    rng, write = random.Random(seed), Place.write
    with Store(tmp_path).claimed([]):
        pass
    writes_left = None

    def write_or_die(*arguments):
        nonlocal writes_left
        if writes_left == 0:
            raise KeyboardInterrupt
        writes_left = writes_left and writes_left - 1
        write(*arguments)

    monkeypatch.setattr(Place, "write", write_or_die)
    for _ in range(7):
        before, (command, replaces_curves), result = stored(tmp_path), any_command(rng, tmp_path), None
        jobs, writes_left = rng.choice(
            [(None, None), (None, None), (rng.randrange(12), None), (None, rng.randint(1, 16))]
        )
        with in_process(jobs, rng), suppress(KeyboardInterrupt):
            result = command()
        after = stored(tmp_path)
        assert all(before[table] <= after[table] for table in before if table != "orders" or not replaces_curves)
        results = sweep.load(tmp_path)
        summary.show(results, results.texts)
        if isinstance(result, sweep.Results):
            assert results.missing("sequences") == []
            summarised = np.concatenate(pd.read_parquet(tmp_path / "optima")["run_ids"])
            assert sorted(summarised) == sorted(results.runs["run_id"])
            assert len(results.migrations) == len(pd.read_parquet(tmp_path / "migrations"))


def test_a_shared_task_runs_once_for_all_who_wait_for_it_early_or_late():
    def doubled():
        [result] = yield [Orders(("text", "shared"), None, None)]
        return 2 * result

    def twice():
        return (yield [shared]) + (yield [shared])

    shared = Shared(doubled())
    schedule = Schedule(together([twice(), twice()]))
    [ticket] = iter(schedule.take, None)
    schedule.finish(ticket, 3)
    assert schedule.result == [[6, 6], [6, 6]]


def test_a_count_is_refined_from_the_nearest_ones_without_waiting_for_the_others():
    corpus = sweep.read(TEXT).corpus
    settings = Settings(states="2,3,6,9", restarts=2, methods="baum-welch")
    schedule, searches = Schedule(plan_models({"symbol": corpus}, settings, Ledger("text", lambda _: None))), []
    while ticket := schedule.take():
        if ticket.job.cell.states != 9:  # its restarts never end
            searches += [ticket.job] if isinstance(ticket.job, Search) else []
            schedule.finish(ticket, ticket.job.run(corpus, "here"))
    parents = {}
    for search in searches:
        parents.setdefault(search.cell.states, {run.cell.states for run in search.parents})
    assert parents == {2: {2, 3}, 3: {2, 3, 6}}


def test_among_many_states_each_lead_has_a_job_and_the_tables_still_ignore_their_order(tmp_path, monkeypatch):
    monkeypatch.setattr("sweep.planning.refinement.CLIMB_VARIANTS", 1)
    request = {"states": "4,14", "restarts": 4, "methods": "baum-welch", "folds": 0, "report": False}
    with in_process() as jobs:
        runs = sweep.run(TEXT, out=tmp_path / "whole", **request).runs
    assert {np.count_nonzero(job.counts) for job in jobs if isinstance(job, Search) and job.cell.states == 14} == {1}
    assert {"grow"} < set(runs.query("states == 14")["move"])
    assert sorted(runs.query("states == 14 and origin == 'random'")["restart"]) == [0, 1, 2, 3]
    with in_process(len(jobs) // 2, random.Random(1)), pytest.raises(KeyboardInterrupt):
        sweep.run(TEXT, out=tmp_path / "broken", **request)
    with in_process(rng=random.Random(2)):
        sweep.run(TEXT, out=tmp_path / "broken", **request)
    assert outcome(tmp_path / "broken") == outcome(tmp_path / "whole")


@pytest.fixture
def _five_restarts_are_many(monkeypatch):
    monkeypatch.setattr("sweep.planning.sizing.LARGEST_RING", 2)
    monkeypatch.setattr("sweep.planning.sizing.OPENING", 2)


@pytest.mark.usefixtures("_five_restarts_are_many")
def test_a_large_sweep_refines_while_most_restarts_run_and_then_around_their_best():
    corpus, settings = sweep.read(TEXT).corpus, Settings(states="2,3", restarts=40, methods="baum-welch")
    schedule = Schedule(plan_models({"symbol": corpus}, settings, Ledger("text", lambda _: None)))
    jobs = []
    while ticket := schedule.take():
        jobs.append(ticket.job)
        schedule.finish(ticket, ticket.job.run(corpus, "here"))
    bulk = next(place for place, job in enumerate(jobs) if isinstance(job, Restarts) and job.later)
    before, after = (
        {run.lineage.restart for job in part if isinstance(job, Search) for run in job.parents}
        for part in (jobs[:bulk], jobs[bulk:])
    )
    assert before == {0, 1} and max(after) > 1


@pytest.mark.usefixtures("_five_restarts_are_many")
def test_a_large_sweep_leaves_its_optima_to_the_actors_and_they_are_the_same(tmp_path, monkeypatch):
    rng = random.Random(0)
    with in_process(30, rng), pytest.raises(KeyboardInterrupt):
        sweep.run(TEXT, out=tmp_path / "actors", **REQUEST)
    with in_process(rng=rng) as jobs, monkeypatch.context() as patch:
        patch.delattr("sweep.storage.derived.fetch")  # which the driver would need
        sweep.run(TEXT, out=tmp_path / "actors", **REQUEST)
    assert any(isinstance(job, Optima) for job in jobs)
    monkeypatch.setattr("sweep.planning.ledger.HELD_BYTES", 0)
    with in_process() as jobs:
        sweep.run(TEXT, out=tmp_path / "driver", **REQUEST)
    assert not any(isinstance(job, Optima) for job in jobs)
    assert outcome(tmp_path / "actors") == outcome(tmp_path / "driver")


def test_only_a_small_sweep_does_without_ray(tmp_path, monkeypatch):
    assert not is_small([sweep.read().corpus], Settings())
    assert not is_small([sweep.read(TEXT).corpus], Settings(restarts=5000))
    monkeypatch.setitem(sys.modules, "sweep.execution.connection", None)  # so importing it would fail
    assert set(sweep.run(TEXT, out=tmp_path / "small", **REQUEST).runs["node"]) == {"driver"}
    with in_process():
        sweep.run(TEXT, out=tmp_path / "other", **REQUEST)
    assert outcome(tmp_path / "small") == outcome(tmp_path / "other")
