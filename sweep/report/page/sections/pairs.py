"""Zandbergen's comparison of the pair fit with Baum-Welch, and his heat maps of symbol pairs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models import scores
from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.hmm import Hmm
from models.search.methods import BAUM_WELCH
from sweep.report.findings import Row
from sweep.report.page.blocks import Best, Block, Columns, Figure, Groups, Note, Picker, Section, Table, When, rounded
from sweep.report.page.charts import maps
from sweep.report.page.sections.answer import mode_prefix
from sweep.report.page.sections.best_model import commonest, edge, groups_of, lettering, owners
from sweep.report.page.study import Fits, Size, Study
from sweep.report.page.style import METHOD_NAMES, cut_note, label, number
from sweep.storage.folder import comparable
from sweep.tables.runs import Cell

PAIR_SYMBOLS = 30
SCALES = {"relative": "relative to chance", "absolute": "absolute"}
ORDERS = {"state": "by state", "frequency": "by frequency", "alphabetical": "alphabetical"}
FROM = {"random": "Baum-Welch", "ga": "Baum-Welch from the pair fit", "refined": "Baum-Welch, refined"}
PAIR_FIT = "Pair fit"
SCORES = {"log_prob": (max, ".5f"), "pair_score": (min, ".6f"), "pair_score_r": (min, ".6f")}


def table(study: Study, family: str) -> Table:
    found = {size: _rivals(study, size) for size in study.sizes(*comparable(family))}
    kinds = [kind for kind in (PAIR_FIT, *FROM.values()) if any(kind in rivals for rivals in found.values())]
    rows = [
        [size.label, *(_score(rivals, kind, score) for kind in kinds for score in SCORES)]
        for size, rivals in found.items()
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


def _rivals(study: Study, size: Size) -> dict[str, Row]:
    pair_fits = [top for cell in study.cells(size) if not cell.traits.full_model and (top := study.top(cell))]
    cell = Cell(study.text, size.spaces, BAUM_WELCH.name, size.states)
    rivals = {kind: top for origin, kind in FROM.items() if (top := study.top(cell, origin))}
    return rivals | ({PAIR_FIT: min(pair_fits, key=lambda top: top["pair_score_r"])} if pair_fits else {})


def _score(rivals: Mapping[str, Row], kind: str, score: str) -> str:
    best, form = SCORES[score]
    shown = number(rivals[kind][score] if kind in rivals else None, form)
    return (
        Best(shown) if len(rivals) > 1 and shown == number(best(row[score] for row in rivals.values()), form) else shown
    )


def side_by_side(fits: Fits) -> list[Block]:
    if len(fits.best) < 2:
        return []
    columns = {
        METHOD_NAMES[name]: groups_of(model, fits.corpus, fits.shown) for name, model in _by_method(fits).items()
    }
    caption = (
        f"Each method's groups at {fits.size.phrase}, with the states matched. An outlined symbol has another state "
        f"under {METHOD_NAMES[fits.row['method']]}."
    )
    return [Groups(caption, columns)]


def _by_method(fits: Fits) -> dict[str, Hmm]:
    """The pair fits first, as in the paper."""
    return dict(reversed(fits.best.items()))


class Panel(NamedTuple):
    title: str
    matrix: Columns
    states: Integers | None = None  # of each symbol shown


class PairMaps:
    """The pairs of a corpus's commonest symbols."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.codes = corpus, commonest(corpus, PAIR_SYMBOLS)
        self.labels = [label(corpus.alphabet[code]) for code in self.codes]
        self.shares = corpus.frequencies[self.codes]
        observed = observed_pairs(corpus, self.codes)
        self.observed = _matrix(observed)
        ratios = observed / np.outer(self.shares, self.shares)
        mild = 1 / maps.WEAK[-1] <= ratios.min() and ratios.max() <= maps.WEAK[-1]
        self.ratios = maps.WEAK if mild else maps.STRONG
        top = float(max(observed.max(), self.shares[0] ** 2))
        self.extent = [max(float(observed[observed > 0].min(initial=top / 4)), top / 1000), top]

    def of_text(self, picker: str, family: str) -> list[Block]:
        chance = Panel("If symbols were independent", _matrix(np.outer(self.shares, self.shares)))
        observed = Panel("Observed", self.observed)
        panels = {"absolute": [observed, chance], "relative": [observed]}
        return [
            self._variant(picker, family, panels[scale], scale, order)
            for scale in SCALES
            for order in ORDERS
            if order != "state"
        ]

    def of_fits(self, picker: str, fits: Fits) -> list[Block]:
        panels = [Panel("Observed", self.observed, owners(fits.shown)[self.codes])]
        for method, model in _by_method(fits).items():
            simulated = _matrix(simulated_pairs(model, self.codes))
            panels.append(Panel(f"Simulated: {METHOD_NAMES[method]}", simulated, owners(model)[self.codes]))
        return [self._variant(picker, f"simulated-{fits.size.key}", panels, s, o) for s in SCALES for o in ORDERS]

    def _variant(self, picker: str, name: str, panels: Sequence[Panel], scale: str, order: str) -> When:
        states = panels[0].states
        keys = {"alphabetical": [self.corpus.alphabet[code] for code in self.codes], "state": states}.get(order)
        ranked = sorted(range(len(self.codes)), key=None if keys is None else keys.__getitem__)
        places = np.argsort(ranked).tolist()
        data: dict[str, Columns] = {"borders": {}}
        if order == "state" and states is not None:
            data["borders"]["place"] = (np.flatnonzero(np.diff(states[ranked])) + 1).tolist()
        for at, panel in enumerate(panels):
            data[f"matrix{at}"] = panel.matrix
            data[f"edge{at}"] = edge(self.labels, None if panel.states is None else panel.states.tolist(), places)
        step = maps.PANEL / len(self.codes)
        params = lettering(self.labels, self.labels, self.corpus.distinct, step, min(13, round(0.85 * step)))
        params |= {"places": places, "shares": [rounded(share, 4) for share in self.shares.tolist()]}
        chart = maps.pairs(tuple(panel.title for panel in panels), self.ratios if scale == "relative" else ())
        caption = self._caption(scale, states is not None)
        figure = Figure(f"pairs-{name}-{scale}-{order}", caption, chart, data, params | {"extent": self.extent})
        return When({f"{picker}-scale": scale, f"{picker}-order": order}, [figure])

    def _caption(self, scale: str, with_states: bool) -> str:
        what = (
            "Red pairs are commoner than if symbols were independent, and blue pairs rarer."
            if scale == "relative"
            else "Each pair's share of all pairs."
        )
        bands = " The bands give each symbol's state, and all panels share one order." if with_states else ""
        cut = cut_note(len(self.codes), self.corpus.distinct)
        return f"{what} The row is the first symbol and the column the second. Grey pairs never occur.{bands}{cut}"


