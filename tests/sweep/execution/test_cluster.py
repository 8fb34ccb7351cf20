import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import ray
import yaml
from clusters import NODE, free_port, job_server, nodes, reclaim
from packaging.requirements import Requirement
from support import ROOT, command, hmmsweep, outcome, wait_for

import sweep
from sweep.execution import worker

REQUEST = ("sweep", "--states", "2..7", "--restarts", "200", "--folds", "0", "--no-report")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    hmmsweep(*REQUEST, "--out", folder)
    return outcome(folder)


def working_nodes(folder):
    return (
        set(pd.read_parquet(folder / "runs", columns=["node"])["node"])
        if (folder / "runs/empty.parquet").exists()
        else set()
    )


def test_a_sweep_outlives_a_dead_node_and_takes_on_a_new_one(tmp_path, undisturbed):
    with nodes() as cluster:
        first, second = (cluster.add_node(num_cpus=1, **NODE) for _ in range(2))
        with subprocess.Popen(
            command(*REQUEST, "--out", tmp_path, "--address", cluster.address),
            stderr=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as running:
            wait_for(lambda: working_nodes(tmp_path) == {first.node_id, second.node_id})
            for doomed in (first, second):  # both, so that the sweep cannot end before the new node is up
                reclaim(cluster, doomed)
            added = cluster.add_node(num_cpus=1, **NODE)
            summary, messages = running.communicate(timeout=200)
        assert running.returncode == 0, messages
    assert "raylet" not in summary
    assert "a Ray cluster: 3 nodes, 2 CPUs" in messages
    assert working_nodes(tmp_path) == {first.node_id, second.node_id, added.node_id}
    assert outcome(tmp_path) == undisturbed
    islands = (
        pd.read_parquet(tmp_path / "runs")
        .query("method == 'ga' and origin == 'random'")
        .set_index(["states", "restart"])["node"]
    )
    sent = pd.read_parquet(tmp_path / "migrations")
    assert any(islands[row.states, row.source] != islands[row.states, row.target] for row in sent.itertuples())


def test_a_cluster_without_cpus_says_so_and_a_programs_own_ray_is_left_running(tmp_path):
    small = {"states": 2, "restarts": 4, "report": False, "out": tmp_path}
    with nodes() as cluster:
        refused = hmmsweep(
            "sweep",
            "--wait",
            "9",
            "--out",
            tmp_path / "x",
            check=False,
            env=os.environ | {"RAY_ADDRESS": cluster.address},
        )
        assert refused.returncode == 1
        assert "has no free CPU yet" in refused.stderr
        assert "had no free CPU for 9 s" in refused.stderr
        assert refused.stderr.count("quotas") == 2

        node = cluster.add_node(num_cpus=1, **NODE)
        cluster.connect()
        assert set(sweep.run("abcabd" * 50, **small).runs["node"]) == {node.node_id}
        wait_for(lambda: ray.available_resources().get("CPU") == 1)


def test_an_unreachable_address_is_refused_at_once(tmp_path):
    for address in (f"127.0.0.1:{free_port()}", "127.0.0.1", "http://127.0.0.1:1"):
        with pytest.raises(sweep.SweepError, match=r"cannot (reach|join) Ray"):
            sweep.run("abab", out=tmp_path, address=address)


def test_a_submitted_job_leaves_its_results_where_ray_will_not_delete_them(tmp_path):
    for package in worker.PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "cli.py", tmp_path)
    with job_server() as (tool, port, env):
        client = {"env": env, "capture_output": True, "text": True, "timeout": 200, "check": False}
        address = ["--address", f"http://127.0.0.1:{port}"]
        wait_for(lambda: subprocess.run([tool, "job", "list", *address], **client).returncode == 0)
        entry = ["python", "cli.py", "sweep", "--states", "2", "--restarts", "4", "--no-report"]
        done = subprocess.run([tool, "job", "submit", *address, "--working-dir", tmp_path, "--", *entry], **client)
        assert done.returncode == 0, done.stdout + done.stderr
        results = Path(env["HOME"]) / "results"
        assert "a Ray cluster: 1 node, 2 CPUs" in done.stdout
        assert f"The tables are in {results}" in done.stdout
        assert len(pd.read_parquet(results / "runs").query("origin == 'random'")) == 8


def test_a_node_without_the_code_unpacks_it_once(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    code = worker.own_code()
    assert worker._unpacked(code) == ROOT
    elsewhere = code._replace(root=str(tmp_path / "absent"))
    unpacked = worker._unpacked(elsewhere)
    assert worker._unpacked(elsewhere) == unpacked
    found = subprocess.check_output(
        [sys.executable, "-c", "import sweep.planning.rings as m; print(m.__file__)"], cwd=unpacked, text=True
    )
    assert Path(found.strip()).is_relative_to(tmp_path)


def test_the_cluster_file_is_valid_pinned_and_closed():
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_text()))
    validate_config(config)
    whole = yaml.safe_dump(config, width=10_000)
    required = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    [allowed] = [each.specifier for each in required if each.name == "ray"]
    [pinned] = set(re.findall(r"ray\[default]==([\d.]+)", whole))
    assert pinned in allowed
    assert "0.0.0.0" not in whole
    assert "RAY_ADDRESS=auto" in " ".join(config["head_setup_commands"])
    assert all(kind["node_config"]["SecurityGroupIds"] for kind in config["available_node_types"].values())
    assert config["available_node_types"]["worker"]["node_config"]["InstanceMarketOptions"] == {"MarketType": "spot"}
