"""The terminal's view of a claim."""

import json
import math
from collections.abc import Sequence
from typing import Any

from sweep.report.claims import gains
from sweep.report.claims.intervals import DWELL
from sweep.report.claims.stored import StoredClaims
from sweep.report.glyphs import visible
from sweep.report.table import Table
from sweep.report.terminal.console import out
from sweep.report.terminal.tables import print_table
from sweep.storage.folder import StoredResults


def show(results: StoredResults, text: str, claims: set[str]) -> None:
    found = StoredClaims.of(results, text, claims)
    out.print(*map(visible, found.sentences()), sep="\n", style="bold", soft_wrap=True)
    for intervals in found.intervals:
        _print([intervals.table()], [*intervals.notes(), DWELL])
    if found.surrogates:
        _print([gains.table(found.surrogates)], gains.notes(found.surrogates))
    for contrast in found.contrasts:
        where = [*([contrast.differences()] if contrast.clear else []), contrast.states(), contrast.dwells()]
        notes = contrast.notes() + gains.notes([contrast.test])
        _print([gains.table([contrast.test]), *where, contrast.scores()], notes)


def _print(tables: Sequence[Table[str]], notes: Sequence[str]) -> None:
    for table in tables:
        out.print()
        print_table(table)
    out.print("\n" + " ".join(notes), style="dim")


def print_json(results: StoredResults, text: str, claims: set[str]) -> None:
    found = StoredClaims.of(results, text, claims)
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
