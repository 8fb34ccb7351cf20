"""Strings drawn uniformly from those that hold none of some forbidden words.

An automaton tracks how much of a forbidden word has just been written. Each symbol is then drawn in proportion to the
number of ways in which the string can be finished after it, so nothing is ever rejected.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import kernel
from models.errors import SweepError

DEAD, START = 0, 1  # the states after a forbidden word and before any symbol
CELLS = 50_000_000  # the most moves that an automaton may have
PERIODS = 60  # divides a block's length, so that counts with a short period also repeat from block to block
ROUNDING = 1e-14


def sample(
    forbidden: Sequence[Sequence[str]], alphabet: Sequence[str], length: int, count: int, rng: np.random.Generator
) -> Integers:
    """`count` independent strings of `length` symbols, as rows of indices into `alphabet`."""
    moves = _automaton(_encoded(forbidden, alphabet), len(alphabet))
    block = PERIODS * (math.isqrt(length) // PERIODS + 1)
    ways = np.empty((min(block, length) + 1, len(moves)))  # ways[r, state]: endings r symbols longer than in row 0
    checkpoints = _checkpoints(moves, ways, length)
    strings, states = np.empty((count, length), np.int32), np.full(count, START, np.int32)
    held = len(checkpoints) - 1
    for shortest in reversed(range(0, length, block)):
        if shortest // block < held:
            held = shortest // block
            ways[0] = checkpoints[held]
            kernel(_count)(moves, ways)
        steps = min(block, length - shortest)
        if ways[steps, START] == 0:
            raise SweepError(
                f"every string of {length:,} symbols holds a forbidden word; "
                "forbid fewer words, lower --length or add symbols with --alphabet"
            )
        kernel(_walk, allocates=True)(moves, ways[:steps], states, strings, length - shortest - steps, rng)
    return strings


def _encoded(forbidden: Sequence[Sequence[str]], alphabet: Sequence[str]) -> list[list[int]]:
    codes = {symbol: code for code, symbol in enumerate(alphabet)}
    if not codes or len(codes) < len(alphabet):
        raise SweepError("the alphabet is empty or repeats a symbol; give each symbol once in --alphabet")
    if not all(map(len, forbidden)):
        raise SweepError("a forbidden word is empty; remove the stray comma from --forbid")
    for word in forbidden:
        for symbol in word:
            if symbol not in codes:
                raise SweepError(f"a forbidden word holds {symbol!r}, which the alphabet lacks; add it to --alphabet")
    return [[codes[symbol] for symbol in word] for word in forbidden]


def _automaton(words: list[list[int]], size: int) -> Integers:
    """moves[state, symbol], after Aho and Corasick: a state is the longest start of a word that was just written."""
    children: list[dict[int, int]] = [{}, {}]
    for word in words:
        state = START
        for code in word[:-1]:
            state = children[state].setdefault(code, len(children))
            if state == DEAD:
                break
            if state == len(children):
                children.append({})
        else:
            children[state][word[-1]] = DEAD
    if len(children) * size > CELLS:
        raise SweepError(f"the forbidden words' length times the alphabet's size is over {CELLS:,}; forbid fewer words")
    moves = np.full((len(children), size), DEAD, np.int32)
    moves[START] = START
    queue = deque([(START, START)])  # a state, and that of its word without the first symbol
    while queue:
        state, fallback = queue.popleft()
        moves[state] = moves[fallback]
        for code, child in children[state].items():
            if moves[state, code] != DEAD:
                if child != DEAD:
                    queue.append((child, int(moves[state, code])))
                moves[state, code] = child
    return moves


def _checkpoints(moves: Integers, ways: Floats, length: int) -> list[Floats]:
    """The first row of each block of `ways`, until they repeat. `ways` is left holding the last one's block."""
    checkpoints = [(np.arange(len(moves)) != DEAD).astype(float)]
    while True:
        ways[0] = checkpoints[-1]
        kernel(_count)(moves, ways)
        if len(checkpoints) * (len(ways) - 1) >= length or np.allclose(ways[-1], ways[0], rtol=ROUNDING, atol=0):
            return checkpoints
        checkpoints.append(ways[-1].copy())


def _count(moves: Integers, ways: Floats) -> None:
    """Fill each row from the one before, as shares of the count at START, which no other state exceeds."""
    for row in range(1, len(ways)):
        for state in range(len(moves)):
            total = 0.0
            for target in moves[state]:
                total += ways[row - 1, target]
            ways[row, state] = total
        scale = ways[row, START]
        if scale > 0:
            for state in range(len(moves)):
                ways[row, state] /= scale


def _walk(
    moves: Integers, ways: Floats, states: Integers, strings: Integers, column: int, rng: np.random.Generator
) -> None:
    """Extend every string from `column` by one symbol for each row of `ways`, last row first."""
    for string in range(len(strings)):
        state = states[string]
        for step in range(len(ways)):
            row = len(ways) - 1 - step
            total = 0.0
            for target in moves[state]:
                total += ways[row, target]
            draw, chosen = rng.random() * total, 0
            for symbol in range(moves.shape[1]):
                weight = ways[row, moves[state, symbol]]
                if weight > 0 and draw >= 0:
                    chosen = symbol
                draw -= weight
            strings[string, column + step] = chosen
            state = moves[state, chosen]
        states[string] = state
