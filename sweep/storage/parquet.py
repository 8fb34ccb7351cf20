"""Rows as the bytes of a Parquet file that carries its format version and a checksum, and back."""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from models.errors import SweepError
from sweep.storage.upgrades import is_current, upgraded
from sweep.tables.schema import SCHEMAS, VERSION_KEY
from sweep.version import check_version

# Parquet's own checksums leave out page headers and the footer, where one flipped bit can change values or rename a
# column. Ours is of all the other bytes of the file.
CHECKSUM_KEY, CHECKSUM_MARK, CHECKSUM_DIGITS = "hmmsweep_checksum", b"crc32:", 8
CHECKSUM = re.compile(CHECKSUM_KEY.encode() + b".." + CHECKSUM_MARK + b"(.{8})", re.DOTALL)


class DamagedError(SweepError):
    def __init__(self, address: str, cause: object) -> None:
        super().__init__(f"{address} is damaged ({cause}); delete it, and the command that made it will make it again")


def encoded(table: str, rows: pa.Table) -> bytes:
    """A Parquet file of `rows`, with the table's own schema."""
    schema, file = SCHEMAS[table], pa.BufferOutputStream()
    leaves = dict(map(_leaf, schema.names, schema.types))
    repetitive = [path for path, kind in leaves.items() if not pa.types.is_floating(kind)]
    with pq.ParquetWriter(file, schema, compression="zstd", use_dictionary=repetitive) as writer:
        writer.write_table(rows.select(schema.names).cast(schema))
        writer.add_key_value_metadata({CHECKSUM_KEY: CHECKSUM_MARK + b"0" * CHECKSUM_DIGITS})
    content = bytearray(file.getvalue())
    digits = _checksum_place(content)
    assert digits
    content[digits] = _checksum(content, digits)
    return bytes(content)


def merged(table: str, files: Sequence[bytes]) -> bytes:
    """One file with the rows of several that we have just encoded."""
    if len(files) == 1:
        return files[0]
    return encoded(table, pa.concat_tables(decoded(table, file, "a job's file") for file in files))


def decoded(table: str, content: bytes, address: str, columns: Sequence[str] | None = None) -> pa.Table:
    """The rows of a file of any format up to this one, with the table's present schema."""
    with _opened(content, address) as (file, version):
        if is_current(table, file.schema_arrow.names, version):
            rows = file.read(columns, use_threads=False)
        else:
            rows = upgraded(table, file, columns)
    return (rows if columns is None else rows.select(columns)).replace_schema_metadata()


def is_outdated(table: str, content: bytes, address: str) -> bool:
    with _opened(content, address) as (file, version):
        return not is_current(table, file.schema_arrow.names, version)


@contextmanager
def _opened(content: bytes, address: str) -> Iterator[tuple[pq.ParquetFile, int]]:
    """A file, and its format version."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content), pre_buffer=False)
        version = (file.schema_arrow.metadata or {}).get(VERSION_KEY, b"").decode()
        check_version(version, address)
        yield file, int(version)
    except (OSError, UnicodeError, pa.ArrowException) as error:
        raise DamagedError(address, str(error).splitlines()[0]) from None


def check_intact(content: bytes, address: str) -> None:
    if digits := _checksum_place(content):
        is_intact = content[digits] == _checksum(content, digits)
    else:
        with _opened(content, address) as (_, version):
            is_intact = version == 1  # which had no checksum
    if not is_intact:
        raise DamagedError(address, "its checksum is wrong")


def _checksum_place(content: bytes | bytearray) -> slice | None:
    found = CHECKSUM.match(content, max(content.rfind(CHECKSUM_KEY.encode()), 0))
    return slice(*found.span(1)) if found else None


def _checksum(content: bytes | bytearray, digits: slice) -> bytes:
    view = memoryview(content)
    return b"%08x" % zlib.crc32(view[digits.stop :], zlib.crc32(view[: digits.start]))


def _leaf(path: str, kind: pa.DataType) -> tuple[str, pa.DataType]:
    """Parquet's name for a column's values, and their type."""
    return _leaf(f"{path}.list.element", kind.value_type) if pa.types.is_list(kind) else (path, kind)
