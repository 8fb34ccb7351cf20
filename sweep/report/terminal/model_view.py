"""The terminal's view of one model: its states, its groups, and a cipher's key."""

import textwrap
import unicodedata
from collections.abc import Iterable, Mapping

from rich.columns import Columns
from rich.table import Table
from rich.text import Text

from models.corpus import Corpus
from sweep.report import ciphers, findings, states
from sweep.report.advice import SURE_HITS
from sweep.report.console import STATE_STYLES, glyph, glyphs, new_table, out, visible
from sweep.storage.model import Model
from sweep.wording import counted

MOST_SYMBOLS = 24  # of one state's group
DECIPHERED = 4000  # symbols of a cipher
TRANSITION_COLUMNS = 6  # a model of more states is shown without its transitions
NUMBERS_WIDTH = 32  # characters, of the columns before what a state emits
STATES_EXPLAINED = "A stay lasts so many symbols on average, and ends at that rate. × is times the overall frequency."


def _style(state: int) -> str:
    return STATE_STYLES[state % len(STATE_STYLES)]


def _names(model: Model) -> list[str]:
    return [glyph(str(name)) for name in model.names or range(model.hmm.size)]


def groups(model: Model) -> Text:
    """Each state's symbols, with the shared ones in round brackets and the borrowed ones in square brackets."""
    separator = "" if all(map(_needs_no_separator, model.alphabet)) else " "  # which keeps a row to a line or two

    def listed(codes: Iterable[int], form: str = "{}") -> str:
        symbols = separator.join(glyph(model.alphabet[code]) for code in codes)
        return symbols and form.format(symbols)

    shown = []
    for state, (name, group) in enumerate(zip(_names(model), states.grouped(model.hmm), strict=True)):
        codes, more = group.codes[:MOST_SYMBOLS].tolist(), len(group.codes) - MOST_SYMBOLS
        own, shared = ([code for code in codes if (code in group.shared) == wanted] for wanted in (False, True))
        parts = separator.join(filter(None, [listed(own), listed(shared, "({})"), listed(group.borrowed, "[{}]")]))
        shown.append(
            Text.assemble(
                f"{name}: " if model.names else "", (parts + (f" +{more:,}" if more > 0 else ""), _style(state))
            )
        )
    return Text(" | ").join(shown)


def _needs_no_separator(symbol: str) -> bool:
    is_letter = len(symbol) == 1 and not unicodedata.category(symbol).startswith("M")  # and no combining mark
    return is_letter and symbol not in "|()[]"


def brackets_explained(models: Iterable[Model]) -> list[str]:
    found = [group for model in models for group in states.grouped(model.hmm)]
    shared = ["( ) marks symbols shared with other states."] if any(group.shared for group in found) else []
    return shared + (
        ["[ ] is what a state mostly emits, from others' groups."] if any(each.borrowed for each in found) else []
    )


def show_states(model: Model, title: str, corpus: Corpus | None = None) -> None:
    """With its `corpus`, also where the state changes, if it seldom does."""

    def listed(values: Mapping[int, str], part: float) -> str:
        """Wrapped here, since Rich would part a symbol from its number."""
        items = (f"{glyph(model.alphabet[code])} {value}".replace(" ", "\0") for code, value in values.items())
        width = max(int(part * (out.width - NUMBERS_WIDTH)), 1)
        return textwrap.fill(", ".join(items), width, break_long_words=False, break_on_hyphens=False).replace("\0", " ")

    table, names = new_table(title, "state", "share", "lasts", "rate"), _names(model)
    table.add_column("emits", overflow="fold")
    table.add_column("enriched", overflow="fold")
    for number, state in enumerate(states.described(model.hmm, model.alphabet)):
        emits = listed({code: states.percent(share) for code, share in state.emits.items()}, 0.55)
        enriched = state.composition or listed(
            {code: states.times(ratio) for code, ratio in state.enriched.items()}, 0.45
        )
        name = Text(names[number], _style(number))
        table.add_row(name, states.percent(state.share), state.lasts, state.rate, emits, enriched)
    out.print(table)
    if corpus is not None and (segments := states.segments(model.hmm, corpus.with_alphabet(model.alphabet), names)):
        out.print(segments, soft_wrap=True)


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
        out.print(STATES_EXPLAINED, style="dim", soft_wrap=True)
        if model.hmm.size <= TRANSITION_COLUMNS:
            out.print(_transitions(model))
        out.print(Text("\nGroups: ") + groups(model), soft_wrap=True)
        out.print(*brackets_explained([model]), style="dim", soft_wrap=True)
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
    out.print(*lines, sep="\n", soft_wrap=True)
