"""Other data like a corpus: its symbols rearranged. Gaps and lengths always stay."""

from dataclasses import replace
from functools import partial

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.compiling import kernel
from models.corpus import Corpus

# Rounds of swaps: fewer on a long text, where every piece has others to swap with.
MOST_ROUNDS, FEWEST_ROUNDS, PLACES_IN_ALL_ROUNDS = 32, 4, 4_000_000
LONGEST_SWAP, RUNS_IN_A_SWAP = 32, 8  # in places, or in runs of one symbol where that is more
FEW_PATHS = 8  # a stretch of no more places has hardly another order with the same words
EXCHANGES = 8  # that are proposed for each place of a log without repeats


def _permute_within(rows: Integers, bounds: Integers, chances: Floats) -> None:
    """Fisher and Yates's shuffle of the rows between each two bounds."""
    for group in range(len(bounds) - 1):
        first = bounds[group]
        for here in range(first + 1, bounds[group + 1]):
            there = first + int(chances[here] * (here - first + 1))
            for at in range(rows.shape[1]):
                rows[here, at], rows[there, at] = rows[there, at], rows[here, at]


def _permuted_within(rows: Integers, bounds: Integers, rng: np.random.Generator) -> Integers:
    kernel(_permute_within, rows.itemsize)(rows, bounds, rng.random(len(rows)))
    return rows


def _narrow(corpus: Corpus) -> Integers:
    """The codes in as few bytes as also hold a sequence's end. A shuffle's time goes with the memory that it spans."""
    return corpus.codes.astype(np.min_scalar_type(corpus.gap + 1))


def _may_move(corpus: Corpus) -> Flags:
    """The observed places, less those of spaces that have a state of their own."""
    is_observed: Flags = corpus.codes != corpus.gap
    return is_observed if corpus.space_state is None else is_observed & corpus.is_letter()


