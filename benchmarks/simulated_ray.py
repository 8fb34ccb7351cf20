"""A stand-in for Ray, under the real driver and pool: a cluster of any size, on a clock of its own.

The clock runs with this process's CPU time, so all of the driver's work counts as serial, that of its writing threads
too. It stands still while a job's result is worked out, and jumps ahead while the driver waits.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch

GLANCE = 0.002  # real seconds in which to see whether another thread is at work
NETWORK = 1.25e9  # bytes a second to and from the head: 10 Gbit/s, which loopback cannot measure


class Costs(NamedTuple):
    """Seconds, as measured on a real Ray."""

    joining: float  # for a command to import all that it needs, join the cluster and leave it
    creation: float  # of the driver's, for each actor
    start: float  # from then until the actor has done a first, tiny fit
    latency: float  # from the end of a job to the start of the next, beyond the driver's own time
    call: float  # of the driver's and of Ray's threads, for each job
    byte: float  # and for each byte of a job or its result
    walk: float  # and for each call that a wait looks at


class Clock:
    def __init__(self) -> None:
        self._offset = -time.process_time()
        self.waited = 0.0

    def monotonic(self) -> float:
        return time.process_time() + self._offset

    def spend(self, seconds: float) -> None:
        self._offset += seconds

    def sleep(self, seconds: float) -> None:
        """The writing threads use as much of it as they have work for."""
        until, busy = self.monotonic() + seconds, True
        while busy and (began := self.monotonic()) < until:
            time.sleep(GLANCE)
            busy = self.monotonic() - began > GLANCE / 4
        idle = max(until - self.monotonic(), 0)
        self._offset += idle
        self.waited += idle

    @contextmanager
    def stopped(self) -> Iterator[None]:
        began = time.thread_time()
        yield
        self._offset -= time.thread_time() - began


@dataclass(eq=False)
class Call:
    ends: float
    value: Any = None


class Actor:
    def __init__(self, ray: SimulatedRay) -> None:
        self.placed = Call(math.inf, "node")
        self.node = SimpleNamespace(remote=lambda: self.placed)
        self.start = SimpleNamespace(remote=lambda _: Call(ray.clock.monotonic() + ray.costs.start))
        self.run = SimpleNamespace(remote=ray.run)


type Perform = Callable[[bytes, bytes], tuple[bytes, float]]
"""From a pickled job and its corpus, to its pickled result and the seconds that it takes."""


class SimulatedRay:
    """As much of Ray's interface as the pool uses while nothing fails."""

    cloudpickle = SimpleNamespace(register_pickle_by_value=lambda _: None)

    def __init__(self, cpus: int, costs: Costs, perform: Perform) -> None:
        self.costs, self.clock, self._perform = costs, Clock(), perform
        self._cpus = self._free = cpus
        self._waiting: deque[Actor] = deque()
        self.jobs, self.job_seconds = 0, 0.0

    @contextmanager
    def installed(self) -> Iterator[None]:
        """While this lasts, a sweep with any `--address` runs here."""
        self.clock.spend(self.costs.joining)
        with (
            patch("sweep.execution.pool.ray", self),
            patch("sweep.execution.pool.time", self.clock),
            patch("sweep.execution.connection.connect", lambda *_: nullcontext()),
        ):
            yield

    def nodes(self) -> list[dict[str, Any]]:
        return [{"Alive": True, "Resources": {"CPU": self._cpus}}]

    def remote(self, **_: int) -> Callable[[object], Any]:
        return lambda _: SimpleNamespace(remote=self._actor)

    def _actor(self) -> Actor:
        self.clock.spend(self.costs.creation)
        self._waiting.append(actor := Actor(self))
        self._place()
        return actor

    def kill(self, actor: Actor) -> None:
        self.clock.spend(self.costs.call)
        if actor in self._waiting:
            self._waiting.remove(actor)
        else:
            self._free += 1
            self._place()

    def _place(self) -> None:
        while self._free and self._waiting:
            self._free -= 1
            self._waiting.popleft().placed.ends = self.clock.monotonic()

    def put(self, value: Any) -> Any:
        return value

    def run(self, job: bytes, corpus: Sequence[bytes]) -> Call:
        with self.clock.stopped():
            result, seconds = self._perform(job, corpus[0])
        self.jobs, self.job_seconds = self.jobs + 1, self.job_seconds + seconds
        self._carry(job)
        return Call(self.clock.monotonic() + self.costs.latency + seconds, result)

    def get(self, call: Call) -> Any:
        self.clock.spend(self.costs.call)
        self._carry(call.value or b"")
        return call.value

    def _carry(self, content: bytes) -> None:
        self.clock.spend(len(content) * (self.costs.byte + 1 / NETWORK))

    def wait(self, calls: Sequence[Call], timeout: float, num_returns: int = 1) -> tuple[list[Call], None]:
        self.clock.spend(self.costs.walk * len(calls))
        with self.clock.stopped():
            now, first = self.clock.monotonic(), min(call.ends for call in calls)
            until = max(now, min(first, now + timeout))
            ended = [call for call in calls if call.ends <= until][:num_returns]
        self.clock.sleep(until - now)
        return ended, None
