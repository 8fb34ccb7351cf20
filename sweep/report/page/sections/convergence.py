"""How runs reached their optima: the histories of restarts, and the islands with their migrations."""

from collections.abc import Mapping, Sequence

import numpy as np

from models.search.methods import GA
from sweep.report.names import ModelSize
from sweep.report.page.blocks import Dataset, Figure, columns_of, thinned
from sweep.report.page.charts import search
from sweep.report.page.study import Study
from sweep.report.page.style import without_noise
from sweep.storage.run_index import Entry, restarts_in
from sweep.tables.runs import Cell

HISTORIES, ISLANDS, STEPS, MIGRATIONS = 12, 50, 24, 200  # the most that are drawn


class Histories:
    """Those that are drawn, with each file read once for all state counts."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.drawn = {cell: _drawn_runs(cell, entries) for cell, entries in study.runs.items()}
        entries = (entry for runs in self.drawn.values() for entry in runs.values())
        self.histories = {run: row["history"] for run, row in study.read(entries, ["run_id", "history"]).items()}
        self.migrations = study.results.table("migrations", study.text)
        self.senders = {name: self.migrations[name].to_numpy() for name in ("spaces", "states", "source")}

    def figures(self, size: ModelSize) -> list[Figure]:
        cells = self.study.cells(size)
        restarted = [cell for cell in cells if not cell.traits.islands]
        islands = [self._islands(size, cell) for cell in cells if cell.traits.islands and self.drawn[cell]]
        return [self._restarts(size, restarted), *islands] if restarted else islands

    def _curves(self, cell: Cell, column: str) -> Dataset:
        rows = []
        for turn, (number, entry) in reversed(list(enumerate(self.drawn[cell].items()))):  # the best is drawn last
            history = self.histories[entry.run_id]
            steps = thinned(range(len(history)), STEPS) if cell.traits.islands else _log_spaced(len(history))
            for step in steps:
                rows.append(
                    {column: number, "step": step, "score": without_noise(history[step]), "best": int(turn == 0)}
                )
        return columns_of(rows)

    def _restarts(self, size: ModelSize, cells: Sequence[Cell]) -> Figure:
        data = {cell.method: self._curves(cell, "rank") for cell in cells}
        caption = (
            f"Up to {HISTORIES} random starts, evenly by rank, with the best of them in colour. "
            "Iteration 0 follows any first fit to a sample of the symbols, and long histories are thinned."
        )
        title = f"How runs converged at {size.phrase}"
        return Figure(f"histories-{size.key}", caption, search.histories(tuple(data)), data, title=title)

    def _islands(self, size: ModelSize, cell: Cell) -> Figure:
        islands, senders = self.drawn[cell], self.senders
        of_size = (senders["spaces"] == size.spaces) & (senders["states"] == size.states)
        rows = self.migrations.filter(of_size & np.isin(senders["source"], list(islands))).to_pylist()
        epochs = max((row["epoch"] for row in rows), default=-1) + 2  # none follows the last epoch
        migrations = []
        for row in thinned(rows, MIGRATIONS):
            generations = (len(self.histories[islands[row["source"]].run_id]) - 1) // epochs
            point = {"step": (row["epoch"] + 1) * generations, "score": without_noise(row["pair_score"])}
            migrations.append({name: row[name] for name in ("epoch", "source", "target", "accepted")} | point)
        caption = (
            "The genetic search runs on islands, which now and then send their best model to the next. "
            "Each line is an island's best score, with the winner in colour."
        )
        total = restarts_in(self.study.runs[cell])
        if len(islands) < total or len(migrations) < of_size.sum():
            caption += f" Only {len(islands)} of {total:,} islands"
            caption += f" and {len(migrations)} of {of_size.sum():,} migrations are drawn."
        data = {GA.name: self._curves(cell, "island"), "migrations": columns_of(migrations)}
        return Figure(f"islands-{size.key}", caption, search.islands(), data, title=f"The islands at {size.phrase}")


def _drawn_runs(cell: Cell, entries: Sequence[Entry]) -> Mapping[int, Entry]:
    """Some of the random starts, best first: by their island, or else by their rank."""
    ranked = [(rank, entry) for rank, entry in enumerate(entries, 1) if entry.origin == "random"]
    if cell.traits.islands:
        return {entry.restart: entry for _, entry in thinned(ranked, ISLANDS)}
    return dict(thinned(ranked, HISTORIES))


def _log_spaced(count: int) -> list[int]:
    steps = np.geomspace(1, count, STEPS).round().astype(int) - 1 if count > STEPS else np.arange(count)
    return np.unique(steps).tolist()
