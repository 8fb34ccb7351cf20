"""Which optima to search around, round after round, until no search finds a better one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from sweep.planning.batches import best_distinct, shortlist
from sweep.planning.jobs import Embedding, Search
from sweep.planning.ledger import Ledger
from sweep.planning.schedule import Task
from sweep.settings import Settings
from sweep.tables.runs import Cell, Run, name, seed_of

MOST_ROUNDS = 12
RUNNERS_UP, PROMISING = 3, 0.015  # how many lesser optima are searched around, and how far behind they may be
VARIANTS_PER_STATE, MOST_VARIANTS = 14, 256  # in a search that follows every lead
ROUNDING = 1e-7  # a larger model may score this much worse than one that it contains, from float32 alone
RUGGED_STATES = 5  # below so many states, a best optimum need stand through only one search


class Lead(NamedTuple):
    """A run that a cell could search around."""

    run: Run
    weight: int  # its part of the variants


def refine(best: dict[Cell, list[Run]], settings: Settings, ledger: Ledger) -> Task[None]:
    """Improve the shortlists of one method's cells, and then make sure that no model is beaten by one it contains."""
    tried: dict[Cell, list[Run]] = defaultdict(list)
    for number in range(MOST_ROUNDS):
        searches = [search for cell in best if (search := _next_search(cell, best, tried[cell], number, settings))]
        found = yield [_searched(search, ledger) for search in searches]
        for search, runs in zip(searches, found, strict=True):
            tried[search.cell] += search.parents
            best[search.cell] = shortlist(chain(best[search.cell], runs))
    yield [_keep_nested(best, settings, ledger)]


def variant_count(states: int) -> int:
    return min(VARIANTS_PER_STATE * states, MOST_VARIANTS)


def _counterpart(cell: Cell) -> Cell | None:
    """The cell of the other space mode with as many states in all."""
    if cell.spaces == "symbol":
        return cell._replace(spaces="state", states=cell.states - 1)
    return cell._replace(spaces="symbol", states=cell.states + 1) if cell.spaces == "state" else None


def _own_leads(runs: Sequence[Run]) -> list[Lead]:
    first, *others = best_distinct(runs, 1 + RUNNERS_UP)
    return [Lead(first, 2), *(Lead(run, 1) for run in others if run.merit > first.merit - PROMISING)]


def _neighbouring_leads(cell: Cell, best: Mapping[Cell, Sequence[Run]]) -> list[Lead]:
    fewer, more = cell._replace(states=cell.states - 1), cell._replace(states=cell.states + 1)
    weighted = (fewer, 2), (more, 1), (_counterpart(cell), 1)
    return [Lead(best[other][0], weight) for other, weight in weighted if other and other in best]


def _next_search(
    cell: Cell, best: Mapping[Cell, Sequence[Run]], tried: Sequence[Run], number: int, settings: Settings
) -> Search | None:
    """Search around the cell's own optima until its best has stood for a while, and around any new neighbour."""

    def uses(lead: Lead) -> int:
        same = (old for old in tried if old.cell == lead.run.cell)
        return sum(abs(old.merit - lead.run.merit) < 2 * cell.traits.objective.resolution for old in same)

    own, neighbours = _own_leads(best[cell]), _neighbouring_leads(cell, best)
    patience = cell.traits.patience if cell.states >= RUGGED_STATES else 1
    chosen = (own if uses(own[0]) < patience else []) + [lead for lead in neighbours if not uses(lead)]
    if not chosen or cell.states == 1:
        return None
    sharing = chosen if chosen[0] is own[0] else own + neighbours  # new neighbours alone get only their part
    unit = variant_count(cell.states) / sum(lead.weight for lead in sharing)
    counts = [max(1, round(unit * lead.weight)) for lead in chosen]
    search = name(cell, number, [lead.run.lineage.run_id for lead in chosen], counts)
    seed = seed_of(cell[1:], number, settings.seed)
    return Search(cell, settings, search, seed, [lead.run for lead in chosen], counts)


def _searched(search: Search, ledger: Ledger) -> Task[list[Run]]:
    if stored := [entry for entry in ledger.entries(search.cell) if entry.search == search.search]:
        return ledger.recall(search.cell, stored)
    [runs] = yield [ledger.recorded(search)]
    return runs


def _keep_nested(best: Mapping[Cell, Sequence[Run]], settings: Settings, ledger: Ledger) -> Task[None]:
    """From the fewest states up, over every stored cell of the method, also those that this sweep did not ask for."""
    method = next(iter(best)).method
    cells = {*best, *(cell for cell in ledger.stored if cell.method == method)}
    top: dict[Cell, Run] = {}
    for cell in sorted(cells, key=lambda cell: (cell.states, cell.spaces)):
        top[cell] = shortlist(chain(best.get(cell, []), ledger.recall(cell, ledger.entries(cell))))[0]
        modes = (cell.spaces, "state") if cell.spaces == "symbol" else (cell.spaces,)
        contained = [run for other, run in top.items() if other.spaces in modes and other.states < cell.states]
        rival = max(contained, key=lambda run: run.merit, default=None)
        if rival and rival.merit > top[cell].merit + ROUNDING:
            lineage = rival.lineage.child(cell, "refined", "embed")
            if all(entry.run_id != lineage.run_id for entry in ledger.entries(cell)):
                [runs] = yield [ledger.recorded(Embedding(cell, settings, lineage, rival.model))]
                top[cell] = shortlist([top[cell], *runs])[0]
