"""Whether two texts differ, and where."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from sweep.report.claims.phrases import LEVEL, interval_digits, opening, p_phrase, p_with_limit, state_name
from sweep.report.glyphs import glyph
from sweep.report.table import Table, numbers, words
from sweep.tables.schema import Row
from sweep.wording import counted, with_and

STATE_SYMBOLS, NAMING_SYMBOLS, LISTED_DIFFERENCES = 4, 3, 6
DECIMALS = 6  # at most
MOSTLY = 2 / 3  # a state is named by the symbols that make up so much of what it emits
COMMON, HARDLY = 0.01, 0.02  # a symbol's share of one text, and relative to that its share of the other
OWN_CODE = 0.1  # the share of each text, in common symbols that the other hardly has, from which they are two codes


def change(row: Row) -> str:
    """Such as "−0.20 (−0.26 to −0.14)". An older release stored no interval."""
    difference, low, high = row["other_estimate"] - row["estimate"], row["low"], row["high"]
    if math.isnan(difference):  # neither ever leaves the state
        return ""
    if low is None:
        return _signed(difference, 3)
    estimate, low, high = (_signed(value, interval_digits(low, high, DECIMALS)) for value in (difference, low, high))
    return f"{estimate} ({low} to {high})"


def _signed(value: float, digits: int) -> str:
    return f"{value:+,.{digits}f}".replace("-", "−").replace("inf", "∞")


def _values(row: Row) -> list[str]:
    """Those of the two texts."""
    values = (round(row[column], DECIMALS) for column in ("estimate", "other_estimate"))
    return [f"{value:.3g}" if value < 100 else f"{value:,.0f}".replace("inf", "∞") for value in values]


class Contrast:
    """One comparison's row of `tests`, and its rows of `differences`."""

    def __init__(self, test: Row, rows: Sequence[Row], is_writing: bool) -> None:
        self.test, self.rows, self.texts = test, rows, (test["text"], test["other"])
        self._states = {row["state"]: row for row in rows}
        self._of: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            self._of[row["quantity"]].append(row)
        tested = [row for row in rows if row["p_value"] is not None]
        self.ranked = sorted(tested, key=lambda row: (row["p_value"] > LEVEL, -row["distance"]))
        self._are_codes = is_writing and bool(self._own_symbols())  # and then no one number means anything
        differ = test["p_value"] <= LEVEL and not self._are_codes
        self.clear = [row for row in self.ranked if row["p_value"] <= LEVEL] if differ else []

    def finding(self) -> str:
        test, both = self.test, f"{opening(self.test)} and {self.texts[1]}"
        own = self._own_symbols()
        if self._are_codes:
            return f"{both} are evidently in different codes: {own}. So their models differ, whatever they say."
        basis = f"{self._units()}; {p_with_limit(test)}"
        alone = " This is about this data alone, and not about other subjects." if test["alone"] else ""
        if (least := 1 / (test["replicates"] + 1)) > LEVEL:
            return (
                f"{both} have too few subjects to test ({self._units()}; p = {p_phrase(test['p_value'])}): no p can "
                f"reach {LEVEL}, since the least that is possible is {p_phrase(least)}.{alone}"
            )
        if test["p_value"] > LEVEL:
            return f"{both} do not clearly differ ({basis}): one model may serve for both.{alone}"
        codes = f" That means nothing if their alphabets are different codes: {own}." if own else ""
        return f"{both} need separate models ({basis}). They differ {self._where()}.{codes}{alone}"

    def _where(self) -> str:
        if not self.clear:
            return "in no one number clearly"
        row = self.clear[0]
        values = with_and([f"{value} in {text}" for value, text in zip(_values(row), self.texts, strict=True)])
        return f"most in the chance of {self.entry(row, self._described)}: {values}, a difference of {change(row)}"

    def _units(self) -> str:
        (first, second), unit, pairs = self.test["units"], self.test["unit"], self.test["pairs"]
        if pairs == first == second:
            return f"{counted(pairs, unit)}, paired by name"
        return f"{first:,} and {counted(second, unit)}" + (f", {pairs:,} of them paired by name" if pairs else "")

    def _own_symbols(self) -> str:
        """What suggests that the two alphabets do not mean the same, if anything does."""
        shares: dict[str, list[float]] = defaultdict(lambda: [0, 0])
        for row in self._of["emission"]:
            for side, column in enumerate(("estimate", "other_estimate")):
                shares[row["target"]][side] += self._of["share"][row["state"]][column] * row[column]
        said = []
        for side, text in enumerate(self.texts):
            own = {
                symbol: both[side]
                for symbol, both in shares.items()
                if both[side] >= COMMON and both[1 - side] < HARDLY * both[side]
            }
            if sum(own.values()) < OWN_CODE:
                return ""
            commonest = sorted(own, key=own.__getitem__, reverse=True)[:NAMING_SYMBOLS]
            said.append(f"{sum(own.values()):.0%} of {text} (such as {', '.join(map(glyph, commonest))})")
        return f"{with_and(said)} are symbols that the other hardly uses"

    def notes(self) -> list[str]:
        test = self.test
        if test["pairs"]:
            return [
                "Subjects of one name were taken to be the same, and swapped texts; any others were dealt out afresh. "
                "If they are different subjects, give --unpaired."
            ]
        said = [f"Each replicate dealt out the {counted(sum(test['units']), test['unit'])} afresh."]
        return said + (["They are parts of too few subjects to speak for others."] if test["blocks"] else [])

    def _numbered(self, state: int) -> str:
        return f"state {state_name(self._states[state])}"

    def _described(self, state: int) -> str:
        """By what it emits, since its number is that of a pooled model which is shown nowhere else."""
        if self._states[state]["name"] is not None:
            return self._numbered(state)
        named, total = [], 0.0
        for chance, symbol in self._likeliest(state)[:NAMING_SYMBOLS]:
            if total < MOSTLY:
                named.append(f"{glyph(symbol)} {chance:.0%}")
            total += chance
        return f"the state that emits {with_and(named)}"

    def _likeliest(self, state: int) -> list[tuple[float, str]]:
        rows = (row for row in self._of["emission"] if row["state"] == state)
        return sorted((((row["estimate"] + row["other_estimate"]) / 2, row["target"]) for row in rows), reverse=True)

    def entry(self, row: Row, called: Callable[[int], str] | None = None) -> str:
        """`called` names a state, by default as the table of states does."""
        called = called or self._numbered
        state = called(row["state"])
        if row["quantity"] == "start":
            return f"starting in {state}"
        if row["quantity"] == "emission":
            return f"{glyph(row['target'])} from {state}"
        if (target := int(row["target"])) == row["state"]:
            return f"staying in {state}"
        return f"going from {state} to {called(target)}"

    def differences(self) -> Table[str]:
        rows = [
            [self.entry(row), *_values(row), change(row), p_phrase(row["p_value"])]
            for row in self.clear[:LISTED_DIFFERENCES]
        ]
        return Table(words("the chance of") + numbers(*self.texts, "difference (95%)", "p, among all"), rows)

    def states(self) -> Table[str]:
        """What the states are, since they are those of a pooled model that is shown nowhere else."""
        rows = []
        for row in self._of["share"]:
            likeliest = self._likeliest(row["state"])[:STATE_SYMBOLS]
            symbols = ", ".join(f"{glyph(symbol)} {chance:.0%}" for chance, symbol in likeliest if chance >= 0.01)
            rows.append([state_name(row), symbols, f"{row['estimate']:.3f}", f"{row['other_estimate']:.3f}"])
        return Table(words("state", "emits most") + numbers(*(f"share of {text}" for text in self.texts)), rows)

    def dwells(self) -> Table[str]:
        rows = [[state_name(row), *_values(row), change(row)] for row in self._of["dwell"]]
        return Table(words("state") + numbers(*(f"dwell in {text}" for text in self.texts), "difference (95%)"), rows)

    def scores(self) -> Table[str]:
        rows = [
            [text, *(f"{score:.5f}" for score in scores)]
            for text, scores in zip(self.texts, self.test["log_probs"], strict=True)
        ]
        return Table(words("log_prob of") + numbers(*(f"under {text}" for text in self.texts)), rows)
