"""The driver: it holds all the state of a sweep, hands jobs to actors and does all the writing."""

import signal
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from types import FrameType
from typing import TYPE_CHECKING, Protocol

from models.corpus import Corpus
from models.errors import SweepError
from sweep import resources
from sweep.execution.cluster import Cluster, Embedded, turn
from sweep.planning.schedule import Schedule
from sweep.wording import counted

if TYPE_CHECKING:
    from sweep.execution.pool import WorkerPool

TICK_SECONDS = 2  # the longest wait for an actor
SHORT_TICK_SECONDS = 0.01  # the same, while jobs also end in the driver
FIRST_NOTICE_SECONDS = 8.0  # when to say that no actor is running
NOTICE_SECONDS = 60.0  # and how often to say it again
SMALL_SECONDS, REDRAW_SECONDS = 20.0, 0.25  # how long a small sweep may go without Ray; and its progress, unseen
LARGE_JOB_BYTES = 0.6e9  # the leanest cloud machines give Ray about so much for each CPU
DRIVER = "driver"  # the `node` of runs that the driver fitted itself


@dataclass(frozen=True)
class Placement:
    """Where the jobs run."""

    cluster: Cluster
    cpus: int | None  # the most to use
    wait: float  # seconds to go on without any actor
    job_bytes: float
    small: bool = False  # the work would take less time than starting an embedded Ray does

    @property
    def embedded(self) -> bool:
        return isinstance(self.cluster, Embedded)

    @property
    def reserved_bytes(self) -> int:
        """What each actor asks of Ray's `memory` resource. An embedded Ray has no more CPUs than its memory can serve.

        Small jobs ask for none: an autoscaler would start no node for them whose type does not declare its memory.
        """
        return 0 if self.embedded or self.job_bytes < LARGE_JOB_BYTES else int(self.job_bytes)


class Display(Protocol):
    def refresh(self) -> None:
        """Redraw the progress."""

    def say(self, message: str, /) -> None: ...


