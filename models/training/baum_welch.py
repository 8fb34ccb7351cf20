"""Baum-Welch with one restart in each lane: the update, and its momentum."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.compiling import kernel
from models.corpus import Corpus
from models.fits import Fit, Stopping
from models.hmm import FLOOR, Hmm
from models.simd.lanes import ONE, WIDTH, buffer, maximum, rows, where
from models.training.expectation import expectation
from models.training.lockstep import RUNNING, STATUS, STEPS, STREAK, Lockstep, judge, momentum

REVIVAL = 1e-2  # with momentum, an entry near zero that is growing is lifted to about this part of an even share
POWER, KEPT = range(2)  # the first rows of `scratch`


def _judge_lanes(
    log_prob: Floats, symbols: int, plain: bool, scratch: Floats,
    limit: int, tolerance: float, progress: Integers, history: Floats,
) -> bool:  # fmt: skip
    ended = False
    for lane in range(WIDTH):
        kept = False
        if progress[STATUS, lane] == RUNNING:
            had_momentum = scratch[POWER, lane] > 0
            kept = judge(lane, log_prob[lane] / symbols, had_momentum, limit, tolerance, progress, history)
            ended |= progress[STATUS, lane] != RUNNING
        is_last = progress[STEPS, lane] == limit  # a plain update cannot fall, so the run ends on its best model
        scratch[POWER, lane] = momentum(progress[STREAK, lane]) if kept and not (plain or is_last) else 0
        scratch[KEPT, lane], log_prob[lane] = kept, 0
    return ended


def _maximise(parameters: Floats, updated: Floats, expected: Floats, scratch: Floats, starts_after_space: bool) -> None:
    """Turn the expected counts into the next parameters, and clear them. `updated` holds the last plain update."""
    model, updates, counts = rows(parameters, ONE, 0), rows(updated, ONE, 0), rows(expected, ONE, 0)
    size, settings = parameters.shape[1], rows(scratch, ONE, 0)
    power, kept, inverses, sums = settings[POWER], settings[KEPT], rows(scratch, ONE, 2), rows(scratch, ONE, 2 + size)
    for at in range(size, size + size * size):
        counts[at] *= model[at]
    for j in range(size if starts_after_space else 0):
        counts[j] = counts[size * size + j] = counts[j] + counts[size * size + j]

    # The start and each row of A are one distribution each. B is `size` of them, interleaved.
    for row in range(size + 2):
        outcomes, width = (size, 1) if row <= size else (len(parameters) - size - 1, size)
        first, last = row * size, row * size + outcomes * width
        for d in range(width):
            inverses[d] = sums[d] = 0
        for at in range(first, last, width):
            for d in range(width):
                inverses[d] += counts[at + d]
        for d in range(width):  # a state that was never visited keeps its rows, and a lane that fell goes back
            inverses[d] = where(inverses[d] * kept, 1 / inverses[d], 0)
        for at in range(first, last, width):
            for d in range(width):
                old, current = updates[at + d], model[at + d]
                new = where(inverses[d], maximum(counts[at + d] * inverses[d], FLOOR), old)
                # The Padé form of new · (new / old) ** power: it needs no logarithm, and it is bounded.
                ahead = new * ((1 + power) * new + (1 - power) * old) / ((1 - power) * new + (1 + power) * old)
                lifted = power * (REVIVAL / outcomes) * (new - current) / (new + current)
                updates[at + d] = where(old, new, 0)
                counts[at + d] = where(old, maximum(maximum(ahead, lifted), FLOOR), 0)
                sums[d] += counts[at + d]
        for d in range(width):
            sums[d] = 1 / maximum(sums[d], FLOOR)
        for at in range(first, last, width):
            for d in range(width):
                model[at + d], counts[at + d] = counts[at + d] * sums[d], 0


class _BaumWelch(Lockstep[Hmm, Fit]):
    def __init__(self, corpus: Corpus, starts: Sequence[Hmm], stopping: Stopping) -> None:
        super().__init__(stopping)
        self.corpus, self.plain, self.size = corpus, stopping.plain, starts[0].size
        self.expect = expectation(corpus, starts)
        shape = 1 + self.size + len(corpus.alphabet), self.size
        self.model, self.updates, self.counts = buffer(*shape), buffer(*shape), buffer(*shape, dtype=np.float64)
        self.log_prob, self.scratch = buffer(dtype=np.float64), buffer(2 + 2 * self.size, dtype=np.float64)
        self.model[:] = self.updates[:] = _packed(starts[0])[..., None]  # idle lanes compute something harmless

    def load(self, lane: int, start: Hmm) -> None:
        self.model[..., lane] = self.updates[..., lane] = _packed(start)

    def evaluate(self) -> bool:
        self.expect(self.model, self.counts, self.log_prob)
        return kernel(_judge_lanes)(self.log_prob, len(self.corpus), self.plain, self.scratch, *self.rule)

    def step(self) -> None:
        kernel(_maximise)(self.model, self.updates, self.counts, self.scratch, self.corpus.space_state is not None)

    def unload(self, lane: int, history: Floats, converged: bool) -> Fit:
        parameters, counts, size = self.model[..., lane].astype(np.float64), self.counts[..., lane], self.size
        start, transition, emission = parameters[0], parameters[1 : 1 + size], parameters[1 + size :].T
        leaving = (counts[1 : 1 + size] * transition).sum(axis=1)
        if self.corpus.space_state is not None:
            leaving[-1] += counts[0].sum()  # a sequence starts after a space
        shares = counts[1 + size :].sum(axis=0)
        return Fit(Hmm(*map(normalised, (start, transition, emission, shares, leaving))), history, converged)


def _packed(model: Hmm) -> Floats:
    parameters = np.vstack([model.start, model.transition, model.emission.T])
    return np.where(parameters > 0, np.maximum(parameters, FLOOR), 0)


def baum_welch(corpus: Corpus, starts: Sequence[Hmm], stopping: Stopping) -> list[Fit]:
    """Fit every start, all of one size. The history is the mean log2 probability per symbol."""
    return _BaumWelch(corpus, starts, stopping).run(starts)


def log_probs(corpus: Corpus, models: Sequence[Hmm]) -> list[float]:
    return [float(fit.history[0]) for fit in baum_welch(corpus, models, Stopping(iterations=0))]
