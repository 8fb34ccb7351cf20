"""What every fitting method is told, and what it returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # --help shows the defaults below, and must not wait for NumPy
    from models.arrays import Floats
    from models.hmm import Hmm


@dataclass(frozen=True)
class Stopping:
    iterations: int = 1000
    tolerance: float = 1e-6  # 0 runs to the limit
    plain: bool = False  # textbook Baum-Welch: no momentum, and no start on a sample


class Fit(NamedTuple):
    model: Hmm
    history: Floats  # the method's own objective, at the start and after each iteration
    converged: bool


@dataclass(frozen=True)
class Budget:
    """What one genetic island may spend."""

    population: int
    generations: int  # in each epoch
    epochs: int

    @property
    def children(self) -> int:
        """In each generation."""
        return max(1, self.population // 2)
