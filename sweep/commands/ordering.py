"""Finding the Markov order, the grammar depth and the context tree of some texts."""

from collections.abc import Sequence

from sweep.readers.text import Text
from sweep.settings import Settings
from sweep.storage import catalog, derived
from sweep.storage.store import Store
from sweep.tables import order_tables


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
        for (name, mode), corpus in corpora.items():
            earlier = derived.stored_curves(store, name, mode)
            found[name, mode] = order_tables.tables(name, corpus, orders, sizes, earlier)
            derived.store_order_tables(store, name, {mode: found[name, mode]})
    return found
