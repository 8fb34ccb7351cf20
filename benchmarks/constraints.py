"""An iteration with gaps, zeros or fixed transitions, beside a free one: `python -m benchmarks.constraints`.

Each kind of model is fitted to text that such a model made, from the random starts of a sweep. The time is that of the
first iterations, in which states are the likeliest to fade out of range.
"""

from dataclasses import replace

import numpy as np

from benchmarks.simulating import sample
from benchmarks.timing import heading, row, seconds
from models.arrays import Floats, normalised
from models.corpus import Corpus
from models.fits import Stopping
from models.hmm import Hmm
from models.search.starts import Starts
from models.structure import FREE, Structure
from models.training.baum_welch import baum_welch

SYMBOLS, PLACES, RESTARTS, HIDDEN = 12, 24_000, 16, 0.3
STOPPING = Stopping(iterations=40, tolerance=0, plain=True)


def _nanoseconds(corpus: Corpus, structure: Structure) -> float:
    starts = [Starts(corpus, structure).draw(np.random.default_rng(seed)) for seed in range(RESTARTS)]
    taken = seconds(lambda: baum_welch(corpus, starts, STOPPING, structure), repeats=2)  # the first may compile
    return taken * 1e9 / PLACES / RESTARTS / (STOPPING.iterations + 1)


def _simulated(start: Floats, transition: Floats, length: int, rng: np.random.Generator) -> Corpus:
    truth = Hmm(normalised(start), normalised(transition), rng.dirichlet(np.ones(SYMBOLS), len(start)), start)
    codes = sample(truth, length, PLACES // length, rng).ravel()
    return Corpus(tuple(map(str, range(SYMBOLS))), codes, np.arange(0, PLACES + 1, length))


def ratios(size: int, length: int) -> list[str]:
    rng, states = np.random.default_rng(size), np.arange(size)
    dense = rng.dirichlet(np.ones(size), size)
    stages = np.eye(size) + np.eye(size, k=1) * size / length
    blocks = dense * np.equal.outer(states < size / 2, states < size / 2)

    plain = _simulated(np.ones(size), dense, length, rng)
    free = Structure.of(size, plain)
    gapped = replace(plain, codes=np.where(rng.random(PLACES) < HIDDEN, np.int32(plain.gap), plain.codes))
    base = _nanoseconds(plain, free)
    found = [_nanoseconds(gapped, free) / base, _nanoseconds(plain, replace(free, transition=dense)) / base]
    for start, transition in ((np.eye(size)[0], stages), (np.ones(size), blocks)):
        corpus = _simulated(start, transition, length, rng)
        zeros = replace(free, start=np.where(start, FREE, 0), transition=np.where(transition, FREE, 0))
        found.append(_nanoseconds(corpus, zeros) / _nanoseconds(corpus, free))
    return [f"{base:.1f}", *(f"{ratio:.2f}" for ratio in found)]


if __name__ == "__main__":
    heading("states", "sequence length", "free, ns a symbol", "30% gaps", "fixed A", "left to right", "two blocks")
    for size in (4, 10, 24):
        for length in (100, 1000, PLACES):
            row(size, f"{length:,}", *ratios(size, length))
    row("target", "", "", 1.1, "below 1", 1.3, 1.3)
