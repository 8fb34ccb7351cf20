"""`score` and `decode` beside hmmlearn, on integers in memory: `python -m benchmarks.inference [STATES ...]`.

Our times include reading the array, both pair scores for `score`, and the DataFrame for `decode`. With posteriors they
include the path too, which `predict_proba` does not find. hmmlearn's are those of its faster implementation.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import sweep
from benchmarks.peers import as_hmmlearn
from benchmarks.timing import corpora, heading, row, seconds
from models.arrays import Integers, normalised
from models.hmm import Hmm
from models.structure import Structure

STATES = (1, 2, 4, 10, 16, 32, 64)
LONG, SHORT = 1_000_000, 40_000
TRIAL = 3000  # symbols that tell which of hmmlearn's implementations is the faster
SECONDS = 0.15  # to spend on repeating a call
CALLS = {"score": sweep.score, "decode": sweep.decode, "predict_proba": partial(sweep.decode, posterior=True)}


def least_seconds(work: Callable[[], object]) -> float:
    first = seconds(work)
    return min(first, seconds(work, int(SECONDS / first))) if first < SECONDS else first


def compare(label: str, hmm: Hmm, codes: Integers, target: int) -> None:
    model, column = sweep.Model(tuple(map(str, range(hmm.emission.shape[1]))), hmm), codes[:, None]
    cells = []
    for method, ours in CALLS.items():
        peers = [getattr(as_hmmlearn(hmm, implementation=kind), method) for kind in ("log", "scaling")]
        peer = min(peers, key=lambda peer: seconds(partial(peer, column[:TRIAL]), repeats=2))
        ours(model, codes)  # compiles
        mine, theirs = least_seconds(partial(ours, model, codes)), least_seconds(partial(peer, column))
        cells.append(f"{mine * 1e3:.1f} ms, {theirs / mine:.1f}×")
    row(f"{len(codes):,}", label, *cells, f"{target}×")


def main(counts: Sequence[int]) -> None:
    corpus = sweep.read(corpora() / "brown_full_untagged.txt").corpus
    heading("symbols", "states", "score", "decode", "decode with posteriors", "target")
    for length in (LONG, SHORT):
        for states in counts:
            hmm = Structure.of(states, corpus).random_model(corpus, np.random.default_rng(0))
            target = 1 if length == SHORT else 5 if states >= 10 else 2
            compare(str(states), hmm, corpus.codes[:length], target)
            if states in (2, 10):  # here states fade out of range
                steps = normalised(hmm.transition * (np.eye(states) + np.eye(states, k=1)))
                compare(f"{states}, left to right", replace(hmm, transition=steps), corpus.codes[:length], target)


if __name__ == "__main__":
    with threadpool_limits(1):
        main([int(count) for count in sys.argv[1:]] or STATES)
