"""Emissions that depend on the symbols before: each state is a Markov chain of its own.

An entry is a word that occurs, and the words of one context are a table. The states share out only what the text's own
smoothed chain gives to the symbols that were seen there. Any other symbol, and any in an unseen context, has that
chain's probability in every state.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models import sampling
from models.arrays import Flags, Floats, Integers, normalised
from models.compiling import inlined, kernel
from models.corpus import Corpus
from models.emissions.backoff import Chain, found_in, words_of
from models.emissions.coding import Applied, Coding
from models.factors import Factors
from models.hmm import Hmm

PRIOR_COUNTS = 30  # added to each table, and spread as the chain predicts


def in_order(words: Integers, gap: int) -> Integers:
    """The permutation that sorts words as their keys do: by context, the shorter first, and then by symbol."""
    return np.lexsort((words[:, -1], *words.T[:-1], (words != gap).sum(axis=1)))


@dataclass(frozen=True, eq=False)
class Contexts(Coding):
    words: Integers  # as `backoff` has them, and `in_order`
    counts: Integers
    smoothed: bool  # without it there is no prior, and a table leaves nothing to the symbols that it lacks

    @classmethod
    def of(cls, corpus: Corpus, order: int, smoothed: bool, dense: bool = False) -> Contexts:
        """With `dense`, every symbol has an entry in each context that occurs."""
        words, at = words_of(corpus, order)
        counts, symbols = np.bincount(at, minlength=len(words))[: len(words)], corpus.gap
        if dense:
            contexts, numbers = np.unique(words[:, :-1], axis=0, return_inverse=True)
            counts = np.bincount(numbers.ravel() * symbols + words[:, -1], counts, len(contexts) * symbols).astype(int)
            words = np.column_stack([contexts.repeat(symbols, axis=0), np.tile(np.arange(symbols), len(contexts))])
        by_node = in_order(words, symbols)
        return cls(corpus.alphabet, words[by_node].astype(np.int32), counts[by_node].astype(np.int64), smoothed)

    @property
    def order(self) -> int:
        return self.words.shape[1] - 1

    @cached_property
    def chain(self) -> Chain:
        return Chain.of(self.words[self.counts > 0], self.counts[self.counts > 0], len(self.alphabet))

    @cached_property
    def _predicted(self) -> tuple[Floats, Integers]:
        return self.chain.predicted(self.words)

    @cached_property
    def _keys(self) -> Integers:
        return self._predicted[1] * self.chain.base + self.words[:, -1]

    @cached_property
    def factors(self) -> Factors:
        chances, nodes = self._predicted
        names = tuple(np.array(self.alphabet, object)[self.words[:, -1]])
        distinct = len(np.unique(self.words[self.counts > 0, -1]))
        tables = Factors(names, np.flatnonzero(np.diff(nodes, prepend=-1, append=-1)), outcomes=distinct)
        if not self.smoothed:
            return tables
        room = np.broadcast_to(tables.totals(chances), chances.shape).clip(max=1)
        return replace(tables, prior=PRIOR_COUNTS * chances, room=room)

    def tokens(self, corpus: Corpus) -> Corpus:
        words, at = words_of(corpus, self.order)
        entries = np.append(self._entries(words)[0], len(self.words)).astype(np.int32)
        return replace(corpus, alphabet=self.factors.names, codes=entries[at], contexts=self.factors)

    def _entries(self, words: Integers) -> tuple[Integers, Flags, Floats]:
        """Each word's entry, whether it has one, and its probability if not."""
        chances, nodes = self.chain.predicted(words)
        has_table = found_in(self._predicted[1], nodes)[1]
        return *found_in(self._keys, nodes * self.chain.base + words[:, -1]), chances * (self.smoothed | ~has_table)

    def probabilities(self, model: Hmm) -> Floats:
        """[state, entry]: P(symbol | state, context)."""
        return self.factors.conditional(model.emission) * (1 if self.factors.room is None else self.factors.room)

    def likelihoods(self, model: Hmm, words: Integers) -> Floats:
        """[state, word], for any words."""
        entries, is_entry, otherwise = self._entries(words)
        return np.where(is_entry, self.probabilities(model)[:, entries], otherwise)

    def applied(self, model: Hmm, corpus: Corpus) -> Applied:
        words, at = words_of(corpus, self.order)
        return Applied(replace(model, emission=self.likelihoods(model, words)), at.astype(np.int32), corpus.bounds)

    def overall(self, model: Hmm) -> Hmm:
        emission = [np.bincount(self.words[:, -1], row, len(self.alphabet)) for row in model.emission]
        return replace(model, emission=normalised(np.array(emission)))

    def from_overall(self, model: Hmm) -> Hmm:
        """Each state leans in every context as it does overall."""
        symbols = self.words[:, -1]
        leaning = model.emission[:, symbols] / self.chain.frequencies[symbols]
        return self._weighted(model, leaning * self._predicted[0])

    def carried(self, model: Hmm, source: Coding) -> Hmm:
        assert isinstance(source, Contexts)
        return self._weighted(model, source.likelihoods(model, self.words))

    def _weighted(self, model: Hmm, chances: Floats) -> Hmm:
        return replace(model, emission=self.factors.weighted(self.factors.conditional(chances), self.counts * 1.0))

    def simulated(self, model: Hmm, like: Corpus, rng: np.random.Generator) -> Corpus:
        """A gap cuts the context short, as it does in a fit."""
        codes = np.where(like.codes == like.gap, like.gap, 0).astype(np.int32)
        tables = self._keys, np.ascontiguousarray(self.probabilities(model)), self.smoothed
        states = sampling.states(model, like.bounds, rng)
        kernel(_emit, allocates=True)(self.chain, self.order, *tables, states, like.bounds, codes, rng)
        return replace(like, codes=codes)


