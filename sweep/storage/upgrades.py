"""Rows of an older format, as this version would have written them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.corpus import Corpus
from models.order.entropy import Entropies, entropies
from sweep.readers.reading import Reading
from sweep.settings import Settings
from sweep.tables.schema import SCHEMAS
from sweep.version import FORMAT_VERSION

# What a column holds in the rows from before it was added. A setting that is not here had its default, and any other
# column is null.
EARLIER_VALUES: dict[tuple[str, str], Callable[[pa.Table], Any]] = {
    ("runs", "version"): lambda rows: ["0.1.0"] * len(rows),
    ("runs", "leaving"): lambda rows: rows["shares"],
    ("requests", "folds"): lambda rows: [0] * len(rows),
    ("selection", "recommended"): lambda rows: rows["selected"],
    ("intervals", "unit"): lambda rows: ["sequence" if each else None for each in rows["resampled"].to_pylist()],
    ("tests", "order"): lambda rows: [1 if each == "chain" else None for each in rows["against"].to_pylist()],
    ("tests", "unit"): lambda rows: pc.if_else(rows["blocks"], "block", "sequence"),
    ("tests", "alone"): lambda rows: rows["blocks"],
}


def is_current(table: str, columns: list[str], version: int) -> bool:
    return version == FORMAT_VERSION and columns == SCHEMAS[table].names


def upgraded(table: str, rows: pa.Table, wanted: Sequence[str] | None = None) -> pa.Table:
    """All the columns of an older file, with the table's present schema. Only those `wanted` need be worked out."""
    schema = SCHEMAS[table]
    columns = {name: rows[name] if name in rows.column_names else _earlier(table, name, rows) for name in schema.names}
    if table == "texts":
        readings = (Reading.stored(json.loads(each)) for each in rows["reading"].to_pylist())
        columns["reading"] = [json.dumps(asdict(reading)) for reading in readings]
        if set(Entropies._fields) & set(wanted or schema.names) - set(rows.column_names):
            found = [entropies(_corpus(rows.slice(at, 1))) for at in range(len(rows))]
            columns |= {name: [getattr(own, name) for own in found] for name in Entropies._fields}
    return pa.table(columns, schema)


def _corpus(row: pa.Table) -> Corpus:
    codes, bounds = (np.array(row[column][0].values) for column in ("codes", "bounds"))
    return Corpus(tuple(row["alphabet"][0].as_py()), codes, bounds)


def _earlier(table: str, column: str, rows: pa.Table) -> Any:
    if (table, column) in EARLIER_VALUES:
        return EARLIER_VALUES[table, column](rows)
    return [getattr(Settings(), column) if table == "requests" else None] * len(rows)