def shuffled(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Each sequence's symbols in a random order."""
    may_move, codes = _may_move(corpus), _narrow(corpus)
    bounds = corpus.bounds - np.searchsorted(np.flatnonzero(~may_move), corpus.bounds)
    codes[may_move] = _permuted_within(codes[may_move].reshape(-1, 1), bounds, rng).ravel()
    return replace(corpus, codes=codes.astype(np.int32))


def has_repeats(corpus: Corpus) -> bool:
    """Whether any symbol follows itself. In a log of changes none does."""
    return bool((corpus.pairs.left == corpus.pairs.right).any())


def _exchange(codes: Integers, ones: Integers, others: Integers) -> None:
    """Each two places exchange their symbols, unless that makes a repeat."""
    for proposal in range(len(ones)):
        i, j = ones[proposal], others[proposal]
        a, b = codes[i], codes[j]
        codes[i], codes[j] = b, a
        if codes[i - 1] == b or codes[i + 1] == b or codes[j - 1] == a or codes[j + 1] == a:
            codes[i], codes[j] = a, b


def exchanged(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """A log without repeats in another order that has none, by steps that are as likely as those that undo them.

    Independent symbols with their repeats collapsed are as likely to come in either order, provided that the last of
    each sequence stays put, and those beside a gap. Half of the exchanges are of neighbours, as a cycle needs.
    """
    end = corpus.gap + 1
    codes = np.insert(corpus.codes, corpus.bounds, end)
    sequences = np.arange(corpus.sequences).repeat(np.diff(corpus.bounds))
    places = np.arange(len(corpus)) + sequences + 1
    may_move = _may_move(corpus) & (codes[places + 1] < corpus.gap) & (codes[places - 1] != corpus.gap)
    places, sequences = places[may_move], sequences[may_move]
    sizes = np.bincount(sequences)
    firsts = sizes.cumsum() - sizes
    for _ in range(EXCHANGES if len(places) else 0):
        ones = rng.integers(len(places), size=len(places))
        first, size = firsts[sequences[ones]], sizes[sequences[ones]]
        steps = np.where(rng.random(len(ones)) < 0.5, 1, rng.integers(size))
        kernel(_exchange)(codes, places[ones], places[first + (ones - first + steps) % size])
    return replace(corpus, codes=codes[codes != end])


def _number(hashes: Integers, slots: Integers, distinct: Integers, groups: Integers) -> None:
    """Number the hashes as they first occur. `slots` is a table of those numbers plus 1, of a power of two in size."""
    count = 0
    for at in range(len(hashes)):
        slot = (hashes[at] >> 31) & (len(slots) - 1)
        while slots[slot] and distinct[slots[slot] - 1] != hashes[at]:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            distinct[count] = hashes[at]
            count += 1
            slots[slot] = count
        groups[at] = slots[slot] - 1


def _count_out(groups: Integers, unused: Integers, members: Integers) -> None:
    for at in range(len(groups)):
        members[unused[groups[at]]] = at
        unused[groups[at]] += 1


def _grouped(hashes: Integers) -> tuple[Integers, Integers, Integers]:
    """Each hash's group of equal ones; the places of each group's members, in order; and the groups' bounds there."""
    groups, members = np.empty((2, len(hashes)), np.int32)
    kernel(_number)(hashes, np.zeros(2 << len(hashes).bit_length(), np.int32), np.empty_like(hashes), groups)
    bounds = np.append(0, np.bincount(groups).cumsum())
    kernel(_count_out)(groups, bounds.copy(), members)
    return groups, members, bounds


def _hash_settings(codes: Integers, first: int, order: int, gap: int, weights: Integers, hashes: Integers) -> None:
    """For each piece, a hash of its first `order` places, of those after it, and of where it has gaps and ends.

    A piece with a gap among the former gets a hash of its own, so that it stays.
    """
    length = len(weights) - order - 1
    for piece in range(len(hashes)):
        place, total, is_bound = first + piece * length, np.int64(0), np.bool_(False)
        for at in range(order):
            before, after = np.int64(codes[place + at]), np.int64(codes[place + length + at])
            total += before * weights[at] + after * weights[length + at]
            is_bound |= (before == gap) | (after == gap)
        for at in range(order, length):
            total += max(np.int64(codes[place + at]) - gap + 1, 0) * weights[at]
        hashes[piece] = total + is_bound * (piece + 1) * weights[-1]


def _swap_pieces(codes: Integers, gap: int, order: int, length: int, rng: np.random.Generator) -> None:
    """Pieces of this length change places, also between sequences.

    They must open with the same `order` symbols, be followed by the same, and have gaps and ends in the same places.
    """
    first = int(rng.integers(length))
    hashes = np.empty(max((len(codes) - first - order) // length, 0), np.int64)
    weights = rng.integers(2**63, size=length + order + 1)
    kernel(_hash_settings, codes.itemsize)(codes, first, order, gap, weights, hashes)
    pieces = codes[first:][: len(hashes) * length].view(f"V{length * codes.itemsize}")
    _, alike, bounds = _grouped(hashes)
    moved = _permuted_within(pieces[alike].view(codes.dtype).reshape(-1, length), bounds, rng)
    pieces[alike] = moved.ravel().view(pieces.dtype)


def _hash_contexts(codes: Integers, gap: int, weights: Integers, hashes: Integers) -> None:
    """For each place, a hash of the places that end with it, and of how many gaps and ends have gone by."""
    passed = 0
    for place in range(len(codes)):
        passed += codes[place] >= gap
        total = passed * weights[-1]
        for back in range(min(len(weights) - 1, place + 1)):
            total += np.int64(codes[place - back]) * weights[back]
        hashes[place] = total


def _walk(codes: Integers, exits: Integers, unused: Integers, symbols: Integers) -> None:
    """Leave each context by its next unused exit. `symbols` has the last of each context."""
    context = 0
    for place in range(1, len(codes)):
        unused[context] += 1
        context = exits[unused[context] - 1, 0]
        codes[place] = symbols[context]


def _reroute(codes: Integers, gap: int, order: int, rng: np.random.Generator) -> None:
    """Altschul and Erickson's shuffle of each observed stretch: another Euler path through its contexts.

    Each context keeps its last exit, so that no path is stranded, and takes its others in a random order.
    """
    hashes = np.empty(len(codes), np.int64)
    kernel(_hash_contexts, codes.itemsize)(codes, gap, rng.integers(2**63, size=order + 1), hashes)
    contexts, places, bounds = _grouped(hashes)
    exits, symbols = np.roll(contexts, -1)[places].reshape(-1, 1), codes[places[bounds[:-1]]]
    _permuted_within(exits, np.column_stack([bounds[:-1], bounds[1:] - 1]).ravel(), rng)
    kernel(_walk, codes.itemsize)(codes, exits, bounds, symbols)


def swapped(corpus: Corpus, rng: np.random.Generator, order: int) -> Corpus:
    """Other sequences with the very same words of `order` + 1 symbols, so as likely under any chain of that order.

    Each step is as likely as the one that undoes it, and the steps come in a random order.
    """
    end = corpus.gap + 1
    codes = np.insert(_narrow(corpus), corpus.bounds, end)
    stretches = np.diff(np.flatnonzero(codes >= corpus.gap)) - 1
    lengths = _lengths(corpus, rng) if np.count_nonzero(stretches) > 1 else []
    steps = [partial(_swap_pieces, codes, corpus.gap, order, length + order - 1) for length in lengths]
    if not steps or stretches.max() > FEW_PATHS:
        steps.append(partial(_reroute, codes, corpus.gap, order))
    for at in rng.permutation(len(steps)):
        steps[at](rng)
    return replace(corpus, codes=codes[codes != end].astype(np.int32))


def _lengths(corpus: Corpus, rng: np.random.Generator) -> list[int]:
    """Of the pieces, for each round of swaps."""
    left, right, frequency, _ = corpus.pairs
    changes = max(float(frequency[left != right].sum()), 1 / len(corpus))
    longest = max(2, min(max(LONGEST_SWAP, RUNS_IN_A_SWAP / changes), len(corpus) / 4))
    rounds = min(max(PLACES_IN_ALL_ROUNDS // len(corpus), FEWEST_ROUNDS), MOST_ROUNDS)
    return [int(2 * (longest / 2) ** part) for part in (np.arange(rounds) + rng.random(rounds)) / rounds]
