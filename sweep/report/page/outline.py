"""The order of a text's sections, and which of their blocks follow the chosen state count."""

from collections.abc import Mapping
from typing import NamedTuple

from sweep.report.console import visible
from sweep.report.page.blocks import Block, Note, Picker, Section, When
from sweep.report.page.sections import (
    answer,
    best_model,
    certainty,
    cipher,
    comparison,
    convergence,
    local_optima,
    orders,
    pairs,
    selection,
)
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
        sections = [cipher.section(study), selection.section(study), *_models(study, picker, pair_maps)]
    sections += [orders.section(study), pairs.text_section(study, pair_maps)]
    filled = [section for section in sections if section.blocks]
    return Chapter(visible(study.text), study.slug, answer.blocks(study), picker, filled)


def _models(study: Study, picker: Picker, pair_maps: Mapping[str, pairs.PairMaps]) -> list[Section]:
    histories, map_picker = convergence.Histories(study), f"{study.slug}-simulated"
    best, groups, maps, searches = (list[Block]() for _ in range(4))
    for size in study.selection:
        fits, picked = study.fits(size), {picker.name: size.key}
        heading = Note(f"At {size.phrase}", "heading")
        best.append(When(picked, [*best_model.blocks(fits), *certainty.intervals(study, fits)]))
        groups.append(When(picked, [heading, *comparison.side_by_side(fits)]))
        if size.spaces in pair_maps:
            maps.append(When(picked, pair_maps[size.spaces].of_fits(map_picker, fits)))
        searches.append(When(picked, [heading, *local_optima.blocks(study, fits), *histories.figures(size)]))
    tables = [comparison.table(study, family) for family in study.families]
    controls = pairs.pickers(map_picker, with_states=True) if maps else []
    return [
        Section("The best model", best),
        certainty.section(study),
        Section("Zandbergen's comparison", [*tables, *groups, *controls, *maps]),
        Section("Local optima", [*local_optima.overview(study), *searches]),
    ]
