"""The terminal's view of a stored sweep, and of one model."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.columns import Columns
from rich.table import Table
from rich.text import Text

from models.constraints import Language
from models.corpus import Corpus
from sweep.report import ciphers, findings
from sweep.report.claim_findings import ClaimFindings
from sweep.report.console import STATE_STYLES, glyph, glyphs, out, visible
from sweep.report.findings import Row
from sweep.report.terminal import order_summary
from sweep.settings import SPACE_MODES
from sweep.storage.folder import StoredResults
from sweep.storage.model import Model
from sweep.tables.best import comparable
from sweep.wording import counted

MOST_SYMBOLS = 24  # of one state
WIDEST_CELL = 16  # characters: a longer name of a state is cut
DECIPHERED = 4000  # symbols of a cipher
TRANSITION_COLUMNS = 6  # a model of more states is shown without its transitions
COLUMNS_EXPLAINED = "Pair fit is the distance from the observed pairs. Hits are the restarts that found this model."


def show(results: StoredResults, texts: Iterable[str], again: bool = True) -> None:
    """`again` repeats the line on what was read."""
    for text in texts:
        if again:
            out.print(visible(results.table("texts", text, ["summary"])["summary"][0].as_py()), soft_wrap=True)
        status = results.status(text)
        for notice in findings.notices(status):
            out.print(notice, soft_wrap=True)
        _show_text(results, text, finished=not status.missing)
        for sentence in ClaimFindings.of(results, text).sentences():
            out.print(visible(sentence), soft_wrap=True)


def _show_text(results: StoredResults, text: str, finished: bool) -> None:
    selection = results.table("selection", text).to_pylist()
    optima = results.table("optima", text, ["spaces", "states", "rank", "pair_score_r"]).to_pylist()
    models = results.models(text, {row["run_id"] for row in selection})
    modes = [spaces for spaces in SPACE_MODES if any(row["spaces"] == spaces for row in selection)]
    for spaces in modes:
        rows = [row for row in selection if row["spaces"] == spaces]
        tops = [row for row in optima if row["spaces"] == spaces and row["rank"] == 1]
        out.print(_best_models(text, rows, tops, models))
        if spaces == modes[0]:
            out.print(findings.SCORES_EXPLAINED, COLUMNS_EXPLAINED, sep="\n", style="dim", soft_wrap=True)
        _explain_brackets(models[row["run_id"]] for row in rows)
        out.print(*findings.verdict(rows, finished, results.constraint(text)), sep="\n", soft_wrap=True)
    for group in dict.fromkeys(map(comparable, modes)):
        out.print(_ranking(results, text, group[0]))
    orders = {comparable(spaces): tables for spaces, tables in results.order_tables(text).items()}
    for group, tables in orders.items():
        if len(orders) > 1:
            out.print(f"\nWith --spaces {group[0]}:")
        order_summary.show(tables, brief=bool(selection))
    for model in filter(ciphers.has_key, models.values()):
        _show_cipher(model, results.corpus(text, model.spaces))
    out.print()


def _table(title: str, *headings: str) -> Table:
    table = Table(
        title=Text(f"\n{visible(title)}", "bold"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
        collapse_padding=True,
    )
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True, max_width=WIDEST_CELL)
    return table


def _best_models(text: str, selection: Sequence[Row], tops: Sequence[Row], models: Mapping[str, Model]) -> Table:
    spaces = selection[0]["spaces"]
    table = _table(
        f"{text}, --spaces {spaces}: the best for each state count",
        "states",
        "log_prob",
        "pair fit",
        "BIC",
        "hits",
    )
    table.add_column("symbols of each state", overflow="fold")
    for row in selection:
        pair_fit = min(top["pair_score_r"] for top in tops if top["states"] == row["states"])
        table.add_row(
            ("*" if row["selected"] else "") + findings.state_count(row["states"], spaces),
            f"{row['log_prob']:.5f}",
            f"{pair_fit:.6f}",
            f"{row['bic']:,.0f}",
            "" if row["hits"] is None else str(row["hits"]),
            _named_groups(models[row["run_id"]]),
        )
    return table


def _named_groups(model: Model) -> Text:
    if ciphers.has_key(model):
        return Text("see the key")
    names = [f"{glyph(name)}: " for name in model.names] if model.names else [""] * model.hmm.size
    return Text(" | ").join(Text(name) + group for name, group in zip(names, _groups(model), strict=True))


def _groups(model: Model) -> list[Text]:
    """Each state's symbols. A state that is the main source of none shows what it emits most, in brackets."""
    separator = "" if all(map(_needs_no_separator, model.alphabet)) else " "  # which keeps a row to a line or two
    shown = []
    for state, (group, emission) in enumerate(zip(model.groups, model.emission, strict=True)):
        symbols = group[:MOST_SYMBOLS] or [model.alphabet[code] for code in findings.likeliest_symbols(emission)]
        listed = separator.join(map(glyph, symbols))
        more = f" +{len(group) - MOST_SYMBOLS:,}" if len(group) > MOST_SYMBOLS else ""
        shown.append(Text(listed + more if group else f"({listed})", STATE_STYLES[state % len(STATE_STYLES)]))
    return shown


