"""Local optima: where the runs ended, and how they got there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from models.search.methods import GA, METHODS
from sweep.report.findings import Row
from sweep.report.page.blocks import Block, Columns, Figure, Groups, Note, Table, columns_of, evenly
from sweep.report.page.charts import search
from sweep.report.page.sections.answer import mode_prefix
from sweep.report.page.sections.best_model import groups_of, owners
from sweep.report.page.study import Fits, Size, Study
from sweep.report.page.style import METHOD_NAMES, number
from sweep.storage.run_index import Entry
from sweep.tables.runs import Cell
from sweep.wording import counted

RUN_POINTS = 3000  # in one method's panel
OPTIMA, HISTORIES, ISLANDS, STEPS, MIGRATIONS = 150, 12, 50, 24, 200
GOLDEN = 0.618034  # multiples of it spread evenly, with no random numbers


def overview(study: Study) -> list[Block]:
    return [*(_runs(study, spaces) for spaces in study.modes), _table(study)]


def _objective(cell: Cell, entry: Entry) -> float:
    return cell.traits.objective.sign * entry.merit


def _runs(study: Study, spaces: str) -> Figure:
    sizes, rows, total = study.sizes(spaces), defaultdict(list), 0
    for cell in (cell for size in sizes for cell in study.cells(size)):
        entries = study.runs[cell]
        total += len(entries)
        for turn, at in enumerate(evenly(len(entries), max(RUN_POINTS // len(sizes), 2))):
            entry, offset = entries[at], round(0.6 * ((turn * GOLDEN + 0.5) % 1 - 0.5), 2)
            who = {"states": cell.states, "origin": entry.origin, "run_id": entry.run_id}
            rows[cell.method].append(who | {"score": _objective(cell, entry), "offset": offset})
    drawn = [row["origin"] for each in rows.values() for row in each]
    caption = (
        f"{mode_prefix(spaces, len(study.modes))}Every run's score, spread sideways. Runs at one optimum lie level."
    )
    if len(drawn) < total:
        caption += f" Only {len(drawn):,} of {total:,} runs are drawn, evenly by rank, with each best and worst."
    methods = tuple(method for method in METHOD_NAMES if method in rows)
    chart = search.runs(methods, tuple(origin for origin in search.ORIGINS if origin in drawn))
    rare_on_top = {method: sorted(rows[method], key=lambda row: row["origin"] != "random") for method in methods}
    return Figure(f"runs-{spaces}", caption, chart, {method: columns_of(own) for method, own in rare_on_top.items()})


def _table(study: Study) -> Table:
    methods = [method for method in METHOD_NAMES if any(cell.method == method for cell in study.optima)]
    rows = []
    for size in study.selection:
        cells = {cell.method: cell for cell in study.cells(size)}
        rows.append([size.label, *(value for method in methods for value in _counts(study, cells.get(method), method))])
    headings = [_headings(method) for method in methods]
    caption = (
        "Hits are the converged random restarts that reached the best optimum. Unseen is the estimated chance that one "
        "more restart finds a new optimum. Islands copy each other, so ga has neither."
    )
    spans = [("", 1), *((METHOD_NAMES[method], len(own)) for method, own in zip(methods, headings, strict=True))]
    return Table(caption, ["states", *(name for own in headings for name in own)], rows, spans)


def _headings(method: str) -> list[str]:
    return ["runs", "optima", "gap to next", *([] if METHODS[method].islands else ["hits", "unseen"])]


def _counts(study: Study, cell: Cell | None, method: str) -> list[str]:
    if cell is None:
        return [number(None, "")] * len(_headings(method))
    best, *others = study.optima[cell]
    values = len(study.runs[cell]), 1 + len(others), others[0]["gap"] if others else None, best["hits"], best["unseen"]
    return list(map(number, values, (",", ",", ".6f", ",", ".0%")))[: len(_headings(method))]


class Search:
    """The histories and migrations that are drawn, each file read once for all state counts."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.drawn = {cell: _followed(cell, entries) for cell, entries in study.runs.items()}
        entries = (entry for followed in self.drawn.values() for entry in followed.values())
        self.histories = {run: row["history"] for run, row in study.read(entries, ["run_id", "history"]).items()}
        self.migrations = study.results.table("migrations", study.text)
        self._sent = {name: self.migrations[name].to_numpy() for name in ("spaces", "states", "source")}

    def blocks(self, fits: Fits) -> list[Block]:
        cells = self.study.cells(fits.size)
        restarted = [cell for cell in cells if not cell.traits.islands]
        found: list[Block] = [Note(f"At {fits.size.phrase}", "heading")]
        found += [self._hits(fits.size, restarted)] if restarted else []
        found += [block for cell in cells for block in _runner_up(fits, cell, self.study.optima[cell])]
        found += [self._histories(fits.size, restarted)] if restarted else []
        return found + [self._islands(fits.size, cell) for cell in cells if cell.traits.islands and self.drawn[cell]]

    def _hits(self, size: Size, cells: Sequence[Cell]) -> Figure:
        data = {
            cell.method: columns_of(
                [
                    {name: row[name] for name in ("rank", "gap", "hits", "run_id")}
                    | {"score": row[cell.traits.objective.column]}
                    for row in self.study.optima[cell][:OPTIMA]
                ]
            )
            for cell in cells
        }
        caption = (
            "How many random restarts reached each optimum. The ring is the best. One with no hits was reached only "
            "by refinement, from the pair fit, or by runs that stopped at the limit."
        )
        if any(len(self.study.optima[cell]) > OPTIMA for cell in cells):
            caption += f" Only the best {OPTIMA} optima are drawn."
        return Figure(f"hits-{size.key}", caption, search.hits(tuple(data)), data)

    def _curves(self, cell: Cell, name: str) -> Columns:
        rows = []
        for turn, (who, entry) in enumerate(self.drawn[cell].items()):
            history = self.histories[entry.run_id]
            steps = evenly(len(history), STEPS) if cell.traits.islands else _log_spaced(len(history))
            rows += [
                {name: who, "step": step, "score": _settled(history[step]), "best": int(not turn)} for step in steps
            ]
        return columns_of(rows)

    def _histories(self, size: Size, cells: Sequence[Cell]) -> Figure:
        data = {cell.method: self._curves(cell, "rank") for cell in cells}
        caption = (
            f"How runs converged: up to {HISTORIES} random starts, evenly by rank, with the best of them in colour. "
            "Iteration 0 follows any warm start, and long histories are thinned."
        )
        return Figure(f"histories-{size.key}", caption, search.histories(tuple(data)), data)

    def _islands(self, size: Size, cell: Cell) -> Figure:
        islands, sent = self.drawn[cell], self._sent
        own = (sent["spaces"] == size.spaces) & (sent["states"] == size.states)
        rows = self.migrations.filter(own & np.isin(sent["source"], list(islands))).to_pylist()
        epochs = max((row["epoch"] for row in rows), default=-1) + 2
        moves = []
        for row in map(rows.__getitem__, evenly(len(rows), MIGRATIONS)):
            generations = (len(self.histories[islands[row["source"]].run_id]) - 1) // epochs
            kept = {name: row[name] for name in ("epoch", "source", "target", "accepted")}
            moves.append(kept | {"step": (row["epoch"] + 1) * generations, "score": _settled(row["pair_score"])})
        total = sum(entry.origin == "random" for entry in self.study.runs[cell])
        caption = (
            "Each island's best score, with the winner in colour. Between epochs each sends its best R to the next."
        )
        if len(islands) < total or len(moves) < own.sum():
            caption += (
                f" Only {len(islands)} of {total:,} islands and {len(moves)} of {own.sum():,} migrations are drawn."
            )
        data = {GA.name: self._curves(cell, "island"), "migrations": columns_of(moves)}
        return Figure(f"islands-{size.key}", caption, search.islands(), data)


