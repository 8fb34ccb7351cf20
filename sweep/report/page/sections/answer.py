"""The answer, in a few sentences."""

from sweep.report import findings
from sweep.report.console import visible
from sweep.report.evidence import Choice
from sweep.report.findings import mode_prefix
from sweep.report.page.blocks import Block, Groups, Note
from sweep.report.page.sections import cipher
from sweep.report.page.study import Study
from sweep.report.page.symbols import (
    groups_of,
)
from sweep.report.verdict import verdict

ANSWER_SYMBOLS = 24
ANSWER_STATES = 12  # a larger model's groups are left to its own section


def blocks(study: Study) -> list[Block]:
    found: list[Block] = [Note(visible(study.summary).rstrip(".") + ".")]
    found += [Note(notice, "warning") for notice in findings.notices(study.status)]
    if study.selection:
        best = cipher.answer(study, study.chosen(study.modes[0])) if study.is_cipher else [_groups(study)]
        found += [*(_verdict(study, choice) for choice in study.evidence.choices), *best]
    elif not study.status.missing:
        found.append(Note("No hidden models were fitted to this text; the sweep command adds them."))
    for spaces, orders in study.orders.items():
        if not study.choice(spaces):
            found.append(Note(mode_prefix(spaces, len(study.orders)) + " ".join(orders.answer())))
    return found + [Note(visible(sentence)) for sentence in study.claims.sentences()]


def _groups(study: Study) -> Groups:
    """Those of the simplest model that divides the symbols, and of the recommended one."""
    sizes, chosen = study.sizes(study.modes[0]), study.chosen(study.modes[0])
    simplest = next((size for size in sizes if size.states > 1), chosen)
    columns = {}
    shown = {simplest, chosen} if chosen.states <= ANSWER_STATES else {simplest}
    for size in sorted(shown):
        fits, title = study.fits(size), size.phrase + (", recommended" if size == chosen and len(sizes) > 1 else "")
        columns[title] = groups_of(fits.shown, fits, most=ANSWER_SYMBOLS)
    return Groups("These symbols group together, commonest first.", columns)


def _verdict(study: Study, choice: Choice) -> Note:
    return Note(mode_prefix(choice.family, len(study.families)) + str(verdict(choice)))
