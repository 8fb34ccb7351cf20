"""The machine's size inside control groups, on made-up trees of /proc and /sys."""

import os
from types import SimpleNamespace

import psutil
import pytest

from sweep import cgroups, resources

GB, CPUS, MEMORY = 10**9, 64, 256 * 10**9
NO_LIMIT = 9223372036854771712  # as version 1 spells it

VERSION_2 = "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate"


def version_1(top):
    return (
        f"40 32 0:35 {top} /sys/fs/cgroup/memory ro,nosuid master:16 - cgroup cgroup rw,memory\n"
        f"41 32 0:36 {top} /sys/fs/cgroup/cpu,cpuacct ro,nosuid - cgroup cgroup rw,cpu,cpuacct\n"
        f"42 32 0:37 {top} /sys/fs/cgroup/cpuset ro,nosuid - cgroup cgroup rw,cpuset\n"
        "43 32 0:38 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw"
    )


def member_of(group):
    return f"5:memory:{group}\n4:cpu,cpuacct:{group}\n3:cpuset:/other\n1:name=systemd:/\n0::/"


def limits_1(group, quota, memory):
    return {
        f"cpu,cpuacct/{group}/cpu.cfs_quota_us": quota,
        f"cpu,cpuacct/{group}/cpu.cfs_period_us": 100_000,
        f"memory/{group}/memory.limit_in_bytes": memory,
    }


def limits_2(group, quota, memory):
    return {f"{group}/cpu.max": f"{quota} 100000", f"{group}/memory.max": memory}


MACHINES = {  # /proc/self/cgroup, its mounts, the files in /sys/fs/cgroup, and the CPUs and memory that follow
    "a container": ("0::/", VERSION_2, limits_2(".", 200_000, 4 * GB), (2, 4 * GB)),
    "no limit": ("0::/a", VERSION_2, limits_2("a", "max", "max"), (CPUS, MEMORY)),
    "a tenth of a CPU": ("0::/a:b", VERSION_2, limits_2("a:b", 10_000, 999 * GB), (1, MEMORY)),
    "a step of a batch job": (
        "0::/jobs/7/step",
        VERSION_2,
        limits_2("jobs", 800_000, 9 * GB)
        | limits_2("jobs/7", "max", 3 * GB)
        | limits_2("jobs/7/step", 1_600_000, "max")
        | limits_2("jobs/8", 100_000, GB),
        (8, 3 * GB),
    ),
    "version 1, no limit": (member_of("/"), version_1("/"), limits_1(".", -1, NO_LIMIT), (CPUS, MEMORY)),
    "version 1, a container": (member_of("/box/1"), version_1("/box/1"), limits_1(".", 300_000, GB), (3, GB)),
    "version 1, a group in a container": (
        member_of("/box/1/inner"),
        version_1("/box/1"),
        limits_1(".", 400_000, 8 * GB) | limits_1("inner", -1, 2 * GB),
        (4, 2 * GB),
    ),
    "version 1, a step of a batch job": (
        member_of("/jobs/7/step"),
        version_1("/"),
        limits_1("jobs/7", 600_000, 5 * GB) | limits_1("jobs/7/step", -1, NO_LIMIT) | limits_1("other", 100_000, GB),
        (6, 5 * GB),
    ),
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(CPUS), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=MEMORY))
    return tmp_path


@pytest.mark.parametrize("machine", MACHINES)
def test_the_tightest_limit_on_this_process_counts(root, machine):
    membership, mounts, limits, expected = MACHINES[machine]
    files = {"proc/self/cgroup": membership, "proc/self/mountinfo": f"24 1 8:1 / / rw - ext4 /dev/sda1 rw\n{mounts}"}
    for name, content in (files | {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")
    assert (resources.local_cpus(), resources.local_memory()) == expected


def test_a_system_without_control_groups_has_the_whole_machine(root):
    assert (resources.local_cpus(), resources.local_memory()) == (CPUS, MEMORY)
