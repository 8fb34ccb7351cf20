"""The reasons not to take a sweep's count of states at its word, each with what the verdict then says."""

import math
from functools import cached_property

import numpy as np

from models import diagnostics
from models.arrays import Integers, normalised
from models.constraints import LeftRight, Sized
from models.hmm import Hmm
from sweep.report.advice import may_be_fewer
from sweep.report.glyphs import glyph
from sweep.report.names import ModelSize
from sweep.report.text_scores import Choice
from sweep.storage.model import Model
from sweep.tables.schema import Row
from sweep.wording import counted

OF_THE_DATA = ("little_data", "copies")  # these hold whatever model is stored
CAUTIONS = ("little_data", "unidentified", "copies", "observed", "outlasting", "timing", "drift", "no_repeats")
AS_GOOD = 1.92  # nats, as in `equal_fits`, which is slow to import
MOST_RIVALS = 50


def cautions(choice: Choice) -> dict[str, str]:
    """Those that hold, the gravest first."""
    if choice.text_scores.is_cipher:
        return {}
    checks = _Checks(choice)
    is_beside_the_point = choice.leader.is_independent or choice.probe_leads
    found = {name: getattr(checks, name)() for name in (OF_THE_DATA if is_beside_the_point else CAUTIONS)}
    return {name: said for name, said in found.items() if said}


