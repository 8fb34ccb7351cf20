"""A search around some optima: as one job, or with a race's heats and each of its finalists as jobs of their own."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from models.corpus import Corpus
from models.fits import Fit
from models.hmm import Hmm
from models.search.refining import races
from models.search.refining.searches import Finalist, Found, finalists, search_around
from models.search.refining.variants import Parent
from models.search.trainers import Trainer
from sweep.planning.batches import Batch
from sweep.planning.jobs import Fitting
from sweep.planning.schedule import Task
from sweep.tables.runs import Lineage, Run


@dataclass(frozen=True)
class Search(Fitting):
    """A search around some parents. Only its best few become runs."""

    search: str
    seed: int
    parents: Sequence[Run]
    counts: Sequence[int]

    @property
    def around(self) -> list[Parent]:
        return [
            Parent(run.model, count, carried=run.cell.spaces != self.cell.spaces)
            for run, count in zip(self.parents, self.counts, strict=True)
        ]

    def lineage(self, found: Found | Finalist) -> Lineage:
        return self.parents[found.parent].lineage.child(self.cell, "refined", found.move, self.search, found.number)

    def fit(self, trainer: Trainer) -> dict[Lineage, Fit]:
        found = search_around(trainer, self.around, np.random.default_rng(self.seed))
        return {self.lineage(each): each.fit for each in found}

    def spread(self) -> Task[Batch]:
        """A race with the same result, as one job for its heats and one for each finalist."""
        [(last, seconds)] = yield [Heats(self)]
        rows = yield [
            Final(self.cell, self.settings, self.lineage(each), each.model, seconds / len(last)) for each in last
        ]
        return Batch.of(self.cell, pa.concat_tables(rows))


@dataclass(frozen=True)
class Heats:
    race: Search

    @property
    def source(self) -> tuple[str, str]:
        return self.race.source

    @property
    def priority(self) -> float:
        return self.race.priority

    def run(self, corpus: Corpus, node: str) -> tuple[list[Finalist], float]:
        """The finalists, and the seconds that it took to find them."""
        began, race = time.thread_time(), self.race
        return finalists(
            race.trainer(corpus), race.around, np.random.default_rng(race.seed)
        ), time.thread_time() - began


@dataclass(frozen=True)
class Final(Fitting):
    """One finalist's fit to the whole text. It gives its row, to be stored with those of the rest of its race."""

    lineage: Lineage
    model: Hmm
    heats: float  # its part of their seconds

    def fit(self, trainer: Trainer) -> dict[Lineage, Fit]:
        return {self.lineage: races.finished(trainer.problem, [self.model])[0]}

    def run(self, corpus: Corpus, node: str) -> pa.Table:
        return self.timed_rows(corpus, node, self.heats)
