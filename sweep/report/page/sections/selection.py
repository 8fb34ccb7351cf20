"""How many states the scores choose."""

from models import scores
from models.corpus import Corpus
from models.search.methods import BAUM_WELCH
from models.structure import Structure
from sweep.report import findings
from sweep.report.page.blocks import Block, Columns, Figure, Section, Table, columns_of
from sweep.report.page.charts import curves
from sweep.report.page.sections.answer import mode_prefix
from sweep.report.page.study import Study
from sweep.report.page.style import METHOD_NAMES, number
from sweep.tables.best import comparable

RANKED = 6


def section(study: Study) -> Section:
    blocks: list[Block] = []
    for family in study.families:
        blocks += [_curves(study, family), _ranking(study, family)]
    return Section("How many states", blocks)


def _curves(study: Study, family: str) -> Figure:
    sizes, rows = study.sizes(*comparable(family)), []
    cells = [(study.selection[size], cell) for size in sizes for cell in study.cells(size)]
    for choice, cell in cells:
        top = {name: value for name, value in (study.top(cell) or {}).items() if name != "run_id"}
        who = {"method": METHOD_NAMES[cell.method], "spaces": cell.spaces, "states": cell.states}
        rows.append(who | top | {"selected": choice["selected"] and choice["method"] == cell.method})
    methods = tuple(method for method in METHOD_NAMES if any(cell.method == method for _, cell in cells))
    caption = (
        f"{mode_prefix(family, len(study.families))}The best run of each method at each state count. The ring is BIC's "
        "choice. Zandbergen's nominal log_prob is log2 of the sum of the squared symbol frequencies: it is no bound."
    )
    if BAUM_WELCH.name in methods and len(methods) > 1:
        caption += " Where Baum-Welch was run, BIC looks at its model alone."
    if any(size.spaces == "state" for size in sizes):
        caption += " In state mode the space has one more state, which is not counted."
    data = {"best": columns_of(rows), "baselines": _baselines(study.corpora[family])}
    return Figure(f"selection-{family}", caption, curves.selection(methods), data)


def _baselines(corpus: Corpus) -> Columns:
    base = scores.baselines(corpus)
    bic, _ = scores.criteria(base.log_prob, Structure.of(1, corpus).free_parameters(corpus), corpus.observed)
    one_state = {"baseline": curves.ONE_STATE, "log_prob": base.log_prob, "pair_score": base.pair_score, "bic": bic}
    nominal = {"baseline": curves.NOMINAL, "log_prob": base.nominal_log_prob, "pair_score": None, "bic": None}
    return columns_of([one_state, nominal])


def _ranking(study: Study, family: str) -> Table:
    """The best few, and the best of each other kind however far down it is."""
    ranking = study.results.ranking(study.text, family)
    kinds = [(entry.kind, entry.spaces) for entry in ranking]
    rows = [
        [f"{rank + 1}", findings.label(entry), number(entry.log_prob, ".5f")]
        + [number(value, ",.0f") for value in (entry.parameters, entry.bic)]
        for rank, entry in enumerate(ranking)
        if rank < RANKED or rank == kinds.index((entry.kind, entry.spaces))
    ]
    caption = f"{mode_prefix(family, len(study.families))}Hidden models and Markov chains, lowest BIC first."
    return Table(caption, ["rank", "model", "log_prob", "parameters", "BIC"], rows, words=2)
