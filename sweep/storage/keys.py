"""The keys of a folder's ciphers, and the n-grams of their languages."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from models.arrays import Integers
from models.corpus import Corpus
from sweep.settings import Settings
from sweep.storage.model import Model
from sweep.storage.store import Store
from sweep.tables.runs import name
from sweep.tables.schema import SCHEMAS, Row

if TYPE_CHECKING:
    from models.ciphers.ngrams import NGrams

FINDINGS = ("solved", "obstacle", "gain", "shuffled_gain", "language_gain", "language_symbols")


def spelled(cipher: Corpus, letters: Sequence[str], key: Integers) -> Row:
    """The columns that hold a key."""
    symbols = list(compress(cipher.alphabet, cipher.counts))
    return {"symbols": symbols, "letters": [letters[code] for code in compress(key, cipher.counts)]}


def with_key(model: Model, row: Row) -> Model:
    """A model of a language, with `key` and the findings from a row of `keys` as attributes."""
    key = dict(zip(row["symbols"], row["letters"], strict=True))
    return replace(model, run={**model.run, "key": key, **{column: row.get(column) for column in FINDINGS}})


def stored_keys(store: Store, text: str) -> dict[str, Row]:
    """By space mode."""
    return {row["spaces"]: row for row in store.read("keys", text).to_pylist()}


def store_keys(store: Store, text: str, rows: Sequence[Row]) -> None:
    store.replace("keys", text, pa.Table.from_pylist(rows, SCHEMAS["keys"]))


def language_name(settings: Settings) -> str:
    """It stands for `text` in the table `languages`, so that all the ciphers of one language share its file."""
    return f"language-{name(settings.language)}"


def store_language(store: Store, settings: Settings, language: Sequence[NGrams]) -> None:
    if not language or store.files("languages", text := language_name(settings)):
        return
    rows = [
        {"text": text, "letters": each.letters, "order": order, "words": words.ravel(), "counts": counts, "gain": gain}
        for each in language
        for order, (words, counts, gain) in enumerate(zip(each.words, each.counts, each.gains, strict=True))
    ]
    store.replace("languages", text, pa.Table.from_pylist(rows, SCHEMAS["languages"]))


def stored_language(store: Store, settings: Settings) -> list[NGrams]:
    """With its spaces and without. Nothing, if only format 2 has stored this language."""
    from models.ciphers.ngrams import NGrams

    rows = store.read("languages", language_name(settings), ["letters", "order", "words", "counts", "gain"])
    found: dict[tuple[str, ...], NGrams] = {}
    for alphabet, order, words, counts, gain in zip(*rows.columns, strict=True):
        letters = tuple(alphabet.as_py())
        ngrams = found.setdefault(letters, NGrams(letters, [], [], []))
        ngrams.words.append(np.array(words.values).reshape(-1, order.as_py() + 1))
        ngrams.counts.append(np.array(counts.values))
        ngrams.gains.append(gain.as_py())
    return list(found.values())
