"""The little that a comparison reads of each text, so that hundreds take seconds."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from sweep.report.answers import Answer
from sweep.report.glyphs import visible
from sweep.report.names import ModelSize
from sweep.report.text_scores import TextScores, of_one_mode
from sweep.storage import catalog
from sweep.tables.best import comparable

PROSE = ("text", "ivtff")  # the formats of running text


class Brief:
    """One text, with the models that explain one set of its symbols."""

    def __init__(self, text_scores: TextScores, popularity: Counter[str]) -> None:
        self.text_scores, self.name = text_scores, visible(text_scores.text)
        self.family = max(_families(text_scores) or ["symbol"], key=popularity.__getitem__)
        self.choice = next((choice for choice in text_scores.choices if choice.family == self.family), None)
        self.answer = Answer.of(text_scores, self.choice)
        self.corpus = text_scores.results.corpus(text_scores.text, self.family)

    @cached_property
    def order(self) -> int | None:
        if self.choice:
            return self.choice.order
        tables = self.text_scores.results.order_tables(self.text_scores.text).get(self.family)
        found = tables and self.text_scores.order_findings(self.family, tables)
        return found.order if found and found.scored else None

    @property
    def depth(self) -> int | None:
        grammars = of_one_mode(self.text_scores.rows("grammars", ["spaces", "depth"]), self.family)
        return grammars[0]["depth"] if grammars else None

    @property
    def best_groups(self) -> dict[ModelSize, list[list[str]]]:
        """Those of the best model of each size."""
        best = {row["run_id"]: ModelSize.of(row) for row in self.text_scores.selection}
        optima = self.text_scores.table("optima", ["run_id", "groups"])
        run_ids = optima["run_id"].to_pylist()
        return {best[run]: optima["groups"][at].as_py() for at, run in enumerate(run_ids) if run in best}


def _families(text_scores: TextScores) -> list[str]:
    return list(dict.fromkeys(comparable(row["spaces"])[0] for row in text_scores.selection or text_scores.chains))


def briefs(found: Sequence[TextScores]) -> list[Brief]:
    """Each in the space modes that most texts have."""
    popularity = Counter(family for text_scores in found for family in _families(text_scores))
    return [Brief(text_scores, popularity) for text_scores in found]


def noun(found: Sequence[TextScores]) -> str:
    """What to call each of them."""
    formats = (catalog.stored_reading(text_scores.results.store, text_scores.text).format for text_scores in found)
    return "text" if all(each in PROSE for each in formats) else "data set"
