"""What `score` prints."""

import json
from collections.abc import Mapping
from typing import Any

from sweep.report.terminal.columns import show_columns
from sweep.report.terminal.console import say
from sweep.tables.decoded import Columns, values_of
from sweep.wording import counted


def show(score: Mapping[str, Any], as_json: bool) -> None:
    say_skipped(score["skipped"])
    if as_json:
        print(json.dumps(score))
        return
    for key in ("log_prob", "pair_score", "pair_score_r"):
        print(f"{key:<13}{'none' if score[key] is None else format(score[key], ' .6f')}")


def show_each(text: str, columns: Columns, skipped: int, as_json: bool) -> None:
    say_skipped(skipped)
    if not as_json:
        show_columns(columns)
        return
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*map(values_of, columns.values()), strict=True)]
    print(json.dumps({"text": text, "sequences": rows, "skipped": skipped}))


def say_skipped(count: int) -> None:
    if count:
        say(f"Passed over {counted(count, 'symbol')} that the model lacks")
