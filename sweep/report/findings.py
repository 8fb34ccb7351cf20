"""What a sweep found, in sentences, for the terminal and the page alike."""

from collections.abc import Sequence
from typing import Any

from models.search.methods import METHODS
from sweep.storage.folder import Ranked
from sweep.storage.status import Status

Row = dict[str, Any]

MANY_UNSEEN = 0.2


def state_count(states: int | str, spaces: str) -> str:
    """A state count as the source papers write it: "3", or "3 + space"."""
    return f"{states} + space" if spaces == "state" else str(states)


def states_phrase(states: int | str, spaces: str) -> str:
    return f"{state_count(states, spaces)} state{'' if state_count(states, spaces) == '1' else 's'}"


def notices(status: Status) -> list[str]:
    """What a reader must know of the state of the folder."""
    said = []
    if status.lacks:
        said.append(f"This sweep is unfinished; the same command resumes it. It lacks {'; '.join(status.lacks)}.")
    if status.lost:
        said.append(f"Repeat the sweep to make again what was lost from the folder: {'; '.join(status.lost)}.")
    if status.abandoned:
        said.append("An earlier sweep was stopped before its end. Its runs are included, and its command resumes it.")
    if len(status.versions) > 1:
        said.append(f"The runs come from {len(status.versions)} versions of hmmsweep; each names its own in `version`.")
    return said


def verdict(selection: Sequence[Row], finished: bool) -> list[str]:
    """From one space mode's rows of `selection`. An unfinished sweep gives no ground for advice."""
    if finished:
        return [_choice(selection), _confidence(selection)]
    chosen = next(row for row in selection if row["selected"])
    return [f"Of the runs so far, BIC chooses {states_phrase(chosen['states'], chosen['spaces'])}."]


def _choice(selection: Sequence[Row]) -> str:
    """BIC's choice, from one space mode's rows of `selection`."""
    chosen = next(row for row in selection if row["selected"])
    tried, named = [row["states"] for row in selection], states_phrase(chosen["states"], chosen["spaces"])
    if len(tried) == 1:
        return (
            f"Only {named} were tried, so BIC has nothing to choose from."
            if tried[0] > 1
            else f"Only {named} was tried."
        )
    if chosen["states"] == max(tried):
        return f"BIC chooses {named}, the edge of the range: more may be better still, so widen --states."
    if chosen["states"] == min(tried) > 1:
        return f"BIC chooses {named}, the edge of the range: fewer may be better still, so widen --states."
    return f"BIC chooses {named}."


def _confidence(selection: Sequence[Row]) -> str:
    """Whether more restarts are likely to find anything, from one space mode's rows of `selection`."""
    counted = [row for row in selection if row["unseen"] is not None]
    if stopped := [row for row in selection if row["unseen"] is None and not METHODS[row["method"]].islands]:
        counts = states_phrase(", ".join(str(row["states"]) for row in stopped), stopped[0]["spaces"])
        return f"No random restart converged at {counts}: more --iterations, in another --out, may do better."
    if not counted:
        return "Islands copy each other, so without Baum-Welch or descent the chance of other optima is unknown."
    restarts = f"random {METHODS[counted[0]['method']].title} restarts"
    if rare := [row for row in counted if row["hits"] < 2]:
        counts = states_phrase(", ".join(str(row["states"]) for row in rare), rare[0]["spaces"])
        return f"Fewer than two {restarts} reached the best optimum at {counts}: more may find a better one."
    agreed, unseen = f"Two or more {restarts} reached each best optimum", max(row["unseen"] for row in counted)
    if len(counted) < len(selection):
        return f"{agreed} that they looked for. Where only islands ran, the chance of other optima is unknown."
    if unseen >= MANY_UNSEEN:
        return f"{agreed}. One more has a chance of up to {unseen:.0%} to find a new optimum, probably a lesser one."
    return f"{agreed}, and new optima are rare: more restarts are unlikely to find anything."


def label(entry: Ranked) -> str:
    return (
        f"Markov chain, order {entry.size}"
        if entry.kind == "chain"
        else f"hidden model, {states_phrase(entry.size, entry.spaces)}"
    )
