"""Columns of numbers, dates and times, through Arrow and pandas. A spelling may have two meanings."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

SAMPLE = 100  # cells on which a spelling is tried first
DIGIT_GROUPS = " '\u00a0\u202f"  # besides the point or the comma
DATE_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m", "%m %Y")
NAMED_MONTH_FORMATS = ("%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d", "%b %Y", "%b %y")
YEARLESS_FORMATS = ("%b %d", "%d %b")  # read in a leap year
NO_FIELD = {"mon", "tue", "wed", "thu", "fri", "sat", "sun", "st", "nd", "rd", "th"}
BEFORE_COLON = r"^(?:(?P<date>.*)[ T])?(?P<hour>\d+)$"
AFTER_COLON = (
    r"(?i)^(?P<minute>\d\d(?:\.\d+)?)(?::(?P<second>\d\d(?:\.\d+)?))?[\s\pZ]*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?$"
)


def as_numbers(cells: Any) -> list[np.ndarray]:
    """The values of an Arrow array without nulls, in each way that reads them all. `1,250` has two."""
    if not pa.types.is_large_string(cells.type):
        return [] if pa.types.is_temporal(cells.type) else [cells.to_numpy(zero_copy_only=False)]
    return _cast(cells, pa.int64()) or _decimals(cells, ".", ",") + _decimals(cells, ",", ".")


def as_times(cells: Any) -> list[np.ndarray]:
    """Numbers that have the cells' order, in each way that reads them all. `01/02/2031` has two."""
    if pa.types.is_temporal(cells.type):
        return [cells.view(pa.int64() if cells.type.bit_width == 64 else pa.int32()).to_numpy()]
    found = as_numbers(cells) or _cast(cells, pa.timestamp("ns")) or _cast(cells, pa.timestamp("ns", "UTC"))
    return found or (_dates(cells[:SAMPLE]) and _dates(cells))


def _cast(cells: Any, kind: Any) -> list[np.ndarray]:
    with suppress(pa.ArrowInvalid):
        cells[:SAMPLE].cast(kind)  # Arrow goes on after a failure
        return [cells.cast(kind).view(pa.int64()).to_numpy()]
    return []


def _decimals(cells: Any, point: str, thousands: str) -> list[np.ndarray]:
    marks = f"[{thousands}{DIGIT_GROUPS}]"
    whole = rf"\d+|[1-9]\d{{0,2}}({marks}\d{{3}})+"
    pattern = rf"^[-+]?(({whole})([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d+)?$"
    if not all(pc.all(pc.match_substring_regex(part, pattern)).as_py() for part in (cells[:SAMPLE], cells)):
        return []
    if pc.any(pc.match_substring_regex(cells, marks)).as_py():
        cells = pc.replace_substring_regex(cells, marks, "")
    return [(cells if point == "." else pc.replace_substring(cells, point, ".")).cast(pa.float64()).to_numpy()]


def _dates(cells: Any) -> list[np.ndarray]:
    """Seconds. A cell is cut at its first colon: each part has few distinct values, however many rows there are."""
    parts = pc.split_pattern(cells, ":", max_splits=1)
    if len(parts.values) < 2 * len(cells):
        cells = pc.if_else(pc.match_substring(cells, ":"), cells, pc.binary_replace_slice(cells, 2**30, 2**30, " 0:00"))
        parts = pc.split_pattern(cells, ":", max_splits=1)
    pieces = parts.values.dictionary_encode()
    heads, tails = (pa.array(pieces.indices.to_numpy()[at::2]).dictionary_encode() for at in (0, 1))
    head = pc.extract_regex(pieces.dictionary.take(heads.dictionary), BEFORE_COLON)
    tail = pc.extract_regex(pc.replace_substring(pieces.dictionary.take(tails.dictionary), ",", "."), AFTER_COLON)
    if head.null_count or tail.null_count:
        return []
    of_head, of_tail = heads.indices.to_numpy(), tails.indices.to_numpy()
    half = pc.utf8_lower(tail.field("half"))
    zone = np.where(_is(tail.field("sign"), "-"), -60, 60) * (
        60 * _field(tail, "zone_hour") + _field(tail, "zone_minute")
    )
    rest = 12 * 3600 * _is(half, "p") + 60 * _field(tail, "minute") + _field(tail, "second") - zone
    hours = _field(head, "hour")[of_head]
    hours[(hours == 12) & ~_is(half, "")[of_tail]] = 0
    clock = 3600 * hours + rest[of_tail]
    dates = head.field("date").dictionary_encode()
    if dates.dictionary.to_pylist() != [""]:
        return [days[dates.indices.to_numpy()][of_head] + clock for days in _days(dates.dictionary.to_pylist())]
    is_short = (_is(tail.field("second"), "") & _is(half, ""))[of_tail]  # 59:30 may be minutes, beside 1:00:10
    return [clock, np.where(is_short, clock / 60, clock)] if is_short.any() and not is_short.all() else [clock]


def _field(parts: Any, name: str) -> np.ndarray:
    """As a number, and 0 where it is absent."""
    return pc.binary_replace_slice(parts.field(name), 0, 0, "0").cast(pa.float64()).to_numpy()


def _is(strings: Any, value: str) -> np.ndarray:
    return pc.equal(strings, value).to_numpy(zero_copy_only=False)


def _days(dates: list[str]) -> list[np.ndarray]:
    """In seconds, for each order of the fields that fits all the dates."""
    fields = (re.findall(r"\d+|(?<![a-z])[a-z]{1,3}", date.lower()) for date in dates)
    plain = [" ".join(field for field in each if field not in NO_FIELD) for each in fields]
    parsed = [pd.to_datetime(plain, format=each, errors="coerce") for each in (*DATE_FORMATS, *NAMED_MONTH_FORMATS)]
    dated = [f"{each} 2000" for each in plain]
    parsed += [pd.to_datetime(dated, format=f"{each} %Y", errors="coerce") for each in YEARLESS_FORMATS]
    return [days.as_unit("s").asi8 for days in parsed if not days.hasnans]
