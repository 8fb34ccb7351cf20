"""The tables derived from a text's runs: its distinct optima, and the choice of a state count."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from models.corpus import Corpus
from models.hmm import groups
from models.search.optima import cluster
from sweep.settings import GA
from sweep.tables.best import best_of_methods, recommended
from sweep.tables.runs import MODEL_COLUMNS, Cell, best_first, merits, to_models
from sweep.tables.schema import SCHEMAS

Row = dict[str, Any]
COPIED = ("run_id", "log_prob", "pair_score", "pair_score_r", "parameters", "bic", "aic")
COLUMNS = (*COPIED, "seed", "origin", "status", *MODEL_COLUMNS)


def tables(cells: Iterable[tuple[Cell, Corpus, pa.Table]]) -> dict[str, pa.Table]:
    """From the COLUMNS of each cell's runs."""
    parts, tops = [], {}
    for cell, corpus, rows in cells:
        optima = _optima(cell, rows, corpus.alphabet, corpus.sequences / len(corpus))
        parts.append(pa.Table.from_pylist(optima, SCHEMAS["optima"]))
        tops[cell] = optima[0] | {"optima": len(optima)}
    return {
        "optima": pa.concat_tables(parts),
        "selection": pa.Table.from_pylist(_selection(tops), SCHEMAS["selection"]),
    }


def _optima(cell: Cell, rows: pa.Table, alphabet: Sequence[str], opening: float) -> list[Row]:
    order, stored = best_first(rows, cell.on_pairs), to_models(rows)
    models, merit = [stored[at] for at in order], merits(rows, cell.on_pairs)[order]
    members: dict[int, list[int]] = defaultdict(list)
    for run, leader in enumerate(cluster(models, merit, opening).tolist()):
        members[leader].append(run)
    values = rows.select([*COPIED, "origin", "status"]).take(order).to_pydict()
    counts = [pair == ("random", "converged") for pair in zip(values["origin"], values["status"], strict=True)]
    # Islands copy each other, so how many of them agree says nothing.
    hits = {leader: None if cell.method == GA else sum(counts[run] for run in runs) for leader, runs in members.items()}
    unseen = list(hits.values()).count(1) / sum(counts) if cell.method != GA and any(counts) else None
    return [
        {
            **cell._asdict(),
            **{column: values[column][leader] for column in COPIED},
            "rank": rank,
            "run_ids": [values["run_id"][run] for run in runs],
            "gap": merit[0] - merit[leader],
            "hits": hits[leader],
            "unseen": unseen,
            "groups": [[alphabet[code] for code in group.tolist()] for group in groups(models[leader])],
        }
        for rank, (leader, runs) in enumerate(members.items(), 1)
    ]


def _selection(tops: Mapping[Cell, Row]) -> list[Row]:
    """From each cell's best optimum: one row for each state count, with BIC's choice in each space mode marked."""
    rivals: dict[tuple[str, int], list[Row]] = defaultdict(list)
    for cell, top in tops.items():
        rivals[cell.spaces, cell.states].append(top)
    rows = [best_of_methods(rivals[key]) for key in sorted(rivals)]
    chosen = {spaces: recommended(row for row in rows if row["spaces"] == spaces) for spaces, _ in rivals}
    return [row | {"selected": row is chosen[row["spaces"]]} for row in rows]
