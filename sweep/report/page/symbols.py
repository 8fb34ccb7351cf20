"""Which symbols the page lists under which state."""

from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.report import states
from sweep.report.page.blocks import Block, Groups, StateKey, StateRow, folded_unless
from sweep.report.page.style import token
from sweep.report.states import Chip
from sweep.wording import counted

GROUP_SYMBOLS, FEWEST = 30, 3
RARE = 10  # times that a symbol occurs
ALL_STATES = 16
SHARED = f"An unshaded symbol is shared: other states emit over {1 - states.OWN:.0%} of it."


def folded_groups(is_writing: bool, blocks: Sequence[Block]) -> list[Block]:
    return folded_unless(is_writing, "The symbols, in groups by their main state", blocks)


def main_states(model: Hmm) -> Integers:
    """For each symbol, the state that emits most of it."""
    return model.joint.argmax(axis=0)


def moved_symbols(model: Hmm, other: Hmm, corpus: Corpus) -> set[int]:
    """The codes of the corpus's symbols whose main state differs between two models."""
    return set(np.flatnonzero((main_states(model) != main_states(other)) & (corpus.counts > 0)).tolist())


def _worth_listing(codes: Integers, corpus: Corpus) -> Integers:
    """Of a large alphabet, the rare symbols would bury the others."""
    common = np.count_nonzero(corpus.counts[codes] >= RARE) if corpus.distinct > states.SMALL_ALPHABET else len(codes)
    return codes[: min(max(common, FEWEST), GROUP_SYMBOLS)]


def groups_of(model: Hmm, corpus: Corpus, keys: Sequence[StateKey], moved: Collection[int] = ()) -> list[StateRow]:
    """Zandbergen's groups, with the shared symbols and the `moved` ones marked."""
    found = []
    for key, share, group in zip(keys, model.shares, states.grouped(model, corpus.alphabet), strict=True):
        chips = [
            Chip(token(corpus.alphabet[code]), shared=code in group.shared, differs=code in moved)
            for code in _worth_listing(group.codes, corpus).tolist()
        ]
        remarks = []
        if rarer := len(group.codes) - len(chips):
            remarks.append(f"and {rarer:,} rarer")
        if borrowed := " ".join(token(corpus.alphabet[code]) for code in group.borrowed):
            remarks.append(f"but mostly emits {borrowed}" if chips else f"mostly emits {borrowed}")
        found.append(StateRow(key, states.percent(share), chips, "; ".join(remarks)))
    return found


def in_columns(caption: str, columns: Mapping[str, Sequence[StateRow]]) -> Groups:
    """With the key to the shading where it is needed, and of many states only those that have a group."""
    rows = list(zip_longest(*columns.values()))
    if len(rows) > ALL_STATES:
        kept = [at for at, row in enumerate(rows) if any(group.symbols for group in row)]
        columns = {name: [column[at] for at in kept] for name, column in columns.items()}
        if len(kept) < len(rows):
            caption += f" Left out: {counted(len(rows) - len(kept), 'state')} with no group."
    is_shared = any(chip.shared for column in columns.values() for group in column for chip in group.symbols)
    return Groups(f"{caption} {SHARED}" if is_shared else caption, columns)


def emissions_of(profiles: Sequence[states.Profile], keys: Sequence[StateKey]) -> list[StateRow]:
    """Each state's likeliest symbols, and how long it lasts."""
    rows = []
    for key, own in zip(keys, profiles, strict=True):
        remark = ", ".join(filter(None, [own.composition, f"lasts {own.stay}"]))
        rows.append(StateRow(key, own.share, list(own.emits.values()), remark))
    return rows