def observed_pairs(corpus: Corpus, codes: Integers) -> Floats:
    """T, among some symbols. Every other symbol falls into a last row and column, which are dropped."""
    place = np.full(len(corpus.alphabet), len(codes))
    place[codes] = np.arange(len(codes))
    matrix = np.zeros((len(codes) + 1, len(codes) + 1))
    matrix[place[corpus.pairs.left], place[corpus.pairs.right]] = corpus.pairs.frequency
    return matrix[:-1, :-1]


def simulated_pairs(model: Hmm, codes: Integers) -> Floats:
    """S = Bᵀ E B, among some symbols."""
    return model.emission[:, codes].T @ model.state_pairs @ model.emission[:, codes]


def _matrix(values: Floats) -> Columns:
    return {"value": [rounded(value, 3) or 0 for value in values.ravel().tolist()]}


def pickers(picker: str, with_states: bool) -> list[Block]:
    orders = {order: name for order, name in ORDERS.items() if with_states or order != "state"}
    return [
        Picker(f"{picker}-scale", "Frequencies", SCALES, "relative" if with_states else "absolute"),
        Picker(f"{picker}-order", "Symbols", orders, next(iter(orders))),
    ]


def text_section(study: Study, pair_maps: Mapping[str, PairMaps]) -> Section:
    """The pairs of the text itself, which need no model."""
    picker, blocks = f"{study.slug}-observed", list[Block]()
    families = [family for family in dict.fromkeys([*study.families, *study.orders]) if family in pair_maps]
    for family in families:
        blocks += [Note(f"With --spaces {family}", "heading")] * (len(families) > 1)
        blocks += pair_maps[family].of_text(picker, family)
    return Section("Pairs in the text", [*pickers(picker, with_states=False), *blocks] if blocks else [])
