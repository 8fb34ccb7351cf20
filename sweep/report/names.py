"""What models, state counts and space modes are called."""

from typing import NamedTuple

from sweep.report.text_scores import Choice, Rival
from sweep.tables.schema import Row


class ModelSize(NamedTuple):
    """One state count in one space mode."""

    spaces: str
    states: int

    @classmethod
    def of(cls, row: Row) -> "ModelSize":
        return cls(row["spaces"], row["states"])

    @property
    def key(self) -> str:
        return f"{self.spaces}-{self.states}"

    @property
    def count_label(self) -> str:
        return state_count(self.states, self.spaces)

    @property
    def label(self) -> str:
        return self.count_label + mode_suffix(self.spaces)

    @property
    def phrase(self) -> str:
        return states_phrase(self.states, self.spaces) + mode_suffix(self.spaces)


def state_count(states: int | str, spaces: str) -> str:
    """A state count as the source papers write it: "3", or "3 + space"."""
    return f"{states} + space" if spaces == "state" else str(states)


def states_phrase(states: int | str, spaces: str) -> str:
    count = state_count(states, spaces)
    return "1 state" if count == "1" else f"{count} states"


def mode_suffix(spaces: str) -> str:
    """For the name of a model that explains the text without its spaces."""
    return f" ({spaces})" if spaces in ("drop", "break") else ""


def subject(choice: Choice) -> str:
    """What a verdict is on."""
    return choice.text_scores.text + mode_suffix(choice.family)


def mode_prefix(spaces: str, modes: int) -> str:
    """For a sentence about one of so many space modes."""
    return f"With --spaces {spaces}: " if modes > 1 or mode_suffix(spaces) else ""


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
