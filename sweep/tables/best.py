"""The one rule for the best run, and the one for the state count to recommend."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from models.search.methods import METHODS

Row = TypeVar("Row", bound=Mapping[str, Any])


class Rank(NamedTuple):
    """Sorts the runs of one cell, best first. Ties go by seed and id, and so not by when runs arrived."""

    loss: float  # the merit, negated
    seed: int
    run_id: str


def best_of_methods(tops: Iterable[Row]) -> Row:
    """Of the best runs of some methods at one state count, the one that stands for it."""
    return max(tops, key=lambda top: (METHODS[top["method"]].full_model, top["log_prob"], top["method"]))


def recommended(selection: Iterable[Row]) -> Row:
    """Of the runs that stand for some state counts, and explain the same symbols, the one to use."""
    return min(selection, key=lambda row: (row["bic"], row["states"]))


def comparable(spaces: str) -> tuple[str, ...]:
    """The space modes that explain the same symbols as this one."""
    return ("symbol", "state") if spaces in ("symbol", "state") else (spaces,)
