"""The one explicit schema of each Parquet table. docs/tables.md says what the columns mean."""

from dataclasses import fields
from typing import Any

import pyarrow as pa

from sweep.settings import Settings
from sweep.version import FORMAT_VERSION

type Row = dict[str, Any]  # of any table, by its columns

VERSION_KEY = b"hmmsweep_format"

STRING, INTEGER, FLOAT, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
STRINGS, INTEGERS, VECTOR = pa.list_(STRING), pa.list_(INTEGER), pa.list_(FLOAT)
MATRIX = pa.list_(VECTOR)


def _schema(**columns: pa.DataType) -> pa.Schema:
    return pa.schema({"text": STRING, **columns}, metadata={VERSION_KEY: str(FORMAT_VERSION)})


def _setting_columns() -> dict[str, pa.DataType]:
    kinds: dict[Any, pa.DataType] = {
        bool: FLAG,
        int: INTEGER,
        float: FLOAT,
        str: STRING,
        tuple[int, ...]: INTEGERS,
        tuple[str, ...]: STRINGS,
    }
    kinds |= {kind | None: column for kind, column in kinds.items()}
    return {each.name: kinds[each.type] for each in fields(Settings)}


_TRANSITION = {
    "order": INTEGER,
    "context": STRINGS,
    "symbol": STRING,
    "count": INTEGER,
    "probability": FLOAT,
    "transitions": INTEGER,
    "cut": FLAG,
}

_ENTRY = {"quantity": STRING, "state": INTEGER, "target": STRING, "estimate": FLOAT}