class Driver:
    def __init__(self, schedule: Schedule, corpora: Mapping[tuple[str, str], Corpus], display: Display) -> None:
        self._schedule, self._corpora, self._display = schedule, corpora, display
        self._lock = threading.Lock()  # for finishing a job, which resumes the plan and writes
        self._fitting_here = False
        self._actors_started = False
        self._closed = False
        self._error: BaseException | None = None  # of the thread that fits here, or of a signal

    def run(self, placement: Placement) -> list[str]:
        """Run the schedule to its end. Returns the causes of any jobs that kept failing."""
        with turn(), ExitStack() as stack:
            stack.callback(self._close)
            for number in (signal.SIGINT, signal.SIGTERM):
                self._watch(number, stack)
            if placement.embedded:
                self._fitting_here = True
                fitter = threading.Thread(target=self._fit_here, daemon=True)
                fitter.start()
                if placement.small and self._ends_here(fitter):
                    return []
            # Only now, since a sweep with little or nothing to do needs no Ray.
            from sweep.execution.connection import connect
            from sweep.execution.pool import WorkerPool

            corpus_bytes = sum(corpus.codes.nbytes + corpus.bounds.nbytes for corpus in self._corpora.values())
            stack.enter_context(connect(placement.cluster, placement.cpus or 1, 2 * corpus_bytes))
            pool = WorkerPool(self._schedule, self._corpora, placement.cpus, placement.reserved_bytes)
            stack.callback(pool.close)
            if not placement.embedded and pool.size.memory:
                resources.check_fits(placement.job_bytes, pool.size.memory, "the cluster's largest node")
            self._feed(pool, placement)
            return pool.failures

    def _watch(self, number: int, stack: ExitStack) -> None:
        """Keep what a signal's handler raises. While Ray starts, it sometimes swallows a KeyboardInterrupt."""
        handler = signal.getsignal(number)
        if not callable(handler) or threading.current_thread() is not threading.main_thread():
            return

        def keeping(number: int, frame: FrameType | None) -> None:
            try:
                handler(number, frame)
            except BaseException as error:
                self._error = error
                raise

        signal.signal(number, keeping)
        stack.callback(signal.signal, number, handler)

    def _ends_here(self, fitter: threading.Thread) -> bool:
        """Whether this process does all the jobs soon. If the work was misjudged, Ray joins in after all."""
        self._display.say("Running in this process: so little work need not wait for Ray")
        deadline = time.monotonic() + SMALL_SECONDS
        while fitter.is_alive() and not self._error and time.monotonic() < deadline:
            fitter.join(REDRAW_SECONDS)
            self._display.refresh()
        if self._error:
            raise self._error
        return not fitter.is_alive() and not len(self._schedule)

    def _fit_here(self) -> None:
        """Do jobs in this process while an embedded Ray starts."""
        try:
            while not (self._actors_started or self._closed) and (ticket := self._schedule.take()):
                try:
                    result = ticket.job.run(self._corpora[ticket.job.source], DRIVER)
                except Exception:  # the actors will try it again, and report the cause
                    self._schedule.put_back(ticket)
                    return
                with self._lock:
                    if not self._closed:
                        self._schedule.finish(ticket, result)
        except BaseException as error:
            self._error = error
        finally:
            self._fitting_here = False

    def _close(self) -> None:
        with self._lock:
            self._closed = True

    def _feed(self, pool: WorkerPool, placement: Placement) -> None:
        announced = _description(pool, placement)
        self._display.say(announced)
        wait = _WaitForCpus(placement, self._display)
        while not self._error and (self._fitting_here or pool.unfinished):
            pool.dispatch()
            if (description := _description(pool, placement)) != announced:
                announced = description
                self._display.say(announced)
            for ticket, result in pool.collect(SHORT_TICK_SECONDS if self._fitting_here else TICK_SECONDS):
                with self._lock:
                    self._schedule.finish(ticket, result)
            self._display.refresh()
            if pool.ready:
                self._actors_started = True
                wait = _WaitForCpus(placement, self._display)
            elif not placement.embedded:
                wait.check(pool.suspect)
        if self._error:
            raise self._error


def _description(pool: WorkerPool, placement: Placement) -> str:
    kind = "embedded Ray" if placement.embedded else "a Ray cluster"
    reserving = f"; each job reserves {placement.reserved_bytes / 1e9:,.1f} GB" if placement.reserved_bytes else ""
    return f"Running on {kind}: {counted(pool.size.nodes, 'node')}, {counted(pool.size.cpus, 'CPU')}{reserving}"


class _WaitForCpus:
    """The time since a cluster last had an actor. It speaks up now and then, and gives up after `--wait`."""

    def __init__(self, placement: Placement, display: Display) -> None:
        self._seconds, self._display = placement.wait, display
        self._memory = f" with {placement.reserved_bytes / 1e9:,.1f} GB of memory" if placement.reserved_bytes else ""
        self._began, self._next_notice = time.monotonic(), FIRST_NOTICE_SECONDS

    def check(self, suspect: str | None) -> None:
        """`suspect` is a job that may have used up the nodes."""
        waited, most = time.monotonic() - self._began, f"{self._seconds:g} s"
        if waited > self._seconds:
            losses = f", after {suspect}" if suspect else ""
            raise SweepError(
                f"the cluster had no free CPU{self._memory} for {most}{losses}; "
                "free or add one, check your cloud's quotas, or raise --wait, and run this again"
            )
        if waited >= self._next_notice:
            self._next_notice += NOTICE_SECONDS
            self._display.say(
                f"The cluster has no free CPU{self._memory} yet. Its autoscaler has been asked; waiting up to {most} "
                "(--wait). If no node comes, check your cloud's quotas: a new account may be allowed too few spot CPUs"
            )
