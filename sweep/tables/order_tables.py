"""The tables of Markov order, grammar depth and the context tree. Each observed stretch counts as a sequence."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from models.arrays import Integers
from models.corpus import Corpus
from models.errors import SweepError
from models.order import context_tree, grammar, markov
from models.order.contexts import Tally, deepest, levels
from models.order.criteria import Score, survey
from models.order.footprint import peak_bytes
from models.scores import criteria
from sweep import limits, resources
from sweep.tables.schema import ORDER_TABLES, SCHEMAS
from sweep.tables.training_sizes import Sizes

TOP_ORDER = 6
LISTED_TRANSITIONS = 100_000  # for each chain, and for the tree
LISTED_WORDS = 10_000  # forbidden words, and leaves

Columns = Mapping[str, Any]  # a list or an array for each column, or one value for all of its rows


def usable_orders(corpus: Corpus, orders: tuple[int, ...] | None) -> tuple[int, ...]:
    """`orders`, ascending. The default stops short of an order that would leave most symbols unscored."""
    if orders is None:
        return tuple(range(deepest(corpus, TOP_ORDER) + 1))
    if not orders:
        raise SweepError("--orders names no order; give a range such as 0..6")
    for order in (min(orders), max(orders)):
        limits.check("--orders", order, 0, limits.ORDER)
    return tuple(sorted(set(orders)))


def job_bytes(corpus: Corpus, orders: tuple[int, ...] | None) -> float:
    """About the most that a process holds to make the tables."""
    stretches = corpus.without_gaps()
    texts = 2 * corpus.codes.nbytes + stretches.codes.nbytes + stretches.bounds.nbytes  # as read, as stored, and cut
    return resources.PROCESS_BYTES + texts + peak_bytes(stretches, usable_orders(stretches, orders)[-1])


def check_fits_here(jobs: Iterable[float]) -> None:
    remedy = "finding the Markov order takes that much, so give it a part of the text"
    resources.check_fits(max(jobs, default=0), resources.local_memory(), "this machine", remedy)


def tables(
    name: str,
    corpus: Corpus,
    orders: tuple[int, ...] | None,
    sizes: tuple[int, ...] | None,
    earlier: pa.Table | None = None,
) -> dict[str, pa.Table]:
    """Each of ORDER_TABLES. What is inferred comes from the largest size, `markov_scores` from the whole text.

    Where `orders` or `sizes` is not given, those of the `earlier` curves are kept beside the default ones.
    """
    if corpus.for_chains is None:
        raise SweepError(
            f"a chain needs steps with every channel observed, and in {name} under half are; give one --column"
        )
    corpus = corpus.for_chains.without_unused()
    stretches, amounts = corpus.without_gaps(), Sizes(corpus)
    if orders is None:
        orders = (*usable_orders(stretches, None), *(() if earlier is None else _orders_of(earlier)))
    orders = usable_orders(stretches, orders)
    if sizes is None:
        sizes = (*amounts.ladder(stretches, orders[-1]), *(() if earlier is None else amounts.of(earlier)))
    heads = amounts.heads(sizes)
    scores, log_likelihoods, tree = survey(stretches, orders, heads)
    picks = [score for score in scores if score.selected and score.symbols == heads[-1] and score.scored]
    tallies = _picked_tallies(stretches.head(heads[-1]), picks)
    parts: dict[str, Sequence[Columns]] = {
        "orders": [_curves(scores, amounts)],
        "chains": _chains(stretches, tallies, picks),
        "grammars": [_grammar(stretches, tallies, pick) for pick in picks if pick.criterion == "grammar"],
        "trees": [_tree(stretches, tree)],
        "tree_transitions": _tree_transitions(stretches, tree),
        "markov_scores": [_markov_scores(corpus, dict(zip(orders, log_likelihoods, strict=True)))],
    }
    labels = {"text": name, "spaces": corpus.spaces}
    return {table: _table(SCHEMAS[table], [{**labels, **part} for part in parts[table]]) for table in ORDER_TABLES}


def again(name: str, corpus: Corpus, curves: pa.Table) -> dict[str, pa.Table]:
    """The tables that came with these rows of `orders`."""
    return tables(name, corpus, _orders_of(curves), Sizes(corpus.for_chains or corpus).of(curves))


def suffice(curves: pa.Table, corpus: Corpus, orders: tuple[int, ...] | None) -> bool:
    """Whether these rows of `orders` reach the whole text, and have just the orders given, if any are."""
    return corpus.observed in curves["symbols"].to_pylist() and orders in (None, _orders_of(curves))


def _orders_of(curves: pa.Table) -> tuple[int, ...]:
    return tuple(sorted(set(curves["order"].to_pylist())))


def _curves(scores: Sequence[Score], sizes: Sizes) -> Columns:
    columns = {name: [getattr(score, name) for score in scores] for name in Score._fields}
    return columns | {"sequences": [sizes.sequences(score.symbols) for score in scores]}


def _picked_tallies(corpus: Corpus, picks: Sequence[Score]) -> list[Tally]:
    """Those of the orders picked, and of all below the grammar's depth."""
    wanted = {pick.order for pick in picks}
    wanted.update(*(range(pick.order) for pick in picks if pick.criterion == "grammar"))
    tallies = (level.whole for level in islice(levels(corpus), max(wanted, default=-1) + 1))
    return [tally for tally in tallies if tally.order in wanted]


