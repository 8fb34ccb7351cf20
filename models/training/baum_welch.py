"""Baum-Welch with one restart in each lane."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.compiling import kernel
from models.corpus import Corpus
from models.fits import Fit, Stopping
from models.hmm import FLOOR, Hmm
from models.simd.lanes import WIDTH, buffer
from models.structure import FREE, Structure
from models.training.expectation import expectation
from models.training.lockstep import RUNNING, STATUS, STEPS, STREAK, Lockstep, judge, momentum
from models.training.steps import LaneBatch, cleared
from models.training.update import Update


def _judge_lanes(
    log_prob: Floats, symbols: int, plain: bool, powers: Floats, kept: Floats,
    limit: int, tolerance: float, progress: Integers, history: Floats,
) -> bool:  # fmt: skip
    ended = False
    for lane in range(WIDTH):
        is_kept = False
        if progress[STATUS, lane] == RUNNING:
            had_momentum = powers[lane] > 0
            is_kept = judge(lane, log_prob[lane] / symbols, had_momentum, limit, tolerance, progress, history)
            ended |= progress[STATUS, lane] != RUNNING
        is_last = progress[STEPS, lane] == limit  # a plain update cannot fall, so the run ends on its best model
        powers[lane] = momentum(progress[STREAK, lane]) if is_kept and not (plain or is_last) else 0
        kept[lane], log_prob[lane] = is_kept, 0
    return ended


def _stacked(start: Floats, transition: Floats, emission: Floats) -> Floats:
    """The three as one lane of a `LaneBatch`."""
    return np.vstack([start, transition, emission.T, np.ones(len(start))])


class _BaumWelch(Lockstep[Hmm, Fit]):
    def __init__(self, corpus: Corpus, example: Hmm, stopping: Stopping, structure: Structure, few: bool) -> None:
        super().__init__(stopping)
        self.fixed = fixed = _stacked(structure.start, structure.transition, structure.emission)
        self.size, self.factors, self.starts_after_space = example.size, corpus.factors, corpus.space_state is not None
        self.expect, self.update = (
            expectation(corpus, structure, few),
            Update(fixed, self.factors, self.starts_after_space),
        )
        counts, log_prob = buffer(*fixed.shape, dtype=np.float64), buffer(dtype=np.float64)
        counts_moves = bool(self.update.free[1 : 1 + self.size].any())
        self.batch = LaneBatch(buffer(*fixed.shape), counts, log_prob, {}, counts_moves)
        self.judging = log_prob, corpus.observed or 1, stopping.plain, self.update.power, self.update.kept, *self.rule
        self._put(slice(None), example)  # idle lanes compute something harmless

    def _put(self, lanes: slice, model: Hmm) -> None:
        emission = model.emission if self.factors.is_plain else self.factors.conditional(model.emission)
        given = _stacked(model.start, model.transition, emission)
        free = np.where(self.update.free & (given > 0), np.maximum(given, FLOOR), 0)
        self.update.plain[..., lanes] = free[..., None]
        self.batch.parameters[..., lanes] = np.where(self.update.free, free, self.fixed)[..., None]

    def load(self, lane: int, start: Hmm) -> None:
        self._put(slice(lane, lane + 1), start)
        self.batch.runs[lane] = {}

    def evaluate(self) -> bool:
        self.expect(self.batch)
        ended = kernel(_judge_lanes)(*self.judging)
        if ended and not self.batch.counts_moves:
            self._count_last_moves()
        return ended

    def _count_last_moves(self) -> None:
        """A fixed A is never updated, but a model that has ended needs to know how often each state is left."""
        ended = {lane: notes for lane, notes in self.batch.runs.items() if self.progress[STATUS, lane] != RUNNING}
        again = cleared(self.batch)._replace(runs=ended, counts_moves=True)
        self.expect(again)
        self.batch.counts[..., list(ended)] = again.counts[..., list(ended)]

    def step(self) -> None:
        self.update(self.batch)

    def unload(self, lane: int, history: Floats, converged: bool) -> Fit:
        del self.batch.runs[lane]
        size, counts = self.size, self.batch.counts[..., lane]
        parameters = self.update.exact(self.batch.parameters[..., lane])
        start, transition, emission = parameters[0], parameters[1 : 1 + size], parameters[1 + size : -1].T
        if not self.factors.is_plain:
            emission = self.factors.weighted(emission, counts[1 + size : -1].T)
        emitted = counts[1 + size : -1 if self.factors.of_tokens is None else None]  # and unobserved factors
        shares, leaving = emitted.sum(axis=0), (counts[1 : 1 + size] * transition).sum(axis=1)
        if self.starts_after_space:
            leaving[-1] += counts[0].sum()
        return Fit(Hmm(start, transition, emission, normalised(shares), normalised(leaving)), history, converged)


class _InRotation(_BaumWelch):
    """The same number of iterations on each sample, so all lanes begin, move on and end together."""

    def __init__(
        self, samples: Sequence[Corpus], stay: int, lift: Floats, example: Hmm, structure: Structure, few: bool
    ):
        super().__init__(samples[0], example, Stopping(stay * len(samples), tolerance=0), structure, few)
        self.samples, self.stay, self.lift, self.structure, self.few = samples, stay, lift[..., None], structure, few

    def evaluate(self) -> bool:
        number, stayed = divmod(int(self.progress[STEPS, 0]), self.stay)
        if not stayed and number < len(self.samples):
            self.expect = expectation(self.samples[number], self.structure, self.few)
            self.update.plain += self.lift * (self.update.plain > 0)
            self.batch.parameters[:] = self.update.plain + self.update.values[..., None]
            self.update.power[:] = self.progress[STREAK] = 0
            self.batch.runs.update({lane: {} for lane in self.batch.runs})
        return super().evaluate()


def in_rotation(
    samples: Sequence[Corpus], starts: Sequence[Hmm], stay: int, lift: Sequence[Floats], structure: Structure, few: bool
) -> list[Hmm]:
    """The starts after `stay` iterations on each sample in turn. Before each, `lift` is added to their free entries."""
    return [fit.model for fit in _InRotation(samples, stay, _stacked(*lift), starts[0], structure, few).run(starts)]


def baum_welch(
    corpus: Corpus, starts: Sequence[Hmm], stopping: Stopping, structure: Structure | None = None, few: bool = False
) -> list[Fit]:
    """Fit every start, all of one size. The history is the mean log2 probability of a symbol, less any penalty.

    A start's zeros stay, as do the fixed entries of `structure`, which each start must have already.
    `few` marks a kind of job that has up to about three starts, which are then quicker one at a time. That rounds
    differently, so it must not follow from how starts happen to be batched.
    """
    start, transition, emission = (np.full(part.shape, FREE) for part in starts[0].parameters)
    return _BaumWelch(corpus, starts[0], stopping, structure or Structure(start, transition, emission), few).run(starts)


def log_probs(corpus: Corpus, models: Sequence[Hmm]) -> list[float]:
    return [float(fit.history[0]) for fit in baum_welch(corpus, models, Stopping(iterations=0))]
