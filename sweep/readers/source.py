"""`read`: from whatever the user has to a `Text`."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from models.errors import SweepError
from sweep.declaring import flag
from sweep.readers import in_memory, loading
from sweep.readers.assembly import ReadingRequest
from sweep.readers.finishing import finished, pooled
from sweep.readers.reading import Reading
from sweep.readers.recognition import read_bytes, read_string
from sweep.readers.text import Text
from sweep.wording import with_and

SAMPLE = Path(__file__).with_name("herbal.txt")
IN_MEMORY = "sequences"  # the name of data that has none
POOL = "pool"  # that of several sources together
ADDRESS = re.compile(r"[A-Za-z][\w+]+:/")  # a Path keeps only one of its slashes
PATH_MARKS = re.compile(r"[/\\]|\.\w{1,8}\s*$")
LONGEST_PATH = 4096
MOST_REUSE = 1.5  # of a character among a few names, for each use of a name


def read_all(
    sources: Sequence[object],
    reading: Reading,
    names: Sequence[str | None],
    like: Reading | None = None,
    alphabet: Sequence[str] = (),
) -> list[Text]:
    """The texts of paths, "-" (standard input), None (the bundled sample), `Text`s, or data in memory.

    There is one for each source, but for --split and --pool; `names` has an entry for each source, or for the pool.
    `like` and `alphabet` are a model's, for a text that it is to be used on. docs/input.md has the rules for strings
    and lists.
    """
    for name in names:
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise SweepError(f"--name must be some text, not {name!r}")
    names = [names[0] or POOL] * len(sources) if reading.pool else names
    request = ReadingRequest(reading, "", like or Reading(), alphabet, is_shared=len(sources) > 1)
    groups = [
        _read_source(source, request._replace(name=name or name_of(source)))
        for source, name in zip(sources, names, strict=True)
    ]
    was_read = any(isinstance(source, Text) for source in sources)  # with all its options applied
    if request.is_shared and not was_read:
        _check_each_option_is_used(reading, [texts[0].reading for texts in groups])
    if reading.pool:
        groups = [_pooled(sources, groups)]
    if not was_read:
        groups = [finished(texts, _common(texts[0].reading, request)) for texts in groups]
    return [text for texts in groups for text in texts]


def _common(reading: Reading, request: ReadingRequest) -> Sequence[str]:
    """The symbols that are not rare, where a model with the same --rare settles that."""
    return request.alphabet if reading.rare == request.like.rare else ()


def read_texts(
    source: object = None,
    reading: Reading | None = None,
    name: str | None = None,
    like: Reading | None = None,
    alphabet: Sequence[str] = (),
) -> list[Text]:
    """As `read_all`, for one source. With --pool, that may be a list of sources."""
    reading = reading or Reading()
    sources = source if reading.pool and isinstance(source, list | tuple) and source else [source]
    return read_all(sources, reading, [name], like, alphabet)


def _read_source(source: object, request: ReadingRequest) -> list[Text]:
    if isinstance(source, Text):
        if request.reading not in (Reading(), Reading(pool=True), source.reading):
            raise SweepError(f"{source.name} has been read already; give the reading options to read()")
        return [source if request.name == source.name else replace(source, name=request.name)]
    if source is None:
        return [replace(text, is_sample=True) for text in _read_file(SAMPLE, request)]
    if path := _as_path(source):
        return _read_file(None if str(source) == "-" else path, request)
    return _read_memory(source, request.without("encoding", "this data is in memory"))


def _check_each_option_is_used(given: Reading, used: list[Reading]) -> None:
    for name, value in given.given().items():
        applied = "where" if name == "split" else name  # as each part of a file has it
        if value and value != "keep" and not any(getattr(reading, applied) for reading in used):
            formats = with_and(sorted({str(reading.format) for reading in used}))
            raise SweepError(f"{flag(name)} suits none of these files, which are read as {formats}; leave it out")


def _pooled(sources: Sequence[object], groups: list[list[Text]]) -> list[Text]:
    """One text of those that have one name: of all, but for --split."""
    files = list(map(name_of, sources))
    if len(set(files)) < len(files):
        files = [f"{file}-{number}" for number, file in enumerate(files, 1)]
    pools: dict[str, dict[str, Text]] = {}
    for file, texts in zip(files, groups, strict=True):
        for text in texts:
            pools.setdefault(text.name, {})[file] = text
    alphabet = tuple(sorted({symbol for texts in groups for symbol in texts[0].unbroken.alphabet}))
    return [pooled(name, texts, alphabet) for name, texts in pools.items()]


def read(
    source: object = None,
    reading: Reading | None = None,
    name: str | None = None,
    like: Reading | None = None,
    alphabet: Sequence[str] = (),
) -> Text:
    """As `read_texts`, where just one text is of use."""
    if reading and (key := reading.split):
        raise SweepError(f"--split makes several texts, and this takes one; choose it with --where {key}=VALUE")
    return read_texts(source, reading, name, like, alphabet)[0]


def name_of(source: object) -> str:
    """The name that a source's text has without --name."""
    if isinstance(source, Text):
        return source.name
    path = SAMPLE if source is None else _as_path(source)
    if path is None:
        return IN_MEMORY
    # A file's name need not be valid Unicode, and a text's name is stored.
    return "stdin" if str(source) == "-" else loading.unpacked_name(path).stem.encode(errors="replace").decode()


