"""A folder in S3 or Google Cloud Storage: waiting out an outage, and a lease in place of a lock."""

import logging
import math
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from dataclasses import replace

import pyarrow as pa
from pyarrow import fs

from models.errors import SweepError
from sweep.storage import clients
from sweep.storage.address import Address
from sweep.storage.places import LOCKS, File, Place, TakenError

LEASE_SECONDS = 60.0
RENEWALS = 4  # in the life of one lease
RETRY_SECONDS = 1.0
HURRIED_SECONDS = 3.0  # for each of the two last steps of a command that was stopped: its uploads, and its lease
POLL_SECONDS = 0.1  # how soon a wait for an answer notices that time is up
CAUSE_LENGTH = 300


class Bucket(Place):
    """It connects at its first use."""

    def __init__(self, address: Address) -> None:
        super().__init__(f"{address.bucket}/{address.key}".rstrip("/"))
        self._address = address
        self._client: fs.FileSystem | None = None
        self._deadline = math.inf  # for every request
        self._has_warned = False  # of the present outage
        self._lost: SweepError | None = None

    @property
    def _filesystem(self) -> fs.FileSystem:
        if self._client is None:
            self._client = clients.connected(self._address)
        return self._client

    def address(self, path: str = "") -> str:
        return str(self._address.joined(path))

    def sibling(self, suffix: str) -> str:
        return str(replace(self._address, path=self._address.path + suffix))

    def size(self, name: str) -> int:
        """By a listing: under a policy for one prefix, S3 may refuse to say that a key is absent."""
        files = self._list("")
        return files[name].size if name in files else 0

    @contextmanager
    def hurried(self) -> Iterator[None]:
        self.wait, self._deadline = 0, time.monotonic() + HURRIED_SECONDS
        try:
            yield
        finally:
            self._deadline = math.inf

    def _attempt[T](self, action: Callable[[], T], what: str) -> T:
        began = time.monotonic()
        while True:
            try:
                result, self._has_warned = self._answer(action, what), False
                return result
            except FileNotFoundError:
                raise
            except (OSError, pa.ArrowException) as error:
                codes = clients.error_codes(error, self._address)
                cause = "".join(filter(str.isprintable, " ".join(str(error).split())))[:CAUSE_LENGTH]
            if not codes & clients.OUTAGES:
                raise SweepError(f"cannot {what}: {clients.refusal(codes)} ({cause})")
            waited = time.monotonic() - began
            if waited >= self.wait:
                raise SweepError(
                    f"cannot {what}: the server does not answer; check the network and the endpoint, and run this "
                    f"again ({cause})"
                )
            if waited >= RETRY_SECONDS and not self._has_warned:
                self._has_warned = True
                logging.getLogger("hmmsweep").warning(
                    "%s does not answer. Waiting for up to %g s (%s)", self.address(), self.wait, cause
                )
            time.sleep(RETRY_SECONDS)

    def _answer[T](self, action: Callable[[], T], what: str) -> T:
        """In a thread, since Ctrl-C cannot end a call of Arrow's, and must not commit half of an upload."""
        answer: futures.Future[T] = futures.Future()

        def ask() -> None:
            try:
                answer.set_result(action())
            except BaseException as error:
                answer.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        while time.monotonic() < self._deadline:
            if futures.wait([answer], POLL_SECONDS).done:
                return answer.result()
        raise SweepError(f"cannot {what}: the command was stopped first")

    def _put(self, path: str, content: bytes) -> None:
        def upload() -> None:
            with self._filesystem.open_output_stream(f"{self._root}/{path}", compression=None) as stream:
                stream.write(content)

        if self._lost:
            raise self._lost
        self._attempt(upload, f"write {self.address(path)}")

    @contextmanager
    def claimed(self, names: Collection[str]) -> Iterator[None]:
        """Write a lease, and then look for another: of two commands that race, at least one sees the other's."""
        lease, ended = File(LOCKS, f"lease-{uuid.uuid4().hex}", 0, 0), threading.Event()
        keeper = threading.Thread(target=self._keep_lease, args=(lease, names, ended), daemon=True)

        def release() -> None:
            ended.set()
            if keeper.is_alive():
                keeper.join()
            self.delete(lease)

        self._lost = None
        try:
            self._put(lease.path, "\n".join(names).encode())
            self._check_lease(lease, names)
            keeper.start()
            yield
        except BaseException:
            with self.hurried(), suppress(SweepError):  # the lease will run out by itself
                release()
            raise
        release()

    def _keep_lease(self, lease: File, names: Collection[str], ended: threading.Event) -> None:
        renewed = time.time()  # which, unlike the monotonic clock, goes on while a laptop sleeps
        while not ended.wait(LEASE_SECONDS / RENEWALS):
            try:
                self._put(lease.path, "\n".join(names).encode())
                if time.time() - renewed > LEASE_SECONDS:
                    self._check_lease(lease, names)
                renewed = time.time()
            except TakenError:
                self._lost = SweepError(f"another command took over {self.address()} during an outage; wait for it")
                return
            except SweepError:  # a write that matters will report it
                continue

    def _check_lease(self, own: File, names: Collection[str]) -> None:
        """Ages are by the store's own clock, which has just stamped our lease."""
        leases = {name: file for name, file in self._list(LOCKS).items() if name.startswith("lease-")}
        now = leases.pop(own.name).modified
        for lease in leases.values():
            left = LEASE_SECONDS - (now - lease.modified) / 1e9
            with suppress(FileNotFoundError):
                if left <= 0:
                    self.delete(lease)
                elif shared := set(self.download(lease.path).decode().split()) & set(names):
                    raise TakenError(min(shared), f"wait for it, or for {math.ceil(left)} s if it was killed")
