"""The terminal's view of many texts: a row for each, or, of very many, for each answer."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.table import Table

from sweep.report import advice, findings
from sweep.report.console import new_table, out, print_command, print_sentences, visible
from sweep.report.evidence import Choice, Evidence
from sweep.wording import counted

ROWS, EXAMPLES = 24, 2  # the most rows, and the names in each row of answers
EXPLAINED = "States: the count to use for a hidden model. In doubt: the verdict says what to run next."


def show(found: Sequence[Evidence]) -> None:
    choices = [choice for evidence in found for choice in evidence.choices]
    advised = {choice: tuple(advice.options(choice)) for choice in choices}
    in_doubt = {choice for choice in choices if advised[choice] or choice.evidence.missing}
    title = f"The verdicts on {counted(len(found), 'text')}"
    if choices:
        tabulated = _by_text if len(choices) <= ROWS else _by_answer
        out.print(tabulated(title, choices, in_doubt))
        out.print(EXPLAINED, style="dim")
    if unswept := sum(not evidence.selection for evidence in found):
        print_sentences(f"There are no hidden models of {counted(unswept, 'text')}.")
    print_sentences("For one text's verdict and states, give --text NAME to show or report.")
    _show_next(found, [options for options in advised.values() if options])


def _show_next(found: Sequence[Evidence], advised: Sequence[tuple[str, ...]]) -> None:
    results = found[0].results
    if unfinished := sum(bool(evidence.missing) for evidence in found):
        print_sentences(f"The sweep of {counted(unfinished, 'text')} is unfinished. To finish it:")
        print_command(advice.command(results, []))
    elif advised:
        [(options, count)] = Counter(advised).most_common(1)
        print_sentences(f"To follow the commonest advice ({counted(count, 'verdict')}) for every text of the folder:")
        print_command(advice.command(results, options))


def _answer(choice: Choice) -> tuple[str, str]:
    states = findings.state_count(choice.model["states"], choice.model["spaces"])
    return findings.model_name(choice.leader), "1" if choice.leader.is_independent else states


def _table(title: str, *headings: str) -> Table:
    table = new_table(title)
    for heading in headings:
        is_number = heading in ("texts", "states", "hits", "in doubt")
        table.add_column(heading, justify="right" if is_number else "left", overflow="fold", no_wrap=is_number)
    return table


def _by_text(title: str, choices: Sequence[Choice], in_doubt: set[Choice]) -> Table:
    table = _table(title, "text", "predicts best", "states", "hits", "in doubt")
    for choice in choices:
        hits = "" if choice.leader.is_independent else findings.hits(choice.model)
        table.add_row(visible(choice.evidence.text), *_answer(choice), hits, "yes" if choice in in_doubt else "")
    return table


def _by_answer(title: str, choices: Sequence[Choice], in_doubt: set[Choice]) -> Table:
    answers = defaultdict(list)
    for choice in choices:
        answers[_answer(choice)].append(choice)
    commonest = sorted(answers.items(), key=lambda item: -len(item[1]))
    if rest := [choice for _, own in commonest[ROWS:] for choice in own]:
        commonest[ROWS:] = [(("rarer answers", ""), rest)]
    table = _table(title, "texts", "predicts best", "states", "in doubt", "such as")
    for answer, own in commonest:
        names = ", ".join(visible(choice.evidence.text) for choice in own[:EXAMPLES])
        table.add_row(f"{len(own):,}", *answer, f"{len(in_doubt.intersection(own)):,}", names)
    return table
