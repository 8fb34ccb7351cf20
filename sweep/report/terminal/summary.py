"""The terminal's view of a stored sweep: its tables, the recommended model's states, and last the verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from rich.table import Table
from rich.text import Text

from sweep.report import advice, ciphers, findings
from sweep.report.claims.claim_findings import ClaimFindings
from sweep.report.console import new_table, out, visible
from sweep.report.evidence import Choice, Evidence, Row
from sweep.report.order_findings import OrderFindings
from sweep.report.terminal import model_view, order_summary
from sweep.report.verdict import verdict
from sweep.storage.folder import StoredResults
from sweep.storage.model import Model
from sweep.wording import counted

IN_FULL = 4  # of more texts, only their answers are tallied
TALLIED, EXAMPLES = 20, 3  # the most rows of the tally, and the names in each
GROUPED_STATES = 12  # the groups of a larger model would fill the table
COLUMNS_EXPLAINED = (
    "* is the count to use. Pair fit is the distance from the observed pairs. Hits are the random restarts that "
    "reached the model. A symbol is in the group of the state that emits most of it."
)


def show(results: StoredResults, texts: Sequence[str], just_swept: bool = False) -> None:
    """After a sweep, what was read has been said already, and there is time to decode."""
    with results.store.place.steady():
        found = [Evidence(results, text) for text in texts]
        if len(found) > IN_FULL:
            _show_tally(found)
            return
        for evidence in found:
            if not just_swept:
                out.print(visible(evidence.rows("texts", ["summary"])[0]["summary"]), soft_wrap=True)
            _show_text(evidence, just_swept)


def _show_text(evidence: Evidence, decoding: bool) -> None:
    results, text = evidence.results, evidence.text
    models, orders = results.models(text, {row["run_id"] for row in evidence.selection}), results.order_tables(text)
    for choice in evidence.choices:
        _show_counts(choice, models)
        if not evidence.is_cipher:
            out.print(_finalists(choice))
            for tables in [orders[spaces] for spaces in choice.modes if spaces in orders][:1]:
                out.print(_orders(choice, OrderFindings(tables)))
        _show_models(choice, models, decoding)
        heading = f"\nThe verdict on {visible(text)}{findings.mode_suffix(choice.family)}"
        out.print(Text(heading, "bold"), *verdict(choice).sentences, sep="\n", soft_wrap=True)
    swept = {spaces for choice in evidence.choices for spaces in choice.modes}
    for spaces in (spaces for spaces in orders if spaces not in swept):
        out.print(f"\n{visible(text)}, --spaces {spaces}", style="bold")
        order_summary.show(orders[spaces])
    claims = map(visible, ClaimFindings.of(results, text).sentences())
    out.print(*claims, *findings.notices(results.status(text)), "", sep="\n", soft_wrap=True)


def _show_models(choice: Choice, models: Mapping[str, Model], decoding: bool) -> None:
    evidence, model = choice.evidence, models[choice.model["run_id"]]
    corpus = evidence.results.corpus(evidence.text, model.spaces) if decoding or evidence.is_cipher else None
    if evidence.is_cipher:
        model_view.show_cipher(model, corpus)
    elif not choice.leader.is_independent:
        if (broadest := models[choice.broadest["run_id"]]) is not model:
            phrase = findings.states_phrase(broadest.states, broadest.spaces)
            model_view.show_states(broadest, f"The broadest division: {phrase}", corpus)
        model_view.show_states(model, f"The model to use: {findings.states_phrase(model.states, model.spaces)}", corpus)
        out.print(model_view.STATES_EXPLAINED, style="dim", soft_wrap=True)


def _score(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form if abs(value) < 1e9 else ".3g")


def _show_counts(choice: Choice, models: Mapping[str, Model]) -> None:
    evidence = choice.evidence
    tops = [row for row in evidence.rows("optima", ["spaces", "states", "rank", "pair_score_r"]) if row["rank"] == 1]
    title = f"{evidence.text}{findings.mode_suffix(choice.family)}: the best hidden model of each size"
    table, grouped = new_table(title, "states", "held-out", "log_prob", "pair fit", "BIC", "hits"), []
    table.add_column("groups", overflow="fold")
    for row in choice.rows:
        own = (top for top in tops if (top["spaces"], top["states"]) == (row["spaces"], row["states"]))
        has_groups = row["states"] <= GROUPED_STATES and not evidence.is_cipher
        grouped += [models[row["run_id"]]] if has_groups else []
        table.add_row(
            ("*" if row is choice.model else "") + findings.state_count(row["states"], row["spaces"]),
            _score(row["held_out"], ".4f"),
            _score(row["log_prob"], ".5f"),
            _score(min(top["pair_score_r"] for top in own), ".6f"),
            _score(row["bic"], ",.0f"),
            findings.hits(row),
            model_view.groups(grouped[-1]) if has_groups else "",
        )
    out.print(table)
    out.print(findings.SCORES_EXPLAINED, COLUMNS_EXPLAINED, *model_view.brackets_explained(grouped), style="dim")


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


def _orders(choice: Choice, found: OrderFindings) -> Table:
    chosen = ({"held-out": choice.order} if choice.held_out else {}) | found.choices
    table = new_table("The Markov order by each criterion", *chosen)
    table.add_row(*map(str, chosen.values()))
    return table


def _show_tally(found: Sequence[Evidence]) -> None:
    """A row for each answer."""
    answers: dict[tuple[str, str], list[Choice]] = defaultdict(list)
    for choice in (choice for evidence in found for choice in evidence.choices):
        states = findings.state_count(choice.model["states"], choice.model["spaces"])
        answers[findings.model_name(choice.leader), "" if choice.leader.is_independent else states].append(choice)
    table = new_table(f"The verdicts on {counted(len(found), 'text')}", "texts")
    for heading in ("predicts best", "states", "in doubt", "such as"):
        table.add_column(heading, justify="right" if heading in ("states", "in doubt") else "left", overflow="fold")
    commonest = sorted(answers.items(), key=lambda item: -len(item[1]))
    for answer, choices in commonest[:TALLIED]:
        doubts = sum(bool(choice.evidence.missing or advice.options(choice)) for choice in choices)
        names = ", ".join(visible(choice.evidence.text) for choice in choices[:EXAMPLES])
        table.add_row(f"{len(choices):,}", *answer, f"{doubts:,}", names)
    if rest := sum(len(choices) for _, choices in commonest[TALLIED:]):
        table.add_row(f"{rest:,}", "rarer answers")
    counts = {
        "Unfinished": sum(bool(evidence.missing) for evidence in found),
        "Without hidden models": sum(not evidence.selection for evidence in found),
    }
    out.print(table)
    out.print("States is the count to use for a hidden model. A verdict in doubt says what to run next.", style="dim")
    out.print(*(f"{what}: {counted(count, 'text')}." for what, count in counts.items() if count), sep="\n", end="")
    out.print("\nFor one text's verdict and states, use show --text NAME or report --text NAME.", soft_wrap=True)


def facts(results: StoredResults, texts: Sequence[str]) -> dict[str, Any]:
    """The object that `--json` prints."""
    with results.store.place.steady():
        found = [Evidence(results, text) for text in texts]
        solved = [_solution(results, row) for each in found if each.is_cipher for row in each.selection]
        return {
            "out": str(results.folder),
            "texts": list(texts),
            "verdicts": [asdict(verdict(choice)) for each in found for choice in each.choices],
            "selection": [row for each in found for row in each.selection],
            "missing": {each.text: each.missing for each in found},
        } | ({"ciphers": solved} if solved else {})


def _solution(results: StoredResults, row: Row) -> Row:
    text, spaces = row["text"], row["spaces"]
    [model] = results.models(text, [row["run_id"]]).values()
    lines = ciphers.deciphered(model, results.corpus(text, spaces))
    return {"text": text, "spaces": spaces, "key": model.key, "deciphered": lines}
