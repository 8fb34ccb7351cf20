import math
from collections import Counter
from itertools import islice, product

import numpy as np
import pytest
from scipy.special import logsumexp
from support import corpus_of

from models.order.context_tree import best_tree, leaf_contexts, leaf_transitions
from models.order.contexts import levels
from sweep.readers.reading import Reading
from sweep.readers.source import read

ROUNDING = 1e-9


def fitted(corpus, depth):
    tallies = [level.skipping(level.whole, len(corpus), depth) for level in islice(levels(corpus), depth + 1)]
    return best_tree(tallies, len(corpus.alphabet))


def spelled(corpus, groups):
    return ["".join(corpus.alphabet[code] for code in word) for words in groups for word in words]


def leaves(corpus, tree, limit=1000):
    return spelled(corpus, leaf_contexts(corpus, tree, limit))


def all_trees(alphabet, depth, context=""):
    yield (context,)
    if len(context) < depth:
        for parts in product(*(list(all_trees(alphabet, depth, older + context)) for older in alphabet)):
            yield sum(parts, ())


def followers(sequences, leaf, depth):
    return Counter(text[at] for text in sequences for at in range(depth, len(text)) if text[:at].endswith(leaf))


def log_joint(sequences, tree, size, depth):
    stop = 1 - 2 ** (1 - size)
    total = (len(tree) - 1) / (size - 1) * math.log(1 - stop) + sum(len(leaf) < depth for leaf in tree) * math.log(stop)
    for counts in (followers(sequences, leaf, depth) for leaf in tree):
        total += sum(math.lgamma(count + 0.5) - math.lgamma(0.5) for count in counts.values())
        total -= math.lgamma(counts.total() + size / 2) - math.lgamma(size / 2)
    return total


@pytest.mark.parametrize("seed", range(12))
def test_against_every_tree(seed):
    rng = np.random.default_rng(seed)
    alphabet, depth = ("ab", 3) if seed % 2 else ("abc", 2)
    motifs = [alphabet, "".join(rng.choice(list(alphabet), 4))]
    sequences = ["".join(rng.choice(motifs, 12)), alphabet, "".join(rng.choice(motifs, 3))]
    joints = {frozenset(tree): log_joint(sequences, tree, len(alphabet), depth) for tree in all_trees(alphabet, depth)}
    corpus = corpus_of(*sequences)
    tree = fitted(corpus, depth)
    found = leaves(corpus, tree)
    assert tree.log_weighted == pytest.approx(logsumexp(list(joints.values())), rel=ROUNDING)
    assert tree.log_maximal == pytest.approx(max(joints.values()), rel=ROUNDING)
    assert joints[frozenset(found)] == pytest.approx(tree.log_maximal, rel=ROUNDING)
    assert (tree.leaves, tree.depth) == (len(found), max(map(len, found)))

    listed, total = leaf_transitions(corpus, tree, 1000)
    counts = dict(
        zip(
            spelled(corpus, [part.words for part in listed]),
            np.concatenate([part.counts for part in listed]),
            strict=True,
        )
    )
    assert counts == {leaf + symbol: n for leaf in found for symbol, n in followers(sequences, leaf, depth).items()}
    assert total == len(counts)


def test_a_repeated_word():
    corpus = corpus_of("001" * 10)
    tree = fitted(corpus, 3)
    assert leaves(corpus, tree) == ["1", "00", "10"]
    assert (tree.log_weighted, tree.log_maximal) == pytest.approx((-6.440849, -8.520313), abs=1e-6)


def test_the_pewees_song(corpora):
    corpus = read(corpora / "pewee.txt", Reading(format="chars")).corpus
    tree = fitted(corpus, 10)
    assert (tree.depth, tree.leaves) == (4, 11)
    assert tree.posterior == pytest.approx(0.1244, abs=5e-5)
    assert tree.log_weighted == pytest.approx(-367.193, abs=5e-4)
    seen = set(spelled(corpus, [part.words[:, :-1] for part in leaf_transitions(corpus, tree, 1000)[0]]))
    assert len(set(leaves(corpus, tree)) - seen) == 2


def test_memory_that_varies_with_the_context_is_recovered():
    chance = {"1": 0.2, "10": 0.8, "000": 0.7, "100": 0.3}
    text = "000"
    for draw in np.random.default_rng(0).random(10_000):
        text += "01"[int(draw < next(value for leaf, value in chance.items() if text.endswith(leaf)))]
    corpus = corpus_of(text)
    tree = fitted(corpus, 10)
    assert leaves(corpus, tree) == list(chance)
    assert leaves(corpus, tree, limit=2) == ["1", "10"]


def test_an_alphabet_so_large_that_beta_rounds_to_one():
    tree = fitted(corpus_of(list(range(1200)) * 10), 3)
    assert (tree.depth, tree.leaves, tree.posterior) == (1, 1200, 1)
