"""`read`: from whatever the user has to a `Text`."""

import difflib
import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from models.errors import SweepError
from sweep.readers import in_memory, loading
from sweep.readers.formats.fasta import read_fasta
from sweep.readers.formats.ivtff import is_interlinear, read_ivtff
from sweep.readers.formats.ivtff_lines import HEADER
from sweep.readers.formats.lists import read_chars, read_tokens
from sweep.readers.formats.prose import check_is_prose, read_prose
from sweep.readers.formats.table import read_table
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream
from sweep.readers.text import Text

SAMPLE = Path(__file__).with_name("herbal.txt")
IN_MEMORY = "sequences"  # the name of data that has none
READERS: dict[str, Callable[[str, Reading], Stream]] = {
    "text": read_prose,
    "ivtff": read_ivtff,
    "fasta": read_fasta,
    "chars": read_chars,
    "tokens": read_tokens,
    "table": read_table,
}
SUFFIXES = dict.fromkeys([".fa", ".fasta", ".fna", ".faa"], "fasta") | dict.fromkeys([".csv", ".tsv"], "table")
PATH_MARKS = re.compile(r"[/\\]|\.\w{1,8}\s*$")
LONGEST_PATH = 4096
NEAR_MISS = 0.75  # how alike a string and a file's name must be for the one to be a slip for the other


def read(
    source: object = None, reading: Reading | None = None, name: str | None = None, like: Reading | None = None
) -> Text:
    """The symbols of a path, "-" (standard input), None (the bundled sample), a `Text`, or data in memory.

    `like` is how a model's own text was read. It supplies whatever `reading` leaves unsaid, except the encoding.
    docs/input.md has the rules for strings and lists.
    """
    reading, like = reading or Reading(), like or Reading()
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise SweepError(f"--name must be some text, not {name!r}")
    if isinstance(source, Text):
        if reading not in (Reading(), source.reading):
            raise SweepError(f"{source.name} has been read already; give the reading options to read()")
        text = source
    elif source is None:
        text = replace(_read_file(SAMPLE, reading, like), is_sample=True)
    elif isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        text = _read_file(None if str(source) == "-" else Path(os.path.expanduser(source)), reading, like)  # noqa: PTH111
    else:
        text = _read_memory(source, reading, like)
    return replace(text, name=name) if name else text


def _is_path(string: str) -> bool:
    """Whether a bare string names a file, or was meant to. If not, it is the data itself."""
    if "\n" in string.strip() or "\0" in string or len(string) > LONGEST_PATH:
        return False
    if string == "-" or os.path.lexists(string) or PATH_MARKS.search(string):
        return True
    nearby = {key.lower(): path.name for path in Path().glob("*") if path.is_file() for key in (path.name, path.stem)}
    for key in difflib.get_close_matches(string.lower(), nearby, 1, NEAR_MISS):
        raise SweepError(f"there is no file {string}; did you mean {nearby[key]}? For symbols, give list({string!r})")
    return False


def _read_file(path: Path | None, reading: Reading, like: Reading) -> Text:
    try:
        content, encoding = loading.decode(loading.load(path), reading.encoding)
        content = _tidied(content)
        evident = _evident_format(content) or SUFFIXES.get(path.suffix.lower() if path else "")
        text = _read_string(content, reading.format or evident or like.format or "text", reading, like)
    except SweepError as error:
        raise SweepError(f"{path or 'standard input'}: {error}") from None
    # A file's name need not be valid Unicode, and a text's name is stored.
    name = path.stem.encode(errors="replace").decode() if path else "stdin"
    return replace(text, name=name, encoding=encoding)


def _read_memory(data: object, reading: Reading, like: Reading) -> Text:
    if reading.encoding:
        raise SweepError("--encoding applies to files, and this data is in memory; leave it out")
    inherited = {"text": "text", "tokens": "tokens", "table": "tokens"}.get(like.format or "", "chars")
    if isinstance(data, str):
        content = _tidied(data)
        return _read_string(content, reading.format or _evident_format(content) or inherited, reading, like)
    if in_memory.is_frame(data):
        reading = _only("table", reading, like)
        return _text(in_memory.read_frame(data, reading), reading)
    items = in_memory.as_items(data)
    if len(items) and all(isinstance(item, str) for item in items):
        is_list = isinstance(data, list | tuple)
        format = reading.format or (_format_of_strings(items, like.format and inherited) if is_list else "tokens")
        if format != "tokens":
            return _read_string(_tidied("\n".join(items)), format, reading, like)
    return _text(in_memory.read_items(items), _only("tokens", reading, like))


def _format_of_strings(strings: list[str], inherited: str | None) -> str:
    """Strings in a list are tokens where they are single characters, or a few names that repeat."""
    distinct = set(strings)
    if all(len(string) <= 1 for string in distinct):
        return "tokens"
    if inherited:
        return inherited
    if len(distinct) == len(strings) or len(distinct) > len(set("".join(distinct))):
        raise SweepError("each of these strings may be a symbol or a sequence; give format='tokens' or format='chars'")
    return "tokens"


def _only(format: str, reading: Reading, like: Reading) -> Reading:
    if reading.format not in (None, format):
        raise SweepError(
            f"this data is in memory as {format}, and cannot be read as {reading.format}; leave format out"
        )
    return reading.resolved(format, like)


def _tidied(content: str) -> str:
    """The one spelling that readers see: no byte order mark, \\n for a line end, and composed characters."""
    if "\ufeff" in content:  # joining files leaves one at the start of each
        content = content.removeprefix("\ufeff").replace("\n\ufeff", "\n")
    if "\r" in content:
        content = content.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", content)


def _evident_format(content: str) -> str | None:
    return "ivtff" if re.match(rf"\s*{HEADER}", content) else None


def _read_string(content: str, format: str, reading: Reading, like: Reading) -> Text:
    if format == "text" and not reading.format:
        check_is_prose(content)
    if like.transcriber and not is_interlinear(content):
        like = replace(like, transcriber=None)
    reading = reading.resolved(format, like)
    return _text(READERS[format](content, reading), reading)


def _text(stream: Stream, reading: Reading) -> Text:
    if not len(stream.numbers):
        omitted = f" but for {', '.join(stream.left_out)}" if stream.left_out else ""
        raise SweepError(f"read as {reading.format}, it is empty{omitted}; check the input and --format")
    corpus = stream.corpus(circular=reading.format in ("text", "ivtff") and not reading.lines)
    return Text(IN_MEMORY, corpus, reading, None, stream.left_out, stream.origin, stream.sequence_names())
