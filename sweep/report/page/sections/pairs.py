"""Zandbergen's heat maps of symbol pairs: observed, by chance, and as each model would produce them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.report.names import mode_prefix
from sweep.report.page.blocks import Block, Dataset, Figure, Picker, Section, When, rounded
from sweep.report.page.charts import maps
from sweep.report.page.matching import commonest
from sweep.report.page.study import Fits, Study
from sweep.report.page.style import METHOD_NAMES, cut_note, label
from sweep.report.page.symbols import main_states

PAIR_SYMBOLS = 30
TALL_SCRIPTS, TALL = "\u0590", 1.5  # from this character on, a letter with its marks needs so many times its size
SCALES = {"relative": "relative to chance", "absolute": "absolute"}
ORDERS = {"state": "by state", "frequency": "by frequency", "alphabetical": "alphabetical"}


class View(NamedTuple):
    """One setting of the two controls."""

    scale: str
    order: str

    def shows(self, picker: str, figure: Figure) -> When:
        return When({f"{picker}-scale": self.scale, f"{picker}-order": self.order}, [figure])


VIEWS = [View(scale, order) for scale in SCALES for order in ORDERS]


class Panel(NamedTuple):
    title: str
    matrix: Dataset
    colours: Sequence[str] = ()  # of each symbol's state


class PairMaps:
    """The pairs of a corpus's commonest symbols."""

    def __init__(self, corpus: Corpus) -> None:
        common = "".join(corpus.alphabet[code] for code in commonest(corpus, PAIR_SYMBOLS))
        leading = TALL if any(char >= TALL_SCRIPTS and char.isalpha() for char in common) else 1
        self.corpus, self.codes = corpus, commonest(corpus, round(PAIR_SYMBOLS / leading))
        self.font = min(13, round(maps.PANEL / len(self.codes) / leading))
        self.labels = [label(corpus.alphabet[code]) for code in self.codes]
        self.shares = corpus.frequencies[self.codes]
        observed = observed_pairs(corpus, self.codes)
        self.observed = _matrix(observed)
        ratios = observed / np.outer(self.shares, self.shares)
        mild = 1 / maps.WEAK[-1] <= ratios.min() and ratios.max() <= maps.WEAK[-1]
        self.ratios = maps.WEAK if mild else maps.STRONG
        top = float(max(observed.max(), self.shares[0] ** 2))
        rarest = float(observed[observed > 0].min(initial=top / 4))
        self.extent = [max(rarest, top / 1000), top]  # of the absolute colour scale

    def of_text(self, family: str, prefix: str) -> list[Block]:
        chance = Panel("If symbols were independent", _matrix(np.outer(self.shares, self.shares)))
        observed = Panel("Observed", self.observed)
        panels = {"absolute": [observed, chance], "relative": [observed]}
        title = f"{prefix}Pairs of symbols"
        views = [view for view in VIEWS if view.order != "state"]
        return [view.shows("observed", self._figure(family, title, panels[view.scale], view)) for view in views]

    def of_fits(self, fits: Fits) -> list[Block]:
        states, colours = main_states(fits.shown)[self.codes], np.array(fits.colours)
        panels = [Panel("Observed", self.observed, colours[states].tolist())]
        for method, model in fits.pair_fits_first:
            simulated = _matrix(simulated_pairs(model, self.codes))
            own = colours[main_states(model)[self.codes]]
            panels.append(Panel(f"Simulated: {METHOD_NAMES[method]}", simulated, own.tolist()))
        name = f"simulated-{fits.size.key}"
        title = f"Pairs of symbols, observed and simulated at {fits.size.phrase}"
        return [view.shows("simulated", self._figure(name, title, panels, view, states)) for view in VIEWS]

    def _figure(
        self, name: str, title: str, panels: Sequence[Panel], view: View, states: Integers | None = None
    ) -> Figure:
        ranked = self._ranked(view.order, states)
        data: dict[str, Dataset] = {"borders": {}}
        if view.order == "state" and states is not None:
            data["borders"]["place"] = (np.flatnonzero(np.diff(states[ranked])) + 1).tolist()
        for at, panel in enumerate(panels):
            data[f"matrix{at}"] = panel.matrix
            data[f"edge{at}"] = {"colour": [panel.colours[place] for place in ranked]} if panel.colours else {}
        labels = [self.labels[place] for place in ranked]
        params = {
            "rows": labels,
            "columns": labels,
            "font": self.font,
            "places": np.argsort(ranked).tolist(),
            "shares": [rounded(share, digits=4) for share in self.shares.tolist()],
            "extent": self.extent,
        }
        chart = maps.pairs(tuple(panel.title for panel in panels), self.ratios if view.scale == "relative" else ())
        stem = f"pairs-{name}-{view.scale}-{view.order}"
        caption = self._caption(view.scale, states is not None)
        return Figure(stem, caption, chart, data, params, title=title, least=maps.PANEL)

    def _ranked(self, order: str, states: Integers | None) -> list[int]:
        """Places in `codes`, which is by frequency, in the order of drawing."""
        if order == "state" and states is not None:
            return np.argsort(states, kind="stable").tolist()
        places = range(len(self.codes))
        if order == "alphabetical":
            return sorted(places, key=lambda at: self.corpus.alphabet[self.codes[at]])
        return list(places)

    def _caption(self, scale: str, with_states: bool) -> str:
        what = (
            "Red pairs are commoner than if symbols were independent, and blue pairs rarer."
            if scale == "relative"
            else "Each pair's share of all pairs."
        )
        bands = (
            " A symbol's band has the colour of its main state, and all panels share one order." if with_states else ""
        )
        cut = cut_note(len(self.codes), self.corpus.distinct)
        return f"{what} Grey pairs never occur.{bands}{cut}"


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


def _matrix(values: Floats) -> Dataset:
    return {"value": [rounded(value, digits=3) or 0 for value in values.ravel().tolist()]}


def pickers(with_states: bool) -> list[Block]:
    picker = "simulated" if with_states else "observed"
    orders = {order: name for order, name in ORDERS.items() if with_states or order != "state"}
    return [
        Picker(f"{picker}-scale", "Frequencies", SCALES, "relative" if with_states else "absolute"),
        Picker(f"{picker}-order", "Symbols", orders, next(iter(orders))),
    ]


def text_section(study: Study, pair_maps: Mapping[str, PairMaps]) -> Section:
    """The pairs of the text itself, which need no model."""
    families = [family for family in dict.fromkeys([*study.families, *study.orders]) if family in pair_maps]
    blocks = [block for each in families for block in pair_maps[each].of_text(each, mode_prefix(each, len(families)))]
    return Section("Pairs of symbols", [*pickers(with_states=False), *blocks] if blocks else [])
