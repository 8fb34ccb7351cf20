"""Which forward-backward pass suits a corpus and a set of models."""

from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from models import inference
from models.arrays import Floats
from models.corpus import Corpus
from models.hmm import Hmm
from models.training.forward_backward import Expectation, along_sequences, over_trie
from models.training.trie import Trie, trie_of

_tries: WeakKeyDictionary[Corpus, Trie | None] = WeakKeyDictionary()


def expectation(corpus: Corpus, models: Sequence[Hmm]) -> Expectation:
    if any(_may_lose_a_state(model, corpus) for model in models):
        return partial(_with_logarithms, corpus, len(models))
    if corpus not in _tries:
        _tries[corpus] = trie_of(corpus)
    trie, size = _tries[corpus], models[0].size
    return over_trie(trie, len(corpus.alphabet), size) if trie else along_sequences(corpus, size)


def _may_lose_a_state(model: Hmm, corpus: Corpus) -> bool:
    """Where a state cannot be entered from every other, it can fade out of float32's range and matter again later."""
    return int((model.transition == 0).sum()) > (corpus.space_state is not None)


def _with_logarithms(corpus: Corpus, lanes: int, parameters: Floats, counts: Floats, log_prob: Floats) -> None:
    size = parameters.shape[1]
    for lane in range(min(lanes, len(log_prob))):
        start, transition, emission = np.split(parameters[..., lane].astype(np.float64), [1, 1 + size])
        expected = inference.expected_counts(
            Hmm(start[0], transition, emission.T, start[0]), corpus.codes, corpus.bounds
        )
        moved = np.divide(expected.transition, transition, out=np.zeros_like(transition), where=transition > 0)
        counts[..., lane] += np.vstack([expected.start, moved, expected.emission.T])
        log_prob[lane] += expected.log_prob
