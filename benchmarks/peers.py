"""Baum-Welch in deeptime and hmmlearn, from the same kind of start as ours and with nearly the same stopping rule.

They stop at the first gain below the tolerance, where we wait for three, which favours them.
"""

import logging
import math
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from deeptime.markov.hmm import DiscreteOutputModel, HiddenMarkovModel, MaximumLikelihoodHMM
from hmmlearn.hmm import CategoricalHMM

from benchmarks.timing import iteration_seconds, seconds
from models.corpus import Corpus
from models.fits import Stopping
from models.hmm import Hmm
from models.structure import Structure

PEERS = ("deeptime", "hmmlearn")


class PeerSweep(NamedTuple):
    seconds: float  # for all the restarts, on all the cores
    best: float  # log_prob at the most states, of the restarts that were run


def as_hmmlearn(model: Hmm, **options: object) -> CategoricalHMM:
    peer = CategoricalHMM(model.size, init_params="", **options)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = model.start, model.transition, model.emission
    return peer


def fit(peer: str, corpus: Corpus, stopping: Stopping, states: int, seed: int = 0) -> float:
    """One restart's log_prob."""
    start, nats = (
        Structure.of(states, corpus).random_model(corpus, np.random.default_rng([states, seed])),
        len(corpus) * math.log(2),
    )
    gain = stopping.tolerance * nats or -math.inf
    warnings.simplefilter("ignore")
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    if peer == "hmmlearn":
        model = as_hmmlearn(start, n_iter=stopping.iterations, tol=gain, implementation="scaling")
        return model.fit(corpus.codes[:, None], np.diff(corpus.bounds)).monitor_.history[-1] / nats
    initial = HiddenMarkovModel(start.transition, DiscreteOutputModel(start.emission), start.start)
    estimator = MaximumLikelihoodHMM(initial, lagtime=1, reversible=False, accuracy=gain, maxit=stopping.iterations)
    return estimator.fit(np.split(corpus.codes, corpus.bounds[1:-1])).fetch_model().likelihood / nats


def one_iteration(peer: str, corpus: Corpus, states: int) -> float:
    return iteration_seconds(lambda count: seconds(lambda: fit(peer, corpus, Stopping(count, 0), states)), least=0.4)


def _timed_fit(peer: str, corpus: Corpus, job: tuple[int, int]) -> tuple[float, float]:
    began = time.perf_counter()
    return fit(peer, corpus, Stopping(), *job), time.perf_counter() - began


def sweep(peer: str, corpus: Corpus, states: Sequence[int], run: int, restarts: int, cores: int) -> PeerSweep:
    """Run `run` restarts for each state count, and scale their time to `restarts`, spread perfectly over the cores."""
    jobs = [(count, seed) for count in sorted(states, reverse=True) for seed in range(run)]
    with ProcessPoolExecutor(cores) as pool:
        scores, times = zip(*pool.map(partial(_timed_fit, peer, corpus), jobs), strict=True)
    return PeerSweep(sum(times) * restarts / run / cores, max(scores[:run]))
