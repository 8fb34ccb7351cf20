"""From what a user asks to an experiment and its data, or to the reason why the question has no meaning."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from models.arrays import Floats
from models.claims.equal_fits import AS_GOOD, equal_fits
from models.claims.experiments import UNFINISHED, Bootstrap, Comparison, Experiment, rivals
from models.claims.nulls import SURROGATES, Chain
from models.claims.pooling import FEWEST_SPLITS, Pooled, pooled
from models.claims.units import BLOCK, Units, to_resample
from models.constraints import Language, Sized
from models.corpus import SPACE, Corpus
from models.errors import SweepError
from models.hmm import Hmm
from models.search.methods import BAUM_WELCH, METHODS
from models.structure import Structure
from sweep import limits
from sweep.checks import Names, choices, whole
from sweep.report.text_scores import TextScores
from sweep.settings import AUTO_STATES, Question
from sweep.storage import catalog
from sweep.storage.folder import StoredResults
from sweep.storage.model import Model
from sweep.storage.run_index import fetch
from sweep.tables.claim_rows import Claim
from sweep.tables.runs import MODEL_COLUMNS, Cell, name, to_models
from sweep.wording import counted, with_and

FEWEST_SYMBOLS = 50
SYMBOLS_PER_PARAMETER = 2  # with fewer, a model repeats its data, and so do its replicates


def _is_still_to_fit(results: StoredResults, text: str, question: Question) -> bool:
    """Whether an unfinished sweep asks for a model that the question could be about, and has none so far."""
    requests = catalog.stored_requests(results.store, text)
    if not requests or requests[-1].finished:
        return False
    settings = requests[-1].settings
    counts = AUTO_STATES if settings.auto else settings.states
    asked = question.states, question.spaces, question.context
    if any(
        own not in (None, *swept) for own, swept in zip(asked, (counts, settings.spaces, settings.context), strict=True)
    ):
        return False
    needs_full_model = any(METHODS[method].full_model for method in settings.methods)
    return not any(
        all(own in (None, stored) for own, stored in zip(asked, (cell.states, cell.spaces, cell.context), strict=True))
        for cell in results.index(text)
        if cell.traits.full_model or not needs_full_model
    )


def _model(results: StoredResults, text: str | None, question: Question) -> Model:
    names = results.named(text)
    if all(_is_still_to_fit(results, each, question) for each in names):
        raise SweepError(
            f"the sweep of {names[0]} is unfinished, and has not fitted that model yet; wait for it if it is running, "
            "or else finish it with extend"
        )
    model = results.best(question.states, text=text, spaces=question.spaces, context=question.context)
    observed = results.corpus(model.text, model.spaces).observed
    if observed < FEWEST_SYMBOLS:
        raise SweepError(
            f"{model.text} has {counted(observed, 'symbol')}, too little to resample; it takes {FEWEST_SYMBOLS} or more"
        )
    if not model.parameters:
        raise SweepError(f"the model of {model.text} has no free parameter, so there is nothing to refit")
    return model


def _tables(model: Model) -> dict[str, Any]:
    """What makes an experiment's models of the same kind as this one."""
    return {"context": model.context, "plain": bool(model.tables and not model.tables.contexts.smoothed)}


def _subjects(results: StoredResults, text: str) -> Units:
    """They have names where `--by` or `--subject` gave them."""
    reading = catalog.stored_reading(results.store, text)
    names, corpus = catalog.stored_names(results.store, text).subject_names, results.corpus(text)
    if names is None and corpus.sequences > 1 and (len(reading.by or ()) > 1 or reading.gaps == "break"):
        raise SweepError(
            f"{text} was stored by an older release, which did not record which sequences share a subject; repeat its "
            "sweep on the file, which adds that and fits nothing again"
        )
    return Units.subjects_of(corpus, list(dict.fromkeys(names)) if names and (reading.by or reading.subject) else None)


def _near_the_best(results: StoredResults, model: Model, symbols: int) -> tuple[list[Hmm], Floats]:
    """The stored runs that are or may become as good as `model`, which is the first, and the ln P of each."""
    entries = results.index(model.text)[Cell(model.text, model.spaces, model.method, model.states, model.context)]
    nats = np.array([entry.merit for entry in entries]) * symbols * math.log(2)
    near = entries[: np.count_nonzero(nats >= nats[0] - AS_GOOD - UNFINISHED * symbols)]
    rows = fetch(results.store, near, ["run_id", "entries", *MODEL_COLUMNS])
    models = dict(zip(rows["run_id"].to_pylist(), to_models(rows), strict=True))
    return [model.coded, *(models[entry.run_id] for entry in near[1:])], nats[: len(near)]


class BootstrapDesign(NamedTuple):
    claim: Claim
    bootstrap: Bootstrap
    corpus: Corpus  # to draw from
    units: Units | None  # if they are resampled
    equal: list[Hmm]  # the stored runs that are as good as the best


