"""Whether two texts differ, and where."""

from collections import defaultdict
from collections.abc import Sequence

from sweep.report.claims.phrases import LEVEL, opening, p_phrase, state_name
from sweep.report.glyphs import glyph
from sweep.report.table import Table, numbers, words
from sweep.tables.schema import Row

STATE_SYMBOLS, LISTED_DIFFERENCES = 4, 6


class Contrast:
    """One comparison's row of `tests`, and its rows of `differences`."""

    def __init__(self, test: Row, rows: Sequence[Row]) -> None:
        self.test, self.rows, self.texts = test, rows, (test["text"], test["other"])
        self._states = {row["state"]: row for row in rows}
        tested = [row for row in rows if row["p_value"] is not None]
        self.ranked = sorted(tested, key=lambda row: (row["p_value"] > LEVEL, -row["distance"]))
        self.clear = [row for row in self.ranked if row["p_value"] <= LEVEL] if test["p_value"] <= LEVEL else []

    def finding(self) -> str:
        both = f"{opening(self.test)} and {self.texts[1]}"
        p = f"p = {p_phrase(self.test['p_value'])}"
        if self.test["p_value"] > LEVEL:
            return f"{both} do not clearly differ ({p}): one model may serve for both."
        where = f"most in the chance of {self.entry(self.clear[0])}" if self.clear else "in no one number clearly"
        return f"{both} need separate models ({p}). They differ {where}."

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
        if (target := int(row["target"])) == row["state"]:
            return f"staying in {state}"
        return f"going from {state} to {state_name(self._states[target])}"

    def differences(self) -> Table[str]:
        rows = [
            [self.entry(row), f"{row['estimate']:.3g}", f"{row['other_estimate']:.3g}", p_phrase(row["p_value"])]
            for row in self.clear[:LISTED_DIFFERENCES]
        ]
        return Table(words("the chance of") + numbers(*self.texts, "p, among all"), rows)

    def states(self) -> Table[str]:
        """What the states are, since they are those of a pooled model that is shown nowhere else."""
        emitted = defaultdict(list)
        for row in self.rows:
            if row["quantity"] == "emission":
                emitted[row["state"]].append(((row["estimate"] + row["other_estimate"]) / 2, row["target"]))
        rows = []
        shares = [row for row in self.rows if row["quantity"] == "share"]
        for row in shares:
            likeliest = sorted(emitted[row["state"]], reverse=True)[:STATE_SYMBOLS]
            symbols = ", ".join(f"{glyph(symbol)} {chance:.0%}" for chance, symbol in likeliest if chance >= 0.01)
            rows.append([state_name(row), symbols, f"{row['estimate']:.3f}", f"{row['other_estimate']:.3f}"])
        return Table(words("state", "emits most") + numbers(*(f"share of {text}" for text in self.texts)), rows)

    def scores(self) -> Table[str]:
        rows = [
            [text, *(f"{score:.5f}" for score in scores)]
            for text, scores in zip(self.texts, self.test["log_probs"], strict=True)
        ]
        return Table(words("log_prob of") + numbers(*(f"under {text}" for text in self.texts)), rows)
