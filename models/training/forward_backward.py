"""Expected counts for one model in each lane, along sequences or over a trie of words."""

from typing import Any

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import sized_kernel
from models.simd.lanes import (
    FLUSH_TO_ZERO,
    ONE,
    buffer,
    exponent,
    filled,
    multiply_add,
    rescaling,
    rows,
    swap_float_mode,
    total,
)
from models.simd.matrices import AHEAD, CACHED, prefetch
from models.simd.tiles import add_outer
from models.training.steps import BLOCK, HEADROOM, Expectation, LaneBatch, Sequences, backward, flush, forward, log2
from models.training.trie import Trie

SPAN = 128  # steps between checkpoints
USUAL_SIZES = range(2, 11)


def _along_sequences(
    shape: tuple[int, ...], matrices: tuple[int, ...], codes: Integers, bounds: Integers, choices: Integers,
    work: Floats, factors: Floats, recent: Floats, model: Floats, counts: Floats, log_prob: Floats, counts_moves: bool,
) -> None:  # fmt: skip
    """Go forward keeping only checkpoints, then redo each span on the way back, so that the work stays in cache.

    The model has len(matrices) transition matrices. If those are several, `choices` has the one for each step.
    """
    mode = swap_float_mode(FLUSH_TO_ZERO)
    size, moves, varies = len(shape), len(matrices) * len(shape), len(matrices) > 1
    start, transition, emission = rows(model, shape, 0), rows(model, shape, 1), rows(model, shape, 1 + moves)
    started, moved, emitted = rows(recent, shape, 0), rows(recent, shape, 1), rows(recent, shape, 1 + moves)
    messages, alphas, checkpoints = rows(work, shape, 0), rows(work, shape, BLOCK), rows(work, shape, BLOCK + SPAN)
    scales, score = rows(factors, ONE, 0), rows(log_prob, ONE, 0)
    unflushed, flush_after, is_large = 0, 4096 + 16 * len(model), model.size > CACHED
    for sequence in range(len(bounds) - 1):
        spans = (bounds[sequence + 1] - bounds[sequence] + SPAN - 1) // SPAN
        checkpoints[0] = start[0]
        message = filled(messages, 1)
        for visit in range(2 * spans - 1):
            index = min(visit, 2 * spans - 2 - visit)
            first = bounds[sequence] + index * SPAN
            symbols = codes[first : min(first + SPAN, bounds[sequence + 1])]

            prior, scale, shift = checkpoints[index], filled(scales, 1), filled(scales, 0)
            for t in range(len(symbols)):
                if is_large:
                    prefetch(emission, symbols[min(t + AHEAD, len(symbols) - 1)])
                    if visit >= spans - 1:
                        prefetch(emitted, symbols[t])
                scales[t], own = scale, choices[first + t] * size if varies else 0
                alphas[t], prior, mass = forward(prior, emission[symbols[t]] * scale, transition + own)
                scale, shift = rescaling(mass), shift + exponent(mass)
            if visit < spans:
                score[0] += shift
            if visit < spans - 1:
                checkpoints[index + 1] = prior * scale
                continue
            if visit == spans - 1:
                score[0] += log2(total(prior) * scale)

            message = message * (HEADROOM / total(prior * message))  # also stops rounding errors from building up
            for block in range((len(symbols) - 1) // BLOCK * BLOCK, -1, -BLOCK):
                steps = min(BLOCK, len(symbols) - block)
                for back in range(steps):
                    t = block + steps - 1 - back
                    messages[t - block], own = message, choices[first + t] * size if varies else 0
                    if varies and first + t + 1 < bounds[sequence + 1]:
                        add_outer(moved + own, alphas + t, messages + (t - block), 1)
                    likelihood = emission[symbols[t]] * scales[t]
                    message = backward((transition + own) @ message, alphas[t], likelihood, emitted, symbols[t])
                closes = first + block + steps == bounds[sequence + 1]  # no transition leaves the last symbol
                if counts_moves and not varies:
                    add_outer(moved, rows(work, shape, BLOCK + block), messages, steps - closes)
                unflushed += steps
                if unflushed > flush_after:
                    flush(recent, counts)
                    unflushed = 0
        started[0] = multiply_add(start[0], message, started[0])
    flush(recent, counts)
    swap_float_mode(mode)


def _over_trie(
    shape: tuple[int, ...], codes: Integers, words: Integers, path: Integers,
    work: Floats, factors: Floats, recent: Floats, model: Floats, counts: Floats, log_prob: Floats, counts_moves: bool,
) -> None:  # fmt: skip
    """Walk depth first: a forward step on entering a node, and a backward step on leaving it."""
    mode = swap_float_mode(FLUSH_TO_ZERO)
    size, deepest = len(shape), len(path)
    start, transition, emission = rows(model, shape, 0), rows(model, shape, 1), rows(model, shape, 1 + size)
    started, moved, emitted = rows(recent, shape, 0), rows(recent, shape, 1), rows(recent, shape, 1 + size)
    priors, alphas, messages = rows(work, shape, 0), rows(work, shape, deepest), rows(work, shape, 2 * deepest)
    lefts, rights = rows(work, shape, 3 * deepest), rows(work, shape, 4 * deepest + BLOCK)
    scales, shifts, score = rows(factors, ONE, 0), rows(factors, ONE, deepest), rows(log_prob, ONE, 0)
    priors[0], messages[0], scales[0], shifts[0] = start[0], 0, 1, 0
    at = depth = waiting = 0
    unflushed, flush_after = 0, 1024 + 4 * len(model)
    for word in range(len(words)):
        stem, kept, weight = words[word, 0], words[word, 1], words[word, 2]
        prior, scale, shift = priors[depth], scales[depth], shifts[depth]
        while depth < stem:
            path[depth] = codes[at]
            alphas[depth], prior, mass = forward(prior, emission[codes[at]] * scale, transition)
            scale, shift = rescaling(mass), shift + exponent(mass)
            at, depth = at + 1, depth + 1
            priors[depth], messages[depth], scales[depth], shifts[depth] = prior, 0, scale, shift

        likelihood = emission[codes[at]] * scale
        alpha = prior * likelihood
        mass = total(alpha)
        score[0] += (shift + log2(mass)) * weight
        message = messages[depth] + backward(HEADROOM * weight / mass, alpha, likelihood, emitted, codes[at])
        at += 1

        while depth > kept:
            depth -= 1
            lefts[waiting], rights[waiting] = alphas[depth], message
            likelihood = emission[path[depth]] * scales[depth]
            message = messages[depth] + backward(transition @ message, alphas[depth], likelihood, emitted, path[depth])
            waiting += 1
        messages[depth] = message
        if waiting >= BLOCK or word == len(words) - 1:
            if counts_moves:
                add_outer(moved, lefts, rights, waiting)
            waiting = 0
        unflushed += 1
        if unflushed > flush_after:
            flush(recent, counts)
            unflushed = 0
    started[0] = start[0] * messages[0]
    flush(recent, counts)
    swap_float_mode(mode)


def _bound(compiled: Any, *arguments: object) -> Expectation:
    def expect(batch: LaneBatch) -> None:
        compiled(*arguments, batch.parameters, batch.counts, batch.log_prob, batch.counts_moves)

    return expect


def along_sequences(
    sequences: Sequences, symbols: int, size: int, choices: Integers | None = None, matrices: int = 1
) -> Expectation:
    longest = int((sequences.bounds[1:] - sequences.bounds[:-1]).max())
    work = (
        buffer(BLOCK + SPAN + longest // SPAN + 1, size),
        buffer(SPAN),
        buffer(1 + matrices * size + symbols + 1, size),
    )
    compiled = sized_kernel(_along_sequences, size, USUAL_SIZES, matrices - 1)
    return _bound(compiled, (0,) * matrices, *sequences, np.empty(0, np.int32) if choices is None else choices, *work)


def over_trie(trie: Trie, symbols: int, size: int) -> Expectation:
    work, recent = buffer(5 * trie.depth + 2 * BLOCK, size), buffer(1 + size + symbols + 1, size)
    path = trie.codes[: trie.depth].copy()
    return _bound(
        sized_kernel(_over_trie, size, USUAL_SIZES), trie.codes, trie.words, path, work, buffer(2 * trie.depth), recent
    )
