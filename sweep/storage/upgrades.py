"""Rows of an older format, as this version would have written them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from models.corpus import Corpus
from models.order.entropy import Entropies, entropies
from sweep.readers.reading import Reading
from sweep.settings import Settings
from sweep.tables.schema import SCHEMAS
from sweep.version import FORMAT_VERSION


def _entropy(name: str, alphabet: list[str], codes: list[int], bounds: list[int]) -> float | None:
    return getattr(entropies(Corpus(tuple(alphabet), np.array(codes, np.int32), np.array(bounds))), name)


# What a column holds in the rows from before it was added: one value, or one that follows from other columns. A setting
# that is in neither had its default, and any other column is null.
EARLIER: dict[tuple[str, str], Any] = {
    ("runs", "version"): "0.1.0",
    ("runs", "penalty"): 0.0,
    ("requests", "folds"): 0,
    ("folds", "dealing"): 0,
    **{(table, "context"): 0 for table, schema in SCHEMAS.items() if pa.field("context", pa.int64()) in list(schema)},
}
DERIVED: dict[tuple[str, str], tuple[list[str], Callable[..., Any]]] = {
    ("runs", "leaving"): (["shares"], lambda shares: shares),
    ("selection", "recommended"): (["selected"], lambda selected: selected),
    ("intervals", "unit"): (["resampled"], lambda resampled: "sequence" if resampled else None),
    ("tests", "order"): (["against"], lambda against: 1 if against == "chain" else None),
    ("tests", "unit"): (["blocks"], lambda blocks: {True: "block", False: "sequence"}.get(blocks)),
    **{("texts", name): (["alphabet", "codes", "bounds"], partial(_entropy, name)) for name in Entropies._fields},
    ("tests", "alone"): (["blocks"], lambda blocks: blocks),
}


def is_current(table: str, columns: list[str], version: int) -> bool:
    return version == FORMAT_VERSION and columns == SCHEMAS[table].names


def upgraded(table: str, file: pq.ParquetFile, columns: Sequence[str] | None) -> pa.Table:
    """Some columns of an older file, or all, as the table's present schema has them."""
    wanted, present = columns or SCHEMAS[table].names, file.schema_arrow.names
    rows = file.read([name for name in wanted if name in present], use_threads=False)
    found = {name: rows[name] if name in present else _earlier(table, name, file) for name in wanted}
    if "reading" in found:
        readings = (Reading.stored(json.loads(each)) for each in rows["reading"].to_pylist())
        found["reading"] = pa.array([json.dumps(asdict(reading)) for reading in readings], pa.string())
    return pa.table(found)


def _earlier(table: str, column: str, file: pq.ParquetFile) -> pa.Array:
    kind = SCHEMAS[table].field(column).type
    if (table, column) in DERIVED:
        sources, derive = DERIVED[table, column]
        return pa.array(list(map(derive, *file.read(sources, use_threads=False).to_pydict().values())), kind)
    default = getattr(Settings(), column) if table == "requests" else None
    return pa.array([EARLIER.get((table, column), default)] * file.metadata.num_rows, kind)
