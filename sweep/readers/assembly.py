"""From a reader's stream to texts: the options that mean the same in every format."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from models.arrays import looked_up
from models.corpus import SPACE, Corpus
from models.errors import SweepError
from sweep import limits
from sweep.readers.doubts.odd_symbols import check_not_one_hot, symbol_notes, unmatched_note
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream, check_alphabet, occurring, padding, some
from sweep.readers.text import Text

RARE = "<rare>"


class ReadingRequest(NamedTuple):
    """What is asked of a source."""

    reading: Reading  # as the user gave it
    name: str
    like: Reading  # how a model's own text was read; it supplies what `reading` leaves unsaid
    alphabet: Sequence[str]  # that model's

    def texts(self, format: str, reader: Callable[[Reading], Stream]) -> list[Text]:
        """What `reader` gives for these options in `format`."""
        reading = self.reading.resolved(format, self.like)
        common = self.alphabet if reading.rare == self.like.rare else ()
        stream = reader(reading)
        if format in ("tokens", "table") and not self.reading.format and set(self.alphabet) != {"0", "1"}:
            check_not_one_hot(stream)
        if stream.missing is not None:
            reading = replace(reading, missing=stream.missing)
        if self.reading.missing:
            stream = stream._replace(notes=stream.notes + unmatched_note(stream.names, reading))
        return _assembled(stream, reading, self.name, common)

    def without(self, option: str, reason: str) -> "ReadingRequest":
        """For a source to which an option cannot apply: an error if it was given, and dropped if it is the model's."""
        self.reading.refuse(option, reason)
        inherited = self.like.given()
        return self._replace(like=Reading(**inherited | {option: None})) if option in inherited else self

    def check_format(self, format: str, source: str) -> None:
        if self.reading.format not in (None, format):
            raise SweepError(f"{source} is read as {format}, and never as {self.reading.format}; leave --format out")


def _assembled(stream: Stream, reading: Reading, name: str, common: Sequence[str]) -> list[Text]:
    """One text, or one for each value of --split. `common` is a model's alphabet, which settles what is rare."""
    stream, has_gaps = _coded(stream, reading, common)
    if not stream.names:
        omitted = f" but for {', '.join(stream.left_out)}" if stream.left_out else ""
        if has_gaps:
            raise SweepError(f"read as {reading.format}, nothing in it is observed; check the input and --missing")
        raise SweepError(f"read as {reading.format}, it is empty{omitted}; check the input and --format")
    stream = stream._replace(notes=stream.notes + symbol_notes(stream, reading))
    if not reading.split:
        return [_text(stream, reading, name, has_gaps)]
    parts, left_out = _parts(stream, reading.split)
    return [
        _text(part._replace(left_out=left_out), _reading_of_part(reading, value), f"{name}-{value}", has_gaps)
        for value, part in parts.items()
    ]


def _coded(stream: Stream, reading: Reading, common: Sequence[str]) -> tuple[Stream, bool]:
    """The stream with the alphabet as its names and a corpus's codes as its numbers; and whether it has gaps."""
    used = occurring(stream.numbers, len(stream.names))
    numbers = np.flatnonzero(used[:-1]).tolist()
    spell = str.casefold if reading.fold_case else str
    missing = set(map(spell, reading.missing or ()))
    symbols = {number: symbol for number in numbers if (symbol := spell(stream.names[number])) not in missing}
    if reading.rare:
        symbols = _with_rare(symbols, stream, reading.rare, common)
    distinct = set(symbols.values())
    check_alphabet(len(distinct))
    alphabet = sorted(distinct, key=_value) if stream.numeric else sorted(distinct)
    code_of = {symbol: code for code, symbol in enumerate(alphabet)}
    codes = np.full(len(used), len(alphabet), np.int32)
    codes[list(symbols)] = [code_of[symbol] for symbol in symbols.values()]
    has_gaps = bool(used[-1]) or len(symbols) < len(numbers)
    return stream._replace(names=alphabet, numbers=looked_up(codes, stream.numbers)), has_gaps


def _value(symbol: str) -> float:
    return math.inf if symbol == RARE else int(symbol)


def _with_rare(symbols: dict[int, str], stream: Stream, least: int, common: Sequence[str]) -> dict[int, str]:
    if common and RARE not in common:  # the model has no place for what it lacks
        return symbols
    if not common:
        counts, totals = np.bincount(stream.numbers[stream.numbers >= 0]), Counter[str]()
        for number, symbol in symbols.items():
            totals[symbol] += counts[number]
        common = [symbol for symbol, total in totals.items() if total >= least]
    kept = {*common, SPACE}
    return {number: symbol if symbol in kept else RARE for number, symbol in symbols.items()}


def _parts(stream: Stream, key: str) -> tuple[dict[str, Stream], tuple[str, ...]]:
    """The stream of each value that has symbols, and what all of them together left out."""
    if len(stream.parts) > limits.TEXTS:
        raise SweepError(
            f"--split {key} would make {len(stream.parts):,} texts, and the limit is {limits.TEXTS:,}; "
            "for sequences within one text, use --by"
        )
    values, firsts = zip(*stream.parts, strict=True)
    streams = (stream.sequences(first, end) for first, end in pairwise([*firsts, len(stream.cuts)]))
    parts = {
        value: part for value, part in zip(values, streams, strict=True) if (part.numbers < len(stream.names)).any()
    }
    left_out = stream.left_out + some(len(values) - len(parts), "value", f"of {key} without symbols")
    return parts, (f"{', '.join(left_out)} (in all texts together)",) if left_out else ()


def _reading_of_part(reading: Reading, value: str) -> Reading:
    """What reads just this part, so that its models find their own text in the file again."""
    others = [condition for condition in reading.where or () if not condition.startswith(f"{reading.split}=")]
    return replace(reading, split=None, where=(*others, f"{reading.split}={value}"))


def _text(stream: Stream, reading: Reading, name: str, has_gaps: bool) -> Text:
    left_out = stream.left_out
    if has_gaps:
        is_gap = stream.numbers == len(stream.names)
        trailing = padding(is_gap, stream.cuts)
        stream = stream.without(trailing)
        left_out += some(len(trailing), "unobserved place", "of padding")
        if reading.gaps == "break":
            left_out += some(np.count_nonzero(is_gap) - len(trailing), "unobserved place", "at which sequences break")
    filled = np.flatnonzero(np.diff(stream.cuts, append=len(stream.numbers)))
    bounds = np.append(stream.cuts[filled], len(stream.numbers)).astype(np.int64)
    corpus = Corpus(tuple(stream.names), stream.numbers, bounds, stream.circular)
    names = stream.cut_names
    if names is not None and len(filled) < len(names):
        names = [names[at] for at in filled.tolist()]
    return Text(name, corpus, reading, None, left_out, stream.notes, stream.origin, names)
