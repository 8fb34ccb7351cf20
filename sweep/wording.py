"""Small pieces of English, for every message."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Such as "1 symbol" or "2,000 symbols"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def with_and(names: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves names further on alone."""
    return text[:1].upper() + text[1:]
