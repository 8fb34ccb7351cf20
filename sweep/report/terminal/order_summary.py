"""The terminal's view of the Markov order: the criteria as tables, and then the sentences."""

from rich.table import Table

from sweep.report.console import out, print_sentences, visible
from sweep.report.order_findings import CRITERION_NAMES, OrderFindings


def show(found: OrderFindings) -> None:
    source = found.curves[0]
    out.print(visible(f"{source['text']}, --spaces {source['spaces']}"), style="bold")
    out.print(_values(found), _choices_by_size(found), sep="\n")
    print_sentences(*found.answer(), *found.details())


def _values(found: OrderFindings) -> Table:
    table = _table("Each criterion's score in bits per symbol; * is the highest", "order", *CRITERION_NAMES, "growth")
    for order in sorted({row["order"] for row in found.largest}):
        scores = {row["criterion"]: row for row in found.largest if row["order"] == order}
        marks = {name: "*" if found.choices.get(name) == order else " " for name in scores}
        cells = (_number(scores[name]["value"]) + marks[name] for name in CRITERION_NAMES)
        table.add_row(str(order), *cells, _number(scores["grammar"]["growth"]))
    return table


def _choices_by_size(found: OrderFindings) -> Table:
    table = _table("The order that each chooses, from more and more data", "sequences", "symbols", *CRITERION_NAMES)
    rows = [row for row in found.curves if row["selected"]]
    for sequences, symbols in sorted({(row["sequences"], row["symbols"]) for row in rows}):
        chosen = {row["criterion"]: row["order"] for row in rows if row["symbols"] == symbols and row["scored"]}
        table.add_row(f"{sequences:,}", f"{symbols:,}", *(str(chosen.get(name, "-")) for name in CRITERION_NAMES))
    return table


def _table(title: str, *columns: str) -> Table:
    table = Table(title=title, title_justify="left", title_style="bold", box=None, pad_edge=False, min_width=len(title))
    for column in columns:
        table.add_column(column, justify="right", overflow="fold")
    return table


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.4f}" if abs(value) < 10_000 else f"{value:.1e}"
