"""The job that finds a cipher's key, and the plan that asks for it once the models are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from models.corpus import Corpus
from models.hmm import Hmm
from sweep.planning.jobs import URGENT
from sweep.planning.ledger import FolderLedger
from sweep.planning.schedule import Task
from sweep.settings import Settings
from sweep.storage import keys
from sweep.tables.runs import seed_of
from sweep.tables.schema import Row

if TYPE_CHECKING:
    from models.ciphers.ngrams import NGrams


@dataclass(frozen=True)
class KeySearch:
    """A row of `keys`, from one run's model. No other job carries the language's n-grams."""

    source: tuple[str, str]
    seed: int
    run_id: str
    model: Hmm
    ngrams: NGrams
    priority: float = URGENT

    def run(self, corpus: Corpus, node: str) -> Row:
        from models.ciphers.solving import solve

        rng = np.random.default_rng(seed_of("key", self.seed))
        found = solve(corpus, self.ngrams, self.model.joint.argmax(axis=0), rng)
        row = {"text": self.source[0], "spaces": self.source[1], "run_id": self.run_id}
        row |= keys.spelled(corpus, self.ngrams.letters, found.key)
        return row | {column: getattr(found, column) for column in keys.FINDINGS}


def plan_keys(ledger: FolderLedger, settings: Settings, language: Sequence[NGrams]) -> Task[None]:
    """A key for each space mode whose best run has none."""
    store, text = ledger.store, ledger.text
    stored, by_size, jobs = keys.stored_keys(store, text), {len(each.letters): each for each in language}, []
    for spaces in settings.spaces:
        run = ledger.best(spaces)
        if stored.get(spaces, {}).get("run_id") != run.lineage.run_id:
            ngrams = by_size[run.cell.states]
            jobs.append(KeySearch((text, spaces), settings.seed, run.lineage.run_id, run.model, ngrams))
    if jobs:
        stored |= {row["spaces"]: row for row in (yield jobs)}
        store.later(text, partial(keys.store_keys, store, text, [stored[spaces] for spaces in sorted(stored)]))
