"""Expected counts where no state is ever left. Only each sequence's counts of tokens matter, and not their order."""

from typing import Any

import numpy as np

from models.simd.lanes import WIDTH
from models.training.steps import Expectation, LaneBatch, Weighted


def tallies(sequences: Weighted, symbols: int) -> Any:
    """[sequence, token] as a sparse matrix, with a last column for the gaps."""
    from scipy import sparse

    codes, bounds, _ = sequences
    found = sparse.csr_array((np.ones(len(codes)), codes.copy(), bounds.copy()), shape=(len(bounds) - 1, symbols + 1))
    found.sum_duplicates()
    return found


def by_sequence(sequences: Weighted, counted: Any, size: int) -> Expectation:
    """`counted` is the `tallies` of `sequences`."""
    states, moves, transposed = np.arange(size), np.diff(sequences.bounds) - 1, counted.T

    def expect(batch: LaneBatch) -> None:
        lanes = list(batch.runs) or range(WIDTH)
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log2(batch.parameters[..., lanes], dtype=np.float64)
            joint = logs[0] + (counted @ logs[1 + size :].reshape(-1, logs[0].size)).reshape(-1, *logs[0].shape)
            top = joint.max(axis=1, keepdims=True)
            posteriors = np.nan_to_num(np.exp2(joint - top))
            mass = sum(posteriors[:, state, None] for state in states)
            scores = (top + np.log2(mass))[:, 0] * sequences.weights[:, None]
        posteriors *= sequences.weights[:, None, None] / np.maximum(mass, 1)
        by_token = transposed @ posteriors.reshape(len(posteriors), -1)
        batch.counts[1 + size :, :, lanes] += by_token.reshape(-1, *logs[0].shape)
        for at, lane in enumerate(lanes):  # one by one, so that no sum's order depends on how many lanes are busy
            own = np.ascontiguousarray(posteriors[..., at].T)
            batch.counts[0, :, lane] += own.sum(axis=1)
            batch.counts[1 + states, states, lane] += (own * moves).sum(axis=1)
            batch.log_prob[lane] += np.ascontiguousarray(scores[:, at]).sum()

    return expect
