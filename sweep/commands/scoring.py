"""Putting a model to use on a text: scoring it, and decoding its states."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from models import inference, scores
from models.arrays import Flags, Floats, Integers
from models.corpus import SPACE, Corpus
from models.errors import SweepError
from sweep.checks import choice
from sweep.readers.text import Text
from sweep.storage.model import Model

UNKNOWN_CHOICES = ("error", "skip")
SETTLED = 1e-3  # the most that one step moves the shares of a fit that has converged
SAME_LOG_PROB = 2e-6  # a stored score is float32's, and within this of the exact one


class Encoded(NamedTuple):
    """A text in a model's terms."""

    corpus: Corpus  # in the model's space mode
    columns: Integers  # for each symbol of the corpus, the model's code: one past the last if it has none
    known: Flags
    codes: Integers

    @property
    def skipped(self) -> int:
        return int(self.corpus.counts[~self.known].sum()) if not self.known.all() else 0

    def positions(self, text: Text) -> Integers:
        """Where each symbol is in the text as it was read, spaces included."""
        return (
            np.flatnonzero(text.corpus.is_letter())
            if len(self.corpus) < len(text.corpus)
            else np.arange(len(self.corpus), dtype=np.int32)
        )

    def describe(self, text: Text, position: int) -> str:
        symbol = self.corpus.alphabet[self.corpus.codes[position]]
        return f"{symbol!r} ({text.name}, {text.places().describe(int(self.positions(text)[position]))})"


@dataclass(frozen=True)
class Score:
    text: str
    log_prob: float  # the mean log2 probability of the symbols that were scored
    pair_score: float | None  # None where the text has no pair that the model could produce
    pair_score_r: float | None
    symbols: int  # how many were scored
    skipped: int


class Decoding(NamedTuple):
    text: Text
    encoded: Encoded
    states: Integers  # the Viterbi path
    posteriors: Floats | None


def encode(
    model: Model, text: Text, unknown: str | None, remedy: str = "pass over them with --unknown skip"
) -> Encoded:
    skips = choice("--unknown", unknown or "error", UNKNOWN_CHOICES) == "skip"
    corpus = text.corpus.with_spaces(model.spaces) if model.spaces in ("drop", "break") else text.corpus
    places = {symbol: code for code, symbol in enumerate(model.alphabet)}
    columns = np.array([places.get(symbol, len(places)) for symbol in corpus.alphabet], np.int32)
    encoded = Encoded(corpus, columns, columns < len(places), columns.take(corpus.codes))
    if not encoded.known.any():
        raise SweepError(
            f"the model has none of the symbols of {text.name}, read as {text.reading.format}; check --format"
        )
    if encoded.skipped and not skips:
        first, others = int(encoded.codes.argmax()), np.count_nonzero(~encoded.known) - 1
        more = f", nor {others:,} more of its symbols" if others else ""
        only_the_space = not others and corpus.alphabet[corpus.codes[first]] == SPACE and text.reading.format == "text"
        remedy = f"read it with --format chars, or {remedy}" if only_the_space else remedy
        raise SweepError(f"the model has no symbol {encoded.describe(text, first)}{more}; {remedy}")
    return encoded


@contextmanager
def explaining(text: Text, encoded: Encoded) -> Iterator[None]:
    """Turn the position of an impossible symbol into words."""
    try:
        yield
    except inference.ImpossibleError as error:
        where = encoded.describe(text, error.position)
        raise SweepError(f"the model cannot produce {where} after what precedes it; its probability is 0") from None


def score(model: Model, text: Text, unknown: str | None) -> Score:
    encoded = encode(model, text, unknown)
    with explaining(text, encoded):
        total = inference.log_likelihood(model.hmm, encoded.codes, encoded.corpus.bounds)
    scored = len(encoded.corpus) - encoded.skipped
    model = _with_own_shares(model, total / scored, encoded.corpus.sequences / scored)
    pairs = encoded.corpus.pairs.among(encoded.known)
    hmm = replace(model.hmm, emission=model.emission.take(encoded.columns, axis=1, mode="clip"))
    both = scores.pair_score(hmm, pairs), scores.pair_score_r(hmm.membership, pairs)
    pair_score, pair_score_r = (value if math.isfinite(value) else None for value in both)
    return Score(text.name, total / scored, pair_score, pair_score_r, scored, encoded.skipped)


def _with_own_shares(model: Model, log_prob: float, opening: float) -> Model:
    """`model`, without shares that an edit has outdated. `opening` is the share of symbols that open a sequence.

    A file without a checksum keeps them if it scores as it says, or if a step moves them no more than the openings do.
    """
    if model.checksum is not None:
        return model.refreshed()
    as_stored = isinstance(stored := model.run.get("log_prob"), float) and abs(stored - log_prob) <= SAME_LOG_PROB
    drift = np.abs(model.hmm.leaving @ model.transition - model.hmm.leaving).sum() / 2
    return model if as_stored or drift * (1 - opening) <= opening + SETTLED else model.with_long_run_shares()


def decode(model: Model, text: Text, unknown: str | None, posterior: bool) -> Decoding:
    encoded = encode(model, text, unknown)
    sequences = model.hmm, encoded.codes, encoded.corpus.bounds
    with explaining(text, encoded):
        return Decoding(
            text, encoded, inference.viterbi(*sequences), inference.posteriors(*sequences) if posterior else None
        )


class Labelled(NamedTuple):
    """A column of few distinct strings."""

    labels: list[str]
    codes: Integers


def columns(decoding: Decoding) -> dict[str, Labelled | Integers | Floats]:
    """A row for each symbol: its sequence, its line or locus, its place in the sequence, and its state."""
    text, corpus, places = decoding.text, decoding.encoded.corpus, decoding.text.places()
    positions = decoding.encoded.positions(text)

    def spread(values: Integers, starts: Integers) -> Integers:
        """Each value, once for each symbol from its start to the next."""
        return np.repeat(
            values, np.diff(np.searchsorted(positions, starts.astype(positions.dtype)), append=len(positions))
        )

    firsts = text.corpus.bounds[:-1].astype(np.int32)
    sequence = spread(np.arange(len(firsts), dtype=np.int32), firsts)
    names = places.sequence_names
    found: dict[str, Labelled | Integers | Floats] = {
        "sequence": Labelled(list(names), sequence) if names else sequence + 1
    }
    if places.unit == "locus":
        found["locus"] = Labelled(list(places.labels), spread(np.arange(len(places.labels)), places.starts))
    elif places.unit != "sequence":
        found[places.unit] = spread(np.array(places.labels, np.int32), places.starts)
    found["position"] = positions - spread(firsts - 1, firsts)
    found["symbol"], found["state"] = Labelled(list(corpus.alphabet), corpus.codes), decoding.states
    if decoding.posteriors is not None:
        found |= {f"p{state}": column for state, column in enumerate(decoding.posteriors.T)}
    return found
