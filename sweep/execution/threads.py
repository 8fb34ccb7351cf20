"""Jobs on this process's own threads, which is how `fit` does without Ray. The kernels release the interpreter."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from models.corpus import Corpus
from sweep.planning.schedule import Schedule, Task, Ticket

REDRAW_SECONDS = 0.25


def run_in_threads[T](task: Task[T], corpus: Corpus, node: str, count: int, refresh: Callable[[], None]) -> T:
    """The threads are daemons, which a pool's are not, so that Ctrl-C need not wait for a long job."""
    schedule, ended, running = Schedule(task), SimpleQueue[tuple[Ticket, Any]](), 0

    def run(ticket: Ticket) -> None:
        try:
            ended.put((ticket, ticket.job.run(corpus, node)))
        except BaseException as error:
            ended.put((ticket, error))

    while running or len(schedule):
        while running < count and (ticket := schedule.take()):
            Thread(target=run, args=(ticket,), daemon=True).start()
            running += 1
        with suppress(Empty):
            ticket, result = ended.get(timeout=REDRAW_SECONDS)
            if isinstance(result, BaseException):
                raise result
            running -= 1
            schedule.finish(ticket, result)
        refresh()
    return schedule.result
