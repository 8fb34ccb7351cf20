"""A sweep from end to end: check everything, store the request, run the jobs, and derive the tables."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from models.corpus import Corpus
from models.errors import SweepError
from sweep import limits, resources
from sweep.commands.fitting import fittable
from sweep.execution import cluster
from sweep.execution.driver import Driver, Placement
from sweep.planning.ledger import Ledger
from sweep.planning.plan import models_per_job, plan
from sweep.planning.schedule import Schedule, Task
from sweep.readers.text import Text
from sweep.report.terminal.progress import Progress
from sweep.settings import Settings, whole
from sweep.storage import catalog, derived
from sweep.storage.run_index import index
from sweep.storage.store import Store
from sweep.tables import order_tables


class Where(NamedTuple):
    address: str | None
    cpus: int | None
    wait: float


def sweep(texts: Sequence[Text], settings: Settings, store: Store, where: Where, progress: Progress) -> None:
    corpora = {text.name: {spaces: fittable(text, spaces) for spaces in settings.spaces} for text in texts}
    placement = _placement(where, [corpus for modes in corpora.values() for corpus in modes.values()], settings)
    with catalog.admitted(store, texts, settings):
        ledgers = [Ledger(store, text.name, progress.advance) for text in texts]
        for text, ledger in zip(texts, ledgers, strict=True):  # a better model may have to be carried into any of them
            for spaces in {cell.spaces for cell in ledger.stored} - set(settings.spaces):
                corpora[text.name][spaces] = text.corpus.with_spaces(spaces)
        progress.expect(settings, [ledger.stored for ledger in ledgers])
        with progress:
            failures = _run(corpora, settings, ledgers, placement, progress)
        for text in texts:
            derived.store_optima(store, text.name, index(store, text.name))
            catalog.store_request(store, text.name, settings, finished=not failures)
    if failures:
        raise SweepError(f"{failures[0]}; the other runs are in {store.folder}, and the same command tries it again")


def _placement(where: Where, corpora: Sequence[Corpus], settings: Settings) -> Placement:
    limits.check("--wait", where.wait, 0, limits.WAIT_SECONDS)
    needed = resources.job_bytes(corpora, settings, max(models_per_job(corpus, settings) for corpus in corpora))
    order_jobs = [order_tables.job_bytes(corpus, settings.orders) for corpus in corpora]
    found = cluster.find(where.address)
    if isinstance(found, cluster.Embedded):
        order_tables.check_fits_here(order_jobs)
        cpus: int | None = resources.embedded_cpus(where.cpus, needed, order_jobs)
    else:
        cpus = None if where.cpus is None else whole("--cpus", where.cpus, 1, limits.CPUS)
    return Placement(found, cpus, where.wait, max(needed, *order_jobs))


def _run(
    corpora: Mapping[str, Mapping[str, Corpus]], settings: Settings, ledgers: Sequence[Ledger],
    placement: Placement, progress: Progress,
) -> list[str]:  # fmt: skip
    def every_text() -> Task[None]:
        yield [plan(corpora[ledger.text], settings, ledger) for ledger in ledgers]

    schedule = Schedule(every_text())
    if not len(schedule):
        progress.say("Every run is stored already")
        return []
    sources = {(text, spaces): corpus for text, modes in corpora.items() for spaces, corpus in modes.items()}
    return execute(schedule, sources, placement, progress)


def execute(
    schedule: Schedule, corpora: Mapping[tuple[str, str], Corpus], placement: Placement, progress: Progress
) -> list[str]:
    return Driver(schedule, corpora, progress).run(placement)
