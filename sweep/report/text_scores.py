"""What a verdict rests on: a text's scores, and the choices that follow from them. Each is read when first needed."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from models import diagnostics, scores
from models.constraints import Constraint, Language
from models.copies import families
from models.corpus import Corpus
from models.folds import LEAST_STAY
from models.search.methods import METHODS
from sweep.report.glyphs import visible
from sweep.report.order import OrderFindings
from sweep.report.states import is_vocabulary
from sweep.settings import SPACE_MODES
from sweep.storage import catalog
from sweep.storage.derived import Tables
from sweep.storage.folder import StoredResults
from sweep.tables import best
from sweep.tables.best import FITTED, comparable, kind_of
from sweep.tables.held_out import Scores, gathered, order_chains, order_folds
from sweep.tables.schema import Row

SCORES = ("log_prob", "parameters", "bic", "aic")
MOSTLY_INDEPENDENT = 0.9  # of the sequences; a few copies change nothing


type Key = tuple[str, str, int, int]  # a rival's first four fields


class Rival(NamedTuple):
    """A hidden model, a Markov chain or the context tree, with those of the scores that it has."""

    kind: str
    spaces: str
    size: int  # its states, order or depth
    context: int = 0
    held_out: float | None = None
    is_tied: bool = False  # on held-out symbols, with the very best
    stay: float | None = None  # in its states, on average over the folds
    log_prob: float | None = None
    parameters: float | None = None
    bic: float | None = None
    aic: float | None = None

    @property
    def is_probe(self) -> bool:
        """Whether it is the regimes that the folds tried, of which no run is stored."""
        return self.kind == "regimes" and self.bic is None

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
            self.rows("selection"), key=lambda row: (SPACE_MODES.index(row["spaces"]), row["context"], row["states"])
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
        return not corpus.channels and (corpus.space is not None or is_vocabulary(corpus.frequencies, corpus.alphabet))

    @property
    def is_cipher(self) -> bool:
        return isinstance(self.constraint, Language)

    @cached_property
    def choices(self) -> list[Choice]:
        """One for each set of space modes that explain the same symbols, and have hidden models."""
        return [Choice(self, modes) for modes in dict.fromkeys(comparable(row["spaces"]) for row in self.selection)]

    def swept_chains(self, spaces: str) -> list[Row]:
        """Their rows of `held_out`."""
        return [row for row in self.held_out if row["kind"] == "chain" and row["spaces"] in comparable(spaces)]

    def markov_order(self, spaces: str) -> int | None:
        """That of the whole text. None where too few steps have every channel."""
        if (corpus := self.results.corpus(self.text, spaces).for_chains) is None:
            return None
        criteria = [row for row in of_one_mode(self.rows("orders"), spaces) if row["symbols"] == corpus.observed]
        scored = {row["order"] for row in criteria if row["scored"]}
        predictions = self.swept_chains(spaces) or order_chains(self.rows("folds"), spaces, scored)
        return best.markov_order(predictions, criteria, of_one_mode(self.chains, spaces), corpus.distinct).order

    def order_findings(self, spaces: str, tables: Tables) -> OrderFindings:
        """Among the orders of these tables, and for as much of the text as they cover."""
        corpus = self.results.corpus(self.text, spaces).for_chains
        assert corpus
        found, swept = OrderFindings(tables, corpus), self.swept_chains(spaces)
        if found.symbols < corpus.observed:  # --sizes asked about a part
            return found
        if found.is_answered_by(swept):
            return OrderFindings(tables, corpus, swept)
        folds = self.rows("folds")
        if not self.missing and not of_one_mode(self.selection, spaces):
            # Only `order` made these tables. Release 0.2.0 stored no folds, so they are worked out as a lost table is.
            folds += order_folds(self.text, corpus, found.open_orders, folds)
        return OrderFindings(tables, corpus, order_chains(folds, spaces, found.open_orders))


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

    @cached_property
    def corpus(self) -> Corpus:
        return self.text_scores.results.corpus(self.text_scores.text, self.family)

    @cached_property
    def independent_sequences(self) -> int | None:
        """How many there are, if many others are copies of them."""
        count = len(np.unique(families(self.corpus)))
        return count if count < MOSTLY_INDEPENDENT * self.corpus.sequences else None

    @property
    def is_full_model(self) -> bool:
        return METHODS[self.model["method"]].full_model

    @property
    def series(self) -> list[Row]:
        """The rows with the recommended model's space mode and context."""
        return [row for row in self.rows if all(row[axis] == self.model[axis] for axis in ("spaces", "context"))]

    @property
    def tried(self) -> list[int]:
        return [row["states"] for row in self.series]

    def error(self, row: Row) -> float | None:
        """That of the held-out score of a row of `selection`."""
        return next((own["error"] for own in self.held_out if self._key(own) == _key_of_model(row)), None)

    @property
    def by_held_out(self) -> bool:
        """Whether every kind has its held-out scores. If not, BIC decides."""
        is_scored = all(row["held_out"] is not None for row in self.rows)
        return is_scored and bool(self.held_out_chains or self.corpus.for_chains is None)

    @cached_property
    def leader(self) -> Rival:
        """The model that predicts best. Where that is a stored one or a chain, it has the recommended size."""
        row = best.predicts_best(self.held_out, self.family) if self.by_held_out else None
        found = self._rivals[self._key(row)] if row else self.bic_leader
        if self.text_scores.is_cipher:  # a short one has too many parameters to win, and has a key all the same
            return self.hidden
        if found.is_independent:
            return self._rivals.get(("chain", self.family, 0, 0), found)
        if found.kind == "chain" and not self.by_held_out:
            return self._rivals["chain", self.family, self.order or 0, 0]
        if found.kind == "hidden" and self._is_a_chain_through_gaps:
            return self._rivals.get(("chain", self.family, 1, 0), self.hidden)
        return self.hidden if found.kind == self.hidden.kind else found

    @property
    def _is_a_chain_through_gaps(self) -> bool:
        """Such a model beats the folds' chain only because it also learns from symbols that a gap keeps apart."""
        if not self.corpus.unobserved or self.corpus.channels or self.model["context"]:
            return False
        [model] = self.text_scores.results.models(self.text_scores.text, {self.model["run_id"]}).values()
        return diagnostics.is_observed(model.hmm, self.corpus)

    @property
    def probe_leads(self) -> bool:
        return self.leader.is_probe

    @property
    def hidden(self) -> Rival:
        return self._rivals[_key_of_model(self.model)]

    @property
    def closest_rivals(self) -> list[Rival]:
        """The one that predicts best of each kind but the leader's, the best first."""
        leader = self.leader
        contending = [rival for rival in self.rivals if rival.kind != leader.kind and _contends(rival)]
        if leader.kind == "chain":  # of which a tree that is no deeper is only a part
            contending = [rival for rival in contending if rival.kind != "tree" or rival.size > leader.size]
        # The probe contains the chain, so it is no news that it comes close.
        contending = [rival for rival in contending if not rival.is_probe or self._loss(rival) < self._loss(leader)]
        ranked = sorted((rival for rival in contending if rival.held_out is not None), key=self._loss)
        return sorted({rival.kind: rival for rival in reversed(ranked)}.values(), key=self._loss)

    def ties(self, rival: Rival) -> bool:
        """Whether the leader is too little ahead of it to be said to win: by at most two errors."""
        first, second = (self._fold_scores.get(each[:4]) for each in (self.leader, rival))
        return rival.is_tied or bool(first and second and first.log_prob - second.log_prob <= 2 * first.error(second))

    @cached_property
    def _fold_scores(self) -> dict[Key, Scores]:
        """Those that `held_out` sums up. Of several numbers of folds, its own is known by the score."""
        rows = [row for row in self.text_scores.rows("folds") if row["spaces"] in self.modes]
        found = [own for count in {row["folds"] for row in rows} for own in gathered(rows, count).values()]
        by_score = {own.log_prob: own for own in found}
        return {self._key(row): by_score[row["log_prob"]] for row in self.held_out if row["log_prob"] in by_score}

    @cached_property
    def bic_leader(self) -> Rival:
        """Copies are no more evidence than one of them is."""
        weight = (self.independent_sequences or self.corpus.sequences) / self.corpus.sequences
        scored = {
            rival: scores.criteria(rival.log_prob, rival.parameters, weight * self.corpus.observed)[0]
            for rival in self.rivals
            if rival.log_prob is not None and rival.parameters is not None
        }
        contending = [rival for rival in scored if _contends(rival)] or list(scored)
        return min(contending, key=lambda rival: (scored[rival], best.KINDS.index(rival.kind)))

    def _key(self, held_out: Row) -> Key:
        spaces = held_out["spaces"] if held_out["kind"] in FITTED else self.family
        return held_out["kind"], spaces, held_out["size"], held_out["context"]

    @property
    def rivals(self) -> list[Rival]:
        """Every model that has a score, kind after kind."""
        return list(self._rivals.values())

    @cached_property
    def _rivals(self) -> dict[Key, Rival]:
        fitted = {_key_of_model(row): row for row in self.rows}
        fitted |= {("chain", self.family, order, 0): row for order, row in sorted(self._chains().items())}
        found = {key: Rival(*key)._replace(**{name: row[name] for name in SCORES}) for key, row in fitted.items()}
        for row in self.held_out:
            rival = found.get(key := self._key(row), Rival(*key))
            found[key] = rival._replace(held_out=row["log_prob"], is_tied=row["tied"], stay=row["stay"])
        return found

    def _chains(self) -> dict[int, Row]:
        """Their fits by order, from 0. None where they leave out steps that a hidden model explains."""
        corpus = self.corpus
        if corpus.for_chains is None or corpus.for_chains.observed < corpus.observed:
            return {}
        fit = scores.baselines(corpus).log_prob, corpus.distinct - 1
        independent = dict(zip(SCORES, (*fit, *scores.criteria(*fit, corpus.observed)), strict=True))
        return {0: independent} | {row["order"]: row for row in self.text_scores.chains if row["spaces"] in self.modes}

    @property
    def broadest(self) -> Row:
        """The smallest model like the recommended one that divides the symbols. It may be that one."""
        return next((row for row in self.series if 1 < row["states"] < self.model["states"]), self.model)

    @property
    def close_call(self) -> int | None:
        """The fewest states below the recommended count that predict within two errors of the best."""
        top = max(row["held_out"] for row in self.series)
        near = (row["states"] for row in self.series if top - row["held_out"] <= 2 * (self.error(row) or 0))
        return next((states for states in near if states < self.model["states"]), None)

    @cached_property
    def order(self) -> int | None:
        """That of the Markov chain to use."""
        return self.text_scores.markov_order(self.family)

    @property
    def finalists(self) -> list[Rival]:
        """The choice within each kind, and BIC's, and independent symbols. The leader is first, and then the better."""
        chosen = {_key_of_model(row) for row in (self.model, best.lowest_bic(self.rows))}
        chosen |= {self._key(row) for row in self.held_out if row["selected"] and row["kind"] != "hidden"}
        chosen |= {("chain", self.family, order or 0, 0) for order in (0, self.order)}
        kept = [rival for key, rival in self._rivals.items() if key in chosen and _contends(rival)]
        kept += self.closest_rivals[: self.by_held_out]
        return sorted(
            {self.leader, self.bic_leader, *kept}, key=lambda rival: (rival != self.leader, self._loss(rival))
        )

    def _loss(self, rival: Rival) -> tuple[float, Key]:
        score = rival.held_out and -rival.held_out if self.by_held_out else rival.bic
        return math.inf if score is None else score, rival[:4]


def _key_of_model(row: Row) -> Key:
    """For a row of `selection`."""
    return kind_of(row["context"]), row["spaces"], row["states"], row["context"]


def _contends(rival: Rival) -> bool:
    """One state with a context is only a chain, and the probe counts only where its states last."""
    return rival.kind != "regimes" or (rival.size > 1 and (not rival.is_probe or (rival.stay or 0) >= LEAST_STAY))