def _as_path(source: object) -> Path | None:
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        if ADDRESS.match(os.fspath(source)) and not os.path.lexists(source):  # it may hold keys, so it is not quoted
            raise SweepError("a text must be a local file, and not an address; copy it here, or pipe it in and give -")
        return Path(os.path.expanduser(source))  # noqa: PTH111
    return None


def _is_path(string: str) -> bool:
    """Whether a bare string names a file, or was meant to. If not, it is the data itself."""
    if "\n" in string.strip() or "\0" in string or len(string) > LONGEST_PATH:
        return False
    return string == "-" or os.path.lexists(string) or bool(PATH_MARKS.search(string))


def _read_file(path: Path | None, request: ReadingRequest) -> list[Text]:
    suffix = loading.unpacked_name(path).suffix.lower() if path else ""
    try:
        return read_bytes(loading.load(path), suffix, request)
    except SweepError as error:
        fault = " ".join(str(error).splitlines())  # it may quote a cell of several lines
        raise SweepError(f"{path or 'standard input'}: {fault}") from None


def _read_memory(data: Any, request: ReadingRequest) -> list[Text]:
    request, like = request.without("sheet", "this is no workbook"), request.like
    if in_memory.is_frame(data):
        request.check_format("table", "a DataFrame")
        request = request.without("comment", "this data is in memory, and has no lines")
        return request.texts("table", partial(in_memory.read_frame, data))
    inherited = "text" if like.format == "text" else "tokens" if like.has_tokens else "chars"
    if isinstance(data, str):
        return read_string(loading.tidied(data), request, inherited)
    items, index = in_memory.as_items(data), data.index if hasattr(data, "iloc") else None
    if len(items) and all(isinstance(item, str) for item in items):
        format = request.reading.format
        if request.reading.separator:
            return _read_lines(items, index, request, format or "tokens")
        if not format and isinstance(data, list | tuple):
            format = _format_of_strings(items, like.format and inherited)
        if format and format != "tokens":
            return _read_lines(items, index, request, format)
    request.check_format("tokens", "a list or an array of symbols")
    if request.reading.join and in_memory.is_flat(items):
        request.reading.refuse("join", "this data is one sequence already")
    for option in ("skip_empty", "no_header", "separator", "comment"):
        request = request.without(option, "this data is in memory, and has no lines")
    return request.texts("tokens", partial(in_memory.read_items, items, index=index))


def _read_lines(lines: Sequence[str], index: Any, request: ReadingRequest, format: str) -> list[Text]:
    """Strings as the lines of a file. Those of a pandas column keep its index."""
    content = loading.tidied("\n".join(lines))
    texts = read_string(content, request, format)
    origin = texts[0].origin
    if index is None or origin is None or origin.unit != "line" or content.count("\n") >= len(lines):
        return texts
    return [replace(texts[0], origin=origin._replace(index=index))]


def _format_of_strings(strings: list[str], inherited: str | None) -> str:
    """Strings in a list are tokens where they are single characters, or a few names that repeat."""
    distinct = set(strings)
    if all(len(string) <= 1 for string in distinct):
        return "tokens"
    if inherited:
        return inherited
    characters, repeats = len(set("".join(distinct))), len(strings) / len(distinct)
    reuse = sum(map(len, distinct)) / characters  # sequences draw on the same few characters again and again
    if repeats == 1 or len(distinct) > characters or reuse > MOST_REUSE * repeats:
        raise SweepError("each of these strings may be a symbol or a sequence; give format='tokens' or format='chars'")
    return "tokens"
