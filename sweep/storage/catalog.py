"""What a results folder knows of each text besides its runs: its symbols, and what was asked of it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, NoReturn

import numpy as np
import pyarrow as pa

from models.constraints import Constraint
from models.corpus import Corpus
from models.errors import SweepError
from models.order.entropy import entropies
from sweep.readers.reading import Reading
from sweep.readers.text import Names, Text
from sweep.settings import Settings
from sweep.storage.store import Store
from sweep.tables.identity import Request, conflicts, in_words, with_latest
from sweep.tables.schema import SCHEMAS

if TYPE_CHECKING:
    from models.emissions.contexts import Contexts


@contextmanager
def claimed(store: Store, texts: Sequence[Text], settings: Settings | None = None) -> Iterator[None]:
    """Be the only writer of these texts. If one does not fit the folder, the folder stays as it was."""
    for name, count in Counter(text.name for text in texts).items():
        if count > 1:
            raise SweepError(f"{count} texts are named {name}; give --name once for each text, or rename the files")

    def check() -> None:
        for text in texts:
            _check_text(store, text)
            if settings:
                _check_settings(store, text.name, settings)

    with store.claimed([text.name for text in texts], check):
        for text in texts:
            _add_names(store, text)
        yield


@contextmanager
def writing(store: Store, texts: Sequence[Text]) -> Iterator[None]:
    """Be the only writer of these texts, having stored them."""
    with claimed(store, texts):
        for text in texts:
            store_text(store, text)
        yield


def _check_text(store: Store, text: Text) -> None:
    """Refuse a text whose name is taken by other symbols, and say if the reading options explain that."""
    for row in store.read("texts", text.name, ["digest", "symbols", "encoding"]).to_pylist():
        if row["digest"] == text.digest:
            return _check_subjects(store, text)
        content = f"other content ({row['symbols']:,} symbols there, {text.corpus.observed:,} here)"
        options = stored_reading(store, text.name).as_options(instead_of=text.reading)
        if not options and text.encoding and row["encoding"] not in (None, "ascii", "utf-8", text.encoding):
            options = f"--encoding {row['encoding']}"
        _refuse(store, text.name, f"{content}: to read it as before, give {options}" if options else content)


def _check_subjects(store: Store, text: Text) -> None:
    """The same symbols are another text if their sequences are shared out among other subjects."""
    names, corpus = stored_names(store, text.name), text.corpus
    stored = replace(corpus, subjects=None).with_subjects(names.subject_names).subjects
    if any(names) and not np.array_equal(stored, corpus.subjects):  # type: ignore[arg-type]
        options = stored_reading(store, text.name).as_options(instead_of=text.reading)
        _refuse(store, text.name, "other subjects" + (f": to read it as before, give {options}" if options else ""))


def _add_names(store: Store, text: Text) -> None:
    """To a text that an older release stored without them."""
    if any(text.names) and store.files("texts", text.name) and not any(stored_names(store, text.name)):
        store.replace("texts", text.name, _as_row(text))


def _check_settings(store: Store, text: str, settings: Settings) -> None:
    for stored, _ in _binding_requests(store, text):
        if changed := conflicts(stored, settings):
            _refuse(store, text, in_words(stored, settings, changed))


def _refuse(store: Store, text: str, difference: str) -> NoReturn:
    raise SweepError(f"{store.folder} holds {text} with {difference}; use another --name or --out")


def store_text(store: Store, text: Text) -> None:
    if not store.files("texts", text.name):
        store.replace("texts", text.name, _as_row(text))


def _as_row(text: Text) -> pa.Table:
    corpus = text.corpus
    facts = {"text": text.name, "reading": json.dumps(asdict(text.reading)), "encoding": text.encoding}
    facts |= {"digest": text.digest, "summary": text.summary(), **text.names._asdict(), **entropies(corpus)._asdict()}
    row = {**facts, "symbols": corpus.observed, "circular": corpus.circular, "alphabet": corpus.alphabet}
    row["channels"] = corpus.channels or None
    lists = {
        name: pa.ListArray.from_arrays([0, len(values)], values)
        for name, values in (("codes", corpus.codes), ("bounds", corpus.bounds))
    }
    return pa.table({**{name: [value] for name, value in row.items()}, **lists}, SCHEMAS["texts"])


def stored_reading(store: Store, name: str) -> Reading:
    return Reading(**json.loads(store.read("texts", name, ["reading"])["reading"][0].as_py()))


def stored_names(store: Store, name: str) -> Names:
    [row] = store.read("texts", name, list(Names._fields)).to_pylist()
    return Names(**row)


def stored_text(store: Store, name: str) -> Text:
    """Its symbols as they were read, without their places in the source."""
    encoding = store.read("texts", name, ["encoding"])["encoding"][0].as_py()
    return Text(
        name, _as_read(store, name), stored_reading(store, name), encoding, **stored_names(store, name)._asdict()
    )


def stored_corpus(store: Store, name: str) -> Corpus:
    """With the alphabet that its models have."""
    return stored_constraint(store, name).recoded(_as_read(store, name))


def stored_contexts(store: Store, name: str, spaces: str, order: int) -> Contexts:
    """What the `entries` of its runs with this context stand for."""
    from models.emissions.contexts import Contexts

    is_plain = any(request.settings.plain for request in stored_requests(store, name))
    corpus = stored_corpus(store, name).with_spaces(spaces)
    return Contexts.of(corpus, order, not is_plain, stored_constraint(store, name).fixes_emissions)


def _as_read(store: Store, name: str) -> Corpus:
    row = store.read("texts", name, ["alphabet", "codes", "bounds", "circular", "channels", "subject_names"])
    codes, bounds = (np.array(row[column][0].values) for column in ("codes", "bounds"))
    alphabet, channels = (tuple(row[column][0].as_py() or ()) for column in ("alphabet", "channels"))
    corpus = Corpus(alphabet, codes, bounds, row["circular"][0].as_py(), channels=channels)
    return corpus.with_subjects(row["subject_names"][0].as_py())


def stored_constraint(store: Store, text: str) -> Constraint:
    """That of all the text's runs."""
    requests = stored_requests(store, text)
    return requests[-1].settings.constraint if requests else Constraint()


def stored_requests(store: Store, text: str) -> list[Request]:
    """The latest last."""
    return list(map(Request.from_row, store.read("requests", text).to_pylist()))


def _binding_requests(store: Store, text: str) -> list[Request]:
    """A request that left no run and no fold, such as one with a mistyped address, binds nobody."""
    return stored_requests(store, text) if store.files("runs", text) or store.files("folds", text) else []


def store_request(store: Store, text: str, request: Request) -> None:
    rows = [each.row(text) for each in with_latest(_binding_requests(store, text), request)]
    store.replace("requests", text, pa.Table.from_pylist(rows, SCHEMAS["requests"]))
