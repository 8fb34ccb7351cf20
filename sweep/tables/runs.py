"""Rows of the `runs` table: who a run is, and its model as columns and back."""

import hashlib
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from models import scores
from models.arrays import Floats
from models.corpus import Corpus
from models.fits import Fit
from models.hmm import Hmm, has_alike_states
from models.search.methods import METHODS, Method
from sweep.tables.best import Rank
from sweep.tables.schema import SCHEMAS
from sweep.version import code_version

if TYPE_CHECKING:
    from models.emissions.coding import Coding

MODEL_COLUMNS = ("start", "transition", "emission", "shares", "leaving")
SCORE_COLUMNS = (*dict.fromkeys(method.objective.column for method in METHODS.values()), "penalty")
SEED_BITS = 53  # so that a seed survives a reader that holds JSON's numbers as floats


class Cell(NamedTuple):
    """The runs that compete with each other."""

    text: str
    spaces: str
    method: str
    states: int
    context: int = 0

    @property
    def key(self) -> tuple[object, ...]:
        """What ids and seeds hash. Without a context it is what older releases hashed, so their sweeps resume."""
        return self if self.context else self[:-1]

    @property
    def traits(self) -> Method:
        return METHODS[self.method]


class Lineage(NamedTuple):
    run_id: str
    restart: int
    seed: int
    origin: str = "random"
    parent: str | None = None
    move: str | None = None
    search: str | None = None

    def child(self, cell: Cell, origin: str, move: str, search: str | None = None, variant: int = 0) -> Lineage:
        run_id = name(self.run_id, cell.key, move, search, variant)
        return Lineage(run_id, self.restart, self.seed, origin, self.run_id, move, search)


class Run(NamedTuple):
    """What planning needs to know of a stored run."""

    cell: Cell
    lineage: Lineage
    merit: float
    model: Hmm

    @property
    def rank(self) -> Rank:
        return Rank(-self.merit, self.lineage.seed, self.lineage.run_id)


class Outcome(NamedTuple):
    """What one job fitted."""

    lineages: Sequence[Lineage]
    fits: Sequence[Fit]
    log_probs: Sequence[float]
    parameters: int
    seconds: float  # for all of the fits, which shared the lanes. It is divided by their iterations
    node: str
    names: tuple[str, ...] | None = None  # of the states
    coding: Coding | None = None  # None is the plain one


def name(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()


def seed_of(*parts: object) -> int:
    return int(name(*parts), 16) >> (64 - SEED_BITS)


def random_lineage(cell: Cell, restart: int, seed: int) -> Lineage:
    """The seed leaves out the text's name, so that renaming a text changes no result."""
    return Lineage(name(cell.key, restart, seed), restart, seed_of(cell.key[1:], restart, seed))


def merits(cell: Cell, rows: pa.Table) -> Floats:
    """Each run's own objective, signed so that higher is better."""
    objective = cell.traits.objective
    return objective.sign * rows[objective.column].to_numpy() - rows["penalty"].to_numpy()


def ranks(cell: Cell, rows: pa.Table) -> list[Rank]:
    return list(map(Rank, (-merits(cell, rows)).tolist(), rows["seed"].to_pylist(), rows["run_id"].to_pylist()))


def _nested(stack: Floats) -> pa.Array:
    """An array of shape (rows, ...) as a column of lists."""
    column = pa.array(stack.ravel())
    for length in reversed(stack.shape[1:]):
        column = pa.ListArray.from_arrays(np.arange(0, len(column) + 1, length, dtype=np.int32), column)
    return column


def _status(fit: Fit) -> str:
    if not fit.converged:
        return "limit"
    return "alike" if has_alike_states(fit.model) else "converged"


def model_columns(models: Sequence[Hmm]) -> dict[str, pa.Array]:
    return {column: _nested(np.array([getattr(model, column) for model in models])) for column in MODEL_COLUMNS}


def _plain_columns(models: Sequence[Hmm], corpus: Corpus) -> dict[str, Any]:
    return model_columns(models) | {
        "entries": [None] * len(models),
        "penalty": [0.0] * len(models),
        "pair_score": [scores.pair_score(model, corpus.pairs) for model in models],
        "pair_score_r": [scores.pair_score_r(model.membership, corpus.pairs) for model in models],
    }


def _coded_columns(models: Sequence[Hmm], tokens: Corpus, coding: Coding) -> dict[str, Any]:
    """The pair scores are those of a plain model alone."""
    return model_columns(list(map(coding.overall, models))) | {
        "entries": _nested(np.array([model.emission for model in models], np.float32)),
        "penalty": [tokens.factors.penalty(model.emission) / tokens.observed for model in models],
        **dict.fromkeys(("pair_score", "pair_score_r"), pa.nulls(len(models), pa.float64())),
    }


def to_rows(cell: Cell, corpus: Corpus, outcome: Outcome) -> pa.Table:
    lineages, fits, log_probs, parameters, seconds, node, names, coding = outcome
    models, count = [fit.model for fit in fits], len(fits)
    bic, aic = zip(*(scores.criteria(log_prob, parameters, corpus.observed) for log_prob in log_probs), strict=True)
    steps = np.array([len(fit.history) for fit in fits])
    same = cell._asdict() | {"parameters": parameters, "node": node, "names": names, "version": code_version()}
    columns = {
        **{column: [value] * count for column, value in same.items()},
        **dict(zip(Lineage._fields, zip(*lineages, strict=True), strict=True)),
        **(_coded_columns(models, corpus, coding) if coding else _plain_columns(models, corpus)),
        "log_prob": log_probs,
        "bic": bic,
        "aic": aic,
        "iterations": steps - 1,
        "status": list(map(_status, fits)),
        "history": [fit.history for fit in fits],
        "seconds": seconds * steps / steps.sum(),
        "alphabet": pa.repeat(pa.scalar(coding.alphabet if coding else corpus.alphabet), count),
        "channels": [(coding and coding.channels) or None] * count,
    }
    return pa.table(columns, SCHEMAS["runs"])


def to_models(rows: pa.Table) -> list[Hmm]:
    """The models of rows from one cell, as views of the rows' own memory. With `entries`, as they were fitted."""

    def stacked(column: pa.ListArray) -> Floats:
        values = column.flatten()
        if pa.types.is_list(values.type):
            return np.asarray(values.flatten(), np.float64).reshape(len(column), len(column[0]), -1)
        return values.to_numpy().reshape(len(column), -1)

    is_coded = "entries" in rows.column_names and not rows["entries"].null_count
    columns = ["entries" if column == "emission" and is_coded else column for column in MODEL_COLUMNS]
    batches = [batch for batch in rows.select(columns).to_batches() if len(batch)]
    return [Hmm(*parts) for batch in batches for parts in zip(*map(stacked, batch.columns), strict=True)]


def to_runs(cell: Cell, rows: pa.Table) -> list[Run]:
    lineages = [Lineage(**row) for row in rows.select(Lineage._fields).to_pylist()]
    parts = zip(lineages, merits(cell, rows).tolist(), to_models(rows), strict=True)
    return [Run(cell, *part) for part in parts]
