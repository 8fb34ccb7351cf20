"""What models, state counts and space modes are called."""

from typing import NamedTuple

from models.constraints import Clusters
from models.folds import LEAST_STAY
from sweep.report.text_scores import Choice, Rival
from sweep.tables.schema import Row


class ModelSize(NamedTuple):
    """One state count in one space mode, at one context."""

    spaces: str
    states: int
    context: int = 0

    @classmethod
    def of(cls, row: Row) -> ModelSize:
        return cls(row["spaces"], row["states"], row["context"])

    @property
    def key(self) -> str:
        return f"{self.spaces}-{self.states}" + (f"-context-{self.context}" if self.context else "")

    @property
    def count_label(self) -> str:
        return state_count(self.states, self.spaces) + at_context(self.context)

    @property
    def label(self) -> str:
        return self.count_label + mode_suffix(self.spaces)

    @property
    def phrase(self) -> str:
        return states_phrase(self.states, self.spaces) + at_context(self.context) + mode_suffix(self.spaces)


def state_count(states: int | str, spaces: str) -> str:
    """A state count as the source papers write it: "3", or "3 + space"."""
    return f"{states} + space" if spaces == "state" else str(states)


def states_phrase(states: int | str, spaces: str) -> str:
    count = state_count(states, spaces)
    return "1 state" if count == "1" else f"{count} states"


def at_context(context: int) -> str:
    return f" at context {context}" if context else ""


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
        "regimes": f"hidden model, {size}{at_context(rival.context)}",
        "chain": f"Markov chain, order {rival.size}" if rival.size else "independent symbols",
        "tree": f"context tree, depth {rival.size}",
    }
    return names[rival.kind] + mode_suffix(rival.spaces)


def described(rival: Rival, choice: Choice) -> str:
    """For a sentence. States with a context are called regimes only where they last."""
    if rival.kind == "tree":
        return f"a context tree (a Markov chain whose order varies, up to {rival.size})"
    if rival.kind == "chain":
        return f"a Markov chain of order {rival.size}" if rival.size else "a model of independent symbols"
    chains = f" (each a Markov chain of order {rival.context})" if rival.context else ""
    if isinstance(choice.text_scores.constraint, Clusters) and rival.size > 1:
        return f"a model of {rival.size} clusters{chains}"
    if rival.context and rival.size > 1 and (rival.stay or 0) >= LEAST_STAY:
        return f"a model of {rival.size} regimes{chains}"
    return f"a hidden model of {states_phrase(rival.size, rival.spaces)}{at_context(rival.context)}"
