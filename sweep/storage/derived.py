"""The tables that follow from others. One that is out of date, lost or damaged is worked out again."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import pyarrow as pa

from models.search.methods import BAUM_WELCH
from sweep.settings import SPACE_MODES
from sweep.storage import catalog
from sweep.storage.parquet import DamagedError
from sweep.storage.run_index import Index, fetch, restarts_in
from sweep.storage.store import Store
from sweep.tables import held_out
from sweep.tables.best import FITTED, comparable
from sweep.tables.runs import Cell
from sweep.tables.schema import ORDER_TABLES, SCHEMAS, Row

if TYPE_CHECKING:
    from sweep.tables.optimum_rows import CellOptima

Tables = Mapping[str, pa.Table]
Known = Mapping[Cell, "CellOptima"]

FROM_RUNS = ("selection", "optima")  # in the order of writing: `optima` vouches for both
FROM_FOLDS = ("held_out", "selection")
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
    return set(_run_ids(store.read("optima", text, ["run_ids"])))


def _run_ids(optima: pa.Table) -> list[str]:
    return optima["run_ids"].combine_chunks().flatten().to_pylist()


def rebuilt_optima(store: Store, text: str, runs: Index, known: Known | None = None) -> Tables | None:
    """`optima` and `selection` from `runs`, or None where the stored ones are just that.

    `known` may hold some cells' optima already. They are used if they came from just these runs.
    """
    ids = {entry.run_id for entries in runs.values() for entry in entries}
    if summarised_runs(store, text) == ids and all(_is_readable(store, table, text) for table in FROM_RUNS):
        return None
    if not ids:
        return {table: SCHEMAS[table].empty_table() for table in FROM_RUNS}
    from sweep.tables import optimum_rows

    base = catalog.stored_corpus(store, text)
    corpora = {spaces: base.with_spaces(spaces) for spaces in {cell.spaces for cell in runs}}

    def of_cell(cell: Cell) -> CellOptima:
        found = (known or {}).get(cell)
        if found and sorted(_run_ids(found.rows)) == sorted(entry.run_id for entry in runs[cell]):
            return found
        return optimum_rows.of_cell(cell, corpora[cell.spaces], fetch(store, runs[cell], optimum_rows.COLUMNS))

    return optimum_rows.tables({cell: of_cell(cell) for cell in sorted(runs) if runs[cell]})


def choices(store: Store, text: str, runs: Index, rebuilt: Tables | None) -> Tables:
    """`held_out` and `selection` as the folds now stand. `rebuilt` is what `rebuilt_optima` gave."""
    scored = held_out_rows(store, text, runs)
    selection = rebuilt["selection"] if rebuilt else store.read("selection", text)
    counted = [
        row | {"restarts": restarts_in(runs.get(Cell._make(map(row.get, Cell._fields)), ()))}
        for row in selection.to_pylist()
    ]
    rows = {"held_out": scored, "selection": held_out.recommending(counted, scored)}
    return {table: pa.Table.from_pylist(rows[table], SCHEMAS[table].remove_metadata()) for table in FROM_FOLDS}


def held_out_rows(store: Store, text: str, runs: Iterable[Cell]) -> list[Row]:
    """Scores compare only within one number of folds: that of the latest sweep which had any, on the same symbols."""
    asked = [request.settings for request in catalog.stored_requests(store, text) if request.settings.folds]
    folds = {comparable(spaces): settings.folds for settings in asked for spaces in settings.spaces}
    stored, fitted = store.read("folds", text).to_pylist(), held_out.hidden_candidates(runs)
    swept, rows = {spaces for settings in asked for spaces in settings.spaces}, []
    for modes, count in sorted(folds.items()):
        scores = held_out.gathered((row for row in stored if row["spaces"] in modes), count)
        first = next(spaces for spaces in modes if spaces in swept)
        chains = {each._replace(spaces=first): own for each, own in scores.items() if each.kind not in FITTED}
        probes = [
            each
            for each in scores
            if each.is_probe and each._replace(spaces=modes[0], method=BAUM_WELCH.name) not in fitted
        ]
        rows += held_out.compared(chains | {each: scores[each] for each in [*fitted, *probes] if each in scores})
    trees = store.read("trees", text, ["spaces", "depth"]).to_pylist() if _is_readable(store, "trees", text) else []
    depths = {(tree["spaces"], "tree"): tree["depth"] for tree in trees}  # that of the whole text, not of some fold
    return [row | {"text": text, "size": depths.get((row["spaces"], row["kind"]), row["size"])} for row in rows]


def store_summaries(store: Store, text: str, runs: Index, known: Known | None = None) -> None:
    """Write those of the tables from runs and folds that are out of date."""
    rebuilt = rebuilt_optima(store, text, runs, known)
    for table, rows in choices(store, text, runs, rebuilt).items():
        if not _is_readable(store, table, text) or store.read(table, text) != rows:
            store.replace(table, text, rows)
    if rebuilt:
        store.replace("optima", text, rebuilt["optima"])


def stored_curves(store: Store, text: str, spaces: str) -> pa.Table:
    return _of_mode(store.read("orders", text), spaces)


def order_tables_by_mode(store: Store, text: str) -> dict[str, Tables]:
    """For each space mode that has curves, its tables of Markov order and grammar depth."""
    curves = {spaces: rows for spaces in SPACE_MODES if len(rows := stored_curves(store, text, spaces))}
    if not curves:
        return {}
    if has_order_tables(store, text):
        tables = {table: store.read(table, text) for table in ORDER_TABLES}
        return {spaces: {table: _of_mode(rows, spaces) for table, rows in tables.items()} for spaces in curves}
    from sweep.tables import order_tables

    base = catalog.stored_corpus(store, text)
    kept = [table for table in ["markov_scores"] if _is_readable(store, table, text)]  # as its release scored them
    return {
        spaces: order_tables.again(text, base.with_spaces(spaces), rows)
        | {table: _of_mode(store.read(table, text), spaces) for table in kept}
        for spaces, rows in curves.items()
    }


def has_order_tables(store: Store, text: str) -> bool:
    """A grammar of format version 1 lacks the expected counts, and so is out of date."""
    readable = all(_is_readable(store, table, text) for table in FROM_CURVES)
    return readable and not store.read("grammars", text, ["expected"])["expected"].null_count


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
