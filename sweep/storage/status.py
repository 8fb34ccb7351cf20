"""How a text's stored runs stand to what was asked for."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from sweep.settings import Settings
from sweep.storage.catalog import stored_requests
from sweep.storage.derived import summarised_runs
from sweep.storage.run_index import Index
from sweep.storage.store import Store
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
        lacks = absent([latest]) + (["the rest of the refinement"] if latest.refine else [])
        lacks = lacks or ["its last step"]
    lost = absent(request.settings for request in requests if request.finished)
    if not lost and (gone := summarised_runs(store, text) - {entry.run_id for entry in entries}):
        lost = [f"{len(gone):,} of the runs"]
    abandoned = not all(request.finished for request in requests[:-1])
    return Status(lacks, lost, abandoned, sorted({entry.version for entry in entries}))


def is_fulfilled(store: Store, text: str, settings: Settings, runs: Index) -> bool:
    """Whether this very sweep has finished before, and the folder has lost nothing since."""
    finished = [request.settings.spelled_out() for request in stored_requests(store, text) if request.finished]
    return settings.spelled_out() in finished and not status(store, text, runs).lost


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
