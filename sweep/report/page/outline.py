"""The order of a text's sections, and which of their blocks follow the chosen state count."""

from typing import NamedTuple

from sweep.report.console import visible
from sweep.report.page.blocks import Block, Note, Picker, Section, When
from sweep.report.page.sections import answer, best_model, local_optima, orders, pairs, selection
from sweep.report.page.study import Study


class Chapter(NamedTuple):
    """All that the report says of one text."""

    title: str
    slug: str
    answer: list[Block]
    picker: Picker | None  # of the state count
    sections: list[Section]


def chapter(study: Study) -> Chapter:
    pair_maps = {mode: pairs.PairMaps(corpus) for mode, corpus in study.corpora.items() if len(corpus.pairs.left)}
    picker, sections = None, []
    if study.selection:
        options = {size.key: size.label for size in study.selection}
        picker = Picker(f"{study.slug}-states", "States", options, study.chosen(study.modes[0]).key)
        sections = [selection.section(study), *_models(study, picker, pair_maps)]
    sections += [orders.section(study), pairs.text_section(study, pair_maps)]
    filled = [section for section in sections if section.blocks]
    return Chapter(visible(study.text), study.slug, answer.blocks(study), picker, filled)


def _models(study: Study, picker: Picker, pair_maps: dict[str, pairs.PairMaps]) -> list[Section]:
    search, simulated = local_optima.Search(study), f"{study.slug}-simulated"
    best, groups, maps, searches = (list[Block]() for _ in range(4))
    for fits in study.each_fit():
        picked, own = {picker.name: fits.size.key}, pair_maps.get(fits.size.spaces)
        best.append(When(picked, best_model.blocks(fits)))
        groups.append(When(picked, [Note(f"At {fits.size.phrase}", "heading"), *pairs.side_by_side(fits)]))
        maps += [When(picked, own.of_fits(simulated, fits))] if own else []
        searches.append(When(picked, search.blocks(fits)))
    tables = [pairs.table(study, family) for family in study.families]
    controls = pairs.pickers(simulated, with_states=True) if maps else []
    return [
        Section("The best model", best),
        Section("Zandbergen's comparison", [*tables, *groups, *controls, *maps]),
        Section("Local optima", [*local_optima.overview(study), *searches]),
    ]
