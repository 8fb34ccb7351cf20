"""The results folder: one folder of flat Parquet files for each table. A file appears whole, or not at all."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from models.errors import SweepError
from sweep.files import durable, replacing
from sweep.storage.parquet import DamagedError, decoded, encoded, is_outdated
from sweep.tables.schema import ROW_KEYS, SCHEMAS

EMPTY = "empty.parquet"  # lets pandas read a table that has no rows yet
JOB_DIGITS = 12


def slug(text: str) -> str:
    """A text's name as part of a file name: recognisable, harmless, and distinct on any file system."""
    legible = re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:40] or "text"
    return f"{legible}-{hashlib.sha256(text.encode()).hexdigest()[:10]}"


class Store:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = durable(folder)
        self._verified: set[tuple[Path, int, int]] = set()

    def create(self) -> None:
        """Make any missing tables, and bring older ones up to date: pandas sees only the first file's columns."""
        self.texts()  # refuses a newer format before anything is written
        if not all(map(self._is_current, SCHEMAS)):
            with self._locked("upgrade", wait=True):
                for table in SCHEMAS:
                    self._upgrade(table)

    def _is_current(self, table: str) -> bool:
        """The empty file is written last, so it vouches for its table."""
        empty = self.folder / table / EMPTY
        with suppress(DamagedError):
            return empty.exists() and not is_outdated(table, empty)
        return False

    def _upgrade(self, table: str) -> None:
        if self._is_current(table):
            return
        for path in self._listed(table):
            with suppress(DamagedError):  # whoever needs the file will say so
                if path.name != EMPTY and is_outdated(table, path):
                    self._write(table, path.name, encoded(table, self.read_file(path)))
        self._write(table, EMPTY, encoded(table, SCHEMAS[table].empty_table()))

    def texts(self) -> list[str]:
        files = [path for path in self._listed("texts") if path.name != EMPTY]
        names = {name for path in files for name in self.read_file(path, ["text"])["text"].to_pylist()}
        return sorted(name for name in names if self.files("texts", name))

    def files(self, table: str, text: str) -> list[Path]:
        """A text's files of a table. A copy that a sync tool made counts only in the tables that grow."""
        if table in ROW_KEYS:
            own = slug(text)
            return [path for path in self._listed(table) if own in path.name]
        path = self.folder / table / f"{slug(text)}.parquet"
        return [path] if path.exists() else []

    def _listed(self, table: str) -> list[Path]:
        return sorted((self.folder / table).glob("[!._]*.parquet"))

    def read_file(self, path: Path, columns: Sequence[str] | None = None) -> pa.Table:
        """Each state of a file is checked against its checksum once."""
        status = path.stat()
        state = path, status.st_ino, status.st_mtime_ns
        rows = decoded(path.parent.name, path, columns, verify=state not in self._verified)
        self._verified.add(state)
        return rows

    def read(self, table: str, text: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A text's rows, each once however many files hold it."""
        schema, key = SCHEMAS[table].remove_metadata(), ROW_KEYS.get(table, ())
        columns = list(columns or schema.names)
        needed = list(dict.fromkeys([*columns, *key]))
        parts = [self.read_file(path, needed) for path in self.files(table, text)]
        rows = pa.concat_tables([schema.empty_table().select(needed), *parts])
        return (_distinct(rows, key) if key else rows).select(columns)

    def replace(self, table: str, text: str, rows: pa.Table) -> None:
        """Write a table that has one file for each text."""
        self._write(table, f"{slug(text)}.parquet", encoded(table, rows))

    def remove(self, table: str, text: str) -> None:
        for path in self.files(table, text):
            path.unlink()

    def append(self, text: str, files: dict[str, bytes]) -> None:
        """Add one job's rows to the tables that grow. The runs go last: their file commits that of the migrations."""
        name = f"{slug(text)}-{uuid.uuid4().hex[:JOB_DIGITS]}.parquet"
        for table in sorted(files, key=lambda table: table == "runs"):
            self._write(table, name, files[table])

    @contextmanager
    def claimed(self, text: str) -> Iterator[None]:
        """Be the only writer of a text, and clear away what a killed one left half written."""
        from filelock import Timeout

        with ExitStack() as stack:
            try:
                stack.enter_context(self._locked(slug(text), wait=False))
            except Timeout:
                message = f"another command is writing {text} into {self.folder}; wait for it, or use --name or --out"
                raise SweepError(message) from None
            for path in [*self._uncommitted(text), *self.folder.glob(f"*/.{slug(text)}*")]:
                path.unlink()
            yield

    def _locked(self, name: str, wait: bool) -> AbstractContextManager[object]:
        from filelock import FileLock, Timeout

        try:
            return FileLock(self.folder / ".locks" / name).acquire(blocking=wait)
        except Timeout:
            raise
        except OSError as error:
            raise SweepError(f"cannot write into {self.folder}: {error.strerror}; choose another --out") from None

    def _uncommitted(self, text: str) -> list[Path]:
        """The files of migrations whose runs never followed."""

        def job(path: Path) -> str:
            return path.name.partition(f"{slug(text)}-")[2][:JOB_DIGITS]

        committed = set(map(job, self.files("runs", text)))
        return [path for path in self.files("migrations", text) if job(path) not in committed]

    def _write(self, table: str, name: str, content: bytes) -> None:
        with replacing(self.folder / table / name, shown=self.folder / table) as file:
            file.write(content)


def _distinct(rows: pa.Table, key: Sequence[str]) -> pa.Table:
    keys = zip(*(rows[column].to_pylist() for column in key), strict=True)
    places = {values: place for place, values in enumerate(keys)}
    return rows if len(places) == len(rows) else rows.take(sorted(places.values()))
