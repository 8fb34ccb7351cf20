"""From a reader's stream to texts: the options that mean the same in every format."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from models.arrays import looked_up
from models.corpus import SPACE, Corpus
from models.errors import SweepError
from sweep import limits
from sweep.declaring import flag
from sweep.readers import table_channels
from sweep.readers.reading import RESIDUES, Reading
from sweep.readers.stream import Stream, check_alphabet, listed, occurring, padding, some
from sweep.readers.symbol_checks import check_not_one_hot, check_tokens, joining_sign, refusal, symbol_notes
from sweep.readers.table_columns import NoColumnError
from sweep.readers.text import Text


class ReadingRequest(NamedTuple):
    """What is asked of a source."""

    reading: Reading  # as the user gave it
    name: str
    like: Reading  # how a model's own text was read; it supplies what `reading` leaves unsaid
    alphabet: Sequence[str]  # that model's
    is_shared: bool = False  # with other sources, for which an option that does not suit this one may be meant

    def texts(self, format: str, reader: Callable[[Reading], Stream]) -> list[Text]:
        """What `reader` gives for these options in `format`: one text, or one for each value of --split."""
        given = self.reading.without(*self.reading.misfits(format)) if self.is_shared else self.reading
        reading = given.resolved(format, self.like)
        table_channels.check_options(reading)
        try:
            stream = reader(reading)
        except NoColumnError as error:
            others = tuple(channel for channel in reading.channel or () if channel != error.name)
            if given.channel or not others or others == reading.channel:
                raise
            texts = self._replace(like=replace(self.like, channel=others)).texts(format, reader)
            note = f"it lacks the model's channel {error.name}, which counts as unobserved"
            return [replace(text, notes=(note, *text.notes)) for text in texts]
        if stream.missing is not None:
            reading = replace(reading, missing=stream.missing)
        if stream.channels:
            reading = replace(reading, channel=stream.channels)
        is_quiet = self.is_shared or stream.channels
        notes = stream.notes + (() if is_quiet else _unmatched_notes(stream.names, given, reading))
        stream, has_gaps = _coded(_without_ignored(stream, reading), reading)
        if not stream.names:
            omitted = f" but for {', '.join(stream.left_out)}" if stream.left_out else ""
            if has_gaps:
                raise SweepError(f"read as {format}, nothing in it is observed; check the input and --missing")
            raise SweepError(f"read as {format}, it is empty{omitted}; check the input and --format")
        if not (stream.channels or set(stream.names) <= set(self.alphabet)):  # a model's own symbols need no proof
            _check(stream, given, reading)
        return _split(stream._replace(notes=notes + symbol_notes(stream, reading)), reading, self.name, has_gaps)

    def without(self, option: str, reason: str) -> ReadingRequest:
        """For a source to which an option cannot apply: an error if it was given for this source, and else dropped."""
        if not self.is_shared:
            self.reading.refuse(option, reason)
        return self._replace(reading=self.reading.without(option), like=self.like.without(option))

    def check_format(self, format: str, source: str) -> None:
        if self.reading.format not in (None, format):
            raise SweepError(f"{source} is read as {format}, and never as {self.reading.format}; leave --format out")


def _check(stream: Stream, given: Reading, reading: Reading) -> None:
    if reading.format in ("tokens", "table") and not given.format:
        check_not_one_hot(stream)
    if reading.format == "tokens":
        check_tokens(stream, reading)
        if reading.separator is None and stream.origin.unit == "line" and (signs := joining_sign(stream.names)):
            raise refusal(signs)


def _speller(reading: Reading) -> Callable[[str], str]:
    """What makes a symbol in an option the same as that symbol in the text."""
    return str.casefold if reading.fold_case or reading.format in ("text", *RESIDUES) else str


def _unmatched_notes(names: Sequence[str], given: Reading, reading: Reading) -> tuple[str, ...]:
    """Where a list of symbols names nothing that was read. One that is made for many files may well name more."""
    spell, lists = _speller(reading), {"missing": given.missing, "ignore": reading.format != "text" and given.ignore}
    return tuple(
        f"{flag(option)} {listed(symbols)} matches no symbol here; check its spelling and case"
        for option, symbols in lists.items()
        if symbols and set(map(spell, symbols)).isdisjoint(map(spell, names))
    )


def _without_ignored(stream: Stream, reading: Reading) -> Stream:
    if not reading.ignore:
        return stream
    spell = _speller(reading)
    ignored = set(map(spell, reading.ignore))
    places = np.flatnonzero(np.array([*(spell(name) in ignored for name in stream.names), False])[stream.numbers])
    stream = stream.without(places)._replace(left_out=stream.left_out + some(len(places), "ignored symbol"))
    if reading.format in ("text", "ivtff") and SPACE in stream.names:  # a word that is gone takes its space with it
        is_space = stream.numbers == stream.names.index(SPACE)
        stream = stream.without(np.flatnonzero(is_space & np.append(True, is_space[:-1])))
    return stream


def _coded(stream: Stream, reading: Reading) -> tuple[Stream, bool]:
    """The stream with the alphabet as its names and a corpus's codes as its numbers; and whether it has gaps."""
    used = occurring(stream.numbers, len(stream.names))
    numbers = np.flatnonzero(used[:-1]).tolist()
    spell = str.casefold if reading.fold_case and not stream.channels else str
    missing = set(map(spell, reading.missing or ()))
    symbols = {number: symbol for number in numbers if (symbol := spell(stream.names[number])) not in missing}
    distinct = set(symbols.values())
    check_alphabet(len(distinct))
    alphabet = sorted(distinct, key=int) if stream.numeric else sorted(distinct)
    code_of = {symbol: code for code, symbol in enumerate(alphabet)}
    codes = np.full(len(used), len(alphabet), np.int32)
    codes[list(symbols)] = [code_of[symbol] for symbol in symbols.values()]
    has_gaps = bool(used[-1]) or len(symbols) < len(numbers)
    return stream._replace(names=alphabet, numbers=looked_up(codes, stream.numbers)), has_gaps


def _split(stream: Stream, reading: Reading, name: str, has_gaps: bool) -> list[Text]:
    if not reading.split:
        return [_text(stream, reading, name, has_gaps)]
    parts, left_out = _parts(stream, reading.split)
    return [
        _text(part._replace(left_out=left_out), _reading_of_part(reading, value), f"{name}-{value}", has_gaps)
        for value, part in parts.items()
    ]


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
    names, subjects = (
        each if each is None or len(each) == len(filled) else [each[at] for at in filled.tolist()]
        for each in (stream.cut_names, stream.cut_subjects)
    )
    corpus = Corpus(tuple(stream.names), stream.numbers, bounds, stream.circular, channels=stream.channels)
    corpus = corpus.with_subjects(subjects)
    return Text(
        name, corpus, reading, None, left_out, stream.notes, stream.origin, names, subjects, stream.unused_columns
    )
