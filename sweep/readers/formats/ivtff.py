"""The `ivtff` format of the Voynich transliterations: which lines are kept, and the glyphs in them."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from models.arrays import Integers
from models.errors import SweepError
from sweep.readers.formats.characters import character_stream, padded, single_spaced, substitute, word_stream
from sweep.readers.formats.ivtff_lines import HEADER, Line, malformed, parse
from sweep.readers.reading import Reading
from sweep.readers.stream import Numbering, Stream, changes, listed, some
from sweep.readers.text import Origin

# The grammar of a line's text. Every repeat is possessive, so matching never backtracks.
_GLYPHS = r"[^\x00-\x20\x7f-\U0010ffff<>\[\]{}@:;/]++|@\d{3};"
_CHOICE = rf"\[(?:{_GLYPHS}|:|\{{(?:{_GLYPHS})*+\}})*+\]"
WELL_FORMED = re.compile(rf"(?:{_GLYPHS}|\n|<[-~%$]>|{_CHOICE}|\{{(?:{_GLYPHS}|{_CHOICE})*+\}})*+", re.ASCII)

CHOICE = re.compile(r"\[([^\]]*)\]")
FIRST_GLYPH = re.compile(r"\{[^}]*\}|@\d{3};|.?")
CODE = re.compile(r"@(\d{3});", re.ASCII)
UNREADABLE_TO_WORD_END = re.compile(r"\?\S*")
SIGNED_LOCUS = re.compile(r"^<[^<>\n;]*;[^<>\n]*>", re.MULTILINE)
VARIES = "@"  # a page variable's value until a tag in the text sets it
FIRST_STAND_IN = 0xE000  # @nnn; is one private-use character until the alphabet is named
SPELLINGS = {FIRST_STAND_IN + code: f"@{code:03};" for code in range(1000)}


def is_interlinear(text: str) -> bool:
    return SIGNED_LOCUS.search(text) is not None


def read_ivtff(text: str, reading: Reading) -> Stream:
    if reading.by not in (None, ("page",)):
        raise SweepError("for IVTFF, --by takes only page; for a text for each value of a variable, use --split")
    if reading.by and reading.lines:
        raise SweepError("a sequence is either a line or a page; give --no-lines, or --by ''")
    lines = parse(text)
    has_fillers = _has_fillers(text, _checked(lines))
    lines, skipped = _select(lines, reading)
    words = _words("\n".join([line.text for line in lines]), has_fillers, bool(reading.join_doubtful))
    words, unreadable = (words, 0) if "?" in (reading.missing or ()) else _readable(words)
    points = single_spaced(padded(words))
    if reading.words:
        stream = word_stream(points, reading.missing or (), SPELLINGS)
    else:
        stream = character_stream(points, map(_with_stand_ins, reading.glyphs or ()), SPELLINGS)
    stream = stream._replace(
        origin=Origin(stream.cuts, "locus", [line.locus for line in lines]),
        left_out=some(unreadable, "unreadable word") + skipped + some(text.count("\n#"), "comment line"),
    )
    return _in_sequences(stream, lines, reading)


def _has_fillers(file: str, text: str) -> bool:
    """Whether ! and % pad columns, as in an interlinear file and in any extract of one. They are no glyphs of Eva."""
    if header := re.match(rf"\s*{HEADER}\s*(\S*)", file):
        return header[1].lower().startswith("eva") or (header[1] != "v101" and is_interlinear(file))
    return is_interlinear(file) or not re.search(r"\d", CODE.sub("", text))  # the other alphabets are full of digits


def _in_sequences(stream: Stream, lines: list[Line], reading: Reading) -> Stream:
    """From a cut at every line to a cut at every line, page or text."""
    values = Numbering()
    texts = values.of([line.value(reading.split) for line in lines]) if reading.split else np.zeros(len(lines), int)
    firsts: Integers
    if reading.lines:
        firsts, names = np.arange(len(lines)), [line.locus for line in lines]
    elif reading.by:
        firsts = changes(texts, Numbering().of([line.page for line in lines]))
        names = [lines[at].page for at in firsts]
    else:
        firsts, names = changes(texts), None
    parts = list(zip(values.names, changes(texts[firsts]).tolist(), strict=False))
    subjects = _subjects(lines, firsts, reading.subject) if reading.subject else names if reading.by else None
    circular = names is None and not reading.words
    return stream._replace(
        cuts=stream.cuts[firsts], cut_names=names, cut_subjects=subjects, circular=circular, parts=parts
    )


def _subjects(lines: list[Line], firsts: Integers, key: str) -> list[str]:
    """Each sequence's value. A page that has none is a subject of its own."""
    if not any(line.value(key) for line in lines):
        raise SweepError(f"no page sets the variable {key}; give --subject another")
    values = [line.value(key) or line.page for line in lines]
    if len(inside := np.setdiff1d(changes(Numbering().of(values)), firsts)):
        raise SweepError(f"{key} changes within a sequence, at {lines[inside[0]].locus}; give --by page or --lines")
    return [values[at] for at in firsts]


