"""The terminal's tables of the scores behind a verdict."""

from collections.abc import Iterable, Iterator

from rich.table import Table

from models.search.methods import METHODS
from sweep.report import findings
from sweep.report.console import new_table, out
from sweep.report.evidence import Choice, Rival
from sweep.report.order_findings import OrderFindings
from sweep.storage.derived import Tables
from sweep.tables.schema import Row

Cells = dict[str, str]  # by their headings

EXPLAINED = {
    "±": "± is the error of the difference from the best count.",
    "pair fit": "Pair fit is the distance from the observed pairs.",
    "hits": "Hits are the random restarts that reached the model.",
}


def show(choice: Choice, name: str, orders: Tables | None) -> None:
    starred = None if choice.leader.is_independent or len(choice.rows) == 1 else choice.model
    title = f"{name}: the best hidden model of each size" + ("; * is the one to use" if starred else "")
    out.print(counts := _table(title, _counts(choice, starred)))
    if choice.evidence.is_cipher:
        return
    out.print(_table("Beside other kinds of model", map(_rival, choice.finalists)))
    explained = (EXPLAINED.get(str(column.header)) for column in counts.columns)
    out.print(findings.SCORES_EXPLAINED, *filter(None, explained), style="dim")
    if orders and (chosen := OrderFindings(orders).choices):
        chosen = ({"held-out": choice.order} if choice.held_out else {}) | chosen
        row = {criterion: str(order) for criterion, order in chosen.items()}
        out.print(_table("The order of a Markov chain, by each criterion", [row]))


def _table(title: str, rows: Iterable[Cells]) -> Table:
    """Without the columns that would be empty."""
    rows, table = list(rows), new_table(title)
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    for heading in headings:
        table.add_column(heading, justify="left" if heading == "model" else "right", no_wrap=heading != "model")
    for row in rows:
        table.add_row(*map(row.get, headings))
    return table


def _score(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form if abs(value) < 1e9 else ".3g")


def _pair_fits(choice: Choice) -> dict[tuple[str, int], float]:
    """The lowest pair score from R at each count. Where some methods aim at it, at the counts that they fitted."""
    optima = choice.evidence.rows("optima", ["spaces", "states", "method", "rank", "pair_score_r"])
    tops = sorted((row for row in optima if row["rank"] == 1), key=lambda row: -row["pair_score_r"])
    aimed = {(row["spaces"], row["states"]) for row in tops if not METHODS[row["method"]].full_model}
    lowest = {(row["spaces"], row["states"]): row["pair_score_r"] for row in tops}
    return {count: lowest[count] for count in aimed or lowest}


def _counts(choice: Choice, starred: Row | None) -> Iterator[Cells]:
    errors = choice.errors
    pair_fits = _pair_fits(choice)
    for row in choice.rows:
        count = row["spaces"], row["states"]
        yield {
            "states": ("*" if row is starred else "") + findings.state_count(row["states"], row["spaces"]),
            "held-out": _score(row["held_out"], ".4f"),
            "±": _score(errors.get(count) or None, ".4f"),
            "log_prob": _score(row["log_prob"], ".5f"),
            "pair fit": _score(pair_fits.get(count), ".6f"),
            "BIC": _score(row["bic"], ",.0f"),
            "hits": findings.hits(row),
        }


def _rival(rival: Rival) -> Cells:
    return {
        "model": findings.model_name(rival),
        "held-out": _score(rival.held_out, ".4f"),
        "log_prob": _score(rival.log_prob, ".5f"),
        "parameters": _score(rival.parameters, ",.0f"),
        "BIC": _score(rival.bic, ",.0f"),
        "AIC": _score(rival.aic, ",.0f"),
    }
