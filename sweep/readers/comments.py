"""--comment, for any reader of lines."""

import re
from collections.abc import Callable

import numpy as np

from models.arrays import Integers
from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream, some


def uncommented(text: str, sign: str) -> tuple[str, Integers]:
    """The other lines, and how many of them come before each comment. A spreadsheet may have put one in quotes."""
    parts = re.split(rf'(?m)^ *"?{re.escape(sign)}.*\n?', text)
    return "".join(parts), np.cumsum([part.count("\n") for part in parts[:-1]], dtype=np.int64)


def without_comments(reader: Callable[[str, Reading], Stream], text: str, reading: Reading) -> Stream:
    """What `reader` makes of the other lines, which keep their numbers."""
    text, comments = uncommented(text, reading.comment) if reading.comment else (text, np.empty(0, np.int64))
    if not len(comments):
        return reader(text, reading)
    try:
        stream = reader(text, reading)
    except SweepError as error:
        raise SweepError(_qualified(str(error))) from None
    origin = stream.origin
    if origin.unit in ("line", "row"):
        labels = np.arange(1, len(origin.starts) + 1) if origin.labels is None else np.asarray(origin.labels)
        origin = origin._replace(labels=labels + np.searchsorted(comments, labels))
    left_out = some(len(comments), "comment line") + stream.left_out
    return stream._replace(origin=origin, left_out=left_out, notes=tuple(map(_qualified, stream.notes)))


def _qualified(message: str) -> str:
    return re.sub(r"\b(?:row|line) \d+", r"\g<0> (not counting comments)", message, count=1)
