"""The texts' states at one count, matched to those of the first text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.constraints import Sized
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.readers.finishing import RARE
from sweep.report import states
from sweep.report.answers import Answer
from sweep.report.glyphs import visible
from sweep.report.names import ModelSize
from sweep.report.page import matching
from sweep.report.page.blocks import Block, Figure, Groups, StateKey, StateRow
from sweep.report.page.charts import maps
from sweep.report.page.study import Study
from sweep.report.page.style import STATE_COLOURS, cut_note, label, margin_for, shortened, token
from sweep.report.page.symbols import emissions_of, folded_groups, groups_of, in_columns, main_states
from sweep.report.text_scores import TextScores
from sweep.wording import with_and

DIFFERENT = 0.05  # between two probabilities of emission
MAP_SYMBOLS, CELL = 40, (24, 14)


class Side(NamedTuple):
    """One text's model, with its states in the order of their counterparts."""

    name: str
    corpus: Corpus
    model: Hmm
    keys: list[StateKey]  # its own names, and the first text's colours
    profiles: list[states.Profile]

    def emission(self, state: int, symbols: Sequence[str]) -> list[float]:
        own = dict(zip(self.corpus.factors.names, self.model.emission[state].tolist(), strict=True))
        return [own.get(symbol, 0) for symbol in symbols]

    @property
    def owners(self) -> dict[str, int]:
        """The main state of each symbol that occurs."""
        found = zip(self.corpus.factors.names, main_states(self.model).tolist(), self.corpus.entry_counts, strict=True)
        return {symbol: state for symbol, state, count in found if count}


def _sides(studies: Sequence[Study], size: ModelSize) -> list[Side]:
    first, sides = studies[0], []
    symbols = matching.telling_symbols(first.corpora[size.spaces])
    for study in studies:
        order, own = list(range(study.shown[size].size)), study.keys(size)
        if not isinstance(study.constraint, Sized):  # whose states keep their order
            order = matching.order_like(first.traits(size, symbols), study.traits(size, symbols))
        keys = [StateKey(own[state].name, colour) for state, colour in zip(order, first.colours[size], strict=True)]
        model = study.shown[size].reordered(np.array(order))
        sides.append(
            Side(
                visible(study.text),
                study.corpora[size.spaces],
                model,
                keys,
                [study.profiles(size)[state] for state in order],
            )
        )
    return sides


def side_by_side(studies: Sequence[Study], size: ModelSize) -> list[Block]:
    sides = _sides([study for study in studies if size in study.selection], size)
    lacking = [visible(study.text) for study in studies if size not in study.selection]
    matched = (
        f"At {size.phrase}. A row holds the states that match best, each with its own number and in {sides[0].name}'s "
        "colour."
    )
    if lacking:
        matched += f" {with_and(lacking)} had no such model."
    caption = (
        f"{matched} Outlined: its probability differs between them by {100 * DIFFERENT:.0f} points or more. Whether "
        "that is beyond chance is for the compare command to say."
    )
    corpus = sides[0].corpus
    grouped = [] if states.are_bases(corpus.alphabet) or corpus.channels or size.context else [_groups(sides)]
    return [
        Groups(caption, {f"What each state emits: {side.name}": _emits(side, sides) for side in sides}),
        *folded_groups(studies[0].text_scores.is_writing, grouped),
    ]


def _emits(side: Side, sides: Sequence[Side]) -> list[StateRow]:
    """Its likeliest symbols, and any other in which it differs."""
    found, alphabet = [], side.corpus.factors.names
    for at, group in enumerate(emissions_of(side.profiles, side.keys)):
        own = side.model.emission[at]
        theirs = [rival.emission(at, alphabet) for rival in _rivals(side, sides)]
        differs = (np.abs(own - np.array(theirs)) >= DIFFERENT).any(axis=0)
        listed = sorted(
            {*np.flatnonzero(differs).tolist(), *side.profiles[at].emits},
            key=lambda code: (alphabet[code] == RARE, -own[code], code),
        )
        chips = {code: states.emitted(token(alphabet[code]), own[code]) for code in listed}
        marked = [chip._replace(differs=bool(differs[code])) for code, chip in chips.items()]
        found.append(group._replace(symbols=marked))
    return found


def _rivals(side: Side, sides: Sequence[Side]) -> Sequence[Side]:
    return sides[1:] if side is sides[0] else sides[:1]


