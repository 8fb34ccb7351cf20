"""Which optima to search around, round after round, for as long as that finds better ones.

A cell's round waits only for its own last round and for its neighbours'.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from models.corpus import Corpus
from models.search.samples import affordable
from sweep.planning.batches import WITNESSES, best_distinct, shortlist
from sweep.planning.jobs import Embedding, Fitting, Search
from sweep.planning.ledger import Ledger
from sweep.planning.schedule import Shared, Task
from sweep.settings import Settings
from sweep.tables.runs import Cell, Run, name, seed_of

MOST_ROUNDS = 12
AUTO_ROUNDS = 64  # divided by the states: the rounds at the larger counts of `--states auto`, which has many to pay for
LEADS, PROMISING = 4, 0.02  # how many of a cell's own optima are searched around, and how far behind one may be
COARSENESS = 2  # optima count as one if they are within so many of the objective's resolution
VARIANTS_PER_STATE, MOST_VARIANTS = 14, 256  # in a round that follows every lead
FEWEST_ROUNDS, FEWEST_VARIANTS = 3, 16  # where an alphabet is large
ALL_ROUNDS = 2500  # the largest alphabet that gets them. Many rounds of few variants find more than the reverse
ROUND_ITERATIONS = 10  # fits that are cut shorter always leave something to gain, and get fewer rounds
CLIMBS, CLIMB_VARIANTS, CLIMB_COARSENESS, CLIMB_PATIENCE = 3, 6, 14, 2  # the same among many states
ROUNDING = 1e-7  # a larger model may score this much worse than one that it contains, from float32 alone


class Lead(NamedTuple):
    """A run that a cell could search around."""

    run: Run
    weight: int  # its part of the variants


class Standing(NamedTuple):
    """A cell after some rounds."""

    shortlist: list[Run]
    tried: tuple[Run, ...] = ()  # once for each search around it
    agreed: bool = False  # whether several restarts reached the best, and no search has beaten them


def variant_count(states: int) -> int:
    return min(VARIANTS_PER_STATE * states, MOST_VARIANTS)


@dataclass
class Refinement:
    """Of one method's cells at one context. `explored` and `later` give their shortlists from the restarts."""

    corpora: Mapping[str, Corpus]
    settings: Settings
    ledger: Ledger
    explored: Mapping[Cell, Shared]
    later: Mapping[Cell, Shared]

    def run(self) -> Task[None]:
        """Improve the cells, and then make sure that no model is beaten by one it contains."""
        plans = {cell: self._plan(cell) for cell in self.explored}
        rounds = {cell: Shared(plan.opening(self.explored[cell])) for cell, plan in plans.items()}
        for number in range(MOST_ROUNDS):
            rounds = {cell: Shared(plan.round(number, rounds)) for cell, plan in plans.items()}
        if self.later:
            rounds = {cell: Shared(plan.joined(rounds[cell], self.later[cell])) for cell, plan in plans.items()}
            for number in range(MOST_ROUNDS + 1, 2 * MOST_ROUNDS):
                rounds = {cell: Shared(plan.round(number, rounds)) for cell, plan in plans.items()}
        standings = yield list(rounds.values())
        best = {cell: standing.shortlist for cell, standing in zip(rounds, standings, strict=True)}
        yield [_keep_nested(best, self.settings, self.ledger)]

    def _plan(self, cell: Cell) -> _CellPlan:
        trainer = Fitting(cell, self.settings).trainer(self.corpora[cell.spaces])
        rounds = max(AUTO_ROUNDS // cell.states, 1) if self.settings.auto and trainer.climbs else 2 * MOST_ROUNDS
        neighbours, constrained = self._neighbours(cell), trainer.problem.structure.keeps_order
        tokens, rounds = trainer.problem.corpus, min(rounds, 1 + self.settings.iterations // ROUND_ITERATIONS)
        rounds = affordable(tokens, rounds, FEWEST_ROUNDS, ALL_ROUNDS)
        variants = affordable(tokens, variant_count(cell.states), FEWEST_VARIANTS)
        return _CellPlan(cell, self.settings, self.ledger, neighbours, rounds, variants, trainer.climbs, constrained)

    def _neighbours(self, cell: Cell) -> dict[Cell, int]:
        """The nearest counts below and above, and the other space mode with as many states in all; with weights."""
        same_mode = sorted(other for other in self.explored if other.spaces == cell.spaces)
        place = same_mode.index(cell)
        found = dict.fromkeys(same_mode[:place][-1:], 2) | dict.fromkeys(same_mode[place + 1 :][:1], 1)
        counterparts = {"symbol": ("state", -1), "state": ("symbol", 1)}
        if cell.spaces in counterparts:
            spaces, more = counterparts[cell.spaces]
            found[cell._replace(spaces=spaces, states=cell.states + more)] = 1
        return {other: weight for other, weight in found.items() if other in self.explored}


@dataclass
class _CellPlan:
    cell: Cell
    settings: Settings
    ledger: Ledger
    neighbours: Mapping[Cell, int]
    rounds: int
    variants: int
    climbs: bool  # so each lead has a job of its own. Otherwise they share one
    constrained: bool

    @property
    def _coarseness(self) -> float:
        return CLIMB_COARSENESS if self.climbs else COARSENESS

    @property
    def _close(self) -> float:
        return self._coarseness * self.cell.traits.objective.resolution

    def opening(self, explored: Shared) -> Task[Standing]:
        [runs] = yield [explored]
        return Standing(runs, agreed=self._agree(runs))

    def _agree(self, runs: Sequence[Run]) -> bool:
        return sum(run.merit > runs[0].merit - self._close for run in runs) >= WITNESSES

    def round(self, number: int, before: Mapping[Cell, Shared]) -> Task[Standing]:
        if number >= self.rounds:
            return (yield [before[self.cell]])[0]
        own, *others = yield [before[cell] for cell in (self.cell, *self.neighbours)]
        leads = [
            Lead(other.shortlist[0], weight) for other, weight in zip(others, self.neighbours.values(), strict=True)
        ]
        return (yield from self._improved(own, self._searches(number, own, leads)))

    def joined(self, before: Shared, later: Shared) -> Task[Standing]:
        """Take in the later restarts, and search once around their best."""
        own, runs = yield [before, later]
        fresh = self._searches(MOST_ROUNDS, Standing(runs, own.tried, self._agree(runs)), [])
        own = yield from self._improved(own._replace(shortlist=shortlist([*own.shortlist, *runs])), fresh)
        yield [self.ledger.summarised(self.cell)]  # its runs seldom change after this, and other cells may be slower
        return own

    def _improved(self, own: Standing, searches: Sequence[Search]) -> Task[Standing]:
        if not searches or self.cell.states == 1:
            return own
        found = yield list(map(self._searched, searches))
        best = shortlist(chain(own.shortlist, *found))
        tried = (*own.tried, *(run for search in searches for run in search.parents))
        return Standing(best, tried, own.agreed and best[0].merit < own.shortlist[0].merit + self._close)

    def _searches(self, number: int, standing: Standing, neighbours: Sequence[Lead]) -> list[Search]:
        """Around the cell's own optima until its best has stood for a while, and around any new neighbour."""

        def uses(lead: Lead) -> int:
            return sum(
                old.cell == lead.run.cell and abs(old.merit - lead.run.merit) < self._close for old in standing.tried
            )

        first, *others = best_distinct(standing.shortlist, self._leads, self._coarseness)
        own = [Lead(first, 2), *(Lead(run, 1) for run in others if run.merit > first.merit - PROMISING)]
        goes_on = uses(own[0]) < self._patience(standing)
        chosen = (own if goes_on else []) + [lead for lead in neighbours if not uses(lead)]
        if self.climbs:
            return [self._search((number, at), [lead.run], [CLIMB_VARIANTS]) for at, lead in enumerate(chosen)]
        sharing = chosen if goes_on else [*own, *neighbours]  # new neighbours alone get only their part
        unit = self.variants / sum(lead.weight for lead in sharing)
        counts = [max(1, round(unit * lead.weight)) for lead in chosen]
        return [self._search((number, 0), [lead.run for lead in chosen], counts)] if chosen else []

    @property
    def _leads(self) -> int:
        if not self.climbs:
            return LEADS
        return 1 if self.settings.auto else CLIMBS

    def _patience(self, standing: Standing) -> int:
        """Where the restarts agreed on the best, one search that fails to beat them is enough."""
        is_settled = standing.agreed and not self.constrained
        if is_settled:
            return 1
        return CLIMB_PATIENCE if self.climbs else self.cell.traits.patience

    def _search(self, number: tuple[int, int], parents: Sequence[Run], counts: Sequence[int]) -> Search:
        """`number` is the round, and the search's place in it."""
        search = name(self.cell.key, number, [run.lineage.run_id for run in parents], counts)
        seed = seed_of(self.cell.key[1:], number, self.settings.seed)
        return Search(self.cell, self.settings, search, seed, parents, counts)

    def _searched(self, search: Search) -> Task[list[Run]]:
        if stored := [entry for entry in self.ledger.entries(self.cell) if entry.search == search.search]:
            return self.ledger.recall(self.cell, stored)
        [runs] = yield [self.ledger.recorded(search)]
        return runs


def _keep_nested(best: Mapping[Cell, Sequence[Run]], settings: Settings, ledger: Ledger) -> Task[None]:
    """From the fewest states up, over every stored cell of the method, also those that this sweep did not ask for."""
    first = next(iter(best))
    if first.context and not settings.plain:  # each state pays for its tables' distance from the prior
        return
    cells = {*best, *(cell for cell in ledger.stored if (cell.method, cell.context) == (first.method, first.context))}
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
