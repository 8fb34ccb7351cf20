"""What every part of a search is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from models.arrays import Floats
from models.constraints import Constraint
from models.corpus import Corpus
from models.emissions.coding import Coding
from models.emissions.tokens import coded
from models.fits import Fit, Stopping
from models.hmm import Hmm
from models.structure import Structure
from models.training.baum_welch import baum_welch
from models.training.descent import Descended, descend
from models.training.expectation import MOST_STATES_IN_LANES


@dataclass(frozen=True)
class Problem:
    """Which data to explain, by which models, and when a fit has ended."""

    corpus: Corpus
    structure: Structure
    stopping: Stopping
    few: bool = False  # whether models are fitted one at a time, as so few would leave most lanes empty
    coding: Coding = Coding(())  # that made `corpus` of a text  # noqa: RUF009

    @classmethod
    def of(
        cls, corpus: Corpus, constraint: Constraint, states: int, context: int, stopping: Stopping, few: bool = False
    ) -> Problem:
        coding, tokens = coded(corpus, context, stopping.plain, constraint)
        return cls(tokens, constraint.structure(states, tokens), stopping, few, coding)

    @property
    def shares_lanes(self) -> bool:
        """Whether several fits take no longer than one."""
        return self.structure.size <= MOST_STATES_IN_LANES

    def on(self, corpus: Corpus) -> Problem:
        return replace(self, corpus=corpus)

    def until(self, stopping: Stopping) -> Problem:
        """With another stopping rule, but no more iterations than this one allows."""
        return replace(self, stopping=replace(stopping, iterations=min(stopping.iterations, self.stopping.iterations)))

    def baum_welch(self, starts: Sequence[Hmm]) -> list[Fit]:
        return baum_welch(self.corpus, starts, self.stopping, self.structure, self.few) if starts else []

    def descend(self, starts: Sequence[Floats]) -> list[Descended]:
        return descend(self.corpus, starts, self.stopping)