def _groups(sides: Sequence[Side]) -> Groups:
    columns = {}
    for side in sides:
        own, rivals = side.owners, [rival.owners for rival in _rivals(side, sides)]
        moved = {
            code
            for code, symbol in enumerate(side.corpus.factors.names)
            if symbol in own and any(rival.get(symbol, own[symbol]) != own[symbol] for rival in rivals)
        }
        columns[f"Groups: {side.name}"] = groups_of(side.model, side.corpus, side.keys, moved)
    caption = f"{states.GROUP_RULE}. Outlined: it is in another row elsewhere."
    return in_columns(caption, columns)


def in_rows(each: Sequence[Answer], sizes: Sequence[ModelSize], kind: str) -> dict[ModelSize, list[Block]]:
    """For many texts, from their stored groups alone: a map with a row for each."""
    totals: Counter[str] = Counter()
    groups: dict[ModelSize, dict[str, list[list[str]]]] = defaultdict(dict)
    for answer in each:
        totals.update(dict(zip(answer.corpus.factors.names, answer.corpus.entry_counts.tolist(), strict=True)))
        for size, own in _best_groups(answer.text_scores).items():
            groups[size][visible(answer.text_scores.text)] = own
    common = dict((+totals).most_common(MAP_SYMBOLS))
    weights, cut = np.array(list(common.values())), cut_note(len(common), len(+totals))
    found, colours = {}, list[int]()
    earlier: Floats = np.empty((0, len(common)))
    for size in sizes:
        members = _matched(groups[size].values(), list(common), weights)
        consensus = _traits(np.sum(members, axis=0), weights)
        colours, earlier = matching.inherited(colours, earlier, consensus), consensus
        found[size] = _map(size, dict(zip(groups[size], members, strict=True)), list(common), colours, kind, cut)
    return {size: folded_groups(each[0].text_scores.is_writing, [figure]) for size, figure in found.items()}


def _best_groups(text_scores: TextScores) -> dict[ModelSize, list[list[str]]]:
    """Those of the best model of each size."""
    best = {row["run_id"]: ModelSize.of(row) for row in text_scores.selection}
    optima = text_scores.table("optima", ["run_id", "groups"])
    run_ids = optima["run_id"].to_pylist()
    return {best[run]: optima["groups"][at].as_py() for at, run in enumerate(run_ids) if run in best}


def _traits(members: Flags | Integers, weights: Integers) -> Floats:
    counts = np.multiply(weights, members)
    return matching.excess(counts / max(counts.sum(), 1))


def _matched(texts: Iterable[Sequence[Sequence[str]]], symbols: Sequence[str], weights: Integers) -> list[Flags]:
    """For each text's groups, a row for each state that says which symbols it holds. The rows match across texts."""

    def like(reference: Flags | Integers) -> list[Flags]:
        wanted = _traits(reference, weights)
        return [own[matching.order_like(wanted, _traits(own, weights))] for own in members]

    members = [np.array([[symbol in group for symbol in symbols] for group in map(set, own)]) for own in texts]
    return like(np.sum(like(members[0]), axis=0))  # the consensus, since the first text may be an odd one


def _map(
    size: ModelSize, members: Mapping[str, Flags], symbols: Sequence[str], colours: Sequence[int], kind: str, cut: str
) -> Figure:
    order = np.argsort(np.sum(list(members.values()), axis=0).argmax(axis=0), kind="stable")
    cells = [int(column.argmax()) if column.any() else None for own in members.values() for column in own.T[order]]
    labels, names = [label(symbols[at]) for at in order], list(members)
    return Figure(
        name=f"groups-{size.key}",
        title=f"The groups of each {kind}, at {size.phrase}",
        caption=f"{states.GROUP_RULE}. The groups are matched and renumbered, "
        f"so a cell that differs from its column marks a difference. A blank symbol does not occur.{cut}",
        chart=maps.memberships(kind),
        data={"matrix": {"value": cells}},
        params={
            "rows": names,
            "columns": labels,
            "colours": [STATE_COLOURS[at] for at in colours],
            "font": 11,
        },
        size=(CELL[0] * len(labels), CELL[1] * len(names)),
        least=CELL[1] * len(labels),
        margin=margin_for([shortened(name, longest=22) for name in names]),
    )
