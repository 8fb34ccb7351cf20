"""A results folder as users hold it."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from models.errors import SweepError
from sweep import checks
from sweep.checks import Names
from sweep.declaring import separated
from sweep.report.text_scores import TextScores
from sweep.report.verdict import Verdict, verdict
from sweep.settings import Question, Settings, Where
from sweep.storage.folder import StoredResults
from sweep.storage.keys import stored_language
from sweep.storage.model import Model
from sweep.storage.store import Store
from sweep.tables.best import kind_of
from sweep.version import code_version

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from sweep.commands.claims import Claims


REPORT = "report.html"


def _frame(table: str) -> Any:
    return property(lambda results: results.frame(table), doc=f"The `{table}` table, as a DataFrame.")


class Results(StoredResults):
    """The tables and models of a folder. It is read afresh at each use, so this can follow a running sweep."""

    runs: pd.DataFrame = _frame("runs")
    migrations: pd.DataFrame = _frame("migrations")
    optima: pd.DataFrame = _frame("optima")
    selection: pd.DataFrame = _frame("selection")
    held_out: pd.DataFrame = _frame("held_out")
    orders: pd.DataFrame = _frame("orders")
    intervals: pd.DataFrame = _frame("intervals")
    tests: pd.DataFrame = _frame("tests")
    differences: pd.DataFrame = _frame("differences")

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r}, texts={self.texts})"

    def frame(self, table: str, text: str | None = None, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Any table, for one text or for all."""
        return self.table(table, text, columns).to_pandas()

    def verdict(self, text: str | None = None, spaces: str | None = None) -> Verdict:
        """The answer that `show` and the report give. Name a text or a space mode where there are several."""
        texts = self.named(text)
        if len(texts) > 1:
            raise SweepError(f"{self.folder} holds {len(texts):,} texts; name one of its `texts`")
        with self.store.place.steady():
            choices = TextScores(self, texts[0]).choices
            wanted = [choice for choice in choices if spaces in (None, *choice.modes)]
            if len(wanted) == 1:
                return verdict(wanted[0])
        if not choices:
            raise SweepError(f"{self.folder} holds no fitted models of {texts[0]}; run sweep first")
        modes = ", ".join(choice.model["spaces"] for choice in choices)
        raise SweepError(f"{texts[0]} has a verdict for each of these space modes: {modes}; give one as `spaces`")

    def best(self, states: int | None = None, **narrowing: Any) -> Model:
        """The best stored model, narrowed by `text`, `method`, `spaces`, `context` and `run`.

        Without `states` it has the recommended count, and a warning is logged if another kind predicts better.
        """
        model = super().best(states, **narrowing)
        if states is None and not narrowing.get("run") and narrowing.get("context") is None:
            found = self.verdict(model.text, model.spaces)
            if found.kind != kind_of(model.context):
                logging.getLogger("hmmsweep").warning("Note: %s", found.sentences[0])
        return model

    def extend(
        self,
        text: Names | None = None,
        *,
        out: str | os.PathLike[str] | None = None,
        name: str | None = None,
        report: bool = True,
        progress: bool = False,
        **options: Any,
    ) -> Results:
        """Repeat the latest sweep of these texts, or of all, with `options` in place of its own.

        It needs no source, since the folder has the symbols. With `out`, the results go there. With `name`, one text
        is swept afresh under that name, as another `structure` needs.
        """
        given, placed = separated(options, Settings, Where)
        where, store = Where(**placed), self.store if out is None else Store(out)
        self.store.place.wait = where.wait
        from sweep.commands import constraining, sweeping
        from sweep.report.terminal.progress import Progress

        named = self.named(text)
        if name is not None and len(named) > 1:
            raise SweepError("--name is for one text; choose it with --text")
        given, language = constraining.with_contents(given)
        for settings, texts in sweeping.stored_sweeps(self.store, named, given).items():
            texts = texts if name is None else [replace(texts[0], name=checks.text("--name", name))]
            ngrams = constraining.ngrams_of(language) or stored_language(self.store, settings)
            sweeping.sweep(texts, settings, store, where, Progress(progress), ngrams)
        results = Results(store)
        if report:
            results.current_report()
        return results

    def current_report(self) -> Path | str:
        """The path of `report.html`, which is written only if a table has changed since this wrote it."""
        store = self.store
        folder = self.folder.resolve() if isinstance(self.folder, Path) else self.folder

        def page() -> str:
            return repr((code_version(), str(folder), store.place.size(REPORT)))

        with store.place.steady():
            if not store.is_marked(f"\0{REPORT}", page(), self.texts):  # no text has such a name
                self.report()
                store.mark(f"\0{REPORT}", page(), self.texts)
        return store.place.address(REPORT)

    def report(
        self, figures: str | None = None, text: Names | None = None, only: Names | None = None, progress: bool = False
    ) -> Path | str:
        """Write `report.html`, and with "svg", "png" or "pdf" each figure as a file. Returns the page's path.

        With `text`, the page is on those texts alone, and is named after them. `only` has patterns for the names of the
        figures to write.
        """
        from sweep.report.page.document import write_report

        return write_report(self, figures, text, only, progress)

    def bootstrap(self, text: str | None = None, **options: Any) -> pd.DataFrame:
        """A 95% interval for each number of the best model, as its rows of `intervals`.

        `options` are `states`, `context`, `spaces`, `replicates` and `seed`; `address`, `cpus` and `wait`; and, as for
        `run`, `report` and `progress`.
        """
        return self._claim(lambda claims: claims.bootstrap(text), **options)

    def surrogates(
        self, text: str | None = None, against: Names | None = None, order: int | None = None, **options: Any
    ) -> pd.DataFrame:
        """Whether the fit beats that on `shuffle`, `chain` and `fewer` surrogates, as their rows of `tests`.

        `order` is the chain's: by default that of the best chain, and at least 1.
        """
        return self._claim(lambda claims: claims.surrogates(text, against, order), **options)

    def compare(
        self, text: Names = (), other: str | None = None, unpaired: bool = False, **options: Any
    ) -> pd.DataFrame:
        """Whether two texts need separate models, as their row of `tests`. `differences` then says where.

        Subjects of one name are paired, unless `unpaired` says that they are different subjects.
        """
        texts = [*([text] if isinstance(text, str) else text), *([] if other is None else [other])]
        return self._claim(lambda claims: claims.compare(texts, unpaired), **options)

    def _claim(
        self, make: Callable[[Claims], pa.Table], report: bool = True, progress: bool = False, **options: Any
    ) -> pd.DataFrame:
        asked, placed = separated(options, Question, Where)
        question, where = Question(**asked), Where(**placed)
        self.store.place.wait = where.wait
        from sweep.commands.claims import Claims
        from sweep.report.terminal.progress import ReplicateProgress

        rows = make(Claims(self, question, where, ReplicateProgress(progress)))
        if report:
            self.current_report()
        return rows.to_pandas()
