"""Many texts beside each other: a row of a table for each, or for each distinct verdict."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from models.constraints import Sized
from models.corpus import Corpus
from models.order.entropy import Entropies, estimates
from sweep.report import advice, names
from sweep.report.cautions import cautions
from sweep.report.table import Table, numbers, words
from sweep.report.text_scores import Choice, TextScores, of_one_mode
from sweep.wording import counted

ROWS = 24  # the most texts, or else distinct verdicts, that get a row each on a first screen
EXAMPLES = 2  # the texts that are named for each verdict
UNEQUAL = 1.25  # times as long. Of 40,000 letters of prose, that moves h3 by about 0.02
UNSEEN = 0.05  # the chance of a new n-gram from which its entropy is marked as too low
MEASURES = (*Entropies._fields, "held-out")
STATES_EXPLAINED = "States is the count to use for a hidden model. ≥ means that no more were tried."
EXPLAINED = (
    "h1 is the entropy of a symbol, h2 that given the symbol before, and h3 given two, in bits; > marks one that is "
    "too low for want of data. Held-out is the bits a symbol that the best kind of model needs for symbols kept out of "
    f"its fit. The order is the best Markov chain's. {STATES_EXPLAINED}"
)


class Bits(NamedTuple):
    value: float
    is_too_low: bool = False

    def __str__(self) -> str:
        return f"{'>' if self.is_too_low else ''}{self.value:.2f}"


class Answer:
    """One text, with the models that explain one set of its symbols. Each part is read when first needed."""

    def __init__(self, text_scores: TextScores, family: str) -> None:
        self.text_scores, self.family = text_scores, family
        self.name = text_scores.text + names.mode_suffix(family)
        self.choice: Choice | None = next((each for each in text_scores.choices if each.family == family), None)

    @cached_property
    def corpus(self) -> Corpus:
        return self.text_scores.results.corpus(self.text_scores.text, self.family)

    @cached_property
    def bits(self) -> dict[str, Bits]:
        """Those of the MEASURES that it has."""
        found = [each and Bits(each.bits, each.unseen > UNSEEN) for each in estimates(self.corpus)]
        held_out = self.choice.leader.held_out if self.choice else None
        found.append(None if held_out is None else Bits(abs(held_out)))
        return {measure: bits for measure, bits in zip(MEASURES, found, strict=True) if bits}

    @cached_property
    def order(self) -> int | None:
        if self.choice:
            return self.choice.order
        tables = self.text_scores.results.order_tables(self.text_scores.text).get(self.family)
        found = tables and self.text_scores.order_findings(self.family, tables)
        return found.order if found and found.scored else None

    @property
    def order_label(self) -> str:
        if self.order is None:
            return ""
        is_open = all(row["order"] <= self.order for row in of_one_mode(self.text_scores.chains, self.family))
        return f"{'≥' if is_open else ''}{self.order}"

    @property
    def kind(self) -> str:
        """That of the model which predicts best."""
        if not self.choice:
            return ""
        return "none" if self.choice.leader.is_independent else self.choice.leader.kind

    @property
    def states(self) -> str:
        if not (choice := self.choice):
            return ""
        if choice.leader.is_independent:
            return "1"
        is_open = choice.model["states"] == choice.tried[-1] and not isinstance(self.text_scores.constraint, Sized)
        return ("≥" if is_open else "") + names.ModelSize.of(choice.model).count_label


def by_text(answers: Sequence[Answer], noun: str = "text") -> Table[str]:
    rows = [
        [
            each.name,
            f"{each.corpus.observed:,}",
            f"{each.corpus.distinct:,}",
            *(str(each.bits.get(measure, "")) for measure in MEASURES),
            each.order_label,
            each.states,
            each.kind,
        ]
        for each in answers
    ]
    measures = numbers("length", "alphabet", *MEASURES, "order", "states")
    return Table(words(noun) + measures + words("best"), rows).without_empty_columns()


def tally(answers: Sequence[Answer], noun: str = "text") -> Table[str]:
    """A row for each distinct verdict, the commonest first."""
    alike = defaultdict(list)
    for each in answers:
        alike[names.model_name(each.choice.leader) if each.choice else "no hidden models", each.states].append(each)
    commonest = sorted(alike.items(), key=lambda item: -len(item[1]))
    if rest := [each for _, own in commonest[ROWS:] for each in own]:
        commonest[ROWS:] = [(("rarer answers", ""), rest)]
    rows = [
        [f"{len(own):,}", leader, states, ", ".join(each.text_scores.text for each in own[:EXAMPLES])]
        for (leader, states), own in commonest
    ]
    return Table(numbers(f"{noun}s") + words("predicts best") + numbers("states") + words("such as"), rows)


def unequal_lengths(found: Sequence[TextScores], noun: str = "text") -> str:
    """Two sentences, or nothing."""
    lengths = [text_scores.rows("texts", ["symbols"])[0]["symbols"] for text_scores in found]
    if max(lengths) < UNEQUAL * min(lengths):
        return ""
    return (
        f"The lengths differ, from {min(lengths):,} to {max(lengths):,} symbols, and a longer {noun} tends to get a "
        f"higher h2, h3, order and count of states. To compare at one length, sweep with --first {min(lengths)} "
        "into another --out."
    )


def what_next(found: Sequence[TextScores], noun: str = "text") -> tuple[str, str] | None:
    """A sentence and its command, if anything is unfinished or in doubt."""
    results = found[0].results
    if unfinished := sum(bool(text_scores.missing) for text_scores in found):
        return f"The sweep of {counted(unfinished, noun)} is unfinished. To finish it:", advice.command(results, [])
    advised = (tuple(advice.options(choice, cautions(choice))) for each in found for choice in each.choices)
    for_all = (options for options in advised if options and not any(each.startswith("--name") for each in options))
    for options, count in Counter(for_all).most_common(1):
        said = f"To follow the commonest advice ({counted(count, 'verdict')}) for every {noun} of the folder:"
        return said, advice.command(results, options)
    return None
