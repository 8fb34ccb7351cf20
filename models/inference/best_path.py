"""The likeliest path of states, in memory that hardly grows with the text.

The sums are hmmlearn's, term for term, so that rounding breaks near ties as it does there.
"""

from typing import Any

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import inlined
from models.hmm import Hmm
from models.inference import wide_range
from models.inference.operands import Operands, Pieces
from models.simd.lanes import filled, maximum
from models.simd.quads import QUAD, number, quads, reaching, scratch

SPAN = 2048  # the symbols whose rows are held at once
MARGIN = 64  # how far beyond a span to look before guessing where its path ends
STRANDS = 4  # parts of a span that are traced side by side, since each step must wait for the last
LAST_LANE = np.array([-(1 << 30), *(bits.bit_length() - 1 for bits in range(1, 1 << QUAD))])
unsigned = np.uint64  # such an index needs no check of whether it counts from the end


@inlined
def _best_step(row: Any, columns: Any, length: int) -> Any:
    """One quad of max_i row[i] + matrix[i, j], where `columns` points into the matrix's first row."""
    best = filled(row, -np.inf)
    for block in range(length):
        i = QUAD * block
        a = maximum(columns[i * length] + number(row, i), columns[(i + 1) * length] + number(row, i + 1))
        b = maximum(columns[(i + 2) * length] + number(row, i + 2), columns[(i + 3) * length] + number(row, i + 3))
        best = maximum(maximum(a, b), best) if block else maximum(a, b)
    return best


@inlined
def _origin(row: Any, transposed: Any, state: int, length: int) -> int:
    """The last of the states from which `state` is best reached. `row` holds the bests, and then the next priors."""
    reached, origin = number(row + length, state), 0
    for j in range(length):
        origin = max(origin, QUAD * j + LAST_LANE[reaching(row[j] + transposed[state * length + j], reached)])
    return origin


@inlined
def _trace(rows: Any, transposed: Any, path: Integers, length: int) -> None:
    """Fill `path` back from its last state. Each strand starts from a guess, and is mended until it meets the truth."""
    strand = (len(path) - 1) // STRANDS
    for index in range(1, STRANDS + 1):
        path[index * strand] = path[-1]
    for step in range(strand):
        for index in range(1, STRANDS + 1):
            t = index * strand - 1 - step
            path[unsigned(t)] = _origin(rows + t * 2 * length, transposed, path[unsigned(t + 1)], length)
    t = len(path) - 2
    while t >= 0:
        origin = _origin(rows + t * 2 * length, transposed, path[t + 1], length)
        if t < STRANDS * strand and origin == path[t]:
            t -= t % strand
        else:
            path[t] = origin
        t -= 1


def _viterbi(
    length: int, start: Floats, transition: Floats, transposed: Floats, likelihoods: Floats,
    codes: Integers, bounds: Integers, span: int, held: Floats, checkpoints: Floats, guesses: Integers, path: Integers,
) -> bool:  # fmt: skip
    """Fill `path`, from logarithms. False if there is none.

    On the way out, each span is traced from a guess of the state that follows it. On the way back, those whose guess
    was wrong are redone from their checkpoints.
    """
    prior, best, rows = scratch(length), scratch(length), quads(held)
    for sequence in range(len(bounds) - 1):
        end = bounds[sequence + 1]
        spans = (end - bounds[sequence] + span - 1) // span
        for j in range(length):
            quads(checkpoints)[j] = quads(start)[j]
        for visit in range(2 * spans - 1):
            index, is_back = min(visit, 2 * spans - 2 - visit), visit >= spans
            first = bounds[sequence] + index * span
            if is_back and path[first + span] == guesses[index]:
                continue
            steps = span + 1 if is_back else min(span + MARGIN, end - first)
            for j in range(length):
                prior[j] = quads(checkpoints)[index * length + j]
            for t in range(steps):
                row, likelihood = rows + t * 2 * length, quads(likelihoods) + codes[unsigned(first + t)] * length
                for j in range(length):
                    row[j] = best[j] = prior[j] + likelihood[j]
                for j in range(length):
                    prior[j] = row[length + j] = _best_step(best, quads(transition) + j, length)
            if not is_back:
                top = -np.inf
                for i in range(QUAD * length):
                    if held[2 * steps - 2, i] > top:
                        top, path[first + steps - 1] = held[2 * steps - 2, i], i
                if top == -np.inf:
                    return False
            _trace(rows, quads(transposed), path[first : first + steps], length)
            if steps > span:
                guesses[index] = path[first + span]
                for j in range(length):
                    quads(checkpoints)[(index + 1) * length + j] = rows[(2 * span - 1) * length + j]
    return True


def viterbi(model: Hmm, codes: Integers, bounds: Integers) -> Integers:
    """The likeliest path of states. Ties are broken as hmmlearn breaks them."""
    with np.errstate(divide="ignore"):
        logs = Operands.of(model, np.log)
    spans, path = len(codes) // SPAN + 1, np.zeros(len(codes), np.int16)
    room = logs.rows(2 * min(len(codes), SPAN + MARGIN)), logs.rows(spans), np.empty(spans, np.int16)
    if not logs.bound(_viterbi)(codes, bounds, SPAN, *room, path):
        wide_range.log_probs(model, Pieces.whole(codes, bounds))  # raises the error that says where
    return path
