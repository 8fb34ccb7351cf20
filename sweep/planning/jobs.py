"""The work that actors do. Each job is a pure function: a corpus and seeds in, rows out."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from models.corpus import Corpus
from models.fits import Fit
from models.hmm import Hmm
from models.search.local_search import Parent, search_around
from models.search.moves import constrained
from models.search.moves.edits import twin
from models.search.problem import Problem
from models.search.trainers import Trainer
from models.structure import Structure
from sweep.planning.batches import Batch
from sweep.settings import Settings
from sweep.storage.parquet import decoded
from sweep.tables import optimum_rows, order_tables
from sweep.tables.runs import Cell, Lineage, Outcome, Run, random_lineage, to_rows

PAIR_FIT_COST = 0.01  # about how long a fit to the pairs takes, beside one to the whole text
URGENT = 1000  # above the priority of any restarts: for a job that others wait for


class Given(NamedTuple):
    """A model of the user's own, and what a fit from it must keep."""

    lineage: Lineage
    model: Hmm
    structure: Structure


@dataclass(frozen=True)
class Fitting:
    """What the jobs that fit models have in common."""

    cell: Cell
    settings: Settings
    few: ClassVar[bool] = False  # whether this kind of job has only a few models

    @property
    def source(self) -> tuple[str, str]:
        return self.cell.text, self.cell.spaces

    @property
    def priority(self) -> float:
        """The longest first, so that the last jobs to finish are short."""
        return self.cell.states * (1 if self.cell.traits.full_model else PAIR_FIT_COST)

    def problem(self, corpus: Corpus) -> Problem:
        cell, settings = self.cell, self.settings
        return Problem.of(corpus, settings.constraint, cell.states, cell.context, settings.stopping, self.few)

    def trainer(self, corpus: Corpus) -> Trainer:
        return self.cell.traits.trainer_for(self.problem(corpus))

    def fit(self, trainer: Trainer) -> dict[Lineage, Fit]:
        raise NotImplementedError

    def run(self, corpus: Corpus, node: str) -> Batch:
        began, trainer = time.thread_time(), self.trainer(corpus)
        fits = self.fit(trainer)
        return Batch.of(self.cell, self.rows(trainer, fits, time.thread_time() - began, node))

    def rows(self, trainer: Trainer, fits: Mapping[Lineage, Fit], seconds: float, node: str) -> pa.Table:
        structure = trainer.problem.structure
        coding = None if structure.tables.is_plain else trainer.problem.coding
        tidy = [fit._replace(model=structure.rounded(structure.canonical(fit.model))) for fit in fits.values()]
        outcome = Outcome(
            list(fits), tidy, trainer.log_probs(tidy), trainer.free_parameters(), seconds, node, structure.names, coding
        )
        return to_rows(self.cell, trainer.problem.corpus, outcome)


@dataclass(frozen=True)
class Restarts(Fitting):
    """Fits from random starts, and from near the best models of another method."""

    restarts: Sequence[int]
    guesses: Mapping[Lineage, Hmm] = field(default_factory=dict)
    later: bool = False  # the refinement does not wait for these

    @property
    def priority(self) -> float:
        """Later ones follow all other jobs. They come in many sizes, and go by their work."""
        work = (len(self.restarts) + len(self.guesses)) * super().priority ** 2
        return math.log1p(work) - URGENT if self.later else super().priority

    def fit(self, trainer: Trainer) -> dict[Lineage, Fit]:
        lineages = [random_lineage(self.cell, restart, self.settings.seed) for restart in self.restarts]
        rngs = [np.random.default_rng(lineage.seed) for lineage in lineages]
        fits = trainer.restarts(rngs, list(self.guesses.values()))
        return dict(zip([*self.guesses, *lineages], fits, strict=True))


@dataclass(frozen=True)
class Search(Fitting):
    """A step of local search around some parents. Only its best few become runs."""

    search: str
    seed: int
    parents: Sequence[Run]
    counts: Sequence[int]  # of each one's variants

    def fit(self, trainer: Trainer) -> dict[Lineage, Fit]:
        around = [
            Parent(run.model, count, carried=run.cell.spaces != self.cell.spaces)
            for run, count in zip(self.parents, self.counts, strict=True)
        ]
        return {
            self.parents[parent].lineage.child(self.cell, "refined", move, self.search, number): fit
            for parent, move, number, fit in search_around(trainer, around, np.random.default_rng(self.seed))
        }


@dataclass(frozen=True)
class Embedding(Fitting):
    """A fit from a smaller or stricter model as it stands, which therefore scores at least as well as that model."""

    lineage: Lineage
    model: Hmm

    def fit(self, trainer: Trainer) -> dict[Lineage, Fit]:
        model, structure = self.model, trainer.problem.structure
        if structure.keeps_order:
            model = constrained.lengthened(model, structure.size)
        while model.size < structure.size:
            model = twin(model, 0)
        return {self.lineage: trainer.continued([structure.projected(model)])[0]}


@dataclass(frozen=True)
class Continuation(Fitting):
    """One fit from a given model."""

    given: Given
    few: ClassVar[bool] = True

    def problem(self, corpus: Corpus) -> Problem:
        return replace(super().problem(corpus), structure=self.given.structure)

    def fit(self, trainer: Trainer) -> dict[Lineage, Fit]:
        return {self.given.lineage: trainer.continued([self.given.model])[0]}


@dataclass(frozen=True)
class Orders:
    """The tables of Markov order and grammar depth."""

    source: tuple[str, str]
    orders: tuple[int, ...] | None
    earlier: pa.Table  # the stored curves
    priority: float = 1

    def run(self, corpus: Corpus, node: str) -> dict[str, pa.Table]:
        return order_tables.tables(self.source[0], corpus, self.orders, None, self.earlier)


@dataclass(frozen=True)
class Optima:
    """A cell's rows of the table `optima`, from Parquet files that hold its runs, and perhaps others."""

    cell: Cell
    files: Sequence[bytes]
    priority: float = URGENT

    @property
    def source(self) -> tuple[str, str]:
        return self.cell.text, self.cell.spaces

    def run(self, corpus: Corpus, node: str) -> optimum_rows.CellOptima:
        columns = [*Cell._fields, *optimum_rows.COLUMNS]
        rows = pa.concat_tables(decoded("runs", file, "a job's file", columns) for file in self.files)
        cells = zip(*(rows[column].to_pylist() for column in Cell._fields), strict=True)
        return optimum_rows.of_cell(self.cell, corpus, rows.filter([cell == self.cell for cell in cells]))
