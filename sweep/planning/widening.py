"""Which state counts are scored on held-out symbols, and how far `--states auto` goes."""

from collections.abc import Iterable, Mapping

from sweep.planning.folding import Folds
from sweep.planning.plan import Explore, cells_of
from sweep.planning.schedule import Task
from sweep.settings import AUTO_STATES, Settings
from sweep.tables.held_out import Candidate, Scores, compared
from sweep.tables.runs import Cell

NO_BETTER = 2  # so many counts in a row must fail to improve


def plan_counts(folds: Folds, settings: Settings, stored: Iterable[Cell], explore: Explore | None = None) -> Task[None]:
    """Score the counts that were asked for, and those stored, since a choice must be among all of them.

    With `explore`, it goes on to larger counts, and hands each over as soon as it is known to be needed.
    """
    if explore:
        yield [_widened(folds, settings, len(settings.states), explore)]
    yield [folds.hidden([*cells_of(folds.text, settings, settings.states), *stored])]


def _widened(folds: Folds, settings: Settings, tried: int, explore: Explore) -> Task[None]:
    """Only the folds decide, so no count waits for the search at another."""
    [scores] = yield [folds.hidden(cells_of(folds.text, settings, AUTO_STATES[:tried]))]
    if more := AUTO_STATES[tried : needed(scores)]:
        yield [
            _widened(folds, settings, tried + len(more), explore),
            *(explore(settings.larger(each)) for each in more),
        ]


def needed(scores: Mapping[Candidate, Scores]) -> int:
    """How many of AUTO_STATES: up to the count that these scores choose in any space mode, and NO_BETTER more."""
    chosen = (AUTO_STATES.index(row["size"]) + 1 for row in compared(scores) if row["selected"])
    return max(chosen, default=0) + NO_BETTER
