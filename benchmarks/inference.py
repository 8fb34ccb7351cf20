"""`score` and `decode` beside hmmlearn, on integers in memory: `python -m benchmarks.inference`.

Our times include reading the array, both pair scores for `score`, and the DataFrame for `decode`. hmmlearn's are those
of the faster of its two implementations.
"""

from functools import partial

import numpy as np

import sweep
from benchmarks.peers import as_hmmlearn
from benchmarks.timing import corpora, heading, row, seconds
from models.structure import Structure

REPEATS = 5


def compare(name: str, states: int) -> None:
    corpus = sweep.read(corpora() / name).corpus
    hmm = Structure.of(states, corpus).random_model(corpus, np.random.default_rng(0))
    model, column = sweep.Model(tuple(map(str, range(len(corpus.alphabet)))), hmm), corpus.codes[:, None]
    peers = [as_hmmlearn(hmm, implementation=kind) for kind in ("log", "scaling")]
    cells = []
    for ours, method in (
        (sweep.score, "score"),
        (sweep.decode, "decode"),
        (partial(sweep.decode, posterior=True), "predict_proba"),
    ):
        mine = seconds(partial(ours, model, corpus.codes), REPEATS)
        theirs = min(seconds(partial(getattr(peer, method), column), REPEATS) for peer in peers)
        cells.append(f"{mine * 1e3:.1f} ms, {theirs / mine:.1f}×")
    row(f"`{name}`", states, *cells)


if __name__ == "__main__":
    heading("text", "states", "score", "decode", "decode with posteriors, beside predict_proba")
    for name in ("latin-plants.txt", "la_aeneid_227.txt"):
        for states in (2, 4, 10, 32):
            compare(name, states)
