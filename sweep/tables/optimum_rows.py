"""The tables derived from a text's runs: its distinct optima, and the choice of a state count."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa

from models.corpus import Corpus
from models.hmm import groups
from models.search.optima import cluster
from sweep.tables.best import best_of_methods, lowest_bic
from sweep.tables.runs import MODEL_COLUMNS, Cell, merits, ranks, to_models
from sweep.tables.schema import SCHEMAS, Row

COPIED = ("run_id", "log_prob", "pair_score", "pair_score_r", "parameters", "bic", "aic")
COLUMNS = (*COPIED, "seed", "origin", "status", "penalty", "entries", *MODEL_COLUMNS)


class CellOptima(NamedTuple):
    rows: pa.Table  # of `optima`
    top: Row  # the best, with all that `selection` says of it


def of_cell(cell: Cell, corpus: Corpus, runs: pa.Table) -> CellOptima:
    """From the COLUMNS of a cell's runs."""
    found = list(optima(cell, corpus, runs))
    return CellOptima(pa.Table.from_pylist(found, SCHEMAS["optima"]), found[0] | {"optima": len(found)})


def tables(cells: Mapping[Cell, CellOptima]) -> dict[str, pa.Table]:
    selection = _selection({cell: own.top for cell, own in cells.items()})
    return {
        "optima": pa.concat_tables(own.rows for own in cells.values()),
        "selection": pa.Table.from_pylist(selection, SCHEMAS["selection"]),
    }


def optima(cell: Cell, corpus: Corpus, rows: pa.Table) -> Iterator[Row]:
    """The distinct optima of one cell's runs, best first."""
    order = sorted(range(len(rows)), key=ranks(cell, rows).__getitem__)
    stored, merit = to_models(rows), merits(cell, rows)[order]
    models, overall = [stored[at] for at in order], to_models(rows.select(MODEL_COLUMNS))
    members: dict[int, list[int]] = defaultdict(list)
    for run, leader in enumerate(cluster(models, merit, corpus.sequences / len(corpus)).tolist()):
        members[leader].append(run)
    values = rows.select([*COPIED, "origin", "status"]).take(order).to_pydict()
    endings = list(zip(values["origin"], values["status"], strict=True))
    is_trial = [ending == ("random", "converged") for ending in endings]
    hits = {leader: sum(is_trial[run] for run in runs) for leader, runs in members.items()}
    any_stopped = any(origin == "random" and status != "limit" for origin, status in endings)
    unseen = list(hits.values()).count(1) / max(sum(is_trial), 1) if any_stopped else None
    names = corpus.factors.names
    for rank, (leader, runs) in enumerate(members.items(), 1):
        yield {
            **cell._asdict(),
            **{column: values[column][leader] for column in COPIED},
            "rank": rank,
            "run_ids": [values["run_id"][run] for run in runs],
            "gap": merit[0] - merit[leader],
            "hits": None if cell.traits.islands else hits[leader],
            "unseen": None if cell.traits.islands else unseen,
            "groups": [[names[code] for code in group.tolist()] for group in groups(overall[order[leader]])],
        }


def _selection(tops: Mapping[Cell, Row]) -> list[Row]:
    """From each cell's best optimum: a row for each context and count, with BIC's choice in each space mode."""
    rivals: dict[tuple[str, int, int], list[Row]] = defaultdict(list)
    for cell, top in tops.items():
        rivals[cell.spaces, cell.context, cell.states].append(top)
    rows = [best_of_methods(rivals[key]) for key in sorted(rivals)]
    chosen = {spaces: lowest_bic(row for row in rows if row["spaces"] == spaces) for spaces, *_ in rivals}
    return [row | {"selected": row is chosen[row["spaces"]]} for row in rows]
