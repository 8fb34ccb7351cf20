"""A job's rows, ready to store. The actor encodes them, since a driver that did could feed only a hundred cores."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from models.search.optima import leaders
from sweep.storage.parquet import encoded
from sweep.tables.best import Rank
from sweep.tables.runs import MODEL_COLUMNS, SCORE_COLUMNS, Cell, Lineage, Run, ranks, to_runs

RUN_COLUMNS = (*Lineage._fields, *SCORE_COLUMNS, *MODEL_COLUMNS, "entries")
SHORTLIST, WITNESSES = 8, 3


class Batch(NamedTuple):
    cell: Cell
    files: dict[str, bytes]  # a Parquet file for each table
    shortlist: list[Run]
    origins: Counter[str]
    log_prob: float  # the best

    @classmethod
    def of(cls, cell: Cell, rows: pa.Table, migrations: pa.Table | None = None) -> Batch:
        return cls(
            cell,
            {table: encoded(table, own) for table, own in (("runs", rows), ("migrations", migrations)) if own},
            to_runs(cell, rows.select(RUN_COLUMNS).take(shortlisted(cell, ranks(cell, rows)))),
            Counter(rows["origin"].to_pylist()),
            float(rows["log_prob"].to_numpy().max()),
        )


def shortlisted(cell: Cell, ranked: Sequence[Rank]) -> list[int]:
    """The places of the very best runs, which show whether they agree, and of the best in the top few bands of merit.

    Shortlisting shortlists gives the shortlist of the whole, so the result does not depend on how runs were batched.
    """
    bands: dict[int, int] = {}
    order = sorted(range(len(ranked)), key=ranked.__getitem__)
    for place in order:
        bands.setdefault(math.floor(ranked[place].loss / cell.traits.objective.resolution), place)
        if len(bands) == SHORTLIST:
            break
    return list(dict.fromkeys([*order[:WITNESSES], *bands.values()]))


def shortlist(runs: Iterable[Run]) -> list[Run]:
    """Of runs from one cell, the few that can become parents, best first."""
    runs = list(runs)
    return [runs[place] for place in shortlisted(runs[0].cell, [run.rank for run in runs])] if runs else []


def best_distinct(runs: Sequence[Run], count: int, coarseness: float = 1) -> list[Run]:
    resolution = coarseness * runs[0].cell.traits.objective.resolution
    return [runs[place] for place in leaders([run.merit for run in runs], count, resolution)]
