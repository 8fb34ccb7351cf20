"""How a text's stored runs stand to what was asked for."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from models.folds import has_enough
from sweep.settings import Settings
from sweep.storage.catalog import stored_corpus, stored_requests
from sweep.storage.derived import held_out_rows, summarised_runs
from sweep.storage.run_index import Index
from sweep.storage.store import Store
from sweep.tables.best import FITTED, comparable
from sweep.tables.runs import Cell


class Status(NamedTuple):
    lacks: list[str]  # what the latest sweep has still to do
    lost: list[str]  # what finished sweeps stored, and is gone
    abandoned: bool  # whether an earlier sweep was left unfinished
    versions: list[str]  # of the code that made the runs

    @property
    def missing(self) -> list[str]:
        return [*self.lacks, *self.lost]


def status(store: Store, text: str, runs: Index) -> Status:
    requests = stored_requests(store, text)
    entries = [entry for own in runs.values() for entry in own]
    with_curves = set(store.read("orders", text, ["spaces"])["spaces"].to_pylist())

    def absent(asked: Iterable[Settings]) -> list[str]:
        found = []
        for settings in asked:
            found += _absent_restarts(text, settings, runs)
            lacking = [spaces for spaces in settings.spaces if spaces not in with_curves]
            found += [
                f"the order curves ({spaces} mode)" for spaces in lacking if stored_corpus(store, text).for_chains
            ]
        return list(dict.fromkeys(found))

    lacks = []
    if requests and not requests[-1].finished:
        latest = requests[-1].settings
        refining = latest.refine and not has_models(latest, [each.settings for each in requests if each.finished])
        lacks = absent([latest])
        if refining:
            lacks.append("the rest of the refinement")
        lacks += _absent_scores(store, text, latest, runs)
        lacks = lacks or ["its last step"]
    lost = absent(request.settings for request in requests if request.finished)
    if requests and requests[-1].finished:
        lost += _absent_scores(store, text, requests[-1].settings, runs)
    if not lost and (gone := summarised_runs(store, text) - {entry.run_id for entry in entries}):
        lost = [f"{len(gone):,} of the runs"]
    abandoned = not all(request.finished for request in requests[:-1])
    return Status(lacks, lost, abandoned, sorted({entry.version for entry in entries}))


def fulfilled(store: Store, text: str, runs: Index) -> list[Settings]:
    """The sweeps that have finished, if the folder has lost nothing since."""
    finished = [request.settings.spelled_out() for request in stored_requests(store, text) if request.finished]
    return finished if finished and store.files("texts", text) and not status(store, text, runs).lost else []


def has_models(settings: Settings, finished: Iterable[Settings]) -> bool:
    """Whether a finished sweep fitted what this one would. Only with `auto` do the folds bear on that."""
    alike = (other if settings.auto else replace(other, folds=settings.folds) for other in finished)
    return any(other.spelled_out() == settings.spelled_out() for other in alike)


def _absent_scores(store: Store, text: str, settings: Settings, runs: Index) -> list[str]:
    if not settings.folds:
        return []
    rows = held_out_rows(store, text, runs)
    fitted = {(row["spaces"], row["size"], row["context"]) for row in rows if row["kind"] in FITTED}
    with_chains = {mode for row in rows if row["kind"] == "chain" for mode in comparable(row["spaces"])}

    def is_short(spaces: str) -> bool:
        has_models = all(
            (mode, size, context) in fitted for mode, _, size, context in settings.cells() if mode == spaces
        )
        if has_models and spaces in with_chains:
            return False
        corpus = stored_corpus(store, text).with_spaces(spaces)
        return has_enough(corpus, settings.folds) and not (has_models and corpus.for_chains is None)

    return [f"some held-out scores ({spaces} mode)" for spaces in settings.spaces if is_short(spaces)]


def _absent_restarts(text: str, settings: Settings, runs: Index) -> list[str]:
    restarts, short = settings.restarts, defaultdict[tuple[str, str, int], dict[str, int]](dict)
    for spaces, method, states, context in settings.cells():
        entries = runs.get(Cell(text, spaces, method, states, context), ())
        if count := restarts - sum(entry.is_restart(restarts) for entry in entries):
            short[spaces, method, context][str(states)] = count
    return [
        f"{sum(own.values()):,} {method} restarts at {', '.join(own)} states ({spaces} mode"
        + (f", context {context})" if context else ")")
        for (spaces, method, context), own in short.items()
    ]
