"""How a sweep uses a large cluster, simulated: `python -m benchmarks.width [PART...]`.

The parts are check, voynich, brown and auto. The command, its plan, its schedule, the pool, the writing, the summary
and the report are the real ones. Only Ray is simulated, with the costs that are measured here first.
"""

import gc
import importlib
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import ray

import cli
import sweep
from benchmarks.replay import Replay
from benchmarks.simulated_ray import Costs, SimulatedRay
from benchmarks.timing import ROOT, command_seconds, corpora, heading, row, seconds
from sweep.execution.connection import embedded
from sweep.execution.pool import WorkerPool
from sweep.planning.jobs import Restarts
from sweep.planning.schedule import Schedule, Task
from sweep.settings import Settings
from sweep.tables.runs import Cell

SOURCE = "text", "symbol"
CALLS, LARGE, ACTORS = 300, 1 << 20, 100
IMPORTED = "cli", "sweep.api", "sweep.commands.sweeping", "sweep.report.terminal.summary", "sweep.report.page.document"
JOINING = f"""
import os, sys, {", ".join(IMPORTED)}
from sweep.execution import cluster, connection, pool
with connection.connect(cluster.Remote(sys.argv[1]), 0, 0):
    pass
os._exit(0)
"""


@dataclass(frozen=True)
class Echo:
    size: int
    source = SOURCE
    priority = 0

    def run(self, *_: object) -> bytes:
        return bytes(self.size)


class Spent(NamedTuple):
    wall: float
    cpu: float


def _one_by_one(jobs: Sequence[Any]) -> Task[list[Spent]]:
    spent = []
    for job in jobs:
        began = time.perf_counter(), time.process_time()
        yield [job]
        spent.append(Spent(time.perf_counter() - began[0], time.process_time() - began[1]))
    return spent


def measured_costs() -> Costs:
    """On the real Ray that is running."""
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    address = ray.get_runtime_context().gcs_address
    joining = seconds(lambda: subprocess.run([sys.executable, "-c", JOINING, address], cwd=ROOT, check=True), 3)
    corpus, fit = sweep.read().corpus, Restarts(Cell(*SOURCE, "baum-welch", 4), Settings(iterations=1), [0])
    fit.run(corpus, "here")  # so that the actor need not compile
    from benchmarks.width import Echo  # by a name that the actor can import

    schedule = Schedule(_one_by_one([fit, *[Echo(0)] * CALLS, *[Echo(LARGE)] * CALLS]))
    with closing(WorkerPool(schedule, {SOURCE: corpus}, 1)) as pool:
        while pool.unfinished:
            pool.dispatch()
            for ticket, result in pool.collect(1):
                schedule.finish(ticket, result)
    first, *spent = schedule.result
    small, large = (
        Spent(*(sum(each) / CALLS for each in zip(*part, strict=True))) for part in (spent[:CALLS], spent[CALLS:])
    )
    unplaceable, began = ray.remote(resources={"absent": 1})(Echo), time.process_time()
    actors = [unplaceable.remote(0) for _ in range(ACTORS)]
    calls = [actor.run.remote() for actor in actors]
    creation = (time.process_time() - began) / ACTORS
    walk = seconds(lambda: ray.wait(calls, num_returns=ACTORS, timeout=0), 20) / ACTORS
    for actor in actors:
        ray.kill(actor)
    latency, byte = max(small.wall - small.cpu, 0), max(large.cpu - small.cpu, 0) / LARGE
    return Costs(joining, creation, first.wall, latency, small.cpu, byte, walk)


class Simulated(NamedTuple):
    wall: float
    one_core: float  # the jobs' time in all
    driver: float  # its own work
    jobs: int


def simulated(arguments: Sequence[object], cpus: int, costs: Costs, replay: Replay) -> Simulated:
    for module in IMPORTED:  # `joining` counts their time
        importlib.import_module(module)
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        cluster = SimulatedRay(cpus, costs, replay)
        with cluster.installed():
            cli.app(["sweep", *map(str, arguments), "--address", "simulated", "--out", folder], standalone_mode=False)
        wall = cluster.clock.monotonic()
    return Simulated(wall, cluster.job_seconds, wall - cluster.clock.waited, cluster.jobs)


def check(costs: Costs) -> None:
    arguments, replay = [corpora() / "ZL3b-n.txt"], Replay()
    heading("the default sweep of `ZL3b-n.txt`", "real", "simulated")
    for cpus in (1, 2):
        guess = simulated(arguments, cpus, costs, replay).wall
        with tempfile.TemporaryDirectory() as folder, embedded(cpus, 0):
            address = ray.get_runtime_context().gcs_address
            real = command_seconds("sweep", *arguments, "--address", address, "--out", folder)
        row(f"a cluster of {cpus}", f"{real:.1f} s", f"{guess:.1f} s")


class Case(NamedTuple):
    text: str
    options: str
    cpus: int
    target: str


CASES = {
    "voynich": Case("ZL3b-n.txt", "--states 2..20 --restarts 5000", 320, "70%"),
    "brown": Case("brown_full_untagged.txt", "--states 2..10 --restarts 20000", 2000, "50%"),
    "auto": Case("latin-plants.txt", "--states auto", 320, "15 times"),
}


def show(case: Case, costs: Costs, replay: Replay) -> None:
    wall, one_core, driver, jobs = simulated([corpora() / case.text, *case.options.split()], case.cpus, costs, replay)
    gain = f"{one_core / wall:,.1f} times", f"{one_core / wall / case.cpus:.0%}"
    times = (f"{each:,.1f} s" for each in (one_core, wall, driver))
    row(f"`{Path(case.text).stem} {case.options}`", f"{case.cpus:,}", f"{jobs:,}", *times, *gain, case.target)


def main(parts: Sequence[str]) -> None:
    gc.set_threshold(cli.YOUNG_OBJECTS)
    with embedded(1, 0):
        costs = measured_costs()
    heading(*Costs._fields)
    row(*(f"{cost:.2g} s" for cost in costs))
    if "check" in parts:
        check(costs)
    heading("simulated", "cores", "jobs", "one core", "wall", "driver busy", "speed", "efficiency", "target")
    for name in CASES:
        if name in parts:
            show(CASES[name], costs, Replay())


if __name__ == "__main__":
    main(sys.argv[1:] or ["check", *CASES])
