"""Whose fault a dead actor is: its node's, its job's, or nobody's."""

import threading
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
import ray
from clusters import NO_DISPLAY, NODE, Fatal, Meeting, kill_tree, nodes, processes_of, reclaim
from support import corpus_of, wait_for

from sweep import SweepError
from sweep.execution import driver, pool, worker
from sweep.execution.cluster import Connected
from sweep.execution.driver import Driver, Placement
from sweep.planning.schedule import Schedule, together


@pytest.fixture(scope="module")
def cluster():
    with nodes() as started:
        started.connect()
        yield started


@pytest.fixture(autouse=True)
def _only_the_head_is_left(cluster):
    yield
    for node in list(cluster.worker_nodes):
        reclaim(cluster, node)


def failures(task, tick=lambda: None, job_bytes=0):
    running = Driver(Schedule(task), {Meeting.source: corpus_of("abc")}, SimpleNamespace(refresh=tick, say=print))
    return running.run(Placement(Connected(), None, 120, job_bytes))


def actors_in(folder):
    return [psutil.Process(int(path.name)) for path in folder.glob("*")]


def test_a_node_that_is_lost_with_idle_actors_fails_no_job(cluster, tmp_path):
    doomed, ran_on = cluster.add_node(num_cpus=pool.ATTEMPTS, **NODE), []

    def task():
        yield [Meeting(tmp_path / "all", pool.ATTEMPTS)] * pool.ATTEMPTS
        reclaim(cluster, doomed)
        added = cluster.add_node(num_cpus=1, **NODE)
        ran_on.extend([added.node_id, *(yield [Meeting(tmp_path / "last", 1)])])

    assert failures(task()) == []
    assert ran_on[0] == ran_on[1]


def test_a_lost_node_is_not_held_against_its_job_even_before_ray_misses_it(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "ATTEMPTS", 1)
    doomed = cluster.add_node(num_cpus=1, **NODE)

    def lose_the_node_slowly():
        if cluster.worker_nodes == {doomed} and (running := actors_in(tmp_path)):
            *others, raylet = processes_of(doomed)
            raylet.suspend()
            kill_tree(running)
            threading.Timer(3, kill_tree, [[*others, raylet]]).start()
            cluster.add_node(num_cpus=1, **NODE)

    def task():
        yield [Meeting(tmp_path, 2)]  # only its second run can end

    assert failures(task(), lose_the_node_slowly) == []
    assert len(list(tmp_path.iterdir())) == 2


def test_idle_actors_that_were_killed_cost_a_job_one_attempt_in_all(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "ATTEMPTS", 2)
    cluster.add_node(num_cpus=2, **NODE)

    def task():
        yield [Meeting(tmp_path / "all", 2)] * 2
        kill_tree(actors_in(tmp_path / "all"))
        yield [Meeting(tmp_path / "last", 1)]

    assert failures(task()) == []


def test_a_job_that_always_kills_its_actor_is_reported(cluster, monkeypatch):
    monkeypatch.setattr(pool, "ATTEMPTS", 2)
    cluster.add_node(num_cpus=1, **NODE)

    def task():
        yield [Fatal()]

    [failure] = failures(task())
    assert failure.startswith("the job Fatal on text with --spaces symbol failed 2 times (Actor")


def test_a_job_that_keeps_killing_its_node_ends_the_sweep_and_is_named(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "SUSPECT_LOSSES", 1)
    monkeypatch.setattr(pool, "MOST_LOSSES", 2)
    cluster.add_node(num_cpus=1, **NODE)
    lost = []

    def lose_each_node_that_runs_it():
        if len(list(tmp_path.iterdir())) > len(lost):
            lost.extend(cluster.worker_nodes)
            reclaim(cluster, lost[-1])
            cluster.add_node(num_cpus=1, **NODE)

    def task():
        yield [Meeting(tmp_path, 3)]  # only a third run could end

    with pytest.raises(SweepError, match="2 nodes died while they ran the job Meeting on text with --spaces symbol"):
        failures(task(), lose_each_node_that_runs_it)


def test_suspects_are_named_if_no_node_is_left_and_then_run_one_to_a_node(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "SUSPECT_LOSSES", 1)
    doomed = cluster.add_node(num_cpus=2, **NODE)
    schedule = Schedule(together([Meeting(tmp_path, 99)] * 2))

    with closing(pool.WorkerPool(schedule, {Meeting.source: corpus_of("abc")}, None)) as actors:

        def stepped():
            assert list(actors.collect(0.1)) == []
            actors.dispatch()
            return actors

        wait_for(lambda: stepped().busy == 2)
        reclaim(cluster, doomed)
        suspect = wait_for(lambda: stepped().suspect)
        with pytest.raises(SweepError, match=r"no free CPU for 0 s, after .* ran the job Meeting on text"):
            driver._WaitForCpus(Placement(Connected(), None, 0, 0), NO_DISPLAY).check(suspect)
        cluster.add_node(num_cpus=2, **NODE)
        wait_for(lambda: stepped().ready == 2 and actors.busy)
        assert (actors.busy, actors.unfinished) == (1, 2)


def test_large_jobs_take_turns_on_a_node_whose_memory_holds_one(cluster, tmp_path):
    cluster.add_node(num_cpus=3, memory=1_500_000_000, **NODE)

    def task():
        yield [Meeting(tmp_path, 1)] * 3
        wait_for(lambda: ray.available_resources().get("CPU") == 2, seconds=20)  # the other two actors got no place

    assert failures(task(), job_bytes=1.4e9) == []
    assert len(list(tmp_path.iterdir())) == 1


def test_a_node_that_is_lost_while_its_actors_start_is_not_a_broken_install(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "ATTEMPTS", 1)
    doomed = cluster.add_node(num_cpus=1, **NODE)

    def task():
        yield [Meeting(tmp_path, 1)]

    def start_on_a_dying_node(self, actor, start=pool.WorkerPool._start):
        if actor.node == doomed.node_id:
            reclaim(cluster, doomed)
            cluster.add_node(num_cpus=1, **NODE)
        start(self, actor)

    monkeypatch.setattr(pool.WorkerPool, "_start", start_on_a_dying_node)
    assert failures(task()) == []
    assert doomed not in cluster.worker_nodes


def test_actors_that_cannot_load_the_code_end_the_sweep_with_the_cause(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "ATTEMPTS", 1)
    (tmp_path / "sweep").mkdir()
    (tmp_path / "sweep/__init__.py").write_text("import absent")
    monkeypatch.setattr(worker, "own_code", lambda: worker.Code(str(tmp_path), {}))
    cluster.add_node(num_cpus=1, **NODE)

    def task():
        yield [Fatal()]

    with pytest.raises(SweepError, match=r"the actors cannot start .*No module named 'absent'"):
        failures(task())
