"""Plans as generators, and the queue of jobs that they are waiting for.

A task yields a list of jobs and of other tasks, and is resumed with their results in that order. So a plan reads as
a sequential program, and what it does cannot depend on which job finishes first.
"""

import heapq
import threading
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple, Protocol

from models.corpus import Corpus


class Job(Protocol):
    """A pure function of a corpus, so that it can run anywhere, and run again."""

    @property
    def source(self) -> tuple[str, str]:
        """The text's name and the space mode."""

    @property
    def priority(self) -> float:
        """Higher goes first."""

    def run(self, corpus: Corpus, node: str) -> Any: ...


type Task[T] = Generator[Sequence[Any], list[Any], T]


@dataclass(eq=False)
class Shared:
    """A task that several others may yield. It runs once, when the first of them does, and all get its result."""

    task: Task[Any]
    callers: list[tuple[Shared, int]] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)  # of what it yielded last
    awaited: int = 0
    ended: bool = False
    result: Any = None


class Ticket(NamedTuple):
    rank: tuple[int, float]
    number: int
    job: Job
    caller: tuple[Shared, int]


class Schedule:
    def __init__(self, task: Task[Any]) -> None:
        self._ready: list[Ticket] = []
        self._texts: dict[str, int] = {}
        self._numbers, self._lock = count(), threading.Lock()
        self._top = Shared(task)
        self._resume(self._top, None)

    @property
    def result(self) -> Any:
        return self._top.result

    def __len__(self) -> int:
        """The number of jobs that could start now."""
        return len(self._ready)

    def take(self) -> Ticket | None:
        """The next job to start. Any thread may call this and `put_back`."""
        with self._lock:
            return heapq.heappop(self._ready) if self._ready else None

    def put_back(self, ticket: Ticket) -> None:
        with self._lock:
            heapq.heappush(self._ready, ticket)

    def _rank(self, job: Job) -> tuple[int, float]:
        """Text by text, so that an actor seldom changes its corpus, and a text's results share their files."""
        return self._texts.setdefault(job.source[0], len(self._texts)), -job.priority

    def finish(self, ticket: Ticket, result: Any) -> None:
        self._deliver(*ticket.caller, result)

    def _deliver(self, frame: Shared, slot: int, result: Any) -> None:
        frame.results[slot] = result
        frame.awaited -= 1
        if not frame.awaited:
            self._resume(frame, frame.results)

    def _resume(self, frame: Shared, results: Any) -> None:
        # A loop, not recursion: a resumed sweep replays many steps that have nothing to wait for.
        while not frame.awaited:
            frame.results = []
            try:
                work = frame.task.send(results)
            except StopIteration as end:
                frame.ended, frame.result = True, end.value
                break
            results = frame.results = [None] * len(work)
            frame.awaited = len(work) + 1
            for slot, item in enumerate(work):
                self._begin(item, (frame, slot))
            frame.awaited -= 1
        while frame.ended and frame.callers:
            self._deliver(*frame.callers.pop(0), frame.result)

    def _begin(self, work: Any, caller: tuple[Shared, int]) -> None:
        if isinstance(work, Generator | Shared):
            self._call(work if isinstance(work, Shared) else Shared(work), caller)
        else:
            self.put_back(Ticket(self._rank(work), next(self._numbers), work, caller))

    def _call(self, frame: Shared, caller: tuple[Shared, int]) -> None:
        if frame.ended:
            self._deliver(*caller, frame.result)
            return
        frame.callers.append(caller)
        if len(frame.callers) == 1 and not frame.awaited:
            self._resume(frame, None)


def together[T](tasks: Iterable[Job | Task[T]]) -> Task[list[T]]:
    return (yield list(tasks))


def run_here[T](task: Task[T], corpus: Corpus, node: str) -> T:
    """Run a task on one corpus in this thread."""
    schedule = Schedule(task)
    while ticket := schedule.take():
        schedule.finish(ticket, ticket.job.run(corpus, node))
    return schedule.result
