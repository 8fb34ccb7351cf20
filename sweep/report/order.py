"""What was found of the Markov order, in sentences and tables, for the terminal and the page alike."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from models.corpus import SPACE, Corpus
from models.diagnostics import lacks_repeats
from sweep.report.glyphs import glyph
from sweep.report.table import Table, numbers
from sweep.tables.best import markov_order, simplest_of_kind
from sweep.tables.schema import Row
from sweep.wording import counted, with_and

CRITERION_NAMES = {
    "markov": "Smith and Miller's Markov criterion",
    "grammar": "Smith and Miller's grammar criterion",
    "bic": "BIC",
    "aic": "AIC",
    "evidence": "the Bayesian evidence",
}
SHOWN = 6  # patterns or transitions named in a sentence
BY_HELD_OUT = "the lowest order that predicts held-out symbols as well as any"
WHY_LOWER = "BIC charges for every possible context, even those that never occur, so rare symbols lower its choice."


class OrderFindings:
    """From the order tables of one text and space mode. Users' symbols are made visible, but not escaped for HTML."""

    def __init__(self, tables: Mapping[str, pa.Table], corpus: Corpus, held_out: Sequence[Row] = ()) -> None:
        """`held_out` has the chains' rows of that table."""
        self.tables, self.corpus = tables, corpus
        self.held_out = {row["size"]: row for row in held_out}
        self.curves: list[Row] = tables["orders"].to_pylist()
        self.chain_scores: list[Row] = tables["markov_scores"].to_pylist()
        self.symbols = max(row["symbols"] for row in self.curves)
        self.largest = [row for row in self.curves if row["symbols"] == self.symbols]  # of the training sizes
        self.scored = sorted({row["order"] for row in self.largest if row["scored"]})
        self.picks = {row["criterion"]: row["order"] for row in self.largest if row["selected"] and row["scored"]}
        self.order, self.by = markov_order(held_out, self.largest, self.chain_scores, corpus.distinct)

    def is_answered_by(self, swept: Sequence[Row]) -> bool:
        """Whether a sweep's held-out chains have all of these orders, and it chose one of them."""
        asked = {row["order"] for row in self.chain_scores}
        return asked <= {row["size"] for row in swept} and simplest_of_kind(swept)["size"] in asked

    @property
    def open_orders(self) -> list[int]:
        """Those among which the criteria chose, and held-out scores would choose better."""
        return self.scored if self.by in ("bic", "evidence") else []

    @property
    def _is_hidden_by_gaps(self) -> bool:
        return all(row["order"] != self.order for row in self.largest)

    def scores_by_order(self) -> Table[str]:
        rows = []
        for order in sorted({row["order"] for row in self.largest}):
            own = {row["criterion"]: row for row in self.largest if row["order"] == order}
            marks = {name: "*" if self.picks.get(name) == order else " " for name in own}
            scores = (_score(own[name]["value"]) + marks[name] for name in CRITERION_NAMES)
            predicted = self.held_out.get(order)
            held_out = _score(predicted["log_prob"]) + " *"[order == self.order] if predicted else ""
            rows.append([str(order), held_out, *scores, _score(own["grammar"]["growth"])])
        caption = "Each criterion's score in bits per symbol; * is its choice"
        return Table(numbers("order", "held-out", *CRITERION_NAMES, "growth"), rows, caption).without_empty_columns()

    def picks_by_size(self) -> Table[str]:
        selected, rows = [row for row in self.curves if row["selected"]], []
        for sequences, symbols in sorted({(row["sequences"], row["symbols"]) for row in selected}):
            picks = {row["criterion"]: row["order"] for row in selected if row["symbols"] == symbols and row["scored"]}
            rows.append([f"{sequences:,}", f"{symbols:,}", *(str(picks.get(name, "-")) for name in CRITERION_NAMES)])
        caption = "The order that each chooses, from more and more data"
        return Table(numbers("sequences", "symbols", *CRITERION_NAMES), rows, caption)

    def picks_in_all(self, held_out: int | None) -> Table[str]:
        """Those from all the data, after the order that predicts best."""
        picks = ({} if held_out is None else {"held-out": held_out}) | self.picks
        caption = "The order of a Markov chain, by each criterion"
        return Table(numbers(*picks), [list(map(str, picks.values()))], caption)

    def answer(self) -> list[str]:
        """The order, and how far the criteria agree on it."""
        if not self.scored:
            return ["No sequence is longer than the lowest order, so none was scored; lower --orders."]
        if self._is_hidden_by_gaps:
            by_bic = "BIC's choice among chains fitted through the unobserved symbols"
            reason = (
                f"That is {BY_HELD_OUT if self.by == 'held_out' else by_bic}. The criteria, the grammar and the "
                "context tree use only unbroken stretches, which are too short to show it."
            )
            return [self.best_chain(self.order), reason]
        if len(self._tried) == 1:
            return [
                f"Only order {self.scored[0]} was scored; finding the order takes more --orders, or longer sequences."
            ]
        return [self.best_chain(self.order), self._agreement()]

    def details(self) -> list[str]:
        """The doubts, and then the chain, the grammar and the tree."""
        if not self.scored:
            return [self._tree()]
        if self._is_hidden_by_gaps:
            return [self._grammar(), self._tree()]
        return [*self._caveats(), *self.beside_a_verdict(self.order)]

    def beside_a_verdict(self, order: int) -> list[str]:
        """The chain of this order, if it is stored, the grammar and the tree, but no word on which order is right."""
        chain = [self._chain(order)] if order in self.tables["chains"]["order"].to_numpy() else []
        return [*chain, self._grammar(), self._tree()] if self.scored else [self._tree()]

    @property
    def _tried(self) -> list[int]:
        unscored = {row["order"] for row in self.largest} - set(self.scored)
        return [row["order"] for row in self.chain_scores if row["order"] not in unscored]

    def best_chain(self, order: int) -> str:
        sequences = self.largest[0]["sequences"]
        data = counted(self.symbols, "symbol") + (f" in {sequences:,} sequences" if sequences > 1 else "")
        before = "the symbol before it" if order == 1 else f"the {order} symbols before it"
        meaning = f"it predicts each symbol from {before}" if order else "earlier symbols do not help it to predict"
        return f"The best Markov chain for these {data} has order {order}: {meaning}."

    def _agreement(self) -> str:
        by_order: dict[int, list[str]] = {self.order: []}
        for criterion in ("bic", "evidence", "aic", "markov", "grammar"):
            by_order.setdefault(self.picks[criterion], []).append(criterion)
        (_, agreeing), *others = by_order.items()
        differing = [f"{_names(own)} {'chooses' if len(own) == 1 else 'choose'} order {order}" for order, own in others]
        grounds = [BY_HELD_OUT + self._margin()] if self.by == "held_out" else []
        grounds += [f"the choice of {_names(agreeing)}"] if agreeing else []
        return "; ".join([f"That is {', and '.join(grounds)}", *differing]) + "."

    def _margin(self) -> str:
        """Over the best of the lower orders, and behind any higher one that ties."""
        scores = {order: row["log_prob"] for order, row in self.held_out.items()}
        lower = [order for order in scores if order < self.order]
        top, parts = max(scores, key=scores.__getitem__), []
        if lower:
            below = max(lower, key=scores.__getitem__)
            parts.append(f"{scores[self.order] - scores[below]:.2g} bits a symbol ahead of order {below}")
        if top != self.order:
            error = self.held_out[self.order]["error"]
            parts.append(f"{scores[top] - scores[self.order]:.2g} behind order {top}, with an error of {error:.2g}")
        return f" ({', and '.join(parts)})" if parts else ""

    def _caveats(self) -> list[str]:
        """What the range of orders and the amount of data do to the answer, the gravest first."""
        top, order, lines = self.scored[-1], self.order, []
        common = max(row["scored"] for row in self.largest if row["criterion"] == "bic")
        if 2 * common < self.symbols:
            lines.append(
                f"With orders up to {top}, only {counted(common, 'symbol')} can be scored by all of them; "
                "lower --orders to use more."
            )
        if len(self._tried) > 1 and self._tried[-1] in (order, self.picks["grammar"]):
            lines.append(f"Order {top} is the highest scored, so the true order may be higher.")
        if any(row["order"] > top for row in self.largest):
            lines.append(f"No sequence is long enough for the orders asked for above {top}, so they have no score.")
        if self.picks["bic"] < order:
            lines.append(WHY_LOWER)
        elif any(row["order"] == order + 1 and row["parameters"] > self.symbols for row in self.chain_scores):
            lines.append(
                f"Order {order + 1} has more parameters than there are symbols: more data may raise the order."
            )
        return lines

    def _chain(self, order: int) -> str:
        chains = self.tables["chains"]
        counts = np.where(chains["order"].to_numpy() == order, chains["count"].to_numpy(), 0)
        commonest = np.argsort(-counts, kind="stable")[:SHOWN]
        rows = [chains.slice(at, 1).to_pylist()[0] for at in commonest if counts[at]]
        stored = f" ({np.count_nonzero(counts):,} stored)" if rows[0]["cut"] else ""
        return (
            f"The chain of order {order} has {counted(rows[0]['transitions'], 'transition')}{stored}. "
            f"The commonest, with their probabilities: {', '.join(map(_transition, rows))}."
        )

    def _grammar(self) -> str:
        [grammar] = self.tables["grammars"].to_pylist()
        growth = grammar["growth"]
        count = grammar["forbidden_count"]
        ruled_out = unexplained(grammar, self.corpus)
        absent = f"{counted(count, 'pattern')} that it has not seen" if count else "nothing"
        if ruled_out:
            which = "that" if len(ruled_out) == count else f"the absence of {len(ruled_out):,}"
            absent += f", and chance does not explain {which}: {listed_patterns(ruled_out, len(ruled_out), SHOWN)}"
        elif count:
            absent += (
                f", but {'chance and the lack of repeats' if lacks_repeats(self.corpus) else 'chance'} can explain that"
            )
        return (
            f"The grammar of depth {grammar['depth']} leaves out {absent}. It allows {growth:.4f} ways to go on at "
            f"each step (its growth rate, {np.log2(growth):.3f} bits a symbol)."
        )

    def _tree(self) -> str:
        [tree] = self.tables["trees"].to_pylist()
        if not tree["max_depth"]:
            return "There is no context tree, as that takes longer sequences and two or more distinct symbols."
        posterior = f"{tree['posterior']:.4g}" if tree["posterior"] else "below 1e-300"
        line = (
            f"The best context tree, whose order may vary, looks back up to {counted(tree['depth'], 'symbol')} "
            f"({tree['max_depth']} allowed). It has {counted(tree['leaves'], 'context')}, and probability {posterior} "
            "among all trees."
        )
        if not tree["depth"]:
            return line
        return (
            f"{line} Its contexts, latest symbol last: {listed_patterns(tree['contexts'], tree['leaves'], 2 * SHOWN)}."
        )


