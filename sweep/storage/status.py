"""How a text's stored runs stand to what was asked for."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from models.folds import has_enough
from sweep.settings import Settings
from sweep.storage.catalog import stored_corpus, stored_requests
from sweep.storage.derived import held_out_rows, summarised_runs
from sweep.storage.run_index import Index
from sweep.storage.store import Store
from sweep.tables.best import comparable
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
            found += [f"the order curves ({spaces} mode)" for spaces in settings.spaces if spaces not in with_curves]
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
    scored = {(row["spaces"], row["kind"], row["size"]) for row in held_out_rows(store, text, runs)}

    def is_whole(spaces: str) -> bool:
        has_chains = any((mode, "chain", 0) in scored for mode in comparable(spaces))
        return has_chains and all((spaces, "hidden", states) in scored for states in settings.states)

    short = [spaces for spaces in settings.spaces if not is_whole(spaces)]
    possible = (spaces for spaces in short if has_enough(stored_corpus(store, text).with_spaces(spaces)))
    return [f"some held-out scores ({spaces} mode)" for spaces in possible]


def _absent_restarts(text: str, settings: Settings, runs: Index) -> list[str]:
    found, restarts = [], settings.restarts
    for spaces, method in product(settings.spaces, settings.methods):
        short = {}
        for states in settings.states:
            entries = runs.get(Cell(text, spaces, method, states), ())
            if count := restarts - sum(entry.is_restart(restarts) for entry in entries):
                short[str(states)] = count
        if short:
            found.append(f"{sum(short.values()):,} {method} restarts at {', '.join(short)} states ({spaces} mode)")
    return found