SCHEMAS = {
    "texts": _schema(
        reading=STRING,
        encoding=STRING,
        digest=STRING,
        summary=STRING,
        symbols=INTEGER,
        circular=FLAG,
        alphabet=STRINGS,
        codes=pa.list_(pa.int32()),
        bounds=INTEGERS,
        channels=STRINGS,
        sequence_names=STRINGS,
        subject_names=STRINGS,
        h1=FLOAT,
        h2=FLOAT,
        h3=FLOAT,
    ),
    "requests": _schema(**_setting_columns(), finished=FLAG),
    "runs": _schema(
        run_id=STRING,
        spaces=STRING,
        method=STRING,
        states=INTEGER,
        restart=INTEGER,
        seed=INTEGER,
        origin=STRING,
        parent=STRING,
        move=STRING,
        search=STRING,
        log_prob=FLOAT,
        pair_score=FLOAT,
        pair_score_r=FLOAT,
        parameters=INTEGER,
        bic=FLOAT,
        aic=FLOAT,
        iterations=INTEGER,
        status=STRING,
        history=VECTOR,
        seconds=FLOAT,
        node=STRING,
        version=STRING,
        alphabet=STRINGS,
        start=VECTOR,
        transition=MATRIX,
        emission=MATRIX,
        shares=VECTOR,
        leaving=VECTOR,
        names=STRINGS,
        context=INTEGER,
        penalty=FLOAT,
        channels=STRINGS,
        entries=pa.list_(pa.list_(pa.float32())),
    ),
    "migrations": _schema(
        spaces=STRING, states=INTEGER, epoch=INTEGER, source=INTEGER, target=INTEGER, pair_score=FLOAT, accepted=FLAG
    ),
    "optima": _schema(
        spaces=STRING,
        method=STRING,
        states=INTEGER,
        rank=INTEGER,
        run_id=STRING,
        run_ids=STRINGS,
        log_prob=FLOAT,
        pair_score=FLOAT,
        pair_score_r=FLOAT,
        gap=FLOAT,
        hits=INTEGER,
        unseen=FLOAT,
        groups=pa.list_(STRINGS),
        context=INTEGER,
    ),
    "selection": _schema(
        spaces=STRING,
        states=INTEGER,
        method=STRING,
        run_id=STRING,
        log_prob=FLOAT,
        parameters=INTEGER,
        bic=FLOAT,
        aic=FLOAT,
        optima=INTEGER,
        hits=INTEGER,
        unseen=FLOAT,
        selected=FLAG,
        held_out=FLOAT,
        recommended=FLAG,
        restarts=INTEGER,
        context=INTEGER,
    ),
    "folds": _schema(
        spaces=STRING,
        kind=STRING,
        size=INTEGER,
        method=STRING,
        folds=INTEGER,
        fold=INTEGER,
        symbols=INTEGERS,
        log_probs=VECTOR,
        seconds=FLOAT,
        version=STRING,
        context=INTEGER,
        stay=FLOAT,
        dealing=INTEGER,
    ),
    "held_out": _schema(
        spaces=STRING,
        kind=STRING,
        size=INTEGER,
        log_prob=FLOAT,
        error=FLOAT,
        selected=FLAG,
        tied=FLAG,
        best=FLAG,
        context=INTEGER,
        stay=FLOAT,
    ),
    "orders": _schema(
        spaces=STRING,
        criterion=STRING,
        order=INTEGER,
        sequences=INTEGER,
        symbols=INTEGER,
        scored=INTEGER,
        value=FLOAT,
        growth=FLOAT,
        selected=FLAG,
    ),
    "chains": _schema(spaces=STRING, selected_by=STRINGS, **_TRANSITION),
    "grammars": _schema(
        spaces=STRING,
        depth=INTEGER,
        growth=FLOAT,
        forbidden=pa.list_(STRINGS),
        forbidden_count=INTEGER,
        cut=FLAG,
        expected=VECTOR,
        unexplained=pa.list_(STRINGS),
    ),
    "trees": _schema(
        spaces=STRING,
        max_depth=INTEGER,
        scored=INTEGER,
        depth=INTEGER,
        leaves=INTEGER,
        posterior=FLOAT,
        log_weighted=FLOAT,
        log_maximal=FLOAT,
        contexts=pa.list_(STRINGS),
        cut=FLAG,
    ),
    "tree_transitions": _schema(spaces=STRING, **_TRANSITION),
    "markov_scores": _schema(spaces=STRING, order=INTEGER, log_prob=FLOAT, parameters=FLOAT, bic=FLOAT, aic=FLOAT),
    "languages": _schema(
        letters=STRINGS, order=INTEGER, words=pa.list_(pa.uint8()), counts=pa.list_(pa.int32()), gain=FLOAT
    ),
    "keys": _schema(
        spaces=STRING,
        run_id=STRING,
        symbols=STRINGS,
        letters=STRINGS,
        solved=FLAG,
        obstacle=STRING,
        gain=FLOAT,
        shuffled_gain=FLOAT,
        language_gain=FLOAT,
        language_symbols=INTEGER,
    ),
    "replicates": _schema(
        other=STRING,
        spaces=STRING,
        states=INTEGER,
        context=INTEGER,
        against=STRING,
        seed=INTEGER,
        run_id=STRING,
        claim=STRING,
        replicate=INTEGER,
        role=STRING,
        statistic=FLOAT,
        start=VECTOR,
        transition=MATRIX,
        emission=MATRIX,
        shares=VECTOR,
        leaving=VECTOR,
    ),
    "intervals": _schema(
        spaces=STRING,
        states=INTEGER,
        context=INTEGER,
        **_ENTRY,
        low=FLOAT,
        high=FLOAT,
        replicates=INTEGER,
        name=STRING,
        resampled=INTEGER,
        unit=STRING,
        alone=FLAG,
        run_id=STRING,
        seed=INTEGER,
        claim=STRING,
    ),
    "tests": _schema(
        other=STRING,
        spaces=STRING,
        states=INTEGER,
        context=INTEGER,
        against=STRING,
        order=INTEGER,
        statistic=FLOAT,
        p_value=FLOAT,
        null_values=VECTOR,
        replicates=INTEGER,
        same_groups=FLOAT,
        no_repeats=FLAG,
        units=INTEGERS,
        unit=STRING,
        blocks=FLAG,
        pairs=INTEGER,
        alone=FLAG,
        exhaustive=FLAG,
        log_probs=MATRIX,
        seed=INTEGER,
        claim=STRING,
    ),
    "differences": _schema(
        other=STRING,
        spaces=STRING,
        states=INTEGER,
        context=INTEGER,
        **_ENTRY,
        other_estimate=FLOAT,
        low=FLOAT,
        high=FLOAT,
        distance=FLOAT,
        p_value=FLOAT,
        name=STRING,
        claim=STRING,
    ),
}
# What tells the rows of a text apart, in the tables that grow by a file for each job
ROW_KEYS = {
    "runs": ("run_id",),
    "migrations": ("spaces", "states", "epoch", "source"),
    "folds": ("spaces", "kind", "size", "method", "context", "folds", "dealing", "fold"),
    "replicates": ("claim", "replicate", "role"),
}
ORDER_TABLES = ("orders", "chains", "grammars", "trees", "tree_transitions", "markov_scores")
