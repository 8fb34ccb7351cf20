"""Variants of a model whose states each have a place of their own. The caller projects them onto the structure."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.hmm import Hmm, half_gamma
from models.search.moves import edits
from models.structure import Structure

type Move = Callable[[Hmm, Structure, np.random.Generator], Hmm]

RAREST_STEP = 1e-4  # from one half of a split state to the other
SPREAD = 0.3  # the part of a changed key's emissions that is spread over all symbols, so that the others can follow
REDRAWN = 0.2, 0.7  # the least and the most of a key's symbols that one move forgets


@dataclass
class Neighbourhood:
    model: Hmm  # only stages come in other sizes than the structure's
    structure: Structure
    rng: np.random.Generator

    def draw(self) -> tuple[str, Hmm]:
        """A move's name, and where it leads."""
        model, structure, rng = self.model, self.structure, self.rng
        if model.size != structure.size:
            move = "grow" if model.size < structure.size else "merge"
            while model.size < structure.size:
                model = _split_lasting(model, _by_share(model, np.arange(model.size), rng), rng)
            while model.size > structure.size:
                model = edits.merge(model, first := int(rng.integers(model.size - 1)), first + 1)
            return move, model
        allowed = FREE_TRANSITIONS if structure.free[1].any() else FIXED_TRANSITIONS
        move = list(allowed)[rng.integers(len(allowed))]
        return move, allowed[move](model, structure, rng)


def lengthened(model: Hmm, size: int) -> Hmm:
    """The same process in more stages: the last is repeated."""
    while model.size < size:
        longer = edits.twin(model, model.size - 1)
        transition = np.pad(model.transition, (0, 1))
        transition[-2:, -2:] = np.array([[1 - RAREST_STEP, RAREST_STEP], [0, 1]])
        model = longer.with_parameters(np.append(model.start, 0), transition, longer.emission)
    return model


def _split_lasting(model: Hmm, state: int, rng: np.random.Generator) -> Hmm:
    """`state` as two neighbours, between which the model moves about as often as it changes state now."""
    stays, changes = model.transition[state, state], 1 - model.shares @ model.transition.diagonal()
    step, pair = min(stays / 2, max(2 * changes, RAREST_STEP)), slice(state, state + 2)
    twins = edits.twin(model, state)
    transition, emission = twins.transition.copy(), twins.emission.copy()
    transition[pair, pair] = np.array([[stays - step, step], [step, stays - step]])
    apart = normalised(edits.divide_row(model.emission, state, rng)[pair])
    emission[pair] += rng.random() * (apart - emission[pair])
    return twins.with_parameters(twins.start, transition, emission)


def _by_share(model: Hmm, states: Integers, rng: np.random.Generator) -> int:
    return int(rng.choice(states, p=normalised(np.sqrt(model.shares[states]))))


def _block(structure: Structure, state: int) -> Integers:
    return next(block for block in structure.blocks if state in block)


def _shaken(model: Hmm, structure: Structure, rng: np.random.Generator) -> Hmm:
    """One block's emissions shaken, and its states as lasting as they were."""
    block, emission = _block(structure, int(rng.integers(model.size))), model.emission.copy()
    average = normalised(model.joint[block].sum(axis=0))
    emission[block] = normalised((emission[block] + average) * half_gamma(rng, emission[block].shape))
    return model.with_parameters(model.start, _loosened(model.transition, rng), emission)


def _loosened(transition: Floats, rng: np.random.Generator) -> Floats:
    """Each row with a part of its changes of state dealt out afresh."""
    others = 1 - np.eye(len(transition))
    changes = (transition * others).sum(axis=1, keepdims=True)
    return normalised(transition + changes * normalised(others * half_gamma(rng, transition.shape)))


def _moved(model: Hmm, structure: Structure, rng: np.random.Generator) -> Hmm:
    """In one block, two states that may follow each other are merged, and one is split."""
    joined = np.argwhere((structure.transition != 0) & ~np.eye(model.size, dtype=bool))
    kept, merged = joined[rng.integers(len(joined))].tolist()
    block = _block(structure, kept)
    remaining = np.delete(np.arange(model.size), merged)
    fewer = edits.merge(model, kept, merged)
    state = _by_share(fewer, np.flatnonzero(np.isin(remaining, block)), rng)
    places = np.insert(remaining, state + 1, merged)  # the new state takes the place that the merge left empty
    if structure.is_in_stages(block):  # but stages close up, in their order
        places[np.isin(places, block)] = block
    return _split_lasting(fewer, state, rng).reordered(np.argsort(places))


def _exchanged(model: Hmm, structure: Structure, rng: np.random.Generator) -> Hmm:
    """Two states exchange what they emit and how long they last."""
    order = np.arange(model.size)
    pair = rng.choice(model.size, min(2, model.size), replace=False)
    order[pair] = pair[::-1]
    stays = model.transition.diagonal()[order]
    leads = normalised((model.transition + RAREST_STEP) * (structure.transition != 0) * (1 - np.eye(model.size)))
    return model.with_parameters(model.start, np.diag(stays) + leads * (1 - stays[:, None]), model.emission[order])


def _with_key(model: Hmm, joint: Floats) -> Hmm:
    emission = (1 - SPREAD) * normalised(joint) + SPREAD * model.joint.sum(axis=0)
    return model.with_parameters(model.start, model.transition, emission)


def _swapped(model: Hmm, structure: Structure, rng: np.random.Generator) -> Hmm:
    """Two to four states pass their symbols round."""
    joint = model.joint
    chosen = rng.choice(
        model.size,
        min(int(rng.integers(2, 5)), model.size),
        replace=False,
        p=normalised(np.sqrt(model.shares) + RAREST_STEP),
    )
    joint[chosen] = joint[np.roll(chosen, 1)]
    return _with_key(model, joint)


def _reassigned(model: Hmm, structure: Structure, rng: np.random.Generator) -> Hmm:
    """Some symbols are dealt out among the states afresh, and the others say where they belong."""
    joint = model.joint
    dealt = normalised(model.shares[:, None] * rng.random(joint.shape), axis=0) * joint.sum(axis=0)
    return _with_key(model, np.where(rng.random(joint.shape[1]) < rng.uniform(*REDRAWN), dealt, joint))


FREE_TRANSITIONS: dict[str, Move] = {"shake": _shaken, "move": _moved, "swap": _exchanged}
FIXED_TRANSITIONS: dict[str, Move] = {"swap": _swapped, "reassign": _reassigned}
