"""What a sweep is asked to do. Each setting is declared here, and nowhere else."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from models.errors import SweepError
from models.fits import Budget, Stopping
from models.search.methods import BAUM_WELCH, METHODS, Method
from sweep import checks, limits
from sweep.declaring import Declaration, check_fields, declarations, declared, flag

if TYPE_CHECKING:
    from models.constraints import Constraint

SPACE_MODES = ("symbol", "state", "drop", "break")
AUTO_STATES = (*range(1, 11), 12, 16, 20, 24, 32, 48, 64)
ALWAYS_STATES = 10  # auto tries so many whatever the text
AUTO_RESTARTS = 8  # at each of its larger counts
FIT_RESTARTS = 16
FEWEST_REPLICATES = 19  # then the least p-value is 0.05
EPOCHS = 3
LARGEST_RING = 512
RING_POPULATION, RING_CHILDREN = 150, 300  # what a ring needs in all, however many islands share it


@dataclass(frozen=True)
class Setting(Declaration):
    extendable: bool = False  # a text's sweeps may differ in it. In any other they must agree, or runs would be mixed
    used_by: Callable[[Method], bool] = lambda method: True


def _whole(lowest: int, highest: int) -> Any:
    return partial(checks.whole, lowest=lowest, highest=highest)


def _numbers(lowest: int, highest: int) -> Any:
    return partial(checks.numbers, lowest=lowest, highest=highest)


def _folds(option: str, value: object) -> int:
    if (folds := checks.whole(option, value, 0, limits.FOLDS)) == 1:
        raise SweepError(f"{option} 1 would leave nothing to train on; give 2 or more, or 0 for none")
    return folds


def _of_islands(help: str) -> Any:
    return declared(None, Setting(help, _whole(1, limits.ISLAND_BUDGET), int, used_by=lambda method: method.islands))


@dataclass(frozen=True)
class Settings:
    states: tuple[int, ...] = declared(
        "2..10",
        Setting(
            "State counts, as in 2..10, 3 or 2..4,8; or auto, to go on while prediction improves.",
            _numbers(1, limits.STATES),
            str,
            "RANGE",
            extendable=True,
        ),
    )
    restarts: int = declared(
        50,
        Setting(
            "Seeds for each state count and method; for ga, islands.", _whole(1, limits.RESTARTS), int, extendable=True
        ),
    )
    methods: tuple[str, ...] = declared(
        "ga,baum-welch",
        Setting(f"Any of {', '.join(METHODS)}.", partial(checks.choices, known=METHODS), str, "NAMES", extendable=True),
    )
    spaces: tuple[str, ...] = declared(
        "symbol",
        Setting(
            f"Any of {', '.join(SPACE_MODES)}.",
            partial(checks.choices, known=SPACE_MODES),
            str,
            "MODES",
            extendable=True,
        ),
    )
    context: tuple[int, ...] = declared(
        "0",
        Setting(
            "Each state emits given so many symbols before, as a Markov chain does. For sweep, a range.",
            _numbers(0, limits.CONTEXT),
            str,
            "K",
            extendable=True,
        ),
    )
    orders: tuple[int, ...] | None = declared(
        None,
        Setting(
            "Markov orders and grammar depths. Default: 0..6, or fewer for short sequences.",
            _numbers(0, limits.ORDER),
            str,
            "RANGE",
            extendable=True,
        ),
    )
    folds: int = declared(
        5, Setting("Score every model on symbols held out, in so many folds. 0 for none.", _folds, int, extendable=True)
    )
    refine: bool = declared(True, Setting("Search around the best optima.", checks.switch, bool, extendable=True))
    seed: int = declared(0, Setting("The same seed gives the same result.", _whole(0, limits.SEED), int))
    iterations: int = declared(
        Stopping.iterations, Setting("The most iterations of one fit.", _whole(0, limits.ITERATIONS), int)
    )
    tolerance: float = declared(
        Stopping.tolerance,
        Setting("Stop when the gains are below this, and falling. 0 runs to the limit.", checks.non_negative, float),
    )
    plain: bool = declared(
        False,
        Setting(
            "Textbook Baum-Welch: no momentum, no start on a sample, and no prior with --context.",
            checks.switch,
            bool,
            used_by=lambda method: method.full_model,
        ),
    )
    population: int | None = _of_islands("ga: individuals on each island. Default: more for fewer islands.")
    generations: int | None = _of_islands("ga: generations in each epoch. Default: more for fewer islands.")
    epochs: int | None = _of_islands(f"ga: epochs, with migration between them. Default: {EPOCHS}.")
    # These two hold what their file says, not its path
    structure: str | None = declared(
        None,
        Setting(
            "left-right, clusters, or a model file in which null is a free entry and a number is fixed.",
            checks.text,
            str,
            "NAME|FILE",
        ),
    )
    language: str | None = declared(
        None,
        Setting("For a cipher: the states are this text's symbols, and follow as they do.", checks.text, Path, "TEXT"),
    )

    auto_restarts: int | None = declared(  # no option of its own: `asked` sets it
        None,
        Setting(
            "With --states auto, the restarts at the larger counts.", _whole(1, limits.RESTARTS), int, extendable=True
        ),
    )

    def __post_init__(self) -> None:
        check_fields(self)

    @classmethod
    def asked(cls, kept: Mapping[str, Any] | None = None, /, **typed: Any) -> Settings:
        """As a user gives them, over any that are `kept`: a setting that would have no effect is an error."""
        given = {**(kept or {}), **typed}
        states = given.get("states")
        if isinstance(states, str) and states.strip().lower() == "auto":
            given |= {"states": AUTO_STATES[:ALWAYS_STATES], "auto_restarts": given.get("restarts", AUTO_RESTARTS)}
        settings = cls(**given)
        if settings.auto and not settings.folds:
            raise SweepError("--states auto goes by held-out prediction, which --folds 0 turns off; leave one out")
        if settings.auto and BAUM_WELCH.name not in settings.methods:
            raise SweepError(f"--states auto needs {BAUM_WELCH.name}; add it to --methods, or give a range")
        if option := settings.constrained_by:
            able = tuple(name for name, method in METHODS.items() if method.full_model)
            settings = settings if "methods" in typed else replace(settings, methods=able)
            if unable := [name for name in settings.methods if name not in able]:
                raise SweepError(f"{unable[0]} cannot hold a model to {option}; use {' or '.join(able)}")
            if "state" in settings.spaces:
                raise SweepError(
                    f"--spaces state adds a state of its own, which {option} rules out; use --spaces symbol"
                )
        for each in fields(cls):
            if not settings.uses(each.name) and getattr(settings, each.name) != each.default:
                users = [name for name, method in METHODS.items() if declarations(cls)[each.name].used_by(method)]
                raise SweepError(f"{flag(each.name)} applies only to {' and '.join(users)}; leave it out")
        return settings._with_contexts_checked(typed) if max(settings.context) else settings

    def _with_contexts_checked(self, typed: Collection[str]) -> Settings:
        """Pair fits and the space state run only at context 0."""
        if self.language:
            raise SweepError("--language makes each state a letter, which --context has no part in; leave one out")
        pair_fits = [name for name in self.methods if not METHODS[name].full_model]
        if pair_fits == list(self.methods) or (pair_fits and "methods" in typed and min(self.context)):
            raise SweepError(f"{pair_fits[0]} runs only at --context 0; give --methods {BAUM_WELCH.name}")
        if "spaces" in typed and (self.spaces == ("state",) or ("state" in self.spaces and min(self.context))):
            raise SweepError("--spaces state runs only at --context 0; give --spaces symbol")
        if "state" not in self.spaces or (not min(self.context) and len(self.spaces) > 1):
            return self
        return replace(
            self, spaces=("symbol", *(mode for mode in self.spaces if mode != "state" or not min(self.context)))
        )

    def cells(self, states: Iterable[int] | None = None) -> list[tuple[str, str, int, int]]:
        """Each space mode, method, state count and context that go together."""
        axes = product(self.spaces, self.methods, self.states if states is None else states, self.context)
        return [cell for cell in axes if not cell[3] or (METHODS[cell[1]].full_model and cell[0] != "state")]

    def changed(self, **given: Any) -> Settings:
        """These settings, but for those that a user gives now."""
        chosen = replace(self, methods=given.get("methods", self.methods))
        kept = {name: value for name, value in vars(self).items() if name != "auto_restarts" and chosen.uses(name)}
        if self.auto:
            kept["states"] = "auto"
        settings = Settings.asked(kept, **given)
        if settings.auto and "restarts" not in given:
            return replace(settings, auto_restarts=self.auto_restarts or min(self.restarts, AUTO_RESTARTS))
        return settings

    def uses(self, name: str) -> bool:
        """Whether a setting has an effect on any of these methods."""
        return any(declarations(self)[name].used_by(METHODS[method]) for method in self.methods)

    @property
    def auto(self) -> bool:
        """Whether the sweep goes on past `states` while prediction improves."""
        return self.auto_restarts is not None

    def larger(self, states: int) -> Settings:
        """What `auto` does at one of its larger counts."""
        return replace(self, states=(states,), methods=(BAUM_WELCH.name,), restarts=self.auto_restarts or self.restarts)

    @property
    def constrained_by(self) -> str | None:
        """The option that fixes a part of the model."""
        if self.structure:
            return "--structure"
        return "--language" if self.language else None

    @property
    def constraint(self) -> Constraint:
        from models.constraints import from_contents

        return from_contents(self.structure, self.language)

    @property
    def stopping(self) -> Stopping:
        return Stopping(**{each.name: getattr(self, each.name) for each in fields(Stopping)})

    def budget(self, islands: int) -> Budget:
        """Each island's budget on a ring of so many. Fewer islands get more each."""
        population = self.population or min(max(RING_POPULATION // islands, 3), 16)
        epochs = self.epochs or EPOCHS
        needed = math.ceil(RING_CHILDREN / (islands * epochs * Budget(population, 1, epochs).children))
        return Budget(population, self.generations or max(needed, 2), epochs)

    @property
    def signature(self) -> str:
        """The same for requests that ask for the same."""
        return repr(self.spelled_out())

    def spelled_out(self) -> Settings:
        """With the values that the unset ones come to."""
        return replace(self, **vars(self.budget(min(self.restarts, LARGEST_RING))))


def _replicates(option: str, value: object) -> int:
    count = checks.whole(option, value, 0, limits.REPLICATES)
    if count < FEWEST_REPLICATES:
        raise SweepError(
            f"{option} {count} is too few for any p-value of 0.05, or a 95% interval; use {FEWEST_REPLICATES} or more"
        )
    return count


@dataclass(frozen=True)
class Question:
    """What bootstrap, surrogates and compare have in common."""

    states: int | None = declared(
        None,
        Declaration(
            "The state count. Default: the recommended; to compare, the larger.", _whole(1, limits.STATES), int
        ),
    )
    spaces: str | None = declared(
        None,
        Declaration(
            f"One of {', '.join(SPACE_MODES)}. Default: that of the best model.",
            partial(checks.choice, known=SPACE_MODES),
            str,
            "MODE",
        ),
    )
    context: int | None = declared(
        None, Declaration("The model's context. Default: that of the best model.", _whole(0, limits.CONTEXT), int, "K")
    )
    replicates: int = declared(
        200, Declaration("How many in all, with the stored ones. An interval may need more.", _replicates, int)
    )
    seed: int = declared(0, Declaration("The same seed gives the same result.", _whole(0, limits.SEED), int))

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class Where:
    """Where jobs run. None of it changes a result."""

    address: str | None = declared(
        None, Declaration("A Ray cluster to join. Default: RAY_ADDRESS, or none.", checks.text, str, "HOST:PORT")
    )
    cpus: int | None = declared(None, Declaration("The most CPUs to use. Default: all.", _whole(1, limits.CPUS), int))
    wait: float = declared(
        900,
        Declaration("How long to wait for a cluster's CPUs, or for a bucket.", checks.non_negative, float, "SECONDS"),
    )

    def __post_init__(self) -> None:
        check_fields(self)
