"""Which requests may share a text's name in one folder, and which are the same request."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from sweep.declaring import declarations, flag
from sweep.settings import Settings

BY_CONTENT = ("structure", "language")  # the settings that may hold a whole file


class Request(NamedTuple):
    """A row of `requests`."""

    settings: Settings
    finished: bool

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Request:
        return cls(Settings(**{name: row[name] for name in declarations(Settings)}), row["finished"])

    def row(self, text: str) -> dict[str, Any]:
        return {"text": text, **asdict(self.settings), "finished": self.finished}


def conflicts(stored: Settings, given: Settings) -> list[str]:
    """The settings that would make `given` fit other runs than `stored` did. A default may be spelled out."""
    spelled_stored, spelled_given = stored.spelled_out(), given.spelled_out()
    return [
        name
        for name, declaration in declarations(Settings).items()
        if not declaration.extendable
        and stored.uses(name)
        and given.uses(name)
        and getattr(stored, name) != getattr(given, name)
        and getattr(spelled_stored, name) != getattr(spelled_given, name)
    ]


def covers(wide: Settings, narrow: Settings) -> bool:
    """Whether `wide` asks for all that `narrow` does. A setting that is unset asks for nothing in particular."""

    def within(part: Any, whole: Any) -> bool:
        if part is None or whole is None:
            return part is None
        return set(part) <= set(whole) if isinstance(part, tuple) else part <= whole

    extendable = [name for name, declaration in declarations(Settings).items() if declaration.extendable]
    return all(within(getattr(narrow, name), getattr(wide, name)) for name in extendable)


def with_latest(requests: list[Request], latest: Request) -> list[Request]:
    """One of each distinct request, the latest last. It takes over from unfinished ones that it covers."""

    def is_replaced(old: Request) -> bool:
        same = old.settings.spelled_out() == latest.settings.spelled_out()
        return same or (not old.finished and covers(latest.settings, old.settings))

    return [*(old for old in requests if not is_replaced(old)), latest]


def in_words(stored: object, given: object, names: list[str]) -> str:
    """How two sets of options differ, as in "--seed 0, not 1"."""

    def shown(options: object, name: str) -> str:
        value = getattr(options, name)
        if value in (None, ()):
            return "unset"
        if name in BY_CONTENT and value.startswith("{"):
            return "from a file"
        text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
        return text if len(text) <= 60 else f"{text[:60]}…"

    def difference(name: str) -> str:
        old, new = shown(stored, name), shown(given, name)
        return f"another {flag(name)}" if old == new else f"{flag(name)} {old}, not {new}"

    return " and ".join(map(difference, names))
