"""The `held_out` table from the scores of the folds' blocks, and what it adds to `selection`."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats
from models.corpus import Corpus
from models.folds import Fold, has_enough
from models.search.methods import BAUM_WELCH, DESCENT
from sweep.settings import Settings
from sweep.tables import best
from sweep.tables.runs import Cell
from sweep.tables.schema import Row
from sweep.version import code_version

LEAST_ERROR = 6.0  # bits in all. The error between two models that are nearly alike is otherwise far too small
ORDER = "order"  # the kind of that command's chains. A sweep may deal its folds otherwise, so the two never mix
ORDER_SYMBOLS = 500_000  # the most that it holds any out of: with more, the folds would make it slow


class Candidate(NamedTuple):
    """A model that is tried in every fold."""

    spaces: str  # for a chain or the tree, the first of the modes that explain the same symbols
    kind: str
    size: int | None = None  # None for the tree, whose depth each fold finds
    method: str | None = None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Candidate":
        """From a row of `folds`."""
        return cls(row["spaces"], row["kind"], None if row["kind"] == "tree" else row["size"], row["method"])

    def cell(self, text: str) -> Cell:
        """That of a hidden model."""
        return Cell._make([text, self.spaces, self.method, self.size])


def hidden_candidates(cells: Iterable[Cell]) -> set[Candidate]:
    """One for each state count, fitted as the run that stands for the count was: in full, or else to the pairs."""
    cells = list(cells)
    full = {(cell.spaces, cell.states) for cell in cells if cell.traits.full_model}
    methods = {cell: BAUM_WELCH if (cell.spaces, cell.states) in full else DESCENT for cell in cells}
    return {Candidate(cell.spaces, "hidden", cell.states, method.name) for cell, method in methods.items()}


class Scores(NamedTuple):
    """One candidate's, for each block of each fold."""

    size: int
    symbols: Floats
    log_probs: Floats

    @property
    def log_prob(self) -> float:
        return float(self.log_probs.sum() / self.symbols.sum())

    def error(self, other: "Scores") -> float:
        """The standard error of the difference in `log_prob`, from the paired differences over the blocks."""
        residuals = self.log_probs - other.log_probs - (self.log_prob - other.log_prob) * self.symbols
        in_all = math.sqrt(len(residuals) * residuals.var(ddof=1))
        return 0.0 if other is self else max(in_all, LEAST_ERROR) / float(self.symbols.sum())


def gathered(rows: Iterable[Row], folds: int) -> dict[Candidate, Scores]:
    """From rows of `folds`, the candidates that have been scored in all of so many."""
    found: dict[Candidate, dict[int, Row]] = defaultdict(dict)
    for row in rows:
        if row["folds"] == folds and row["kind"] != ORDER:
            found[Candidate.of(row)][row["fold"]] = row

    def joined(own: Mapping[int, Row]) -> Scores:
        blocks = (np.concatenate([own[fold][column] for fold in range(folds)]) for column in ("symbols", "log_probs"))
        return Scores(max(row["size"] for row in own.values()), *blocks)

    return {candidate: joined(own) for candidate, own in found.items() if len(own) == folds}


def compared(scores: Mapping[Candidate, Scores]) -> list[Row]:
    """The rows of `held_out`, but for `text`, for candidates that explain the same symbols."""
    if not scores:
        return []
    kinds: dict[tuple[str, str], list[Scores]] = defaultdict(list)
    for candidate in sorted(scores, key=lambda each: (best.KINDS.index(each.kind), each.spaces, each.size)):
        kinds[candidate.spaces, candidate.kind].append(scores[candidate])
    very_best = _highest([each for rivals in kinds.values() for each in rivals])
    rows = []
    for (spaces, kind), rivals in kinds.items():
        own = [{"spaces": spaces, "kind": kind} | _row(each, _highest(rivals), very_best) for each in rivals]
        rows += _marked(own, "selected", best.simplest_of_kind(own))
    return _marked(rows, "best", best.simplest_kind(rows))


def order_folds(text: str, corpus: Corpus, orders: Collection[int], stored: Iterable[Row]) -> list[Row]:
    """The rows of `folds` that the `order` command adds to the `stored` ones, to choose among these orders."""
    missing = sorted(set(orders) - {each.size for each in _order_scores(stored, corpus.spaces)})
    if not missing or len(orders) < 2 or len(corpus) > ORDER_SYMBOLS or not has_enough(corpus):
        return []
    from models.order.prediction import predictions

    rows = []
    same: Row = {"text": text, "spaces": best.comparable(corpus.spaces)[0], "kind": ORDER, "version": code_version()}
    for number in range(Settings.folds):
        fold = Fold(corpus, number, Settings.folds, Settings.seed)
        own = {"folds": fold.count, "fold": number, "symbols": fold.by_block(np.flatnonzero(fold.scored)).astype(int)}
        chains = predictions(fold, max(missing), depth=0).chains
        rows += [same | own | {"method": None, "size": order, "log_probs": chains[order]} for order in missing]
    return rows


def order_chains(folds: Iterable[Row], spaces: str, orders: Collection[int]) -> list[Row]:
    """As rows of `held_out`, the chains of these orders, if the `order` command has scored them all."""
    scores = {each: own for each, own in _order_scores(folds, spaces).items() if each.size in orders}
    return compared(scores) if len(scores) == len(orders) else []


def _order_scores(folds: Iterable[Row], spaces: str) -> dict[Candidate, Scores]:
    own = (row for row in folds if row["kind"] == ORDER and row["spaces"] in best.comparable(spaces))
    return gathered((row | {"kind": "chain"} for row in own), Settings.folds)


def _highest(scores: Sequence[Scores]) -> Scores:
    return max(scores, key=lambda each: each.log_prob)


def _row(scores: Scores, best_of_kind: Scores, very_best: Scores) -> Row:
    tied = very_best.log_prob - scores.log_prob <= scores.error(very_best)
    return {"size": scores.size, "log_prob": scores.log_prob, "error": scores.error(best_of_kind), "tied": tied}


def _marked(rows: Sequence[Row], column: str, chosen: Row) -> list[Row]:
    return [row | {column: row is chosen} for row in rows]


def recommending(selection: Sequence[Row], held_out: Iterable[Row]) -> list[Row]:
    """The rows of `selection` with their held-out scores. BIC chooses in a space mode where some count has none."""
    hidden = {(row["spaces"], row["size"]): row for row in held_out if row["kind"] == "hidden"}
    scored = [hidden.get((row["spaces"], row["states"]), {}) for row in selection]
    by_bic = {row["spaces"] for row, own in zip(selection, scored, strict=True) if not own}
    rows = []
    for row, own in zip(selection, scored, strict=True):
        recommended = row["selected"] if row["spaces"] in by_bic else own["selected"]
        rows.append(row | {"held_out": own.get("log_prob"), "recommended": recommended})
    return rows