def _followed(cell: Cell, entries: Sequence[Entry]) -> Mapping[int, Entry]:
    """The runs whose progress is drawn, best first: by island for ga, and otherwise by rank."""
    ranked = [(rank, entry) for rank, entry in enumerate(entries, 1) if entry.origin == "random"]
    if cell.traits.islands:
        return {ranked[at][1].restart: ranked[at][1] for at in evenly(len(ranked), ISLANDS)}
    return dict(ranked[at] for at in evenly(len(ranked), HISTORIES))


def _settled(score: float) -> float:
    """Without the noise of float32, which would fill the axis where all runs agree."""
    return round(score, 6) + 0.0


def _log_spaced(count: int) -> list[int]:
    steps = np.geomspace(1, count, STEPS).round().astype(int) - 1 if count > STEPS else np.arange(count)
    return np.unique(steps).tolist()


def _runner_up(fits: Fits, cell: Cell, optima: Sequence[Row]) -> list[Block]:
    from models.search.optima import distance

    name, corpus = METHOD_NAMES[cell.method], fits.corpus
    name = name[0].upper() + name[1:]
    if cell.method not in fits.runner_up:
        return [Note(f"{name}: every run ended at one optimum, so there is no runner-up.")]
    best, second = fits.best[cell.method], fits.runner_up[cell.method]
    moved = int((owners(best) != owners(second)).sum())
    gap = _settled(optima[1]["gap"])
    opening = (
        f"{name}: the runner-up {f'is {gap:.6f} behind' if gap else 'ties'} in "
        f"{cell.traits.objective.title}, and explains "
        f"{distance(best, second, corpus.sequences / len(corpus)):.1%} of the text differently."
    )
    if not moved:
        return [Note(f"{opening} Its groups are the same: only the probabilities differ.")]
    columns = {"best": groups_of(best, corpus, second), "runner-up": groups_of(second, corpus, best)}
    return [Groups(f"{opening} It moves {counted(moved, 'symbol')} (outlined) to another state.", columns)]
