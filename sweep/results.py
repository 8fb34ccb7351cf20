"""A results folder as users hold it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sweep.storage.folder import StoredResults

if TYPE_CHECKING:
    import pandas as pd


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

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r}, texts={self.texts})"

    def frame(self, table: str, text: str | None = None, columns: Sequence[str] | None = None) -> "pd.DataFrame":
        """Any table, for one text or for all."""
        return self.table(table, text, columns).to_pandas()

    def report(self, figures: str | None = None) -> Path | str:
        """Write `report.html`, and with "svg", "png" or "pdf" each figure as a file. Returns the page's path."""
        from sweep.report.page.document import write_report

        return write_report(self, figures)
