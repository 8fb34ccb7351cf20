"""The terminal's tables of the scores behind a verdict."""

from rich.table import Table

from models.search.methods import METHODS
from sweep.report import findings
from sweep.report.console import new_table, out
from sweep.report.evidence import Choice
from sweep.report.order_findings import OrderFindings
from sweep.storage.derived import Tables

COLUMNS_EXPLAINED = (
    "± is the error of the difference from the best count. Pair fit is the distance from the observed pairs. Hits are "
    "the random restarts that reached the model."
)


def show(choice: Choice, name: str, orders: Tables | None) -> None:
    out.print(_counts(choice, name))
    if choice.evidence.is_cipher:
        return
    out.print(_finalists(choice))
    out.print(findings.SCORES_EXPLAINED, COLUMNS_EXPLAINED, style="dim")
    if orders and (chosen := OrderFindings(orders).choices):
        chosen = ({"held-out": choice.order} if choice.held_out else {}) | chosen
        table = new_table("The order of a Markov chain, by each criterion", *chosen)
        table.add_row(*map(str, chosen.values()))
        out.print(table)


def _score(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form if abs(value) < 1e9 else ".3g")


def _pair_fits(choice: Choice) -> dict[tuple[str, int], float]:
    """The lowest pair score from R at each count. Where some methods aim at it, at the counts that they fitted."""
    optima = choice.evidence.rows("optima", ["spaces", "states", "method", "rank", "pair_score_r"])
    tops = sorted((row for row in optima if row["rank"] == 1), key=lambda row: -row["pair_score_r"])
    aimed = {(row["spaces"], row["states"]) for row in tops if not METHODS[row["method"]].full_model}
    lowest = {(row["spaces"], row["states"]): row["pair_score_r"] for row in tops}
    return {count: lowest[count] for count in aimed or lowest}


def _counts(choice: Choice, name: str) -> Table:
    errors = {(row["spaces"], row["size"]): row["error"] for row in choice.held_out if row["kind"] == "hidden"}
    starred = None if choice.leader.is_independent or len(choice.rows) == 1 else choice.model
    title = f"{name}: the best hidden model of each size" + ("; * is the one to use" if starred else "")
    table = new_table(title, "states", "held-out", "±", "log_prob", "pair fit", "BIC", "hits")
    pair_fits = _pair_fits(choice)
    for row in choice.rows:
        count = row["spaces"], row["states"]
        table.add_row(
            ("*" if row is starred else "") + findings.state_count(row["states"], row["spaces"]),
            _score(row["held_out"], ".4f"),
            _score(errors.get(count) or None, ".4f"),
            _score(row["log_prob"], ".5f"),
            _score(pair_fits.get(count), ".6f"),
            _score(row["bic"], ",.0f"),
            findings.hits(row),
        )
    return table


def _finalists(choice: Choice) -> Table:
    table = new_table("Beside other kinds of model")
    table.add_column("model")
    for heading in ("held-out", "log_prob", "parameters", "BIC", "AIC"):
        table.add_column(heading, justify="right", no_wrap=True)
    for rival in choice.finalists:
        fit = _score(rival.held_out, ".4f"), _score(rival.log_prob, ".5f")
        sized = (_score(value, ",.0f") for value in (rival.parameters, rival.bic, rival.aic))
        table.add_row(findings.model_name(rival), *fit, *sized)
    return table
