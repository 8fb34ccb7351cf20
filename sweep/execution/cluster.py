"""Which Ray a sweep runs on. Finding that out does not import Ray, which a sweep with nothing to do never needs."""

import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from models.errors import SweepError

CONNECT_SECONDS = 5

_turns: dict[int, threading.RLock] = {}  # by process, since a fork may copy a lock that is held


@dataclass(frozen=True)
class Embedded:
    """A private Ray, which the sweep starts on this machine."""


@dataclass(frozen=True)
class Remote:
    """A running cluster, which the sweep joins and leaves."""

    address: str


@dataclass(frozen=True)
class Connected:
    """The Ray that the calling program is connected to, and stays connected to."""


Cluster = Embedded | Remote | Connected


@contextmanager
def turn() -> Iterator[None]:
    """Wait until no other thread is sweeping. A process has one connection to Ray, which a sweep may open and close."""
    with _turns.setdefault(os.getpid(), threading.RLock()):
        yield


def _programs_own_ray() -> str | None:
    if "ray" not in sys.modules:
        return None
    from sweep.execution import ray_internals

    with turn():  # or another thread's embedded Ray would pass for it
        return ray_internals.connected_address()


def find(address: str | None) -> Cluster:
    """`address` is the user's, if there is one."""
    if own := _programs_own_ray():
        if address not in (None, "auto", "local", os.environ.get("RAY_ADDRESS"), own):
            raise SweepError(f"this program is connected to Ray at {own}, not {address}; leave the address out")
        return Connected()
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    return Embedded() if address == "local" else Remote(address)


def check_reachable(address: str) -> None:
    """Ray would retry a wrong address for minutes."""
    if address == "auto":
        return
    if "://" in address:
        raise SweepError(f"cannot join Ray by {address}; give the head's host:6379 from a node, or use ray job submit")
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError("it needs a host and a port")
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise SweepError(f"cannot reach Ray at {address}: {error}; check --address and RAY_ADDRESS") from None
