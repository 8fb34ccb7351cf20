"""A results folder as users hold it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from models.errors import SweepError
from sweep.checks import Names
from sweep.declaring import separated
from sweep.report.evidence import Evidence
from sweep.report.verdict import Verdict, verdict
from sweep.settings import Question, Where
from sweep.storage.folder import StoredResults

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from sweep.commands.claiming import Claims


def _frame(table: str) -> Any:
    return property(lambda results: results.frame(table), doc=f"The `{table}` table, as a DataFrame.")


class Results(StoredResults):
    """The tables and models of a folder. It is read afresh at each use, so this can follow a running sweep."""

    runs: "pd.DataFrame" = _frame("runs")
    migrations: "pd.DataFrame" = _frame("migrations")
    optima: "pd.DataFrame" = _frame("optima")
    selection: "pd.DataFrame" = _frame("selection")
    held_out: "pd.DataFrame" = _frame("held_out")
    orders: "pd.DataFrame" = _frame("orders")
    intervals: "pd.DataFrame" = _frame("intervals")
    tests: "pd.DataFrame" = _frame("tests")
    differences: "pd.DataFrame" = _frame("differences")

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r}, texts={self.texts})"

    def frame(self, table: str, text: str | None = None, columns: Sequence[str] | None = None) -> "pd.DataFrame":
        """Any table, for one text or for all."""
        return self.table(table, text, columns).to_pandas()

    def verdict(self, text: str | None = None, spaces: str | None = None) -> Verdict:
        """The answer that `show` and the report give. Name a text or a space mode where there are several."""
        texts = self.named(text)
        if len(texts) > 1:
            raise SweepError(f"{self.folder} holds {len(texts):,} texts; name one of its `texts`")
        with self.store.place.steady():
            choices = Evidence(self, texts[0]).choices
            wanted = [choice for choice in choices if spaces in (None, *choice.modes)]
            if len(wanted) == 1:
                return verdict(wanted[0])
        if not choices:
            raise SweepError(f"{self.folder} holds no fitted models of {texts[0]}; run sweep first")
        modes = ", ".join(choice.model["spaces"] for choice in choices)
        raise SweepError(f"{texts[0]} has a verdict for each of these space modes: {modes}; give one as `spaces`")

    def report(self, figures: str | None = None) -> Path | str:
        """Write `report.html`, and with "svg", "png" or "pdf" each figure as a file. Returns the page's path."""
        from sweep.report.page.document import write_report

        return write_report(self, figures)

    def bootstrap(self, text: str | None = None, **options: Any) -> "pd.DataFrame":
        """A 95% interval for each number of the best model, as its rows of `intervals`.

        `options` are `states`, `spaces`, `replicates` and `seed`; `address`, `cpus` and `wait`; and, as for `run`,
        `report` and `progress`.
        """
        return self._claim(lambda claims: claims.bootstrap(text), **options)

    def surrogates(self, text: str | None = None, against: Names | None = None, **options: Any) -> "pd.DataFrame":
        """Whether the fit beats that on `shuffle`, `chain` and `fewer` surrogates, as their rows of `tests`."""
        return self._claim(lambda claims: claims.surrogates(text, against), **options)

    def compare(self, text: Names = (), other: str | None = None, **options: Any) -> "pd.DataFrame":
        """Whether two texts need separate models, as their row of `tests`. `differences` then says where."""
        texts = [*([text] if isinstance(text, str) else text), *([] if other is None else [other])]
        return self._claim(lambda claims: claims.compare(texts), **options)

    def _claim(
        self, make: Callable[["Claims"], "pa.Table"], report: bool = True, progress: bool = False, **options: Any
    ) -> "pd.DataFrame":
        asked, placed = separated(options, Question, Where)
        question, where = Question(**asked), Where(**placed)
        from sweep.commands.claiming import Claims
        from sweep.report.terminal.progress import ReplicateProgress

        rows = make(Claims(self, question, where, ReplicateProgress(progress)))
        if report:
            self.report()
        return rows.to_pandas()
