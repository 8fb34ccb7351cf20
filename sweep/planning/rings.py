"""A ring of genetic islands: epochs as jobs, with migration between them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from models.corpus import Corpus
from models.fits import Budget, Fit, Stopping
from models.hmm import as_membership, from_membership
from models.search.genetic import Island, evolve, migrate
from sweep.planning.batches import Batch, sealed
from sweep.planning.jobs import finished_rows
from sweep.planning.schedule import Task, run_here
from sweep.tables.runs import Cell, Lineage, random_lineage
from sweep.tables.schema import SCHEMAS

URGENT = 1000  # above every fit's priority: epochs are short, and other jobs wait for them


class RingResult(NamedTuple):
    rows: pa.Table
    migrations: pa.Table


@dataclass(frozen=True)
class Ring:
    """As a job, a whole ring on one actor. `spread` gives the same result from many actors."""

    cell: Cell
    stopping: Stopping
    budget: Budget
    restarts: Sequence[int]
    seed: int
    priority: float = URGENT

    @property
    def source(self) -> tuple[str, str]:
        return self.cell.text, self.cell.spaces

    def run(self, corpus: Corpus, node: str) -> Batch:
        return run_here(self.spread(len(self.restarts)), corpus, node)

    def rows(self, corpus: Corpus, node: str) -> pa.Table:
        return run_here(self._epochs(len(self.restarts)), corpus, node).rows

    def spread(self, arc: int) -> Task[Batch]:
        """The ring as jobs of `arc` islands each."""
        return sealed(self.cell, *(yield from self._epochs(arc)))

    def _epochs(self, arc: int) -> Task[RingResult]:
        lineages = [random_lineage(self.cell, restart, self.seed) for restart in self.restarts]
        arcs = [slice(first, first + arc) for first in range(0, len(lineages), arc)]
        islands, seconds = [Island(lineage.seed) for lineage in lineages], [0.0] * len(arcs)
        migrations = [SCHEMAS["migrations"].empty_table()]
        for epoch in range(self.budget.epochs):
            parts = zip(arcs, seconds, strict=True)
            results = yield [Epoch(self, epoch, lineages[part], islands[part], spent) for part, spent in parts]
            if epoch == self.budget.epochs - 1:
                break
            islands, seconds = [island for part, _ in results for island in part], [spent for _, spent in results]
            if len(islands) > 1:
                sent = [island.best.score for island in islands]
                islands, accepted = migrate(islands, self.budget.population)
                migrations.append(self._migrations(epoch, sent, accepted))
        return RingResult(pa.concat_tables(results), pa.concat_tables(migrations))

    def _migrations(self, epoch: int, scores: Sequence[float], accepted: Sequence[bool]) -> pa.Table:
        same = {"text": self.cell.text, "spaces": self.cell.spaces, "states": self.cell.states, "epoch": epoch}
        columns = {column: [value] * len(scores) for column, value in same.items()}
        sent = {"source": np.array(self.restarts), "target": np.roll(self.restarts, -1), "pair_score": scores}
        return pa.table({**columns, **sent, "accepted": accepted}, SCHEMAS["migrations"])


@dataclass(frozen=True)
class Epoch:
    """One epoch of some of a ring's islands. The last returns their rows, and the others the islands."""

    ring: Ring
    epoch: int
    lineages: Sequence[Lineage]
    islands: Sequence[Island]
    seconds: float  # spent on them so far

    @property
    def source(self) -> tuple[str, str]:
        return self.ring.source

    @property
    def priority(self) -> float:
        """Later epochs first, so that few rings are in memory at once."""
        return URGENT + self.epoch

    def run(self, corpus: Corpus, node: str) -> tuple[list[Island], float] | pa.Table:
        ring, began = self.ring, time.thread_time() - self.seconds
        islands = evolve(corpus, ring.cell.states, self.islands, self.epoch, ring.budget, ring.stopping)
        if self.epoch < ring.budget.epochs - 1:
            return islands, time.thread_time() - began
        fits = [island_fit(island, corpus) for island in islands]
        return finished_rows(ring.cell, corpus, self.lineages, fits, time.thread_time() - began, node)


def island_fit(island: Island, corpus: Corpus) -> Fit:
    membership = as_membership(island.best.membership.astype(np.float64), corpus)
    return Fit(from_membership(membership, corpus), np.array(island.history), island.best.converged)
