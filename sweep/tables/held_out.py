"""The `held_out` table from the scores of the folds' blocks, and what it adds to `selection`."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import harmonic_mean
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats
from models.corpus import Corpus
from models.folds import LEAST_STAY, Fold, has_enough
from models.search.methods import BAUM_WELCH, DESCENT
from sweep.settings import Settings
from sweep.tables import best
from sweep.tables.runs import Cell
from sweep.tables.schema import Row
from sweep.version import code_version

LEAST_ERROR = 6.0  # bits in all. The error between two models that are nearly alike is otherwise far too small
ORDER = "order"  # the kind of that command's chains. A sweep may deal its folds otherwise, so the two never mix
PROBE = "probe"  # in place of a method: the search for regimes that last, which stores no run
BY_BLOCK = ("symbols", "log_probs")
ORDER_SYMBOLS = 500_000  # the most that it holds any out of: with more, the folds would make it slow


class Candidate(NamedTuple):
    """A model that is tried in every fold."""

    spaces: str  # for a chain or the tree, the first of the modes that explain the same symbols
    kind: str
    size: int | None = None  # None for the tree, whose depth each fold finds
    method: str | None = None
    context: int = 0

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Candidate:
        """From a row of `folds`."""
        size = None if row["kind"] == "tree" else row["size"]
        return cls(row["spaces"], row["kind"], size, row["method"], row["context"])

    @classmethod
    def probe(cls, spaces: str, context: int) -> Candidate:
        return cls(spaces, "regimes", 2, PROBE, context)

    @property
    def is_probe(self) -> bool:
        return self.method == PROBE

    @property
    def has_runs(self) -> bool:
        return self.kind in best.FITTED and not self.is_probe

    def cell(self, text: str) -> Cell:
        """That of a hidden model. The probe has no space state."""
        spaces, method = (
            (best.comparable(self.spaces)[0], BAUM_WELCH.name) if self.is_probe else (self.spaces, self.method)
        )
        return Cell._make([text, spaces, method, self.size, self.context])


def dealing(corpus: Corpus) -> int:
    """How its blocks were made, since scores compare only within one way. That of format version 2 is 0."""
    return 1 if corpus.subjects is None else 2


def hidden_candidates(cells: Iterable[Cell]) -> set[Candidate]:
    """One for each context and count, fitted as the run that stands for it was: in full, or else to the pairs."""
    cells = list(cells)
    full = {cell._replace(method="") for cell in cells if cell.traits.full_model}
    methods = {cell: BAUM_WELCH if cell._replace(method="") in full else DESCENT for cell in cells}
    return {
        Candidate(cell.spaces, best.kind_of(cell.context), cell.states, method.name, cell.context)
        for cell, method in methods.items()
    }


class Scores(NamedTuple):
    """One candidate's, for each block of each fold."""

    size: int
    symbols: Floats
    log_probs: Floats
    stay: float | None = None  # in a hidden model's states, on average

    @property
    def log_prob(self) -> float:
        return float(self.log_probs.sum() / self.symbols.sum())

    def error(self, other: Scores) -> float:
        """The standard error of the difference in `log_prob`, from the paired differences over the blocks."""
        residuals = self.log_probs - other.log_probs - (self.log_prob - other.log_prob) * self.symbols
        in_all = math.sqrt(len(residuals) * residuals.var(ddof=1))
        return 0.0 if other is self else max(in_all, LEAST_ERROR) / float(self.symbols.sum())

    def ties(self, other: Scores) -> bool:
        return other.log_prob - self.log_prob <= self.error(other)