def _score(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.4f}" if abs(value) < 10_000 else f"{value:.1e}"


def _names(criteria: Sequence[str]) -> str:
    if len(criteria) == len(CRITERION_NAMES):
        return "all five criteria"
    names = [CRITERION_NAMES[criterion] for criterion in criteria]
    if criteria[-2:] == ["markov", "grammar"]:
        names[-2:] = ["Smith and Miller's two criteria"]
    return with_and(names)


def _transition(row: Row) -> str:
    context = f"{_word(row['context'])} → " if row["context"] else ""
    return f"{context}{glyph(row['symbol'])} ({row['probability']:.2f})"


def unexplained(grammar: Row, corpus: Corpus) -> list[list[str]]:
    """The patterns whose absence chance cannot explain, nor the coding: two spaces, or a repeat in a log of changes."""
    coded = {(symbol, symbol) for symbol in (corpus.alphabet if lacks_repeats(corpus) else [SPACE])}
    return [pattern for pattern in grammar["unexplained"] if tuple(pattern) not in coded]


def never_occurring(patterns: Sequence[Sequence[str]], has_states: bool) -> str:
    """Chance is that of a shorter chain, which is the wrong measure where hidden states predict better."""
    if not patterns:
        return ""
    verb = "occurs" if len(patterns) == 1 else "occur"
    doubt = "but may only be rare in these states" if has_states else "which chance does not explain"
    return (
        f"{counted(len(patterns), 'pattern')} never {verb}, {doubt}: {listed_patterns(patterns, len(patterns), SHOWN)}."
    )


def listed_patterns(words: Sequence[Sequence[str]], total: int, shown: int) -> str:
    listed = ", ".join(_word(word, "→") for word in words[:shown])
    return listed if total <= shown else f"{listed} and {total - shown:,} more"


def _word(symbols: Sequence[str], separator: str = " ") -> str:
    shown = [glyph(symbol) for symbol in symbols]
    return ("" if all(len(symbol) == 1 for symbol in shown) else separator).join(shown)
