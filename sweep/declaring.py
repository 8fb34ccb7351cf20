"""Options that are declared once, as fields of a frozen dataclass.

The command line's options, Python's keywords, the stored columns and the checks all follow from the declaration.
Nothing heavy is imported here, so that `--help` stays quick.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

type Check = Callable[[str, Any], Any]
"""From an option's flag and a value as a user gave it, to that value's one spelling. Raises SweepError."""


@dataclass(frozen=True)
class Declaration:
    help: str
    check: Check
    typed: Any = str  # on the command line: str, int, float, bool, or list[str] for one that may be repeated
    metavar: str | None = None


def declared(default: Any, declaration: Declaration) -> Any:
    """A dataclass field. A default of None is not checked; any other is, so it can be written as users would."""
    return field(default=default, metadata={"declaration": declaration})


def declarations(options: Any) -> dict[str, Any]:
    """Those of a class of options, or of an instance, by name."""
    return {each.name: each.metadata["declaration"] for each in fields(options)}


def check_fields(options: Any) -> None:
    """For `__post_init__`: put each value in its one spelling, so that two that mean the same are equal."""
    for each in fields(options):
        value = getattr(options, each.name)
        if value is not None or each.default is not None:
            object.__setattr__(options, each.name, each.metadata["declaration"].check(flag(each.name), value))


def separated(keywords: Mapping[str, Any], *classes: Any) -> list[dict[str, Any]]:
    """The keywords that each class declares."""
    declared_names = [[each.name for each in fields(options)] for options in classes]
    parts = [{name: keywords[name] for name in names if name in keywords} for names in declared_names]
    for name in keywords:
        if not any(name in part for part in parts):
            raise TypeError(f"unexpected keyword argument {name!r}")
    return parts


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
