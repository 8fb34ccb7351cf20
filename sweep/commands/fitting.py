"""One fit, in this process: the jobs of a sweep, without Ray or a store."""

import socket
import time
from dataclasses import replace

import numpy as np
import pyarrow as pa

from models import inference
from models.corpus import Corpus
from models.errors import SweepError
from models.fits import Fit
from models.hmm import Hmm, as_membership
from models.search import methods
from models.search.genetic import Island, evolve
from models.search.moves import with_space_state
from sweep import resources
from sweep.commands import scoring
from sweep.planning.plan import models_per_job, restart_jobs, rings
from sweep.planning.rings import island_fit
from sweep.readers.text import Text
from sweep.settings import GA, Settings
from sweep.storage.model import Model
from sweep.tables.runs import Cell, Lineage, best_first, merits, name, random_lineage, to_rows

NEAR_LOG_PROB, NEAR_PAIR_SCORE = 5e-4, 5e-5  # a restart that ends this near the best score has reached it


def fittable(text: Text, spaces: str) -> Corpus:
    try:
        corpus = text.corpus.with_spaces(spaces)
    except SweepError as error:
        raise SweepError(f"{text.name}: {error}") from None
    if not len(corpus.pairs.left):
        raise SweepError(
            f"{text.name} has no two symbols in a row, so there is nothing to fit; check --format and --spaces"
        )
    return corpus


def fit(text: Text, settings: Settings, init: Model | None) -> Model:
    """The best run of the one cell that `settings` names."""
    [spaces], [method], [states] = settings.spaces, settings.methods, settings.states
    cell, corpus, node = Cell(text.name, spaces, method, states), fittable(text, spaces), socket.gethostname()
    needed = resources.job_bytes([corpus], settings, models_per_job(corpus, settings))
    resources.check_fits(needed, resources.local_memory(), "this machine")
    if init:
        return _continued(text, corpus, cell, settings, init, node)
    restarts = range(settings.restarts)
    if method == GA:
        batches = (ring.rows(corpus, node) for ring in rings(cell, settings, restarts))
    else:
        batches = (job.rows(corpus, node) for job in restart_jobs(cell, corpus, settings, restarts))
    winners, scores = [], []
    for rows in batches:
        winners.append(rows.take(best_first(rows, cell.on_pairs)[:1]))
        scores += merits(rows, cell.on_pairs).tolist()
    rivals = pa.concat_tables(winners)
    [row] = rivals.take(best_first(rivals, cell.on_pairs)[:1]).to_pylist()
    mark = max(scores) - (NEAR_PAIR_SCORE if cell.on_pairs else NEAR_LOG_PROB)
    return Model.from_row(
        row | {"restarts": len(scores), "reached": sum(score >= mark for score in scores)}, text.reading
    )


def _continued(text: Text, corpus: Corpus, cell: Cell, settings: Settings, init: Model, node: str) -> Model:
    """One run from a given model, which keeps that model's order of states and of symbols."""
    began = time.thread_time()
    encoded = scoring.encode(replace(init, spaces=cell.spaces), text, None, remedy="fit without --init")
    start = replace(init.hmm, emission=init.emission[:, encoded.columns])
    if cell.spaces == "state":
        start = _given_space_state(start, corpus)
    with scoring.explaining(text, encoded):
        inference.log_likelihood(start, corpus.codes, corpus.bounds)
    lineage = Lineage(
        name(cell, init.as_dict(), settings.seed), 0, random_lineage(cell, 0, settings.seed).seed, "given"
    )
    result = _run_from(start, corpus, cell, settings, lineage.seed)
    log_prob = inference.log_likelihood(result.model, corpus.codes, corpus.bounds) / len(corpus)
    lineage = lineage._replace(parent=init.run.get("run_id"))
    [row] = to_rows(cell, corpus, [lineage], [result], [log_prob], time.thread_time() - began, node).to_pylist()
    emission = np.zeros(init.emission.shape)
    emission[:, encoded.columns] = result.model.emission
    return Model.from_row(row | {"alphabet": list(init.alphabet), "emission": emission.tolist()}, text.reading)


def _given_space_state(model: Hmm, corpus: Corpus) -> Hmm:
    """A model that has a space state keeps its zeros. Any other is given one."""
    spaces = model.emission[:, corpus.space]
    if spaces[-1] == 1 and not spaces[:-1].any() and not model.transition[-1, -1]:
        return replace(model, start=model.transition[-1])
    return with_space_state(model, corpus)


def _run_from(start: Hmm, corpus: Corpus, cell: Cell, settings: Settings, seed: int) -> Fit:
    if cell.method != GA:
        return methods.from_models(corpus, cell.on_pairs, [start], settings.stopping)[0]
    islands, budget, founder = [Island(seed)], settings.budget(1), as_membership(start.membership, corpus)
    for epoch in range(budget.epochs):
        islands = evolve(corpus, cell.states, islands, epoch, budget, settings.stopping, founder)
    return island_fit(islands[0], corpus)
