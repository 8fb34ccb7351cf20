"""The little that a comparison reads of each text, so that hundreds take seconds."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from sweep.report.answers import Answer
from sweep.report.evidence import Evidence
from sweep.report.glyphs import visible
from sweep.report.names import ModelSize
from sweep.storage import catalog
from sweep.tables.best import comparable
from sweep.tables.schema import Row

PROSE = ("text", "ivtff")  # the formats of running text


class Brief:
    """One text, with the models that explain one set of its symbols."""

    def __init__(self, evidence: Evidence, popularity: Counter[str]) -> None:
        self.evidence, self.name = evidence, visible(evidence.text)
        self.family = max(_families(evidence) or ["symbol"], key=popularity.__getitem__)
        self.choice = next((choice for choice in evidence.choices if choice.family == self.family), None)
        self.answer = Answer.of(evidence, self.choice)
        self.corpus = evidence.results.corpus(evidence.text, self.family)

    def own(self, rows: Sequence[Row]) -> list[Row]:
        """Those of one space mode: any of the family's is as good as another for a chain."""
        mode = next((row["spaces"] for row in rows if row["spaces"] in comparable(self.family)), None)
        return [row for row in rows if row["spaces"] == mode]

    @cached_property
    def order(self) -> int | None:
        if self.choice:
            return self.choice.order
        tables = self.evidence.results.order_tables(self.evidence.text).get(self.family)
        found = tables and self.evidence.order_findings(self.family, tables)
        if not found or not found.scored:
            return None
        return found.order if found.order_through_gaps is None else found.order_through_gaps

    @property
    def depth(self) -> int | None:
        return next((row["depth"] for row in self.own(self.evidence.rows("grammars", ["spaces", "depth"]))), None)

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
