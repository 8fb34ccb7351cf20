"""What bootstrap, surrogates and compare found, in sentences and small tables, for the terminal and the page alike."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sweep.report.console import glyph
from sweep.report.findings import Row, mode_suffix, states_phrase
from sweep.storage.folder import StoredResults
from sweep.wording import with_and

LEVEL = 0.05
FIRM = 0.95  # the share of replicates in which a symbol must keep its group
SAME_GROUPS = 0.95  # as a share of the text
ENOUGH_FOR_TAILS = 39  # replicates; with fewer, even the lowest and the highest hold less than 95% between them
NAMED_SYMBOLS, STATE_SYMBOLS, LISTED_DIFFERENCES = 8, 4, 6
DWELL = "Dwell is the mean length of a stay in a state."
OUTDATED = "The stored intervals belong to a model that is no longer the best of its size: run bootstrap again."
NULLS = {
    "shuffle": "shuffled copies",
    "chain": "first-order surrogates",
    "fewer": "data sets made by one state fewer",
    "pooled": "random splits",
}


class Listing(NamedTuple):
    """A small table."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # how many columns, from the left, are not numbers


def size_phrase(row: Row) -> str:
    return states_phrase(row["states"], row["spaces"]) + mode_suffix(row["spaces"])


def state_name(row: Row) -> str:
    return str(row["state"]) if row["name"] is None else glyph(row["name"])


def with_interval(row: Row) -> str:
    """Such as "0.25 (0.21 to 0.30)", with two digits of the interval's width."""
    values = [row[column] for column in ("estimate", "low", "high")]
    width = (row["high"] if row["high"] < math.inf else 2 * row["low"]) - row["low"]
    digits = min(max(1 - math.floor(math.log10(width)), 0), 6) if 0 < width < math.inf else 3
    estimate, low, high = (f"{value:,.{digits}f}" if value < 1e9 else "∞" for value in values)
    return estimate if low == high else f"{estimate} ({low} to {high})"


def p_phrase(p_value: float) -> str:
    """With enough digits to show on which side of the level it lies."""
    return f"{p_value:.2g}" if abs(p_value - LEVEL) > 0.001 else f"{p_value:.4g}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - NAMED_SYMBOLS
    return with_and([*names[:NAMED_SYMBOLS], *([f"{more:,} more"] if more > 0 else [])])


