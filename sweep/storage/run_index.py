"""Finding stored runs without holding their models in memory."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, repeat
from operator import attrgetter
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa

from models.search.methods import METHODS
from sweep.storage.places import File
from sweep.storage.store import Store
from sweep.tables.best import Rank
from sweep.tables.runs import SCORE_COLUMNS, Cell

IDENTITY_COLUMNS = ("run_id", "restart", "seed", "origin", "search", "version")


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


type Index = dict[Cell, list[Entry]]


def restarts_in(entries: Sequence[Entry]) -> int:
    return sum(entry.origin == "random" for entry in entries)


_latest: WeakKeyDictionary[Store, dict[str, tuple[list[File], Index]]] = WeakKeyDictionary()


def index(store: Store, text: str) -> Index:
    """Each cell's runs, best first. It is the same object for as long as the text's files are the same."""
    files, latest = store.files("runs", text), _latest.setdefault(store, {})
    if text not in latest or latest[text][0] != files:
        latest[text] = files, _indexed(store, files)
    return latest[text][1]


def _indexed(store: Store, files: Sequence[File]) -> Index:
    """A run counts once, however many files hold it."""
    found: dict[tuple[Any, ...], dict[str, Entry]] = defaultdict(dict)
    for file in files:
        values = store.read_file(file, [*Cell._fields, *IDENTITY_COLUMNS, *SCORE_COLUMNS]).to_pydict()
        objectives = [METHODS[method].objective for method in values["method"]]
        merits = [each.sign * values[each.column][row] - values["penalty"][row] for row, each in enumerate(objectives)]
        entries = map(Entry, *(values[name] for name in IDENTITY_COLUMNS), merits, repeat(file), count())
        for cell, entry in zip(zip(*(values[name] for name in Cell._fields), strict=True), entries, strict=True):
            found[cell].setdefault(entry.run_id, entry)
    return {Cell(*cell): sorted(entries.values(), key=attrgetter("rank")) for cell, entries in found.items()}


def fetch(store: Store, entries: Sequence[Entry], columns: Sequence[str] | None = None) -> pa.Table:
    """The entries' rows, in no particular order."""
    rows = defaultdict(list)
    for entry in entries:
        rows[entry.file].append(entry.row)
    parts = ((store.read_file(file, columns), places) for file, places in rows.items())
    return pa.concat_tables(part if len(part) == len(places) else part.take(sorted(places)) for part, places in parts)
