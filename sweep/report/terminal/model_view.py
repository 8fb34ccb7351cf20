"""The terminal's view of one model: its states, its groups, and a cipher's key."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from rich.cells import cell_len, set_cell_size
from rich.columns import Columns
from rich.text import Text

from models.corpus import Corpus
from sweep.report import ciphers, regimes, states
from sweep.report.advice import SURE_HITS
from sweep.report.glyphs import glyph, glyphs
from sweep.report.names import at_context, mode_prefix, state_count, states_phrase
from sweep.report.table import Table, numbers, words
from sweep.report.terminal.console import out, print_sentences, print_title, state_style
from sweep.report.terminal.tables import BETWEEN, cell_width, print_table
from sweep.storage.model import Model
from sweep.wording import counted

GROUPS_WIDTH, GROUP_WIDTH = 140, 16  # characters, for the symbols of all the groups; and the least for each
RARE = 0.0005  # as a share of all symbols
LONGEST = 16  # characters: a longer symbol or name of a state is cut
MARKS = frozenset("|()[]")  # in a row of groups
CIPHER_SHOWN = 4000  # symbols
FEW_STATES = 6  # of more, each has one line, and the transitions are not shown
LONG_STAY = 0.1  # the rate below which it is shown
EMITS_PART = 0.56  # of the width that it shares with what is enriched
EXPLAINED = {
    "lasts": "lasts: in symbols",
    "rate": "rate: of leaving",
    "next": "next: most often",
    "enriched": "× the overall share",
}


def _short(symbol: str) -> str:
    shown = glyph(symbol)
    return shown if cell_len(shown) <= LONGEST else set_cell_size(shown, LONGEST - 1) + "…"


def _names(model: Model, label: Callable[[str], str] = glyph) -> list[str]:
    return [label(str(name)) for name in model.names or range(model.hmm.size)]


def groups(model: Model) -> Text:
    """Each state's symbols, with the shared ones in round brackets and the borrowed ones in square brackets."""
    separator = "" if all(map(_needs_no_separator, model.alphabet)) else " "  # which keeps a row to a line or two
    width = max(GROUPS_WIDTH // model.hmm.size, GROUP_WIDTH)
    is_common = model.shares @ model.emission >= (RARE if len(model.alphabet) > states.SMALL_ALPHABET else 0)

    def listed(codes: Iterable[int], form: str = "{}") -> str:
        symbols = separator.join(_unlike_a_mark(_short(model.alphabet[code])) for code in codes)
        return symbols and form.format(symbols)

    def written(group: states.Group) -> str:
        common = group.codes[is_common[group.codes]][:width]
        ends = accumulate(cell_len(_short(model.alphabet[code]) + separator) for code in common)
        codes = group.codes[: max(sum(end <= width for end in ends), 1)].tolist()
        own, shared = ([code for code in codes if (code in group.shared) == wanted] for wanted in (False, True))
        parts = separator.join(filter(None, [listed(own), listed(shared, "({})"), listed(group.borrowed, "[{}]")]))
        return parts + (f" +{len(group.codes) - len(codes):,}" if len(codes) < len(group.codes) else "")

    return Text(" | ").join(
        Text.assemble(f"{name}: " if model.names else "", (written(group), state_style(state)))
        for state, (name, group) in enumerate(zip(_names(model), states.grouped(model.hmm), strict=True))
    )


def _unlike_a_mark(label: str) -> str:
    return label if MARKS.isdisjoint(label) else f"‹{label}›"


def _needs_no_separator(symbol: str) -> bool:
    is_letter = len(symbol) == 1 and not unicodedata.category(symbol).startswith("M")  # and no combining mark
    return is_letter and symbol not in MARKS


def show_groups(models: Sequence[Model], title: str) -> None:
    """A row for each model."""
    rows: list[list[str | Text]] = [[state_count(model.states, model.spaces), groups(model)] for model in models]
    found = [group for model in models for group in states.grouped(model.hmm)]
    marks = {
        f"{states.GROUP_RULE}.": True,
        "( ) marks those shared with other states.": any(group.shared for group in found),
        "[ ] is what a state mostly emits, from others' groups.": any(group.borrowed for group in found),
    }
    print_table(Table(numbers("") + words(""), rows, title))
    out.print(*(mark for mark, is_used in marks.items() if is_used), style="dim")


def _wrapped(chips: Iterable[states.Chip], width: float, most_lines: int, fewest: int = 1) -> Text:
    """As many whole items as fit, but not under `fewest`."""
    lines: list[str] = []
    for count, item in enumerate(f"{chip.label} {chip.value}" for chip in chips):
        if lines and cell_len(f"{lines[-1]}, {item}") <= width:
            lines[-1] += f", {item}"
        elif len(lines) < most_lines or count < fewest:
            lines.append(item)
        else:
            break
    return Text("\n".join(lines))


def _states(model: Model) -> Table[str | Text]:
    """With as many of each state's symbols as the terminal has room for."""
    profiles, names = regimes.profiles(model, _short), _names(model, _short)
    columns: dict[str, Sequence[str | Text]] = {
        "state": [Text(name, state_style(state)) for state, name in enumerate(names)],
        "share": [each.share for each in profiles],
        "lasts": [each.lasts for each in profiles],
    }
    if states.exits(model.hmm).sum(axis=1).min() < LONG_STAY:
        columns["rate"] = [each.rate for each in profiles]
    if len(profiles) > 2:
        columns["next"] = ["".join(names[following] for following in each.following) for each in profiles]
    headings = numbers(*columns) + words("emits", "enriched")

    def room() -> int:
        return out.width - sum(max(map(cell_width, [name, *cells])) + len(BETWEEN) for name, cells in columns.items())

    width, lines = EMITS_PART * room(), 2 if len(profiles) <= FEW_STATES else 1
    if model.channels:  # which get a table of their own
        columns["enriched"] = [_wrapped(each.enriched.values(), room(), lines) for each in profiles]
        return Table([each for each in headings if each.text in columns], list(zip(*columns.values(), strict=True)))
    columns["emits"] = emits = [_wrapped(each.emits.values(), width, lines, fewest=2) for each in profiles]
    columns["enriched"] = [
        each.composition or _wrapped(each.enriched.values(), room(), max(lines, len(beside.split())))
        for each, beside in zip(profiles, emits, strict=True)
    ]
    if states.is_vocabulary(model.shares @ model.emission, model.alphabet):  # many words say more than a few chances
        columns["emits"] = [" ".join(chip.label for chip in each.emits.values()) for each in profiles]
        del columns["enriched"], headings[-1]
    return Table(headings, list(zip(*columns.values(), strict=True)))


def show_states(
    model: Model, title: str, corpus: Corpus | None = None, names: Sequence[str] | None = None, explained: bool = True
) -> None:
    """With its `corpus`, also where lasting states lie, or which sequences they hold. `names` are those sequences'."""
    print_table(table := _states(model).captioned(title))
    if explained:
        out.print(*filter(None, (EXPLAINED.get(heading.text) for heading in table.headings)), sep="; ", style="dim")
    if model.channels:
        print_table(regimes.by_channel(model, [f"state {name}" for name in _names(model, _short)]))
    if corpus and states.has_segments(model.hmm, corpus):
        print_sentences(states.segments(regimes.likeliest_path(model, corpus), _names(model)))
    elif corpus and explained and regimes.holds_sequences(model.hmm, model.context, corpus):
        own = names if names and len(names) == corpus.sequences else None
        print_table(regimes.holdings(regimes.likeliest_path(model, corpus), corpus, _names(model), own))


def has_groups(model: Model) -> bool:
    return model.hmm.size > 1 and not (states.are_bases(model.alphabet) or model.context or model.channels)


def show_cipher(model: Model, cipher: Corpus | None) -> None:
    key = ciphers.symbols_by_letter(model)
    print_title(mode_prefix(model.spaces, modes=1) + ciphers.key_explained(model))
    entries = (Text.assemble((f"{glyph(letter)}: ", "bold"), glyphs(symbols)) for letter, symbols in key.items())
    out.print(Columns(entries, padding=(0, 3)))
    if cipher is not None:
        caption, lines = ciphers.opening(model, cipher, CIPHER_SHOWN)
        print_title(caption)
        out.print(*lines, sep="\n", end="\n\n", soft_wrap=True)


def show_model(model: Model, corpus: Corpus | None = None, names: Sequence[str] | None = None) -> None:
    """With its `corpus`, a model of a language gives it in the key's letters."""
    title = f"{model.text}: {states_phrase(model.states, model.spaces)}{at_context(model.context)} by {model.method}"
    if ciphers.has_key(model):
        print_title(title)
        show_cipher(model, corpus)
    else:
        show_states(model, title, corpus, names)
        if 1 < model.hmm.size <= FEW_STATES:
            chances = (map(states.probability, row) for row in model.transition.tolist())
            print_table(states.transition_table(_names(model, _short), chances))
        if has_groups(model):
            show_groups([model], "Groups")
        out.print()
    ending = {"limit": "stopped at the limit", "alike": "stalled"}.get(model.status, model.status)
    is_plain = not (model.context or model.channels)
    pairs = f"pair score {model.pair_score:.6f} ({model.pair_score_r:.6f} from R), " if is_plain else ""
    lines = [
        f"log_prob {model.log_prob:.5f}, {pairs}BIC {model.bic:,.1f}; {ending} after {model.iterations:,} iterations"
    ]
    if ciphers.has_key(model):  # which no better model would improve
        lines += ciphers.judgement(model.run)
    elif model.status == "alike":
        remedy = "try a start whose states differ" if model.run.get("origin") == "given" else "try fewer --states"
        lines.append(f"Some of its states are alike, so fewer would do the same: {remedy}")
    elif model.run.get("reached") is not None:
        advice = "; more --restarts, or sweep, may find a better one" if model.reached < SURE_HITS else ""
        lines.append(f"{model.reached:,} of {counted(model.restarts, 'restart')} reached this optimum{advice}")
    print_sentences(*lines)
