"""The driver: it holds all the state of a sweep, hands jobs to actors and does all the writing."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from models.corpus import Corpus
from models.errors import SweepError
from sweep import cluster, resources
from sweep.readers.text import counted
from sweep.schedule import Schedule

if TYPE_CHECKING:
    from sweep.pool import Pool

TICK_SECONDS, HELPED_TICK_SECONDS = 2, 0.01  # the longest wait for an actor, and the same while jobs also end here
FIRST_NOTICE, NOTICE_SECONDS = 8.0, 60.0  # when to say that no actor is running, and how often to say it again
DRIVER = "driver"  # the `node` of runs that the driver fitted itself


@dataclass(frozen=True)
class Placement:
    """Where the jobs run."""

    address: str | None  # as `cluster.address_to_join` gives it
    cpus: int | None
    wait: float  # seconds to go on without any actor
    job_bytes: float


class Driver:
    def __init__(
        self, schedule: Schedule, corpora: Mapping[tuple[str, str], Corpus],
        tick: Callable[[], None], say: Callable[[str], None],
    ) -> None:  # fmt: skip
        """`tick` redraws the progress, after each wait for the actors."""
        self._schedule, self._corpora, self._tick, self._say = schedule, corpora, tick, say
        self._lock = threading.Lock()
        self._helping, self._relieved, self._closed = False, False, False
        self._error: BaseException | None = None

    def run(self, placement: Placement) -> list[str]:
        """Run the schedule to its end. Returns the causes of any jobs that kept failing."""
        from sweep.pool import Pool  # only now, since a sweep with nothing to do needs no Ray

        joins = placement.address is not None
        size = sum(corpus.codes.nbytes + corpus.bounds.nbytes for corpus in self._corpora.values())
        with ExitStack() as stack:
            stack.callback(self._close)
            if not joins:
                self._helping = True
                threading.Thread(target=self._help, daemon=True).start()
            stack.enter_context(cluster.connected(placement.address, placement.cpus or 1, 2 * size))
            pool = stack.enter_context(closing(Pool(self._schedule, self._corpora, placement.cpus)))
            if joins and pool.size.memory:
                resources.check_fits(placement.job_bytes, pool.size.memory, "the cluster's largest node")
            self._feed(pool, placement)
            return pool.failures

    def _help(self) -> None:
        """Do jobs here while an embedded Ray starts."""
        try:
            while not self._relieved and (ticket := self._schedule.take()):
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
            self._helping = False

    def _close(self) -> None:
        with self._lock:
            self._relieved = self._closed = True

    def _feed(self, pool: "Pool", placement: Placement) -> None:
        announced, last_worked, notice = self._announce(pool, placement), time.monotonic(), FIRST_NOTICE
        while not self._error and (self._helping or pool.unfinished):
            if announced != pool.size[:2]:
                announced = self._announce(pool, placement)
            pool.dispatch()
            for ticket, result in pool.collect(HELPED_TICK_SECONDS if self._helping else TICK_SECONDS):
                with self._lock:
                    self._schedule.finish(ticket, result)
            self._tick()
            if pool.ready:
                self._relieved, last_worked, notice = True, time.monotonic(), FIRST_NOTICE
            elif placement.address is not None:
                notice = self._waited(time.monotonic() - last_worked, notice, placement.wait)
        if self._error:
            raise self._error

    def _announce(self, pool: "Pool", placement: Placement) -> tuple[int, int]:
        nodes, cpus, _ = pool.size
        kind = "embedded Ray" if placement.address is None else "a Ray cluster"
        self._say(f"Running on {kind}: {counted(nodes, 'node')}, {counted(cpus, 'CPU')}")
        return nodes, cpus

    def _waited(self, seconds: float, notice: float, most: float) -> float:
        """Speak up about a cluster that starts no actor. Returns when to do so again."""
        if seconds > most:
            raise SweepError(
                f"the cluster had no free CPU for {most:g} s; free or add one, or raise --wait, and run this again"
            )
        if seconds < notice:
            return notice
        self._say(f"The cluster has no free CPU yet. Its autoscaler has been asked; waiting up to {most:g} s (--wait)")
        return notice + NOTICE_SECONDS
