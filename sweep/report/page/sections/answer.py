"""The answer, in a few sentences."""

from sweep.report import findings
from sweep.report.console import visible
from sweep.report.page.blocks import Block, Groups, Note
from sweep.report.page.sections.best_model import groups_of
from sweep.report.page.study import Study

ANSWER_SYMBOLS = 24
ANSWER_STATES = 12  # a larger model's groups are left to its own section


def blocks(study: Study) -> list[Block]:
    found: list[Block] = [Note(visible(study.summary).rstrip(".") + ".")]
    found += [Note(notice, "warning") for notice in findings.notices(study.status)]
    if study.selection:
        found += [_groups(study), *_states(study)]
    elif not study.status.missing:
        found.append(Note("No hidden models were fitted to this text; the sweep command adds them."))
    for spaces, orders in study.orders.items():
        found.append(Note(mode_prefix(spaces, len(study.orders)) + " ".join(orders.answer())))
    return found


def mode_prefix(spaces: str, modes: int) -> str:
    return f"With --spaces {spaces}: " if modes > 1 or spaces in ("drop", "break") else ""


def _groups(study: Study) -> Groups:
    """Those of the simplest model that divides the symbols, and of BIC's choice."""
    sizes, chosen = study.sizes(study.modes[0]), study.chosen(study.modes[0])
    simplest = next((size for size in sizes if size.states > 1), chosen)
    columns = {}
    for size in sorted({simplest, chosen if chosen.states <= ANSWER_STATES else simplest}):
        fits = study.fits(size)
        columns[size.phrase + (", BIC's choice" if size == chosen else "")] = groups_of(
            fits.shown, fits.corpus, most=ANSWER_SYMBOLS
        )
    return Groups("These symbols group together, commonest first.", columns)


def _states(study: Study) -> list[Note]:
    notes = []
    for spaces in study.modes:
        rows = [study.selection[size] for size in study.sizes(spaces)]
        notes.append(
            Note(f"{mode_prefix(spaces, len(study.modes))}{' '.join(findings.verdict(rows, not study.status.missing))}")
        )
    return notes
