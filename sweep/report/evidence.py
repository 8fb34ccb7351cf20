"""What a verdict rests on: a text's scores, and the choices that follow from them. Each is read when first needed."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from models import scores
from models.constraints import Constraint, Language
from models.folds import has_enough
from sweep.report.glyphs import visible
from sweep.report.order import OrderFindings
from sweep.settings import SPACE_MODES, Settings
from sweep.storage import catalog
from sweep.storage.derived import Tables
from sweep.storage.folder import StoredResults
from sweep.tables import best
from sweep.tables.best import comparable
from sweep.tables.held_out import best_order
from sweep.tables.schema import Row

MOST_HELD_OUT = 500_000  # symbols, where there was no sweep: of more, the folds would make `order` slow
SCORES = ("log_prob", "parameters", "bic", "aic")


class Rival(NamedTuple):
    """A hidden model, a Markov chain or the context tree, with those of the scores that it has."""

    kind: str
    spaces: str
    size: int  # its states, order or depth
    held_out: float | None = None
    log_prob: float | None = None
    parameters: float | None = None
    bic: float | None = None
    aic: float | None = None

    @property
    def is_independent(self) -> bool:
        """Whether it draws each symbol without regard to the others."""
        return self.size == 0 or (self.kind == "hidden" and self.size == 1 and self.spaces != "state")


class Evidence:
    """One text's. That of a finished sweep is read without a look at its runs, so that many texts take little time."""

    def __init__(self, results: StoredResults, text: str) -> None:
        self.results, self.text = results, text
        requests = catalog.stored_requests(results.store, text)
        self.settings = requests[-1].settings if requests else None
        self.constraint = self.settings.constraint if self.settings else Constraint()
        self._is_settled = bool(self.settings and results.store.is_marked(text, self.settings.signature, [text]))
        self.selection = sorted(
            self.rows("selection"), key=lambda row: (SPACE_MODES.index(row["spaces"]), row["states"])
        )

    def table(self, table: str, columns: Sequence[str] | None = None) -> pa.Table:
        read = self.results.store.read if self._is_settled else self.results.table
        return read(table, self.text, columns)

    def rows(self, table: str, columns: Sequence[str] | None = None) -> list[Row]:
        return self.table(table, columns).to_pylist()

    @cached_property
    def missing(self) -> list[str]:
        return [] if self._is_settled else self.results.missing(self.text)

    @cached_property
    def held_out(self) -> list[Row]:
        return self.rows("held_out")

    @cached_property
    def chains(self) -> list[Row]:
        return self.rows("markov_scores")

    @property
    def what_was_read(self) -> str:
        return visible(self.rows("texts", ["summary"])[0]["summary"])

    @property
    def is_cipher(self) -> bool:
        return isinstance(self.constraint, Language)

    @cached_property
    def choices(self) -> list["Choice"]:
        """One for each set of space modes that explain the same symbols, and have hidden models."""
        return [Choice(self, modes) for modes in dict.fromkeys(comparable(row["spaces"]) for row in self.selection)]

    def order_findings(self, spaces: str, tables: Tables) -> OrderFindings:
        """With the order that predicts best: the sweep's, or else the one that a sweep would find."""
        found = OrderFindings(tables)
        if len(found.scored) < 2 or found.order_through_gaps is not None:
            return found
        chains = [row for row in self.held_out if row["kind"] == "chain" and row["spaces"] in comparable(spaces)]
        corpus = self.results.corpus(self.text, spaces)
        if found.symbols < corpus.observed:  # --sizes asked about a part
            return found
        if {row["size"] for row in chains} == set(found.scored):
            return OrderFindings(tables, best.simplest_of_kind(chains)["size"])
        if len(corpus) > MOST_HELD_OUT or not has_enough(corpus):
            return found
        return OrderFindings(tables, best_order(corpus, found.scored, Settings.folds, Settings.seed))


