"""A folder in S3 or Google Cloud Storage: waiting out an outage, and a lease in place of a lock."""

import math
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar
from urllib.parse import urlsplit

import pyarrow as pa
from pyarrow import fs

from models.errors import SweepError
from sweep.storage.places import LOCKS, File, Place, TakenError

T = TypeVar("T")

SCHEMES = ("s3", "gs")
LEASE_SECONDS = 60.0
RENEWALS = 4  # in the life of one lease
RETRY_SECONDS = 1
GCS_RETRY_SECONDS = 5  # its client would otherwise retry for a quarter of an hour, and say nothing
REFUSALS = ("ACCESS_DENIED", "PERMISSION_DENIED", "UNAUTHENTICATED", "ACCESS_KEY", "SIGNATURE", "TOKEN", "credential")


class Bucket(Place):
    def __init__(self, uri: str) -> None:
        """Checks that the bucket is there, and lets us in."""
        parts = urlsplit(uri)
        name = parts.netloc.rpartition("@")[2]  # keys may stand before it, and are never shown
        self._uri = f"{parts.scheme}://{name}{parts.path}".rstrip("/")
        self._patience, self._waiting = 0.0, False
        self._say: Callable[[str], None] | None = None
        self._lost: SweepError | None = None
        if parts.scheme not in SCHEMES or not name:
            raise SweepError(f"cannot use {self._uri}; give a folder, s3://BUCKET/FOLDER or gs://BUCKET/FOLDER")
        if parts.scheme == "gs" and "retry_limit_seconds" not in parts.query:
            uri += f"{'&' if parts.query else '?'}retry_limit_seconds={GCS_RETRY_SECONDS}"
        with suppress(FileNotFoundError):
            filesystem, root = self._attempt(lambda: fs.FileSystem.from_uri(uri), f"use {self._uri}")
            super().__init__(filesystem, root.rstrip("/"))
            if self._attempt(lambda: filesystem.get_file_info(name), f"use {self._uri}").type == fs.FileType.Directory:
                return
        raise SweepError(f"there is no bucket {name}; create it, or check its name")

    def address(self, path: str = "") -> str:
        return f"{self._uri}/{path}".rstrip("/")

    @contextmanager
    def patient(self, seconds: float, say: Callable[[str], None]) -> Iterator[None]:
        self._patience, self._say = seconds, say
        try:
            yield
        finally:
            self._patience = 0  # which also ends the waits of other threads

    def _attempt(self, action: Callable[[], T], what: str) -> T:
        began = time.monotonic()
        while True:
            try:
                result, self._waiting = action(), False
                return result
            except FileNotFoundError:
                raise
            except (OSError, pa.ArrowException) as error:
                cause = " ".join(str(error).split())[:300]
            if any(sign in cause for sign in REFUSALS):
                raise SweepError(f"cannot {what}: access is denied; set credentials that may use the bucket ({cause})")
            if time.monotonic() - began >= self._patience:
                raise SweepError(f"cannot {what}: {cause}; check the network, the endpoint and the credentials")
            if self._say and not self._waiting:
                self._waiting = True
                self._say(
                    f"{self._uri} does not answer. Results are kept here meanwhile, for up to {self._patience:g} s"
                )
            time.sleep(RETRY_SECONDS)

    def _put(self, path: str, content: bytes) -> None:
        def upload() -> None:
            with self._filesystem.open_output_stream(f"{self._root}/{path}", compression=None) as stream:
                stream.write(content)

        if self._lost:
            raise self._lost
        # Closing a stream commits it, and Ctrl-C would close one early. It reaches only the main thread.
        with ThreadPoolExecutor(1) as thread:
            self._attempt(lambda: thread.submit(upload).result(), f"write {self.address(path)}")

    @contextmanager
    def claimed(self, names: Collection[str]) -> Iterator[None]:
        """Write a lease, and then look for another: of two commands that race, at least one sees the other's."""
        lease, ended = File(LOCKS, f"lease-{uuid.uuid4().hex}", 0, 0), threading.Event()
        keeper = threading.Thread(target=self._keep_lease, args=(lease, names, ended), daemon=True)
        self._put(lease.path, "\n".join(names).encode())
        try:
            self._check_lease(lease, names)
            keeper.start()
            yield
        finally:
            ended.set()
            if keeper.is_alive():
                keeper.join()
            with suppress(SweepError):  # it will run out by itself
                self.delete(lease)

    def _keep_lease(self, lease: File, names: Collection[str], ended: threading.Event) -> None:
        renewed = time.time()  # which, unlike the monotonic clock, goes on while a laptop sleeps
        while not ended.wait(LEASE_SECONDS / RENEWALS):
            try:
                self._put(lease.path, "\n".join(names).encode())
                if time.time() - renewed > LEASE_SECONDS:
                    self._check_lease(lease, names)
                renewed = time.time()
            except TakenError:
                self._lost = SweepError(f"another command took over {self._uri} while it did not answer; wait for it")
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
