"""What the order criteria pick and what was inferred, in plain words, from the tables of one text and space mode."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from rich.table import Table

from sweep.report.console import glyph, out
from sweep.wording import counted, with_and

Tables = Mapping[str, pa.Table]
Row = dict[str, Any]

CRITERIA = ("markov", "grammar", "bic", "aic", "evidence")
ORDER_CRITERIA = ("bic", "evidence", "aic", "markov")
DECISIVE = 100  # the Bayes factor by which evidence overrules bic
SHOWN = 6  # words or transitions named in a sentence


def show(tables: Tables, brief: bool = False) -> None:
    if not brief:
        out.print(_values(_largest(tables)), _picks_by_size(tables), sep="\n")
    for sentence in sentences(tables, brief):
        out.print(sentence, soft_wrap=True)


def sentences(tables: Tables, brief: bool = False) -> list[str]:
    """One line each, with users' symbols made visible but not escaped for HTML. At most six when `brief`."""
    rows = _largest(tables)
    scored = sorted({row["order"] for row in rows if row["scored"]})
    if not scored:
        return [
            "No sequence is longer than the lowest order, so none was scored; lower --orders.",
            _tree(tables, brief),
        ]
    picks = {row["criterion"]: row["order"] for row in rows if row["selected"]}
    trusted = _trusted(rows, picks)
    advice, caveats = _advice(picks, trusted), _caveats(rows, picks, trusted)
    inferred = [_chain(tables, picks[trusted], brief), _grammar(tables, brief), _tree(tables, brief)]
    if brief:
        return [_picks(picks, rows[0]), advice, *caveats[:1], *inferred]
    return [
        _picks(picks, rows[0]),
        advice,
        *_dissent(picks, trusted),
        *caveats,
        *_room(tables, picks[trusted]),
        *inferred,
    ]


def _largest(tables: Tables) -> list[Row]:
    """The scores at the largest training size."""
    rows = tables["orders"].to_pylist()
    symbols = max(row["symbols"] for row in rows)
    return [row for row in rows if row["symbols"] == symbols]


def _values(rows: list[Row]) -> Table:
    table = _table("Bits per symbol: higher is better, * is selected", "order", *CRITERIA, "growth")
    for order in sorted({row["order"] for row in rows}):
        scores = {row["criterion"]: row for row in rows if row["order"] == order}
        marks = {name: "*" if row["selected"] and row["scored"] else " " for name, row in scores.items()}
        cells = (_number(scores[name]["value"]) + marks[name] for name in CRITERIA)
        table.add_row(str(order), *cells, _number(scores["grammar"]["growth"]))
    return table


def _picks_by_size(tables: Tables) -> Table:
    table = _table("The order selected, as the training data grows", "sequences", "symbols", *CRITERIA)
    rows = [row for row in tables["orders"].to_pylist() if row["selected"]]
    for size in sorted({(row["sequences"], row["symbols"]) for row in rows}):
        picks = {row["criterion"]: row["order"] if row["scored"] else "-" for row in rows if row["symbols"] == size[1]}
        table.add_row(*(f"{count:,}" for count in size), *(str(picks[name]) for name in CRITERIA))
    return table


def _table(title: str, *columns: str) -> Table:
    table = Table(title=title, title_justify="left", title_style="bold", box=None, pad_edge=False, min_width=len(title))
    for column in columns:
        table.add_column(column, justify="right", overflow="fold")
    return table


def _picks(picks: Mapping[str, int], size: Row) -> str:
    groups = {order: [name for name in ORDER_CRITERIA if picks[name] == order] for order in sorted(set(picks.values()))}
    said = [
        f"{with_and(names)} {'picks' if len(names) == 1 else 'pick'} order {order}"
        for order, names in groups.items()
        if names
    ]
    data = counted(size["symbols"], "symbol") + (
        f" in {size['sequences']:,} sequences" if size["sequences"] > 1 else ""
    )
    return f"On {data}, {'; '.join(said)}; grammar picks depth {picks['grammar']}."


def _trusted(rows: list[Row], picks: Mapping[str, int]) -> str:
    """The criterion to believe about the order."""
    bits = {
        row["order"]: row["value"] * row["scored"] for row in rows if row["criterion"] == "evidence" and row["scored"]
    }
    return "evidence" if bits[picks["evidence"]] - bits[picks["bic"]] > np.log2(DECISIVE) else "bic"


def _advice(picks: Mapping[str, int], trusted: str) -> str:
    order = picks[trusted]
    last = "the last symbol" if order == 1 else f"the last {order} symbols"
    memory = f"the data supports a memory of {last}" if order else "no memory pays for its parameters on this data"
    if len(set(picks.values())) == 1:
        return f"All five agree: {memory}."
    return f"Trust {trusted} for the order: {memory}. Trust grammar for which words never occur."


