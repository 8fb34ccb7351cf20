"""The limits that a container, a batch system or systemd puts on this process. Only Linux has them.

A process is in one control group of each hierarchy, and the limits of all the groups above that one hold too. Version 1
has a hierarchy for each controller, version 2 has one for all, and a machine may use both.
"""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

ROOT = Path("/")


def memory_limits() -> Iterator[int]:
    """In bytes."""
    for group in _groups("memory"):
        yield from _numbers(group / "memory.max") or _numbers(group / "memory.limit_in_bytes")


def cpu_limits() -> Iterator[float]:
    for group in _groups("cpu"):
        version_1 = _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        match _numbers(group / "cpu.max") or version_1:
            case [quota, period]:
                yield quota / period


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return []


def _numbers(path: Path) -> list[int]:
    """Without "max" and -1, which mean no limit."""
    return [int(word) for line in _lines(path) for word in line.split() if word.isdigit()]


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's groups, and of the groups above them."""
    for line in _lines(ROOT / "proc/self/cgroup"):
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            for top, folder in _mounts(controller if controllers else None):
                yield folder
                for each in [PurePosixPath(group), *PurePosixPath(group).parents]:
                    if top in each.parents:
                        yield folder / each.relative_to(top)


def _mounts(controller: str | None) -> Iterator[tuple[PurePosixPath, Path]]:
    """Each mount of a controller's hierarchy, or else of version 2's: the highest group that it shows, and where."""
    for line in _lines(ROOT / "proc/self/mountinfo"):
        fields = line.split(" ")
        top, folder, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
        if (kind == "cgroup" and controller in options) or (kind == "cgroup2" and controller is None):
            yield PurePosixPath(top), ROOT / folder.lstrip("/")
