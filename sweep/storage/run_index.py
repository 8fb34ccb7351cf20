"""Finding stored runs without holding their models in memory."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from sweep.storage.places import File
from sweep.storage.store import Store
from sweep.tables.best import Rank
from sweep.tables.runs import SCORE_COLUMNS, Cell

IDENTITY_COLUMNS = (
    "run_id",
    "restart",
    "seed",
    "origin",
    "search",
    "version",
)


class Entry(NamedTuple):
    """A stored run, without its model."""

    run_id: str
    restart: int
    seed: int
    origin: str
    search: str | None
    version: str
    merit: float
    file: File
    row: int

    @property
    def rank(self) -> Rank:
        return Rank(-self.merit, self.seed, self.run_id)

    def is_restart(self, restarts: int) -> bool:
        """Whether this is one of the first so many random restarts."""
        return self.origin == "random" and self.restart < restarts


Index = dict[Cell, list[Entry]]


def restarts_in(entries: Sequence[Entry]) -> int:
    return sum(entry.origin == "random" for entry in entries)


def index(store: Store, text: str) -> Index:
    """Each cell's runs, best first. A run counts once, however many files hold it."""
    found: dict[Cell, dict[str, Entry]] = defaultdict(dict)
    for file in store.files("runs", text):
        rows = store.read_file(file, [*Cell._fields, *IDENTITY_COLUMNS, *SCORE_COLUMNS]).to_pydict()
        cells = map(Cell, *(rows[name] for name in Cell._fields))
        identities = zip(*(rows[name] for name in IDENTITY_COLUMNS), strict=True)
        for row, (cell, identity) in enumerate(zip(cells, identities, strict=True)):
            objective = cell.traits.objective
            entry = Entry._make([*identity, objective.sign * rows[objective.column][row], file, row])
            found[cell].setdefault(entry.run_id, entry)
    return {cell: sorted(entries.values(), key=lambda entry: entry.rank) for cell, entries in found.items()}


def fetch(store: Store, entries: Sequence[Entry], columns: Sequence[str] | None = None) -> pa.Table:
    """The entries' rows, in no particular order."""
    rows = defaultdict(list)
    for entry in entries:
        rows[entry.file].append(entry.row)
    parts = ((store.read_file(file, columns), places) for file, places in rows.items())
    return pa.concat_tables(part if len(part) == len(places) else part.take(sorted(places)) for part, places in parts)
