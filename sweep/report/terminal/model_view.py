"""The terminal's view of one model: its states, its groups, and a cipher's key."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate

from rich.cells import cell_len, set_cell_size
from rich.columns import Columns
from rich.table import Table
from rich.text import Text

from models.corpus import Corpus
from sweep.report import ciphers, findings, states
from sweep.report.advice import SURE_HITS
from sweep.report.console import STATE_STYLES, WIDEST_CELL, glyph, glyphs, new_table, out, print_sentences, visible
from sweep.storage.model import Model
from sweep.wording import counted

GROUPS_WIDTH, GROUP_WIDTH = 140, 16  # characters, for the symbols of all the groups; and the least for each
SMALL_ALPHABET, RARE = 40, 0.0005  # of a larger alphabet, the symbols below this share are only counted
DECIPHERED = 4000  # symbols of a cipher
FEW_STATES = 6  # of more, each has one line, and the transitions are not shown
LONG_STAY = 0.1  # the rate below which it is shown
EMITS_PART = 0.56  # of the width that it shares with what is enriched
EXPLAINED = {
    "lasts": "lasts: in symbols",
    "rate": "rate: of leaving",
    "next": "next: most often",
    "enriched": "× the overall share",
}


def _style(state: int) -> str:
    return STATE_STYLES[state % len(STATE_STYLES)]


def _names(model: Model) -> list[str]:
    return [glyph(str(name)) for name in model.names or range(model.hmm.size)]


def _symbol(model: Model, code: int) -> str:
    shown = glyph(model.alphabet[code])
    return shown if cell_len(shown) <= WIDEST_CELL else set_cell_size(shown, WIDEST_CELL - 1) + "…"


def groups(model: Model) -> Text:
    """Each state's symbols, with the shared ones in round brackets and the borrowed ones in square brackets."""
    separator = "" if all(map(_needs_no_separator, model.alphabet)) else " "  # which keeps a row to a line or two
    width = max(GROUPS_WIDTH // model.hmm.size, GROUP_WIDTH)
    is_common = model.shares @ model.emission >= (RARE if len(model.alphabet) > SMALL_ALPHABET else 0)

    def listed(codes: Iterable[int], form: str = "{}") -> str:
        symbols = separator.join(_symbol(model, code) for code in codes)
        return symbols and form.format(symbols)

    def written(group: states.Group) -> str:
        common = group.codes[is_common[group.codes]][:width]
        ends = accumulate(cell_len(_symbol(model, code) + separator) for code in common)
        codes = group.codes[: max(sum(end <= width for end in ends), 1)].tolist()
        own, shared = ([code for code in codes if (code in group.shared) == wanted] for wanted in (False, True))
        parts = separator.join(filter(None, [listed(own), listed(shared, "({})"), listed(group.borrowed, "[{}]")]))
        return parts + (f" +{len(group.codes) - len(codes):,}" if len(codes) < len(group.codes) else "")

    return Text(" | ").join(
        Text.assemble(f"{name}: " if model.names else "", (written(group), _style(state)))
        for state, (name, group) in enumerate(zip(_names(model), states.grouped(model.hmm), strict=True))
    )


def _needs_no_separator(symbol: str) -> bool:
    is_letter = len(symbol) == 1 and not unicodedata.category(symbol).startswith("M")  # and no combining mark
    return is_letter and symbol not in "|()[]"


def show_groups(models: Sequence[Model], title: str) -> None:
    """A row for each model."""
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for model in models:
        table.add_row(findings.state_count(model.states, model.spaces), groups(model))
    found = [group for model in models for group in states.grouped(model.hmm)]
    marks = {
        f"{states.GROUP_RULE}.": True,
        "( ) marks those shared with other states.": any(group.shared for group in found),
        "[ ] is what a state mostly emits, from others' groups.": any(group.borrowed for group in found),
    }
    out.print(Text(f"\n{visible(title)}", "bold"))
    out.print(table)
    out.print(*(mark for mark, is_used in marks.items() if is_used), style="dim")


def _wrapped(items: Iterable[str], width: float, most_lines: int, fewest: int = 1) -> str:
    """As many whole items as fit, but not under `fewest`."""
    lines: list[str] = []
    for count, item in enumerate(items):
        if lines and cell_len(f"{lines[-1]}, {item}") <= width:
            lines[-1] += f", {item}"
        elif len(lines) < most_lines or count < fewest:
            lines.append(item)
        else:
            break
    return "\n".join(lines)


def _columns(model: Model) -> dict[str, list[str]]:
    """Those of the table of states, cut to the terminal's width."""
    described, names = states.described(model.hmm, model.alphabet), _names(model)
    columns = {"state": names, "share": [states.percent(state.share) for state in described]}
    columns["lasts"] = [state.lasts for state in described]
    if any(state.leaving < LONG_STAY for state in described):
        columns["rate"] = [state.rate for state in described]
    if len(described) > 2:
        columns["next"] = ["".join(names[following] for following in state.following) for state in described]

    def room() -> int:
        lines = ("\n".join([heading, *cells]).split("\n") for heading, cells in columns.items())
        return out.width - sum(max(map(cell_len, own)) + 2 for own in lines)

    def items(values: Mapping[int, float], form: Callable[[float], str]) -> list[str]:
        return [f"{_symbol(model, code)} {form(value)}" for code, value in values.items()]

    width, lines = EMITS_PART * room(), 2 if len(described) <= FEW_STATES else 1
    columns["emits"] = [_wrapped(items(state.emits, states.percent), width, lines, 2) for state in described]
    columns["enriched"] = [
        state.composition or _wrapped(items(state.enriched, states.times), room(), max(lines, len(emits.splitlines())))
        for state, emits in zip(described, columns["emits"], strict=True)
    ]
    return columns


def show_states(model: Model, title: str, corpus: Corpus | None = None, explained: bool = True) -> None:
    """With its `corpus`, also where the state changes, if it seldom does."""
    columns = _columns(model)
    table = new_table(title, *list(columns)[:-2])
    for heading in list(columns)[-2:]:
        table.add_column(heading, overflow="fold")
    for number, (name, *cells) in enumerate(zip(*columns.values(), strict=True)):
        table.add_row(Text(name, _style(number)), *cells)
    out.print(table)
    if explained:
        out.print(*filter(None, map(EXPLAINED.get, columns)), sep="; ", style="dim")
    if corpus is None:
        return
    if segments := states.segments(model.hmm, corpus.with_alphabet(model.alphabet), _names(model)):
        print_sentences(segments)


def show_cipher(model: Model, cipher: Corpus | None) -> None:
    key = ciphers.symbols_by_letter(model)
    out.print(f"\n{findings.mode_prefix(model.spaces, 1)}{ciphers.KEY_EXPLAINED}", style="bold")
    entries = (Text.assemble((f"{glyph(letter)}: ", "bold"), glyphs(symbols)) for letter, symbols in key.items())
    out.print(Columns(entries, padding=(0, 3)))
    if cipher is not None:
        caption, lines = ciphers.opening(model, cipher, DECIPHERED)
        out.print(f"\n{caption}", style="bold")
        out.print(*lines, sep="\n", end="\n\n", soft_wrap=True)


def _transitions(model: Model) -> Table:
    names = _names(model)
    table = new_table("Transitions", "from", *(f"→ {name}" for name in names))
    for name, row in zip(names, model.transition.tolist(), strict=True):
        table.add_row(name, *map(states.probability, row))
    return table


def show_model(model: Model, corpus: Corpus | None = None) -> None:
    """With its `corpus`, a model of a language deciphers it."""
    title = f"{model.text}: {findings.states_phrase(model.states, model.spaces)} by {model.method}"
    if ciphers.has_key(model):
        out.print(f"\n{visible(title)}", style="bold")
        show_cipher(model, corpus)
    else:
        show_states(model, title, corpus)
        if 1 < model.hmm.size <= FEW_STATES:
            out.print(_transitions(model))
        if model.hmm.size > 1 and not states.are_bases(model.alphabet):
            show_groups([model], "Groups")
        out.print()
    ending = {"limit": "stopped at the limit", "alike": "stalled"}.get(model.status, model.status)
    lines = [
        f"log_prob {model.log_prob:.5f}, pair score {model.pair_score:.6f} ({model.pair_score_r:.6f} from R), "
        f"BIC {model.bic:,.1f}; {ending} after {model.iterations:,} iterations"
    ]
    if model.status == "alike":
        remedy = "try a start whose states differ" if model.run.get("origin") == "given" else "try fewer --states"
        lines.append(f"Some of its states are alike, so fewer would do the same: {remedy}")
    elif model.run.get("reached") is not None:
        advice = "; more --restarts, or sweep, may find a better one" if model.reached < SURE_HITS else ""
        lines.append(f"{model.reached:,} of {counted(model.restarts, 'restart')} reached this optimum{advice}")
    print_sentences(*lines)
