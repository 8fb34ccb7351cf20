"""From what a user asks to an experiment and its data, or to the reason why the question has no meaning."""

from collections.abc import Sequence
from itertools import compress

from scipy.sparse.csgraph import connected_components

from models.claims.experiments import Bootstrap, Comparison, Experiment
from models.claims.nulls import SURROGATES
from models.claims.pooling import Pooled, pooled
from models.claims.resampling import has_many_sequences
from models.constraints import Language, Sized
from models.corpus import SPACE, Corpus
from models.errors import SweepError
from models.search.methods import BAUM_WELCH, METHODS
from models.structure import Structure
from sweep.checks import Names, choices
from sweep.settings import AUTO_STATES, Question
from sweep.storage import catalog
from sweep.storage.folder import StoredResults
from sweep.storage.model import Model
from sweep.tables.claim_rows import Claim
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
    if question.states not in (None, *counts) or question.spaces not in (None, *settings.spaces):
        return False
    needs_full_model = any(METHODS[method].full_model for method in settings.methods)
    return not any(
        question.states in (None, cell.states) and question.spaces in (None, cell.spaces)
        for cell in results.index(text)
        if cell.traits.full_model or not needs_full_model
    )


def _model(results: StoredResults, text: str | None, question: Question) -> Model:
    names = results.named(text)
    if all(_is_still_to_fit(results, name, question) for name in names):
        raise SweepError(
            f"the sweep of {names[0]} is unfinished, and has not fitted that model yet; wait for it if it is running, "
            "or else finish it with extend"
        )
    model = results.best(question.states, text=text, spaces=question.spaces)
    observed = results.corpus(model.text, model.spaces).observed
    if observed < FEWEST_SYMBOLS:
        raise SweepError(
            f"{model.text} has {counted(observed, 'symbol')}, too little to resample; it takes {FEWEST_SYMBOLS} or more"
        )
    if not model.parameters:
        raise SweepError(f"the model of {model.text} has no free parameter, so there is nothing to refit")
    return model


def bootstrap(results: StoredResults, text: str | None, question: Question) -> tuple[Claim, Bootstrap, Corpus]:
    model = _model(results, text, question)
    if not METHODS[model.method].full_model:
        raise SweepError(
            f"bootstrap needs a fit to the whole of {model.text}; sweep it with --methods {BAUM_WELCH.name}"
        )
    whole, constraint = results.corpus(model.text), results.constraint(model.text)
    fitted = whole.with_spaces(model.spaces)
    is_key = isinstance(constraint, Language)  # of which few emissions are above 0
    if fitted.observed < SYMBOLS_PER_PARAMETER * model.parameters and not is_key:
        fewer = "fix more of its structure" if isinstance(constraint, Sized) else "use fewer --states"
        raise SweepError(
            f"{model.text} has {fitted.observed:,} symbols for {model.parameters:,} free parameters, too little to "
            f"resample; {fewer}, or get more data"
        )
    corpus = whole if has_many_sequences(whole) else fitted  # in `break` mode, lines before words
    resamples = has_many_sequences(corpus)
    claim = Claim(model.text, model.spaces, model.states, question.seed, run_id=model.run_id)
    return claim, Bootstrap(model.states, model.spaces, constraint, question.seed, model.hmm, resamples), corpus


def surrogates(
    results: StoredResults, text: str | None, against: Names | None, question: Question
) -> tuple[dict[Claim, Experiment], Corpus]:
    nulls = choices("--against", SURROGATES if against is None else against, SURROGATES)
    model = _model(results, text, question)
    if model.states == 1:
        why = "" if question.states else f", which is the count recommended for {model.text},"
        raise SweepError(f"one state{why} has no gain to test; give --states 2 or more")
    constraint = results.constraint(model.text)
    if isinstance(constraint, Sized) and "fewer" in nulls:
        if against is not None:
            raise SweepError(f"the structure of {model.text} allows no fewer states; use --against shuffle,chain")
        nulls = tuple(null for null in nulls if null != "fewer")
    claim = Claim(model.text, model.spaces, model.states, question.seed)
    experiments: dict[Claim, Experiment] = {
        claim._replace(against=null): SURROGATES[null](model.states, model.spaces, constraint, question.seed)
        for null in nulls
    }
    return experiments, results.corpus(model.text, model.spaces)


def comparison(results: StoredResults, texts: Sequence[str], question: Question) -> tuple[Claim, Comparison, Pooled]:
    names = list(texts) or results.texts
    if len(names) != 2 or names[0] == names[1]:
        held = with_and(results.texts)
        raise SweepError(f"compare takes two different texts, as in --text A --text B; {results.folder} holds {held}")
    both, corpora = with_and(names), []
    model = min((_model(results, name, question) for name in names), key=lambda model: model.states)
    for name in names:
        corpora.append(results.corpus(name))
        try:
            corpora[-1].with_spaces(model.spaces)
        except SweepError as error:
            raise SweepError(f"{name}: {error}") from None
    if not set.intersection(*(set(compress(each.alphabet, each.counts)) for each in corpora)) - {SPACE}:
        raise SweepError(f"{both} have no symbols in common, so no model could serve both; check how each was read")
    first, second = (catalog.stored_requests(results.store, name)[-1].settings for name in names)
    if (first.structure, first.language) != (second.structure, second.language):
        raise SweepError(f"{both} were fitted with different structures; sweep both with the same one")
    may_cut = _starts_anywhere(first.constraint.structure(model.states, corpora[0]))
    pool = pooled(corpora[0], corpora[1], model.spaces, may_cut)
    if not pool.has_enough:
        units = "long blocks" if may_cut else "sequences, which their structure does not allow to be cut"
        raise SweepError(
            f"{both} have only {pool.first} and {pool.corpus.sequences - pool.first} {units}, too few for any small "
            "p-value; it takes about 4 of each"
        )
    claim = Claim(names[0], model.spaces, model.states, question.seed, "pooled", names[1])
    return claim, Comparison(model.states, model.spaces, first.constraint, question.seed, pool.first, pool.is_cut), pool


def _starts_anywhere(structure: Structure) -> bool:
    """Whether the middle of a sequence is like its opening: any state may come first, and leads to every other."""
    return (
        bool((structure.start != 0).all())
        and connected_components(structure.transition != 0, connection="strong")[0] == 1
    )
