"""Finding stored runs without holding their models in memory."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from sweep.storage.store import Store
from sweep.tables.best import rank_key
from sweep.tables.runs import Cell

INDEX_COLUMNS = (*Cell._fields, "run_id", "restart", "seed", "origin", "search", "version", "log_prob", "pair_score_r")


class Entry(NamedTuple):
    """A stored run, without its model."""

    run_id: str
    restart: int
    seed: int
    origin: str
    search: str | None
    version: str
    merit: float
    path: Path
    row: int

    def is_restart(self, restarts: int) -> bool:
        """Whether this is one of the first so many random restarts."""
        return self.origin == "random" and self.restart < restarts


Index = dict[Cell, list[Entry]]


def index(store: Store, text: str) -> Index:
    """Each cell's runs, best first. A run counts once, however many files hold it."""
    found: dict[Cell, dict[str, Entry]] = defaultdict(dict)
    for path in store.files("runs", text):
        columns = store.read_file(path, INDEX_COLUMNS).to_pydict()
        for row, values in enumerate(zip(*(columns[name] for name in INDEX_COLUMNS), strict=True)):
            cell, (*who, log_prob, pair_score) = Cell(*values[:4]), values[4:]
            entry = Entry._make([*who, -pair_score if cell.on_pairs else log_prob, path, row])
            found[cell][entry.run_id] = entry
    return {
        cell: sorted(entries.values(), key=lambda entry: rank_key(entry.merit, entry.seed, entry.run_id))
        for cell, entries in found.items()
    }


def fetch(store: Store, entries: Sequence[Entry], columns: Sequence[str] | None = None) -> pa.Table:
    """The entries' rows, in no particular order."""
    rows = defaultdict(list)
    for entry in entries:
        rows[entry.path].append(entry.row)
    files = ((store.read_file(path, columns), places) for path, places in rows.items())
    return pa.concat_tables(file if len(file) == len(places) else file.take(sorted(places)) for file, places in files)
