"""Restarts that iterate together, one in each lane: their stopping rule, and the refilling of lanes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import inlined
from models.fits import Stopping
from models.simd.lanes import WIDTH

CALM_STEPS = 3  # gains in a row, small and not growing, that count as convergence
NOISE = 1e-7  # a smaller loss is float32's rounding
MOST_MOMENTUM = 0.8
STEPS, STREAK, CALM, STATUS = range(4)  # the rows of `progress`; STREAK counts gains in a row
IDLE, RUNNING, CONVERGED, LIMIT = range(4)  # its statuses


@inlined
def judge(
    lane: int, score: float, may_fall: bool, limit: int, tolerance: float, progress: Integers, history: Floats
) -> bool:
    """Record a lane's score, where higher is better, and apply the stopping rule. False if the step must be undone."""
    step = progress[STEPS, lane]
    gain = score - history[lane, step - 1] if step else np.inf
    kept = gain >= -NOISE or not (may_fall and step)
    history[lane, step] = score if kept else history[lane, step - 1]
    progress[STEPS, lane] += 1
    progress[STREAK, lane] = progress[STREAK, lane] + 1 if kept else 0
    if kept:
        # Gains are small on a plateau too, but there they grow, or level off.
        before = history[lane, step - 1] - history[lane, step - 2] if step > 1 else np.inf
        is_calm = tolerance > 0 and gain < tolerance and (gain < NOISE or gain < before < tolerance)
        progress[CALM, lane] = progress[CALM, lane] + 1 if is_calm else 0
    if progress[CALM, lane] >= CALM_STEPS:
        progress[STATUS, lane] = CONVERGED
    elif step == limit:
        progress[STATUS, lane] = LIMIT
    return kept


@inlined
def momentum(streak: int) -> float:
    return min(MOST_MOMENTUM, max(streak - 1, 0) / (streak + 0.5))


class Lockstep[Start, Result](ABC):
    def __init__(self, stopping: Stopping) -> None:
        self.progress, self.history = np.zeros((4, WIDTH), np.int64), np.empty((WIDTH, stopping.iterations + 1))
        self.rule = stopping.iterations, float(stopping.tolerance), self.progress, self.history

    @abstractmethod
    def load(self, lane: int, start: Start) -> None: ...

    @abstractmethod
    def evaluate(self) -> bool:
        """Score and `judge` every lane. True if a restart has ended."""

    @abstractmethod
    def unload(self, lane: int, history: Floats, converged: bool) -> Result: ...

    @abstractmethod
    def step(self) -> None:
        """Move every lane to its next parameters."""

    def run(self, starts: Sequence[Start]) -> list[Result]:
        """Fit every start. A lane takes the next one as soon as its own has ended."""
        results: dict[int, Result] = {}
        owners: dict[int, int] = {}
        waiting, free = iter(range(len(starts))), list(range(WIDTH))
        while len(results) < len(starts):
            for lane, index in zip(free, waiting, strict=False):
                owners[lane] = index
                self.progress[:, lane] = 0, 0, 0, RUNNING
                self.load(lane, starts[index])
            free = np.flatnonzero(self.progress[STATUS] > RUNNING).tolist() if self.evaluate() else []
            for lane in free:
                steps, _, _, status = self.progress[:, lane].tolist()
                results[owners[lane]] = self.unload(lane, self.history[lane, :steps].copy(), status == CONVERGED)
                self.progress[STATUS, lane] = IDLE
            self.step()
        return [results[index] for index in range(len(starts))]
