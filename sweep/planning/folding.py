"""The jobs that score models on held-out symbols, and the plan that asks for those which are not stored."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from models.arrays import Floats
from models.corpus import Corpus
from models.folds import Fold, has_enough
from models.order.contexts import longest
from models.order.prediction import predictions
from models.search.methods import BAUM_WELCH
from models.search.samples import dwell
from models.search.validation import block_log_probs, fold_model, is_worth_probing, lasting_model
from sweep.planning.jobs import Fitting
from sweep.planning.schedule import Job, Task
from sweep.settings import Settings
from sweep.storage.parquet import encoded
from sweep.storage.store import Store
from sweep.tables import held_out
from sweep.tables.best import comparable
from sweep.tables.held_out import Candidate
from sweep.tables.order_tables import TOP_ORDER
from sweep.tables.runs import Cell, seed_of
from sweep.tables.schema import SCHEMAS, Row
from sweep.version import code_version

TOLERANCE = 1e-5  # a fold's fit may stop sooner than a run: its last gains do not carry over to other symbols
KEPT_SYMBOLS = 1_000_000  # the folds of a longer text would take too much memory to keep
IMITATING_STATES = 4  # the fewest that can stand for two chains


class Scored(NamedTuple):
    """One job's rows of `folds`."""

    rows: list[dict[str, Any]]
    file: bytes

    @classmethod
    def of(
        cls, text: str, fold: Fold, found: Mapping[Candidate, Floats], seconds: float, stay: float | None = None
    ) -> Scored:
        same = {"text": text, "folds": fold.count, "fold": fold.number, "version": code_version(), "stay": stay}
        same |= {"dealing": held_out.dealing(fold.corpus)}
        same |= {"symbols": fold.by_block(np.flatnonzero(fold.scored)).astype(int), "seconds": seconds / len(found)}
        rows = [same | candidate._asdict() | {"log_probs": log_probs} for candidate, log_probs in found.items()]
        return cls(rows, encoded("folds", pa.Table.from_pylist(rows, SCHEMAS["folds"])))


def _divided(corpus: Corpus, number: int, count: int, seed: int, spaces: str) -> tuple[Fold, Corpus]:
    fold = Fold(corpus, number, count, seed)
    return fold, replace(fold.training, spaces=spaces)


_divided_once = lru_cache(maxsize=Settings.folds)(_divided)  # so that all state counts share its pairs and its trie


@dataclass(frozen=True)
class HiddenFold:
    """A small search on one fold's training symbols, and its best model's score. It starts from no other run."""

    fitting: Fitting
    fold: int
    candidate: Candidate

    @property
    def source(self) -> tuple[str, str]:
        return self.fitting.cell.text, self.candidate.spaces

    @property
    def priority(self) -> float:
        return self.fitting.priority

    def run(self, corpus: Corpus, node: str) -> Scored:
        began, cell, settings = time.thread_time(), self.fitting.cell, self.fitting.settings
        divided = _divided_once if len(corpus) <= KEPT_SYMBOLS else _divided
        fold, training = divided(corpus, self.fold, settings.folds, settings.seed, cell.spaces)
        trainer = self.fitting.trainer(training)
        rng = np.random.default_rng(seed_of(cell.key[1:], fold.count, fold.number, settings.seed))
        model = (lasting_model if self.candidate.is_probe else fold_model)(trainer, rng)
        found = {self.candidate: block_log_probs(fold, model, trainer.problem)}
        return Scored.of(cell.text, fold, found, time.thread_time() - began, dwell(model))


@dataclass(frozen=True)
class ChainsFold:
    """The scores of some chains, and perhaps of the context tree, in one fold."""

    source: tuple[str, str]
    settings: Settings
    candidates: Sequence[Candidate]
    fold: int
    priority: float = 1

    def run(self, corpus: Corpus, node: str) -> Scored:
        began, fold = time.thread_time(), Fold(corpus, self.fold, self.settings.folds, self.settings.seed)
        chains, tree, depth = predictions(fold, max(each.size or 0 for each in self.candidates))
        found = {each: chains[each.size] for each in self.candidates if each.size is not None}
        found |= {each._replace(size=depth): tree for each in self.candidates if each.size is None}
        return Scored.of(self.source[0], fold, found, time.thread_time() - began)