def gathered(rows: Iterable[Row], folds: int) -> dict[Candidate, Scores]:
    """From rows of `folds`, the candidates that have been scored in all of so many, as they were last dealt."""
    rows = [row for row in rows if row["folds"] == folds and row["kind"] != ORDER]
    latest = {best.comparable(row["spaces"]): row["dealing"] for row in sorted(rows, key=lambda row: row["dealing"])}
    found: dict[Candidate, dict[int, Row]] = defaultdict(dict)
    for row in rows:
        if row["dealing"] == latest[best.comparable(row["spaces"])]:
            found[Candidate.of(row)][row["fold"]] = row

    def joined(own: Mapping[int, Row]) -> Scores:
        symbols, log_probs = (np.concatenate([own[fold][column] for fold in range(folds)]) for column in BY_BLOCK)
        stays = [row["stay"] for row in own.values() if row["stay"]]
        return Scores(
            max(row["size"] for row in own.values()), symbols, log_probs, harmonic_mean(stays) if stays else None
        )

    return {candidate: joined(own) for candidate, own in found.items() if len(own) == folds}


def compared(scores: Mapping[Candidate, Scores]) -> list[Row]:
    """The rows of `held_out`, but for `text`, for candidates that explain the same symbols.

    Each also says whether it is the `recommended` one of the stored models of its space mode.
    """
    ordered = sorted(scores, key=lambda each: (best.KINDS.index(each.kind), each.spaces, each.context, each.size))

    def highest(rivals: Iterable[Candidate]) -> Scores:
        return max((scores[each] for each in rivals), key=lambda own: own.log_prob)

    def simplest(rivals: Sequence[Candidate]) -> Candidate | None:
        return next((each for each in rivals if scores[each].ties(highest(rivals))), None)

    rows, contenders = [], [each for each in ordered if _contends(each, scores[each])] or ordered
    for each in ordered:
        in_mode = [other for other in ordered if other.spaces == each.spaces]
        own, kin = scores[each], [other for other in in_mode if other.kind == each.kind]
        row = each._asdict() | {"size": own.size, "log_prob": own.log_prob, "stay": own.stay}
        row |= {"error": own.error(highest(kin)), "tied": each in contenders and own.ties(highest(contenders))}
        row["selected"] = each == simplest([other for other in kin if other in contenders] or kin)
        rows.append(row | {"recommended": each == simplest([other for other in in_mode if other.has_runs])})
    leader = best.simplest_kind(rows) if rows else None
    return [row | {"best": row is leader} for row in rows]


def _contends(candidate: Candidate, scores: Scores) -> bool:
    """One state with a context is only a chain, and the probe counts only where its states last."""
    if candidate.is_probe:
        return (scores.stay or 0) >= LEAST_STAY
    return candidate.kind != "regimes" or scores.size > 1


def order_folds(text: str, corpus: Corpus, orders: Collection[int], stored: Iterable[Row]) -> list[Row]:
    """The rows of `folds` that the `order` command adds to the `stored` ones, to choose among these orders."""
    missing = sorted(set(orders) - {each.size for each in _order_scores(stored, corpus.spaces)})
    if not missing or len(orders) < 2 or len(corpus) > ORDER_SYMBOLS or not has_enough(corpus, Settings.folds):
        return []
    from models.order.prediction import predictions

    rows = []
    same: Row = {"text": text, "spaces": best.comparable(corpus.spaces)[0], "kind": ORDER, "version": code_version()}
    same |= {"context": 0, "stay": None, "dealing": dealing(corpus)}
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


def recommending(selection: Sequence[Row], held_out: Iterable[Row]) -> list[Row]:
    """The rows of `selection` with their held-out scores. BIC chooses in a space mode where some count has none."""
    fitted = {
        (row["spaces"], row["context"], row["size"]): row
        for row in held_out
        if row["kind"] in best.FITTED and row["method"] != PROBE
    }
    scored = [fitted.get((row["spaces"], row["context"], row["states"]), {}) for row in selection]
    by_bic = {row["spaces"] for row, own in zip(selection, scored, strict=True) if not own}
    rows = []
    for row, own in zip(selection, scored, strict=True):
        recommended = row["selected"] if row["spaces"] in by_bic else own["recommended"]
        rows.append(row | {"held_out": own.get("log_prob"), "recommended": recommended})
    return rows
