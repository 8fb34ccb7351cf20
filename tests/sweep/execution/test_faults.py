"""Interruptions, failing jobs, failing writes and rival sweeps."""

import errno
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pyarrow.parquet as pq
import pytest
import ray
from clusters import NO_DISPLAY
from support import ROOT, command, corpus_of, hmmsweep, outcome, wait_for

import sweep
from sweep.execution.cluster import Embedded
from sweep.execution.driver import Driver, Placement
from sweep.planning.schedule import Schedule, together
from sweep.storage.store import Store
from sweep.tables.schema import SCHEMAS, VERSION_KEY

REQUEST = ("sweep", "--states", "2..7", "--restarts", "100", "--spaces", "symbol,state", "--no-report")


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            found += [process] * (process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return found


def stored(folder):
    return len(pd.read_parquet(folder / "runs", columns=["run_id"])) if (folder / "runs/empty.parquet").exists() else 0


def test_an_interrupted_sweep_resumes_to_the_tables_of_an_undisturbed_one(tmp_path):
    hmmsweep(*REQUEST, "--out", tmp_path / "whole", "--cpus", "1")
    folder, rng = tmp_path / "broken", random.Random(0)
    with tempfile.TemporaryDirectory(prefix="t", dir="/tmp") as temporary:
        for sent in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            before, env = stored(folder), os.environ | {"TMPDIR": temporary}
            with subprocess.Popen(
                command(*REQUEST, "--out", folder), stderr=subprocess.PIPE, text=True, env=env, start_new_session=True
            ) as running:
                wait_for(lambda before=before: stored(folder) > before)
                time.sleep(rng.random() / 2)
                started = psutil.Process(running.pid).children(recursive=True)
                send = os.killpg if sent == signal.SIGINT else os.kill  # a terminal signals the whole group
                send(running.pid, sent)
                messages = running.communicate(timeout=60)[1]
            assert started
            wait_for(lambda started=started: not alive(started), seconds=20)  # Ray's agents would stay for 60
            assert os.listdir(temporary) == []  # noqa: PTH208
            assert (running.returncode, "Traceback" in messages) == (-sent if sent == signal.SIGKILL else 130, False)
            assert all(pd.read_parquet(folder / table) is not None for table in SCHEMAS)
    assert "unfinished" in hmmsweep("show", folder).stdout
    hmmsweep(*REQUEST, "--out", folder, "--cpus", "2")
    assert outcome(folder) == outcome(tmp_path / "whole")

    again = "import sys, cli; sys.argv[0] = 'hmmsweep'; print(cli.run_command(), 'ray' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", again, *REQUEST, "--out", folder], cwd=ROOT, text=True)
    assert printed.splitlines()[-1] == "0 False"
    assert outcome(folder) == outcome(tmp_path / "whole")


@dataclass(frozen=True)
class Troubled:
    """A job that raises every time, or kills its actor the first time."""

    trouble: str
    marker: Path
    source = ("text", "symbol")
    priority = 0

    def run(self, corpus, node):
        if self.trouble == "raises" or node == "driver":
            raise ArithmeticError("the cause")
        if self.trouble == "dies" and not self.marker.exists():
            self.marker.touch()
            os._exit(1)
        return len(corpus)


def test_a_dead_actor_costs_one_job_and_a_failing_job_is_reported_after_the_rest(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, [Path(__file__).parent, ROOT / "tests", ROOT])))
    finished = {}

    def task(trouble):
        [finished[trouble]] = yield [Troubled(trouble, tmp_path / "died")]

    def tasks():
        yield [task(trouble) for trouble in ("raises", "dies", "none")]

    driver = Driver(Schedule(tasks()), {("text", "symbol"): corpus_of("abc")}, NO_DISPLAY)
    [failure] = driver.run(Placement(Embedded(), 2, 0, 0))
    assert failure == "the job Troubled on text with --spaces symbol failed 4 times (ArithmeticError: the cause)"
    assert finished == {"dies": 3, "none": 3}
    assert (tmp_path / "died").exists()
    assert not ray.is_initialized()


def test_an_interrupt_that_a_library_swallows_still_ends_the_sweep(tmp_path):
    def swallow(_):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)

    schedule, before = Schedule(together([Troubled("none", tmp_path)])), signal.getsignal(signal.SIGINT)
    driver = Driver(schedule, {("text", "symbol"): corpus_of("abc")}, SimpleNamespace(refresh=print, say=swallow))
    with pytest.raises(KeyboardInterrupt):
        driver.run(Placement(Embedded(), 1, 0, 0, small=True))
    assert signal.getsignal(signal.SIGINT) is before


def test_a_full_disk_leaves_the_tables_readable_and_the_sweep_resumable(tmp_path, monkeypatch):
    request, flush = {"states": "2,3", "restarts": 6, "report": False}, os.fsync

    def fill_the_disk(descriptor):
        if any(tmp_path.glob("runs/.herbal*")):  # just after the migrations of the first ring are written
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        flush(descriptor)

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", fill_the_disk)
        with pytest.raises(sweep.SweepError, match="No space left"):
            sweep.run(out=tmp_path, **request)
    assert (len(pd.read_parquet(tmp_path / "runs")), list(tmp_path.glob("runs/.*"))) == (0, [])
    assert len(pd.read_parquet(tmp_path / "migrations")) > 0
    assert len(sweep.run(out=tmp_path, **request).migrations) == 2 * 2 * 6


def test_one_text_has_one_writer_and_other_texts_go_on(tmp_path):
    with Store(tmp_path).claimed(["herbal"]):
        refused = hmmsweep("sweep", "--out", tmp_path, check=False)
        hmmsweep("order", "--out", tmp_path, "--name", "other")
    assert "another command is writing herbal" in refused.stderr
    assert sweep.load(tmp_path).texts == ["other"]


def test_a_newer_format_is_refused_by_name(tmp_path):
    sweep.orders("abab", out=tmp_path)
    [path] = tmp_path.glob("texts/sequences*")
    pq.write_table(pq.read_table(path).replace_schema_metadata({VERSION_KEY: "99"}), path)
    for use in (lambda: sweep.load(tmp_path), lambda: sweep.run("baba", name="new", out=tmp_path)):
        with pytest.raises(sweep.SweepError, match="format version 99"):
            use()
    with pytest.raises(sweep.SweepError, match="format version 99"):
        sweep.Model.from_dict({"format_version": 99})


def test_a_job_too_large_for_the_memory_is_refused_before_it_starts(tmp_path):
    with pytest.raises(sweep.SweepError, match=r"one job would need about .* GB"):
        sweep.run(list(range(300_000)), states=128, population=10_000, out=tmp_path / "results")
    assert not (tmp_path / "results").exists()
