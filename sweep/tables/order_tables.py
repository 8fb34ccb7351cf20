"""How far back a text remembers: the tables of Markov order, grammar depth and the context tree."""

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

TOP_ORDER = 6
LISTED_TRANSITIONS = 100_000  # for each chain, and for the tree
LISTED_WORDS = 10_000  # forbidden words, and leaves
FEWEST_SYMBOLS = 10  # on the ladder of sizes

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
    return resources.PROCESS_BYTES + 2 * corpus.codes.nbytes + peak_bytes(corpus, usable_orders(corpus, orders)[-1])


def check_fits_here(jobs: Iterable[float]) -> None:
    remedy = "finding the Markov order takes that much, so give it a part of the text"
    resources.check_fits(max(jobs), resources.local_memory(), "this machine", remedy)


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
    kept_orders, kept_sizes = ((), ()) if earlier is None else _extent(earlier, corpus)
    orders = usable_orders(corpus, (*usable_orders(corpus, None), *kept_orders) if orders is None else orders)
    heads = _heads(corpus, (*_ladder(corpus, orders), *kept_sizes) if sizes is None else sizes)
    scores, log_likelihoods, tree = survey(corpus, orders, heads)
    picks = [score for score in scores if score.selected and score.symbols == heads[-1] and score.scored]
    tallies = _picked_tallies(corpus.head(heads[-1]), picks)
    parts: dict[str, Sequence[Columns]] = {
        "orders": [dict(zip(Score._fields, map(list, zip(*scores, strict=True)), strict=True))],
        "chains": _chains(corpus, tallies, picks),
        "grammars": [_grammar(corpus, tallies, pick) for pick in picks if pick.criterion == "grammar"],
        "trees": [_tree(corpus, tree)],
        "tree_transitions": _tree_transitions(corpus, tree),
        "markov_scores": [_markov_scores(corpus, orders, log_likelihoods)],
    }
    labels = {"text": name, "spaces": corpus.spaces}
    return {table: _table(SCHEMAS[table], [{**labels, **part} for part in parts[table]]) for table in ORDER_TABLES}


def again(name: str, corpus: Corpus, curves: pa.Table) -> dict[str, pa.Table]:
    """The tables that came with these rows of `orders`."""
    return tables(name, corpus, *_extent(curves, corpus))


def suffice(curves: pa.Table, corpus: Corpus, orders: tuple[int, ...] | None) -> bool:
    """Whether these rows of `orders` reach the whole text, and have just the orders given, if any are."""
    return len(corpus) in curves["symbols"].to_pylist() and orders in (None, _extent(curves, corpus)[0])


def _extent(curves: pa.Table, corpus: Corpus) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The orders and the sizes of some rows of `orders`."""
    sizes = curves["symbols" if corpus.sequences == 1 else "sequences"]
    return tuple(sorted(set(curves["order"].to_pylist()))), tuple(set(sizes.to_pylist()))


def _ladder(corpus: Corpus, orders: Sequence[int]) -> list[int]:
    """1, 3, 10, 30 and so on, from the first size that can score every order, and then all of the data."""
    single = corpus.sequences == 1
    whole = len(corpus) if single else corpus.sequences
    rungs = [
        step * 10**power for power in range(len(str(whole))) for step in (1, 3) if 3 * step * 10**power <= 2 * whole
    ]
    heads = {rung: corpus.head(_heads(corpus, [rung])[0]) for rung in rungs}
    usable = [
        rung for rung, head in heads.items() if len(head) >= FEWEST_SYMBOLS and np.diff(head.bounds).max() > orders[-1]
    ]
    return [*usable, whole]


def _heads(corpus: Corpus, sizes: Sequence[int]) -> list[int]:
    """The symbols in each training set, ascending. A size beyond the data means all of it."""
    if not sizes or min(sizes) < 1:
        raise SweepError("--sizes must be 1 or more; give numbers of sequences, or of symbols for one sequence")
    if corpus.sequences == 1:
        return sorted({min(size, len(corpus)) for size in sizes})
    return sorted({int(corpus.bounds[min(size, corpus.sequences)]) for size in sizes})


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
    words, total = grammar.forbidden_words(corpus, tallies[: pick.order + 1], LISTED_WORDS)
    return {
        "depth": pick.order,
        "growth": pick.growth,
        "forbidden": _one_list(_spelled(corpus, words)),
        "forbidden_count": total,
        "cut": total > LISTED_WORDS,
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


def _markov_scores(corpus: Corpus, orders: Sequence[int], log_likelihoods: Sequence[float]) -> Columns:
    parameters = [markov.parameters(len(corpus.alphabet), order) for order in orders]
    log_probs = np.array(log_likelihoods) / (markov.LN2 * len(corpus))
    bic, aic = np.array([criteria(*fit, len(corpus)) for fit in zip(log_probs, parameters, strict=True)]).T
    return {"order": list(orders), "log_prob": log_probs, "parameters": parameters, "bic": bic, "aic": aic}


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
