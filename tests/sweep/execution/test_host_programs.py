"""Sweeps inside a program that has threads, forks, or a Ray of its own."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from support import ROOT, outcome

import sweep

# Even a tiny sweep goes to Ray. A Ray with its defaults, which has no address, is only recorded.
PRELUDE = f"""
import gc, multiprocessing, sys
from concurrent.futures import ThreadPoolExecutor
sys.path[:0] = {[str(ROOT), str(ROOT / "tests")]}
import ray, sweep
from support import wait_for
from sweep.commands import sweeping
from sweep.execution import cluster, connection

sweeping.is_small = lambda *_: False
started, init = [], ray.init

def recorded(address=None, **options):
    started.append(address)
    if address:
        init(address, **options)

ray.init = recorded

def run(out):
    sweep.run("abcabd" * 50, states=2, restarts=4, folds=0, cpus=1, report=False, out=out)
"""

THREADS = """
with ThreadPoolExecutor() as threads:
    first = threads.submit(run, "first")
    wait_for(ray.is_initialized)
    second = threads.submit(run, "second")
    first.result(), second.result()
print(started, ray.is_initialized())
"""

FORKS = """
gc.disable()  # so that Ray's garbage is left for the forks
with connection.connect(cluster.Embedded(), 1, 0):
    pool = multiprocessing.get_context("fork").Pool(1)  # it outlives this Ray, and holds copies of its pipes
with pool:
    pool.apply(int)
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply_async(gc.collect).get(60)
    try:
        pool.apply_async(run, ["large"]).get(60)
    except sweep.SweepError as error:
        print(error)
sweeping.is_small = lambda *_: True
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply_async(run, ["small"]).get(60)
"""

SHUT_DOWN = """
from sweep.execution.pool import WorkerPool

def shut_down_and_dispatch(pool, dispatch=WorkerPool.dispatch):
    ray.shutdown()  # as another thread may, or the interpreter as it exits
    dispatch(pool)

WorkerPool.dispatch = shut_down_and_dispatch
with connection.embedded(1, 0):
    try:
        run("results")
    except Exception as error:
        print(repr(error))
print(started)
try:
    ray.put(0)
except ray.exceptions.RaySystemError:
    print(started)
"""


def printed_by(program, folder):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + program], cwd=folder, capture_output=True, text=True, timeout=200, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_two_threads_take_turns_each_with_its_own_ray(tmp_path):
    assert printed_by(THREADS, tmp_path) == ["['local', 'local'] False"]
    assert outcome(tmp_path / "first") == outcome(tmp_path / "second")


def test_a_process_forked_after_ray_is_refused_ray_but_runs_a_small_sweep(tmp_path):
    [refusal] = printed_by(FORKS, tmp_path)
    assert 'multiprocessing.get_context("spawn")' in refusal
    assert sweep.load(tmp_path / "small").best(2).states == 2


def test_a_sweep_whose_ray_is_shut_down_starts_no_other_and_leaves_auto_connect_to_the_program(tmp_path):
    error, by_the_sweep, by_the_program = printed_by(SHUT_DOWN, tmp_path)
    assert (by_the_sweep, by_the_program) == ("['local']", "['local', None]")
    assert error.startswith("SweepError('this program shut Ray down")


def test_two_threads_take_turns_at_one_text_in_one_folder(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "ray", raising=False)  # as in a program that has not needed it yet

    def run(states):
        sweep.run("abcabd" * 50, states=states, restarts=4, folds=0, report=False, out=tmp_path)

    with ThreadPoolExecutor() as threads:
        list(threads.map(run, [2, 3]))
    assert set(sweep.load(tmp_path).runs["states"]) == {2, 3}
