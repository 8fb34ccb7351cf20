from collections import Counter, defaultdict

import numpy as np
import pytest
from support import corpus_of

import sweep
from models.folds import Fold
from models.order.prediction import predictions

RNG = np.random.default_rng(0)
ROUNDING = 1e-9


def counted_out(fold, order):
    """Each block's log2 P under a chain that backs off, from a dictionary of contexts."""
    corpus, followers = fold.corpus, defaultdict(Counter)
    known = np.where(fold.held, corpus.gap, corpus.codes)

    def contexts(codes, place):
        first = corpus.bounds[np.searchsorted(corpus.bounds, place, side="right") - 1]
        before = ("start", *codes[first:place].tolist())
        found = (before[-length:] for length in range(1, min(order, len(before)) + 1))
        return [context for context in found if corpus.gap not in context]

    for place in np.flatnonzero(known != corpus.gap):
        for context in contexts(known, place):
            followers[context][known[place]] += 1
    alone = np.bincount(known, minlength=corpus.gap)[: corpus.gap] + 0.5
    places, log_probs = np.flatnonzero(fold.scored), []
    for place in places:
        symbol = corpus.codes[place]
        probability = alone[symbol] / alone.sum()
        for seen in filter(None, (followers[context] for context in contexts(corpus.codes, place))):
            probability = (seen[symbol] + len(seen) * probability) / (seen.total() + len(seen))
        log_probs.append(np.log2(probability))
    return fold.by_block(places, np.array(log_probs))


@pytest.mark.parametrize(("sequences", "symbols"), [(1, "abc"), (60, "abc"), (3, "aabbcc" * 3 + "?"), (40, "aab?")])
def test_chains_score_as_a_dictionary_of_contexts_does(sequences, symbols):
    lengths = RNG.integers(1, 1400 // sequences, sequences) + 300 // sequences
    corpus = corpus_of(*("".join(RNG.choice(list(symbols), length)) for length in lengths), "z")
    for fold in (Fold(corpus, number, 3, 0) for number in range(3)):
        for order, found in enumerate(predictions(fold, 3).chains):
            np.testing.assert_allclose(found, counted_out(fold, order), atol=ROUNDING)


def totals(corpus, top):
    found = [predictions(Fold(corpus, number, 5, 0), top) for number in range(5)]
    chains = np.sum([np.sum(each.chains, axis=1) for each in found], axis=0)
    return chains, sum(each.tree.sum() for each in found), {each.depth for each in found}


def test_a_tree_that_is_a_chain_scores_as_that_chain():
    steps = RNG.choice(3, 4000, p=[0.7, 0.2, 0.1])
    chains, tree, depths = totals(corpus_of("".join(map(str, steps.cumsum() % 3))), 3)
    assert depths == {1}
    assert tree == pytest.approx(chains[1], abs=ROUNDING)


def test_the_tree_beats_every_chain_where_only_one_context_is_long():
    text = "abcd"
    while len(text) < 5000:
        text += "d" if text.endswith("aaa") else RNG.choice(list("aaabcd"))
    chains, tree, depths = totals(corpus_of(text), 5)
    assert depths == {3}
    assert tree > chains.max()


def test_rare_glyphs_do_not_decide_the_order_of_voynich_a(corpora):
    corpus = sweep.read(corpora / "ZL3b-n.txt", where="L=A", loci="P", glyphs="ch,sh,cth,ckh,cph,cfh").corpus
    merged = np.array(
        [symbol if count >= 20 else "*" for symbol, count in zip(corpus.alphabet, corpus.counts, strict=True)]
    )
    common = corpus_of(merged[corpus.codes].tolist())
    assert common.distinct < corpus.distinct / 2
    assert totals(corpus, 4)[0].argmax() == totals(common, 4)[0].argmax() >= 2
