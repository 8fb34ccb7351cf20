"""A structure file: a model file in which `null` is a free entry, and a key that is left out is all free."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from models.arrays import Floats
from models.channels import channel_of
from models.constraints import Entries
from models.corpus import Corpus
from models.errors import SweepError
from models.structure import EXACT, FREE
from sweep import limits
from sweep.storage.model import OWN_KEYS, ROW_SUM_TOLERANCE, checked_alphabet, checked_names
from sweep.version import FORMAT_VERSION, check_version

SIZED = ("start", "transition", "emission", "names")  # each has an item for each state


def entries(content: Any) -> Entries:
    """What a JSON object says. An error speaks of "it"."""
    if not isinstance(content, Mapping):
        raise SweepError(f"a structure is one JSON object with any of {', '.join(SIZED)} and alphabet")
    check_version(content.get("format_version", FORMAT_VERSION), "it")
    given = {key: _plain(value) for key, value in content.items() if value is not None}
    _check_keys(given)
    size = _size(given)
    alphabet = checked_alphabet(given["alphabet"]) if "alphabet" in given else ()
    start = _row(given.get("start"), size, "its start", "state")
    transition = _matrix(given.get("transition", [None] * size), size, "transition", "state")
    emission = _emission(given.get("emission", [None] * size), alphabet)
    return Entries(start, transition, emission, alphabet, checked_names(given.get("names"), size))


def _plain(value: Any) -> Any:
    """Python's arrays and tuples as JSON's lists."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def _check_keys(given: Mapping[str, Any]) -> None:
    """A misspelt matrix would be all free, in silence. A note is harmless, and so is the rest of an exported model."""
    for key, value in given.items():
        if isinstance(value, list) and key not in OWN_KEYS and "run_id" not in given:
            raise SweepError(f"it has the unknown key {key!r}; use {', '.join(SIZED)} and alphabet")


def _size(given: Mapping[str, Any]) -> int:
    keys = [key for key in SIZED if key in given]
    if not keys:
        raise SweepError(f"it does not say how many states there are; give any of {', '.join(SIZED)}")
    for key in keys:
        if not isinstance(given[key], list):
            raise SweepError(f"its {key} must be a list, with an item for each state")
        if len(given[key]) != len(given[keys[0]]):
            counts = f"{len(given[key]):,} states, and its {keys[0]} for {len(given[keys[0]]):,}"
            raise SweepError(f"its {key} is for {counts}; give each an item for each state")
    limits.check("its number of states", len(given[keys[0]]), 1, limits.STATES)
    return len(given[keys[0]])


def _emission(rows: list[Any], alphabet: tuple[str, ...]) -> Floats | None:
    if all(row is None or (isinstance(row, list) and all(entry is None for entry in row)) for row in rows):
        return None
    if not alphabet:
        raise SweepError('its emission does not say which column is which symbol; add an alphabet, such as ["a", "b"]')
    may_be_channels = all("=" in symbol for symbol in alphabet)  # only the text can tell, in `check_tables`
    return _matrix(rows, len(alphabet), "emission", "symbol of its alphabet", sums_to_one=not may_be_channels)


def check_tables(entries: Entries, corpus: Corpus) -> None:
    """Each channel's part of a row of emissions is a distribution."""
    if entries.emission is None:
        return
    owners = np.array([channel_of(value, corpus.channels) or "" for value in entries.alphabet])
    for channel in np.unique(owners):
        for at, row in enumerate(entries.emission[:, owners == channel]):
            _summing(row, f"row {at} of the structure's emission" + (channel and f" for {channel}"))


def _matrix(rows: list[Any], width: int, key: str, column: str, sums_to_one: bool = True) -> Floats:
    return np.array(
        [_row(_plain(row), width, f"row {at} of its {key}", column, sums_to_one) for at, row in enumerate(rows)]
    )


def _row(given: Any, width: int, where: str, column: str, sums_to_one: bool = True) -> Floats:
    if given is None:
        return np.full(width, FREE)
    if not isinstance(given, list) or len(given) != width:
        raise SweepError(f"{where} must be null, or a list of {width:,} entries: one for each {column}")
    for entry in given:
        is_number = isinstance(entry, Real) and not isinstance(entry, bool)
        if entry is not None and (not is_number or entry < 0 or entry > 1):
            raise SweepError(f"{where} holds {entry!r:.40}; write a probability from 0 to 1, or null for a free entry")
    row = np.array(given, np.float64) + 0.0  # NaN is free, as None is; and −0 is 0
    return _summing(row, where) if sums_to_one else row


def _summing(row: Floats, where: str) -> Floats:
    total, is_whole = float(np.nansum(row)), not np.isnan(row).any()
    if is_whole and abs(total - 1) > ROW_SUM_TOLERANCE + EXACT:
        raise SweepError(f"{where} sums to {total:g}; make it sum to 1, or free an entry with null")
    if not is_whole and total > 1 + EXACT:
        raise SweepError(f"the fixed entries of {where} sum to {total:.10g}, which is more than 1; lower them")
    return row / total if is_whole and abs(total - 1) > EXACT else row
