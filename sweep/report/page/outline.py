"""The order of a text's sections, and which of their blocks follow the chosen state count."""

from collections import defaultdict
from collections.abc import Mapping

from sweep.report.glyphs import visible
from sweep.report.names import ModelSize
from sweep.report.page.blocks import STATES, Block, Chapter, Picker, Section, When, folded_unless
from sweep.report.page.sections import (
    answer,
    best_model,
    cipher,
    claims,
    convergence,
    diagram,
    local_optima,
    orders,
    pair_fit,
    pairs,
    selection,
    whole_path,
)
from sweep.report.page.study import Study
from sweep.storage import catalog


def chapter(study: Study) -> Chapter:
    with_pairs = {mode: own for mode, own in study.corpora.items() if not own.channels and len(own.pairs.left)}
    pair_maps = {mode: pairs.PairMaps(corpus) for mode, corpus in with_pairs.items()}
    picker, sections = None, [orders.section(study)]
    if study.selection:
        options = {size.key: size.label for size in study.selection}
        choices = study.text_scores.choices
        useful = (choice for choice in choices if choice.hidden.is_independent or not choice.leader.is_independent)
        starred = [ModelSize.of(choice.model).key for choice in useful]
        picker = Picker(STATES, "States", options, ModelSize.of(choices[0].model).key, starred)
        sections = _sections(study, _by_count(study, pair_maps))
    filled = [section for section in [*sections, pairs.text_section(study, pair_maps)] if section.blocks]
    return Chapter(visible(study.text), study.slug, answer.blocks(study), picker, filled)


def _sections(study: Study, by_count: Mapping[str, list[Block]]) -> list[Section]:
    maps = [*pairs.pickers(with_states=True), *by_count["maps"]] if by_count["maps"] else []
    is_writing, has_pair_fits = study.text_scores.is_writing, any(not cell.traits.full_model for cell in study.optima)
    search = [*by_count["search"], *local_optima.overview(study)]
    comparison = [*pair_fit.overview(study), *by_count["groups"], *maps]
    return [
        cipher.section(study),
        Section("The states", by_count["states"]),
        selection.section(study),
        orders.section(study),
        Section("The model", by_count["model"]),
        claims.section(study),
        Section(
            "Local optima", folded_unless(is_writing or not has_pair_fits, "Where each method's runs ended", search)
        ),
        Section(
            "Zandbergen's comparison", folded_unless(is_writing, "A fit to pairs, devised for writing", comparison)
        ),
    ]


def _by_count(study: Study, pair_maps: Mapping[str, pairs.PairMaps]) -> dict[str, list[Block]]:
    """For each part of the page, its blocks at every state count."""
    histories, found = convergence.Histories(study), defaultdict[str, list[Block]](list)
    names = catalog.stored_names(study.results.store, study.text)
    sequences = {mode: whole_path.Sequences(study.corpora[mode], names) for mode in study.modes}
    for size in study.selection:
        fits = study.fits(size)
        parts = {
            "states": [
                *answer.beside_the_verdict(study, size),
                best_model.profiles(fits, claims.intervals_at(study, size)),
                *whole_path.blocks(fits, sequences[size.spaces]),
                *diagram.figures(fits),
            ],
            "model": [*best_model.blocks(fits), *claims.intervals(study, fits)],
            "search": [*local_optima.blocks(study, fits), *histories.figures(size)],
            "groups": pair_fit.side_by_side(fits),
            "maps": pair_maps[size.spaces].of_fits(fits) if size.spaces in pair_maps and not size.context else [],
        }
        for part, blocks in parts.items():
            found[part] += [When({STATES: size.key}, blocks)] if blocks else []
    return found
