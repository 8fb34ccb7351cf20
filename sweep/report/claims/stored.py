"""All that is stored of a text's claims."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sweep.report.claims import gains
from sweep.report.claims.contrast import Contrast
from sweep.report.claims.intervals import Intervals, outdated
from sweep.report.names import ModelSize
from sweep.report.text_scores import TextScores
from sweep.storage.folder import StoredResults
from sweep.tables.schema import Row


class StoredClaims(NamedTuple):
    intervals: list[Intervals]
    surrogates: list[Row]
    contrasts: list[Contrast]
    outdated: list[ModelSize]  # those whose intervals are of a beaten model

    @classmethod
    def of(cls, results: StoredResults, text: str, claims: Collection[str] | None = None) -> StoredClaims:
        """Every claim, or those with these keys."""

        def by_claim(table: str) -> dict[str, list[Row]]:
            found = defaultdict(list)
            for row in results.table(table, text).to_pylist():
                if claims is None or row["claim"] in claims:
                    found[row["claim"]].append(row)
            return found

        selection = results.table("selection", text).to_pylist()
        counts = {row["spaces"]: row["states"] for row in selection if row["recommended"]}
        text_scores = TextScores(results, text)
        intervals = [
            Intervals(rows, counts.get(rows[0]["spaces"]), text_scores.is_writing)
            for rows in by_claim("intervals").values()
        ]
        stored = (
            results.store.read("intervals", text, ["spaces", "states", "context"]).to_pylist() if claims is None else []
        )
        tests = [test for rows in by_claim("tests").values() for test in rows]
        tests.sort(key=lambda test: (ModelSize.of(test), list(gains.NULLS).index(test["against"])))
        differences = by_claim("differences")
        return cls(
            intervals,
            [test for test in tests if test["other"] is None],
            [
                Contrast(test, differences[test["claim"]], text_scores.is_writing)
                for test in tests
                if test["other"] is not None
            ],
            sorted(set(map(ModelSize.of, stored)) - {each.size for each in intervals}),
        )

    def sentences(self) -> list[str]:
        return [
            *(each.finding() for each in self.intervals),
            *map(outdated, self.outdated),
            *map(gains.finding, self.surrogates),
            *(each.finding() for each in self.contrasts),
        ]
