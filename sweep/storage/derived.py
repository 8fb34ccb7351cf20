"""The tables that follow from others. One that is out of date, lost or damaged is worked out again."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import pyarrow as pa

from sweep.settings import SPACE_MODES
from sweep.storage import catalog
from sweep.storage.parquet import DamagedError
from sweep.storage.run_index import Index, fetch
from sweep.storage.store import Store
from sweep.tables.schema import ORDER_TABLES, SCHEMAS

Tables = Mapping[str, pa.Table]

FROM_RUNS = ("selection", "optima")  # in the order of writing: `optima` vouches for both
FROM_CURVES = tuple(table for table in ORDER_TABLES if table != "orders")


def _is_readable(store: Store, table: str, text: str) -> bool:
    with suppress(DamagedError):
        store.read(table, text, ["text"])
        return bool(store.files(table, text))
    return False


def summarised_runs(store: Store, text: str) -> set[str]:
    """The ids of the runs that the stored `optima` came from."""
    if not _is_readable(store, "optima", text):
        return set()
    return {run for runs in store.read("optima", text, ["run_ids"])["run_ids"].to_pylist() for run in runs}


def rebuilt_optima(store: Store, text: str, runs: Index) -> Tables | None:
    """`optima` and `selection` from `runs`, or None where the stored ones are just that."""
    ids = {entry.run_id for entries in runs.values() for entry in entries}
    if summarised_runs(store, text) == ids and all(_is_readable(store, table, text) for table in FROM_RUNS):
        return None
    if not ids:
        return {table: SCHEMAS[table].empty_table() for table in FROM_RUNS}
    from sweep.tables import optimum_rows

    base = catalog.stored_corpus(store, text)
    corpora = {spaces: base.with_spaces(spaces) for spaces in {cell.spaces for cell in runs}}
    cells = (cell for cell in sorted(runs) if runs[cell])
    return optimum_rows.tables(
        (cell, corpora[cell.spaces], fetch(store, runs[cell], optimum_rows.COLUMNS)) for cell in cells
    )


def store_optima(store: Store, text: str, runs: Index) -> None:
    if tables := rebuilt_optima(store, text, runs):
        for table in FROM_RUNS:
            store.replace(table, text, tables[table])


def stored_curves(store: Store, text: str, spaces: str) -> pa.Table:
    return _of_mode(store.read("orders", text), spaces)


def order_tables_by_mode(store: Store, text: str) -> dict[str, Tables]:
    """For each space mode that has curves, its tables of Markov order and grammar depth."""
    curves = {spaces: rows for spaces in SPACE_MODES if len(rows := stored_curves(store, text, spaces))}
    if not curves or has_order_tables(store, text):
        tables = {table: store.read(table, text) for table in ORDER_TABLES} if curves else {}
        return {spaces: {table: _of_mode(rows, spaces) for table, rows in tables.items()} for spaces in curves}
    from sweep.tables import order_tables

    base = catalog.stored_corpus(store, text)
    return {spaces: order_tables.again(text, base.with_spaces(spaces), rows) for spaces, rows in curves.items()}


def has_order_tables(store: Store, text: str) -> bool:
    return all(_is_readable(store, table, text) for table in FROM_CURVES)


def store_order_tables(store: Store, text: str, changed: Mapping[str, Tables]) -> None:
    """Replace the rows of some space modes. A crash leaves the old curves or the new, and no table of the other."""
    modes = order_tables_by_mode(store, text) | dict(changed)
    for table in FROM_CURVES:
        store.remove(table, text)
    for table in ("orders", *FROM_CURVES):
        store.replace(table, text, joined([modes[spaces][table] for spaces in sorted(modes)], table))


def joined(parts: Sequence[pa.Table], table: str, columns: Sequence[str] | None = None) -> pa.Table:
    empty = SCHEMAS[table].empty_table().replace_schema_metadata()
    return pa.concat_tables(part.select(columns or empty.column_names) for part in [empty, *parts])


def _of_mode(rows: pa.Table, spaces: str) -> pa.Table:
    return rows.filter(pa.array([mode == spaces for mode in rows["spaces"].to_pylist()], pa.bool_()))
