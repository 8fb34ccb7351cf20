"""The table of methods. Nothing heavy is imported here, so that `--help` and `show` stay quick."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, NamedTuple


class Objective(NamedTuple):
    column: str  # of `runs`
    title: str
    sign: int  # makes a merit of it, for which higher is better
    resolution: float  # a search need not look around both of two runs whose merits are closer than this


LOG_PROB = Objective("log_prob", "log_prob", 1, 5e-5)
PAIR_SCORE = Objective("pair_score_r", "pair score from R", -1, 1e-5)


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    objective: Objective
    trainer: str  # its class, which follows `models.search.trainers.Trainer`
    islands: bool = False  # its restarts are islands on a ring. They copy each other, so their agreement says nothing
    continues: str | None = None  # the method from whose best models it also starts
    patience: int = 1  # the searches through which a best optimum must stand, where there are many states
    full_model: bool = False  # it fits every parameter, so it can hold some fixed, and stands for its state count

    def trainer_for(self, problem: Any) -> Any:
        return resolve_name(self.trainer)(problem)


GA = Method("ga", "pair fit (ga)", PAIR_SCORE, "models.search.trainers:Descent", islands=True)
DESCENT = Method("descent", "pair fit (descent)", PAIR_SCORE, "models.search.trainers:Descent")
BAUM_WELCH = Method(
    "baum-welch",
    "Baum-Welch",
    LOG_PROB,
    "models.search.trainers:BaumWelch",
    continues=GA.name,
    patience=3,
    full_model=True,
)
METHODS = {method.name: method for method in (GA, DESCENT, BAUM_WELCH)}
