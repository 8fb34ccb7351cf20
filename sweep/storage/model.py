"""A model as users hold it, and as a JSON file."""

import hashlib
import json
import math
import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from models.arrays import Floats, normalised
from models.corpus import SPACE
from models.errors import SweepError
from models.hmm import Hmm, groups, long_run_shares
from sweep import limits
from sweep.files import check_writable, durable, is_uri
from sweep.readers.reading import Reading
from sweep.settings import SPACE_MODES
from sweep.storage.address import Address
from sweep.version import FORMAT_VERSION, check_version

if TYPE_CHECKING:
    import pandas as pd

    from models.emissions.coding import Coding
    from models.emissions.contexts import Contexts
    from sweep.storage.places import Place


REQUIRED = ("alphabet", "start", "transition", "emission")
OF_TABLES = ("context", "channels", "entries", "conditional")
OWN_KEYS = (*REQUIRED, *OF_TABLES, "names", "shares", "leaving", "checksum", "spaces", "reading", "format_version")
ROW_SUM_TOLERANCE = 1e-3
OPENING_BYTES = 1 << 24  # a longer file is read on only if it opens as a model does
MODEL_OPENING = re.compile(rb'[^{\w]*\{.*?"(format_version|alphabet|transition|emission)"\s*:', re.DOTALL)


