"""Rows of `replicates`, and of the tables that sum them up: `intervals`, `tests` and `differences`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Floats
from models.claims import uncertainty
from models.claims.experiments import REAL, Bootstrap, Comparison, Experiment, Replicate
from models.claims.pooling import Pooled
from models.claims.resampling import effective_sequences
from models.corpus import Corpus
from models.hmm import Hmm, groups
from sweep.tables.runs import model_columns, name, to_models
from sweep.tables.schema import SCHEMAS, Row
from sweep.version import code_version


class Claim(NamedTuple):
    """All that decides a replicate but its number."""

    text: str
    spaces: str
    states: int
    seed: int
    against: str | None = None  # None for a bootstrap
    other: str | None = None
    run_id: str | None = None  # of the model that a bootstrap is about

    @property
    def key(self) -> str:
        """With the code's version, since the real data and its replicates must have had the same search."""
        return name(*self, code_version())

    @property
    def columns(self) -> Row:
        return {**self._asdict(), "claim": self.key}


def _model_rows(claim: Claim, role: str, numbered: Mapping[int, Hmm], statistics: Sequence[float | None]) -> pa.Table:
    same = {column: [value] * len(numbered) for column, value in (claim.columns | {"role": role}).items()}
    own = {"replicate": list(numbered), "statistic": statistics, **model_columns(list(numbered.values()))}
    return pa.table(same | own, SCHEMAS["replicates"])


def reference_rows(claim: Claim, reference: Hmm) -> pa.Table:
    return _model_rows(claim, "reference", {REAL: reference}, [None])


def replicate_rows(claim: Claim, replicates: Mapping[int, Replicate]) -> pa.Table:
    statistics = [each.statistic for each in replicates.values()]
    roles = {
        "fit": {number: each.model for number, each in replicates.items()},
        "other": {number: each.other for number, each in replicates.items() if each.other},
    }
    return pa.concat_tables(_model_rows(claim, role, models, statistics) for role, models in roles.items() if models)


class Replicated(NamedTuple):
    """What is stored of one claim."""

    reference: Hmm | None
    replicates: dict[int, Replicate]

    @classmethod
    def of(cls, claim: Claim, rows: pa.Table) -> "Replicated":
        own = rows.filter(pc.field("claim") == claim.key).sort_by("replicate")
        references, fits, others = (own.filter(pc.field("role") == role) for role in ("reference", "fit", "other"))
        found = zip_longest(fits["statistic"].to_pylist(), to_models(fits), to_models(others))
        replicates = dict(zip(fits["replicate"].to_pylist(), map(Replicate._make, found), strict=True))
        return cls(next(iter(to_models(references)), None), replicates)

    def of_numbers(self, numbers: Sequence[int]) -> tuple[Hmm, list[Replicate]]:
        """The reference and these replicates, once all are stored."""
        assert self.reference
        return self.reference, [self.replicates[number] for number in numbers]


def _entries(quantity: str, corpus: Corpus, **arrays: Floats) -> Iterator[Row]:
    """A row for each entry of some arrays of one shape."""
    for state, *target in np.ndindex(next(iter(arrays.values())).shape):
        label = None
        if target:
            label = corpus.alphabet[target[0]] if quantity == "emission" else str(target[0])
        values = {column: float(array[(state, *target)]) for column, array in arrays.items()}
        yield {"quantity": quantity, "state": state, "target": label, **values}


def _table(table: str, rows: Sequence[Row], same: Row, names: Sequence[str] | None = None) -> pa.Table:
    named = [same | row | ({"name": names[row["state"]]} if names else {}) for row in rows]
    return pa.Table.from_pylist(named, SCHEMAS[table])


def intervals(claim: Claim, bootstrap: Bootstrap, corpus: Corpus, replicates: Sequence[Replicate]) -> pa.Table:
    """`corpus` is what the replicates were drawn from."""
    model, *fits = (each.model for each in replicates)
    units = effective_sequences(corpus) if bootstrap.resamples else None
    fitted = corpus.with_spaces(claim.spaces)
    structure = bootstrap.structure(fitted)
    found = uncertainty.intervals(model, fits, fitted, structure, units)
    rows = [row for quantity, each in found.items() for row in _entries(quantity, fitted, **each._asdict())]
    firmness = uncertainty.firmness(model, fits, structure)._asdict()
    for state, codes in enumerate(groups(model)):
        for code in codes:
            values = {column: float(array[code]) for column, array in firmness.items()}
            rows.append({"quantity": "group", "state": state, "target": fitted.alphabet[code], **values})
    how = {"replicates": len(fits), "resampled": corpus.sequences if bootstrap.resamples else None}
    return _table("intervals", rows, claim.columns | how, structure.names)


def _test(claim: Claim, replicates: Sequence[Replicate], **details: Any) -> pa.Table:
    statistic, *nulls = (each.statistic or 0.0 for each in replicates)
    row = {"statistic": statistic, "p_value": uncertainty.p_value(statistic, np.array(nulls)), "null_values": nulls}
    return _table("tests", [row | details], claim.columns | {"replicates": len(nulls)})


def surrogate_test(claim: Claim, replicates: Sequence[Replicate]) -> pa.Table:
    real, *fits = (each.model for each in replicates)
    owners = sum(len(codes) > 0 for codes in groups(real)[: claim.states])
    return _test(claim, replicates, same_groups=uncertainty.same_groups(real, fits) if owners > 1 else None)


def pooled_test(claim: Claim, comparison: Comparison, pool: Pooled, replicates: Sequence[Replicate]) -> pa.Table:
    units = [pool.first, pool.corpus.sequences - pool.first]
    scores = comparison.crossed(pool.corpus, replicates[REAL])
    return _test(claim, replicates, units=units, blocks=pool.is_cut, log_probs=scores)


def differences(
    claim: Claim, comparison: Experiment, corpus: Corpus, pooled: Hmm, replicates: Sequence[Replicate]
) -> pa.Table:
    pairs = [(each.model, each.other or each.model) for each in replicates]
    fitted = corpus.with_spaces(claim.spaces)
    structure, (first, second) = comparison.structure(fitted), pairs[REAL]
    rows = list(_entries("share", fitted, estimate=first.shares, other_estimate=second.shares))
    for quantity, found in uncertainty.differences(pooled, pairs, fitted, structure).items():
        sides = {"estimate": getattr(first, quantity), "other_estimate": getattr(second, quantity)}
        entries = _entries(quantity, fitted, **sides, **found._asdict())
        rows += [row | ({"p_value": None} if np.isnan(row["p_value"]) else {}) for row in entries]
    return _table("differences", rows, claim.columns, structure.names)