def bootstrap(results: StoredResults, text: str | None, question: Question) -> BootstrapDesign:
    model = _model(results, text, question)
    if not METHODS[model.method].full_model:
        raise SweepError(
            f"bootstrap needs a fit to the whole of {model.text}; sweep it with --methods {BAUM_WELCH.name}"
        )
    fitted, constraint = results.corpus(model.text, model.spaces), results.constraint(model.text)
    is_key = isinstance(constraint, Language)  # of which few emissions are above 0
    if fitted.observed < SYMBOLS_PER_PARAMETER * model.parameters and not is_key:
        fewer = "fix more of its structure" if isinstance(constraint, Sized) else "use fewer --states"
        raise SweepError(
            f"{model.text} has {fitted.observed:,} symbols for {model.parameters:,} free parameters, too little to "
            f"resample; {fewer}, or get more data"
        )
    units, structure = (
        to_resample(_subjects(results, model.text), model.spaces),
        constraint.structure(model.states, fitted),
    )
    runs, nats = _near_the_best(results, model, fitted.observed)
    others = rivals(runs, nats, structure, fitted.observed)
    effective = units.effective if units else None
    basis = name([each.transition.tolist() for each in others])
    return BootstrapDesign(
        Claim(
            model.text,
            model.spaces,
            model.states,
            question.seed,
            run_id=model.run_id,
            basis=basis,
            context=model.context,
        ),
        Bootstrap(
            model.states, model.spaces, constraint, question.seed, model.coded, effective, others, **_tables(model)
        ),
        units.corpus if units else fitted,
        units,
        equal_fits(runs, nats, structure.kinds).models,
    )


def surrogates(
    results: StoredResults, text: str | None, against: Names | None, order: int | None, question: Question
) -> tuple[dict[Claim, Experiment], Corpus]:
    nulls = choices("--against", SURROGATES if against is None else against, SURROGATES)
    order = None if order is None else whole("--order", order, 1, limits.ORDER)
    if order and "chain" not in nulls:
        raise SweepError("--order is that of the chain's surrogates; add chain to --against, or leave --order out")
    model = _model(results, text, question)
    if model.states == 1:
        why = "" if question.states else f", which is the count recommended for {model.text},"
        raise SweepError(f"one state{why} has no gain to test; give --states 2 or more")
    constraint = results.constraint(model.text)
    if isinstance(constraint, Sized) and "fewer" in nulls:
        if against is not None:
            raise SweepError(f"the structure of {model.text} allows no fewer states; use --against shuffle,chain")
        nulls = tuple(null for null in nulls if null != "fewer")
    claim = Claim(model.text, model.spaces, model.states, question.seed, context=model.context)
    common = model.states, model.spaces, constraint, question.seed
    experiments: dict[Claim, Experiment] = {}
    for null in nulls:
        if null == "chain":
            order = order or max(TextScores(results, model.text).markov_order(model.spaces) or 0, model.context, 1)
            experiments[claim._replace(against=null, order=order)] = Chain(*common, order, **_tables(model))
        else:
            experiments[claim._replace(against=null)] = SURROGATES[null](*common, **_tables(model))
    return experiments, results.corpus(model.text, model.spaces)


def comparison(
    results: StoredResults, texts: Sequence[str], unpaired: bool, question: Question
) -> tuple[Claim, Comparison, Pooled]:
    names = list(texts) or results.texts
    if len(names) != 2 or names[0] == names[1]:
        held = with_and(results.texts)
        raise SweepError(f"compare takes two different texts, as in --text A --text B; {results.folder} holds {held}")
    both = with_and(names)
    model = max((_model(results, text, question) for text in names), key=lambda model: model.states)
    subjects = [_subjects(results, text) for text in names]
    corpora = [each.corpus for each in subjects]
    for text, corpus in zip(names, corpora, strict=True):
        try:
            corpus.with_spaces(model.spaces)
        except SweepError as error:
            raise SweepError(f"{text}: {error}") from None
    if corpora[0].channels != corpora[1].channels:
        raise SweepError(f"{both} have different channels; read both with the same --channel columns, in one order")
    if not set.intersection(*(set(compress(each.factors.names, each.entry_frequencies)) for each in corpora)) - {SPACE}:
        raise SweepError(f"{both} have no symbols in common, so no model could serve both; check how each was read")
    first, second = (catalog.stored_requests(results.store, text)[-1].settings for text in names)
    if (first.structure, first.language) != (second.structure, second.language):
        raise SweepError(f"{both} were fitted with different structures; sweep both with the same one")
    may_cut = _starts_anywhere(first.constraint.structure(model.states, corpora[0]))
    pool = pooled(subjects[0], replace(subjects[1], names=None) if unpaired else subjects[1], model.spaces, may_cut)
    if not pool.are_subjects and pool.design.splits < FEWEST_SPLITS:
        units = "long blocks" if may_cut else "sequences, which their structure does not allow to be cut"
        raise SweepError(
            f"{both} have only {pool.design.first} and {pool.design.second} {units}, too few for any small "
            "p-value; it takes about 4 of each"
        )
    claim = Claim(
        names[0],
        model.spaces,
        model.states,
        question.seed,
        "pooled",
        names[1],
        basis=name(pool.design),
        context=model.context,
    )
    common = model.states, model.spaces, first.constraint, question.seed
    return claim, Comparison(*common, pool.design, pool.kind == BLOCK, **_tables(model)), pool


def _starts_anywhere(structure: Structure) -> bool:
    """Whether the middle of a sequence is like its opening: any state may come first, and leads to every other."""
    return (
        bool((structure.start != 0).all())
        and connected_components(structure.transition != 0, connection="strong")[0] == 1
    )
