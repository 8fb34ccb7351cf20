"""Zandbergen's comparison of the pair fit with Baum-Welch: their scores, and their groups."""

from collections.abc import Mapping

from models import scores
from models.search.methods import BAUM_WELCH
from sweep.report.names import ModelSize, mode_prefix
from sweep.report.page.blocks import Beside, Block, Figure, Note, columns_of
from sweep.report.page.charts import curves
from sweep.report.page.study import Fits, Study
from sweep.report.page.style import METHOD_NAMES, spans_doublings, typeset
from sweep.report.page.symbols import groups_of, in_columns, moved_symbols
from sweep.report.table import Best, Table, number, numbers, words
from sweep.tables.best import comparable
from sweep.tables.runs import Cell
from sweep.tables.schema import Row

BY_ORIGIN = {"random": "random", "ga": "after pairs", "refined": "refined"}
PAIR_FIT = "pair fit"
# For each score: its title, which is the best of several, and its format
SCORES = {
    "log_prob": ("log_prob", max, ".5f"),
    "pair_score": ("Pair score", min, ".6f"),
    "pair_score_r": ("Pair score from R", min, ".6f"),
}


def overview(study: Study) -> list[Block]:
    families = [family for family in study.families if _plain_sizes(study, family)]
    return [block for family in families for block in (*_curves(study, family), *_tables(study, family))]


def _plain_sizes(study: Study, family: str) -> list[ModelSize]:
    """Only these have pair scores."""
    return [
        size for size in study.sizes(*comparable(family)) if not size.context and not study.corpora[family].channels
    ]


def _curves(study: Study, family: str) -> list[Block]:
    sizes, base = _plain_sizes(study, family), scores.baselines(study.corpora[family])
    if len(sizes) == 1:
        return []
    cells = [cell for size in sizes for cell in study.cells(size)]
    best = [
        {"method": METHOD_NAMES[cell.method], "spaces": cell.spaces, "states": cell.states}
        | {score: top[score] for score in SCORES}
        for cell in cells
        if (top := study.top(cell))
    ]
    nominal = {"model": "Zandbergen's nominal log_prob", "value": base.nominal_log_prob}
    data = {
        "best": columns_of(best),
        "log_prob_baselines": columns_of([{"model": "one state", "value": base.log_prob}, nominal]),
        "pair_score_baselines": columns_of([{"model": "one state", "value": base.pair_score}]),
    }
    caption = (
        "The pair score is the distance from the observed pairs of symbols. The nominal log_prob is log2 of the sum "
        "of the squared symbol frequencies: it is no bound."
    )
    methods = tuple(method for method in METHOD_NAMES if any(cell.method == method for cell in cells))
    chart = curves.scores(
        methods, len({size.spaces for size in sizes}), spans_doublings([size.states for size in sizes])
    )
    title = f"{mode_prefix(family, len(study.families))}Each method's best run at each state count"
    return [Figure(f"scores-{family}", caption, chart, data, title=title)]


def _tables(study: Study, family: str) -> list[Block]:
    found = {size: _best_of_each_kind(study, size) for size in _plain_sizes(study, family)}
    kinds = [kind for kind in (PAIR_FIT, *BY_ORIGIN.values()) if any(kind in tops for tops in found.values())]
    spans = [("", 1 + (PAIR_FIT in kinds)), ("Baum-Welch", len(set(kinds) - {PAIR_FIT}))] if kinds != [PAIR_FIT] else []
    tables = []
    for score, (title, _, _) in SCORES.items():
        rows = [[size.label, *(_score(tops, kind, score) for kind in kinds)] for size, tops in found.items()]
        tables.append([Table(words("states") + numbers(*kinds), rows, title, spans)])
    base = scores.baselines(study.corpora[family])
    log_prob, nominal = (typeset(number(value, ".5f")) for value in (base.log_prob, base.nominal_log_prob))
    caption = (
        f"{mode_prefix(family, len(study.families))}The best run of each kind, with each row's best score in bold. "
        "The pair fit minimises the pair score from R, and Baum-Welch maximises log_prob, from random starts, "
        "after the pair fit, and refined. "
        f"Before any fit, log_prob is {log_prob} and the pair score from R {typeset(number(base.pair_score, '.6f'))}; "
        f"Zandbergen's nominal log_prob is {nominal}."
    )
    return [Note(caption, "aside"), Beside(tables)]


def _best_of_each_kind(study: Study, size: ModelSize) -> dict[str, Row]:
    pair_fits = [top for cell in study.cells(size) if not cell.traits.full_model and (top := study.top(cell))]
    cell = Cell(study.text, size.spaces, BAUM_WELCH.name, size.states)
    tops = {kind: top for origin, kind in BY_ORIGIN.items() if (top := study.top(cell, origin))}
    return tops | ({PAIR_FIT: min(pair_fits, key=lambda top: top["pair_score_r"])} if pair_fits else {})


def _score(tops: Mapping[str, Row], kind: str, score: str) -> str:
    _, best, form = SCORES[score]
    shown = number(tops[kind][score] if kind in tops else None, form)
    winning = number(best(top[score] for top in tops.values()), form)
    return Best(shown) if len(tops) > 1 and shown == winning else shown


def side_by_side(fits: Fits) -> list[Block]:
    if len(fits.best) < 2 or not fits.has_groups:
        return []
    columns = {
        METHOD_NAMES[name]: groups_of(model, fits.corpus, fits.keys, moved_symbols(model, fits.shown, fits.corpus))
        for name, model in fits.pair_fits_first
    }
    caption = (
        f"Each method's groups at {fits.size.phrase}, with the states matched. An outlined symbol has another state "
        f"under {METHOD_NAMES[fits.row['method']]}."
    )
    return [in_columns(caption, columns)]
