"""Files and standard input become strings."""

import sys
from pathlib import Path
from typing import BinaryIO

from models.errors import SweepError
from sweep import limits

PIECE = 1 << 24
BINARY_KINDS = {
    "pdf": "a PDF",
    "word": "a Word file",
    "sheet": "a spreadsheet",
    "excel": "a spreadsheet",
    "gzip": "a gzip archive",
    "zip": "a zip archive (as Word and Excel files are)",
}
# Documents whose bytes may all be valid text.
MARKUP_KINDS = {b"%PDF-": "a PDF", b"{\\rtf": "an RTF document"}


def load(path: Path | None) -> bytes:
    """The bytes of a file, or of standard input for None."""
    try:
        if path is None:
            if sys.stdin is None:
                raise SweepError("it is closed; give a file")
            return _limited(sys.stdin.buffer)
        _check_size(path.stat().st_size)
        with path.open("rb") as file:
            return _limited(file)
    except FileNotFoundError:
        raise SweepError("there is no such file; check the path") from None
    except IsADirectoryError:
        raise SweepError("this is a folder; name a file in it") from None
    except OSError as error:
        raise SweepError(f"cannot be read ({error.strerror}); check the path and its permissions") from None


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    for signature, kind in MARKUP_KINDS.items():
        if data.startswith(signature):
            raise _not_text(kind)
    if encoding is None:
        import chardet

        found = chardet.detect(data, max_bytes=len(data))
        encoding = found["encoding"]
        if encoding is None:
            media_type = found["mime_type"] or "unknown"
            kinds = (kind for clue, kind in BINARY_KINDS.items() if clue in media_type)
            raise _not_text(next(kinds, f"binary data ({media_type})"))
    try:
        return data.decode(encoding), encoding.lower()
    except UnicodeError as error:
        place = f" at byte {error.start + 1:,}" if isinstance(error, UnicodeDecodeError) else ""
        raise SweepError(f"this is not valid {encoding}{place}; name its encoding with --encoding") from None


def _not_text(kind: str) -> SweepError:
    return SweepError(f"this is {kind}, not plain text; save or unpack it as text, or give --encoding if it is text")


def _limited(file: BinaryIO) -> bytes:
    """A pipe has no size to ask for, so count as it comes."""
    pieces, size = [], 0
    while piece := file.read(PIECE):
        size += len(piece)
        _check_size(size)
        pieces.append(piece)
    if not size:
        raise SweepError("it is empty; give a text with some symbols")
    return b"".join(pieces)


def _check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise SweepError(f"it is larger than the limit of {limits.FILE_BYTES:,} bytes; read a part of it")