class Intervals:
    """One bootstrap's rows."""

    def __init__(self, rows: Sequence[Row], is_current: bool) -> None:
        self.rows, self.first, self.is_current = rows, rows[0], is_current
        self.size = self.first["spaces"], self.first["states"]
        self.of: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            self.of[row["quantity"]].append(row)

    def finding(self) -> str:
        reaches = {
            quantity: max(max(row["high"] - row["estimate"], row["estimate"] - row["low"]) for row in self.of[quantity])
            for quantity in ("transition", "emission")
        }
        known = [f"each {quantity} to within {reach:.2g}" for quantity, reach in reaches.items() if reach]
        loose = [glyph(row["target"]) for row in self.of["group"] if row["estimate"] < FIRM]
        groups = f"; the group is in doubt for {_some(loose)}" if loose else "; every symbol keeps its group"
        opening = (
            f"At {size_phrase(self.first)}, {self.first['text']} determines {with_and(known or ['only the start'])}"
        )
        return f"{opening}{groups if len(self.of['share']) > 1 else ''}."

    def notes(self) -> list[str]:
        count, sequences = self.first["replicates"], self.first["resampled"]
        if sequences:
            said = [f"The 95% intervals come from {count:,} resamples of the {sequences:,} sequences."]
        else:
            said = [
                f"The sequences are too few to resample, so the 95% intervals come from {count:,} simulations of the "
                "model. They assume that it is true."
            ]
        if count < ENOUGH_FOR_TAILS:
            said.append(f"With fewer than {ENOUGH_FOR_TAILS} replicates they are too narrow: raise --replicates.")
        return said

    def listing(self) -> Listing:
        rows = []
        for share, dwell in zip(self.of["share"], self.of["dwell"], strict=True):
            group = [row for row in self.of["group"] if row["state"] == share["state"]]
            firm = [glyph(row["target"]) for row in group if row["estimate"] >= FIRM]
            loose = [f"{glyph(row['target'])} {row['estimate']:.0%}" for row in group if row["estimate"] < FIRM]
            symbols = _cut(firm, " ", 2 * NAMED_SYMBOLS), _cut(loose, ", ", NAMED_SYMBOLS // 2)
            rows.append([state_name(share), *symbols, with_interval(share), with_interval(dwell)])
        return Listing(["state", "firm symbols", "in doubt", "share", "dwell"], rows, words=3)


def _cut(items: Sequence[str], separator: str, most: int) -> str:
    return separator.join(items[:most]) + (f" +{len(items) - most:,}" if len(items) > most else "")


def surrogate_finding(test: Row) -> str:
    fewer = states_phrase(test["states"] - 1, test["spaces"])
    others, if_better, if_not = {
        "shuffle": ("its shuffled copies", "the order of its symbols matters", "the model finds no order in it"),
        "chain": (
            "surrogates with the same pairs of symbols",
            "the states hold more than a first-order chain does",
            "a first-order chain could explain what the states show",
        ),
        "fewer": (f"data made by {fewer}", f"{fewer} cannot explain it", f"{fewer} may be enough"),
    }[test["against"]]
    opening, p = f"At {size_phrase(test)}, {test['text']}", f"p = {p_phrase(test['p_value'])}"
    if set(test["null_values"]) == {test["statistic"]}:
        return f"{opening} ties with {others} ({p}): it varies too little for this test to tell anything."
    if test["p_value"] > LEVEL:
        return f"{opening} does not clearly beat {others} ({p}): {if_not}."
    same = test["against"] == "chain" and (test["same_groups"] or 0) >= SAME_GROUPS
    caveat = ", though the pairs alone give the same groups" if same else ""
    return f"{opening} beats {others} ({p}): {if_better}{caveat}."


def gain_listing(tests: Sequence[Row]) -> Listing:
    def cells(test: Row) -> list[str]:
        nulls = test["null_values"]
        gains = (
            f"{gain:.5f}" if gain > -math.inf else "impossible"
            for gain in (test["statistic"], statistics.median(nulls), max(nulls))
        )
        return [test["against"], *gains, f"{len(nulls):,}", p_phrase(test["p_value"])]

    return Listing(["against", "real gain", "null: median", "highest", "replicates", "p"], list(map(cells, tests)))


def gain_notes(tests: Sequence[Row]) -> list[str]:
    over = {"shuffle": "one state", "chain": "one state", "fewer": "one state fewer", "pooled": "one model for both"}
    baselines = with_and(list(dict.fromkeys(over[test["against"]] for test in tests))).replace(" and ", ", or ")
    said = [f"A gain is in bits for each symbol, over {baselines}."]
    if any(test["p_value"] * (test["replicates"] + 1) < 1.5 for test in tests):
        said.append("Where no replicate reaches the real gain, p is the least that so many can show.")
    return said


class Contrast:
    """One comparison's row of `tests`, and its rows of `differences`."""

    def __init__(self, test: Row, rows: Sequence[Row]) -> None:
        self.test, self.rows, self.texts = test, rows, (test["text"], test["other"])
        self._states = {row["state"]: row for row in rows}
        tested = [row for row in rows if row["p_value"] is not None]
        self.ranked = sorted(tested, key=lambda row: (row["p_value"] > LEVEL, -row["distance"]))
        self.clear = [row for row in self.ranked if row["p_value"] <= LEVEL] if test["p_value"] <= LEVEL else []

    def finding(self) -> str:
        opening, p = f"At {size_phrase(self.test)}, {with_and(self.texts)}", f"p = {p_phrase(self.test['p_value'])}"
        if self.test["p_value"] > LEVEL:
            return f"{opening} do not clearly differ ({p}): one model may serve for both."
        where = f"most in {self.entry(self.clear[0])}" if self.clear else "though in no one number clearly"
        return f"{opening} need separate models ({p}): they differ, {where}."

    def notes(self) -> list[str]:
        first, second = self.test["units"]
        if not self.test["blocks"]:
            return [f"Each replicate dealt out the {first + second:,} whole sequences afresh, {first:,} to {second:,}."]
        return [
            f"With so few sequences, each replicate dealt out {first + second:,} long blocks instead. "
            "So this is about these very sequences, and not about others of their kinds."
        ]

    def entry(self, row: Row) -> str:
        state = f"state {state_name(row)}"
        if row["quantity"] == "start":
            return f"starting in {state}"
        if row["quantity"] == "emission":
            return f"{glyph(row['target'])} from {state}"
        target = int(row["target"])
        return (
            f"staying in {state}"
            if target == row["state"]
            else f"going from {state} to {state_name(self._states[target])}"
        )

    def differences(self, most: int = LISTED_DIFFERENCES) -> Listing:
        rows = [
            [self.entry(row), f"{row['estimate']:.3g}", f"{row['other_estimate']:.3g}", p_phrase(row["p_value"])]
            for row in self.clear[:most]
        ]
        return Listing(["the chance of", *self.texts, "p, among all"], rows)

    def states(self) -> Listing:
        """What the states are, since they are those of a pooled model that is shown nowhere else."""
        emitted = defaultdict(list)
        for row in self.rows:
            if row["quantity"] == "emission":
                emitted[row["state"]].append(((row["estimate"] + row["other_estimate"]) / 2, row["target"]))
        rows = []
        for row in (row for row in self.rows if row["quantity"] == "share"):
            likeliest = sorted(emitted[row["state"]], reverse=True)[:STATE_SYMBOLS]
            symbols = ", ".join(f"{glyph(symbol)} {chance:.0%}" for chance, symbol in likeliest if chance >= 0.01)
            rows.append([state_name(row), symbols, f"{row['estimate']:.3f}", f"{row['other_estimate']:.3f}"])
        return Listing(["state", "emits most", *(f"share of {text}" for text in self.texts)], rows, words=2)

    def scores(self) -> Listing:
        rows = [
            [text, *(f"{score:.5f}" for score in scores)]
            for text, scores in zip(self.texts, self.test["log_probs"], strict=True)
        ]
        return Listing(["log_prob of", *(f"under {text}" for text in self.texts)], rows)


class ClaimFindings(NamedTuple):
    intervals: list[Intervals]
    surrogates: list[Row]
    contrasts: list[Contrast]

    @classmethod
    def of(cls, results: StoredResults, text: str, claims: set[str] | None = None) -> "ClaimFindings":
        """A text's stored claims, or those of them with these keys."""

        def by_claim(table: str) -> dict[str, list[Row]]:
            found = defaultdict(list)
            for row in results.table(table, text).to_pylist():
                if claims is None or row["claim"] in claims:
                    found[row["claim"]].append(row)
            return found

        best = {row["run_id"] for row in results.table("selection", text).to_pylist()}
        tests = [test for rows in by_claim("tests").values() for test in rows]
        tests.sort(key=lambda test: (test["spaces"], test["states"], list(NULLS).index(test["against"])))
        differences = by_claim("differences")
        return cls(
            [Intervals(rows, rows[0]["run_id"] in best) for rows in by_claim("intervals").values()],
            [test for test in tests if test["other"] is None],
            [Contrast(test, differences[test["claim"]]) for test in tests if test["other"] is not None],
        )

    def sentences(self) -> list[str]:
        return [
            *(each.finding() if each.is_current else OUTDATED for each in self.intervals),
            *map(surrogate_finding, self.surrogates),
            *(each.finding() for each in self.contrasts),
        ]
