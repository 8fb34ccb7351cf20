"""What a sweep found, in sentences, for the terminal and the page alike."""

from collections.abc import Sequence
from typing import Any

from models.arrays import Floats
from models.constraints import Constraint, Language, LeftRight, Sized
from models.search.methods import METHODS
from sweep.storage.folder import Ranked
from sweep.storage.status import Status
from sweep.wording import counted

Row = dict[str, Any]

MANY_UNSEEN = 0.2
RANKED = 6
LIKELIEST, LIKELY = 3, 0.15  # the most symbols named as a state's likeliest, and the least chance of all but the first
IN_STAGES = "The states are stages: a sequence starts in state 0, and only stays or steps to the next."
SCORES_EXPLAINED = "log_prob is the fit, in bits a symbol. BIC weighs it against the model's size: the lowest wins."


def state_count(states: int | str, spaces: str) -> str:
    """A state count as the source papers write it: "3", or "3 + space"."""
    return f"{states} + space" if spaces == "state" else str(states)


def states_phrase(states: int | str, spaces: str) -> str:
    count = state_count(states, spaces)
    return "1 state" if count == "1" else f"{count} states"


def mode_suffix(spaces: str) -> str:
    """For the name of a model that explains the text without its spaces."""
    return f" ({spaces})" if spaces in ("drop", "break") else ""


def mode_prefix(spaces: str, modes: int) -> str:
    """For a sentence about one of so many space modes."""
    return f"With --spaces {spaces}: " if modes > 1 or mode_suffix(spaces) else ""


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


def verdict(selection: Sequence[Row], finished: bool, constraint: Constraint) -> list[str]:
    """From one space mode's rows of `selection`. An unfinished sweep gives no ground for advice."""
    if isinstance(constraint, Sized):
        return [_given(selection[0], constraint), *([_confidence(selection)] if finished else [])]
    shape = [IN_STAGES] if isinstance(constraint, LeftRight) else []
    if finished:
        return [*shape, _choice(selection), _confidence(selection)]
    chosen = next(row for row in selection if row["selected"])
    return [*shape, f"Of the runs so far, BIC chooses {states_phrase(chosen['states'], chosen['spaces'])}."]


def _given(row: Row, constraint: Sized) -> str:
    source = "language" if isinstance(constraint, Language) else "structure"
    states, parameters = counted(row["states"], "state"), counted(row["parameters"], "parameter")
    return f"The {source} gives the model {states}, and leaves {parameters} free."


def _choice(selection: Sequence[Row]) -> str:
    """BIC's choice, from one space mode's rows of `selection`."""
    chosen = next(row for row in selection if row["selected"])
    tried, named = [row["states"] for row in selection], states_phrase(chosen["states"], chosen["spaces"])
    if len(tried) == 1:
        return f"Only a model of {named} was tried, so BIC has nothing to choose from."
    if chosen["states"] == max(tried):
        return f"BIC chooses {named}, the edge of the range: more may be better still, so widen --states."
    if chosen["states"] == min(tried) > 1:
        return f"BIC chooses {named}, the edge of the range: fewer may be better still, so widen --states."
    return f"BIC chooses {named}."


def _confidence(selection: Sequence[Row]) -> str:
    """Whether more restarts are likely to find anything, from one space mode's rows of `selection`."""
    judged = [row for row in selection if row["unseen"] is not None]
    if stopped := [row for row in selection if row["unseen"] is None and not METHODS[row["method"]].islands]:
        counts = _state_counts(stopped)
        return f"No random restart converged at {counts}: more --iterations, in another --out, may do better."
    if not judged:
        return "The runs of ga are not independent, so the chance of other optima is unknown; baum-welch can tell."
    restarts = f"random {METHODS[judged[0]['method']].title} restarts"
    if rare := [row for row in judged if row["hits"] < 2]:
        counts = _state_counts(rare)
        return f"Fewer than two {restarts} reached the best optimum at {counts}: more may find a better one."
    agreed, unseen = f"Two or more {restarts} reached each best optimum", max(row["unseen"] for row in judged)
    if len(judged) < len(selection):
        return f"{agreed} that they looked for. Where only ga ran, the chance of other optima is unknown."
    if unseen >= MANY_UNSEEN:
        return f"{agreed}. One more has a chance of up to {unseen:.0%} to find a new optimum, probably a lesser one."
    return f"{agreed}, and new optima are rare: more restarts are unlikely to find anything."


def _state_counts(rows: Sequence[Row]) -> str:
    return states_phrase(", ".join(str(row["states"]) for row in rows), rows[0]["spaces"])


def leaders(ranking: Sequence[Ranked]) -> dict[int, Ranked]:
    """By rank from 1: the best few, and the best of each other kind however far down it is."""
    kinds = [(entry.kind, entry.spaces) for entry in ranking]
    return {at + 1: entry for at, entry in enumerate(ranking) if at < RANKED or at == kinds.index(kinds[at])}


def model_name(entry: Ranked) -> str:
    if entry.kind == "chain":
        return f"Markov chain, order {entry.size}{mode_suffix(entry.spaces)}"
    return f"hidden model, {states_phrase(entry.size, entry.spaces)}{mode_suffix(entry.spaces)}"


def likeliest_symbols(emission: Floats) -> list[int]:
    """The codes that describe a state which is the main source of no symbol."""
    first, *others = (-emission).argsort()[:LIKELIEST].tolist()
    return [first, *(code for code in others if emission[code] > LIKELY)]
