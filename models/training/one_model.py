"""Expected counts for one model at a time. The lanes hold its states, and stretches of the text run side by side.

A stretch needs the prior at the cut before it and the message at the cut after it. These are guessed, and the pass
checks each guess against what the neighbouring stretch found. Where a model forgets too slowly for that, the stretches
of a sequence take turns.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import kernel, sized_kernel
from models.simd.lanes import FLUSH_TO_ZERO, WIDTH, buffer, exponent, multiply_add, rescaling, rows, swap_float_mode
from models.simd.matrices import across, add_products, multiply
from models.training.steps import HEADROOM, Batch, backward, flush, log2
from models.training.stretches import ABREAST, FIRST, LEFT, LENGTH, RIGHT, WEIGHT, Schedule, Stretches

FORWARD, BACKWARD, MOVES = range(3)  # how far a pass goes: the last also counts the transitions
SLOTS = 32  # whole vectors of any width, with a number for each stretch of a group
NUMBERS = (0,) * (SLOTS // WIDTH)  # the shape of such a row

MARGINS = (32, 256)  # the first efforts at a guess: so many symbols on each side of a cut, from a uniform start
LAST_ITERATION, IN_TURN = len(MARGINS), len(MARGINS) + 1  # the further efforts
ROUNDS = 4  # passes, each from the findings of the one before, until it is cheaper to take turns
RETRY = 32  # iterations after which a run tries a smaller effort again
AGREEMENT = 1e-5  # relative, in each state. It is the error of a few counts among a stretch's hundreds
NEGLIGIBLE = 2.0**-60  # of a message, whose mean under the prior is 1


def _side_by_side(
    shape: tuple[int, ...], size: int, codes: Integers, model: Floats, work: Floats, factors: Floats, recent: Floats,
    counts: Floats, table: Integers, groups: Integers, stage: int, guesses: Floats, findings: Floats,
) -> float:  # fmt: skip
    """Returns the log2-likelihood. Cut k has its prior in row 2k of `guesses` and `findings`, and then its message."""
    mode = swap_float_mode(FLUSH_TO_ZERO)
    transition, emission = rows(model, shape, 1), rows(model, shape, 1 + size)
    transposed = rows(model, shape, len(recent))
    started, moved, emitted = rows(recent, shape, 0), rows(recent, shape, 1), rows(recent, shape, 1 + size)
    priors, betas, messages = rows(work, shape, 0), rows(work, shape, ABREAST), rows(work, shape, 2 * ABREAST)
    given, found = rows(guesses, shape, 0), rows(findings, shape, 0)
    masses, shifts, scales = factors[0], factors[1], factors[2:]
    all_masses, all_shifts, all_scales = rows(masses, NUMBERS, 0), rows(shifts, NUMBERS, 0), rows(scales, NUMBERS, 0)
    score, unflushed, flush_after = 0.0, 0, 4096 + 16 * len(recent)
    for group in range(len(groups) - 1):
        stretches = table[groups[group] : groups[group + 1]]
        live, steps, at = len(stretches), stretches[0, LENGTH], 3 * ABREAST
        for s in range(live):
            priors[s] = given[2 * stretches[s, LEFT]]
        all_scales[0], all_shifts[0] = 1, 0
        for t in range(steps):
            while stretches[live - 1, LENGTH] <= t:
                live -= 1
            alphas, all_masses[0] = rows(work, shape, at), 1
            for s in range(live):
                alphas[s] = alpha = priors[s] * (emission[codes[np.uint64(stretches[s, FIRST] + t)]] * scales[t, s])
                masses[s] = across(alpha)
            multiply(priors, alphas, transition, live, size)
            all_scales[t + 1], all_shifts[0] = rescaling(all_masses[0]), all_shifts[0] + exponent(all_masses[0])
            at += live

        for s in range(len(stretches)):
            right, prior = stretches[s, RIGHT], priors[s] * scales[stretches[s, LENGTH], s]
            masses[s] = across(prior) / across(given[2 * stretches[s, LEFT]])
            message = given[2 * right + 1]
            messages[s] = message * (HEADROOM * stretches[s, WEIGHT] / across(priors[s] * message))
            if right:
                found[2 * right] = prior
        all_masses[0] = log2(all_masses[0])
        for s in range(len(stretches)):
            score += stretches[s, WEIGHT] * (np.float64(shifts[s]) + masses[s])
        if stage == FORWARD:
            continue

        live = 0
        for back in range(steps):
            t, ending = steps - 1 - back, live
            while live < len(stretches) and stretches[live, LENGTH] > t:
                live += 1
            at -= live
            alphas = rows(work, shape, at)
            multiply(betas, messages, transposed, live, size)
            if stage == MOVES:
                for s in range(ending, live):
                    if not stretches[s, RIGHT]:  # no transition leaves the last symbol
                        messages[s] = 0
                add_products(moved, alphas, messages, live, size)
            for s in range(live):
                symbol = codes[np.uint64(stretches[s, FIRST] + t)]
                likelihood = emission[symbol] * scales[np.uint64(t), s]
                messages[s] = backward(betas[s], alphas[s], likelihood, emitted, symbol)
            unflushed += live
            if unflushed > flush_after:
                flush(recent, counts)
                unflushed = 0
        for s in range(live):
            if stretches[s, LEFT]:
                found[2 * stretches[s, LEFT] + 1] = messages[s]
            else:
                started[0] = multiply_add(given[0], messages[s], started[0])
    if stage != FORWARD:
        flush(recent, counts)
    swap_float_mode(mode)
    return score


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
        self.stretches, self.size, self.vectors = stretches, size, -(-size // WIDTH)
        height = 1 + size + symbols + 1
        self.model, self.counts = self._rows(height + size), self._rows(height, np.float64)  # A's transpose comes last
        self.uniform = self._rows(2 * stretches.cuts + 2)
        self.uniform[:, :size] = 1
        work = self._rows(3 * ABREAST + min(ABREAST * stretches.longest, len(stretches.codes)))
        factors = buffer(stretches.longest + 3, len(NUMBERS)).reshape(-1, SLOTS)
        self.kernel = sized_kernel(_side_by_side, self.vectors)
        self.fixed = size, stretches.codes, self.model, work, factors, self._rows(height)

    def _rows(self, count: int, dtype: type = np.float32) -> Floats:
        return buffer(count, self.vectors, dtype=dtype).reshape(count, -1)

    def __call__(self, batch: Batch) -> None:
        size = self.size
        for lane, notes in batch.runs.items():
            self.model[:-size, :size] = batch.parameters[..., lane]
            self.model[-size:, :size] = self.model[1 : 1 + size, :size].T
            if self not in notes:
                notes[self] = _Cuts(self._rows(len(self.uniform)), self._rows(len(self.uniform)))
            batch.log_prob[lane] += self._joined(notes[self], MOVES if batch.counts_moves else BACKWARD)
            batch.counts[..., lane] += self.counts[:, :size]

    def _joined(self, cuts: _Cuts, stage: int) -> float:
        """A pass whose stretches agree at every cut, for the least effort that has been enough of late."""
        cuts.iterations += 1
        if cuts.effort and cuts.iterations % RETRY == 0:
            cuts.effort -= 1
        if self.stretches.cuts and cuts.effort < LAST_ITERATION:
            before, after = self.stretches.margins(MARGINS[cuts.effort])
            self.kernel(*self.fixed, self.counts, *before, FORWARD, self.uniform, cuts.guesses)
            self.kernel(*self.fixed, self.counts, *after, BACKWARD, self.uniform, cuts.guesses)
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

    def _counted(self, schedule: Schedule, stage: int, guesses: Floats, findings: Floats) -> float:
        guesses[0], guesses[1], self.counts[:] = self.model[0], self.uniform[0], 0
        return self.kernel(*self.fixed, self.counts, *schedule, stage, guesses, findings)
