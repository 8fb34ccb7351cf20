"""What a verdict rests on: a text's scores, and the choices that follow from them. Each is read when first needed."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from models import scores
from models.constraints import Constraint, Language
from sweep.report.glyphs import visible
from sweep.report.order import OrderFindings
from sweep.report.states import is_vocabulary
from sweep.settings import SPACE_MODES
from sweep.storage import catalog
from sweep.storage.derived import Tables
from sweep.storage.folder import StoredResults
from sweep.tables import best
from sweep.tables.best import comparable
from sweep.tables.held_out import order_chains, order_folds
from sweep.tables.schema import Row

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


class TextScores:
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

    @cached_property
    def is_prose(self) -> bool:
        return catalog.stored_reading(self.results.store, self.text).format in ("text", "ivtff")

    @cached_property
    def is_writing(self) -> bool:
        """Whether it is made of letters or words, for which groups of symbols and scores of pairs were devised."""
        if self.is_prose:
            return True
        corpus = self.results.corpus(self.text)
        return corpus.space is not None or is_vocabulary(corpus.frequencies, corpus.alphabet)

    @property
    def is_cipher(self) -> bool:
        return isinstance(self.constraint, Language)

    @cached_property
    def choices(self) -> list["Choice"]:
        """One for each set of space modes that explain the same symbols, and have hidden models."""
        return [Choice(self, modes) for modes in dict.fromkeys(comparable(row["spaces"]) for row in self.selection)]

    def swept_chains(self, spaces: str) -> list[Row]:
        """Their rows of `held_out`."""
        return [row for row in self.held_out if row["kind"] == "chain" and row["spaces"] in comparable(spaces)]

    def markov_order(self, spaces: str) -> int:
        """That of the whole text."""
        corpus = self.results.corpus(self.text, spaces)
        criteria = [row for row in of_one_mode(self.rows("orders"), spaces) if row["symbols"] == corpus.observed]
        scored = {row["order"] for row in criteria if row["scored"]}
        predictions = self.swept_chains(spaces) or order_chains(self.rows("folds"), spaces, scored)
        return best.markov_order(predictions, criteria, of_one_mode(self.chains, spaces), corpus.distinct).order

    def order_findings(self, spaces: str, tables: Tables) -> OrderFindings:
        """Among the orders of these tables, and for as much of the text as they cover."""
        corpus = self.results.corpus(self.text, spaces)
        found, swept = OrderFindings(tables, corpus.distinct), self.swept_chains(spaces)
        if found.symbols < corpus.observed:  # --sizes asked about a part
            return found
        if found.is_answered_by(swept):
            return OrderFindings(tables, corpus.distinct, swept)
        folds = self.rows("folds")
        if not self.missing and not of_one_mode(self.selection, spaces):
            # Only `order` made these tables. Release 0.2.0 stored no folds, so they are worked out as a lost table is.
            folds += order_folds(self.text, corpus, found.open_orders, folds)
        return OrderFindings(tables, corpus.distinct, order_chains(folds, spaces, found.open_orders))


def of_one_mode(rows: Sequence[Row], spaces: str) -> list[Row]:
    """For a chain, any space mode that explains the same symbols is as good as another."""
    mode = next((row["spaces"] for row in rows if row["spaces"] in comparable(spaces)), None)
    return [row for row in rows if row["spaces"] == mode]


class Choice:
    """Among all the models that explain the same symbols."""

    def __init__(self, text_scores: TextScores, modes: tuple[str, ...]) -> None:
        self.text_scores, self.modes, self.family = text_scores, modes, modes[0]
        self.rows = [row for row in text_scores.selection if row["spaces"] in modes]
        self.model = best.recommended(self.rows)  # the row of the model that `export` gives
        self.held_out = [row for row in text_scores.held_out if row["spaces"] in modes]
        self.held_out_chains = text_scores.swept_chains(self.family)

    @property
    def tried(self) -> list[int]:
        """The state counts in the space mode of the recommended model."""
        return [row["states"] for row in self.rows if row["spaces"] == self.model["spaces"]]

    @property
    def errors(self) -> dict[tuple[str, int], float]:
        """Those of the hidden models' held-out scores, by space mode and state count."""
        return {(row["spaces"], row["size"]): row["error"] for row in self.held_out if row["kind"] == "hidden"}

    @property
    def by_held_out(self) -> bool:
        """Whether every kind has its held-out scores. If not, BIC decides."""
        return bool(self.held_out_chains) and all(row["held_out"] is not None for row in self.rows)

    @cached_property
    def leader(self) -> Rival:
        """The model that predicts best. Where that is a hidden one or a chain, it has the recommended size."""
        row = best.predicts_best(self.held_out, self.family) if self.by_held_out else None
        found = self._rival(row["kind"], row["spaces"], row["size"]) if row else self.bic_leader
        if self.text_scores.is_cipher:  # a short one has too many parameters to win, and has a key all the same
            return self.hidden
        if found.is_independent:
            return self._rival("chain", self.family, 0)
        if found.kind == "chain" and not self.by_held_out:
            return self._rival("chain", self.family, self.order)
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
        chains = {row["order"]: row for row in self.text_scores.chains if row["spaces"] in self.modes}
        chains[0] = chains.get(0) or self._independent_symbols()
        fitted |= {("chain", self.family, order): row for order, row in sorted(chains.items())}
        held_out = {
            (row["kind"], row["spaces"] if row["kind"] == "hidden" else self.family, row["size"]): row["log_prob"]
            for row in self.held_out
        }
        scored = {key: {name: row[name] for name in SCORES} for key, row in fitted.items()}
        return [Rival(*key)._replace(held_out=held_out.get(key), **scored.get(key, {})) for key in fitted | held_out]

    def _independent_symbols(self) -> Row:
        """The chain of order 0, where --orders left it out."""
        corpus = self.text_scores.results.corpus(self.text_scores.text, self.family)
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
        return self.text_scores.markov_order(self.family)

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
