"""Putting a model to use on a text: scoring it, and decoding its states."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from models import inference, scores
from models.arrays import looked_up, normalised
from models.channels import pieces_of
from models.corpus import SPACE
from models.emissions.coding import Applied
from models.errors import SweepError
from sweep.checks import choice, switch
from sweep.declaring import flag
from sweep.readers.text import Text
from sweep.storage.model import Model
from sweep.tables.decoded import Columns, Decoding, Encoded, sequence_column, state_columns
from sweep.wording import with_and

UNKNOWN_CHOICES = ("error", "skip")


@dataclass(frozen=True)
class Score:
    text: str
    log_prob: float  # the mean log2 probability of the symbols that were scored
    pair_score: float | None  # None with a context or channels, or where the text has no pair that the model produces
    pair_score_r: float | None
    symbols: int  # how many were scored
    skipped: int


class BySequence(NamedTuple):
    columns: Columns
    skipped: int


def encode(
    model: Model, text: Text, unknown: str | None, remedy: str = "pass over them with --unknown skip"
) -> Encoded:
    skips = choice("--unknown", unknown or "error", UNKNOWN_CHOICES) == "skip"
    corpus = text.corpus.with_spaces(model.spaces) if model.spaces in ("drop", "break") else text.corpus
    if bool(model.channels) != bool(corpus.channels):
        has, option = ("has", "--channel") if model.channels else ("has no", "--column")
        raise SweepError(f"the model {has} channels; read {text.name} with {option}")
    alphabet = _known_steps(model, text, skips, remedy) if model.channels else model.alphabet
    places = {symbol: code for code, symbol in enumerate(alphabet)}
    columns = np.array([places.get(symbol, len(places)) for symbol in corpus.alphabet], np.int32)
    codes = looked_up(np.append(columns, np.int32(len(places))), corpus.codes)
    encoded = Encoded(corpus, columns, columns < len(places), codes, alphabet)
    if encoded.skipped and encoded.skipped == corpus.observed:
        raise SweepError(
            f"the model has none of the symbols of {text.name}, read as {text.reading.format}; check --format"
        )
    if encoded.skipped and not skips:
        first = int(np.argmax((codes == len(places)) & (corpus.codes != corpus.gap)))
        others = np.count_nonzero(corpus.counts[~encoded.known]) - 1
        more = f", nor {others:,} more of its symbols" if others else ""
        only_the_space = not others and corpus.alphabet[corpus.codes[first]] == SPACE and text.reading.format == "text"
        remedy = f"read it with --format chars, or {remedy}" if only_the_space else remedy
        raise SweepError(f"the model has no symbol {encoded.describe(text, first)}{more}; {remedy}")
    return encoded


def _known_steps(model: Model, text: Text, skips: bool, remedy: str) -> tuple[str, ...]:
    """Those in which the model has some value. Any other value of such a step is unobserved."""
    corpus, values = text.corpus.without_unused(), set(model.alphabet)
    if not skips and (lacked := [value for value in corpus.factors.names if value not in values]):
        more = f", nor {len(lacked) - 1:,} more of its values" if lacked[1:] else ""
        raise SweepError(f"the model has no {lacked[0]!r} ({text.name}){more}; {remedy}")
    return tuple(step for step in corpus.alphabet if not values.isdisjoint(pieces_of(step)))


def applied(model: Model, encoded: Encoded) -> Applied:
    return model.coding.applied(model.coded, encoded.translated)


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
        total = inference.log_likelihood(*applied(model, encoded))
    scored = encoded.corpus.observed - encoded.skipped
    if model.context or model.channels:
        return Score(text.name, total / scored, None, None, scored, encoded.skipped)
    if not model.checksum:
        logging.getLogger("hmmsweep").warning(
            "Note: no checksum ties this model's shares to its matrices, so the pair scores use its long-run shares"
        )
    model = model.refreshed()
    pairs = encoded.corpus.pairs.among(encoded.known)
    hmm = replace(model.hmm, emission=model.emission.take(encoded.columns, axis=1, mode="clip"))
    both = scores.pair_score(hmm, pairs), scores.pair_score_r(hmm.membership, pairs)
    pair_score, pair_score_r = (value if math.isfinite(value) else None for value in both)
    return Score(text.name, total / scored, pair_score, pair_score_r, scored, encoded.skipped)


def score_each(model: Model, text: Text, unknown: str | None) -> BySequence:
    """A row for each of the user's own sequences, also where the model breaks them. NaN if none of it was scored."""
    encoded = encode(model, text, unknown)
    cuts = np.searchsorted(encoded.positions(text), text.unbroken.bounds)
    with explaining(text, encoded):
        totals = inference.log_likelihoods(*applied(model, encoded), cuts)
    unobserved = np.flatnonzero(encoded.codes == len(encoded.alphabet))
    symbols = np.diff(cuts - np.searchsorted(unobserved, cuts))
    log_prob = np.divide(totals, symbols, out=np.full(len(totals), np.nan), where=symbols > 0)
    sequence = sequence_column(text, np.arange(len(totals), dtype=np.int32))
    return BySequence({"sequence": sequence, "symbols": symbols, "log_prob": log_prob}, encoded.skipped)


def check_one_table(**asked: bool) -> None:
    """Each of `decode`'s switches gives a table of its own."""
    given = [flag(name) for name, value in asked.items() if switch(flag(name), value)]
    if len(given) > 1:
        raise SweepError(f"{with_and(given)} give different tables; choose one, and run decode again for another")


def decode(model: Model, text: Text, unknown: str | None, posterior: bool) -> Decoding:
    encoded = encode(model, text, unknown)
    sequences = applied(model, encoded)
    with explaining(text, encoded):
        posteriors = inference.posteriors(*sequences) if posterior else None
        return Decoding(text, encoded, inference.viterbi(*sequences), posteriors, model.names)


def decode_each(model: Model, text: Text, unknown: str | None) -> BySequence:
    """For each of the user's own sequences, each state's expected share of its symbols, and the state with the most."""
    encoded = encode(model, text, unknown)
    with explaining(text, encoded):
        posteriors = inference.posteriors(*applied(model, encoded))
    count, is_seen = text.unbroken.sequences, encoded.codes != len(encoded.alphabet)
    owners = np.repeat(np.arange(count), np.diff(np.searchsorted(encoded.positions(text), text.unbroken.bounds)))
    symbols = np.bincount(owners[is_seen], minlength=count)
    is_counted = is_seen | (symbols == 0)[owners]  # a sequence of gaps alone has the shares that the model expects
    shares = normalised(np.array([np.bincount(owners, column * is_counted, count) for column in posteriors.T]), axis=0)
    columns: Columns = {"sequence": sequence_column(text, np.arange(count, dtype=np.int32)), "symbols": symbols}
    columns |= state_columns(shares.argmax(axis=0), model.names) | {
        f"p{state}": own for state, own in enumerate(shares)
    }
    return BySequence(columns, encoded.skipped)
