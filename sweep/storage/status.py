"""How a text's stored runs stand to what was asked for."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

from sweep.storage.derived import summarised_runs
from sweep.storage.run_index import Index
from sweep.storage.store import Store
from sweep.tables.runs import Cell

Request = Mapping[str, Any]


class Status(NamedTuple):
    lacks: list[str]  # what the latest sweep has still to do
    lost: list[str]  # what finished sweeps stored, and is gone
    abandoned: bool  # whether an earlier sweep was left unfinished
    versions: list[str]  # of the code that made the runs

    @property
    def missing(self) -> list[str]:
        return [*self.lacks, *self.lost]


def status(store: Store, text: str, runs: Index) -> Status:
    requests = store.read("requests", text).to_pylist()
    entries = [entry for own in runs.values() for entry in own]
    with_curves = set(store.read("orders", text, ["spaces"])["spaces"].to_pylist())

    def absent(asked: Iterable[Request]) -> list[str]:
        found = []
        for request in asked:
            found += _absent_restarts(request, runs)
            found += [f"the order curves ({spaces} mode)" for spaces in request["spaces"] if spaces not in with_curves]
        return list(dict.fromkeys(found))

    lacks = []
    if requests and not (latest := requests[-1])["finished"]:
        lacks = absent([latest]) + (["the rest of the refinement"] if latest["refine"] else []) or ["its last step"]
    lost = absent(request for request in requests if request["finished"])
    if not lost and (gone := summarised_runs(store, text) - {entry.run_id for entry in entries}):
        lost = [f"{len(gone):,} of the runs"]
    abandoned = not all(request["finished"] for request in requests[:-1])
    return Status(lacks, lost, abandoned, sorted({entry.version for entry in entries}))


def _absent_restarts(request: Request, runs: Index) -> list[str]:
    found, restarts = [], request["restarts"]
    for spaces, method in product(request["spaces"], request["methods"]):
        short = {}
        for states in request["states"]:
            entries = runs.get(Cell(request["text"], spaces, method, states), ())
            if count := restarts - sum(entry.is_restart(restarts) for entry in entries):
                short[str(states)] = count
        if short:
            found.append(f"{sum(short.values()):,} {method} restarts at {', '.join(short)} states ({spaces} mode)")
    return found
