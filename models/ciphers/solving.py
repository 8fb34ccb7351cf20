"""The best key of a cipher, and whether it solves the cipher.

Texts are compared by their gain: the bits a letter by which the language's chain predicts one better than its own
letters' frequencies do. Bits under the chain alone would flatter a key that writes "thethethe".
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.arrays import Integers
from models.ciphers.annealing import LEAST_GAIN, Annealer, Key
from models.ciphers.ngrams import Chain, NGrams
from models.corpus import Corpus

SAMPLE, SAMPLE_PER_SYMBOL = 1000, 20  # a long cipher is annealed on its opening: so long, or so for each symbol
LONGEST = 100_000  # symbols, on which the key is then finished and judged
WORK, FEWEST_STARTS, MOST_STARTS = 700_000, 8, 64  # starts × symbols × letters
ANNEALED_ORDER = 3  # its table fits a processor's cache: as many starts succeed as at order 4, in a quarter of the time
AGREEING = 4  # starts that end at the best key, after which no more are made
SHUFFLED_STARTS = 4  # times fewer: a shuffled cipher has no key to miss, and its best ones are much alike
READS = 0.35  # the part of the language's gain that a solution has. Another author's text often has only half
LEAD_PER_SYMBOL, LEAST_LEAD = 3, 40  # in bits over the whole sample: a solution's lead on the shuffled cipher
ORDERED = 0.15  # of the language's gain: a transposed cipher leads the shuffled one by less


class Solution(NamedTuple):
    key: Integers
    gain: float
    shuffled_gain: float  # with the best key of the same symbols in a random order
    language_gain: float
    language_symbols: int
    least_lead: float  # on `shuffled_gain`, which chance does not give

    @property
    def solved(self) -> bool:
        """What any text of these symbols can be made to gain counts for nothing."""
        free = max(self.shuffled_gain, 0)
        reads = self.gain - free >= READS * (self.language_gain - free)
        return reads and self.gain - self.shuffled_gain >= self.least_lead

    @property
    def obstacle(self) -> str | None:
        """The likely reason why it is not solved."""
        if self.solved:
            return None
        if READS * (self.language_gain - self.shuffled_gain) < self.least_lead:  # even a solution may not stand out
            return "length"
        return "order" if self.gain - self.shuffled_gain < ORDERED * self.language_gain else "language"


def solve(cipher: Corpus, ngrams: NGrams, guess: Integers, rng: np.random.Generator) -> Solution:
    """From the letters of `guess`, and from random ones."""
    if cipher.spaces == "break":  # its words follow each other, as those of the language do
        cipher = replace(cipher, bounds=cipher.bounds[[0, -1]])
    chain, cipher = Chain.of(ngrams), cipher.without_gaps().head(LONGEST)
    sample = cipher.head(max(SAMPLE, SAMPLE_PER_SYMBOL * cipher.distinct))
    shuffled = replace(sample, codes=rng.permutation(sample.codes))
    starts = min(max(WORK // (len(sample) * chain.size), FEWEST_STARTS), MOST_STARTS)
    found = _best(Annealer(sample, chain), guess, starts, rng)
    key = Annealer(cipher, chain).climbed(np.where(sample.counts > 0, found.letters, guess))
    by_chance = _best(Annealer(shuffled, chain), guess, starts // SHUFFLED_STARTS, rng)
    gains = _gain(key, cipher), _gain(by_chance, shuffled), _language_gain(ngrams, cipher)
    least_lead = max(LEAD_PER_SYMBOL * sample.distinct, LEAST_LEAD) / len(sample)
    return Solution(key.letters, *gains, int(ngrams.counts[0].sum()), least_lead)


def _best(annealer: Annealer, guess: Integers, starts: int, rng: np.random.Generator) -> Key:
    keys, rough = [annealer.climbed(guess)], Annealer(annealer.cipher, annealer.chain.shortened(ANNEALED_ORDER))
    for start in range(starts):
        letters = rng.integers(annealer.chain.size, size=len(guess)) if start else guess
        keys.append(annealer.climbed(rough.annealed(letters, rng).letters))
        best = max(keys, key=lambda key: key.score)
        if sum(key.score > best.score - LEAST_GAIN for key in keys) >= AGREEING:
            break
    return best


def _gain(key: Key, cipher: Corpus) -> float:
    shares = np.bincount(key.letters, cipher.frequencies)
    return key.log_prob / len(cipher) - float(shares[shares > 0] @ np.log2(shares[shares > 0]))


def _language_gain(ngrams: NGrams, cipher: Corpus) -> float:
    """That of its held-out text, in stretches like the cipher's: an order gains only where it has a context."""
    lengths = np.diff(cipher.bounds)
    gains = (gain * (lengths - order).clip(min=0).sum() for order, gain in enumerate(ngrams.gains) if order)
    return float(sum(gains)) / len(cipher)
