"""Which reader takes some bytes or a string, and the doubts about that choice."""

from dataclasses import replace
from functools import partial

from models.errors import SweepError
from sweep.readers import loading
from sweep.readers.assembly import Request
from sweep.readers.formats import binary_tables
from sweep.readers.formats.all_formats import GLANCE, READERS, evident_format
from sweep.readers.formats.ivtff import is_interlinear
from sweep.readers.formats.lists import read_tabbed, separator_for
from sweep.readers.formats.not_prose import check_is_prose
from sweep.readers.reading import RESIDUES, Reading
from sweep.readers.stream import listed
from sweep.readers.table_columns import asked_for, has_columns
from sweep.readers.text import Text

# chardet's confidence. Below the first, a book's letters are as often wrong as right, though a short text is never
# above it. Code pages stay below the second.
BELIEVABLE, CERTAIN = 0.25, 0.9
SHORT_TEXT = 1000  # characters


def read_bytes(data: bytes, suffix: str, request: Request) -> list[Text]:
    reader = binary_tables.reader_of(data, suffix)
    if reader is not binary_tables.read_workbook:
        request = request.without("sheet", "this is no workbook")
    if reader:
        request.check_format("table", "a workbook or Parquet file")
        return request.without("encoding", "this file is not text").texts("table", partial(reader, data))
    decoded = loading.decode(data, request.reading.encoding)
    del data  # or the bytes would stay in memory beside all that follows
    default = "fasta" if request.like.format in RESIDUES else request.like.format or "text"  # the others are evident
    texts = read_string(decoded.content, request, evident_format(decoded.content, suffix), default)
    return [_with_encoding(text, decoded) for text in texts]


def _with_encoding(text: Text, decoded: loading.Decoded) -> Text:
    """Heed any doubt about the encoding, where it shows in the symbols."""
    notes = text.notes
    is_guess = decoded.confidence < CERTAIN and not decoded.encoding.startswith("utf")
    if is_guess and not "".join(text.unbroken.alphabet).isascii():
        least = BELIEVABLE if len(decoded.content) > SHORT_TEXT else loading.LEAST_CONFIDENCE
        if text.reading.format == "text" and decoded.confidence < least:
            raise loading.unknown_encoding()
        letters = listed([symbol for symbol in text.unbroken.alphabet if not symbol.isascii()], 5)
        notes += (f"the encoding {decoded.encoding} is a guess; give --encoding if these are wrong: {letters}",)
    return replace(text, encoding=decoded.encoding, notes=notes)


def read_string(content: str, request: Request, evident: str | None, default: str) -> list[Text]:
    """In the format that is given, or else evident, or else implied by naming columns, or else the default."""
    given, like = request.reading, request.like
    if separator := _separator_of_sample(content, request):
        return request.texts("tokens", partial(read_tabbed if separator == "\t" else READERS["tokens"].read, content))
    format = given.format or evident or default
    if not (given.format or evident) and asked_for(given) and given.misfits(format):
        format = "table"
    notes = check_is_prose(content, like.format == "text") if format == "text" and not given.format else ()
    if like.transcriber and not is_interlinear(content):
        request = request._replace(like=replace(like, transcriber=None))
    texts = request.texts(format, partial(READERS[format].read, content))
    if format not in ("tokens", "table"):
        _check_characters(given, texts[0].reading)
    return [replace(text, notes=notes + text.notes) for text in texts]


def _separator_of_sample(content: str, request: Request) -> str | None:
    """What parts the symbols, where the content is only lines of a model's own tokens, as `sample` writes them."""
    given, like, separator = request.reading, request.like, separator_for(request.alphabet)
    if like.format not in ("tokens", "table") or given.format not in (None, "tokens") or given.misfits("tokens"):
        return None
    rows = [line.split(separator) for line in content[:GLANCE].split("\n") if line]
    cells = [cell for row in rows for cell in row][: -1 if len(content) > GLANCE else None]
    is_header = like.format == "table" and not like.no_header and rows and has_columns(rows[0], like)
    return separator if cells and set(cells) <= set(request.alphabet) and not is_header else None


def _check_characters(given: Reading, reading: Reading) -> None:
    """Refuse what can have no effect in a format whose symbols are characters."""
    if given.gaps == "break" and not reading.missing:
        given.refuse("gaps", "nothing here is unobserved without --missing")
    for symbol in given.missing or ():
        is_group = symbol.casefold() in {group.casefold() for group in reading.glyphs or ()}
        if len(symbol) > 1 and not is_group and not (reading.format == "ivtff" and symbol.startswith("@")):
            raise SweepError(
                f"--missing {symbol} cannot occur, as each character is a symbol; "
                f"put commas between the characters, or add --glyphs {symbol}"
            )
