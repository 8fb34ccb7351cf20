"""Which coding a text has, and its tokens."""

from functools import lru_cache

from models.constraints import Constraint
from models.corpus import Corpus
from models.emissions.channels import Channels
from models.emissions.coding import Coding
from models.emissions.contexts import Contexts


def coded(corpus: Corpus, context: int, plain: bool, constraint: Constraint) -> tuple[Coding, Corpus]:
    if context:
        return _in_contexts(corpus, context, not plain, constraint.fixes_emissions)
    return coding_of(corpus), corpus


def coding_of(corpus: Corpus) -> Coding:
    """Without a context."""
    return Channels.of(corpus) if corpus.channels else Coding(corpus.alphabet)


@lru_cache(maxsize=4)
def _in_contexts(corpus: Corpus, order: int, smoothed: bool, dense: bool) -> tuple[Coding, Corpus]:
    coding = Contexts.of(corpus, order, smoothed, dense)
    return coding, coding.tokens(corpus)
