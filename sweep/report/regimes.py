"""What a model with a context or channels adds to the description of its states, and where lasting states lie."""

from collections.abc import Callable, Sequence

import numpy as np

from models import diagnostics
from models.arrays import Integers
from models.corpus import Corpus
from models.folds import LEAST_STAY
from models.hmm import Hmm
from sweep.report import states
from sweep.report.glyphs import visible
from sweep.report.states import Profile
from sweep.report.table import Table, numbers, words
from sweep.storage.model import Model

NAMING, EXAMPLES = 3, 5  # the patterns in a state's name, and the sequences that are named for it


def profiles(model: Model, label: Callable[[str], str], corpus: Corpus | None = None) -> list[Profile]:
    """Those of any model."""
    found = states.profiles(model.hmm, model.alphabet, label, corpus)
    if model.tables:
        patterns = states.profiles(model.coded, _patterns(model.tables.contexts.words, model.alphabet), label)
        return [_telling(own._replace(enriched=other.enriched)) for own, other in zip(found, patterns, strict=True)]
    if not model.channels:
        return found
    return [
        _telling(own._replace(emits={code: states.emitted(label(model.alphabet[code]), row[code]) for code in codes}))
        for own, row, codes in zip(found, model.emission, _likeliest_values(model).tolist(), strict=True)
    ]


def _patterns(words: Integers, alphabet: Sequence[str]) -> list[str]:
    """The space is spelled as people are shown it, since a label does that only for a whole symbol."""
    joint = "" if all(len(symbol) == 1 for symbol in alphabet) else "→"
    shown = ["␣" if symbol == " " else symbol for symbol in alphabet]
    return [joint.join(shown[code] for code in word if code < len(shown)) for word in words.tolist()]


def _telling(profile: Profile) -> Profile:
    """Named by what sets it apart, unless its composition does that."""
    named = " ".join(chip.label for chip in list(profile.enriched.values())[:NAMING])
    return profile._replace(gist=profile.composition or named or profile.gist, composition="")


def _likeliest_values(model: Model) -> Integers:
    """[state, channel], as places in the alphabet."""
    channels = np.array(model.channels)
    owns = (np.flatnonzero(channels == channel) for channel in dict.fromkeys(model.channels or ()))
    return np.column_stack([own[model.emission[:, own].argmax(axis=1)] for own in owns])


def by_channel(model: Model, tags: Sequence[str]) -> Table[str]:
    rows = []
    for channel, codes in zip(dict.fromkeys(model.channels or ()), _likeliest_values(model).T.tolist(), strict=True):
        values = (model.alphabet[code].removeprefix(f"{channel}=") for code in codes)
        chances = map(states.percent, model.emission[range(len(codes)), codes])
        rows.append([channel, *(f"{value} ({chance})" for value, chance in zip(values, chances, strict=True))])
    return Table(words("channel", *tags), rows, "Each state's likeliest value in each channel")


def holds_sequences(model: Hmm, context: int, corpus: Corpus) -> bool:
    """Whether its states are clusters or regimes, so that a sequence has a main one."""
    are_regimes = context and diagnostics.changes_per_sequence(model, corpus) * corpus.sequences * LEAST_STAY < len(
        corpus
    )
    is_sorted = corpus.sequences > 1 and model.size > 1 and corpus.spaces != "break"
    return is_sorted and bool(are_regimes or diagnostics.outlasts(model, corpus))


def holdings(path: Integers, corpus: Corpus, tags: Sequence[str], names: Sequence[str] | None) -> Table[str]:
    """The sequences that are mostly in each state."""
    owners = np.repeat(np.arange(corpus.sequences), np.diff(corpus.bounds))
    main = (
        np.bincount(owners * len(tags) + path, minlength=corpus.sequences * len(tags)).reshape(-1, len(tags)).argmax(1)
    )
    rows = []
    for state, tag in enumerate(tags):
        own = np.flatnonzero(main == state)
        examples = own[np.linspace(0, len(own) - 1, min(len(own), EXAMPLES)).round().astype(int)]
        rows.append([tag, f"{len(own):,}", ", ".join(visible(names[at]) if names else str(at + 1) for at in examples)])
    caption = "The sequences that are mostly in each state; decode --each gives them all"
    return Table(words("state") + numbers("sequences") + words("such as"), rows, caption)


def likeliest_path(model: Model, corpus: Corpus) -> Integers:
    from models.inference import viterbi

    return viterbi(
        *model.coding.applied(model.coded, corpus if model.channels else corpus.with_alphabet(model.alphabet))
    )
