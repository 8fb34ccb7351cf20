"""The names and notices of a sweep's summary, for the terminal and the page alike."""

from sweep.report.evidence import Rival
from sweep.storage.status import Status
from sweep.tables.schema import Row

SCORES_EXPLAINED = (
    "Held-out is the score on symbols kept out of the fit, and log_prob on those in it, in bits a symbol: higher is "
    "better. BIC and AIC weigh log_prob against the model's size: lower is better."
)


def state_count(states: int | str, spaces: str) -> str:
    """A state count as the source papers write it: "3", or "3 + space"."""
    return f"{states} + space" if spaces == "state" else str(states)


def states_phrase(states: int | str, spaces: str) -> str:
    count = state_count(states, spaces)
    return "1 state" if count == "1" else f"{count} states"


def mode_suffix(spaces: str) -> str:
    """For the name of a model that explains the text without its spaces."""
    return f" ({spaces})" if spaces in ("drop", "break") else ""


def size_phrase(spaces: str, states: int) -> str:
    return states_phrase(states, spaces) + mode_suffix(spaces)


def mode_prefix(spaces: str, modes: int) -> str:
    """For a sentence about one of so many space modes."""
    return f"With --spaces {spaces}: " if modes > 1 or mode_suffix(spaces) else ""


def notices(status: Status) -> list[str]:
    """What a reader must know of the state of the folder."""
    said = []
    if status.lacks:
        said.append(f"This sweep is unfinished. It lacks {'; '.join(status.lacks)}.")
    if status.lost:
        said.append(f"Repeat the sweep to make again what was lost from the folder: {'; '.join(status.lost)}.")
    if status.abandoned:
        said.append("An earlier sweep was stopped before its end. Its runs are included, and its command resumes it.")
    if len(status.versions) > 1:
        said.append(f"The runs come from {len(status.versions)} versions of hmmsweep; each names its own in `version`.")
    return said


def hits(row: Row) -> str:
    """Such as "3 of 50", for a row of `selection`. Islands have none."""
    return "" if row["hits"] is None else f"{row['hits']:,} of {row['restarts']:,}"


def model_name(rival: Rival) -> str:
    """For a table."""
    size = state_count(rival.size, "state") if rival.spaces == "state" else states_phrase(rival.size, rival.spaces)
    names = {
        "hidden": f"hidden model, {size}",
        "chain": f"Markov chain, order {rival.size}" if rival.size else "independent symbols",
        "tree": f"context tree, depth {rival.size}",
    }
    return names[rival.kind] + mode_suffix(rival.spaces)
