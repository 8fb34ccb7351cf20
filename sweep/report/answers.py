"""The verdicts on many texts, cut down to a row of a table each."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sweep.report import advice, names
from sweep.report.table import Table, numbers, words
from sweep.report.text_scores import Choice, TextScores
from sweep.tables.best import lowest_bic
from sweep.wording import counted

TALLIED, EXAMPLES = 24, 2  # the most answers that get a row, and the texts that are named in each
EXPLAINED = "States is the count to use for a hidden model. A verdict in doubt says what to run next."


class Answer(NamedTuple):
    """The cells of one verdict."""

    text: str
    leader: str = "no hidden models"
    states: str = ""
    bic_states: str = ""
    hits: str = ""
    run_next: str = ""  # nothing, unless it is in doubt

    @classmethod
    def of(cls, text_scores: TextScores, choice: Choice | None) -> "Answer":
        run_next = "the same command" if text_scores.missing else ""
        if not choice:
            return cls(text_scores.text, run_next=run_next)
        is_independent, by_bic = choice.leader.is_independent, lowest_bic(choice.rows)
        return cls(
            text=text_scores.text,
            leader=names.model_name(choice.leader),
            states="1" if is_independent else names.ModelSize.of(choice.model).count_label,
            bic_states="1" if choice.bic_leader.is_independent else names.ModelSize.of(by_bic).count_label,
            hits="" if is_independent else names.hits(choice.model),
            run_next=run_next or " ".join(advice.options(choice)),
        )


def by_text(answers: Sequence[Answer]) -> Table[str]:
    rows = [[each.text, each.leader, each.states, each.hits, "yes" if each.run_next else ""] for each in answers]
    return Table(words("text", "predicts best") + numbers("states", "hits", "in doubt"), rows)


def tally(answers: Sequence[Answer], noun: str = "text") -> Table[str]:
    """A row for each distinct answer, the commonest first."""
    alike = defaultdict(list)
    for each in answers:
        alike[each.leader, each.states].append(each)
    commonest = sorted(alike.items(), key=lambda item: -len(item[1]))
    if rest := [each for _, own in commonest[TALLIED:] for each in own]:
        commonest[TALLIED:] = [(("rarer answers", ""), rest)]
    rows = []
    for (leader, states), own in commonest:
        in_doubt, examples = sum(bool(each.run_next) for each in own), ", ".join(each.text for each in own[:EXAMPLES])
        rows.append([f"{len(own):,}", leader, states, f"{in_doubt:,}", examples])
    return Table(numbers(f"{noun}s") + words("predicts best") + numbers("states", "in doubt") + words("such as"), rows)


def unfinished(found: Sequence[TextScores], noun: str = "text") -> str:
    """A sentence, or nothing."""
    count = sum(bool(text_scores.missing) for text_scores in found)
    return f"The sweep of {counted(count, noun)} is unfinished." if count else ""
