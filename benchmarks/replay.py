"""The results and times of a large sweep's jobs, from a smaller real sweep.

A large sweep opens as a default one does, and those jobs are really run and timed, as are the refinement, the folds
and the optima. Each later restart is a copy of an opening one of its cell, drawn at random, and takes that one's time.
"""

import hashlib
import heapq
import io
import pickle
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from models.compiling import kernel
from models.corpus import Corpus
from models.simd.lanes import WIDTH
from models.training.expectation import MOST_STATES_IN_LANES
from sweep.planning.batches import Batch
from sweep.planning.jobs import Restarts
from sweep.planning.rings import Epoch, Ring
from sweep.planning.sizing import OPENING, restart_jobs
from sweep.settings import Settings
from sweep.storage.parquet import decoded
from sweep.tables import optimum_rows
from sweep.tables.runs import MODEL_COLUMNS, Cell, random_lineage

LONG_JOB = 40  # seconds, beside which compiling is little
WORSE = 1e-9  # than its original, so that a copy never leads
APART = 0.3  # the noise in a copy of a run that was alone at its optimum, which makes it an optimum of its own
ALIKE = 1e-4  # and in any other, so that it compresses no better than a real one


def _identity(job: object) -> str:
    pickler = pickle.Pickler(content := io.BytesIO())
    pickler.fast = True  # so that equal jobs give equal bytes, whatever objects they share
    pickler.dump(job)
    return hashlib.sha256(content.getvalue()).hexdigest()


def _descents(settings: Settings, islands: int) -> int:
    """On each island of a ring."""
    budget = settings.budget(islands)
    return budget.population + budget.epochs * budget.generations * budget.children


def _in_lanes(times: Iterable[float], lanes: int) -> float:
    """How long runs take in all, where a lane starts the next as soon as its own has ended."""
    ends = [0.0] * lanes
    for each in times:
        heapq.heapreplace(ends, ends[0] + each)
    return max(ends)


def _shaken(column: pa.Array, noise: np.ndarray, rng: np.random.Generator) -> pa.Array:
    """Rows of probabilities, each with about so much relative noise."""
    if pa.types.is_list(column.type.value_type):
        return pa.ListArray.from_arrays(column.offsets, _shaken(column.values, noise.repeat(len(column[0])), rng))
    values = column.values.to_numpy().reshape(len(column), -1)
    values = values * np.exp(noise[:, None] * rng.standard_normal(values.shape))
    values = (values / values.sum(axis=1, keepdims=True)).astype(np.float32)
    return pa.ListArray.from_arrays(column.offsets, values.ravel().astype(np.float64))


class Replay:
    """Each real job is run once, however many clusters are simulated."""

    def __init__(self) -> None:
        self.known: dict[str, tuple[bytes, float]] = {}
        self._corpora: dict[tuple[str, str], Corpus] = {}
        self._originals: dict[Cell, pa.Table] = {}

    def __call__(self, pickled_job: bytes, pickled_corpus: bytes) -> tuple[bytes, float]:
        job = pickle.loads(pickled_job)
        if job.source not in self._corpora:
            self._corpora[job.source] = pickle.loads(pickled_corpus)
        if isinstance(job, Epoch) and job.ring.later:
            raise SystemExit("too few restarts to replay: their rings are spread")
        if isinstance(job, Restarts | Ring) and job.later:
            return self._once(replace(job, guesses={}) if isinstance(job, Restarts) else job, self._copied)
        return self._once(job, self._real)

    def _once(self, job: Any, perform: Any) -> tuple[bytes, float]:
        if (identity := _identity(job)) not in self.known:
            result, seconds = perform(job)
            self.known[identity] = pickle.dumps(result), seconds
        return self.known[identity]

    def _real(self, job: Any) -> tuple[Any, float]:
        """A job that had to load or compile a kernel is timed again: an actor's start is counted apart."""
        while True:
            kernels, began = kernel.cache_info().currsize, time.thread_time()
            result = job.run(self._corpora[job.source], "simulated")
            seconds = time.thread_time() - began
            if kernel.cache_info().currsize == kernels or seconds > LONG_JOB:
                return result, seconds

    def _copied(self, job: Restarts | Ring) -> tuple[Batch, float]:
        rng, cell = np.random.default_rng(job.restarts[0]), job.cell
        if cell not in self._originals:
            self._originals[cell] = self._opening(job)
        originals = self._originals[cell]
        rows = originals.take(rng.integers(len(originals), size=len(job.restarts))).combine_chunks()
        lineages = [random_lineage(cell, restart, job.settings.seed) for restart in job.restarts]
        noise = np.where(rows["alone"].to_numpy(), APART, ALIKE)
        objective = cell.traits.objective
        columns = {column: rows[column] for column in rows.column_names}
        columns |= {column: [getattr(each, column) for each in lineages] for column in ("run_id", "restart", "seed")}
        columns |= {column: _shaken(rows[column].chunk(0), noise, rng) for column in MODEL_COLUMNS[:3]}
        columns[objective.column] = rows[objective.column].to_numpy() - objective.sign * WORSE
        seconds = _in_lanes(rows["cost"].to_pylist(), self._lanes(job))
        if isinstance(job, Ring):
            seconds *= _descents(job.settings, len(rows)) / _descents(job.settings, OPENING)
        return Batch.of(cell, pa.table(columns)), seconds

    @staticmethod
    def _lanes(job: Restarts | Ring) -> int:
        return WIDTH if isinstance(job, Restarts) and job.cell.states <= MOST_STATES_IN_LANES else 1

    def _opening(self, job: Restarts | Ring) -> pa.Table:
        """The cell's first runs, with each one's time in its lane, and whether it was alone at its optimum."""
        cell, corpus, parts = job.cell, self._corpora[job.source], []
        if isinstance(job, Ring):
            jobs = [Ring(cell, job.settings, range(OPENING))]
        else:  # the last one waits for the islands
            jobs = restart_jobs(cell, corpus, job.settings, list(range(OPENING)), later=False)[:-1]
        for each in jobs:
            result, seconds = self._once(each, self._real)
            rows = decoded("runs", pickle.loads(result).files["runs"], "a job's file")
            steps = rows["seconds"].to_numpy()
            parts.append(rows.append_column("cost", [steps * seconds / _in_lanes(steps, self._lanes(job))]))
        rows = pa.concat_tables(parts)
        alone = {each["run_id"] for each in optimum_rows.optima(cell, corpus, rows) if len(each["run_ids"]) == 1}
        return rows.append_column("alone", [[run in alone for run in rows["run_id"].to_pylist()]])