@inlined
def _drawn(weights: Floats, first: int, end: int, chance: float) -> int:
    """The place at which the weights from `first` on add up to more than `chance`, or else `end`."""
    while first < end and chance >= weights[first]:
        first, chance = first + 1, chance - weights[first]
    return first


@inlined
def _from_chain(chain: Chain, nodes: Integers, depth: int, rng: np.random.Generator) -> int:
    """`nodes` are a context's ends, from the root to `depth`."""
    for node in nodes[depth:0:-1]:
        first, end = np.searchsorted(chain.steps, np.array([node, node + 1]) * chain.base)
        step = _drawn(chain.counts, first, end, rng.random() * (chain.totals[node] + chain.followers[node]))
        if step < end:
            return chain.steps[step] % chain.base
    return _drawn(chain.frequencies, 0, chain.base - 2, rng.random())


def _emit(
    chain: Chain, order: int, keys: Integers, probabilities: Floats, smoothed: bool,
    states: Integers, bounds: Integers, codes: Integers, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw a symbol for each place of `codes` that is no gap."""
    gap, nodes = chain.base - 1, np.zeros(order + 1, np.int64)
    for sequence in range(len(bounds) - 1):
        known = 0  # how many symbols of context there are
        for t in range(bounds[sequence], bounds[sequence + 1]):
            if codes[t] == gap:
                known = 0
                continue
            depth = 0
            while depth < known:
                key = nodes[depth] * chain.base + codes[t - 1 - depth]
                branch = np.searchsorted(chain.branches, key)
                if branch == len(chain.branches) or chain.branches[branch] != key:
                    break
                depth += 1
                nodes[depth] = branch + 1
            first = np.searchsorted(keys, nodes[depth] * chain.base)
            end = np.searchsorted(keys, (nodes[depth] + 1) * chain.base) if depth == known else first
            has_no_rest = end > first and (not smoothed or end - first == gap)
            entry = _drawn(probabilities[states[t]], first, end - has_no_rest, rng.random())
            if entry < end:
                codes[t] = keys[entry] % chain.base
            else:  # the chain draws, until it has a symbol that the table lacks
                codes[t] = _from_chain(chain, nodes, depth, rng)
                while (keys[first:end] == nodes[depth] * chain.base + codes[t]).any():
                    codes[t] = _from_chain(chain, nodes, depth, rng)
            known = min(known + 1, order)
