"""The results folder: one folder of flat Parquet files for each table."""

import hashlib
import os
import re
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from models.errors import SweepError
from sweep.files import durable, is_uri
from sweep.storage.address import Address
from sweep.storage.bucket import Bucket
from sweep.storage.parquet import DamagedError, check_intact, decoded, encoded, is_outdated, merged
from sweep.storage.places import File, LocalFolder, Place, TakenError
from sweep.storage.uploads import JobFiles, Uploads
from sweep.tables.schema import ROW_KEYS, SCHEMAS

EMPTY = "empty.parquet"  # lets pandas read a table that has no rows yet
MARKS = ".done"
JOB_DIGITS = 12


def slug(text: str) -> str:
    """A text's name as part of a file name: recognisable, harmless, and distinct on any file system."""
    legible = re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:40] or "text"
    return f"{legible}-{hashlib.sha256(text.encode()).hexdigest()[:10]}"


class Store:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.place: Place = Bucket(Address.parse(str(folder))) if is_uri(folder) else LocalFolder(durable(folder))
        self._verified: set[File] = set()
        self._names: dict[File, str] = {}
        self._uploads: Uploads | None = None

    def __reduce__(self) -> tuple[type[Store], tuple[Path | str]]:
        """Only where the folder is: no cache, no client and no secret."""
        folder = self.folder
        return Store, (folder.absolute() if isinstance(folder, Path) else folder,)

    @property
    def folder(self) -> Path | str:
        return self.place.address()

    def texts(self) -> list[str]:
        files = [file for file in self._listed("texts") if file.name != EMPTY]
        for file in set(files) - self._names.keys():
            self._names[file] = next(iter(self.read_file(file, ["text"])["text"].to_pylist()), "")
        return sorted(self._names[file] for file in files if file.name == f"{slug(self._names[file])}.parquet")

    def files(self, table: str, text: str) -> list[File]:
        """A text's files of a table. A copy that a sync tool made counts only in the tables that grow."""
        own = slug(text)
        return [file for file in self._listed(table, own) if table in ROW_KEYS or file.name == f"{own}.parquet"]

    def _listed(self, table: str, part: str = "") -> list[File]:
        """Those that pandas reads. An original comes before its copies."""
        files = self.place.listed(table, part)
        seen = (file for file in files if file.name.endswith(".parquet") and not file.name.startswith((".", "_")))
        return sorted(seen, key=lambda file: (len(file.name), file.name))

    def read_file(self, file: File, columns: Sequence[str] | None = None) -> pa.Table:
        content, address = self._content(file), str(self.place.address(file.path))
        if file not in self._verified:
            check_intact(content, address)
            self._verified.add(file)
        return decoded(file.folder, content, address, columns)

    def _content(self, file: File) -> bytes:
        try:
            return self.place.read(file)
        except FileNotFoundError:
            raise DamagedError(str(self.place.address(file.path)), "it was deleted while it was being read") from None

    def read(self, table: str, text: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A text's rows, each once however many files hold it."""
        columns = list(columns or SCHEMAS[table].names)
        needed = list(dict.fromkeys([*columns, *ROW_KEYS.get(table, ())]))
        parts = [new for _, _, new in self._new_rows(table, text, needed)]
        return pa.concat_tables(parts or [SCHEMAS[table].empty_table().replace_schema_metadata()]).select(columns)

    def _new_rows(self, table: str, text: str, columns: Sequence[str] | None) -> Iterator[tuple[File, int, pa.Table]]:
        """Each file, its number of rows, and those of them that no file before it holds."""
        seen: set[tuple[object, ...]] = set()
        for file in self.files(table, text):
            rows = self.read_file(file, columns)
            keys = list(zip(*(rows[column].to_pylist() for column in ROW_KEYS.get(table, ())), strict=True))
            yield file, len(rows), rows if seen.isdisjoint(keys) else rows.filter([key not in seen for key in keys])
            seen.update(keys)

    def replace(self, table: str, text: str, rows: pa.Table) -> None:
        """Write a table that has one file for each text."""
        self.place.write(f"{table}/{slug(text)}.parquet", encoded(table, rows))

    def remove(self, table: str, text: str) -> None:
        for file in self.files(table, text):
            self.place.delete(file)

    def append(self, text: str, files: JobFiles) -> None:
        """Add one job's rows to the tables that grow."""
        if self._uploads:
            self._uploads.append(text, files)
        else:
            self._write_jobs(text, [files])

    def later(self, text: str, write: Callable[[], None]) -> None:
        """Do any other writing of a plan."""
        if self._uploads:
            self._uploads.later(text, write)
        else:
            write()

    def _write_jobs(self, text: str, jobs: Sequence[JobFiles]) -> None:
        """The runs go last: their file commits that of the migrations."""
        name = f"{slug(text)}-{uuid.uuid4().hex[:JOB_DIGITS]}.parquet"
        for table in sorted({table for files in jobs for table in files}, key=lambda table: table == "runs"):
            self.place.write(f"{table}/{name}", merged(table, [files[table] for files in jobs if table in files]))

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """While this lasts, `append` and `later` return at once. At its end, also by Ctrl-C, the writing is done."""
        uploads = self._uploads = Uploads(self._write_jobs)
        try:
            yield
            uploads.flush()
        except BaseException:
            with self.place.hurried(), suppress(SweepError):  # the first error is the one to report
                uploads.flush()
            raise
        finally:
            self._uploads = None
            uploads.close()

    def drop_duplicates(self, text: str) -> None:
        """Of rows that a copy or a rival command has stored twice, leave one, so that pandas counts them once too."""
        for table, key in ROW_KEYS.items():
            if any(len(new) < count for _, count, new in self._new_rows(table, text, key)):
                for file, count, new in self._new_rows(table, text, None):
                    if not len(new):
                        self.place.delete(file)
                    elif len(new) < count:
                        self.place.write(file.path, encoded(table, new))

    def mark(self, subject: str, done: str, texts: Sequence[str]) -> None:
        """Note that something is done, and need not be done again while no file of these texts changes."""
        for old in self.place.listed(MARKS, slug(subject)):
            self.place.delete(old)
        self.place.write(f"{MARKS}/{self._mark(subject, done, texts)}", b"")

    def is_marked(self, subject: str, done: str, texts: Sequence[str]) -> bool:
        return bool(self.place.listed(MARKS, self._mark(subject, done, texts)))

    def _mark(self, subject: str, done: str, texts: Sequence[str]) -> str:
        files = [self.files(table, text) for text in texts for table in SCHEMAS]
        return f"{slug(subject)}-{hashlib.sha256(repr((done, files)).encode()).hexdigest()[:16]}"

    @contextmanager
    def claimed(self, texts: Collection[str], check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Be the only writer of these texts, in a folder of today's format, and clear what a killed one left.

        If `check` refuses, nothing has been changed.
        """
        outdated = self._outdated_tables()
        is_older = any(outdated.values())
        if is_older:
            with self.place.steady():
                check()  # before it gains even a lock
        names = {slug(text): text for text in [*texts, *(self.texts() if is_older else [])]}
        with ExitStack() as stack:
            try:
                stack.enter_context(self.place.claimed(names))
            except TakenError as taken:
                raise SweepError(
                    f"another command is writing {names[taken.name]} into {self.folder}; {taken.remedy}"
                ) from None
            stack.enter_context(self.place.steady())
            check()
            for table in outdated:
                self._upgrade(table)
            for text in texts:
                self._clear_leftovers(text)
            yield

    def _outdated_tables(self) -> dict[str, bool]:
        """Those that are missing or of an older format, and whether they have files. A newer format is refused."""
        for file in self._listed("texts")[-1:]:
            self._is_outdated(file)  # only to refuse a newer format
        outdated = {}
        for table in SCHEMAS:
            files = self._listed(table)
            empty = [file for file in files if file.name == EMPTY]  # it is written last, so it vouches for its table
            if not empty or self._is_outdated(empty[0]) is not False:
                outdated[table] = bool(files)
        return outdated

    def _is_outdated(self, file: File) -> bool | None:
        """None for a damaged file: whoever needs it will say so."""
        with suppress(DamagedError):
            return is_outdated(file.folder, self._content(file), str(self.place.address(file.path)))
        return None

    def _upgrade(self, table: str) -> None:
        """pandas sees only the columns of a table's first file, so every file must have them all."""
        for file in self._listed(table):
            if file.name != EMPTY and self._is_outdated(file):
                with suppress(DamagedError):
                    self.place.write(file.path, encoded(table, self.read_file(file)))
        self.place.write(f"{table}/{EMPTY}", encoded(table, SCHEMAS[table].empty_table()))

    def _clear_leftovers(self, text: str) -> None:
        """Half-written files, and files of migrations whose runs never followed."""
        own = slug(text)

        def job(file: File) -> str:
            return file.name.partition(f"{own}-")[2][:JOB_DIGITS]

        committed = set(map(job, self.files("runs", text)))
        drafts = [file for table in SCHEMAS for file in self.place.listed(table, f".{own}")]
        for file in [*drafts, *(file for file in self.files("migrations", text) if job(file) not in committed)]:
            self.place.delete(file)