class Tables(NamedTuple):
    contexts: Contexts
    entries: Floats  # [state, entry]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A hidden Markov model over named symbols. A fitted one has each column of its `runs` row as an attribute."""

    alphabet: tuple[str, ...]
    hmm: Hmm
    spaces: str = "symbol"
    reading: Reading = field(default_factory=Reading)  # how its text was read
    run: Mapping[str, Any] = field(default_factory=dict)  # the rest of its row
    checksum: str | None = None  # of the parameters that its shares belong to, where that is known
    names: tuple[str, ...] | None = None  # of the states
    channels: tuple[str, ...] | None = None  # of each item of the alphabet
    tables: Tables | None = None  # with a context. `emission` then only sums them up

    @property
    def start(self) -> Floats:
        return self.hmm.start

    @property
    def transition(self) -> Floats:
        return self.hmm.transition

    @property
    def emission(self) -> Floats:
        """[state, symbol], in the order of `alphabet`."""
        return self.hmm.emission

    @property
    def shares(self) -> Floats:
        return self.hmm.shares

    @property
    def states(self) -> int:
        """The number of states, without any space state."""
        return self.hmm.size - (self.spaces == "state")

    @property
    def context(self) -> int:
        """How many symbols before a place bear on its emission."""
        return self.tables.contexts.order if self.tables else 0

    @property
    def conditional(self) -> pd.DataFrame:
        """P(symbol | state, the symbols before), where that word occurred. Any other backs off to the text's chain."""
        from sweep.storage.conditional import as_frame

        if self.tables:
            return as_frame(self.alphabet, self.tables.contexts.words, self.tables.contexts.probabilities(self.coded))
        return as_frame(self.alphabet, np.arange(len(self.alphabet))[:, None], self.emission)

    @cached_property
    def coding(self) -> Coding:
        from models.emissions.channels import Channels
        from models.emissions.coding import Coding

        if self.tables:
            return self.tables.contexts
        return Channels(self.alphabet, channels=self.channels) if self.channels else Coding(self.alphabet)

    @property
    def coded(self) -> Hmm:
        """As it is fitted: over the entries of `coding`."""
        if self.tables:
            return replace(self.hmm, emission=self.tables.entries)
        return self.coding.from_overall(self.hmm) if self.channels else self.hmm

    @property
    def groups(self) -> list[list[str]]:
        """Each state's symbols, commonest first."""
        return [[self.alphabet[code] for code in group] for group in groups(self.hmm)]

    def __repr__(self) -> str:
        score = f", log_prob={self.run['log_prob']}" if "log_prob" in self.run else ""
        context = f", context={self.context}" if self.context else ""
        return f"Model(states={self.states}{context}, spaces={self.spaces!r}, symbols={len(self.alphabet)}{score})"

    def without_spaces(self) -> Model:
        """This model for a text whose spaces are removed. A space state is passed straight through."""
        if SPACE not in self.alphabet or len(self.alphabet) == 1:
            return self
        if self.context:
            raise SweepError(f"a model with a context keeps its spaces; give --spaces {self.spaces}")
        kept, transition = slice(self.states), self.transition
        if self.spaces == "state":
            transition = transition[kept, kept] + np.outer(transition[kept, -1], transition[-1, kept])
        emission = np.delete(self.emission[kept], self.alphabet.index(SPACE), axis=1)
        hmm = Hmm(*map(normalised, (self.start[kept], transition, emission, self.shares[kept])))
        alphabet = tuple(each for each in self.alphabet if each != SPACE)
        names = self.names and self.names[kept]
        return replace(self, alphabet=alphabet, hmm=hmm, spaces="drop", checksum=_checksum(hmm), names=names)

    def with_long_run_shares(self) -> Model:
        hmm = Hmm(self.start, self.transition, self.emission, long_run_shares(self.start, self.transition))
        return replace(self, hmm=hmm, checksum=_checksum(hmm))

    def refreshed(self) -> Model:
        """This model if its checksum shows that the shares belong to its parameters, or else with long-run shares."""
        return self if self.checksum == _checksum(self.hmm) else self.with_long_run_shares()

    def __getattr__(self, column: str) -> Any:
        if column in self.__dict__.get("run", ()):
            return self.run[column]
        raise AttributeError(f"this model has no {column}")

    @classmethod
    def from_row(cls, row: Mapping[str, Any], reading: Reading, contexts: Contexts | None = None) -> Model:
        parts = row["start"], row["transition"], row["emission"], row["shares"], row.get("leaving") or row["shares"]
        hmm = Hmm(*(np.array(part, np.float64) for part in parts))
        rest = {key: value for key, value in row.items() if key not in OWN_KEYS}
        names = checked_names(row.get("names"), hmm.size)
        tables = None
        if contexts:
            tables = Tables(contexts, normalised(np.array(row["entries"], np.float32).astype(np.float64)))
            hmm = tables.contexts.overall(replace(hmm, emission=tables.entries))
        channels = tuple(row.get("channels") or ()) or None
        return cls(tuple(row["alphabet"]), hmm, row["spaces"], reading, rest, _checksum(hmm), names, channels, tables)

    @classmethod
    def from_dict(cls, content: Any) -> Model:
        """The model that a JSON object describes. It needs only an alphabet, a start, transitions and emissions."""
        if not isinstance(content, Mapping):
            raise SweepError(f"a model is one JSON object with {', '.join(REQUIRED)}")
        check_version(content.get("format_version", FORMAT_VERSION), "it")
        if missing := [key for key in REQUIRED if key not in content]:
            raise SweepError(f"it lacks {', '.join(missing)}; a model needs {', '.join(REQUIRED)}")
        alphabet = checked_alphabet(content["alphabet"])
        start = _distributions(content, "start", None)
        size = len(start)
        limits.check("its number of states", size, 1, limits.STATES + 1)
        transition = _distributions(content, "transition", (size, size))
        channels = checked_channels(content.get("channels"), alphabet)
        emission = _distributions(content, "emission", (size, len(alphabet)), channels)
        given = [key for key in ("shares", "leaving") if content.get(key) is not None]
        shares = {key: _distributions(content, key, (size,)).tolist() for key in given}
        if (spaces := content.get("spaces", "symbol")) not in SPACE_MODES:
            raise SweepError(f"its spaces is {spaces!r}; use one of {', '.join(SPACE_MODES)}")
        parts = {"alphabet": alphabet, "start": start, "transition": transition, "emission": emission}
        row = {**content, **parts, "shares": start, **shares, "spaces": spaces}
        if "key" in row:
            row.setdefault("solved", None)  # which format 2 did not judge
        contexts = None
        if content.get("context") or content.get("conditional"):
            from sweep.storage.conditional import from_json

            contexts, row["entries"] = from_json(content, alphabet, size)
        model = replace(cls.from_row(row, _reading(content), contexts), checksum=content.get("checksum"))
        if "shares" not in given:
            return model.with_long_run_shares()
        return model.refreshed() if model.checksum else model

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        return loaded(path, cls.from_dict, "model", "make one with fit --out or export")

    def as_dict(self) -> dict[str, Any]:
        matrices = {key: value.tolist() for key, value in asdict(self.hmm).items()}
        own = {"spaces": self.spaces, "alphabet": list(self.alphabet), **matrices, "reading": asdict(self.reading)}
        own |= {"context": self.context} | ({"channels": list(self.channels)} if self.channels else {})
        if self.tables:
            from sweep.storage.conditional import as_json

            own["conditional"] = as_json(*self.tables)
        names = {"names": list(self.names)} if self.names else {}
        run = {key: None if value == math.inf else value for key, value in self.run.items()}  # JSON has no infinity
        return {"format_version": FORMAT_VERSION, **run, **names, **own, "checksum": self.checksum}

    def save(self, path: str | os.PathLike[str]) -> Path | str:
        """Write the model as JSON. Returns where it went."""
        lines = (
            f" {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in self.as_dict().items()
        )
        check_destination(path)
        place, name = _place_of(path)
        place.write(name, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
        return place.address(name)


def loaded[T](path: str | os.PathLike[str], parse: Callable[[Any], T], kind: str, remedy: str) -> T:
    """What `parse` makes of a JSON file that is laid out as a model is."""
    shown = Address.parse(str(path)) if is_uri(path) else path
    try:
        return parse(json.loads(_model_bytes(path)))
    except OSError as error:
        cause = "there is no such file" if is_uri(path) else error.strerror
        raise SweepError(f"cannot read the {kind} {shown}: {cause}; check the path") from None
    except SweepError as error:
        raise SweepError(f"bad {kind} {shown}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise SweepError(f"the {kind} {shown} is not JSON ({error}); {remedy}") from None


def _place_of(path: str | os.PathLike[str]) -> tuple[Place, str]:
    """The folder of a model file, and its name there."""
    from sweep.storage.bucket import Bucket
    from sweep.storage.places import LocalFolder

    if not is_uri(path):
        return LocalFolder(durable(path).parent), durable(path).name
    address = Address.parse(str(path))
    if not address.path:
        raise SweepError(f"{address} is a bucket; add the name of a file")
    return Bucket(address.parent), unquote(address.path.rpartition("/")[2])


def check_destination(path: str | os.PathLike[str]) -> None:
    """A model may replace another model, but no other file. This can be asked before the work that makes it."""
    place, name = _place_of(path)
    target = place.address(name)
    if isinstance(target, Path):
        if target.exists() and not target.is_file():
            raise SweepError(f"cannot write {target}: it is a folder or a device; give --out the name of a file")
        check_writable(target)
    if place.size(name):
        try:
            Model.load(target if isinstance(target, Path) else path)
        except SweepError:
            raise SweepError(f"{target} exists and is not a model; remove it, or choose another --out") from None


def _checksum(hmm: Hmm) -> str:
    """In float32, so that it survives the last bit's change when rows are normalised again."""
    parameters = np.concatenate([hmm.start, hmm.transition.ravel(), hmm.emission.ravel()])
    return hashlib.blake2b(parameters.astype("<f4").tobytes(), digest_size=8).hexdigest()


def _model_bytes(path: str | os.PathLike[str]) -> bytes:
    """A real model may have gigabytes, so size alone cannot tell it from a file given by mistake."""
    if is_uri(path):
        place, name = _place_of(path)
        return place.download(name)
    with Path(path).expanduser().open("rb") as file:
        opening = file.read(OPENING_BYTES)
        if len(opening) == OPENING_BYTES and not MODEL_OPENING.match(opening.replace(b"\0", b"")):  # \0 as in UTF-16
            raise SweepError("it is not a model; make one with fit --out or export")
        return opening + file.read()


def checked_alphabet(given: Any) -> tuple[str, ...]:
    if not isinstance(given, list | tuple | str) or not all(isinstance(symbol, str | int) for symbol in given):
        raise SweepError('its alphabet must be a list of symbols, such as ["a", "b"]')
    alphabet = tuple(unicodedata.normalize("NFC", str(symbol)) for symbol in given)
    if not alphabet or "" in alphabet or len(set(alphabet)) < len(alphabet):
        raise SweepError("its alphabet is empty, or has an empty or a repeated symbol; list each symbol once")
    return alphabet


def checked_names(given: Any, size: int) -> tuple[str, ...] | None:
    if given is None:
        return None
    if not isinstance(given, list | tuple) or not all(isinstance(name, str | int) and name != "" for name in given):
        raise SweepError('its names must be a list of words, such as ["well", "ill"]')
    names = tuple(str(name).encode(errors="replace").decode() for name in given)
    if len(names) != size or len(set(names)) < size:
        raise SweepError(f"its names must give each of its {size} states a name of its own")
    return names


def checked_channels(given: Any, alphabet: tuple[str, ...]) -> tuple[str, ...]:
    if given is None:
        return ()
    fits = isinstance(given, list | tuple) and len(given) == len(alphabet)
    if not fits or not all(
        isinstance(own, str) and value.startswith(f"{own}=") for own, value in zip(given, alphabet, strict=True)
    ):
        raise SweepError('its channels must name the channel of each item of its alphabet, as "lamp" for "lamp=on"')
    if len(list(groupby(given))) > len(set(given)):
        raise SweepError("its alphabet mixes its channels; list each channel's values together")
    return tuple(given)


def _distributions(
    content: Mapping[str, Any], key: str, shape: tuple[int, ...] | None, channels: tuple[str, ...] = ()
) -> Floats:
    """With channels, each one's part of a row is a distribution."""
    try:
        values = np.array(content[key], np.float64)
    except TypeError, ValueError, OverflowError:
        raise SweepError(f"its {key} must hold numbers, in rows of one length") from None
    if values.shape != (shape or (values.size,)):
        found, wanted = (" × ".join(map(str, each)) or "one number" for each in (values.shape, shape or ["N"]))
        raise SweepError(f"its {key} has the shape {found}; its start and alphabet call for {wanted}")
    if not (values >= 0).all():
        raise SweepError(f"its {key} holds a negative or a missing number; probabilities run from 0 to 1")
    firsts = {channel: channels.index(channel) for channel in channels} or {"": 0}
    parts = np.split(values, list(firsts.values())[1:], axis=-1)
    for channel, part in zip(firsts, parts, strict=True):
        sums = np.atleast_1d(part.sum(axis=-1))
        if len(wrong := np.flatnonzero(abs(sums - 1) > ROW_SUM_TOLERANCE + 1e-12)):
            where = f"row {wrong[0]} of its {key}" if values.ndim > 1 else f"its {key}"
            raise SweepError(f"{where} sums to {sums[wrong[0]]:g}{channel and f' for {channel}'}; make it sum to 1")
    return np.concatenate(list(map(normalised, parts)), axis=-1)


def _reading(content: Mapping[str, Any]) -> Reading:
    try:
        return Reading.stored(content.get("reading") or {})
    except TypeError:
        raise SweepError(f"its reading must be an object of the options {', '.join(asdict(Reading()))}") from None