def _probed_orders(rows: Sequence[Row]) -> set[int]:
    """That of the best chain. Regimes of a few symbols also pass for many plain states, and raise the chain's order."""
    [order] = (row["size"] for row in rows if row["kind"] == "chain" and row["selected"])
    [best] = (row for row in rows if row["best"])
    if all(row["method"] != BAUM_WELCH.name for row in rows):  # any full model would beat the fits to pairs
        return set()
    if best["kind"] != "hidden":
        return {order} - {0}
    return {1, order} - {0} if best["size"] >= IMITATING_STATES else set()


class Folds:
    """One text's folds during a plan. `corpora` holds the text in each space mode that is to be scored."""

    def __init__(
        self, store: Store, text: str, corpora: Mapping[str, Corpus], settings: Settings, on_job: Callable[[int], None]
    ) -> None:
        """`on_job` is told how many jobs were added, or −1 for one that ended."""
        self._store, self.text, self._on_job = store, text, on_job
        self._settings = replace(settings, plain=False, tolerance=max(settings.tolerance, TOLERANCE))
        self._corpora = {
            spaces: corpus
            for spaces, corpus in corpora.items()
            if settings.folds and has_enough(corpus, settings.folds)
        }
        dealings = {mode: held_out.dealing(own) for spaces, own in self._corpora.items() for mode in comparable(spaces)}
        stored = store.read("folds", text).to_pylist()
        self._rows = [
            row for row in stored if (row["folds"], row["dealing"]) == (settings.folds, dealings.get(row["spaces"]))
        ]

    def hidden(self, cells: Sequence[Cell]) -> Task[dict[Candidate, held_out.Scores]]:
        """Score the state counts of these cells. Returns the scores of those that can have any."""
        candidates = sorted(each for each in held_out.hidden_candidates(cells) if each.spaces in self._corpora)
        yield self._fitted(candidates)
        scores = held_out.gathered(self._rows, self._settings.folds)
        return {each: scores[each] for each in candidates}

    def _fitted(self, candidates: Iterable[Candidate]) -> list[Task[None]]:
        missing = self._missing(candidates)
        return self._recording(
            [HiddenFold(Fitting(each.cell(self.text), self._settings), fold, each) for each, fold in missing]
        )

    def probe(self) -> Task[None]:
        """Try two states that last, each with a chain of its own, where plain models may be only imitating chains."""
        settings, probes = self._settings, []
        scores = held_out.gathered(self._rows, settings.folds)
        for spaces in {comparable(spaces)[0]: spaces for spaces in reversed(self._corpora)}.values():
            own, corpus = (
                {each: scores[each] for each in scores if each.spaces in comparable(spaces)},
                self._corpora[spaces],
            )
            if not (corpus.channels or settings.constrained_by or any(each.context for each in own)):
                orders = _probed_orders(held_out.compared(own))
                probes += [Candidate.probe(spaces, order) for order in orders if is_worth_probing(corpus, order)]
        begun = {Candidate.of(row) for row in self._rows}
        yield self._fitted(
            sorted({*probes, *(each for each in begun if each.is_probe and each.spaces in self._corpora)})
        )

    def chains(self) -> Task[None]:
        """Score the chains and the tree, once for the space modes that explain the same symbols."""
        jobs = []
        for first, spaces in {
            comparable(spaces)[0]: spaces for spaces, own in self._corpora.items() if own.for_chains
        }.items():
            orders = self._settings.orders or range(min(TOP_ORDER, longest(self._corpora[spaces])) + 1)
            wanted = [*(Candidate(first, "chain", order) for order in sorted({0, *orders})), Candidate(first, "tree")]
            missing = self._missing(wanted)
            for fold in sorted({fold for _, fold in missing}):
                candidates = [each for each, own in missing if own == fold]
                jobs.append(ChainsFold((self.text, spaces), self._settings, candidates, fold))
        yield self._recording(jobs)

    def _missing(self, wanted: Iterable[Candidate]) -> list[tuple[Candidate, int]]:
        stored = {(Candidate.of(row), row["fold"]) for row in self._rows}
        return [(each, fold) for each in wanted for fold in range(self._settings.folds) if (each, fold) not in stored]

    def _recording(self, jobs: Sequence[Job]) -> list[Task[None]]:
        self._on_job(len(jobs))
        return list(map(self._recorded, jobs))

    def _recorded(self, job: Job) -> Task[None]:
        [scored] = yield [job]
        self._store.append(self.text, {"folds": scored.file})
        self._rows += scored.rows
        self._on_job(-1)
