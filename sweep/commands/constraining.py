"""`--structure` and `--language`: read once, and checked against the texts before any work."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from models.channels import channel_of
from models.constraints import NAMED, Entries, Language, Sized
from models.corpus import SPACE, Corpus
from models.errors import SweepError
from models.hmm import from_joints
from models.structure import SMALLEST, Structure
from sweep import limits
from sweep.commands import structure_file
from sweep.commands.suiting import suited
from sweep.files import is_uri
from sweep.readers import source as readers
from sweep.readers.reading import Reading
from sweep.readers.text import Text
from sweep.settings import Settings
from sweep.storage.model import Model, loaded
from sweep.wording import counted

if TYPE_CHECKING:
    from models.ciphers.ngrams import NGrams

LISTED = 5  # symbols in a message
PROSE = Reading(format="text")  # a language's letters need no words, since no option could say so


def with_contents(given: Mapping[str, Any]) -> tuple[dict[str, Any], Corpus | None]:
    """The settings that a user gave, with what a structure or a language says in place of where it is.

    Of a language they hold only the pairs, so its text comes too.
    """
    structure, source = given.get("structure"), given.get("language")
    if structure is not None and source is not None:
        raise SweepError("--structure and --language each say what the states are; give only one")
    if structure is not None:
        return {**given, "structure": _structure(structure)}, None
    if source is None:
        return dict(given), None
    language = _language(source)
    return {**given, "language": Language.of(language).content}, language


def ngrams_of(language: Corpus | None) -> list[NGrams]:
    """What a folder keeps of a language: enough for a cipher in any space mode."""
    if language is None:
        return []
    from models.ciphers.ngrams import NGrams

    modes = ["drop"] if language.space is None else ["symbol", "drop"]
    return [NGrams.of(language.with_spaces(spaces)) for spaces in modes]


def _structure(source: object) -> str:
    if isinstance(source, str) and source.strip().lower() in NAMED:
        return source.strip().lower()
    if isinstance(source, str | os.PathLike):
        if not is_uri(source) and not os.path.lexists(os.path.expanduser(source)):  # noqa: PTH111
            raise SweepError(f"--structure takes {', '.join(NAMED)} or a file, and there is no file {source}")
        return loaded(source, structure_file.entries, "structure", "mend it, with null for a free entry").content
    try:
        return structure_file.entries(source.as_dict() if isinstance(source, Model) else source).content
    except SweepError as error:
        raise SweepError(f"bad structure: {error}") from None


def _language(source: object) -> Corpus:
    is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)  # noqa: PTH113
    try:
        text = readers.read(source, like=PROSE if is_file else None)
    except SweepError as error:
        raise SweepError(
            f"--language: {error}. It takes no reading options, but in Python it may be a text from sweep.read"
        ) from None
    corpus = text.corpus.without_unused()
    if corpus.distinct > limits.STATES:
        raise SweepError(
            f"--language {text.name} has {corpus.distinct:,} distinct symbols, and a model at most {limits.STATES} "
            "states; remove the rare ones from it"
        )
    if len(set(corpus.alphabet) - {SPACE}) < 2 or not len(corpus.pairs.left):
        raise SweepError(f"--language {text.name} has too few symbols to show how they follow each other; give a book")
    return corpus


def recoded(text: Text, settings: Settings) -> Text:
    """`text`, with the alphabet that its models have."""
    return replace(text, unbroken=settings.constraint.recoded(text.unbroken))


def checked(settings: Settings, texts: Sequence[Text], typed: Collection[str]) -> Settings:
    """`settings` with the state count that its constraint implies, if that can produce all of the texts."""
    settings = suited(settings, texts, typed)
    constraint, implied = settings.constraint, {}
    if not isinstance(constraint, Sized):
        return settings
    for given in texts:
        text = recoded(given, settings)
        for spaces in settings.spaces:
            corpus = text.corpus.with_spaces(spaces)
            states = constraint.states(corpus)
            implied[states] = f"{text.name} in {spaces} mode"
            if isinstance(constraint, Entries) and constraint.alphabet:
                _check_alphabet(constraint.alphabet, text, corpus)
                structure_file.check_tables(constraint, corpus)
            if (structure := constraint.structure(states, corpus)).has_zeros:
                _check_produces(structure, text, corpus)
    if len(implied) > 1:
        both = " and ".join(f"{states} for {where}" for states, where in implied.items())
        raise SweepError(
            f"--language has a state for the space only where the text has spaces: {both}; sweep each alone"
        )
    [states] = implied
    if "states" in typed and settings.states != (states,):
        raise SweepError(f"{settings.constrained_by} has {counted(states, 'state')} here; leave --states out")
    return replace(settings, states=(states,))


def _check_alphabet(alphabet: tuple[str, ...], text: Text, corpus: Corpus) -> None:
    if SPACE in alphabet and corpus.space is None:
        raise SweepError(f"the structure's alphabet has the space, which --spaces {corpus.spaces} removes; take it out")
    listed = set(alphabet)
    if strangers := [value for value in alphabet if corpus.channels and not channel_of(value, corpus.channels)]:
        raise SweepError(f"the structure's alphabet has {strangers[0]!r:.40}, which is no CHANNEL=VALUE of {text.name}")
    named = {channel_of(value, corpus.channels) for value in alphabet}  # any other channel is all free
    symbols = [symbol for symbol in corpus.factors.names if channel_of(symbol, corpus.channels) in named]
    if unlisted := [symbol for symbol in symbols if symbol not in listed]:
        shown = ", ".join(f"{symbol!r:.40}" for symbol in unlisted[:LISTED])
        if len(unlisted) > LISTED:
            shown += ", …"
        raise SweepError(
            f"{text.name}, read as {text.reading.format}, has {shown}, which the structure's alphabet lacks; "
            "list every symbol there, or check --format"
        )


def _check_produces(structure: Structure, text: Text, corpus: Corpus) -> None:
    """With every free entry above 0, a model produces all that any other can."""
    from models import inference
    from models.emissions.tokens import coding_of
    from sweep.commands.scoring import encode

    coding = coding_of(corpus)
    even = structure.projected(from_joints(np.ones_like(structure.transition), np.ones_like(structure.emission)))
    as_fitted = even.with_parameters(*(part * (part >= SMALLEST) for part in even.parameters))
    try:
        inference.log_likelihood(*coding.applied(as_fitted, corpus))
    except inference.ImpossibleError as error:
        model = Model(coding.alphabet, even, corpus.spaces, channels=coding.channels)
        where = encode(model, text, None).describe(text, error.position)
        has_tiny = not all(map(np.array_equal, even.parameters, as_fitted.parameters))
        zeros = f"zeros or entries below {SMALLEST:g}" if has_tiny else "zeros"
        raise SweepError(
            f"the structure cannot produce {where} after what precedes it; free one of its {zeros}, or mend the text"
        ) from None
