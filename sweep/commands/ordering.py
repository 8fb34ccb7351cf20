"""Finding the Markov order, the grammar depth and the context tree of some texts."""

from collections.abc import Sequence

import pyarrow as pa

from models.corpus import Corpus
from sweep.readers.text import Text
from sweep.report.order import OrderFindings
from sweep.report.text_scores import TextScores
from sweep.settings import Settings
from sweep.storage import catalog, derived
from sweep.storage.folder import StoredResults
from sweep.storage.parquet import encoded
from sweep.storage.store import Store
from sweep.tables import held_out, order_tables
from sweep.tables.schema import SCHEMAS


def find_orders(
    texts: Sequence[Text], settings: Settings, sizes: tuple[int, ...] | None, store: Store | None
) -> dict[tuple[str, str], derived.Tables]:
    """Every table of order and depth, for each text's name and space mode. They are stored if there is a `store`."""
    orders = settings.orders
    corpora = {(text.name, mode): text.corpus.with_spaces(mode) for text in texts for mode in settings.spaces}
    order_tables.check_fits_here(order_tables.job_bytes(corpus, orders) for corpus in corpora.values())
    if store is None:
        return {source: order_tables.tables(source[0], corpus, orders, sizes) for source, corpus in corpora.items()}
    found: dict[tuple[str, str], derived.Tables] = {}
    with catalog.writing(store, texts):
        results = StoredResults(store)
        for (name, mode), corpus in corpora.items():
            earlier = derived.stored_curves(store, name, mode)
            found[name, mode] = order_tables.tables(name, corpus, orders, sizes, earlier)
            derived.store_order_tables(store, name, {mode: found[name, mode]})
            _store_folds(TextScores(results, name), corpus, found[name, mode])
    return found


def _store_folds(text_scores: TextScores, corpus: Corpus, tables: derived.Tables) -> None:
    """Score the chains on held-out symbols, unless a sweep has, or --sizes asks about a part."""
    found = OrderFindings(tables, corpus)
    if found.symbols < corpus.observed or found.is_answered_by(text_scores.swept_chains(corpus.spaces)):
        return
    if rows := held_out.order_folds(text_scores.text, corpus, found.open_orders, text_scores.rows("folds")):
        file = encoded("folds", pa.Table.from_pylist(rows, SCHEMAS["folds"]))
        text_scores.results.store.append(text_scores.text, {"folds": file})
