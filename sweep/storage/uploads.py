"""Writing in the background, so that a slow disk or bucket keeps no actor waiting."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent import futures
from functools import partial

JobFiles = Mapping[str, bytes]  # one job's Parquet file for each of its tables

THREADS = 8
GATHER_SECONDS = 2  # small jobs that end within so long of each other share their files
SMALL_BYTES = 256 << 10
SHARED_BYTES = 2 << 20  # a larger file would be slow to take one run from
MOST_BYTES = 1 << 30  # waiting to be written. Beyond this, the caller waits too


def _size(jobs: Sequence[JobFiles]) -> int:
    return sum(len(content) for files in jobs for content in files.values())


class Uploads:
    """A failure is raised by the next call, or by `flush`."""

    def __init__(self, write_jobs: Callable[[str, Sequence[JobFiles]], None]) -> None:
        self._write_jobs = write_jobs
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._writers = [futures.ThreadPoolExecutor(1) for _ in range(THREADS)]
        self._small: dict[str, list[JobFiles]] = defaultdict(list)
        self._waiting_bytes = self._submitted = 0
        self._error: BaseException | None = None
        threading.Thread(target=self._gather, daemon=True).start()

    def append(self, text: str, files: JobFiles) -> None:
        size = _size([files])
        with self._changed:
            self._changed.wait_for(lambda: self._error or self._waiting_bytes < MOST_BYTES)
            self._raise_any()
            self._waiting_bytes += size
            if size >= SMALL_BYTES:
                self._submit_jobs(text, [files])
                return
            self._small[text].append(files)
            if _size(self._small[text]) >= SHARED_BYTES:
                self._submit_jobs(text, self._small.pop(text))

    def later(self, text: str, write: Callable[[], None]) -> None:
        """These are done in order, for each text."""
        self._raise_any()
        self._writers[hash(text) % THREADS].submit(self._do, write, 0)

    def flush(self) -> None:
        """Wait until all is written. It joins no thread, since a `join` that Ctrl-C has ended cannot be repeated."""
        with self._changed:
            self._submit_small()
        futures.wait([writer.submit(lambda: None) for writer in self._writers])
        self._raise_any()

    def close(self) -> None:
        """Drop any writing that has not begun."""
        with self._changed:
            self._small.clear()
            self._closed.set()
        for writer in self._writers:
            writer.shutdown(wait=False, cancel_futures=True)

    def _gather(self) -> None:
        while not self._closed.wait(GATHER_SECONDS):
            with self._changed:
                self._submit_small()

    def _submit_small(self) -> None:
        while self._small:
            self._submit_jobs(*self._small.popitem())

    def _submit_jobs(self, text: str, jobs: Sequence[JobFiles]) -> None:
        self._submitted += 1
        self._writers[self._submitted % THREADS].submit(self._do, partial(self._write_jobs, text, jobs), _size(jobs))

    def _do(self, write: Callable[[], None], size: int) -> None:
        try:
            if not self._error:
                write()
        except BaseException as error:
            self._error = self._error or error
        with self._changed:
            self._waiting_bytes -= size
            self._changed.notify_all()

    def _raise_any(self) -> None:
        if self._error:
            raise self._error