def _needs_no_separator(symbol: str) -> bool:
    is_letter = len(symbol) == 1 and not unicodedata.category(symbol).startswith("M")  # and no combining mark
    return is_letter and symbol not in "|()"


def _explain_brackets(models: Iterable[Model]) -> None:
    if not all(group for model in models if not ciphers.has_key(model) for group in model.groups):
        out.print("In brackets: a state's likeliest symbols, though other states emit more of them.", style="dim")


def _ranking(results: StoredResults, text: str, spaces: str) -> Table:
    table = _table("Hidden models and Markov chains by BIC", "rank")
    table.add_column("model")
    for heading in ("log_prob", "parameters", "BIC"):
        table.add_column(heading, justify="right")
    for rank, entry in findings.leaders(results.ranking(text, spaces)).items():
        bic = f"{entry.bic:,.0f}" if entry.bic < 1e9 else f"{entry.bic:.3g}"
        table.add_row(str(rank), findings.model_name(entry), f"{entry.log_prob:.5f}", f"{entry.parameters:,.12g}", bic)
    return table


def _show_cipher(model: Model, cipher: Corpus | None) -> None:
    key = ciphers.symbols_by_letter(model)
    out.print(f"\n{findings.mode_prefix(model.spaces, 1)}{ciphers.KEY_EXPLAINED}", style="bold")
    entries = (Text.assemble((f"{glyph(letter)}: ", "bold"), glyphs(symbols)) for letter, symbols in key.items())
    out.print(Columns(entries, padding=(0, 3)))
    if cipher is not None:
        caption, lines = ciphers.opening(model, cipher, DECIPHERED)
        out.print(f"\n{caption}", style="bold")
        out.print(*lines, sep="\n", end="\n\n", soft_wrap=True)


def _states(model: Model, title: str) -> Table:
    targets = range(model.hmm.size if model.hmm.size <= TRANSITION_COLUMNS else 0)
    names = [glyph(str(name)) for name in model.names or range(model.hmm.size)]
    table = _table(title, "state", "share", *(f"→ {names[target]}" for target in targets))
    table.add_column("symbols", overflow="fold")
    for state, symbols in enumerate(_groups(model)):
        transitions = [f"{model.transition[state, target]:.3f}" for target in targets]
        table.add_row(names[state], f"{model.shares[state]:.3f}", *transitions, symbols)
    return table


def show_model(model: Model, corpus: Corpus | None = None) -> None:
    """With its `corpus`, a model of a language deciphers it."""
    title = f"{model.text}: {findings.states_phrase(model.states, model.spaces)} by {model.method}"
    if ciphers.has_key(model):
        out.print(f"\n{visible(title)}", style="bold")
        _show_cipher(model, corpus)
    else:
        out.print(_states(model, title))
        _explain_brackets([model])
    ending = {"limit": "stopped at the limit", "alike": "stalled"}.get(model.status, model.status)
    lines = [
        f"log_prob {model.log_prob:.5f}, pair score {model.pair_score:.6f} ({model.pair_score_r:.6f} from R), "
        f"BIC {model.bic:,.1f}; {ending} after {model.iterations:,} iterations"
    ]
    if model.status == "alike":
        remedy = "try a start whose states differ" if model.run.get("origin") == "given" else "try fewer --states"
        lines.append(f"Some of its states are alike, so fewer would do the same: {remedy}")
    elif model.run.get("reached") is not None:
        advice = "; more --restarts, or sweep, may find a better one" if model.reached < 3 else ""
        lines.append(f"{model.reached:,} of {counted(model.restarts, 'restart')} reached this optimum{advice}")
    out.print(*lines, sep="\n", soft_wrap=True)


def facts(results: StoredResults, texts: Sequence[str]) -> dict[str, Any]:
    """The object that `--json` prints."""
    rows = [row for text in texts for row in results.table("selection", text).to_pylist()]
    missing = {text: results.missing(text) for text in texts}
    found = {"out": str(results.folder), "texts": list(texts), "selection": rows, "missing": missing}
    solved = [_solution(results, row) for row in rows if isinstance(results.constraint(row["text"]), Language)]
    return found | ({"ciphers": solved} if solved else {})


def _solution(results: StoredResults, row: Row) -> Row:
    text, spaces = row["text"], row["spaces"]
    [model] = results.models(text, [row["run_id"]]).values()
    lines = ciphers.deciphered(model, results.corpus(text, spaces))
    return {"text": text, "spaces": spaces, "key": model.key, "deciphered": lines}
