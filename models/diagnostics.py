"""Signs that a fitted model's states are not what they seem. Each is read from the parameters and the lengths alone."""

import math
from itertools import combinations

import numpy as np

from models.arrays import Flags, Floats, Integers, normalised
from models.corpus import Corpus
from models.hmm import FLOOR, Hmm
from models.scores import baselines

MODERATE = 0.1  # bits a symbol that a moderate structure gains
USED = 0.01  # a state with a smaller share is passed over
SURE, SHOWN = 0.95, 0.9  # a chance that is as good as 1; and that of its symbol, for a state that shows itself
LIKE_SYMBOLS, LIKE_STAYS = 0.15, 0.3  # the most Bhattacharyya distance between alike states: in a symbol, and in a stay
LASTING = 3  # symbols, in a stay that has a length worth describing
PLACES = 48  # at which the states' chances are followed through a sequence
BY_PLACE = 0.3  # the part of the states' entropy that the place must explain
LARGEST_PERIOD = 0.9  # as a share of the data
EXPECTED_REPEATS = 10  # by chance, for their absence to mean anything


def is_little_data(corpus: Corpus) -> bool:
    """Whether a moderate gain would be less than BIC charges for a second state. Rare symbols hardly count."""
    in_use = 2 ** -baselines(corpus).log_prob
    if corpus.channels:
        in_use = min(in_use, corpus.factors.entries)
    return MODERATE * corpus.observed < (in_use + 2) / 2 * math.log2(corpus.observed)


def lacks_repeats(corpus: Corpus) -> bool:
    """Whether no symbol follows itself, though chance would have many do so."""
    if (corpus.pairs.left == corpus.pairs.right).any():
        return False
    return bool(corpus.pair_counts.sum() * (corpus.frequencies @ corpus.frequencies) >= EXPECTED_REPEATS)


def shown_symbols(model: Hmm, corpus: Corpus) -> int:
    """How many symbols the states emit, if each state has but one and those are nearly all the text. Otherwise 0."""
    used = model.emission[model.shares >= USED]
    symbols = np.unique(used.argmax(axis=1))
    return len(symbols) if used.max(axis=1).min() >= SHOWN and corpus.frequencies[symbols].sum() >= SURE else 0


def is_observed(model: Hmm, corpus: Corpus) -> bool:
    return shown_symbols(model, corpus) == model.size > 1


def changes_per_sequence(model: Hmm, corpus: Corpus) -> float:
    return (len(corpus) / corpus.sequences - 1) * _rate(model)


def _rate(model: Hmm) -> float:
    return max(1 - float(model.leaving @ model.transition.diagonal()), 0)


def outlasts(model: Hmm, corpus: Corpus) -> bool:
    """Whether a stay is on average as long as a sequence, where there are more sequences than states."""
    return corpus.sequences > model.size and _rate(model) * len(corpus) / corpus.sequences <= 1


def emission_kinds(model: Hmm) -> list[Integers]:
    """The states in sets that emit alike: so alike that not even a whole stay would tell them apart."""
    kinds = [np.array([state]) for state in np.flatnonzero(model.shares >= USED)]
    while len(kinds) > 1:
        roots = np.sqrt([normalised(model.joint[kind].sum(axis=0)) for kind in kinds])
        distances, stays = -np.log((roots @ roots.T).clip(FLOOR)), [_stay(model, kind) for kind in kinds]
        alike = [
            (distances[one, other], one, other)
            for one, other in combinations(range(len(kinds)), 2)
            if distances[one, other] <= min(LIKE_SYMBOLS, LIKE_STAYS / min(stays[one], stays[other]))
        ]
        if not alike:
            break
        _, one, other = min(alike)
        kinds[one] = np.append(kinds[one], kinds.pop(other))
    return kinds


def _stay(model: Hmm, states: Integers) -> float:
    """The mean time among some states."""
    within = model.state_pairs[np.ix_(states, states)].sum() / max(model.leaving[states].sum(), FLOOR)
    return 1 / max(1 - float(within), FLOOR)


def describes_timing(model: Hmm, kinds: list[Integers]) -> bool:
    """Whether some states that emit alike share one lasting stay between them."""
    return len(kinds) > 1 and any(len(kind) > 1 and _stay(model, kind) >= LASTING for kind in kinds)


def reachable(links: Flags) -> Flags:
    """Whether each state ever leads to each other."""
    return np.linalg.matrix_power(links | np.eye(len(links), dtype=np.bool_), len(links))


def comes_once(model: Hmm, corpus: Corpus) -> bool:
    """Whether a sequence starts in one state, and takes about one step to each of the others.

    Or the same of sets of states, of which none is most of the data, where no step leads back to an earlier set.
    """
    is_used, steps = model.shares >= USED, model.state_pairs * (len(corpus) / corpus.sequences - 1)
    reaches = reachable(steps * corpus.sequences >= 0.5)
    for together in np.eye(model.size, dtype=np.bool_), reaches & reaches.T:
        others = len(np.unique(together[is_used], axis=0)) - 1
        is_divided = others and (together @ model.shares).max() <= LARGEST_PERIOD
        if is_divided and (together @ model.start).max() >= SURE and 0.7 <= steps[~together].sum() / others <= 1.5:
            return True
    return False


def follows_place(model: Hmm, corpus: Corpus, kinds: list[Integers]) -> bool:
    """Whether the place in a sequence says much of the state; or of which it is, among those that emit alike."""
    lengths = np.diff(corpus.bounds)
    step, chances = -(-int(lengths.max()) // PLACES), [model.start]
    leap, places = np.linalg.matrix_power(model.transition, step), range(0, lengths.max(), step)
    for _ in places[1:]:
        chances.append(chances[-1] @ leap)
    joint = np.array([own * np.count_nonzero(lengths > place) for own, place in zip(chances, places, strict=True)])
    alike = [joint[:, kind] for kind in kinds if len(kind) > 1]
    return any(parts and _explained(parts) >= BY_PLACE for parts in ([joint], alike))


def _explained(joints: list[Floats]) -> float:
    """The part of the columns' entropy that the rows explain, over some tables of counts."""

    def entropy(counts: Floats) -> float:
        """Of each row, times its count."""
        return -float((counts * np.log(normalised(counts).clip(FLOOR))).sum())

    whole = sum(entropy(joint.sum(axis=0)) for joint in joints)
    return 1 - sum(map(entropy, joints)) / whole if whole > 0 else 0
