"""What a bootstrap found."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from sweep.report.claims.phrases import interval_digits, opening, state_name
from sweep.report.glyphs import glyph
from sweep.report.names import ModelSize
from sweep.report.states import are_bases
from sweep.report.table import Table, numbers, words
from sweep.tables.schema import Row
from sweep.wording import counted, with_and

FIRM = 0.95  # the share of replicates in which a symbol must keep its group
WIDE = 0.5  # a probability that may be so far from its estimate is unknown
NAMED_SYMBOLS = 8
DWELL = "Dwell is the mean length of a stay in a state."


def outdated(size: ModelSize) -> str:
    return f"At {size.phrase}, the best model has changed since its bootstrap: run that again."


def with_interval(row: Row, most_digits: int = 6) -> str:
    """Such as "0.25 (0.21–0.30)", with two digits of the interval's width."""
    values = [row[column] for column in ("estimate", "low", "high")]
    digits = interval_digits(row["low"], row["high"], most_digits)
    estimate, low, high = (f"{value:,.{digits}f}" if value < 1e9 else "∞" for value in values)
    return estimate if low == high else f"{estimate} ({low}–{high})"


class Intervals:
    """One bootstrap's rows, and the state count that is recommended for their text."""

    def __init__(self, rows: Sequence[Row], recommended: int | None, is_writing: bool) -> None:
        self.rows, self.first, self._is_writing = rows, rows[0], is_writing
        self.size = ModelSize.of(self.first)
        self._is_too_large = recommended is not None and self.first["states"] > recommended
        self.of: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            self.of[row["quantity"]].append(row)
        is_plain = (
            not self.size.context and sum(row["estimate"] for row in self.of["emission"]) < len(self.of["share"]) + 0.5
        )
        self.has_groups = (
            self.size.states > 1 and is_plain and not are_bases([row["target"] for row in self.of["group"]])
        )

    def finding(self) -> str:
        said = f"{opening(self.first)} {self._precision()}{self._basis()}"
        if self.has_groups and self._is_writing:
            loose = [glyph(row["target"]) for row in self.of["group"] if row["estimate"] < FIRM]
            said += f"; the group is in doubt for {_some(loose)}" if loose else "; every symbol keeps its group"
        if self._is_too_large:
            said += ". But fewer states are recommended, so some of these may be noise that the replicates only repeat"
        return f"{said}."

    def _basis(self) -> str:
        count, unit, alone = (self.first[column] for column in ("resampled", "unit", "alone"))
        source = counted(count, unit) if count else "simulations"
        return f" (from {source}{', and so for this data alone' if alone else ''})"

    def _precision(self) -> str:
        reaches = {quantity: max(map(_reach, self.of[quantity])) for quantity in ("transition", "emission")}
        known = [f"each {quantity} to within {reach:.2g}" for quantity, reach in reaches.items() if 0 < reach < WIDE]
        unknown = [f"{quantity}s" for quantity, reach in reaches.items() if reach >= WIDE]
        parts = [f"determines {with_and(known)}"] if known else []
        parts += [f"leaves some {with_and(unknown)} wide open"] if unknown else []
        said = ", but ".join(parts) or "has only its start to determine"
        return said + (" (an emission is here a symbol's frequency over all contexts)" if self.size.context else "")

    def notes(self) -> list[str]:
        count, units = self.first["replicates"], self.first["resampled"]
        if units:
            said = [f"The 95% intervals come from {count:,} resamples of the {counted(units, self.first['unit'])}."]
        else:
            said = [f"The 95% intervals come from {count:,} simulations of the model, and assume that it is true."]
        if self.first["alone"]:
            said.append("There are too few subjects to resample, so they do not allow for how others would differ.")
        return said

    def table(self) -> Table[str]:
        headings = ["firm symbols", "in doubt"] if self.has_groups else ["emits most"]
        symbols = self._group if self.has_groups else self._likeliest
        short = partial(with_interval, most_digits=3)
        rows = [
            [state_name(share), *symbols(share["state"]), short(share), short(dwell)]
            for share, dwell in zip(self.of["share"], self.of["dwell"], strict=True)
        ]
        return Table(words("state", *headings) + numbers("share", "dwell"), rows)

    def _group(self, state: int) -> list[str]:
        group = [row for row in self.of["group"] if row["state"] == state]
        firm = [glyph(row["target"]) for row in group if row["estimate"] >= FIRM]
        loose = [f"{glyph(row['target'])} {_floored(row['estimate'])}" for row in group if row["estimate"] < FIRM]
        return [_cut(firm, " ", 2 * NAMED_SYMBOLS), _cut(loose, ", ", NAMED_SYMBOLS // 2)]

    def _likeliest(self, state: int) -> list[str]:
        row = max((row for row in self.of["emission"] if row["state"] == state), key=lambda row: row["estimate"])
        return [f"{glyph(row['target'])} {with_interval(row)}"]


def _reach(row: Row) -> float:
    return float(max(row["high"] - row["estimate"], row["estimate"] - row["low"]))


def _floored(share: float) -> str:
    """So that a symbol in doubt never reads 95%."""
    return f"{min(share, FIRM - 0.01):.0%}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - NAMED_SYMBOLS
    return with_and([*names[:NAMED_SYMBOLS], *([f"{more:,} more"] if more > 0 else [])])


def _cut(items: Sequence[str], separator: str, most: int) -> str:
    return separator.join(items[:most]) + (f" +{len(items) - most:,}" if len(items) > most else "")
