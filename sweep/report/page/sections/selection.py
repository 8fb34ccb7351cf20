"""How many states the scores choose."""

from models import scores
from models.constraints import Sized
from models.corpus import Corpus
from models.search.methods import BAUM_WELCH
from models.structure import Structure
from sweep.report import findings
from sweep.report.evidence import Choice
from sweep.report.findings import Row, mode_prefix
from sweep.report.page.blocks import Block, Columns, Figure, Section, Table, columns_of
from sweep.report.page.charts import curves
from sweep.report.page.study import Size, Study
from sweep.report.page.style import METHOD_NAMES, number
from sweep.tables.best import comparable
from sweep.tables.runs import Cell


def section(study: Study) -> Section:
    if isinstance(study.constraint, Sized):
        return Section("Beside Markov chains", [_ranking(study, choice) for choice in study.evidence.choices])
    blocks: list[Block] = []
    for choice in study.evidence.choices:
        blocks += [_curves(study, choice.family), _ranking(study, choice)]
    return Section("How many states", blocks)


def _curves(study: Study, family: str) -> Figure:
    sizes = study.sizes(*comparable(family))
    cells = [cell for size in sizes for cell in study.cells(size)]
    methods = tuple(method for method in METHOD_NAMES if any(cell.method == method for cell in cells))
    caption = (
        f"{mode_prefix(family, len(study.families))}The best run of each method at each state count. The ring is BIC's "
        f"choice. {findings.SCORES_EXPLAINED} The pair score is the distance from the observed pairs of symbols. "
        "Zandbergen's nominal log_prob is log2 of the sum of the squared symbol frequencies: it is no bound."
    )
    if BAUM_WELCH.name in methods and len(methods) > 1:
        caption += " Where Baum-Welch was run, BIC looks at its model alone."
    if any(size.spaces == "state" for size in sizes):
        caption += " In state mode the space has one more state, which is not counted."
    data = {
        "best": columns_of([_best_run(study, cell) for cell in cells]),
        "baselines": _baselines(study.corpora[family]),
    }
    return Figure(f"selection-{family}", caption, curves.selection(methods), data)


def _best_run(study: Study, cell: Cell) -> Row:
    choice = study.selection[Size(cell.spaces, cell.states)]
    top = {name: value for name, value in (study.top(cell) or {}).items() if name != "run_id"}
    selected = choice["selected"] and choice["method"] == cell.method
    return {
        "method": METHOD_NAMES[cell.method],
        "spaces": cell.spaces,
        "states": cell.states,
        "selected": selected,
    } | top


def _baselines(corpus: Corpus) -> Columns:
    base = scores.baselines(corpus)
    bic, _ = scores.criteria(base.log_prob, Structure.of(1, corpus).free_parameters(corpus), corpus.observed)
    one_state = {"baseline": curves.ONE_STATE, "log_prob": base.log_prob, "pair_score": base.pair_score, "bic": bic}
    nominal = {"baseline": curves.NOMINAL, "log_prob": base.nominal_log_prob, "pair_score": None, "bic": None}
    return columns_of([one_state, nominal])


def _ranking(study: Study, choice: Choice) -> Table:
    rows = []
    for rival in choice.finalists:
        fit = number(rival.held_out, ".4f"), number(rival.log_prob, ".5f")
        sized = (number(value, ",.0f") for value in (rival.parameters, rival.bic, rival.aic))
        rows.append([findings.model_name(rival), *fit, *sized])
    caption = f"{mode_prefix(choice.family, len(study.families))}The best of each kind of model."
    return Table(caption, ["model", "held-out", "log_prob", "parameters", "BIC", "AIC"], rows)
