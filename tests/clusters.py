"""Real Ray clusters on loopback, which contact nothing."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import psutil
from support import ROOT

from sweep.execution import ray_internals

NODE = {"num_gpus": 0, "resources": {"TPU": 0}, "object_store_memory": 100 << 20}
# The autoscaler that `ray up` runs, and a head that is quick to miss a node.
SYSTEM = {"enable_autoscaler_v2": True, "health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
NO_DISPLAY = SimpleNamespace(refresh=lambda: None, say=lambda _: None)


@dataclass(frozen=True)
class Meeting:
    """A job that signs a folder and waits until `size` jobs have, so that each needs its own actor."""

    folder: Path
    size: int
    source = ("text", "symbol")
    priority = 0

    def run(self, corpus, node):
        self.folder.mkdir(exist_ok=True)
        (self.folder / str(os.getpid())).touch()
        while len(list(self.folder.iterdir())) < self.size:
            time.sleep(0.05)
        return node


class Fatal:
    """A job that kills its actor."""

    source = ("text", "symbol")
    priority = 0

    def run(self, corpus, node):
        os._exit(1)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def kill_tree(processes):
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def processes_of(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [*raylet.children(recursive=True), raylet]


def reclaim(started, node):
    """End a node as a cloud does: its actors go with it, and the head is not told."""
    kill_tree(processes_of(node))
    started.remove_node(node, allow_graceful=False)


@contextmanager
def nodes():
    """A head without CPUs, to which a test adds nodes. Commands started meanwhile inherit what they need to join."""
    import ray
    from ray.cluster_utils import Cluster

    with tempfile.TemporaryDirectory(prefix="t-", dir="/tmp", ignore_cleanup_errors=True) as folder:
        path = os.pathsep.join([str(Path(__file__).parent), str(ROOT)])  # for the actors to find the jobs above
        with ray_internals.offline(), ray_internals.environment({"RAY_TMPDIR": folder, "PYTHONPATH": path}):
            head = {"num_cpus": 0, "include_dashboard": False, "_system_config": SYSTEM, **NODE}
            started = Cluster(initialize_head=True, head_node_args=head)
            try:
                yield started
            finally:
                ray.shutdown()
                ours = [child for child in psutil.Process().children(recursive=True) if "ray" in child.name()]
                started.shutdown()
                kill_tree(ours)


@contextmanager
def job_server():
    """`ray start --head`. Yields the `ray` command, the server's URL and the environment for its clients."""
    with tempfile.TemporaryDirectory(prefix="t-", dir="/tmp", ignore_cleanup_errors=True) as folder:
        # With this file in its home, Ray takes itself to be on a managed cluster and asks no cloud where it is.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        tools = Path(sys.executable).parent
        private = {"HOME": folder, "RAY_TMPDIR": folder, "RAY_USAGE_STATS_REPORT_URL": ""}
        path = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
        env = os.environ | ray_internals.offline_environment() | private | path
        port = free_port()
        ports = [f"--port={free_port()}", f"--dashboard-port={port}", f"--dashboard-agent-listen-port={free_port()}"]
        resources = ["--num-cpus=2", "--num-gpus=0", '--resources={"TPU": 0}', f"--object-store-memory={100 << 20}"]
        start = [tools / "ray", "start", "--head", "--block", "--dashboard-host=127.0.0.1", *ports, *resources]
        with subprocess.Popen(start, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as head:
            try:
                yield tools / "ray", port, env
            finally:
                root = psutil.Process(head.pid)
                kill_tree([root, *root.children(recursive=True)])
