"""Rows of the `runs` table: who a run is, and its model as columns and back."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from models import scores
from models.arrays import Floats
from models.corpus import Corpus
from models.fits import Fit
from models.hmm import Hmm
from sweep.settings import BAUM_WELCH
from sweep.tables.best import rank_key
from sweep.tables.schema import SCHEMAS
from sweep.version import code_version

MODEL_COLUMNS = ("start", "transition", "emission", "shares", "leaving")
SEED_BITS = 53  # so that a seed survives a reader that holds JSON's numbers as floats


class Cell(NamedTuple):
    """The runs that compete with each other."""

    text: str
    spaces: str
    method: str
    states: int

    @property
    def on_pairs(self) -> bool:
        return self.method != BAUM_WELCH


class Lineage(NamedTuple):
    run_id: str
    restart: int
    seed: int
    origin: str = "random"
    parent: str | None = None
    move: str | None = None
    search: str | None = None

    def child(self, cell: Cell, origin: str, move: str, search: str | None = None, variant: int = 0) -> "Lineage":
        run_id = name(self.run_id, cell, move, search, variant)
        return Lineage(run_id, self.restart, self.seed, origin, self.run_id, move, search)


class Run(NamedTuple):
    """What planning needs to know of a stored run."""

    cell: Cell
    lineage: Lineage
    merit: float
    model: Hmm


def name(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()


def seed_of(*parts: object) -> int:
    return int(name(*parts), 16) >> (64 - SEED_BITS)


def random_lineage(cell: Cell, restart: int, seed: int) -> Lineage:
    """The seed leaves out the text's name, so that renaming a text changes no result."""
    return Lineage(name(cell, restart, seed), restart, seed_of(cell[1:], restart, seed))


def merits(rows: pa.Table, on_pairs: bool) -> Floats:
    """Each run's own objective, signed so that higher is better."""
    return -rows["pair_score_r"].to_numpy() if on_pairs else rows["log_prob"].to_numpy()


def best_first(rows: pa.Table, on_pairs: bool) -> list[int]:
    """The places of one cell's rows, best first."""
    keys = list(map(rank_key, merits(rows, on_pairs).tolist(), rows["seed"].to_pylist(), rows["run_id"].to_pylist()))
    return sorted(range(len(rows)), key=keys.__getitem__)


def _nested(stack: Floats) -> pa.Array:
    """An array of shape (rows, ...) as a column of lists."""
    column = pa.array(stack.ravel())
    for length in reversed(stack.shape[1:]):
        column = pa.ListArray.from_arrays(np.arange(0, len(column) + 1, length, dtype=np.int32), column)
    return column


def to_rows(
    cell: Cell, corpus: Corpus, lineages: Sequence[Lineage], fits: Sequence[Fit], log_probs: Sequence[float],
    seconds: float, node: str,
) -> pa.Table:  # fmt: skip
    """`seconds` is for all of the fits, which shared the lanes. It is divided by their iterations."""
    models, count = [fit.model for fit in fits], len(fits)
    parameters = scores.free_parameters(cell.states, corpus, cell.on_pairs)
    bic, aic = zip(*(scores.criteria(log_prob, parameters, len(corpus)) for log_prob in log_probs), strict=True)
    steps = np.array([len(fit.history) for fit in fits])
    same = cell._asdict() | {"parameters": parameters, "node": node, "version": code_version()}
    columns = {
        **{column: [value] * count for column, value in same.items()},
        **dict(zip(Lineage._fields, zip(*lineages, strict=True), strict=True)),
        **{column: _nested(np.array([getattr(model, column) for model in models])) for column in MODEL_COLUMNS},
        "log_prob": log_probs,
        "pair_score": [scores.pair_score(model, corpus.pairs) for model in models],
        "pair_score_r": [scores.pair_score_r(model.membership, corpus.pairs) for model in models],
        "bic": bic,
        "aic": aic,
        "iterations": steps - 1,
        "status": ["converged" if fit.converged else "limit" for fit in fits],
        "history": [fit.history for fit in fits],
        "seconds": seconds * steps / steps.sum(),
        "alphabet": pa.repeat(pa.scalar(corpus.alphabet), count),
    }
    return pa.table(columns, SCHEMAS["runs"])


def to_models(rows: pa.Table) -> list[Hmm]:
    """The models of rows from one cell, as views of the rows' own memory."""

    def stacked(column: pa.ListArray) -> Floats:
        values = column.flatten()
        if pa.types.is_list(values.type):
            return values.flatten().to_numpy().reshape(len(column), len(column[0]), -1)
        return values.to_numpy().reshape(len(column), -1)

    batches = [batch for batch in rows.select(MODEL_COLUMNS).to_batches() if len(batch)]
    return [Hmm(*parts) for batch in batches for parts in zip(*map(stacked, batch.columns), strict=True)]


def to_runs(cell: Cell, rows: pa.Table) -> list[Run]:
    lineages = [Lineage(**row) for row in rows.select(Lineage._fields).to_pylist()]
    parts = zip(lineages, merits(rows, cell.on_pairs).tolist(), to_models(rows), strict=True)
    return [Run(cell, *part) for part in parts]