def _dissent(picks: Mapping[str, int], trusted: str) -> list[str]:
    """Why each of the other criteria says something else."""
    reasons = {
        "bic": ["charges for every possible context, even those that never occur, where evidence is exact"] * 2,
        "evidence": [f"prefers it by odds under {DECISIVE} to 1, which settles nothing"] * 2,
        "aic": [
            "also charges for contexts that never occur",
            "aims at prediction and charges little: it may predict better, but tends to overshoot",
        ],
        "markov": [
            "charges for every pair of contexts and needs far more data: read it as a lower bound",
            "scores each order on different symbols, which can favour high orders",
        ],
        "grammar": [
            "sees only whether a word occurs: the longer memory lies in the odds, or in rules that need more data",
            "finds longer words that never occur, by rule or because they are rare",
        ],
    }
    return [
        f"{name} says {picks[name]}, but {higher if picks[name] > picks[trusted] else lower}."
        for name, (lower, higher) in reasons.items()
        if picks[name] != picks[trusted]
    ]


def _caveats(rows: list[Row], picks: Mapping[str, int], trusted: str) -> list[str]:
    """What the choice of orders does to the answer, the gravest first."""
    top = max(row["order"] for row in rows if row["scored"])
    common = max(row["scored"] for row in rows if row["criterion"] == "bic")
    lines = []
    if 2 * common < rows[0]["symbols"]:
        lines.append(
            f"Order {top} leaves bic, aic and evidence only {counted(common, 'symbol')} to score; "
            "lower --orders to use more."
        )
    if top in (picks[trusted], picks["grammar"]):
        lines.append(f"Order {top} is the highest scored, so the memory may be longer.")
    if any(row["order"] > top for row in rows):
        lines.append(f"No sequence is long enough for the orders asked for above {top}, so they have no score.")
    return lines


def _room(tables: Tables, order: int) -> list[str]:
    """Whether the data could have shown the next order at all."""
    higher = [row for row in tables["markov_scores"].to_pylist() if row["order"] == order + 1]
    if not higher or higher[0]["parameters"] <= _largest(tables)[0]["symbols"]:
        return []
    return [f"Order {order + 1} has more parameters than there are symbols, so more data may show a longer memory."]


def _chain(tables: Tables, order: int, brief: bool) -> str:
    chain = tables["chains"]
    counts = np.where(chain["order"].to_numpy() == order, chain["count"].to_numpy(), 0)
    commonest = np.argsort(-counts, kind="stable")[: SHOWN // 2 if brief else SHOWN]
    rows = [chain.slice(at, 1).to_pylist()[0] for at in commonest if counts[at]]
    steps = map(_step, rows)
    stored = f" ({np.count_nonzero(counts):,} stored)" if rows[0]["cut"] else ""
    return (
        f"The chain of order {order} has {counted(rows[0]['transitions'], 'transition')}{stored}. "
        f"The commonest, with their probabilities: {', '.join(steps)}."
    )


def _step(row: Row) -> str:
    context = f"{_word(row['context'])} → " if row["context"] else ""
    return f"{context}{glyph(row['symbol'])} ({row['probability']:.2f})"


def _grammar(tables: Tables, brief: bool) -> str:
    grammar = tables["grammars"].to_pylist()[0]
    growth, count = grammar["growth"], grammar["forbidden_count"]
    opening = (
        f"The grammar of depth {grammar['depth']} has growth rate {growth:.4f} ({np.log2(growth):.3f} bits a symbol)"
    )
    if not count:
        return f"{opening} and forbids nothing."
    words = _some(grammar["forbidden"], count, SHOWN // 2 if brief else SHOWN)
    return f"{opening} and {counted(count, 'shortest forbidden word')}: {words}."


def _tree(tables: Tables, brief: bool) -> str:
    tree = tables["trees"].to_pylist()[0]
    leaves = "1 leaf" if tree["leaves"] == 1 else f"{tree['leaves']:,} leaves"
    posterior = f"{tree['posterior']:.4g}" if tree["posterior"] else "below 1e-300"
    line = f"The best context tree has depth {tree['depth']} (of at most {tree['max_depth']}), {leaves}"
    line += f" and posterior {posterior}."
    if brief or not tree["depth"]:
        return line
    return f"{line} Its contexts, latest symbol last: {_some(tree['contexts'], tree['leaves'], 2 * SHOWN)}."


def _some(words: list[list[str]], total: int, shown: int) -> str:
    listed = ", ".join(map(_word, words[:shown]))
    return listed if total <= shown else f"{listed} and {total - shown:,} more"


def _word(symbols: Sequence[str]) -> str:
    shown = [glyph(symbol) for symbol in symbols]
    return ("" if all(len(symbol) == 1 for symbol in shown) else " ").join(shown)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}" if abs(value) < 10_000 else f"{value:.1e}"