class _Checks:
    """Of the recommended model. Each method gives a sentence, or nothing. None reports what the user fixed."""

    def __init__(self, choice: Choice) -> None:
        self.choice, self.text_scores, self.size = choice, choice.text_scores, ModelSize.of(choice.model)
        self.corpus = self.text_scores.results.corpus(self.text_scores.text, self.size.spaces)

    def _stored(self, *rows: Row) -> list[Model]:
        models = self.text_scores.results.models(self.text_scores.text, {row["run_id"] for row in rows})
        return [models[row["run_id"]] for row in rows]

    def _of_tokens(self, model: Model) -> Hmm:
        """Its emissions as one distribution for each state, whatever its tables."""
        hmm = model.coded
        return hmm.with_parameters(hmm.start, hmm.transition, normalised(self.corpus.factors.likelihoods(hmm.emission)))

    @cached_property
    def _model(self) -> Model:
        return self._stored(self.choice.model)[0]

    @cached_property
    def _hmm(self) -> Hmm:
        return self._of_tokens(self._model)

    @cached_property
    def _kinds(self) -> list[Integers]:
        return diagnostics.emission_kinds(self._hmm)

    @cached_property
    def _is_free_to_move(self) -> bool:
        """Whether every state may lead to every other, and the sequences are the user's own."""
        if isinstance(self.text_scores.constraint, LeftRight) or self.size.spaces == "break" or self.size.states == 1:
            return False
        structure = self.text_scores.constraint.structure(self.size.states, self.corpus)
        return bool(diagnostics.reachable(structure.transition != 0).all())

    @property
    def _come_once(self) -> bool:
        return diagnostics.comes_once(self._hmm, self.corpus)

    def little_data(self) -> str:
        if not diagnostics.is_little_data(self.corpus):
            return ""
        if self.choice.leader.is_independent:
            return "nothing here calls for more than one state, but only more data could rule more out"
        few = f"{counted(self.corpus.observed, 'symbol')} can show only a strong structure"
        return (
            f"take {self.size.phrase} as a first guess: {few}, and there is too little data to tell what else there is"
        )

    def unidentified(self) -> str:
        row, nats = self.choice.model, self.corpus.observed * math.log(2)
        optima = self.text_scores.rows("optima", ["spaces", "states", "context", "method", "rank", "gap", "run_id"])
        own = (each for each in optima if ModelSize.of(each) == self.size and each["method"] == row["method"])
        ties = [each for each in own if each["gap"] * nats <= AS_GOOD][:MOST_RIVALS]
        if len(ties) < 2 or not self.choice.is_full_model:
            return ""
        if self.timing() or self.no_repeats() or (self._is_free_to_move and self._come_once):
            return ""  # its states only approximate something else, which many models can do
        from models.claims.equal_fits import equal_fits

        kinds = self.text_scores.constraint.structure(self.size.states, self.corpus).kinds
        fits = equal_fits([model.hmm for model in self._stored(*ties)], np.zeros(len(ties)), kinds)
        if not (numbers := fits.open_numbers()):
            return ""
        quantity, state, target, low, high = numbers[0]
        if quantity == "emission":
            event = f"{glyph(self._model.alphabet[target])} from state {state}"
        else:
            event = f"staying in state {state}" if state == target else f"going from state {state} to {target}"
        others = f", and leave {counted(len(numbers) - 1, 'other number')} open too" if numbers[1:] else ""
        return (
            f"the data cannot fix a model of {self.size.phrase}: fits that are equally good put the chance of {event} "
            f"anywhere from {low:.2f} to {high:.2f}{others}"
        )

    def copies(self) -> str:
        if (independent := self.choice.independent_sequences) is None:
            return ""
        counts = f"{independent:,} of the {self.corpus.sequences:,} sequences {'is' if independent == 1 else 'are'}"
        said = f"only {counts} independent, and the rest are copies or near copies"
        if not self.choice.by_held_out:
            return f"{said}, so any model mostly describes what they share"
        held = f"{said}; with copies held out together"
        if self.choice.leader.is_independent:
            return f"{held}, one state is enough"
        most = ", the most tried" if self.size.states == self.choice.tried[-1] else ""
        return f"{held}, the best hidden model has {self.size.phrase}{most}"

    def observed(self) -> str:
        if self.text_scores.constraint.fixes_emissions or self.size.context:
            return ""
        shown = diagnostics.shown_symbols(self._hmm, self.corpus)
        row = next((row for row in self.choice.rows if ModelSize.of(row) == self.size._replace(states=shown)), None)
        if not row or not diagnostics.is_observed(self._of_tokens(self._stored(row)[0]), self.corpus):
            return ""
        unit = "combination of values" if self.corpus.channels else "symbol"
        more = f", and the best hidden model, of {self.size.phrase}, only tells apart stays in the same {unit}"
        return (
            f"at {ModelSize.of(row).phrase}, each state stands for one {unit}, so nothing is hidden: that model "
            f"is a first-order Markov chain{'' if row is self.choice.model else more}"
        )

    def outlasting(self) -> str:
        is_fixed = not (self._is_free_to_move or isinstance(self.text_scores.constraint, LeftRight))
        if is_fixed or self.size.states == 1 or not diagnostics.outlasts(self._hmm, self.corpus):
            return ""
        return (
            f"a stay lasts about as long as a sequence or longer, so the {self.size.phrase} are mostly kinds of "
            "sequence, and not phases within one"
        )

    def timing(self) -> str:
        if isinstance(self.text_scores.constraint, Sized) or not diagnostics.describes_timing(self._hmm, self._kinds):
            return ""
        if len(self.choice.tried) > 1 and may_be_fewer(self.choice):  # one state for each kind may do as well
            return ""
        if self._is_free_to_move and diagnostics.follows_place(self._hmm, self.corpus, self._kinds):
            return ""
        return (
            f"there are {len(self._kinds)} kinds of emission: the model of {self.size.phrase} has several states for "
            "one kind, which only describe how long a stay lasts"
        )

    def drift(self) -> str:
        if not self._is_free_to_move:
            return ""
        if self._come_once:
            how = "come about once each, in order"
        elif diagnostics.follows_place(self._hmm, self.corpus, self._kinds):
            how = "follow the place in the sequence"
        else:
            return ""
        return f"the data changes with time: the {self.size.phrase} {how}, so that is no count of states that recur"

    def no_repeats(self) -> str:
        has_context = any(row["context"] for row in self.choice.rows)
        if has_context or self.text_scores.is_writing or not diagnostics.lacks_repeats(self.corpus):
            return ""
        return (
            "no symbol follows itself, as in a log of changes: that is the coding, and no finding, and the "
            f"{self.size.phrase} may only imitate it"
        )