def _chains(corpus: Corpus, tallies: Sequence[Tally], picks: Sequence[Score]) -> list[Columns]:
    chains: list[Columns] = []
    for tally in tallies:
        criteria = [pick.criterion for pick in picks if pick.order == tally.order and pick.criterion != "grammar"]
        if criteria:
            listed = markov.transitions(corpus, tally, markov.commonest(tally.counts, LISTED_TRANSITIONS))
            selected_by = pa.repeat(pa.scalar(criteria), len(listed.counts))
            chains.append({"selected_by": selected_by, **_transitions(corpus, listed, len(tally.counts))})
    return chains


def _tree_transitions(corpus: Corpus, tree: context_tree.Tree) -> list[Columns]:
    depths, total = context_tree.leaf_transitions(corpus, tree, LISTED_TRANSITIONS)
    return [_transitions(corpus, listed, total) for listed in depths]


def _transitions(corpus: Corpus, listed: markov.Transitions, total: int) -> Columns:
    return {
        "order": listed.words.shape[1] - 1,
        "context": _spelled(corpus, [listed.words[:, :-1]]),
        "symbol": _spelled(corpus, [listed.words[:, -1:]]).flatten(),
        "count": listed.counts,
        "probability": listed.probabilities,
        "transitions": total,
        "cut": total > LISTED_TRANSITIONS,
    }


def _grammar(corpus: Corpus, tallies: Sequence[Tally], pick: Score) -> Columns:
    forbidden = grammar.forbidden_words(corpus, tallies[: pick.order + 1], LISTED_WORDS)
    words = _spelled(corpus, forbidden.words)
    return {
        "depth": pick.order,
        "growth": pick.growth,
        "forbidden": _one_list(words),
        "forbidden_count": forbidden.total,
        "cut": forbidden.total > LISTED_WORDS,
        "expected": _one_list(pa.array(forbidden.expected)),
        "unexplained": _one_list(words.take(forbidden.unexplained())),
    }


def _tree(corpus: Corpus, tree: context_tree.Tree) -> Columns:
    return {
        "max_depth": len(tree.tallies) - 1,
        "scored": tree.tallies[0].scored,
        "depth": tree.depth,
        "leaves": tree.leaves,
        "posterior": tree.posterior,
        "log_weighted": tree.log_weighted,
        "log_maximal": tree.log_maximal,
        "contexts": _one_list(_spelled(corpus, context_tree.leaf_contexts(corpus, tree, LISTED_WORDS))),
        "cut": tree.leaves > LISTED_WORDS,
    }


def _markov_scores(corpus: Corpus, on_stretches: Mapping[int, float]) -> Columns:
    """`on_stretches` has each order's ln P where every gap ends a sequence."""
    found = _through_gaps(corpus, on_stretches) if corpus.unobserved else on_stretches
    size, gain = len(corpus.alphabet), markov.start_gain(corpus)
    has_own_start = 2 * gain > (size - 1) * np.log(corpus.observed)  # as a hidden model has, where BIC pays for it
    parameters = [markov.parameters(size, order) + (size - 1) * bool(order and has_own_start) for order in found]
    found = {order: value + gain * bool(order and has_own_start) for order, value in found.items()}
    log_probs = np.array(list(found.values())) / (markov.LN2 * corpus.observed)
    bic, aic = np.array([criteria(*fit, corpus.observed) for fit in zip(log_probs, parameters, strict=True)]).T
    return {"order": list(found), "log_prob": log_probs, "parameters": parameters, "bic": bic, "aic": aic}


def _through_gaps(corpus: Corpus, on_stretches: Mapping[int, float]) -> dict[int, float]:
    """Each order's ln P as a hidden model's is reckoned, with the default orders that gaps put out of reach."""
    from models.order import gapped_chains  # which alone needs Numba

    orders = set(on_stretches)
    if orders.issuperset(usable_orders(corpus.without_gaps(), None)):
        orders.update(usable_orders(corpus, None))
    fitted = list(islice(gapped_chains.log_likelihoods(corpus), max(orders) + 1))
    too_costly = {order: max(value, fitted[-1]) for order, value in on_stretches.items() if order >= len(fitted)}
    return {order: value for order, value in enumerate(fitted) if order in orders} | too_costly


def _spelled(corpus: Corpus, groups: Sequence[Integers]) -> pa.ListArray:
    """Matrices of codes as one list of symbols for each row."""
    lengths = np.repeat([words.shape[1] for words in groups], [len(words) for words in groups])
    symbols = pa.array(corpus.alphabet, pa.string()).take(np.concatenate([words.ravel() for words in groups]))
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), symbols)


def _one_list(values: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays([0, len(values)], values)


def _table(schema: pa.Schema, parts: Sequence[Columns]) -> pa.Table:
    batches = []
    for part in parts:
        long = {name: values for name, values in part.items() if isinstance(values, list | np.ndarray | pa.Array)}
        rows = len(next(iter(long.values())))
        constant = {name: pa.repeat(value, rows) for name, value in part.items() if name not in long}
        batches.append(pa.RecordBatch.from_pydict(long | constant, schema))
    return pa.Table.from_batches(batches, schema).combine_chunks()
