"""Which reader takes some bytes or a string, and the doubts about that choice."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from models.errors import SweepError
from sweep.readers import loading
from sweep.readers.assembly import ReadingRequest
from sweep.readers.comments import uncommented, without_comments
from sweep.readers.formats.all_formats import GLANCE, READERS, evident_format
from sweep.readers.formats.ivtff import is_interlinear
from sweep.readers.formats.lists import read_tabbed, separator_for
from sweep.readers.formats.not_prose import check_is_prose, looks_like_prose
from sweep.readers.formats.parquet import is_parquet, read_parquet
from sweep.readers.formats.table_header import find_header
from sweep.readers.formats.workbook import is_workbook, read_workbook
from sweep.readers.reading import RESIDUES, Reading
from sweep.readers.stream import listed
from sweep.readers.symbol_checks import Sign, refusal
from sweep.readers.table_columns import asked_for, has_columns
from sweep.readers.text import Text


def read_bytes(data: bytes, suffix: str, request: ReadingRequest) -> list[Text]:
    if is_workbook(data, suffix):
        request.check_format("table", "a workbook")
        return request.without("encoding", "this file is not text").texts("table", partial(read_workbook, data))
    request = request.without("sheet", "this is no workbook")
    if is_parquet(data, suffix):
        request.check_format("table", "a Parquet file")
        request = request.without("encoding", "this file is not text").without("comment", "this file has no lines")
        return request.texts("table", partial(read_parquet, data))
    decoded = loading.decode(data, request.reading.encoding)
    del data  # or the bytes would stay in memory beside all that follows
    default = "fasta" if request.like.format in RESIDUES else request.like.format or "text"  # the others are evident
    texts = read_string(decoded.content, request, default, suffix)
    if decoded.is_doubtful:
        _check_is_ascii(texts[0].unbroken.alphabet, decoded.encoding)
    return [replace(text, encoding=decoded.encoding) for text in texts]


def _check_is_ascii(alphabet: Sequence[str], guess: str) -> None:
    """Only such symbols are the same whatever the encoding."""
    if others := [symbol for symbol in alphabet if not symbol.isascii()]:
        raise SweepError(
            f"its encoding cannot be told; give --encoding {guess} if it has {listed(others, 5)}, or else name "
            "another: utf-8 finds a damaged byte, and latin-1 makes a symbol of each byte"
        )


def read_string(content: str, request: ReadingRequest, default: str, suffix: str = "") -> list[Text]:
    given, like = request.reading, request.like
    if separator := _separator_of_sample(content, request):
        request = request._replace(like=replace(like, separator=None, comment="", ignore=()))
        return request.texts("tokens", partial(read_tabbed if separator == "\t" else READERS["tokens"].read, content))
    format, notes = (given.format, ()) if given.format else _chosen_format(content, request, default, suffix)
    if format == "tokens" and given.words is None and given.separator is None and evident_format(content) == "ivtff":
        advice = "in place of --format tokens, give --words"
        raise refusal(
            [Sign("this is IVTFF, whose markup would be read as symbols", "", "--no-words --comment ''", advice)]
        )
    if like.transcriber and not is_interlinear(content):
        request = request._replace(like=replace(like, transcriber=None))
    if given.words:
        request = request.without("glyphs", "--words makes a symbol of each word")
    texts = request.texts(format, partial(without_comments, READERS[format].read, content))
    if format not in ("tokens", "table") and not request.is_shared:
        _check_characters(given, texts[0].reading)
    return [replace(text, notes=notes + text.notes) for text in texts]


def _chosen_format(content: str, request: ReadingRequest, default: str, suffix: str) -> tuple[str, tuple[str, ...]]:
    """The format that is evident, or else implied by the options, or else the default; and any doubt about it."""
    given, like = request.reading, request.like
    if evident := evident_format(content, suffix):
        return evident, ()
    if given.comment:
        content, _ = uncommented(content, given.comment)
    if asked_for(given) and given.misfits(default) and (_has_columns(content, given) or not looks_like_prose(content)):
        return "table", ()
    if given.separator and default != "table" and not (request.is_shared and looks_like_prose(content)):
        return "tokens", ()
    return default, check_is_prose(content, was_prose=like.format == "text") if default == "text" else ()


def _has_columns(content: str, reading: Reading) -> bool:
    header = find_header(content, reading)
    return header.score.has_columns and bool(header.first_rows)


def _separator_of_sample(content: str, request: ReadingRequest) -> str | None:
    """What parts the symbols, where the content is only lines of a model's own tokens, as `sample` writes them."""
    given, like, separator = request.reading, request.like, separator_for(request.alphabet)
    if not like.has_tokens or given.format not in (None, "tokens") or given.misfits("tokens") or given.separator:
        return None
    rows = [line.split(separator) for line in content[:GLANCE].split("\n") if line]
    cells = [cell for row in rows for cell in row][: -1 if len(content) > GLANCE else None]
    is_header = like.format == "table" and not like.no_header and rows and has_columns(rows[0], like)
    return separator if cells and set(cells) <= set(request.alphabet) and not is_header else None


def _check_characters(given: Reading, reading: Reading) -> None:
    """Refuse what can have no effect in a format whose symbols are characters."""
    if given.gaps == "break" and not reading.missing:
        given.refuse("gaps", "nothing here is unobserved unless --missing names it")
    lists = {} if reading.words else {"--missing": given.missing, "--ignore": given.ignore}
    for option, symbol in ((option, symbol) for option, symbols in lists.items() for symbol in symbols or ()):
        is_group = symbol.casefold() in {group.casefold() for group in reading.glyphs or ()}
        if len(symbol) > 1 and not is_group and not (reading.format == "ivtff" and symbol.startswith("@")):
            raise SweepError(
                f"{option} {symbol} cannot occur, as each character is a symbol; "
                f"put commas between the characters, or add --glyphs {symbol}"
            )
