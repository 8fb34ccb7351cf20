"""What a test found: the real data's gain beside those of its replicates."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from sweep.report.claims.phrases import LEVEL, opening, p_phrase, p_with_limit
from sweep.report.names import states_phrase
from sweep.report.table import Table, numbers, words
from sweep.tables.schema import Row

SAME_GROUPS = 0.95  # as a share of the text


class Null(NamedTuple):
    """The words for one value of `against`. {one} and {fewer} stand for state counts, and the rest for a chain."""

    replicates: str
    baseline: str
    if_beaten: str = ""
    if_not: str = ""


NULLS = {
    "shuffle": Null("shuffled copies", "{one}", "the order of its symbols matters", "the model finds no order in it"),
    "chain": Null(
        "surrogates of order {order}",
        "{one}",
        "the states hold more than its {words} do",
        "its {words} could explain what the states show",
    ),
    "fewer": Null("simulations with {fewer}", "{fewer}", "{fewer} cannot explain it", "{fewer} may be enough"),
    "pooled": Null("other splits", "one model for both"),
}
NO_REPEATS = Null(
    "shuffled copies without repeats",
    "{one}",
    "the order of its symbols matters, beyond that none follows itself",
    "the model finds only that no symbol follows itself",
)


def null_of(test: Row) -> Null:
    one, fewer = (states_phrase(states, test["spaces"]) for states in (1, test["states"] - 1))
    null = NO_REPEATS if test["against"] == "shuffle" and test["no_repeats"] else NULLS[test["against"]]
    return Null._make(each.format(one=one, fewer=fewer, order=test["order"], words=_kept(test)) for each in null)


def _kept(test: Row) -> str:
    """What a chain's surrogates keep."""
    length = (test["order"] or 1) + 1
    return {2: "pairs of symbols", 3: "triples of symbols"}.get(length, f"patterns of {length} symbols")


def label(test: Row) -> str:
    return f"{test['against']}, order {test['order']}" if test["order"] else test["against"]


def finding(test: Row) -> str:
    """Of a test against surrogates."""
    null = null_of(test)
    others = f"its {null.replicates} ({p_with_limit(test)})"
    if set(test["null_values"]) == {test["statistic"]}:
        return f"{opening(test)} ties with {others}: it varies too little for this test to tell anything."
    if test["p_value"] > LEVEL:
        return f"{opening(test)} does not clearly beat {others}: {null.if_not}."
    same = test["against"] == "chain" and (test["same_groups"] or 0) >= SAME_GROUPS
    caveat = ", though those alone give the same groups" if same else ""
    return f"{opening(test)} beats {others}: {null.if_beaten}{caveat}."


def table(tests: Sequence[Row]) -> Table[str]:
    def cells(test: Row) -> list[str]:
        nulls = test["null_values"]
        gains = test["statistic"], statistics.median(nulls), max(nulls)
        shown = (f"{gain:.5f}" if gain > -math.inf else "impossible" for gain in gains)
        return [label(test), null_of(test).baseline, *shown, f"{len(nulls):,}", p_phrase(test["p_value"])]

    headings = words("against", "gain over") + numbers("real", "null: median", "highest", "replicates", "p")
    return Table(headings, list(map(cells, tests)))


def notes(tests: Sequence[Row]) -> list[str]:
    said = ["A gain is in bits for each symbol."]
    if any(max(test["null_values"]) < test["statistic"] for test in tests):
        said.append("Where no replicate reaches the real gain, p is the least that so many can show.")
    return said
