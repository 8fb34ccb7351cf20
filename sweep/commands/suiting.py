"""Settings that depend on the texts: what channels, gaps and a context rule out. All is checked before any work."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from models.constraints import CLUSTERS
from models.errors import SweepError
from models.search.methods import BAUM_WELCH, METHODS
from sweep.readers.text import Text
from sweep.settings import Settings

SYMBOLS_PER_CONTEXT = 2  # with fewer on average, most tables would be fitted to one symbol
MOST_DENSE_ENTRIES = 20_000_000  # of one state, where fixed emissions need every symbol in every context


def suited(settings: Settings, texts: Sequence[Text], typed: Collection[str]) -> Settings:
    """Without the default methods that cannot fit these texts."""
    for text in texts:
        corpus = text.corpus
        if corpus.channels:
            _check_channels(settings, text)
            settings = _without_pair_fits(settings, "methods" in typed, f"{text.name} has channels")
        elif corpus.unobserved and not len(corpus.pairs.left):  # as in a panel that skips every other year
            settings = _without_pair_fits(settings, False, f"{text.name} has no two symbols in a row")
        if max(settings.context):
            _check_context(settings, text)
        if settings.structure == CLUSTERS and corpus.sequences == 1 and "break" not in settings.spaces:
            raise SweepError(
                f"--structure {CLUSTERS} sorts sequences, and {text.name} is only one; cut it with --by or --lines"
            )
    return settings


def _without_pair_fits(settings: Settings, are_wanted: bool, cause: str) -> Settings:
    able = tuple(name for name in settings.methods if METHODS[name].full_model)
    if able == settings.methods or (able and not are_wanted):
        return replace(settings, methods=able)
    unable = next(name for name in settings.methods if name not in able)
    raise SweepError(f"{cause}, and {unable} fits pairs of symbols; use {BAUM_WELCH.name}")


def _check_channels(settings: Settings, text: Text) -> None:
    asked = {"--context": max(settings.context), "--language": settings.language}
    asked |= {f"--spaces {mode}": mode != "symbol" for mode in settings.spaces}
    if option := next((option for option, value in asked.items() if value), None):
        raise SweepError(f"{text.name} has channels, which do not go with {option}; leave it out, or give one --column")


def _check_context(settings: Settings, text: Text) -> None:
    from models.emissions.backoff import contexts_by_order
    from models.order.contexts import longest

    order = max(settings.context)
    for corpus in (text.corpus.with_spaces(mode) for mode in settings.spaces if mode != "state"):
        counts = np.array(contexts_by_order(corpus, order))
        are_shown = (counts * SYMBOLS_PER_CONTEXT <= corpus.observed) & (np.arange(order + 1) < longest(corpus))
        if not are_shown[order]:
            cause = "most of its contexts occur only once" if order < longest(corpus) else "no stretch of it is longer"
            most = max(int(are_shown.sum()) - 1, 0)
            raise SweepError(f"--context {order} is too large for {text.name}, as {cause}; give at most {most}")
        if settings.constraint.fixes_emissions and counts[order] * len(corpus.alphabet) > MOST_DENSE_ENTRIES:
            raise SweepError(f"--context {order} is too large for memory with fixed emissions; give a smaller one")
