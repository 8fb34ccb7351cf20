"""How a text is to be read: each option, declared once. Nothing heavy is imported, so that `--help` stays quick."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from models.errors import SweepError
from sweep import checks
from sweep.declaring import Check, Declaration, check_fields, declarations, declared, flag
from sweep.readers import option_values as values

RESIDUES = ("fasta", "fastq", "genbank", "embl", "swiss", "clustal", "stockholm", "phylip", "nexus", "msf", "pir")
FORMATS = ("text", "ivtff", "chars", "tokens", "table", *RESIDUES)
KEYED, LISTED = ("table", "ivtff"), ("chars", "tokens", "table")


@dataclass(frozen=True)
class ReadingOption(Declaration):
    formats: tuple[str, ...] = FORMATS  # those that it applies to
    inherited: Literal["always", "in the same format", "never"] = "always"  # from a model's own reading
    insists: bool = False  # to give it empty is a choice, which a default or a check would otherwise make


def _option(
    help: str, check: Check = checks.switch, typed: Any = bool, metavar: str | None = None, **where: Any
) -> Any:
    formats = where.get("formats", FORMATS)
    takers = ", ".join(name for name in formats if name not in RESIDUES[1:])
    help = help if formats == FORMATS else f"{takers}: {help}"
    return declared(None, ReadingOption(help, check, typed, metavar, **where))


@dataclass(frozen=True)
class Reading:
    """The reading options, in one spelling: two that mean the same are equal. None is an option that was not given."""

    format: str | None = _option(
        f"One of {', '.join(FORMATS)}. Default: by the file's first lines and suffix.",
        values.one_of(*FORMATS),
        str,
        "FORMAT",
        inherited="never",
    )
    encoding: str | None = _option(
        "Such as utf-8 or cp1252. Default: detected.", values.encoding, str, "NAME", inherited="never"
    )
    column: tuple[str, ...] | None = _option(
        "the column of symbols. With several, or FIRST..LAST, each row is a sequence.",
        values.words,
        list[str],
        "NAME",
        formats=("table",),
    )
    channel: tuple[str, ...] | None = _option(
        "in place of --column, for several symbols at each step. Repeat it, or give FIRST..LAST.",
        values.words,
        list[str],
        "COLUMN",
        formats=("table",),
    )
    by: tuple[str, ...] | None = _option(
        "a sequence for each value of these columns, or for each page.",
        values.words,
        list[str],
        "KEY",
        formats=KEYED,
        inherited="in the same format",
        insists=True,
    )
    subject: str | None = _option(
        "the independent unit that several sequences share. Default: the first --by.",
        values.word,
        str,
        "KEY",
        formats=KEYED,
        inherited="never",
    )
    time: str | None = _option(
        "put each sequence's rows in this column's order; '' if the file's order is right.",
        values.word_or_none,
        str,
        "COLUMN",
        formats=("table",),
        insists=True,
    )
    repeat: str | None = _option(
        "a row stands for so many: this column's number, or all from FIRST..LAST.",
        values.word_or_none,
        str,
        "COLUMN",
        formats=("table",),
        insists=True,
    )
    separator: str | None = _option(
        "cut symbols here and nowhere else; ' ' is any white space. A cell that is cut is a sequence.",
        values.separator,
        str,
        "TEXT",
        formats=("tokens", "table"),
        inherited="in the same format",
        insists=True,
    )
    comment: str | None = _option(
        "leave out the lines that start with this.",
        values.word_or_none,
        str,
        "SIGN",
        formats=("text", *LISTED, "fasta"),
        insists=True,
    )
    where: tuple[str, ...] | None = _option(
        "keep only what has this value in a column or page variable.",
        values.conditions,
        list[str],
        "KEY=VALUE",
        formats=KEYED,
        inherited="in the same format",
    )
    split: str | None = _option(
        "a text for each value of a column or page variable.", values.word, str, "KEY", formats=KEYED, inherited="never"
    )
    sheet: str | None = _option("which sheet of a workbook.", values.word, str, "NAME", formats=("table",))
    no_header: bool | None = _option(
        "the first row is data. Columns are then named by number, from 1.",
        formats=LISTED,
        inherited="in the same format",
    )
    missing: tuple[str, ...] | None = _option(
        "The symbols that mean 'not observed', or '' for none. Default: NA in a table, N in DNA, X in a protein.",
        values.items,
        list[str],
        "LIST",
        insists=True,
    )
    ignore: tuple[str, ...] | None = _option(
        "These symbols are nothing: no place, and no gap.", values.items, list[str], "LIST", insists=True
    )
    gaps: str | None = _option(
        "At an unobserved place, keep the sequence going, or break it. Default: keep.",
        values.one_of("keep", "break"),
        str,
        "keep|break",
    )
    skip_empty: bool | None = _option("an empty cell is nothing, and no unobserved place.", formats=("tokens",))
    lines: bool | None = _option("each line is a sequence of its own.", formats=("text", "ivtff"))
    join: bool | None = _option(
        "all lines are one sequence.", formats=LISTED, inherited="in the same format", insists=True
    )
    words: bool | None = _option("each word is a symbol.", formats=("text", "ivtff"), insists=True)
    glyphs: tuple[str, ...] | None = _option(
        "each of these groups is one symbol, as in ch,sh,cth.",
        values.groups,
        list[str],
        "GROUPS",
        formats=("text", "ivtff", "chars", *RESIDUES),
    )
    fold_case: bool | None = _option("what differs only in case is one symbol.", formats=LISTED)
    rare: int | None = _option("Symbols seen fewer than K times become one, <rare>.", values.least_count, int, "K")
    pool: bool | None = _option("The files are sequences of one text, and each is a subject.", inherited="never")
    first: int | None = _option("Only the first N places of each text.", values.places, int, "N", inherited="never")
    loci: str | None = _option("keep these types, of P, L, C and R.", values.loci, str, "TYPES", formats=("ivtff",))
    transcriber: str | None = _option(
        "whose lines to read. Default: the one with the most.", values.word, str, "CODE", formats=("ivtff",)
    )
    join_doubtful: bool | None = _option("a doubtful word break is no break.", formats=("ivtff",))

    def __post_init__(self) -> None:
        check_fields(self)

    @classmethod
    def stored(cls, options: Mapping[str, Any]) -> Reading:
        """The reading of a stored text or model, of any format version."""
        return cls(**options)._plain()

    @property
    def has_tokens(self) -> bool:
        """Whether its symbols are labels or words, and not characters."""
        return self.format in ("tokens", "table") or bool(self.words)

    @property
    def symbol_columns(self) -> tuple[str, ...]:
        return self.channel or self.column or ()

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def wanted(self) -> dict[str, list[str]]:
        """For each key of `where`, the values of which any will do."""
        wanted: dict[str, list[str]] = {}
        for condition in self.where or ():
            key, _, value = condition.partition("=")
            wanted.setdefault(key, []).append(value)
        return wanted

    def misfits(self, format: str) -> list[str]:
        """The options that are given, and do not apply to `format`."""
        return [name for name, value in self.given().items() if value and format not in OPTIONS[name].formats]

    def without(self, *names: str) -> Reading:
        return Reading(**{name: value for name, value in self.given().items() if name not in names})

    def refuse(self, name: str, reason: str) -> None:
        """An option that would have no effect is an error."""
        if getattr(self, name):
            raise SweepError(f"{flag(name)} has no effect, as {reason}; leave it out")

    def resolved(self, format: str, like: Reading | None = None) -> Reading:
        """These options for a text in `format`. Any not given, and of use to that format, is taken from `like`."""
        if misfits := self.misfits(format):
            option, takers = flag(misfits[0]), " or ".join(OPTIONS[misfits[0]].formats)
            raise SweepError(
                f"{option} applies to {takers}, and this is read as {format}; leave it out or change --format"
            )
        like = like or Reading()
        carried = ("always", "in the same format") if like.format == format else ("always",)
        inherited = {
            name: value
            for name, value in like.given().items()
            if OPTIONS[name].inherited in carried and format in OPTIONS[name].formats
        }
        if self.symbol_columns:  # either takes the place of the other
            inherited = {name: value for name, value in inherited.items() if name not in ("column", "channel")}
        reading = replace(Reading(**inherited | self.given()), format=format)._plain()
        return reading._with_page_keys() if format == "ivtff" else reading

    def as_options(self, instead_of: Reading) -> str:
        """What to type for this reading, in the options where another differs from it."""
        changed = [name for name in OPTIONS if getattr(self, name) != getattr(instead_of, name)]
        if self.format in ("text", "ivtff", "chars", *RESIDUES) and not self.missing:  # nothing is unobserved
            changed = [name for name in changed if name != "gaps"]
        added = " ".join(as_option(name, getattr(self, name)) for name in changed if name in self.given())
        dropped = [f"no {flag(name)}" for name in changed if name not in self.given()]
        return " and ".join([added, *dropped] if added else dropped)

    def _plain(self) -> Reading:
        """Without the options that only spell out a default."""
        said = {name: value for name, value in self.given().items() if value or OPTIONS[name].insists}
        if self.gaps == "keep":
            del said["gaps"]
        return Reading(**said)

    def _with_page_keys(self) -> Reading:
        """IVTFF's keys in one spelling: `$l` is `L`, and `Page` is `page`."""

        def spelled(key: str) -> str:
            if not re.fullmatch(r"\$?[a-z]|page", key, re.IGNORECASE):
                raise SweepError(f"IVTFF has no key {key}; use page, or a page variable's letter, as in L")
            return "page" if key.lower() == "page" else key[-1].upper()

        where = tuple(f"{spelled(key)}={value}" for key, wanted in self.wanted().items() for value in wanted)
        by, split = tuple(map(spelled, self.by or ())), self.split and spelled(self.split)
        subject = self.subject and spelled(self.subject)
        return replace(self, where=where or None, by=by or None, split=split, subject=subject)


OPTIONS: dict[str, ReadingOption] = declarations(Reading)


def as_option(name: str, value: Any) -> str:
    """What to type in a shell."""
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    several = map(str, value or [""] if isinstance(value, tuple) else [value])
    return " ".join(f"{flag(name)}{'=' if each.startswith('-') else ' '}{shlex.quote(each)}" for each in several)
