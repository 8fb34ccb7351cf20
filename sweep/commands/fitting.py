"""One fit, in this process: the plan and jobs of a sweep, without Ray or a folder."""

import socket
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from models import inference
from models.constraints import Entries, Sized
from models.corpus import Corpus
from models.emissions.coding import Coding
from models.emissions.contexts import Contexts
from models.emissions.tokens import coded
from models.errors import SweepError
from models.hmm import Hmm
from models.search.methods import METHODS
from models.structure import Structure
from sweep import limits, resources
from sweep.checks import choice, whole
from sweep.commands import constraining, scoring
from sweep.declaring import flag
from sweep.execution.threads import run_in_threads
from sweep.planning.batches import Batch
from sweep.planning.jobs import Continuation, Given
from sweep.planning.keys import KeySearch
from sweep.planning.ledger import Ledger
from sweep.planning.plan import plan_models
from sweep.planning.rings import Ring
from sweep.planning.schedule import Job, Task, together
from sweep.planning.sizing import job_bytes
from sweep.readers.text import Text
from sweep.report.terminal.progress import Progress
from sweep.settings import FIT_RESTARTS, SPACE_MODES, Settings
from sweep.storage.keys import with_key
from sweep.storage.model import Model
from sweep.storage.parquet import decoded
from sweep.tables import optimum_rows
from sweep.tables.runs import Cell, name, random_lineage
from sweep.wording import counted


def settings_for(states: int | None, method: str, given: Mapping[str, Any], init: Model | None) -> Settings:
    """Those of a sweep with just one cell. A given model supplies the state count, and by default the space mode."""
    method = choice("--method", method, METHODS)
    spaces = choice("--spaces", given.get("spaces") or (init.spaces if init else "symbol"), SPACE_MODES)
    unused = ["methods", "orders", "folds", "auto_restarts"]
    if init:
        unused += ["restarts"] if METHODS[method].islands else ["restarts", "seed"]
        unused += ["refine"] if given.get("refine") else []
        own = _in_mode(init, spaces).states
        if states not in (None, own):
            raise SweepError(f"--states is {states}, and in {spaces} mode the given model has {own}; leave it out")
        states = own
    for option in unused:
        if option in given:
            raise SweepError(f"{flag(option)} has no effect on {'a fit from --init' if init else 'fit'}; leave it out")
    cell = {
        "states": whole("--states", 1 if states is None else states, 1, limits.STATES),
        "methods": method,
        "spaces": spaces,
    }
    defaults = {"restarts": 1 if init else FIT_RESTARTS, "refine": not init, "context": init.context if init else 0}
    settings = Settings.asked(**defaults | dict(given) | cell)
    if len(settings.context) > 1:
        raise SweepError(f"--context takes one number here, not {given['context']!r}; only sweep takes several")
    if states is None and not isinstance(settings.constraint, Sized):
        raise SweepError("give the number of hidden states with --states, or a model to continue with --init")
    return settings


def _in_mode(model: Model, spaces: str) -> Model:
    return replace(model.without_spaces() if spaces in ("drop", "break") else model, spaces=spaces)


def fittable(text: Text, spaces: str) -> Corpus:
    try:
        corpus = text.corpus.with_spaces(spaces)
    except SweepError as error:
        raise SweepError(f"{text.name}: {error}") from None
    if not len(corpus.pairs.left) and np.add.reduceat(corpus.codes != corpus.gap, corpus.bounds[:-1]).max() < 2:
        raise SweepError(
            f"{text.name} has no two symbols in a row, so there is nothing to fit; check --format and --spaces"
        )
    return corpus


def _only_cell(text: Text, settings: Settings) -> tuple[Cell, Corpus]:
    [(spaces, method, states, context)] = settings.cells()
    corpus = fittable(constraining.recoded(text, settings), spaces)
    resources.check_fits(job_bytes(corpus, settings), resources.local_memory(), "this machine")
    return Cell(text.name, spaces, method, states, context), corpus


def _rows(batch: Batch) -> pa.Table:
    return decoded("runs", batch.files["runs"], "a job's file")


def _run(work: Job | Task[Any], corpus: Corpus, settings: Settings, progress: Progress) -> Any:
    threads = resources.embedded_cpus(None, job_bytes(corpus, settings))
    return run_in_threads(together([work]), corpus, socket.gethostname(), threads, progress.refresh)[0]


