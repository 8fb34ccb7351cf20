"""Simulated annealing among the keys of a cipher. A key gives each symbol one letter.

A key's score is log2 P of the cipher, but for a constant: that of its letters under the language's chain, and that of
each letter's choice among its symbols under a Dirichlet prior. Without the second, a few letters would take them all.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from models.arrays import Floats, Integers
from models.ciphers.ngrams import Chain
from models.compiling import inlined, sized_kernel
from models.corpus import Corpus

HOMOPHONES = 0.1  # the prior's weight for each letter, over all symbols: a letter has few
HOT, COLD = 1.5, 0.5  # the first and the last temperature, in bits for each occurrence of an average symbol
SWEEPS, MOST_MOVES = 75, 2_000_000  # how often one annealing offers each letter to each symbol; and its moves in all
EXCHANGES = 0.3  # of its moves
LEAST_GAIN = 1e-3  # in bits


class Key(NamedTuple):
    letters: Integers  # for each symbol
    score: float
    log_prob: float  # log2 P of the deciphered text alone


class Words(NamedTuple):
    """The distinct n-grams of a cipher. Indices are unsigned, which spares the kernel a test of each one's sign."""

    symbols: Integers  # [word, place]. A gap stands for what precedes a sequence too
    counts: Integers
    holding: Integers  # the words that hold symbol s are holding[bounds[s]:bounds[s + 1]]
    bounds: Integers

    @classmethod
    def of(cls, cipher: Corpus, order: int) -> Words:
        codes = np.insert(cipher.codes, np.repeat(cipher.bounds[:-1], order), cipher.gap)
        ends = np.flatnonzero(codes != cipher.gap)
        symbols, counts = np.unique(codes[ends[:, None] + np.arange(-order, 1)], axis=0, return_counts=True)
        held, holding = np.divmod(np.unique(symbols.T * np.int64(len(counts)) + np.arange(len(counts))), len(counts))
        bounds = np.searchsorted(held, np.arange(cipher.gap + 1))
        return cls(symbols.astype(np.uint32), counts, holding.astype(np.uint32), bounds.astype(np.uint32))


class Moves(NamedTuple):
    """Each gives a symbol a letter. If its partner is another symbol, the two exchange their letters instead."""

    symbols: Integers
    letters: Integers
    partners: Integers
    allowances: Floats  # a move is made if it loses fewer bits than this


class Annealer:
    """Of one cipher in one language. A symbol that does not occur keeps the letter that it is given."""

    def __init__(self, cipher: Corpus, chain: Chain) -> None:
        self.cipher, self.chain, self.words = cipher, chain, Words.of(cipher, chain.order)
        self.used = np.flatnonzero(cipher.counts)
        self.costs = gammaln(HOMOPHONES + np.arange(cipher.observed + 1)) / math.log(2)  # by a letter's occurrences

    def annealed(self, letters: Integers, rng: np.random.Generator) -> Key:
        """Metropolis moves at a falling temperature, and then a climb."""
        count = min(SWEEPS * len(self.used) * self.chain.size, MOST_MOVES)
        symbols, others = rng.choice(self.used, count), rng.choice(self.used, count)
        partners = np.where(rng.random(count) < EXCHANGES, others, symbols)
        temperatures = np.linspace(HOT, COLD, count) * self.cipher.observed / len(self.used)
        moves = Moves(symbols, rng.integers(self.chain.size, size=count), partners, rng.exponential(temperatures))
        return self.climbed(self.moved(letters, moves).letters)

    def climbed(self, letters: Integers) -> Key:
        """Until no symbol gains by another letter, or by an exchange with one of that letter's symbols."""
        symbols, offered = (np.tile(each.ravel(), 2) for each in np.meshgrid(self.used, np.arange(self.chain.size)))
        is_exchange, allowances = np.arange(len(symbols)) >= len(symbols) // 2, np.full(len(symbols), -LEAST_GAIN)
        while True:
            holders = self.used[(letters[self.used] == np.arange(self.chain.size)[:, None]).argmax(axis=1)]
            partners = np.where(is_exchange, holders[offered], symbols)
            key = self.moved(letters, Moves(symbols, offered, partners, allowances))
            if np.array_equal(key.letters, letters):
                return key
            letters = key.letters

    def moved(self, letters: Integers, moves: Moves) -> Key:
        chain, counts, words = self.chain, self.cipher.counts, self.words
        key = np.append(letters, chain.size).astype(np.uint32)  # a gap is an unknown letter
        totals = np.bincount(letters, counts, chain.size).astype(np.int64)
        logs, visits = np.empty(len(words.counts)), np.full(len(words.counts), -1)
        walk = sized_kernel(_walk, chain.order)
        walk(words, chain.rows.ravel(), chain.logs, counts, self.costs, moves, key, totals, logs, visits)
        log_prob = math.fsum(words.counts * logs)
        return Key(key[:-1].astype(np.int64), log_prob - math.fsum(self.costs[totals]), log_prob)


@inlined
def _log_prob(order: Any, words: Words, word: int, rows: Integers, table: Floats, key: Integers) -> Any:
    """Of the word's last letter, after its others."""
    context = np.uint64(0)
    for place in range(len(order)):
        context = context * np.uint64(table.shape[1] + 1) + key[words.symbols[word, place]]
    return table[np.uint32(rows[context]), key[words.symbols[word, len(order)]]]


def _walk(
    order: Any,
    words: Words,
    rows: Integers,
    table: Floats,
    counts: Integers,
    costs: Floats,
    moves: Moves,
    key: Integers,
    totals: Integers,
    logs: Floats,
    visits: Integers,
) -> None:
    """Try the moves on `key`. `totals` follows each letter's occurrences, and `logs` each word's log2 P."""
    for each in range(len(logs)):
        logs[each] = _log_prob(order, words, each, rows, table, key)
    for move in range(len(moves.symbols)):
        symbol, partner = moves.symbols[move], moves.partners[move]
        old, new = key[symbol], moves.letters[move] if partner == symbol else key[partner]
        if new == old:
            continue
        passed = counts[symbol] if partner == symbol else counts[symbol] - counts[partner]
        gain = costs[totals[old]] + costs[totals[new]] - costs[totals[old] - passed] - costs[totals[new] + passed]
        key[partner], key[symbol] = old, new
        for changed in (symbol, partner):
            for at in range(words.bounds[changed], words.bounds[changed + 1]):
                word = words.holding[at]
                if visits[word] != move:  # it may hold both
                    visits[word] = move
                    gain += words.counts[word] * (_log_prob(order, words, word, rows, table, key) - logs[word])
        if gain <= -moves.allowances[move]:
            key[partner], key[symbol] = new, old
            continue
        totals[old] -= passed
        totals[new] += passed
        for changed in (symbol, partner):
            for at in range(words.bounds[changed], words.bounds[changed + 1]):
                logs[words.holding[at]] = _log_prob(order, words, words.holding[at], rows, table, key)
