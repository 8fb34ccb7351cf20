"""A sweep from end to end: check everything, store the request, run the jobs, and derive the tables."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from models.corpus import Corpus
from models.errors import SweepError
from sweep import resources
from sweep.commands.constraining import checked, recoded
from sweep.commands.fitting import fittable
from sweep.execution import cluster
from sweep.execution.driver import Driver, Placement
from sweep.planning.folding import Folds
from sweep.planning.keys import plan_keys
from sweep.planning.ledger import FolderLedger
from sweep.planning.plan import Explore, plan_models, plan_orders
from sweep.planning.schedule import Schedule, Task, together
from sweep.planning.sizing import is_small, job_bytes
from sweep.planning.widening import plan_counts
from sweep.readers.text import Text
from sweep.report.terminal.progress import Bar, Progress
from sweep.settings import AUTO_STATES, Settings, Where
from sweep.storage import catalog, derived, keys
from sweep.storage.run_index import index
from sweep.storage.status import fulfilled, has_models
from sweep.storage.store import Store
from sweep.tables import order_tables
from sweep.tables.best import comparable
from sweep.tables.identity import Request

if TYPE_CHECKING:
    from models.ciphers.ngrams import NGrams


@cluster.turn()
def sweep(
    texts: Sequence[Text],
    settings: Settings,
    store: Store,
    where: Where,
    progress: Progress,
    language: Sequence[NGrams],
) -> None:
    """`language` has the n-grams of a cipher's, and is otherwise empty."""
    fitted = {text.name: recoded(text, settings) for text in texts}
    corpora = {(text.name, spaces): fittable(text, spaces) for text in fitted.values() for spaces in settings.spaces}
    placement = _placement(where, list(corpora.values()), settings)
    store.place.wait = where.wait
    with catalog.claimed(store, texts, settings):
        request = settings.signature
        keys.store_language(store, settings, language)
        texts = [text for text in texts if not store.is_marked(text.name, request, [text.name])]
        ledgers = [FolderLedger(store, text.name, progress.advance) for text in texts]
        finished = {ledger.text: fulfilled(store, ledger.text, ledger.stored) for ledger in ledgers}
        with store.in_background():  # so that Ctrl-C leaves no text out
            for text in texts:
                store.later(text.name, partial(_enrol, store, text, settings, finished[text.name]))
        for ledger in ledgers:  # a better model may have to be carried into any mode
            for spaces in {cell.spaces for cell in ledger.stored} - set(settings.spaces):
                corpora[ledger.text, spaces] = fitted[ledger.text].corpus.with_spaces(spaces)
        progress.expect(settings, [ledger.stored for ledger in ledgers])
        plans = (_plan(ledger, corpora, settings, finished[ledger.text], progress, language) for ledger in ledgers)
        schedule = Schedule(together(plans))
        with progress, store.in_background():
            failures = execute(schedule, corpora, placement, progress)
        store.place.refresh()  # a rival may have written too, since a lease is no lock
        for ledger in ledgers:
            store.drop_duplicates(ledger.text)
            derived.store_summaries(store, ledger.text, index(store, ledger.text), ledger.optima)
            catalog.store_request(store, ledger.text, Request(settings, finished=not failures))
        if failures:
            raise SweepError(f"{failures[0]}; the other runs are in {store.folder}, and the same command tries again")
        store.place.refresh()
        if language or not settings.language:  # or else the same request with its file has still to find the keys
            for text in texts:
                store.mark(text.name, request, [text.name])


def _enrol(store: Store, text: Text, settings: Settings, finished: Sequence[Settings]) -> None:
    """The request goes first, so that no text is ever stored without it."""
    if settings.spelled_out() not in finished:
        catalog.store_request(store, text.name, Request(settings, finished=False))
    catalog.store_text(store, text)


def stored_sweeps(store: Store, names: Sequence[str], given: Mapping[str, Any]) -> dict[Settings, list[Text]]:
    """Some stored texts, by the settings of their latest sweeps with `given` in place of their own."""
    found = defaultdict(list)
    with store.place.steady():
        for name in names:
            requests = catalog.stored_requests(store, name)
            text = catalog.stored_text(store, name)
            settings = requests[-1].settings.changed(**given) if requests else _first_settings(store, name, given)
            found[checked(settings, [text], typed=given)].append(text)
    return found


def _first_settings(store: Store, text: str, given: Mapping[str, Any]) -> Settings:
    """Only a text that `order` stored has a reason to have no request."""
    if store.files("runs", text) or not store.files("orders", text):
        raise SweepError(f"{store.folder} does not say what was asked of {text}; repeat the command that stored it")
    logging.getLogger("hmmsweep").warning("Note: %r has had no sweep, so any option not given has its default", text)
    return Settings.asked(**given)


def _plan(
    ledger: FolderLedger,
    corpora: Mapping[tuple[str, str], Corpus],
    settings: Settings,
    finished: Sequence[Settings],
    progress: Progress,
    language: Sequence[NGrams],
) -> Task[None]:
    store, text = ledger.store, ledger.text
    modes = {spaces: corpora[text, spaces] for spaces in settings.spaces}
    rivals = {mode: corpora[text, mode] for spaces in modes for mode in comparable(spaces) if (text, mode) in corpora}
    folds = Folds(store, text, rivals, settings, progress.count_folds)

    def scored(explore: Explore | None = None) -> Task[None]:
        yield [plan_counts(folds, settings, ledger.stored, explore), folds.chains()]
        yield [folds.probe()]

    if has_models(settings, finished):  # a later version might plan other searches
        tasks = [scored()]
    elif settings.auto:
        tasks = [plan_models(modes, settings, ledger, widen=scored)]
    else:
        tasks = [plan_models(modes, settings, ledger), scored()]
    yield [*tasks, *(plan_orders(store, text, corpus, settings) for corpus in modes.values())]
    if language:
        yield from plan_keys(ledger, settings, language)


def _placement(where: Where, corpora: Sequence[Corpus], settings: Settings) -> Placement:
    parts = [settings, settings.larger(AUTO_STATES[-1])] if settings.auto else [settings]
    needed = max(job_bytes(corpus, part) for corpus in corpora for part in parts)
    chained = filter(None, (corpus.for_chains for corpus in corpora))
    order_jobs = [order_tables.job_bytes(corpus, settings.orders) for corpus in chained] * (1 + settings.folds)
    return placed(where, needed, order_jobs, is_small(corpora, settings))


def placed(where: Where, needed: float, order_jobs: Sequence[float] = (), small: bool = False) -> Placement:
    """For jobs that fit models in so many bytes, beside any that find orders."""
    found = cluster.find(where.address)
    cpus = where.cpus
    if isinstance(found, cluster.Embedded):
        order_tables.check_fits_here(order_jobs)
        cpus = resources.embedded_cpus(where.cpus, needed, order_jobs)
    return Placement(found, cpus, where.wait, max([needed, *order_jobs]), small)


def execute(
    schedule: Schedule, corpora: Mapping[tuple[str, str], Corpus], placement: Placement, progress: Bar
) -> list[str]:
    """Run the jobs on Ray. Returns the causes of any that kept failing."""
    if not len(schedule):
        progress.say("Every run is stored already")
        return []
    return Driver(schedule, corpora, progress).run(placement)
