"""Parquet files, through pyarrow."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from models.errors import SweepError
from sweep import limits
from sweep.readers.column_checks import rows_in_a_glance
from sweep.readers.in_memory import FIRST_ROWS, columns_stream
from sweep.readers.loading import check_size
from sweep.readers.reading import Reading
from sweep.readers.stream import GAP, Cells, Stream, in_one_line
from sweep.readers.table_columns import choose_columns, numbered

PANDAS_INDEX = re.compile(r"^__index_level_\d+__$")  # its name for an index that has none
SHORT_CELL = 200  # bytes; longer ones are neither keys nor times


def is_parquet(data: bytes, suffix: str) -> bool:
    return data.startswith(b"PAR1") and (data.endswith(b"PAR1") or suffix == ".parquet")


def read_parquet(data: bytes, reading: Reading) -> Stream:
    with _arrow_errors():
        file = _opened(data)
        names = [PANDAS_INDEX.sub("", name.strip()) for name in file.schema_arrow.names]
    names = numbered(len(names)) if reading.no_header else names
    choice = choose_columns(names, reading, lambda: _first_rows(file))
    used = sorted(choice.used)
    with _arrow_errors():
        frame = _frame(file, used)
    columns = {at: frame.iloc[:, place] for place, at in enumerate(used)}
    stream = columns_stream(columns, choice, reading, partial(_first_cells, file), None)
    return stream._replace(numeric=False)  # as the same table in a CSV


@contextmanager
def _arrow_errors() -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except SweepError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise SweepError(f"this Parquet file cannot be read ({in_one_line(error)}); write it again") from None


def _opened(data: bytes) -> Any:
    """Strings are read as dictionaries, in which a repeat takes no room."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(pa.BufferReader(data))
    columns = list(range(metadata.num_columns))
    return pq.ParquetFile(
        pa.BufferReader(data), metadata=metadata, read_dictionary=columns, page_checksum_verification=True
    )


def _frame(file: Any, used: list[int]) -> Any:
    """These columns, if each cell is one value and all of them fit the limit."""
    import pandas as pd
    import pyarrow as pa

    schema, rows = file.schema_arrow, file.metadata.num_rows
    fields = [schema.field(at) for at in used]
    if nested := [field.name for field in fields if field.type.num_fields]:
        raise SweepError(f"the column {nested[0]} holds lists or records; save a row for each symbol")
    check_size(rows * len(used), "unpacked, ")
    _check_unpacked_size(file, [field.name for field in fields])
    table = file.read([field.name for field in fields])
    table.validate(full=True)
    if table.num_rows != rows:
        raise ValueError(f"it should have {rows:,} rows, and has {table.num_rows:,}")
    # Beside a null, NumPy's integers would become floats, which round large ones.
    exact = {field.type: pd.ArrowDtype(field.type) for field in fields if pa.types.is_integer(field.type)}
    return table.to_pandas(ignore_metadata=True, types_mapper=exact.get)


def _row_groups(file: Any) -> list[Any]:
    return [file.metadata.row_group(at) for at in range(file.num_row_groups)]


def _unpacked_size(file: Any) -> int:
    return sum(group.total_byte_size for group in _row_groups(file))


def _check_unpacked_size(file: Any, names: list[str]) -> None:
    """Only a file past the limit is asked about its columns: pyarrow aborts if that part of the footer is damaged."""
    if _unpacked_size(file) > limits.FILE_BYTES:
        columns = [at for at in range(file.metadata.num_columns) if file.schema.column(at).path in names]
        sizes = (group.column(at).total_uncompressed_size for group in _row_groups(file) for at in columns)
        check_size(sum(sizes), "unpacked, ")


def _first_rows(file: Any) -> list[list[str]]:
    columns = [_first_cells(file, at).spelled()[:FIRST_ROWS] for at in range(len(file.schema_arrow))]
    return [list(row) for row in zip_longest(*columns, fillvalue="")]


def _first_cells(file: Any, at: int) -> Cells:
    """For advice and checks alone, so a column that may be large, or cannot be read, has none."""
    import pyarrow as pa
    import pyarrow.compute as pc

    schema, rows = file.schema_arrow, file.metadata.num_rows
    are_short = _unpacked_size(file) <= SHORT_CELL * len(schema) * (rows + 1)
    if pa.types.is_primitive(schema.field(at).type) or are_short:
        with suppress(SweepError, StopIteration, IndexError), _arrow_errors():
            batch = next(file.iter_batches(rows_in_a_glance(len(schema)), columns=[schema.field(at).name]))
            cells = batch.column(0).dictionary_encode()
            names = pc.utf8_slice_codeunits(cells.dictionary.cast("string"), 0, SHORT_CELL).fill_null("").to_pylist()
            return Cells(names, cells.indices.cast("int32").fill_null(GAP).to_numpy()).renamed(names)
    return Cells([], np.empty(0, np.int32))
