"""What the report reads of one text: its small tables, an index of its runs, and only the models that it shows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from models.arrays import Floats
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.report import regimes, states
from sweep.report.claims.contrast import Contrast
from sweep.report.claims.stored import StoredClaims
from sweep.report.names import ModelSize
from sweep.report.page import matching
from sweep.report.page.blocks import StateKey
from sweep.report.page.style import METHOD_NAMES, STATE_COLOURS, token
from sweep.report.text_scores import Choice, TextScores
from sweep.storage.folder import StoredResults
from sweep.storage.model import Model
from sweep.storage.run_index import Entry, fetch
from sweep.storage.store import slug
from sweep.tables.best import comparable
from sweep.tables.runs import MODEL_COLUMNS, Cell, to_models
from sweep.tables.schema import Row

OPTIMUM_COLUMNS = (*Cell._fields, "rank", "run_id", "log_prob", "pair_score_r", "gap", "hits", "unseen")
SCORE_COLUMNS = ("run_id", "log_prob", "pair_score", "pair_score_r", "bic")


class Fits(NamedTuple):
    """The models of one size, all with the state numbers of `shown`."""

    size: ModelSize
    corpus: Corpus
    row: Row  # of `selection`
    shown: Hmm
    best: dict[str, Hmm]  # by method
    runner_up: dict[str, Hmm]
    keys: list[StateKey]
    profiles: list[states.Profile]
    is_writing: bool = True
    coded: Model | None = None  # `shown` with its tables, where it has a context or channels

    @property
    def names(self) -> list[str]:
        return [str(key.name) for key in self.keys]

    @property
    def colours(self) -> list[str]:
        return [STATE_COLOURS[key.colour] for key in self.keys]

    @property
    def has_groups(self) -> bool:
        """Whether they are worth showing."""
        return not (self.coded or states.are_bases(self.corpus.alphabet))

    @property
    def pair_fits_first(self) -> list[tuple[str, Hmm]]:
        """Each method's best, in Zandbergen's order."""
        return list(reversed(self.best.items()))


def stored_contrasts(results: StoredResults, texts: Sequence[str]) -> list[Contrast]:
    """Those of which one of these texts is the first."""
    compared = (text for text in texts if results.store.files("replicates", text))
    return [contrast for text in compared for contrast in StoredClaims.of(results, text).contrasts]


class Study:
    def __init__(self, results: StoredResults, text: str, like: Study | None = None) -> None:
        """Its states start from the colours of the text that it is `like`."""
        self.results, self.text, self.slug, self.like = results, text, slug(text), like
        # In this order, so that the index knows every run named, also while a sweep is adding more.
        self.text_scores = TextScores(results, text)
        self.status, self.constraint = results.status(text), self.text_scores.constraint
        self.selection = {ModelSize.of(row): row for row in self.text_scores.selection}
        self.optima: dict[Cell, list[Row]] = defaultdict(list)
        for row in results.table("optima", text, OPTIMUM_COLUMNS).to_pylist():
            self.optima[Cell._make(row[field] for field in Cell._fields)].append(row)
        self.claims = StoredClaims.of(results, text)
        self.runs = results.index(text)
        self.modes = list(dict.fromkeys(size.spaces for size in self.selection))
        self.orders = {
            comparable(mode)[0]: self.text_scores.order_findings(mode, tables)
            for mode, tables in results.order_tables(text).items()
        }
        self._described: dict[ModelSize, list[states.Profile]] = {}
        base = results.corpus(text)
        self.corpora = {mode: base.with_spaces(mode) for mode in dict.fromkeys(["symbol", *self.modes, *self.orders])}

    @property
    def contrasts(self) -> list[Contrast]:
        """The comparisons that it is in, on either side."""
        return [each for each in stored_contrasts(self.results, self.results.texts) if self.text in each.texts]

    @property
    def families(self) -> list[str]:
        """One name for each set of space modes whose scores can be compared."""
        return list(dict.fromkeys(comparable(mode)[0] for mode in self.modes))

    def model(self, size: ModelSize) -> Model:
        """The best of a size."""
        [model] = self.results.models(self.text, [self.selection[size]["run_id"]]).values()
        return model

    def sizes(self, *modes: str) -> list[ModelSize]:
        return sorted(
            (size for size in self.selection if size.spaces in modes), key=lambda size: (size.context, size.states)
        )

    def choice(self, spaces: str) -> Choice | None:
        return next((choice for choice in self.text_scores.choices if spaces in choice.modes), None)

    def chosen(self, spaces: str) -> ModelSize:
        """The recommended one, of all that explain the same symbols as this space mode."""
        return next(ModelSize.of(choice.model) for choice in self.text_scores.choices if spaces in choice.modes)

    def cells(self, size: ModelSize) -> list[Cell]:
        cells = (Cell(self.text, size.spaces, method, size.states, size.context) for method in METHOD_NAMES)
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

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return {entry.run_id: entry for own in self.runs.values() for entry in own}

    def _models(self, run_ids: Collection[str]) -> dict[str, Hmm]:
        if not run_ids:
            return {}
        rows = fetch(self.results.store, [self._entries[run] for run in run_ids], ["run_id", *MODEL_COLUMNS])
        return {run: to_models(rows.slice(at, 1))[0] for at, run in enumerate(rows["run_id"].to_pylist())}

    @cached_property
    def shown(self) -> dict[ModelSize, Hmm]:
        """The best model of each size."""
        models = self._models({row["run_id"] for row in self.selection.values()})
        return {size: models[row["run_id"]] for size, row in self.selection.items()}

    def traits(self, size: ModelSize, symbols: Sequence[str]) -> Floats:
        return matching.traits(self.shown[size], self.corpora[size.spaces].factors.names, symbols)

    @cached_property
    def colours(self) -> dict[ModelSize, list[int]]:
        """Each model hands its colours on to the next larger one of its space mode.

        The smallest takes them from the text that this one is like, or else from another mode.
        """
        symbols = matching.telling_symbols(self.corpora["symbol"])
        like = (
            self.like if self.like and matching.overlap(self.like.corpora["symbol"], self.corpora["symbol"]) else None
        )
        found = dict[ModelSize, list[int]]()
        for size, model in self.shown.items():
            study, earlier = self, [other for other in found if other.spaces == size.spaces]
            if not earlier and like and size.spaces in like.modes:
                study, earlier = like, like.sizes(size.spaces)
            if not (earlier := earlier or list(found)):
                found[size] = list(range(model.size))
                continue
            nearest = min(earlier, key=lambda other: abs(study.shown[other].size - model.size))
            colours = found[nearest] if study is self else study.colours[nearest]
            found[size] = matching.inherited(colours, study.traits(nearest, symbols), self.traits(size, symbols))
        return found

    def _coded(self, size: ModelSize) -> Model | None:
        return self.model(size) if size.context or self.corpora[size.spaces].channels else None

    def profiles(self, size: ModelSize) -> list[states.Profile]:
        if size not in self._described:
            corpus, coded = self.corpora[size.spaces], self._coded(size)
            self._described[size] = (
                regimes.profiles(coded, token, corpus)
                if coded
                else states.profiles(self.shown[size], corpus.alphabet, token, corpus)
            )
        return self._described[size]

    def keys(self, size: ModelSize) -> list[StateKey]:
        corpus = self.corpora[size.spaces]
        given = self.constraint.structure(size.states, corpus).names
        return list(
            map(
                StateKey,
                states.state_names(self.profiles(size), corpus.alphabet, token, given),
                self.colours[size],
            )
        )

    def fits(self, size: ModelSize) -> Fits:
        """Read anew for each size and not kept, since the models of a large alphabet are large."""
        from models.search.optima import aligned

        row, shown, corpus = self.selection[size], self.shown[size], self.corpora[size.spaces]
        leaders = [optimum for cell in self.cells(size) for optimum in self.optima[cell][:2]]
        models = self._models({optimum["run_id"] for optimum in leaders} - {row["run_id"]}) | {row["run_id"]: shown}
        best, runner_up, kinds = {}, {}, self.constraint.structure(size.states, corpus).kinds
        for optimum in leaders:
            method, model = optimum["method"], models[optimum["run_id"]]
            if optimum["rank"] == 1:
                best[method] = model if model is shown else aligned(shown, model)
            else:
                runner_up[method] = aligned(best[method], model, kinds)
        described = self.keys(size), self.profiles(size), self.text_scores.is_writing, self._coded(size)
        return Fits(size, corpus, row, shown, best, runner_up, *described)
