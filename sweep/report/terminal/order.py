"""The terminal's view of the Markov order: the criteria as tables, and then the sentences."""

from sweep.report.glyphs import visible
from sweep.report.order import OrderFindings
from sweep.report.terminal.console import out, print_sentences
from sweep.report.terminal.tables import print_table


def show(found: OrderFindings) -> None:
    source = found.curves[0]
    out.print(visible(f"{source['text']}, --spaces {source['spaces']}"), style="bold")
    print_table(found.scores_by_order())
    print_table(found.picks_by_size())
    print_sentences("", *found.answer(), *found.details())
