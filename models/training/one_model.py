"""Expected counts for one model at a time, joined from stretches of the text that run side by side.

A stretch needs the prior at the cut before it and the message at the cut after it. These are guessed, and each guess is
checked against what the neighbouring stretch then found. Where a model forgets too slowly for that, the stretches of a
sequence take turns.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.compiling import kernel
from models.simd.matrices import padded
from models.training.side_by_side import BACKWARD, FORWARD, MOVES, side_by_side
from models.training.steps import LaneBatch
from models.training.stretches import Grouping, Stretches

MARGINS = (32, 256)  # the first efforts at a guess: so many symbols on each side of a cut, from a uniform start
LAST_ITERATION, IN_TURN = len(MARGINS), len(MARGINS) + 1  # the further efforts
ROUNDS = 4  # passes, each from the findings of the one before, until it is cheaper to take turns
RETRY = 32  # iterations after which a run tries a smaller effort again
AGREEMENT = 1e-5  # relative, in each state. It is the error of a few counts among a stretch's hundreds
NEGLIGIBLE = 2.0**-60  # of a message, whose mean under the prior is 1


def _agree(guesses: Floats, findings: Floats, size: int) -> bool:
    """Whether each guess was, up to a factor, what its neighbour then found."""
    for row in range(2, len(guesses)):
        is_message, guessed, found = row % 2, 0.0, 0.0
        for i in range(size):
            weight = findings[row - 1, i] if is_message else 1.0
            guessed, found = guessed + weight * guesses[row, i], found + weight * findings[row, i]
        for i in range(size):
            true = findings[row, i] / found
            if not abs(guesses[row, i] / guessed - true) <= AGREEMENT * true + NEGLIGIBLE * is_message:
                return False
    return True


@dataclass
class _Cuts:
    """What a run carries from one iteration to the next."""

    guesses: Floats
    findings: Floats
    effort: int = 0
    iterations: int = 0


class OneAtATime:
    """An `Expectation` whose time goes with the number of busy lanes."""

    def __init__(self, stretches: Stretches, symbols: int, size: int) -> None:
        self.stretches, self.size, height = stretches, size, 1 + size + symbols + 1
        self.model, self.counts = padded(height + size, size), padded(height, size, np.float64)
        self.run = side_by_side(stretches, size, self.model, self.counts)
        self.uniform = padded(2 * stretches.cuts + 2, size)
        self.uniform[:, :size] = 1

    def __call__(self, batch: LaneBatch) -> None:
        size = self.size
        for lane, notes in batch.runs.items():
            self.model[:-size, :size] = batch.parameters[..., lane]
            self.model[-size:, :size] = self.model[1 : 1 + size, :size].T
            if self not in notes:
                notes[self] = _Cuts(padded(len(self.uniform), size), padded(len(self.uniform), size))
            batch.log_prob[lane] += self._joined(notes[self], MOVES if batch.counts_moves else BACKWARD)
            batch.counts[..., lane] += self.counts[:, :size]

    def _joined(self, cuts: _Cuts, stage: int) -> float:
        """A pass whose stretches agree at every cut, for the least effort that has been enough of late."""
        cuts.iterations += 1
        if cuts.effort and cuts.iterations % RETRY == 0:
            cuts.effort -= 1
        if self.stretches.cuts and cuts.effort < LAST_ITERATION:
            before, after = self.stretches.margins(MARGINS[cuts.effort])
            self.run(*before, FORWARD, self.uniform, cuts.guesses)
            self.run(*after, BACKWARD, self.uniform, cuts.guesses)
        for attempt in range(ROUNDS if cuts.effort < IN_TURN else 0):
            score = self._counted(self.stretches.at_once, stage, cuts.guesses, cuts.findings)
            agreed = not self.stretches.cuts or kernel(_agree)(cuts.guesses, cuts.findings, self.size)
            cuts.guesses, cuts.findings = cuts.findings, cuts.guesses
            if agreed:
                return score
            if attempt == 0:
                cuts.effort = min(cuts.effort + 1, LAST_ITERATION)
        cuts.effort = IN_TURN
        forwards, backwards = self.stretches.in_turn
        self._counted(forwards, FORWARD, cuts.guesses, cuts.guesses)
        return self._counted(backwards, stage, cuts.guesses, cuts.guesses)

    def _counted(self, grouping: Grouping, stage: int, guesses: Floats, findings: Floats) -> float:
        guesses[0], guesses[1], self.counts[:] = self.model[0], self.uniform[0], 0
        return self.run(*grouping, stage, guesses, findings)
