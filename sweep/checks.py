"""Values as users give them, checked and put in one spelling. Each error names the option and the remedy."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral, Real

from models.errors import SweepError
from sweep import limits

Numbers = int | str | Iterable[int]
Names = str | Iterable[str]


def switch(option: str, value: object) -> bool:
    if value not in (True, False):
        raise SweepError(f"{option} must be true or false, not {value!r}")
    return bool(value)


def text(option: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise SweepError(f"{option} must be some text, not {value!r}")
    return value.strip()


def non_negative(option: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise SweepError(f"{option} must be 0 or more, not {value!r}")
    return float(value)


def whole(option: str, value: object, lowest: int, highest: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise SweepError(f"{option} must be a whole number, not {value!r}")
    limits.check(option, int(value), lowest, highest)
    return int(value)


def numbers(option: str, given: Numbers, lowest: int, highest: int) -> tuple[int, ...]:
    """The numbers of a range such as `2..4,8`, or of a number or a collection, ascending."""
    parts = [_span(option, part) for part in given.split(",")] if isinstance(given, str) else [_listed(given)]
    found: set[int] = set()
    for part in parts:
        found.update(whole(option, number, lowest, highest) for number in [*part[:1], *part[-1:]])
        if len(part) > limits.RANGE_LENGTH:
            raise SweepError(f"{option} names over {limits.RANGE_LENGTH:,} values; list fewer, as in 5,50,500")
        found.update(whole(option, number, lowest, highest) for number in part)
    if not found:
        raise SweepError(f"{option} names no number; give a range such as 2..10")
    return tuple(sorted(found))


def _listed(given: int | Iterable[int]) -> Sequence[int]:
    if isinstance(given, range):  # which may be far too long to list
        return given
    return list(given) if isinstance(given, Iterable) else [given]


def _span(option: str, part: str) -> range:
    match = re.fullmatch(r"\s*(\d{1,18})\s*(?:\.\.\s*(\d{1,18})\s*)?", part)
    if not match:
        raise SweepError(f"{option} cannot read {part!r}; write a range as 2..10, 3, 2,3,5 or 2..4,8")
    first, last = int(match[1]), int(match[2] or match[1])
    if last < first:
        raise SweepError(f"{option} {part} runs backwards; write {last}..{first}")
    return range(first, last + 1)


def choices(option: str, given: Names, known: Collection[str]) -> tuple[str, ...]:
    """The names in a comma-separated string or a collection, in the order of `known`."""
    names = [str(name).strip().lower() for name in (given.split(",") if isinstance(given, str) else given)]
    for name in names or [""]:
        if name not in known:
            raise SweepError(f"{option} has no choice {name!r}; use {', '.join(known)}")
    return tuple(name for name in known if name in names)


def choice(option: str, given: str, known: Collection[str]) -> str:
    first, *others = choices(option, given, known)
    if others:
        raise SweepError(f"{option} takes one choice here, not {given!r}; only sweep and order take several")
    return first
