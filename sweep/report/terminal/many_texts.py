"""The terminal's view of many texts: a row for each, or, of very many, for each answer."""

from collections.abc import Sequence

from sweep.report import answers
from sweep.report.table import Table
from sweep.report.terminal.console import out, print_command, print_sentences
from sweep.report.terminal.tables import is_too_wide, print_table
from sweep.report.text_scores import TextScores
from sweep.wording import counted, with_and


def show_table(found: Sequence[TextScores]) -> None:
    each = [answers.Answer(text_scores, choice.family) for text_scores in found for choice in text_scores.choices]
    if not each:
        return
    are_few = len(each) <= answers.ROWS
    table = answers.by_text(each) if are_few else answers.tally(each)
    _print_within_width(table.captioned(f"The verdicts on {counted(len(found), 'text')}"))
    out.print(answers.EXPLAINED if are_few else answers.STATES_EXPLAINED, style="dim")
    print_sentences(*filter(None, [answers.unequal_lengths(found)]))


def _print_within_width(table: Table[str]) -> None:
    """Rather than break the texts' names, say once what all the rows share."""
    columns = zip(table.headings, zip(*table.rows, strict=True), strict=True)
    shared = {heading: cells[0] for heading, cells in columns if len(cells) > 1 and len(set(cells)) == 1}
    if not (shared and is_too_wide(table)):
        print_table(table)
        return
    print_table(table.with_columns([heading not in shared for heading in table.headings]))
    print_sentences(f"In every row, {with_and([f'{heading.text} is {cell}' for heading, cell in shared.items()])}.")


def show(found: Sequence[TextScores]) -> None:
    show_table(found)
    if unswept := sum(not text_scores.selection for text_scores in found):
        print_sentences(f"There are no hidden models of {counted(unswept, 'text')}.")
    print_sentences("For one text's verdict and states, give --text NAME to show or report.")
    if advised := answers.what_next(found):
        print_sentences(advised[0])
        print_command(advised[1])
