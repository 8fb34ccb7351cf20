"""The terminal's view of a claim."""

import json
import math
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.table import Table

from sweep.report.claims import gains
from sweep.report.claims.claim_findings import ClaimFindings
from sweep.report.claims.intervals import DWELL
from sweep.report.claims.listing import Listing
from sweep.report.console import out, visible
from sweep.storage.folder import StoredResults


def show(results: StoredResults, text: str, claims: set[str]) -> None:
    found = ClaimFindings.of(results, text, claims)
    out.print(*map(visible, found.sentences()), sep="\n", style="bold", soft_wrap=True)
    for intervals in found.intervals:
        _print([intervals.listing()], [*intervals.notes(), DWELL])
    if found.surrogates:
        _print([gains.listing(found.surrogates)], gains.notes(found.surrogates))
    for contrast in found.contrasts:
        where = [contrast.differences(), contrast.states()] if contrast.clear else []
        notes = contrast.notes() + gains.notes([contrast.test])
        _print([gains.listing([contrast.test]), *where, contrast.scores()], notes)


def _print(listings: Sequence[Listing], notes: Sequence[str]) -> None:
    for headings, rows, words in listings:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for column, heading in enumerate(headings):
            table.add_column(visible(heading), justify="left" if column < words else "right", overflow="fold")
        for row in rows:
            table.add_row(*map(visible, row))
        out.print("", table)
    out.print("\n" + " ".join(notes), style="dim")


def print_json(results: StoredResults, text: str, claims: set[str]) -> None:
    found = ClaimFindings.of(results, text, claims)
    tables = {
        "intervals": [row for each in found.intervals for row in each.rows],
        "tests": [*found.surrogates, *(each.test for each in found.contrasts)],
        "differences": [row for each in found.contrasts for row in each.rows],
    }
    filled = {table: _finite(rows) for table, rows in tables.items() if rows}
    print(json.dumps({"out": str(results.folder), "findings": found.sentences(), **filled}))


def _finite(value: Any) -> Any:
    """JSON has no infinity, so that becomes null."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
