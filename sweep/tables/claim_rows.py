"""Rows of `replicates`, and of the tables that sum them up: `intervals`, `tests` and `differences`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Floats
from models.claims import uncertainty
from models.claims.experiments import REAL, Bootstrap, Comparison, Replicate
from models.claims.pooling import MANY_SPLITS, Pooled
from models.claims.resampling import has_repeats
from models.claims.units import BLOCK, ENOUGH_SUBJECTS, Units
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
    order: int | None = None  # of a chain's surrogates
    basis: str | None = None  # a name for what else the replicates follow from: the units, and any rival fits
    context: int = 0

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


def reference_rows(claim: Claim, references: Sequence[Hmm]) -> pa.Table:
    return _model_rows(claim, "reference", dict(enumerate(references)), [None] * len(references))


def replicate_rows(claim: Claim, replicates: Mapping[int, Replicate]) -> pa.Table:
    statistics = [each.statistic for each in replicates.values()]
    roles = {
        "fit": {number: each.model for number, each in replicates.items()},
        "other": {number: each.other for number, each in replicates.items() if each.other},
    }
    return pa.concat_tables(_model_rows(claim, role, models, statistics) for role, models in roles.items() if models)


class Replicated(NamedTuple):
    """What is stored of one claim."""

    references: list[Hmm]
    replicates: dict[int, Replicate]

    @classmethod
    def of(cls, claim: Claim, rows: pa.Table) -> Replicated:
        own = rows.filter(pc.field("claim") == claim.key).sort_by("replicate")
        references, fits, others = (own.filter(pc.field("role") == role) for role in ("reference", "fit", "other"))
        found = zip_longest(fits["statistic"].to_pylist(), to_models(fits), to_models(others))
        replicates = dict(zip(fits["replicate"].to_pylist(), map(Replicate._make, found), strict=True))
        return cls(to_models(references), replicates)

    def of_numbers(self, numbers: Sequence[int]) -> Replicated:
        """With just these replicates, once all are stored."""
        return self._replace(replicates={number: self.replicates[number] for number in numbers})

    @property
    def in_order(self) -> list[Replicate]:
        """The real data and its replicates, without a comparison's resamples."""
        return [each for number, each in self.replicates.items() if number >= REAL]

    @property
    def resamples(self) -> list[Replicate]:
        return [each for number, each in self.replicates.items() if number < REAL]


def _entries(quantity: str, corpus: Corpus, **arrays: Floats) -> Iterator[Row]:
    """A row for each entry of some arrays of one shape. NaN is null."""
    for state, *target in np.ndindex(next(iter(arrays.values())).shape):
        label = None
        if target:
            label = corpus.factors.names[target[0]] if quantity == "emission" else str(target[0])
        values = {column: float(array[(state, *target)]) for column, array in arrays.items()}
        values = {column: value for column, value in values.items() if not math.isnan(value)}
        yield {"quantity": quantity, "state": state, "target": label, **values}


def _table(table: str, rows: Sequence[Row], same: Row, names: Sequence[str] | None = None) -> pa.Table:
    named = [same | row | ({"name": names[row["state"]]} if names else {}) for row in rows]
    return pa.Table.from_pylist(named, SCHEMAS[table])


def intervals(
    claim: Claim, bootstrap: Bootstrap, corpus: Corpus, units: Units | None, equal: Sequence[Hmm], stored: Replicated
) -> pa.Table:
    """`corpus` is what the replicates were drawn from, and `equal` the stored runs that are as good as the model."""
    model, *fits = (each.model for each in stored.in_order)
    fitted = corpus.with_spaces(claim.spaces)
    structure = bootstrap.structure(fitted)
    equal = list(map(bootstrap.coding(fitted).overall, [*stored.references, *equal]))
    found = uncertainty.intervals(equal, fits, fitted, structure, bootstrap.units)
    rows = [row for quantity, each in found.items() for row in _entries(quantity, fitted, **each._asdict())]
    firmness = uncertainty.firmness(model, fits, structure)._asdict()
    for state, codes in enumerate(groups(model)):
        for code in codes:
            values = {column: float(array[code]) for column, array in firmness.items()}
            rows.append({"quantity": "group", "state": state, "target": fitted.factors.names[code], **values})
    how: Row = {"replicates": len(fits), "alone": not (units and units.are_subjects)}
    how |= {"resampled": units.count, "unit": units.kind} if units else {}
    return _table("intervals", rows, claim.columns | how, structure.names)


def _test(claim: Claim, replicates: Sequence[Replicate], **details: Any) -> pa.Table:
    statistic, *nulls = (each.statistic or 0.0 for each in replicates)
    row = {"statistic": statistic, "p_value": uncertainty.p_value(statistic, np.array(nulls)), "null_values": nulls}
    return _table("tests", [row | details], claim.columns | {"replicates": len(nulls)})


def surrogate_test(claim: Claim, corpus: Corpus, replicates: Sequence[Replicate]) -> pa.Table:
    real, *fits = (each.model for each in replicates)
    owners = sum(len(codes) > 0 for codes in groups(real)[: claim.states])
    same_groups = uncertainty.same_groups(real, fits) if owners > 1 else None
    return _test(claim, replicates, same_groups=same_groups, no_repeats=not has_repeats(corpus))


def pooled_test(claim: Claim, comparison: Comparison, pool: Pooled, stored: Replicated) -> pa.Table:
    (first, second, pairs), replicates = pool.design, stored.in_order
    return _test(
        claim,
        replicates,
        units=[first, second],
        unit=pool.kind,
        blocks=pool.kind == BLOCK,
        pairs=pairs,
        alone=not pool.are_subjects or min(first, second) < ENOUGH_SUBJECTS,
        exhaustive=len(replicates) == pool.design.splits < MANY_SPLITS,
        log_probs=comparison.crossed(pool.corpus, stored.references[0]),
    )


def differences(claim: Claim, comparison: Comparison, pool: Pooled, stored: Replicated) -> pa.Table:
    pairs, resamples = ([each.pair for each in own] for own in (stored.in_order, stored.resamples))
    fitted, texts = pool.corpus.with_spaces(claim.spaces), comparison.parts(pool.corpus, REAL)
    structure, rows = comparison.structure(fitted), list[Row]()
    tested = uncertainty.differences(comparison.coding(fitted).overall(stored.references[0]), pairs, fitted, structure)
    found = uncertainty.difference_intervals(pairs[REAL], resamples, texts, structure, pool.effective)
    for quantity, (first, second, low, high) in found.items():
        test = tested[quantity]._asdict() if quantity in tested else {}
        rows += _entries(quantity, fitted, estimate=first, other_estimate=second, low=low, high=high, **test)
    return _table("differences", rows, claim.columns, structure.names)
