"""A folder of files, on this machine or in a bucket. A file appears whole, or not at all."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache
from pyarrow import fs

from models.errors import SweepError
from sweep.files import replacing

LOCKS = ".locks"
SPARE_FILES = 1024  # that may be open beside the locks
KEPT_BYTES = 256 << 20  # of the files that were read or written last
WAIT_SECONDS = 5.0  # for a place that does not answer, where no --wait says otherwise


class File(NamedTuple):
    folder: str
    name: str
    size: int
    modified: int  # in nanoseconds; 0 for one that we wrote after listing its folder

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}"


class TakenError(SweepError):
    """Another command is writing under `name`."""

    def __init__(self, name: str, remedy: str = "wait for it") -> None:
        super().__init__(name)
        self.name, self.remedy = name, remedy


class Place(ABC):
    def __init__(self, root: str) -> None:
        self.wait = WAIT_SECONDS
        self._root, self._lock = root, threading.Lock()
        self._listings: dict[str, dict[str, File]] | None = None
        self._contents: LRUCache[File, bytes] = LRUCache(KEPT_BYTES, getsizeof=len)

    @property
    @abstractmethod
    def _filesystem(self) -> fs.FileSystem: ...

    @abstractmethod
    def address(self, path: str = "") -> Path | str:
        """What users call a file of the folder, or the folder itself. It holds no secret."""

    @abstractmethod
    def sibling(self, suffix: str) -> Path | str:
        """The address of the folder whose name is this one's and `suffix`."""

    @abstractmethod
    def size(self, name: str) -> int:
        """Of a file in the folder itself, or 0 where there is none."""

    @abstractmethod
    def claimed(self, names: Collection[str]) -> AbstractContextManager[None]:
        """Be the only writer under these names, or raise TakenError."""

    @abstractmethod
    def _put(self, path: str, content: bytes) -> None: ...

    @abstractmethod
    def _attempt[T](self, action: Callable[[], T], what: str) -> T:
        """Do something to the files. Any failure but FileNotFoundError becomes a SweepError."""

    @contextmanager
    def hurried(self) -> Iterator[None]:
        """For the last writes of a command that was stopped: a slow server is not waited for."""
        yield

    @contextmanager
    def steady(self) -> Iterator[None]:
        """While this lasts, each folder is listed once, and then changes only by our own writes."""
        outermost = self._listings is None
        self._listings = {} if outermost else self._listings
        try:
            yield
        finally:
            self._listings = None if outermost else self._listings

    def refresh(self) -> None:
        """Inside `steady`: list the folders again. What we have written need not be read back."""
        with self._lock:
            listings = self._listings or {}
            for folder in listings:
                listings[folder] = self._list(folder)
                for file in listings[folder].values():
                    if content := self._contents.pop(file._replace(modified=0), None):
                        self._contents[file] = content

    def listed(self, folder: str, part: str = "") -> list[File]:
        """The files of a folder that have `part` in their names."""
        with self._lock:
            listings = {} if self._listings is None else self._listings
            if folder not in listings:
                listings[folder] = self._list(folder)
            return [file for name, file in listings[folder].items() if part in name]

    def _list(self, folder: str) -> dict[str, File]:
        selector = fs.FileSelector(f"{self._root}/{folder}", allow_not_found=True)
        found = self._attempt(lambda: self._filesystem.get_file_info(selector), f"read {self.address(folder)}")
        files = (info for info in found if info.is_file)
        return {info.base_name: File(folder, info.base_name, info.size, info.mtime_ns) for info in files}

    def read(self, file: File) -> bytes:
        with self._lock:
            content = self._contents.get(file)
        if content is None:
            self._keep(file, content := self.download(file.path))
        return content

    def download(self, path: str) -> bytes:
        def read() -> bytes:
            with self._filesystem.open_input_stream(f"{self._root}/{path}", compression=None) as stream:
                return stream.read()

        return self._attempt(read, f"read {self.address(path)}")

    def write(self, path: str, content: bytes) -> None:
        self._put(path, content)
        folder, _, name = path.rpartition("/")
        self._keep(file := File(folder, name, len(content), 0), content)
        with self._lock:
            (self._listings or {}).get(folder, {})[name] = file

    def delete(self, file: File) -> None:
        with suppress(FileNotFoundError):
            path = f"{self._root}/{file.path}"
            self._attempt(lambda: self._filesystem.delete_file(path), f"delete {self.address(file.path)}")
        with self._lock:
            (self._listings or {}).get(file.folder, {}).pop(file.name, None)

    def _keep(self, file: File, content: bytes) -> None:
        if len(content) <= KEPT_BYTES:
            with self._lock:
                self._contents[file] = content


class LocalFolder(Place):
    def __init__(self, path: Path) -> None:
        self._given, self._path = path, path.absolute()
        super().__init__(self._path.as_posix())

    @property
    def _filesystem(self) -> fs.FileSystem:
        return fs.LocalFileSystem()

    def address(self, path: str = "") -> Path:
        """As it was given, unless the current folder has changed since."""
        with suppress(FileNotFoundError):  # the current folder is gone
            if self._given.absolute() == self._path:
                return self._given / path
        return self._path / path

    def sibling(self, suffix: str) -> Path:
        return Path(f"{self.address()}{suffix}")

    def size(self, name: str) -> int:
        path = f"{self._root}/{name}"
        return self._attempt(lambda: self._filesystem.get_file_info(path), f"read {self.address(name)}").size or 0

    @contextmanager
    def claimed(self, names: Collection[str]) -> Iterator[None]:
        """The system drops these locks however a command ends, so a killed one can be resumed at once."""
        from filelock import FileLock, Timeout

        _allow_open_files(len(names) + SPARE_FILES)
        with ExitStack() as stack:
            for name in names:
                try:
                    stack.enter_context(FileLock(self._path / LOCKS / name, blocking=False))
                except Timeout:
                    raise TakenError(name) from None
                except OSError as error:
                    raise SweepError(
                        f"cannot write into {self.address()}: {error.strerror}; choose another --out"
                    ) from None
            yield

    def _put(self, path: str, content: bytes) -> None:
        with replacing(self._path / path, shown=self.address(path.partition("/")[0])) as file:
            file.write(content)

    def _attempt[T](self, action: Callable[[], T], what: str) -> T:
        try:
            return action()
        except FileNotFoundError:
            raise
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else str(error).splitlines()[0]
            raise SweepError(f"cannot {what}: {cause}; check the path and its permissions") from None


def _allow_open_files(count: int) -> None:
    """Each text's lock is an open file, and a shell on macOS allows only 256 until it is asked for more."""
    with suppress(ImportError, OSError, ValueError):  # Windows has no such limit
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < count:
            resource.setrlimit(resource.RLIMIT_NOFILE, (count if most < 0 else min(count, most), most))
