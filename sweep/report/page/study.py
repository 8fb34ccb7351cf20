"""What the report reads of one text: its small tables, an index of its runs, and only the models that it shows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from models.constraints import Language
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.report import findings
from sweep.report.claims.claim_findings import ClaimFindings
from sweep.report.evidence import Choice, Evidence
from sweep.report.findings import Row
from sweep.report.order_findings import OrderFindings
from sweep.report.page.style import LONGEST_TOKEN, METHOD_NAMES, label, shortened
from sweep.storage.folder import StoredResults
from sweep.storage.model import Model
from sweep.storage.run_index import Entry, fetch
from sweep.storage.store import slug
from sweep.tables.best import comparable
from sweep.tables.runs import MODEL_COLUMNS, Cell, to_models

OPTIMUM_COLUMNS = (*Cell._fields, "rank", "run_id", "log_prob", "pair_score_r", "gap", "hits", "unseen")
SCORE_COLUMNS = ("run_id", "log_prob", "pair_score", "pair_score_r", "bic")


class Size(NamedTuple):
    """One state count in one space mode."""

    spaces: str
    states: int

    @classmethod
    def of(cls, row: Row) -> "Size":
        return cls(row["spaces"], row["states"])

    @property
    def key(self) -> str:
        return f"{self.spaces}-{self.states}"

    @property
    def label(self) -> str:
        return findings.state_count(self.states, self.spaces) + findings.mode_suffix(self.spaces)

    @property
    def phrase(self) -> str:
        return findings.states_phrase(self.states, self.spaces) + findings.mode_suffix(self.spaces)


class Fits(NamedTuple):
    """The models of one size, all with the state numbers of `shown`."""

    size: Size
    corpus: Corpus
    row: Row  # of `selection`
    shown: Hmm
    best: dict[str, Hmm]  # by method
    runner_up: dict[str, Hmm]
    names: list[str]  # of the states, or else their numbers

    @property
    def pair_fits_first(self) -> list[tuple[str, Hmm]]:
        """Each method's best, in Zandbergen's order."""
        return list(reversed(self.best.items()))


class Study:
    def __init__(self, results: StoredResults, text: str) -> None:
        self.results, self.text, self.slug = results, text, slug(text)
        # In this order, so that the index knows every run named, also while a sweep is adding more.
        self.evidence = Evidence(results, text)
        self.summary: str = self.evidence.rows("texts", ["summary"])[0]["summary"]
        self.status, self.constraint = results.status(text), self.evidence.constraint
        self.selection = {Size.of(row): row for row in self.evidence.selection}
        self.optima: dict[Cell, list[Row]] = defaultdict(list)
        for row in results.table("optima", text, OPTIMUM_COLUMNS).to_pylist():
            self.optima[Cell(text, row["spaces"], row["method"], row["states"])].append(row)
        self.claims = ClaimFindings.of(results, text)
        self.runs = results.index(text)
        self.modes = list(dict.fromkeys(size.spaces for size in self.selection))
        self.orders = {
            comparable(mode)[0]: OrderFindings(tables) for mode, tables in results.order_tables(text).items()
        }
        base = results.corpus(text)
        self.corpora = {mode: base.with_spaces(mode) for mode in dict.fromkeys(["symbol", *self.modes, *self.orders])}

    @property
    def families(self) -> list[str]:
        """One name for each set of space modes whose scores can be compared."""
        return list(dict.fromkeys(comparable(mode)[0] for mode in self.modes))

    @property
    def is_cipher(self) -> bool:
        return isinstance(self.constraint, Language)

    def model(self, size: Size) -> Model:
        """The best of a size."""
        [model] = self.results.models(self.text, [self.selection[size]["run_id"]]).values()
        return model

    def sizes(self, *modes: str) -> list[Size]:
        return sorted((size for size in self.selection if size.spaces in modes), key=lambda size: size.states)

    def choice(self, spaces: str) -> Choice | None:
        return next((choice for choice in self.evidence.choices if spaces in choice.modes), None)

    def chosen(self, spaces: str) -> Size:
        """The recommended one, of all that explain the same symbols as this space mode."""
        return next(Size.of(choice.model) for choice in self.evidence.choices if spaces in choice.modes)

    def cells(self, size: Size) -> list[Cell]:
        cells = (Cell(self.text, size.spaces, method, size.states) for method in METHOD_NAMES)
        return [cell for cell in cells if cell in self.optima]

    def read(self, entries: Iterable[Entry], columns: Sequence[str]) -> dict[str, Row]:
        """Some columns, `run_id` among them, of some runs."""
        wanted = list(dict.fromkeys(entries))
        return {row["run_id"]: row for row in fetch(self.results.store, wanted, columns).to_pylist()} if wanted else {}

    def top(self, cell: Cell, origin: str | None = None) -> Row | None:
        """The scores of a cell's best run, or of its best from one origin."""
        entry = self._top_entry(cell, origin)
        return self._top_scores[entry.run_id] if entry else None

    def _top_entry(self, cell: Cell, origin: str | None) -> Entry | None:
        return next((entry for entry in self.runs.get(cell, ()) if origin in (None, entry.origin)), None)

    @cached_property
    def _top_scores(self) -> dict[str, Row]:
        origins = {(cell, entry.origin) for cell, entries in self.runs.items() for entry in entries}
        return self.read(filter(None, (self._top_entry(*each) for each in origins)), SCORE_COLUMNS)

    def fits(self, size: Size) -> Fits:
        """Read anew for each size and not kept, since the models of a large alphabet are large."""
        from models.search.optima import aligned

        row, cells = self.selection[size], self.cells(size)
        leaders = [optimum for cell in cells for optimum in self.optima[cell][:2]]
        wanted = {row["run_id"], *(optimum["run_id"] for optimum in leaders)}
        entries = [entry for cell in cells for entry in self.runs[cell] if entry.run_id in wanted]
        rows = fetch(self.results.store, entries, ["run_id", *MODEL_COLUMNS])
        models = dict(zip(rows["run_id"].to_pylist(), to_models(rows), strict=True))
        shown = models[row["run_id"]]
        best, runner_up = {}, {}
        structure = self.constraint.structure(size.states, self.corpora[size.spaces])
        for optimum in leaders:
            method, model = optimum["method"], models[optimum["run_id"]]
            if optimum["rank"] == 1:
                best[method] = model if model is shown else aligned(shown, model)
            else:
                runner_up[method] = aligned(best[method], model, structure.kinds)
        names = [shortened(label(str(name)), LONGEST_TOKEN) for name in structure.names or range(shown.size)]
        return Fits(size, self.corpora[size.spaces], row, shown, best, runner_up, names)
