"""The little that a comparison reads of each text, so that hundreds take seconds."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from sweep.report.answers import Answer
from sweep.report.evidence import Evidence, of_one_mode
from sweep.report.glyphs import visible
from sweep.report.names import ModelSize
from sweep.storage import catalog
from sweep.tables.best import comparable

PROSE = ("text", "ivtff")  # the formats of running text


class Brief:
    """One text, with the models that explain one set of its symbols."""

    def __init__(self, evidence: Evidence, popularity: Counter[str]) -> None:
        self.evidence, self.name = evidence, visible(evidence.text)
        self.family = max(_families(evidence) or ["symbol"], key=popularity.__getitem__)
        self.choice = next((choice for choice in evidence.choices if choice.family == self.family), None)
        self.answer = Answer.of(evidence, self.choice)
        self.corpus = evidence.results.corpus(evidence.text, self.family)

    @cached_property
    def order(self) -> int | None:
        if self.choice:
            return self.choice.order
        tables = self.evidence.results.order_tables(self.evidence.text).get(self.family)
        found = tables and self.evidence.order_findings(self.family, tables)
        return found.order if found and found.scored else None

    @property
    def depth(self) -> int | None:
        grammars = of_one_mode(self.evidence.rows("grammars", ["spaces", "depth"]), self.family)
        return grammars[0]["depth"] if grammars else None

    @property
    def best_groups(self) -> dict[ModelSize, list[list[str]]]:
        """Those of the best model of each size."""
        best = {row["run_id"]: ModelSize.of(row) for row in self.evidence.selection}
        optima = self.evidence.table("optima", ["run_id", "groups"])
        run_ids = optima["run_id"].to_pylist()
        return {best[run]: optima["groups"][at].as_py() for at, run in enumerate(run_ids) if run in best}


def _families(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(comparable(row["spaces"])[0] for row in evidence.selection or evidence.chains))


def briefs(found: Sequence[Evidence]) -> list[Brief]:
    """Each in the space modes that most texts have."""
    popularity = Counter(family for evidence in found for family in _families(evidence))
    return [Brief(evidence, popularity) for evidence in found]


def noun(found: Sequence[Evidence]) -> str:
    """What to call each of them."""
    formats = (catalog.stored_reading(evidence.results.store, evidence.text).format for evidence in found)
    return "text" if all(each in PROSE for each in formats) else "data set"