class Choice:
    """Among all the models that explain the same symbols."""

    def __init__(self, evidence: Evidence, modes: tuple[str, ...]) -> None:
        self.evidence, self.modes, self.family = evidence, modes, modes[0]
        self.rows = [row for row in evidence.selection if row["spaces"] in modes]
        self.model = best.recommended(self.rows)  # the row of the model that `export` gives
        self.held_out = [row for row in evidence.held_out if row["spaces"] in modes]

    @property
    def tried(self) -> list[int]:
        """The state counts in the space mode of the recommended model."""
        return [row["states"] for row in self.rows if row["spaces"] == self.model["spaces"]]

    @property
    def errors(self) -> dict[tuple[str, int], float]:
        """Those of the hidden models' held-out scores, by space mode and state count."""
        return {(row["spaces"], row["size"]): row["error"] for row in self.held_out if row["kind"] == "hidden"}

    @property
    def held_out_chains(self) -> list[Row]:
        return [row for row in self.held_out if row["kind"] == "chain"]

    @property
    def by_held_out(self) -> bool:
        """Whether every kind has its held-out scores. If not, BIC decides."""
        return bool(self.held_out_chains) and all(row["held_out"] is not None for row in self.rows)

    @cached_property
    def leader(self) -> Rival:
        """The model that predicts best. Where that is a hidden one, it is the recommended one."""
        row = best.predicts_best(self.held_out, self.family) if self.by_held_out else None
        found = self._rival(row["kind"], row["spaces"], row["size"]) if row else self.bic_leader
        if self.evidence.is_cipher:  # a short one has too many parameters to win, and is deciphered all the same
            return self.hidden
        if found.is_independent:
            return self._rival("chain", self.family, 0)
        return self.hidden if found.kind == "hidden" else found

    @property
    def hidden(self) -> Rival:
        return self._rival("hidden", self.model["spaces"], self.model["states"])

    def _rival(self, kind: str, spaces: str, size: int) -> Rival:
        wanted = kind, spaces if kind == "hidden" else self.family, size
        return next(each for each in self.rivals if (each.kind, each.spaces, each.size) == wanted)

    @cached_property
    def bic_leader(self) -> Rival:
        scored = {rival: rival.bic for rival in self.rivals if rival.bic is not None}
        return min(scored, key=lambda rival: (scored[rival], best.KINDS.index(rival.kind)))

    @cached_property
    def rivals(self) -> list[Rival]:
        """Every model that has a score, kind after kind."""
        fitted = {("hidden", row["spaces"], row["states"]): row for row in self.rows}
        chains = {row["order"]: row for row in self.evidence.chains if row["spaces"] in self.modes}
        chains[0] = chains.get(0) or self._independent_symbols()
        fitted |= {("chain", self.family, order): row for order, row in sorted(chains.items())}
        held_out = {
            (row["kind"], row["spaces"] if row["kind"] == "hidden" else self.family, row["size"]): row["log_prob"]
            for row in self.held_out
        }
        return [
            Rival._make([*key, held_out.get(key), *map(fitted.get(key, {}).get, SCORES)]) for key in fitted | held_out
        ]

    def _independent_symbols(self) -> Row:
        """The chain of order 0, where --orders left it out."""
        corpus = self.evidence.results.corpus(self.evidence.text, self.family)
        fit = scores.baselines(corpus).log_prob, corpus.distinct - 1
        return dict(zip(SCORES, (*fit, *scores.criteria(*fit, corpus.observed)), strict=True))

    @property
    def broadest(self) -> Row:
        """The smallest model that divides the symbols, in the space mode of the recommended one. It may be that one."""
        smaller = (row for row in self.rows if row["spaces"] == self.model["spaces"])
        return next((row for row in smaller if 1 < row["states"] < self.model["states"]), self.model)

    @property
    def close_call(self) -> int | None:
        """The fewest states below the recommended count that predict within two errors of the best."""
        own = [row for row in self.held_out if row["kind"] == "hidden" and row["spaces"] == self.model["spaces"]]
        top = max(row["log_prob"] for row in own)
        fewest = min(row["size"] for row in own if top - row["log_prob"] <= 2 * row["error"])
        return fewest if fewest < self.model["states"] else None

    @cached_property
    def order(self) -> int:
        """That of the Markov chain to use."""
        chains = {rival.size: rival.bic for rival in self.rivals if rival.kind == "chain" and rival.bic is not None}
        selected = (row["size"] for row in self.held_out_chains if row["selected"])
        return next(selected, min(chains, key=chains.__getitem__))

    @property
    def finalists(self) -> list[Rival]:
        """The choice within each kind, and BIC's, and independent symbols. The leader is first, and then the better."""
        hidden = [(row["spaces"], row["states"]) for row in (self.model, best.lowest_bic(self.rows))]

        def is_chosen(rival: Rival) -> bool:
            if rival.kind == "hidden":
                return (rival.spaces, rival.size) in hidden
            return rival.kind == "tree" or rival.size in (0, self.order)

        kept = [rival for rival in self.rivals if rival == self.bic_leader or is_chosen(rival)]
        return sorted(kept, key=lambda rival: (rival != self.leader, self._loss(rival)))

    def _loss(self, rival: Rival) -> float:
        if self.by_held_out:
            return math.inf if rival.held_out is None else -rival.held_out
        return math.inf if rival.bic is None else rival.bic
