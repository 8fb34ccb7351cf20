"""A model with the distinctions of two.

Among many states, two good optima are alike in most places, and each is the better in a few. Their likeliest paths
show where the second tells apart what the first does not.
"""

import numpy as np

from models import inference
from models.corpus import Corpus
from models.hmm import Hmm, from_joints
from models.search.refining.splits import PATH_SYMBOLS
from models.search.warm_start import sample

KEPT = 0.05  # of the model itself, since the path is not the truth
DOUBT = 0.3  # how far the counts are disturbed, on a log scale, so that children differ


def crossed(model: Hmm, mate: Hmm, corpus: Corpus, movable: int, more: int, rng: np.random.Generator) -> Hmm:
    """`model` with up to so many more states: the largest parts of its own that `mate` gives to another."""
    if corpus.observed > PATH_SYMBOLS:
        corpus = sample(corpus, PATH_SYMBOLS, rng.random())
    own, other = (inference.viterbi(each, corpus.codes, corpus.bounds).astype(np.int64) for each in (model, mate))
    parts = np.bincount(own * mate.size + other, minlength=model.size * mate.size).reshape(model.size, mate.size)
    parts[np.arange(model.size), parts.argmax(axis=1)] = parts[movable:] = 0
    largest = np.argsort(-parts * np.exp(DOUBT * rng.standard_normal(parts.shape)), axis=None, kind="stable")[:more]
    is_new = np.isin(np.arange(parts.size), largest).reshape(parts.shape) & (parts > 0)
    old = np.repeat(np.arange(model.size), 1 + is_new.sum(axis=1))
    path = (np.searchsorted(old, np.arange(model.size))[:, None] + is_new * is_new.cumsum(axis=1))[own, other]

    state_pairs, joint = np.zeros((len(old), len(old))), np.zeros((len(old), len(corpus.alphabet) + 1))
    goes_on = np.delete(np.arange(len(path)), corpus.bounds[1:] - 1)
    np.add.at(state_pairs, (path[goes_on], path[goes_on + 1]), 1 / len(path))
    np.add.at(joint, (path, corpus.codes), 1 / len(path))
    part = 1 / np.bincount(old)[old, None]
    kept = KEPT * part * part.T * model.state_pairs[old][:, old], KEPT * part * model.joint[old]
    return from_joints(state_pairs + kept[0], joint[:, :-1] + kept[1])