def _checked(lines: list[Line]) -> str:
    """The text of all the lines, if it is well formed."""
    text = "\n".join([line.text for line in lines])
    match = WELL_FORMED.match(text)
    end = match.end() if match else 0
    if end < len(text):
        rest = text[end : end + 12].partition("\n")[0]
        fault = "has a bracket or @nnn; code that is unfinished or unknown" if rest[0] in "<[{@" else "is out of place"
        raise malformed(lines[text.count("\n", 0, end)].number, f"{rest!r} {fault}")
    return text


def _select(lines: list[Line], reading: Reading) -> tuple[list[Line], tuple[str, ...]]:
    """The lines that the options keep, and a phrase for each kind that they do not."""
    if not lines:
        raise SweepError("there are no IVTFF lines of text, such as <f1r.1,@P0> daiin; check the file and --format")
    transcriber = _transcriber(lines, reading.transcriber)
    wanted = reading.wanted()
    _check_conditions(lines, wanted)
    filters: dict[str, Callable[[Line], bool]] = {"with the locator !": lambda line: line.locator != "!"}
    if transcriber:
        filters[f"by transcribers other than {transcriber}"] = lambda line: line.transcriber in (transcriber, None)
    if loci := reading.loci:
        filters[f"outside --loci {loci}"] = lambda line: line.type in loci
    for variable, values in wanted.items():
        filters[f"where {variable} is not {' or '.join(values)}"] = _has(variable, values)
    if key := reading.split:
        filters[f"without {key}"] = lambda line: line.value(key) not in ("", VARIES)
    skipped: list[str] = []
    for reason, keeps in filters.items():
        kept = list(filter(keeps, lines))
        if not kept:
            raise SweepError(f"nothing is left without the lines {reason}; check --where, --split and --loci")
        skipped += some(len(lines) - len(kept), "line", reason)
        lines = kept
    return sorted(lines, key=lambda line: line.value(key)) if key else lines, tuple(skipped)


def _has(variable: str, values: list[str]) -> Callable[[Line], bool]:
    return lambda line: line.value(variable) in values


def _transcriber(lines: list[Line], asked: str | None) -> str | None:
    counts = Counter([line.transcriber for line in lines if line.transcriber])
    if asked and not counts:
        raise SweepError("--transcriber applies to interlinear files, and this one names no transcribers; leave it out")
    if asked and asked not in counts:
        raise SweepError(f"no line is by transcriber {asked}; use one of {listed(sorted(counts), 62)}")
    return asked or max(counts, key=counts.__getitem__, default=None)


def _check_conditions(lines: list[Line], wanted: dict[str, list[str]]) -> None:
    for key, values in wanted.items():
        found = {line.value(key) for line in lines} - {""}
        if absent := set(values) - found:
            remedy = f"use one of {listed(sorted(found), 62)}" if found else "no page sets that variable"
            raise SweepError(f"no line matches --where {key}={min(absent)}; {remedy}")


def _words(text: str, has_fillers: bool, join_doubtful: bool) -> str:
    """One character for each glyph, a space for each word break, and ? for whatever is unreadable."""
    marks = {
        "<%>": "",
        "<$>": "",
        "<->": " ",
        "<~>": " ",
        "{": "",
        "}": "",
        ".": " ",
        ",": "" if join_doubtful else " ",
    }
    if has_fillers:
        marks |= {"!": "", "%": "?"}
    text = substitute(CHOICE, _first_reading, text)
    for mark, meaning in marks.items():
        text = text.replace(mark, meaning)
    return _with_stand_ins(text)


def _first_reading(choice: str) -> str:
    first, colon, _ = choice.partition(":")
    return first if colon else FIRST_GLYPH.findall(choice)[0]


def _with_stand_ins(text: str) -> str:
    return substitute(CODE, lambda code: chr(FIRST_STAND_IN + int(code)), text)


def _readable(words: str) -> tuple[str, int]:
    """Without the words that hold a ?, and how many they were."""
    *parts, last = UNREADABLE_TO_WORD_END.split(words)
    return "".join([part[: max(part.rfind(" "), part.rfind("\n")) + 1] for part in parts]) + last, len(parts)
