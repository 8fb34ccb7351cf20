"""The checks of the reading options. Each takes a flag and a value as given, and returns the value's one spelling."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from unicodedata import normalize

from models.errors import SweepError
from sweep import checks, limits
from sweep.declaring import Check

LOCUS_TYPES = "PLCR"


def word(option: str, value: object) -> str:
    """A name, which in Python may be a whole number."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, float) and value.is_integer():  # as in an array that has NaN too
        return str(int(value))
    return normalize("NFC", checks.text(option, value))


def words(option: str, value: object) -> tuple[str, ...]:
    """One name or several, in their order. The empty string is none."""
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(word(option, each) for each in values if each != "")


def items(option: str, value: object) -> tuple[str, ...]:
    """Items with commas between them, in no order. A comma alone is one."""
    lists = [[each] if each == "," else each.split(",") for each in words(option, value)]
    return tuple(sorted({item.strip() for each in lists for item in each} - {""}))


def word_or_none(option: str, value: object) -> str:
    return "" if value == "" else word(option, value)


def separator(option: str, value: object) -> str:
    """As it is given, since a blank may be meant. A tab may be written \\t."""
    if not isinstance(value, str) or "\n" in value:
        raise SweepError(f"{option} must be some text within a line, as in '>', not {value!r}")
    return normalize("NFC", "\t" if value == r"\t" else value)


def places(option: str, value: object) -> int:
    return checks.whole(option, value, 1, limits.SEED)


def one_of(*choices: str) -> Check:
    return lambda option, value: checks.choice(option, word(option, value), choices)


def encoding(option: str, value: object) -> str:
    name = word(option, value)
    try:
        "a".encode(name)
    except LookupError, ValueError:
        raise SweepError(f"there is no {option} {name!r}; use a name such as utf-8, utf-16 or cp1252") from None
    return name


def groups(option: str, value: object) -> tuple[str, ...]:
    found = items(option, value)
    for group in found:
        if len(group.split()) > 1:
            raise SweepError(f"{option} {group!r} holds a blank; separate the groups with commas, as in ch,sh,cth")
    return found


def conditions(option: str, value: object) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        pairs = {(word(option, key), each) for key in value for each in words(option, value[key]) or [""]}
        return tuple(sorted(map("=".join, pairs)))
    found = set()
    for given in words(option, value):
        pieces = given.strip(",").split(",")
        if not all("=" in piece for piece in pieces):  # the commas belong to the value
            pieces = [given]
        for piece in pieces:
            key, equals, wanted = piece.partition("=")
            if not (key.strip() and equals):
                raise SweepError(f"{option} takes a column or page variable and its value, as in L=B, not {given!r}")
            found.add(f"{key.strip()}={wanted.strip()}")
    return tuple(sorted(found))


def loci(option: str, value: object) -> str:
    chosen = set(word(option, value).upper()) - set(", ")
    if not chosen or not chosen <= set(LOCUS_TYPES):
        raise SweepError(f"{option} takes P (paragraph), L (label), C (circle) and R (radius), not {value!r}")
    return "".join(each for each in LOCUS_TYPES if each in chosen)


def least_count(option: str, value: object) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 0 or value == 1:
        raise SweepError(f"{option} must be a whole number from 2 up, or 0 for none, not {value!r}")
    return int(value)
