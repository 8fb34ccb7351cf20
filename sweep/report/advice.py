"""What is in doubt after a sweep, and the options that would settle it."""

from collections.abc import Sequence

from models.constraints import Sized
from models.folds import has_enough
from models.search.methods import BAUM_WELCH, METHODS
from sweep import limits
from sweep.report.evidence import Choice, Row
from sweep.settings import AUTO_STATES, Settings

SURE_HITS = 2  # with fewer, the best model may well be still unfound
MORE_RESTARTS, MORE_ITERATIONS = 4, 10  # times as many


def can_hold_out(choice: Choice) -> bool:
    evidence = choice.evidence
    return bool(choice.held_out) or has_enough(evidence.results.corpus(evidence.text, choice.family))


def may_be_fewer(choice: Choice) -> bool:
    """One state is always tried, as the chain of order 0."""
    return choice.model["states"] == choice.tried[0] > 2


def unconverged(choice: Choice) -> list[Row]:
    """The state counts at which no random restart converged."""
    return [row for row in choice.rows if row["unseen"] is None and row["hits"] is not None and row["restarts"]]


def options(choice: Choice) -> list[str]:
    """Those to give the same command, in place of its own. An unfinished sweep needs none, only finishing."""
    evidence, model, found = choice.evidence, choice.model, []
    if evidence.missing or not evidence.settings:
        return []
    if not (is_full := METHODS[model["method"]].full_model):
        found.append(f"--methods {BAUM_WELCH.name}")
    if not choice.by_held_out and not evidence.is_cipher and can_hold_out(choice):
        found.append(f"--folds {Settings.folds}")
    if not choice.leader.is_independent:
        found += _wider(choice)
        if is_full and model["hits"] < SURE_HITS and model not in unconverged(choice):
            restarts = max(MORE_RESTARTS * model["restarts"], Settings.restarts)
            found.append(f"--restarts {min(restarts, limits.RESTARTS)}")
    return [*found, _longer(evidence.settings)] if unconverged(choice) else found


def _wider(choice: Choice) -> list[str]:
    most = choice.tried[-1]
    is_open = choice.model["states"] == most < limits.STATES or may_be_fewer(choice)
    if not is_open or isinstance(choice.evidence.constraint, Sized):
        return []
    if most < AUTO_STATES[-1] and can_hold_out(choice):
        return ["--states auto"]
    more = min(2 * most, limits.STATES)
    return [f"--states 1..{more}" if most < AUTO_STATES[-1] else f"--states {most // 2},{most},{more}"]


def _longer(settings: Settings) -> str:
    if not settings.tolerance:
        return f"--tolerance {Settings.tolerance:g}"
    iterations = max(MORE_ITERATIONS * settings.iterations, Settings.iterations)
    return f"--iterations {min(iterations, limits.ITERATIONS)}"


def needs_another_folder(advised: Sequence[str]) -> bool:
    """Runs that stop by different rules are not mixed."""
    return any(option.startswith(("--iterations", "--tolerance")) for option in advised)
