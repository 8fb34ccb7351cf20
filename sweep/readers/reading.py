"""How a text is to be read. Nothing heavy is imported here, so that `--help` stays quick."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any
from unicodedata import normalize

from models.errors import SweepError
from sweep.declaring import flag

# The options that apply to each format, besides --format and --encoding.
OPTIONS = {
    "text": ("lines", "glyphs"),
    "ivtff": ("lines", "glyphs", "where", "loci", "transcriber", "join_doubtful"),
    "fasta": ("glyphs",),
    "chars": ("glyphs",),
    "tokens": (),
    "table": ("column", "by"),
}
FORMATS = tuple(OPTIONS)
LOCUS_TYPES = "PLCR"


@dataclass(frozen=True)
class Reading:
    """The reading options, in one spelling: two that mean the same are equal."""

    format: str | None = None
    encoding: str | None = None
    lines: bool = False
    glyphs: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    loci: str | None = None
    transcriber: str | None = None
    join_doubtful: bool = False
    column: str | None = None
    by: str | None = None

    def __post_init__(self) -> None:
        for name in ("lines", "join_doubtful"):
            if not isinstance(getattr(self, name), bool):
                raise SweepError(f"{flag(name)} must be true or false, not {getattr(self, name)!r}")
        tidiers = {
            "format": _format,
            "encoding": _encoding,
            "loci": _loci,
            "transcriber": str,
            "column": str,
            "by": str,
        }
        for name, tidy in tidiers.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, tidy(_word(name, getattr(self, name))))
        object.__setattr__(self, "glyphs", tuple(sorted(set(map(_group, _items("glyphs", self.glyphs))))))
        object.__setattr__(self, "where", tuple(sorted(set(map(_condition, _items("where", self.where))))))

    def given(self) -> dict[str, Any]:
        """The options that are set, besides the format and the encoding."""
        names = (field.name for field in fields(self) if field.name not in ("format", "encoding"))
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    def resolved(self, format: str, like: "Reading | None" = None) -> "Reading":
        """These options for a text in `format`. Any not given, and of use to that format, is taken from `like`."""
        for name in self.given():
            if name not in OPTIONS[format]:
                takers = " or ".join(other for other in FORMATS if name in OPTIONS[other])
                raise SweepError(
                    f"{flag(name)} applies to {takers}, and this is read as {format}; leave it out or change --format"
                )
        inherited = {name: value for name, value in (like or self).given().items() if name in OPTIONS[format]}
        return replace(self, format=format, **(inherited | self.given()))


def _word(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise SweepError(f"{flag(name)} must be some text, not {value!r}")
    return value.strip()


def _items(name: str, value: object) -> list[str]:
    values = [] if value is None else [value] if isinstance(value, str) else value
    if not isinstance(values, list | tuple) or not all(isinstance(each, str) for each in values):
        raise SweepError(f"{flag(name)} must be text or a list of texts, not {value!r}")
    return [item.strip() for each in values for item in each.split(",") if item.strip()]


def _format(name: str) -> str:
    if name.lower() not in FORMATS:
        raise SweepError(f"there is no --format {name!r}; use one of {', '.join(FORMATS)}")
    return name.lower()


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise SweepError(f"there is no --encoding {name!r}; use a name such as utf-8, utf-16 or cp1252") from None
    return name


def _loci(types: str) -> str:
    chosen = set(types.upper()) - set(", ")
    if not chosen or not chosen <= set(LOCUS_TYPES):
        raise SweepError(f"--loci takes P (paragraph), L (label), C (circle) and R (radius), not {types!r}")
    return "".join(each for each in LOCUS_TYPES if each in chosen)


def _group(group: str) -> str:
    if len(group.split()) > 1:
        raise SweepError(f"--glyphs {group!r} holds a blank; separate the groups with commas, as in ch,sh,cth")
    return normalize("NFC", group)


def _condition(condition: str) -> str:
    match = re.fullmatch(r"\$?([A-Za-z])\s*=\s*(\S)", condition)
    if not match:
        raise SweepError(f"--where takes a page variable and its one-character value, such as L=B, not {condition!r}")
    return f"{match[1].upper()}={match[2]}"
