"""Made-up sequences: from a model, or from a grammar of forbidden words."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Integers
from models.corpus import CHUNK, Corpus
from models.errors import SweepError
from sweep import limits
from sweep.checks import whole
from sweep.readers.formats.lists import separator_for
from sweep.readers.reading import Reading
from sweep.storage.model import Model
from sweep.tables.decoded import Columns, Labelled


class Drawn(NamedTuple):
    alphabet: Sequence[str]
    codes: Integers  # a row for each sequence
    separator: str  # between the symbols of a line

    def symbols(self, rows: slice) -> list[list[str]]:
        return np.array(self.alphabet, object)[self.codes[rows]].tolist()

    def lines(self) -> Iterator[list[str]]:
        """A line for each sequence, some at a time."""
        step = max(1, CHUNK // self.codes.shape[1])
        for first in range(0, len(self.codes), step):
            yield [self.separator.join(row) for row in self.symbols(slice(first, first + step))]


def draw(
    model: Model | None,
    length: int,
    count: int,
    seed: int,
    forbid: str | Iterable[Sequence[str]] | None,
    alphabet: Sequence[str] | None,
) -> Drawn | Columns:
    most = limits.SAMPLE_SYMBOLS
    total = whole("--length", length, 1, most) * whole("--count", count, 1, most)
    limits.check("--length times --count", total, 1, most)
    rng = np.random.default_rng(whole("--seed", seed, 0, limits.SEED))
    if (model is None) == (forbid is None and alphabet is None):
        raise SweepError("give either a model, or the forbidden words with --forbid and any --alphabet")
    if model:
        bounds = np.arange(count + 1) * length
        if model.channels:
            return _steps(model, bounds, rng)
        like = Corpus(model.alphabet, np.zeros(total, np.int32), bounds)
        codes = model.coding.simulated(model.coded, like, rng).codes.reshape(count, length)
        return Drawn(model.alphabet, codes, _separator(model.alphabet, model.reading))
    from models.order import uniform

    symbols = _symbols(alphabet)
    words = _words(forbid, symbols) if isinstance(forbid, str) else list(forbid or [])
    symbols = symbols or sorted({symbol for word in words for symbol in word})
    return Drawn(symbols, uniform.sample(words, symbols, length, count, rng), _separator(symbols, Reading()))


def _steps(model: Model, bounds: Integers, rng: np.random.Generator) -> Columns:
    """A long table with the columns that the model's own had, so that it reads back in the same way."""
    from models.emissions.channels import Channels

    assert isinstance(model.coding, Channels)
    reading, channels = model.reading, model.coding.channels
    sequences, steps = np.divmod(np.arange(bounds[-1]), bounds[1])
    table: Columns = dict.fromkeys(reading.by or ["sequence"], sequences + 1)
    table |= {reading.time: steps + 1} if reading.time else {}
    values = [value.removeprefix(f"{channel}=") for value, channel in zip(model.alphabet, channels, strict=True)]
    drawn = model.coding.values(model.coded, bounds, rng)
    return table | {name: Labelled(values, own) for name, own in zip(dict.fromkeys(channels), drawn.T, strict=True)}


def _symbols(alphabet: Sequence[str] | None) -> list[str]:
    if isinstance(alphabet, str) and "," in alphabet:
        return [symbol.strip() for symbol in alphabet.split(",")]
    return list(alphabet or [])


def _words(forbid: str, symbols: Sequence[str]) -> list[Sequence[str]]:
    """Words of characters, or of tokens where spaces part them."""
    words = [word.strip() for word in forbid.split(",") if word.strip()]
    are_tokens = any(len(symbol) > 1 for symbol in symbols) or any(" " in word for word in words)
    return [word.split() if are_tokens else word for word in words]


def _separator(alphabet: Sequence[str], reading: Reading) -> str:
    are_tokens = reading.has_tokens if reading.format else any(len(symbol) > 1 for symbol in alphabet)
    return separator_for(alphabet) if are_tokens else ""
