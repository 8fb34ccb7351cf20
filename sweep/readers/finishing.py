"""The options that work on whole texts, in the order in which they apply: --pool, --first and --rare."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from models.corpus import SPACE, Corpus
from models.errors import SweepError
from sweep.readers.stream import added_up, check_alphabet, some
from sweep.readers.text import Origin, Text

RARE = "<rare>"


def pooled(name: str, files: dict[str, Text], alphabet: tuple[str, ...]) -> Text:
    """One text of these, which are known by their files' names. Each file is a subject, but for --subject."""
    check_alphabet(len(alphabet))
    texts, names, subjects = list(files.values()), list[str](), list[str]()
    for file, text in files.items():
        count = text.unbroken.sequences
        is_one = count == 1 and not text.sequence_names
        names += [file] if is_one else [f"{file}/{own}" for own in text.sequence_names or range(1, count + 1)]
        subjects += text.subject_names if text.reading.subject and text.subject_names else [file] * count
    offsets = np.cumsum([0, *(len(text.unbroken) for text in texts)])
    codes = np.concatenate([text.unbroken.with_alphabet(alphabet).codes for text in texts])
    starts = [text.unbroken.bounds[:-1] + offset for text, offset in zip(texts, offsets, strict=False)]
    channels = texts[0].unbroken.channels
    if any(text.unbroken.channels != channels for text in texts):
        raise SweepError("--pool needs the same channels in every file, in one order; name each with --channel")
    corpus = Corpus(alphabet, codes, np.concatenate([*starts, offsets[-1:]]), channels=channels).with_subjects(subjects)
    return replace(
        texts[0],
        name=name,
        unbroken=corpus,
        encoding=" and ".join(dict.fromkeys(text.encoding for text in texts if text.encoding)) or None,
        left_out=added_up([phrase for text in texts for phrase in text.left_out]),
        notes=tuple(f"{file}: {note}" for file, text in files.items() for note in text.notes),
        origin=_pooled_origin(texts, offsets),
        sequence_names=names,
        subject_names=subjects,
        unused_columns=list(dict.fromkeys(column for text in texts for column in text.unused_columns)),
    )


def _pooled_origin(texts: list[Text], offsets: np.ndarray) -> Origin | None:
    """Each file counts its own lines or rows."""
    places = [text.places() for text in texts]
    if len({each.unit for each in places}) > 1 or places[0].unit == "sequence":
        return None
    starts = np.concatenate([each.starts + offset for each, offset in zip(places, offsets, strict=False)])
    return Origin(starts, places[0].unit, np.concatenate([each.labels for each in places]))


def finished(texts: list[Text], common: Sequence[str]) -> list[Text]:
    """After --first and --rare, for texts that share an alphabet. `common` is a model's, which settles what is rare."""
    first, least = texts[0].reading.first, texts[0].reading.rare
    if not first and not least:
        return texts
    texts = [_opening(text, first) for text in texts] if first else texts
    counts = np.sum([text.unbroken.counts for text in texts], axis=0)
    symbols = list(compress(texts[0].unbroken.alphabet, counts))
    kept = set(symbols)
    if least and not common:
        kept = {*compress(texts[0].unbroken.alphabet, counts >= least), SPACE}
    elif least and RARE in common:  # or the model has no place for what it lacks
        kept = {*common, SPACE}
    alphabet = [symbol for symbol in symbols if symbol in kept]
    if len(alphabet) < len(symbols) and RARE not in alphabet:
        alphabet.insert(bisect(alphabet, RARE), RARE)  # after any integers, which are in order of value
    code_of = {symbol: code for code, symbol in enumerate(alphabet)}
    old = texts[0].unbroken.alphabet
    codes = np.array([*(code_of.get(symbol, code_of.get(RARE, 0)) for symbol in old), len(alphabet)], np.int32)
    return [
        replace(text, unbroken=replace(text.unbroken, alphabet=tuple(alphabet), codes=codes.take(text.unbroken.codes)))
        for text in texts
    ]


def _opening(text: Text, places: int) -> Text:
    corpus = text.unbroken.head(places)
    if not corpus.observed:
        raise SweepError(f"nothing is observed in the first {places:,} places of {text.name}; raise --first")
    return replace(
        text,
        unbroken=corpus,
        left_out=text.left_out + some(len(text.unbroken) - len(corpus), "place", f"after the first {places:,}"),
        origin=text.origin and text.origin.between(0, len(corpus)),
        sequence_names=text.sequence_names and text.sequence_names[: corpus.sequences],
        subject_names=text.subject_names and text.subject_names[: corpus.sequences],
    )
