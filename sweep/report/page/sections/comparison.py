"""Zandbergen's comparison of the pair fit with Baum-Welch: their scores, and their groups."""

from collections.abc import Mapping

from models import scores
from models.search.methods import BAUM_WELCH
from sweep.report.findings import Row, mode_prefix
from sweep.report.page.blocks import Best, Block, Groups, Table
from sweep.report.page.study import Fits, Size, Study
from sweep.report.page.style import METHOD_NAMES, number
from sweep.report.page.symbols import groups_of
from sweep.storage.folder import comparable
from sweep.tables.runs import Cell

BY_ORIGIN = {"random": "Baum-Welch", "ga": "Baum-Welch from the pair fit", "refined": "Baum-Welch, refined"}
PAIR_FIT = "Pair fit"
# For each score, which is the best of several, and its format
SCORES = {"log_prob": (max, ".5f"), "pair_score": (min, ".6f"), "pair_score_r": (min, ".6f")}


def table(study: Study, family: str) -> Table:
    found = {size: _best_of_each_kind(study, size) for size in study.sizes(*comparable(family))}
    kinds = [kind for kind in (PAIR_FIT, *BY_ORIGIN.values()) if any(kind in tops for tops in found.values())]
    rows = [
        [size.label, *(_score(tops, kind, score) for kind in kinds for score in SCORES)] for size, tops in found.items()
    ]
    base = scores.baselines(study.corpora[family])
    caption = (
        f"{mode_prefix(family, len(study.families))}The best run of each kind, with each row's best scores in bold. "
        "The pair fit minimises the pair score from R, and Baum-Welch maximises log_prob. Before any fit, log_prob is "
        f"{number(base.log_prob, '.5f')} and the pair score from R {number(base.pair_score, '.6f')}; "
        f"Zandbergen's nominal log_prob is {number(base.nominal_log_prob, '.5f')}."
    )
    headings = ["states", *["log_prob", "pair score", "from R"] * len(kinds)]
    return Table(caption, headings, rows, [("", 1), *((kind, len(SCORES)) for kind in kinds)])


def _best_of_each_kind(study: Study, size: Size) -> dict[str, Row]:
    pair_fits = [top for cell in study.cells(size) if not cell.traits.full_model and (top := study.top(cell))]
    cell = Cell(study.text, size.spaces, BAUM_WELCH.name, size.states)
    tops = {kind: top for origin, kind in BY_ORIGIN.items() if (top := study.top(cell, origin))}
    return tops | ({PAIR_FIT: min(pair_fits, key=lambda top: top["pair_score_r"])} if pair_fits else {})


def _score(tops: Mapping[str, Row], kind: str, score: str) -> str:
    best, form = SCORES[score]
    shown = number(tops[kind][score] if kind in tops else None, form)
    winning = number(best(top[score] for top in tops.values()), form)
    return Best(shown) if len(tops) > 1 and shown == winning else shown


def side_by_side(fits: Fits) -> list[Block]:
    if len(fits.best) < 2:
        return []
    columns = {METHOD_NAMES[name]: groups_of(model, fits, fits.shown) for name, model in fits.pair_fits_first}
    caption = (
        f"Each method's groups at {fits.size.phrase}, with the states matched. An outlined symbol has another state "
        f"under {METHOD_NAMES[fits.row['method']]}."
    )
    return [Groups(caption, columns)]
