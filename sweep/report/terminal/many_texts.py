"""The terminal's view of many texts: a row for each, or, of very many, for each answer."""

from collections import Counter
from collections.abc import Sequence

from sweep.report import advice, answers
from sweep.report.terminal.console import out, print_command, print_sentences
from sweep.report.terminal.tables import print_table
from sweep.report.text_scores import TextScores
from sweep.wording import counted

ROWS = 24  # the most verdicts that get a row each


def show(found: Sequence[TextScores]) -> None:
    each = [answers.Answer.of(text_scores, choice) for text_scores in found for choice in text_scores.choices]
    if each:
        table = answers.by_text(each) if len(each) <= ROWS else answers.tally(each)
        print_table(table.captioned(f"The verdicts on {counted(len(found), 'text')}"))
        out.print(answers.EXPLAINED, style="dim")
    if unswept := sum(not text_scores.selection for text_scores in found):
        print_sentences(f"There are no hidden models of {counted(unswept, 'text')}.")
    print_sentences("For one text's verdict and states, give --text NAME to show or report.")
    _show_next(found)


def _show_next(found: Sequence[TextScores]) -> None:
    results = found[0].results
    advised = (tuple(advice.options(choice)) for text_scores in found for choice in text_scores.choices)
    if unfinished := answers.unfinished(found):
        print_sentences(f"{unfinished} To finish it:")
        print_command(advice.command(results, []))
    elif commonest := Counter(filter(None, advised)).most_common(1):
        [(options, count)] = commonest
        print_sentences(f"To follow the commonest advice ({counted(count, 'verdict')}) for every text of the folder:")
        print_command(advice.command(results, options))
