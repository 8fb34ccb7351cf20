"""A claim's plan, and its one kind of job. A replicate follows from its number, so it can be made at any time."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from models.claims.experiments import Experiment
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.planning.schedule import Task
from sweep.planning.sizing import FIT_STEPS, FIT_SYMBOLS, SMALL_WORK
from sweep.storage.parquet import encoded
from sweep.tables.claim_rows import Claim, reference_rows, replicate_rows

JOB_WORK, LARGEST_JOB = SMALL_WORK / 20, 10


class Done(NamedTuple):
    numbers: Sequence[int]
    rows: bytes  # a Parquet file
    references: Sequence[Hmm]


@dataclass(frozen=True)
class Replicates:
    """Some replicates of a claim. Without references, the job finds those instead."""

    claim: Claim
    experiment: Experiment
    references: Sequence[Hmm]
    numbers: Sequence[int] = ()

    @property
    def source(self) -> tuple[str, str]:
        return self.claim.text, self.claim.spaces

    @property
    def priority(self) -> float:
        """The others wait for the references."""
        return float(not self.references)

    def run(self, corpus: Corpus, node: str) -> Done:
        if not (references := self.references):
            rows = reference_rows(self.claim, references := self.experiment.references(corpus))
        else:
            fitted = {number: self.experiment.replicate(corpus, references, number) for number in self.numbers}
            rows = replicate_rows(self.claim, fitted)
        return Done(self.numbers, encoded("replicates", rows), references)


def work(experiment: Experiment, corpus: Corpus) -> int:
    """That of one replicate, in the units of SMALL_WORK."""
    return experiment.fits * (len(corpus) + FIT_SYMBOLS) * (experiment.states**2 + FIT_STEPS)


def plan_replicates(
    job: Replicates, missing: Collection[int], corpus: Corpus, keep: Callable[[Done], None]
) -> Task[None]:
    """`job` has the stored references, if there are any."""

    def kept(job: Replicates) -> Task[Sequence[Hmm]]:
        [done] = yield [job]
        keep(done)
        return done.references

    if not job.references:
        [references] = yield [kept(job)]
        job = replace(job, references=references)
    size, numbers = min(math.ceil(JOB_WORK / work(job.experiment, corpus)), LARGEST_JOB), sorted(missing)
    yield [kept(replace(job, numbers=numbers[first : first + size])) for first in range(0, len(numbers), size)]
