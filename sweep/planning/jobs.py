"""The work that actors do. Each job is a pure function: a corpus and seeds in, rows out."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from models.corpus import Corpus
from models.fits import Fit, Stopping
from models.hmm import Hmm, canonical, fitted_to, model_size, rounded
from models.search import methods, races
from models.search.moves import twin
from models.training.baum_welch import log_probs
from sweep.planning.batches import Batch, sealed
from sweep.tables import order_tables
from sweep.tables.runs import Cell, Lineage, Run, random_lineage, to_rows


@dataclass(frozen=True)
class Fitting:
    """What the jobs that fit models have in common."""

    cell: Cell
    stopping: Stopping

    @property
    def source(self) -> tuple[str, str]:
        return self.cell.text, self.cell.spaces

    @property
    def priority(self) -> float:
        """The longest first, so that the last jobs to finish are short."""
        return self.cell.states / (100 if self.cell.on_pairs else 1)

    def fit(self, corpus: Corpus) -> tuple[Sequence[Lineage], Sequence[Fit]]:
        raise NotImplementedError

    def run(self, corpus: Corpus, node: str) -> Batch:
        return sealed(self.cell, self.rows(corpus, node))

    def rows(self, corpus: Corpus, node: str) -> pa.Table:
        began = time.thread_time()
        lineages, fits = self.fit(corpus)
        return finished_rows(self.cell, corpus, lineages, fits, time.thread_time() - began, node)


def finished_rows(
    cell: Cell, corpus: Corpus, lineages: Sequence[Lineage], fits: Sequence[Fit], seconds: float, node: str
) -> pa.Table:
    fits = [fit._replace(model=rounded(canonical(fit.model, corpus))) for fit in fits]
    scores = log_probs(corpus, [fit.model for fit in fits]) if cell.on_pairs else [fit.history[-1] for fit in fits]
    return to_rows(cell, corpus, lineages, fits, scores, seconds, node)


@dataclass(frozen=True)
class Restarts(Fitting):
    """Fits from random starts and, for Baum-Welch, from the models of the islands' best R."""

    restarts: Sequence[int]
    seed: int
    heirs: Mapping[Lineage, Hmm] = field(default_factory=dict)

    def fit(self, corpus: Corpus) -> tuple[Sequence[Lineage], Sequence[Fit]]:
        cell = self.cell
        lineages = [random_lineage(cell, restart, self.seed) for restart in self.restarts]
        rngs = [np.random.default_rng(lineage.seed) for lineage in lineages]
        if cell.on_pairs:
            return lineages, methods.descents(corpus, cell.states, rngs, self.stopping)
        fits = methods.restarts(corpus, cell.states, rngs, list(self.heirs.values()), self.stopping)
        return [*self.heirs, *lineages], fits


@dataclass(frozen=True)
class Search(Fitting):
    """A race of variants of some parents. Only its best few become runs."""

    search: str
    seed: int
    parents: Sequence[Run]
    counts: Sequence[int]

    def fit(self, corpus: Corpus) -> tuple[Sequence[Lineage], Sequence[Fit]]:
        rng, cell = np.random.default_rng(self.seed), self.cell
        parents = [races.Parent(run.model, run.cell.spaces) for run in self.parents]
        variants = races.variants(corpus, model_size(cell.states, corpus), parents, self.counts, rng)
        fits = methods.best_of(corpus, cell.on_pairs, [variant.model for variant in variants], self.stopping, rng)
        lineages = [
            self.parents[variants[index].parent].lineage.child(
                cell, "refined", variants[index].move, self.search, index
            )
            for index in fits
        ]
        return lineages, list(fits.values())


@dataclass(frozen=True)
class Embedding(Fitting):
    """A fit from a smaller or stricter model as it stands, which therefore scores at least as well as that model."""

    lineage: Lineage
    model: Hmm

    def fit(self, corpus: Corpus) -> tuple[Sequence[Lineage], Sequence[Fit]]:
        model = self.model
        while model.size < model_size(self.cell.states, corpus):
            model = twin(model, 0)
        return [self.lineage], methods.from_models(
            corpus, self.cell.on_pairs, [fitted_to(model, corpus)], self.stopping
        )


@dataclass(frozen=True)
class Memory:
    """The tables of Markov order and grammar depth."""

    source: tuple[str, str]
    orders: tuple[int, ...] | None
    earlier: pa.Table
    priority: float = 1

    def run(self, corpus: Corpus, node: str) -> dict[str, pa.Table]:
        return order_tables.tables(self.source[0], corpus, self.orders, None, self.earlier)
