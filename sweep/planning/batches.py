"""A job's rows, ready to store. The actor encodes them, since a driver that did could feed only a hundred cores."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from models.arrays import Floats
from models.search.races import leaders
from sweep.storage.parquet import encoded
from sweep.tables.runs import MODEL_COLUMNS, Cell, Lineage, Run, merits, to_runs

RUN_COLUMNS = (*Lineage._fields, "log_prob", "pair_score_r", *MODEL_COLUMNS)
SHORTLIST = 8


class Batch(NamedTuple):
    cell: Cell
    runs: bytes  # a Parquet file
    migrations: bytes | None
    shortlist: list[Run]
    origins: Counter[str]
    log_prob: float  # the best


def sealed(cell: Cell, rows: pa.Table, migrations: pa.Table | None = None) -> Batch:
    places = shortlisted(cell, merits(rows, cell.on_pairs), rows["seed"].to_numpy())
    files = encoded("runs", rows), encoded("migrations", migrations) if migrations else None
    best, origins = to_runs(cell, rows.select(RUN_COLUMNS).take(places)), Counter(rows["origin"].to_pylist())
    return Batch(cell, *files, best, origins, float(rows["log_prob"].to_numpy().max()))


def distinct_gap(cell: Cell) -> float:
    """Planning takes runs whose merits are closer than this for one optimum."""
    return 1e-5 if cell.on_pairs else 5e-5


def shortlisted(cell: Cell, merit: Sequence[float] | Floats, seeds: Sequence[int]) -> list[int]:
    """The places of the best run in each of the top few bands of merit.

    Shortlisting shortlists gives the shortlist of the whole, so the result does not depend on how runs were batched.
    """
    order = np.lexsort((np.asarray(seeds), np.negative(merit)))
    _, firsts = np.unique(np.floor(np.negative(merit)[order] / distinct_gap(cell)), return_index=True)
    return order[firsts[:SHORTLIST]].tolist()


def shortlist(runs: Iterable[Run]) -> list[Run]:
    """Of runs from one cell, the few that can become parents, best first."""
    runs = list(runs)
    places = shortlisted(runs[0].cell, [run.merit for run in runs], [run.lineage.seed for run in runs]) if runs else []
    return [runs[place] for place in places]


def best_distinct(runs: Sequence[Run], count: int) -> list[Run]:
    return [runs[place] for place in leaders([run.merit for run in runs], count, distinct_gap(runs[0].cell))]
