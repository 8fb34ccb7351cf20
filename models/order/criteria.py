"""Every criterion at every order and training size, from one pass over the orders."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from models.corpus import Corpus
from models.order import context_tree, grammar, markov
from models.order.contexts import Level, Tally, levels, longest

CRITERIA = ("markov", "grammar", "bic", "aic", "evidence")
TIE = 1e-12  # bits per symbol; closer values differ by rounding alone


class Training(NamedTuple):
    """The first so many symbols of the corpus."""

    symbols: int
    skip: int  # the highest order asked for that it is long enough for


class Score(NamedTuple):
    criterion: str
    order: int
    symbols: int
    scored: int = 0
    value: float | None = None  # None where no sequence is longer than the order
    growth: float | None = None
    selected: bool = False


class Survey(NamedTuple):
    scores: list[Score]  # by size, criterion and order
    log_likelihoods: list[float]  # for each order, ln P of every symbol of the corpus
    tree: context_tree.Tree  # at the largest size


def survey(corpus: Corpus, orders: Sequence[int], heads: Sequence[int]) -> Survey:
    """`orders` ascend, as do `heads`, the numbers of symbols to train on."""
    size = len(corpus.alphabet)
    trainings = [_training(corpus.head(symbols), orders) for symbols in heads]
    depth = context_tree.max_depth(corpus.head(heads[-1]))
    curves = defaultdict(list)  # by size and criterion
    log_likelihoods, tallies = [], []
    openings = 0.0  # ln P of the sequences' first symbols, which have too few before them for the present order
    for order, level in enumerate(islice(levels(corpus), max(orders[-1], depth) + 1)):
        if order in orders:
            for training in trainings:
                for score in _scores(level, training, size):
                    curves[score.symbols, score.criterion].append(score)
            log_likelihoods.append(openings + markov.log_likelihood(level.whole))
        if order < orders[-1]:
            openings += markov.opening_log_likelihood(level)
        if order <= depth:
            tallies.append(level.skipping(level.head(heads[-1]), heads[-1], depth))
    scores = [score for curve in curves.values() for score in _with_best_selected(curve)]
    return Survey(scores, log_likelihoods, context_tree.best_tree(tallies, size))


def _training(head: Corpus, orders: Sequence[int]) -> Training:
    length = longest(head)
    return Training(len(head), max((order for order in orders if order < length), default=0))


def _scores(level: Level, training: Training, size: int) -> Iterator[Score]:
    own = level.head(training.symbols)

    def score(criterion: str, tally: Tally, value: float | None, growth: float | None = None) -> Score:
        return Score(criterion, tally.order, training.symbols, tally.scored, value, growth)

    if own.scored == 0:
        yield from (score(criterion, own, None) for criterion in CRITERIA)
        return
    growth = grammar.growth(own)
    yield score("markov", own, markov.markov_criterion(own, size, training.symbols))
    yield score("grammar", own, grammar.grammar_criterion(growth, own.order, size, training.symbols), growth)
    common = level.skipping(own, training.symbols, training.skip)
    yield from (score(name, common, value) for name, value in markov.standard_criteria(common, size).items())


def _with_best_selected(curve: list[Score]) -> list[Score]:
    """On a tie, the lowest order is the best."""
    values = np.array([-np.inf if score.value is None else score.value for score in curve])
    best = int(np.argmax(values >= values.max() - TIE))
    return [score._replace(selected=place == best) for place, score in enumerate(curve)]
