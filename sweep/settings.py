"""What a sweep is asked to do, checked once, here."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from numbers import Integral, Real

from models.errors import SweepError
from models.fits import Budget, Stopping
from sweep import limits

GA, DESCENT, BAUM_WELCH = METHODS = ("ga", "descent", "baum-welch")
SPACE_MODES = ("symbol", "state", "drop", "break")
EPOCHS = 3
LARGEST_RING = 512
RING_POPULATION, RING_CHILDREN = 150, 300  # what a ring needs in all, however many islands share it

Numbers = int | str | Iterable[int]
Names = str | Iterable[str]


@dataclass(frozen=True)
class Settings:
    states: tuple[int, ...]
    restarts: int
    methods: tuple[str, ...]
    spaces: tuple[str, ...]
    seed: int = 0
    stopping: Stopping = field(default_factory=Stopping)
    population: int | None = None  # None, here and below, suits the budget to the number of islands
    generations: int | None = None
    epochs: int | None = None
    orders: tuple[int, ...] | None = None
    refine: bool = True

    def __post_init__(self) -> None:
        """Also turns NumPy's numbers into Python's, which ids are hashed from."""
        iterations, tolerance, plain = astuple(self.stopping)
        if not isinstance(tolerance, Real) or not 0 <= float(tolerance) < math.inf:
            raise SweepError(f"--tolerance must be 0 or more, not {tolerance!r}")
        checked = {
            "restarts": whole("--restarts", self.restarts, 1, limits.RESTARTS),
            "seed": whole("--seed", self.seed, 0, limits.SEED),
            "stopping": Stopping(
                whole("--iterations", iterations, 0, limits.ITERATIONS), float(tolerance), bool(plain)
            ),
        }
        for name in ("population", "generations", "epochs"):
            if getattr(self, name) is not None:
                checked[name] = whole(f"--{name}", getattr(self, name), 1, limits.ISLAND_BUDGET)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def budget(self, islands: int) -> Budget:
        """Each island's budget on a ring of so many. Fewer islands get more each."""
        population, epochs = self.population or min(max(RING_POPULATION // islands, 3), 16), self.epochs or EPOCHS
        needed = math.ceil(RING_CHILDREN / (islands * epochs * Budget(population, 1, epochs).children))
        return Budget(population, self.generations or max(needed, 2), epochs)


def whole(option: str, value: object, lowest: int, highest: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise SweepError(f"{option} must be a whole number, not {value!r}")
    limits.check(option, int(value), lowest, highest)
    return int(value)


def numbers(option: str, given: Numbers, lowest: int, highest: int) -> tuple[int, ...]:
    """The numbers of a range such as `2..4,8`, or of a number or a collection, ascending."""
    parts = [_span(option, part) for part in given.split(",")] if isinstance(given, str) else [_listed(given)]
    found: set[int] = set()
    for part in parts:
        found.update(whole(option, number, lowest, highest) for number in [*part[:1], *part[-1:]])
        if len(part) > limits.RANGE_LENGTH:
            raise SweepError(f"{option} names over {limits.RANGE_LENGTH:,} values; list fewer, as in 5,50,500")
        found.update(whole(option, number, lowest, highest) for number in part)
    if not found:
        raise SweepError(f"{option} names no number; give a range such as 2..10")
    return tuple(sorted(found))


def _listed(given: int | Iterable[int]) -> Sequence[int]:
    return given if isinstance(given, range) else list(given) if isinstance(given, Iterable) else [given]


def _span(option: str, part: str) -> range:
    match = re.fullmatch(r"\s*(\d{1,18})\s*(?:\.\.\s*(\d{1,18})\s*)?", part)
    if not match:
        raise SweepError(f"{option} cannot read {part!r}; write a range as 2..10, 3, 2,3,5 or 2..4,8")
    first, last = int(match[1]), int(match[2] or match[1])
    if last < first:
        raise SweepError(f"{option} {part} runs backwards; write {last}..{first}")
    return range(first, last + 1)


def choices(option: str, given: Names, known: Sequence[str]) -> tuple[str, ...]:
    """The names in a comma-separated string or a collection, in the order of `known`."""
    names = [str(name).strip().lower() for name in (given.split(",") if isinstance(given, str) else given)]
    for name in names or [""]:
        if name not in known:
            raise SweepError(f"{option} has no choice {name!r}; use {', '.join(known)}")
    return tuple(name for name in known if name in names)


def choice(option: str, given: str, known: Sequence[str]) -> str:
    first, *others = choices(option, given, known)
    if others:
        raise SweepError(f"{option} takes one choice here, not {given!r}; only sweep and order take several")
    return first
