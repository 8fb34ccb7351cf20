"""The tables of a model with a context: in its file, and as a DataFrame."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from models.arrays import Floats, Integers
from models.emissions.contexts import Contexts, in_order
from models.errors import SweepError
from sweep import limits

if TYPE_CHECKING:
    import pandas as pd

ABSENT = -1  # in a stored word, where a sequence or a gap cut its context short


def as_json(contexts: Contexts, entries: Floats) -> dict[str, Any]:
    return {
        "smoothed": contexts.smoothed,
        "words": np.where(contexts.words == len(contexts.alphabet), ABSENT, contexts.words).tolist(),
        "counts": contexts.counts.tolist(),
        "weights": entries.astype(np.float32).astype(str).astype(np.float64).tolist(),  # the shortest digits
    }


def from_json(content: Mapping[str, Any], alphabet: tuple[str, ...], size: int) -> tuple[Contexts, Floats]:
    damaged = SweepError("its context and its conditional tables do not agree; make it again with fit --out or export")
    try:
        given, order = content["conditional"], content["context"]
        words, counts = np.array(given["words"], np.int32), np.array(given["counts"], np.int64)
        weights, smoothed = np.array(given["weights"], np.float64), bool(given["smoothed"])
        limits.check("its context", order, 1, limits.CONTEXT)
    except KeyError, TypeError, ValueError, OverflowError:
        raise damaged from None
    if (words.shape, counts.shape, weights.shape) != ((counts.size, order + 1), (counts.size,), (size, counts.size)):
        raise damaged
    is_absent = words == ABSENT
    are_words = (words >= ABSENT).all() and (words < len(alphabet)).all() and not is_absent[:, -1].any()
    are_numbers = counts.min() >= 0 and (np.isfinite(weights) & (weights >= 0)).all()
    if not (are_words and are_numbers) or (is_absent[:, 1:] > is_absent[:, :-1]).any() or content.get("channels"):
        raise damaged
    words[is_absent] = len(alphabet)
    by_node = in_order(words, len(alphabet))
    contexts = Contexts(alphabet, words[by_node], counts[by_node], smoothed)
    if (contexts.chain.predicted(words)[1] < 0).any() or len(np.unique(words, axis=0)) < len(words):
        raise damaged
    return contexts, weights[:, by_node]


def as_frame(alphabet: tuple[str, ...], words: Integers, chances: Floats) -> pd.DataFrame:
    """`chances` has a row for each state."""
    import pandas as pd

    size = len(chances)
    before = [tuple(alphabet[code] for code in row if code < len(alphabet)) for row in words[:, :-1].tolist()]
    symbols = [alphabet[code] for code in words[:, -1].tolist()]
    states = np.repeat(np.arange(size), len(words))
    return pd.DataFrame(
        {"state": states, "before": before * size, "symbol": symbols * size, "probability": chances.ravel()}
    )
