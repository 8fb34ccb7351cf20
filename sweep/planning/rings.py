"""A ring of genetic islands: epochs as jobs, with migration between them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from models.corpus import Corpus
from models.fits import Budget
from models.search.genetic import Island, evolve, migrate
from models.search.problem import Problem
from models.search.samples import affordable
from sweep.planning.batches import Batch
from sweep.planning.jobs import URGENT, Fitting, Given
from sweep.planning.schedule import Task, run_here
from sweep.settings import Settings
from sweep.tables.runs import Lineage, random_lineage
from sweep.tables.schema import SCHEMAS

FEWEST_FOUNDERS = 16  # of a whole ring


class Arc(NamedTuple):
    """Some neighbouring islands of a ring."""

    lineages: Sequence[Lineage]
    islands: Sequence[Island]
    seconds: float = 0  # spent on them so far


@dataclass(frozen=True)
class Ring(Fitting):
    """As a job, a whole ring on one actor. `spread` gives the same result from many actors."""

    restarts: Sequence[int]
    given: Given | None = None  # the founder of a ring of one island
    later: bool = False  # the refinement does not wait for it

    @property
    def priority(self) -> float:
        """Before the restarts of its time, since Baum-Welch goes on from its best."""
        return 0 if self.later else URGENT

    @property
    def budget(self) -> Budget:
        return self.settings.budget(len(self.restarts))

    def budget_on(self, corpus: Corpus) -> Budget:
        """The default one is cut down where descents are dear."""
        budget = self.budget
        if budget != Settings(epochs=budget.epochs).budget(len(self.restarts)):
            return budget
        population = affordable(corpus, budget.population, max(FEWEST_FOUNDERS // len(self.restarts), 1))
        return Budget(population, affordable(corpus, budget.generations, 1), budget.epochs)

    def problem(self, corpus: Corpus) -> Problem:
        problem = super().problem(corpus)
        return replace(problem, structure=self.given.structure) if self.given else problem

    def run(self, corpus: Corpus, node: str) -> Batch:
        return run_here(self.spread(len(self.restarts)), corpus, node)

    def spread(self, length: int) -> Task[Batch]:
        """The ring as jobs of `length` islands each."""
        drawn = (random_lineage(self.cell, restart, self.settings.seed) for restart in self.restarts)
        lineages = [self.given.lineage] if self.given else list(drawn)
        parts = [slice(first, first + length) for first in range(0, len(lineages), length)]
        arcs = [Arc(lineages[part], [Island(lineage.seed) for lineage in lineages[part]]) for part in parts]
        migrations, last = [SCHEMAS["migrations"].empty_table()], self.budget.epochs - 1
        for epoch in range(last):
            arcs = yield [Epoch(self, epoch, arc) for arc in arcs]
            if len(lineages) > 1:
                before = [island for arc in arcs for island in arc.islands]
                after, accepted = migrate(before, self.budget.population)
                migrations.append(self._migrations(epoch, [island.best.score for island in before], accepted))
                arcs = [arc._replace(islands=after[part]) for arc, part in zip(arcs, parts, strict=True)]
        rows = yield [Epoch(self, last, arc) for arc in arcs]
        return Batch.of(self.cell, pa.concat_tables(rows), pa.concat_tables(migrations))

    def _migrations(self, epoch: int, scores: Sequence[float], accepted: Sequence[bool]) -> pa.Table:
        same = {"text": self.cell.text, "spaces": self.cell.spaces, "states": self.cell.states, "epoch": epoch}
        columns = {column: [value] * len(scores) for column, value in same.items()}
        sent = {"source": np.array(self.restarts), "target": np.roll(self.restarts, -1), "pair_score": scores}
        return pa.table({**columns, **sent, "accepted": accepted}, SCHEMAS["migrations"])


@dataclass(frozen=True)
class Epoch:
    """One epoch of an arc. The last returns its rows, and the others the arc."""

    ring: Ring
    epoch: int
    arc: Arc

    @property
    def source(self) -> tuple[str, str]:
        return self.ring.source

    @property
    def priority(self) -> float:
        """Later epochs first, so that few rings are in memory at once."""
        return self.ring.priority + self.epoch

    def run(self, corpus: Corpus, node: str) -> Arc | pa.Table:
        ring, arc, began = self.ring, self.arc, time.thread_time()
        trainer, founder = ring.trainer(corpus), ring.given.model if ring.given else None
        islands = evolve(trainer.problem, arc.islands, self.epoch, ring.budget_on(corpus), founder)
        seconds = arc.seconds + time.thread_time() - began
        if self.epoch < ring.budget.epochs - 1:
            return Arc(arc.lineages, islands, seconds)
        fits = {lineage: island.fit(trainer.problem) for lineage, island in zip(arc.lineages, islands, strict=True)}
        return ring.rows(trainer, fits, seconds, node)
