"""What a sweep asks of a cluster that can grow, as Ray's head reports it to the autoscaler."""

import re
import shlex
import subprocess

import numpy as np
import pytest
import ray
import yaml
from clusters import Fatal, nodes
from ray.autoscaler.sdk import request_resources
from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
from ray.autoscaler.v2.sdk import get_cluster_resource_state
from support import ROOT, command, corpus_of, random_words, wait_for

from sweep.execution import pool
from sweep.planning.schedule import Schedule


@pytest.fixture(scope="module")
def head():
    """Like the head in `cluster.yaml`, it has no CPUs."""
    with nodes() as cluster:
        cluster.connect()
        yield cluster


def state():
    return get_cluster_resource_state(ray._private.worker.global_worker.gcs_client)


def waiting_cpus():
    return sum(each.count * each.request.resources_bundle["CPU"] for each in state().pending_resource_requests)


def requested_cpus():
    return [each.count for request in state().cluster_resource_constraints for each in request.resource_requests]


def launched():
    """The nodes that Ray's own scheduler would start now, on the cluster of `cluster.yaml`."""
    config = AutoscalingConfig(yaml.safe_load((ROOT / "cluster.yaml").read_text()), skip_content_hash=True)
    demand = state()
    request = SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs=config.get_node_type_configs(),
        max_num_nodes=config.get_max_num_worker_nodes(),  # the head is not among this request's instances
        resource_requests=demand.pending_resource_requests,
        cluster_resource_constraints=demand.cluster_resource_constraints,
    )
    return {each.instance_type: each.count for each in ResourceDemandScheduler().schedule(request).to_launch}


def start_the_manuals_sweep(head, folder):
    [typed] = re.findall(r"ray exec .*'hmmsweep (.*) --out \S+'", (ROOT / "docs/cluster.md").read_text())
    (folder / "book.txt").write_text(random_words(np.random.default_rng(0), 50_000)[:200_000])  # as the manual says
    return subprocess.Popen(command(*shlex.split(typed), "--address", head.address), cwd=folder)


def test_the_manuals_sweep_launches_every_worker(head, tmp_path):
    with start_the_manuals_sweep(head, tmp_path) as running:
        try:
            wait_for(lambda: waiting_cpus() + sum(requested_cpus()) > 20 * 16)  # more than the cluster can ever give
            assert launched() == {"worker": 20}
        finally:
            running.kill()
    wait_for(lambda: waiting_cpus() == 0)
    assert (requested_cpus(), launched()) == ([], {})


def test_a_huge_sweep_asks_for_a_bounded_number_and_touches_no_other_request(head):
    def many():
        yield [Fatal()] * 100_000

    request_resources(num_cpus=7)
    schedule = Schedule(many())
    actors = pool.WorkerPool(schedule, {Fatal.source: corpus_of("abc")}, None)

    def asks_for(cpus):
        actors.dispatch()
        return waiting_cpus() == cpus

    wait_for(lambda: asks_for(pool.GROWTH))
    while len(schedule) > 3:
        schedule.take()
    wait_for(lambda: asks_for(3))
    actors.close()
    wait_for(lambda: waiting_cpus() == 0)
    assert requested_cpus() == [7]
    request_resources(num_cpus=0)
