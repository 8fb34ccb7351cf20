"""What a results folder knows of each text besides its runs: its symbols, and what was asked of it."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pyarrow as pa

from models.corpus import Corpus
from models.errors import SweepError
from models.fits import Stopping
from sweep.readers.reading import Reading, flag
from sweep.readers.text import Text
from sweep.settings import LARGEST_RING, Settings
from sweep.storage.store import Store
from sweep.tables.schema import SCHEMAS

# Runs that differ in one of these must not be mixed.
FIXED_SETTINGS = ("seed", "iterations", "tolerance", "plain", "population", "generations", "epochs")


def _refuse_differences(store: Store, text: str, stored: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    def shown(value: Any) -> str:
        return "unset" if value in (None, ()) else ",".join(value) if isinstance(value, tuple) else str(value)

    changes = [
        f"{flag(key)} {shown(stored[key])}, not {shown(value)}" for key, value in given.items() if stored[key] != value
    ]
    if changes:
        raise SweepError(f"{store.folder} holds {text} with {' and '.join(changes)}; use another --name or --out")


@contextmanager
def admitted(store: Store, texts: Sequence[Text], settings: Settings | None = None) -> Iterator[None]:
    """Be the only writer of these texts, having stored them and any request. A refusal of one stores none."""
    for name, count in Counter(text.name for text in texts).items():
        if count > 1:
            raise SweepError(f"{count} texts are named {name}; give --name once for each text, or rename the files")
    store.create()
    with ExitStack() as stack:
        for text in texts:
            stack.enter_context(store.claimed(text.name))
            _check_text(store, text)
            if settings:
                _check_request(store, text.name, settings)
        for text in texts:
            _store_text(store, text)
            if settings:
                store_request(store, text.name, settings, finished=False)
        yield


def _check_text(store: Store, text: Text) -> None:
    """Refuse a text whose name is taken by other symbols, or by other reading options."""
    for row in store.read("texts", text.name, ["reading", "digest", "symbols"]).to_pylist():
        given = {key: value for key, value in asdict(text.reading).items() if key != "encoding"}
        _refuse_differences(store, text.name, asdict(Reading(**json.loads(row["reading"]))), given)
        if row["digest"] != text.digest:
            raise SweepError(
                f"{store.folder} holds a text named {text.name!r} with other content "
                f"({row['symbols']:,} symbols there, {len(text.corpus):,} here); use another --name or --out"
            )


def _store_text(store: Store, text: Text) -> None:
    if store.files("texts", text.name):
        return
    corpus = text.corpus
    facts = {"text": text.name, "reading": json.dumps(asdict(text.reading)), "encoding": text.encoding}
    facts |= {"digest": text.digest, "summary": text.summary()}
    row = {**facts, "symbols": len(corpus), "circular": corpus.circular, "alphabet": corpus.alphabet}
    lists = {
        name: pa.ListArray.from_arrays([0, len(values)], values)
        for name, values in (("codes", corpus.codes), ("bounds", corpus.bounds))
    }
    store.replace(
        "texts", text.name, pa.table({**{name: [value] for name, value in row.items()}, **lists}, SCHEMAS["texts"])
    )


def stored_reading(store: Store, name: str) -> Reading:
    return Reading(**json.loads(store.read("texts", name, ["reading"])["reading"][0].as_py()))


def stored_corpus(store: Store, name: str) -> Corpus:
    row = store.read("texts", name, ["alphabet", "codes", "bounds", "circular"])
    codes, bounds = (np.array(row[column][0].values) for column in ("codes", "bounds"))
    return Corpus(tuple(row["alphabet"][0].as_py()), codes, bounds, row["circular"][0].as_py())


def _request(text: str, settings: Settings) -> dict[str, Any]:
    values = asdict(settings)
    values |= values.pop("stopping")
    return {"text": text, **{key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}}


def _binding_requests(store: Store, text: str) -> list[dict[str, Any]]:
    """A request that left no run, such as one with a mistyped address, binds nobody."""
    return store.read("requests", text).to_pylist() if store.files("runs", text) else []


def _settings(request: Mapping[str, Any]) -> Settings:
    stopping = Stopping(**{field.name: request[field.name] for field in fields(Stopping)})
    own = {field.name: request[field.name] for field in fields(Settings) if field.name != "stopping"}
    return Settings(**own, stopping=stopping)


def _spelled_out(request: Mapping[str, Any]) -> dict[str, Any]:
    """`request` with the island budget that its defaults come to."""
    return {**request, **asdict(_settings(request).budget(min(request["restarts"], LARGEST_RING)))}


def _check_request(store: Store, text: str, settings: Settings) -> None:
    request = _request(text, settings)
    for stored in _binding_requests(store, text):
        before, now = _spelled_out(stored), _spelled_out(request)
        _refuse_differences(
            store, text, stored, {key: request[key] for key in FIXED_SETTINGS if before[key] != now[key]}
        )


def _covers(wide: Mapping[str, Any], narrow: Mapping[str, Any]) -> bool:
    within = all(set(narrow[key]) <= set(wide[key]) for key in ("states", "methods", "spaces"))
    return within and all(narrow[key] <= wide[key] for key in ("restarts", "refine"))


def store_request(store: Store, text: str, settings: Settings, finished: bool) -> None:
    """Keep one row for each distinct request, the latest last. A wider one takes over from any left unfinished."""
    request = _request(text, settings)
    others = [
        row
        for row in _binding_requests(store, text)
        if _spelled_out(row) != _spelled_out(request | {"finished": row["finished"]})
        and (row["finished"] or not _covers(request, row))
    ]
    rows = pa.Table.from_pylist([*others, {**request, "finished": finished}], SCHEMAS["requests"])
    store.replace("requests", text, rows)