def fit(text: Text, settings: Settings, language: Corpus | None, progress: Progress) -> Model:
    """The best run of the one cell that `settings` names."""
    cell, corpus = _only_cell(text, settings)
    batches: list[Batch] = []

    def keep(batch: Batch) -> None:
        batches.append(batch)
        progress.advance(batch)

    progress.expect(settings, [{}])
    _run(plan_models({cell.spaces: corpus}, settings, Ledger(text.name, keep)), corpus, settings, progress)
    rows = pa.concat_tables(map(_rows, batches))
    best = next(optimum_rows.optima(cell, corpus, rows))
    [row] = rows.slice(rows["run_id"].to_pylist().index(best["run_id"]), 1).to_pylist()
    return _model(
        row | {"restarts": settings.restarts, "reached": best["hits"]}, text, corpus, settings, language, progress
    )


def fit_from(text: Text, settings: Settings, language: Corpus | None, progress: Progress, init: Model) -> Model:
    """One run from a given model, which keeps that model's order of states and of symbols."""
    cell, corpus = _only_cell(text, settings)
    init = _in_mode(init, cell.spaces)
    encoded = scoring.encode(init, text, None, remedy="fit without --init")
    if init.channels:
        corpus = corpus.with_outcomes(init.alphabet)
    else:
        corpus = replace(corpus, alphabet=init.alphabet, codes=encoded.codes)
    coding, tokens = coded(corpus, cell.context, settings.plain, settings.constraint)
    structure, start = _held(init, _in_coding(init, coding), tokens, settings)
    with scoring.explaining(text, encoded):
        inference.log_likelihood(*coding.applied(start, corpus))
    lineage = random_lineage(cell, 0, settings.seed)._replace(
        run_id=name(cell, init.as_dict(), settings.seed), origin="given", parent=init.run.get("run_id")
    )
    given = Given(lineage, start, structure.keeping_zeros(start) if cell.traits.full_model else structure)
    job = Ring(cell, settings, [0], given) if cell.traits.islands else Continuation(cell, settings, given)
    [row] = _rows(_run(job, corpus, settings, progress)).to_pylist()
    return _model(row, text, corpus, settings, language, progress)


def _in_coding(init: Model, coding: Coding) -> Hmm:
    """Under another context than its own, each state starts from its overall frequencies."""
    return coding.carried(init.coded, init.coding) if init.context == coding.order else coding.from_overall(init.hmm)


def _model(
    row: Mapping[str, Any], text: Text, corpus: Corpus, settings: Settings, language: Corpus | None, progress: Progress
) -> Model:
    coding = coded(corpus, row["context"], settings.plain, settings.constraint)[0]
    model = Model.from_row(row, text.reading, coding if isinstance(coding, Contexts) else None)
    if language is None:
        return model
    from models.ciphers.ngrams import NGrams

    ngrams = NGrams.of(language.with_spaces("symbol" if model.names == language.alphabet else "drop"))
    search = KeySearch((text.name, model.spaces), settings.seed, model.run_id, model.hmm, ngrams)
    return with_key(model, _run(search, corpus, settings, progress))


def _held(init: Model, start: Hmm, corpus: Corpus, settings: Settings) -> tuple[Structure, Hmm]:
    """What a fit from `init` keeps besides its zeros, and where it starts. A fixed entry overrides that of `init`."""
    constraint, option, [states] = settings.constraint, settings.constrained_by, settings.states
    if init.states != states:
        raise SweepError(
            f"{option} has {counted(states, 'state')} here, and the model of --init {init.states}; make them agree"
        )
    listed = set(constraint.alphabet if isinstance(constraint, Entries) else ())
    if listed and not (listed <= set(init.alphabet) if init.channels else listed == set(init.alphabet)):
        raise SweepError("--structure and the model of --init have different alphabets; give both the same symbols")
    structure = constraint.structure(states, corpus).keeping_order()
    if structure.names and init.names and structure.names != init.names:
        raise SweepError(f"{option} and the model of --init name their states differently; remove the model's names")
    structure = replace(structure, names=structure.names or init.names)
    if option:
        return structure, structure.keeping_zeros(start).projected(start)
    return structure, structure.adopted(start)
