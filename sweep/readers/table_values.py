"""The columns of --time and --repeat: the order of the rows, and how many each stands for."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Integers
from models.errors import SweepError
from sweep import limits
from sweep.readers.times import SAMPLE, as_numbers, as_times


class Written(NamedTuple):
    """A column's cells as they stand."""

    name: str
    cells: Any  # an Arrow array of numbers, times or large strings
    rows: Integers  # each cell's row

    def fault(self, at: int, fault: str) -> SweepError:
        cell = self.cells[at].as_py()
        value = f"no {self.name}" if cell in (None, "") else f"the {self.name} {str(cell)!r:.40}"
        return SweepError(f"row {self.rows[at]} has {value}, {fault}")

    def values(self, parse: Callable[[Any], list[np.ndarray]], remedy: str) -> list[np.ndarray]:
        """Those of each way to read the column."""
        cells = pc.utf8_trim_whitespace(self.cells) if pa.types.is_large_string(self.cells.type) else self.cells
        if cells.null_count:
            raise self.fault(pc.index(cells.is_null(), True).as_py(), remedy)
        if found := parse(cells):
            return found
        good, bad = 0, len(cells)  # the first cell that does not fit lies between them
        while bad - good > 1:
            middle = (good + bad) // 2
            fits = parse(pa.concat_arrays([cells[: min(good, SAMPLE)], cells[good:middle]]))
            good, bad = (middle, bad) if fits else (good, middle)
        raise self.fault(good, remedy)


def time_order(time: Written, within: Callable[[Integers], Integers]) -> Integers:
    """The rows in order of time, which `within` then gathers into their sequences."""
    ways = time.values(as_times, "and --time needs numbers, dates or times, all written alike; correct that row")
    order, *others = (within(_stable_order(values)) for values in ways)
    for other in others:
        if (differs := other != order).any():
            raise time.fault(
                int(order[differs.argmax()]),
                "whose place depends on how the column is read; write dates as 2031-01-31, times as 0:59:30, "
                "and numbers without marks for thousands",
            )
    return order


def _stable_order(values: np.ndarray) -> Integers:
    """NumPy's unstable sorts are several times as fast, so a second one, of rank and place together, settles ties."""
    order = np.argsort(values)
    ordered = values[order]
    ranks = np.cumsum(ordered != np.roll(ordered, 1))
    return np.sort(ranks << 32 | order) & 0xFFFFFFFF


def repeats(columns: list[Written], places: Integers | int) -> Integers:
    """How many each row stands for: one column's number, or the span of two. Each copy has so many `places`."""
    first, *last = map(_whole_numbers, columns)
    counts = last[0] - first + 1 if last else first
    if (is_wrong := counts < len(last)).any():
        fault = f"which is before its {columns[0].name}" if last else "which is negative"
        raise columns[-1].fault(int(is_wrong.argmax()), f"{fault}; correct that row")
    if (total := (counts * places).sum()) > limits.FILE_BYTES:
        raise SweepError(
            f"--repeat would make {total:,.0f} symbols, and the limit is {limits.FILE_BYTES:,}; use a coarser unit"
        )
    return counts.astype(np.int64)


def _whole_numbers(column: Written) -> np.ndarray:
    remedy = "and --repeat needs whole numbers; correct that row"
    values, *others = (each.astype(np.float64) for each in column.values(as_numbers, remedy))
    if others and (differs := values != others[0]).any():
        raise column.fault(int(differs.argmax()), "whose mark may be for decimals or for thousands; write only digits")
    if not (is_whole := np.isfinite(values) & (values == np.floor(values))).all():
        raise column.fault(int(is_whole.argmin()), remedy)
    return values.clip(-1e100, 1e100)  # so that no sum overflows
