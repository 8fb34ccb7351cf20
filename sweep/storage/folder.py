"""A results folder, as tables and models."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from models.constraints import Constraint, Language
from models.corpus import Corpus
from models.errors import SweepError
from models.search.methods import METHODS
from sweep import limits
from sweep.checks import Names, choice, whole
from sweep.settings import SPACE_MODES
from sweep.storage import catalog, derived, keys
from sweep.storage.model import Model
from sweep.storage.run_index import Index, fetch, index
from sweep.storage.status import Status, status
from sweep.storage.store import Store
from sweep.tables import held_out
from sweep.tables.best import best_of_methods, comparable, lowest_bic, recommended
from sweep.tables.runs import Cell
from sweep.tables.schema import SCHEMAS, Row

NEAREST_NAMES = 5


class _Snapshot(NamedTuple):
    """What follows from one set of a text's files of runs."""

    runs: Index
    rebuilt: derived.Tables | None


class StoredResults:
    """Reads the folder afresh at each use, so it can follow a sweep that is still running."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._snapshots: dict[str, _Snapshot] = {}
        if not self.texts:
            raise SweepError(f"{self.folder} holds no results; run sweep or order with --out {self.folder}")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_snapshots": {}}

    @property
    def folder(self) -> Path | str:
        return self.store.folder

    @property
    def texts(self) -> list[str]:
        return self.store.texts()

    def named(self, texts: Names | None) -> list[str]:
        """These texts, if the folder has them. None is all of them."""
        stored = self.texts
        wanted = [texts] if isinstance(texts, str) else list(dict.fromkeys(texts or ()))
        if unknown := [text for text in wanted if text not in stored]:
            nearest = difflib.get_close_matches(str(unknown[0]), stored, NEAREST_NAMES, cutoff=0)
            choices = ", ".join(nearest) + (f" or another of its {len(stored):,}" if len(stored) > len(nearest) else "")
            raise SweepError(f"{self.folder} has no text named {unknown[0]}; give --text one of {choices}")
        return wanted or stored

    def table(self, table: str, text: str | None = None, columns: Sequence[str] | None = None) -> pa.Table:
        """Any table, for one text or for all. A derived one that is out of date or lost is worked out afresh."""
        table = choice("the table", table, tuple(SCHEMAS))
        texts = [text] if text else self.texts
        if table == "languages":
            requests = (request for name in texts for request in catalog.stored_requests(self.store, name))
            texts = sorted({keys.language_name(request.settings) for request in requests})
        return derived.joined([self._rows(table, name, columns) for name in texts], table, columns)

    def _rows(self, table: str, text: str, columns: Sequence[str] | None) -> pa.Table:
        if table in derived.FROM_FOLDS:
            runs, rebuilt = self._snapshot(text)
            return derived.choices(self.store, text, runs, rebuilt)[table]
        if table in derived.FROM_RUNS and (rebuilt := self._snapshot(text).rebuilt):
            return rebuilt[table]
        if table in derived.FROM_CURVES:
            return derived.joined([tables[table] for tables in self.order_tables(text).values()], table)
        if table == "intervals":  # without those of a model that a later sweep has beaten
            best = self._rows("selection", text, ["run_id"])["run_id"]
            rows = self.store.read(table, text)
            return rows.filter(pc.is_in(rows["run_id"], best.combine_chunks()))
        return self.store.read(table, text, columns)

    def _snapshot(self, text: str) -> _Snapshot:
        runs = index(self.store, text)
        if text not in self._snapshots or self._snapshots[text].runs is not runs:
            self._snapshots[text] = _Snapshot(runs, derived.rebuilt_optima(self.store, text, runs))
        return self._snapshots[text]

    def index(self, text: str) -> Index:
        return self._snapshot(text).runs

    def corpus(self, text: str, spaces: str = "symbol") -> Corpus:
        return catalog.stored_corpus(self.store, text).with_spaces(spaces)

    def constraint(self, text: str) -> Constraint:
        """The structure or the language that all of a text's models keep to."""
        return catalog.stored_constraint(self.store, text)

    def order_tables(self, text: str) -> dict[str, derived.Tables]:
        """For each space mode, its tables of Markov order and grammar depth."""
        return derived.order_tables_by_mode(self.store, text)

    def status(self, text: str) -> Status:
        return status(self.store, text, self.index(text))

    def missing(self, text: str) -> list[str]:
        """What the latest sweep of `text` still lacks, and what the folder has lost, in words."""
        return self.status(text).missing

    def best(
        self,
        states: int | None = None,
        *,
        text: str | None = None,
        method: str | None = None,
        spaces: str | None = None,
        context: int | None = None,
        run: str | None = None,
    ) -> Model:
        """The best stored model of those that match: by the pair score for `ga` and `descent`, else by `log_prob`.

        Without `states`, the state count is the recommended one among those that match, and so is the context.
        """
        states = None if states is None else whole("--states", states, 1, limits.STATES)
        context = None if context is None else whole("--context", context, 0, limits.CONTEXT)
        method = method and choice("--method", method, METHODS)
        spaces = spaces and choice("--spaces", spaces, SPACE_MODES)
        stored = {cell: entries for name in self.texts for cell, entries in self.index(name).items()}
        if run:
            stored = {cell: [each] for cell, entries in stored.items() for each in entries if each.run_id == run}
            if not stored:
                raise SweepError(f"{self.folder} has no run {run}; take a run_id from its runs or optima")
        cells = _narrowed(list(stored), Cell._make([text, spaces, method, states, context]), self.folder)
        tops = [stored[cell][0] for cell in cells]
        rivals = defaultdict(list)
        for row in fetch(self.store, tops, ["run_id", *Cell._fields, "log_prob", "bic"]).to_pylist():
            rivals[row["spaces"], row["context"], row["states"]].append(row)
        winner = self._chosen_among(list(map(best_of_methods, rivals.values())))
        [row] = fetch(self.store, [top for top in tops if top.run_id == winner["run_id"]]).to_pylist()
        return self._model(row)

    def _chosen_among(self, tops: Sequence[Row]) -> Row:
        """The recommended one; or else, where the choice was narrowed, that by the same rule among what is left."""
        if len({(top["context"], top["states"]) for top in tops}) == 1:
            return best_of_methods(tops)
        text, sizes = tops[0]["text"], {(top["spaces"], top["context"], top["states"]): top for top in tops}
        selection = [row for row in self.table("selection", text).to_pylist() if _size(row) in sizes]
        if any(row["recommended"] for row in selection):
            return sizes[_size(recommended(selection))]
        cells = [cell for cell in self.index(text) if _size(cell._asdict()) in sizes]
        scored = derived.held_out_rows(self.store, text, cells)
        rows = [row for row in held_out.recommending(selection, scored) if row["held_out"] is not None]
        return sizes[_size(recommended(rows))] if len(rows) == len(sizes) else lowest_bic(tops)

    def models(self, text: str, run_ids: Collection[str]) -> dict[str, Model]:
        """Some stored runs of a text, by id."""
        entries = [entry for cell in self.index(text).values() for entry in cell if entry.run_id in run_ids]
        rows = fetch(self.store, entries).to_pylist() if entries else []
        return {row["run_id"]: self._model(row) for row in rows}

    def _model(self, row: Mapping[str, Any]) -> Model:
        text = row["text"]
        contexts = catalog.stored_contexts(self.store, text, row["spaces"], row["context"]) if row["context"] else None
        model = Model.from_row(row, catalog.stored_reading(self.store, text), contexts)
        is_cipher = model.names and isinstance(self.constraint(text), Language)
        return keys.with_key(model, self._key(text, model)) if is_cipher else model

    def _key(self, text: str, model: Model) -> dict[str, Any]:
        if stored := keys.stored_keys(self.store, text).get(model.spaces):
            return stored
        from sweep.storage.pair_keys import pair_key

        cipher = self.corpus(text, model.spaces)
        return keys.spelled(cipher, model.names or (), pair_key(model.hmm, cipher))


def _size(row: Mapping[str, Any]) -> tuple[str, int, int]:
    return row["spaces"], row["context"], row["states"]


def _narrowed(cells: list[Cell], wanted: Cell, folder: Path | str) -> list[Cell]:
    """The cells that match `wanted` where it is not None. What remains must be comparable."""
    if not cells:
        raise SweepError(f"{folder} holds no fitted models; run sweep first")
    for field, value in wanted._asdict().items():
        there = sorted({getattr(cell, field) for cell in cells})
        listed = ", ".join(map(str, there))
        if value is not None and value not in there:
            raise SweepError(f"{folder} has no such model with --{field} {value}; it has {listed}")
        cells = [cell for cell in cells if value in (None, getattr(cell, field))]
        several_texts = field == "text" and len(there) > 1
        other_symbols = field == "spaces" and len(set(map(comparable, there))) > 1
        if value is None and (several_texts or other_symbols):
            held = "several texts" if several_texts else "models that cannot be compared"
            raise SweepError(f"{folder} holds {held}; choose --{field} from {listed}")
    return cells
