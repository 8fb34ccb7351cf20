"""Files and standard input become bytes, unpacked, and bytes become strings."""

import bz2
import io
import lzma
import re
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from models.errors import SweepError
from sweep import limits

PIECE, PACKED_PIECE = 1 << 24, 1 << 16  # bytes at a time
DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {  # by signature
    rb"\x1f\x8b\x08": partial(zlib.decompressobj, 16 + zlib.MAX_WBITS),
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\x00": partial(lzma.LZMADecompressor, lzma.FORMAT_XZ),
}
NOT_PADDING = re.compile(rb"[^\0]")
PACKED_SUFFIXES = (".gz", ".bgz", ".bz2", ".xz")
BINARY_KINDS = {
    "pdf": "a PDF",
    "word": "a Word file",
    "gzip": "a gzip archive inside an archive",
    "zip": "a zip archive (as Word files are)",
    "tar": "a tar archive",
}
# Documents whose bytes may all be valid text.
MARKUP_KINDS = {b"%PDF-": "a PDF", b"{\\rtf": "an RTF document"}
LEAST_CONFIDENCE = 0.025  # below it, chardet is wrong more often than right


class Decoded(NamedTuple):
    content: str
    encoding: str
    is_doubtful: bool


def load(path: Path | None) -> bytes:
    """The bytes of a file, or of standard input for None."""
    try:
        if path is None:
            if sys.stdin is None:
                raise SweepError("it is closed; give a file")
            return _unpacked(_whole(sys.stdin.buffer))
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            return _unpacked(_whole(file))
    except FileNotFoundError:
        raise SweepError("there is no such file; check the path") from None
    except IsADirectoryError:
        raise SweepError("this is a folder; name a file in it") from None
    except OSError as error:
        raise SweepError(f"cannot be read ({error.strerror}); check the path and its permissions") from None


def unpacked_name(path: Path) -> Path:
    return Path(path.stem) if path.suffix.lower() in PACKED_SUFFIXES else path


def decode(data: bytes, encoding: str | None) -> Decoded:
    for signature, kind in MARKUP_KINDS.items():
        if data.startswith(signature):
            raise _not_text(kind)
    is_doubtful = False
    if encoding is None:
        import chardet

        found = chardet.detect(data, max_bytes=len(data), encoding_era=chardet.EncodingEra.MODERN_WEB)
        if found["encoding"] is None:
            media_type = found["mime_type"] or "unknown"
            kinds = (kind for clue, kind in BINARY_KINDS.items() if clue in media_type)
            raise _not_text(next(kinds, f"binary data ({media_type})"))
        encoding, is_doubtful = found["encoding"], found["confidence"] < LEAST_CONFIDENCE
    try:
        return Decoded(tidied(data.decode(encoding)), encoding.lower(), is_doubtful)
    except UnicodeError as error:
        place = f" at byte {error.start + 1:,}" if isinstance(error, UnicodeDecodeError) else ""
        raise SweepError(f"this is not valid {encoding}{place}; correct it there, or name another --encoding") from None


def tidied(content: str) -> str:
    """The one spelling that readers see: no byte order mark, \\n for a line end, and composed characters."""
    if "\ufeff" in content:  # joining files leaves one at the start of each
        content = content.removeprefix("\ufeff").replace("\n\ufeff", "\n")
    if "\r" in content:
        content = content.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", content)


def check_size(size: int, state: str = "") -> None:
    if size > limits.FILE_BYTES:
        raise SweepError(f"{state}it is larger than the limit of {limits.FILE_BYTES:,} bytes; read a part of it")


def _not_text(kind: str) -> SweepError:
    return SweepError(f"this is {kind}, not plain text; save or unpack it as text, or give --encoding if it is text")


def _whole(file: BinaryIO) -> bytes:
    return _limited(iter(partial(file.read, PIECE), b""))


def _unpacked(data: bytes) -> bytes:
    decompressor = next((each for signature, each in DECOMPRESSORS.items() if re.match(signature, data)), None)
    if decompressor is None:
        return data
    try:
        return _limited(_streams(data, decompressor), "unpacked, ")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise SweepError(f"it cannot be unpacked ({error}); fetch or pack it again") from None


def _streams(data: bytes, decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """What every stream holds. `bz2.open` and `lzma.open` stop in silence at padding, or at a damaged later stream."""
    file = io.BytesIO(data)
    while file.tell() < len(data):
        stream = decompressor()
        while not stream.eof:
            if not (packed := file.read(PACKED_PIECE)):
                raise EOFError("it ends early")
            yield stream.decompress(packed, limits.FILE_BYTES + 1)
        file.seek(-len(stream.unused_data), io.SEEK_CUR)
        following = NOT_PADDING.search(data, file.tell())
        file.seek(following.start() if following else len(data))


def _limited(pieces: Iterable[bytes], state: str = "") -> bytes:
    """A pipe or an archive has no size to ask for, so count as it comes."""
    kept, size = [], 0
    for piece in pieces:
        size += len(piece)
        check_size(size, state)
        kept.append(piece)
    if not size:
        raise SweepError("it is empty; give a text with some symbols")
    return b"".join(kept)
