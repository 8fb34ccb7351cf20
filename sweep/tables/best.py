"""The one rule for the best run, for the model that predicts best, for the state count and for the Markov order."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from models.search.methods import METHODS
from sweep.tables.schema import Row

KINDS = ("chain", "hidden", "regimes", "tree")  # of those that predict equally well, the earlier is preferred
FITTED = ("hidden", "regimes")  # without a context, and with one
DECISIVE = 100  # the Bayes factor by which the evidence overrules BIC


class Rank(NamedTuple):
    """Sorts the runs of one cell, best first. Ties go by seed and id, and so not by when runs arrived."""

    loss: float  # the merit, negated
    seed: int
    run_id: str


class MarkovOrder(NamedTuple):
    order: int
    by: str  # held_out, bic or evidence; or markov_scores, where their BIC is lowest beyond the criteria's reach


def kind_of(context: int) -> str:
    return FITTED[context > 0]


def best_of_methods(tops: Iterable[Row]) -> Row:
    """Of the best runs of some methods at one state count, the one that stands for it."""
    return max(tops, key=lambda top: (METHODS[top["method"]].full_model, top["log_prob"], top["method"]))


def lowest_bic(selection: Iterable[Row]) -> Row:
    """Of the runs that stand for some state counts, and explain the same symbols, BIC's choice."""
    return min(selection, key=lambda row: (row["bic"], row["context"], row["states"]))


def recommended(selection: Iterable[Row]) -> Row:
    """Of the rows of `selection` for some space modes that explain the same symbols, the one to use."""
    marked = [row for row in selection if row["recommended"]]
    if any(row["held_out"] is None for row in marked):
        return lowest_bic(marked)
    return max(marked, key=lambda row: row["held_out"])


def predicts_best(held_out: Iterable[Row], spaces: str) -> Row | None:
    """Of one text's rows of `held_out`, the choice among all that explain the same symbols as this space mode."""
    return next((row for row in held_out if row["best"] and row["spaces"] in comparable(spaces)), None)


def simplest_of_kind(held_out: Sequence[Row]) -> Row:
    """Of the models of one kind and space mode, the smallest that is within one error of the best."""
    top = max(row["log_prob"] for row in held_out)
    return min((row for row in held_out if top - row["log_prob"] <= row["error"]), key=lambda row: row["size"])


def simplest_kind(held_out: Sequence[Row]) -> Row:
    """Order 0 if it is tied with the very best, or else the choice within the first of KINDS that has such a model."""
    tied = min((row for row in held_out if row["tied"]), key=lambda row: (KINDS.index(row["kind"]), row["size"]))
    if (tied["kind"], tied["size"]) == ("chain", 0):
        return tied
    chosen = (row for row in held_out if row["selected"] and row["kind"] == tied["kind"])
    return max(chosen, key=lambda row: row["log_prob"])


def markov_order(held_out: Sequence[Row], criteria: Sequence[Row], chains: Sequence[Row], distinct: int) -> MarkovOrder:
    """The lowest order that predicts as well as any; or else BIC's, unless the evidence is decisively for another.

    It takes the chains' rows of `held_out`, the rows of `orders` at one training size, those of `markov_scores`, and
    the number of distinct symbols.
    """
    if held_out:
        return MarkovOrder(simplest_of_kind(held_out)["size"], "held_out")
    through_gaps = min(chains, key=lambda row: row["bic"])["order"] if chains else 0
    picks = {row["criterion"]: row["order"] for row in criteria if row["selected"] and row["scored"]}
    if not picks or through_gaps not in {row["order"] for row in criteria}:
        return MarkovOrder(through_gaps, "markov_scores")
    evidence = {row["order"]: row for row in criteria if row["criterion"] == "evidence"}
    own, of_bic = evidence[picks["evidence"]], evidence[picks["bic"]]
    # An order at which no context repeats only guesses, and pays for no parameter. On fair dice that beats order 0.
    guessing = -math.log2(distinct)
    lead = (own["value"] - max(of_bic["value"], guessing)) * own["scored"]
    by = "evidence" if lead > math.log2(DECISIVE) else "bic"
    return MarkovOrder(picks[by], by)


def comparable(spaces: str) -> tuple[str, ...]:
    """The space modes that explain the same symbols as this one."""
    return ("symbol", "state") if spaces in ("symbol", "state") else (spaces,)
