"""The three claims from end to end: check that one has a meaning, fit its replicates, and sum them up."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa

from models.claims.experiments import REAL, Experiment
from models.corpus import Corpus
from models.errors import SweepError
from models.search.methods import BAUM_WELCH
from sweep import resources
from sweep.checks import Names
from sweep.commands import claim_design, sweeping
from sweep.execution.driver import Placement
from sweep.planning.replicates import Done, Replicates, plan_replicates, work
from sweep.planning.schedule import Schedule, together
from sweep.planning.sizing import SMALL_WORK, job_bytes
from sweep.report.terminal.progress import ReplicateProgress
from sweep.settings import FIT_RESTARTS, Question, Settings, Where
from sweep.storage.folder import StoredResults
from sweep.tables import claim_rows
from sweep.tables.claim_rows import Claim, Replicated

SUMMING_BYTES = 80  # for each entry of each replicate's model: two of them as stored, as sorted, and stacked
DRAWING_BYTES = 48  # for each place: the orders that a shuffle sorts
ANSWERED = ("spaces", "states", "context", "against", "order", "other")  # a table holds the latest answer for each


@dataclass(frozen=True)
class Claims:
    """Each method stores its answer, and returns its rows."""

    results: StoredResults
    question: Question
    where: Where
    progress: ReplicateProgress

    def bootstrap(self, text: str | None) -> pa.Table:
        claim, bootstrap, corpus, units, equal = claim_design.bootstrap(self.results, text, self.question)
        with self._replicated("intervals", corpus, {claim: bootstrap}) as found:
            rows = claim_rows.intervals(claim, bootstrap, corpus, units, equal, found[claim])
            return self._store("intervals", claim, rows)

    def surrogates(self, text: str | None, against: Names | None, order: int | None) -> pa.Table:
        experiments, corpus = claim_design.surrogates(self.results, text, against, order, self.question)
        with self._replicated("tests", corpus, experiments) as found:
            tests = {claim: claim_rows.surrogate_test(claim, corpus, each.in_order) for claim, each in found.items()}
            return pa.concat_tables(self._store("tests", claim, rows) for claim, rows in tests.items())

    def compare(self, texts: Sequence[str], unpaired: bool) -> pa.Table:
        claim, comparison, pool = claim_design.comparison(self.results, texts, unpaired, self.question)
        with self._replicated("tests", pool.corpus, {claim: comparison}) as found:
            self._store("differences", claim, claim_rows.differences(claim, comparison, pool, found[claim]))
            return self._store("tests", claim, claim_rows.pooled_test(claim, comparison, pool, found[claim]))

    @contextmanager
    def _replicated(
        self, table: str, corpus: Corpus, experiments: Mapping[Claim, Experiment]
    ) -> Iterator[dict[Claim, Replicated]]:
        """Each claim's references and replicates. Meanwhile no other command writes the text."""
        first = next(iter(experiments))
        placement = self._placement(first, corpus)
        with self.results.store.claimed([first.text]):
            wanted = {claim: each.numbers(self._count(table, claim)) for claim, each in experiments.items()}
            self._fit_missing(experiments, wanted, corpus, placement)
            stored = self.results.store.read("replicates", first.text)
            yield {claim: Replicated.of(claim, stored).of_numbers(wanted[claim]) for claim in experiments}

    def _fit_missing(
        self, experiments: Mapping[Claim, Experiment], wanted: Mapping[Claim, range], corpus: Corpus, place: Placement
    ) -> None:
        store, (text, spaces, *_) = self.results.store, next(iter(experiments))

        def keep(done: Done) -> None:
            store.append(text, {"replicates": done.rows})
            self.progress.advance(sum(number != REAL for number in done.numbers))

        stored, plans, to_do = store.read("replicates", text), [], 0
        for claim, experiment in experiments.items():
            references, replicates = Replicated.of(claim, stored)
            missing = set(wanted[claim]) - replicates.keys()
            self.progress.expect(len(wanted[claim]) - 1, len(missing - {REAL}))
            plans.append(plan_replicates(Replicates(claim, experiment, references), missing, corpus, keep))
            to_do += len(missing) * work(experiment, corpus)
        schedule, place = Schedule(together(plans)), replace(place, small=to_do < SMALL_WORK)
        with self.progress, store.in_background():
            failures = sweeping.execute(schedule, {(text, spaces): corpus}, place, self.progress)
        store.drop_duplicates(text)
        if failures:
            raise SweepError(f"{failures[0]}; the other replicates are stored, and the same command tries it again")

    def _count(self, table: str, claim: Claim) -> int:
        """Asking again for fewer replicates does not make a stored answer worse."""
        rows = self.results.store.read(table, claim.text, ["claim", "replicates"]).to_pylist()
        return max([self.question.replicates, *(row["replicates"] for row in rows if row["claim"] == claim.key)])

    def _placement(self, claim: Claim, corpus: Corpus) -> Placement:
        entries = (claim.states + 1) * (claim.states + 1 + corpus.factors.entries)
        if SUMMING_BYTES * entries * self.question.replicates > resources.local_memory():
            raise SweepError("this machine's memory cannot hold the models of so many replicates; lower --replicates")
        search = Settings(
            states=(claim.states,), context=(claim.context,), restarts=FIT_RESTARTS, methods=(BAUM_WELCH.name,)
        )
        return sweeping.placed(self.where, job_bytes(corpus, search) + DRAWING_BYTES * len(corpus))

    def _store(self, table: str, claim: Claim, rows: pa.Table) -> pa.Table:
        stored = self.results.store.read(table, claim.text)
        columns = [column for column in ANSWERED if column in stored.column_names]
        own = {column: getattr(claim, column) for column in columns}
        others = stored.filter(pa.array([row != own for row in stored.select(columns).to_pylist()], pa.bool_()))
        joined = pa.concat_tables([others, rows.replace_schema_metadata()])
        self.results.store.replace(table, claim.text, joined.sort_by([(column, "ascending") for column in columns]))
        return rows
