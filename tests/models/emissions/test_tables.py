"""Models with a context or channels, against a sum over all paths."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest

import sweep

FLOAT32 = 2e-5  # a fit runs in single precision
SEQUENCES = [list("abbab"), ["b", "a", None, "a", "b", "b"], list("aabcab"), [None, "c", "a", "b"], list("cc")]
STEPS = pd.DataFrame(
    {
        "id": [1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3],
        "lamp": ["on", "off", None, "on", "off", "off", None, "on", "on", "on", "off", "on"],
        "pose": ["sit", "lie", "sit", None, "run", "sit", None, "lie", "run", None, "run", "sit"],
    }
)


def words(sequence, order):
    """For each place, the outcome of each of its tables."""
    found, before = [], ()
    for symbol in sequence:
        found.append([] if symbol is None else [(before, symbol)])
        before = () if symbol is None else (*before, symbol)[-order:]
    return found


def values(rows):
    return [
        [(name, f"{name}={row[name]}") for name in ("lamp", "pose") if pd.notna(row[name])]
        for _, row in rows.iterrows()
    ]


def tables_of(model):
    if model.channels:
        entries = list(enumerate(zip(model.channels, model.alphabet, strict=True)))
        return {(state, *entry): model.emission[state, at] for state in range(model.states) for at, entry in entries}
    return {(row.state, row.before, row.symbol): row.probability for row in model.conditional.itertuples()}


def by_every_path(model, sequences):
    """log2 P, and the expected counts of the transitions and of the tables' entries."""
    tables, total, moved, emitted = tables_of(model), 0, np.zeros_like(model.transition), Counter()
    for places in sequences:
        paths = {
            path: model.start[path[0]]
            * np.prod([model.transition[step] for step in pairwise(path)])
            * np.prod([tables[state, *entry] for state, entries in zip(path, places, strict=True) for entry in entries])
            for path in product(range(model.states), repeat=len(places))
        }
        total += np.log2(mass := sum(paths.values()))
        for path, chance in paths.items():
            np.add.at(moved, (path[:-1], path[1:]), chance / mass)
            for state, entries in zip(path, places, strict=True):
                emitted.update({(state, *entry): chance / mass for entry in entries})
    return total, moved, emitted


CASES = {
    **{
        f"context {order}": (SEQUENCES, {}, {"context": order}, [words(own, order) for own in SEQUENCES])
        for order in (1, 2)
    },
    "channels": (STEPS, {"channel": "lamp..pose", "by": "id"}, {}, [values(rows) for _, rows in STEPS.groupby("id")]),
}


@pytest.mark.parametrize("structure", [None, "clusters", "left-right"])
@pytest.mark.parametrize("case", CASES)
def test_scores_and_expected_counts_are_those_of_a_sum_over_all_paths(case, structure, monkeypatch):
    monkeypatch.setattr("sweep.commands.suiting.SYMBOLS_PER_CONTEXT", 1)
    data, reading, options, sequences = CASES[case]
    text, options = sweep.read(data, **reading), options | {"plain": True, "iterations": 1, "structure": structure}
    model = sweep.fit(text, 2, restarts=1, refine=False, **options)
    total, moved, emitted = by_every_path(model, sequences)
    assert sweep.score(model, text).log_prob == pytest.approx(total / text.corpus.observed, abs=1e-9)
    assert model.log_prob == pytest.approx(total / text.corpus.observed, abs=FLOAT32)

    updated = sweep.fit(text, init=model, **options)
    assert updated.transition == pytest.approx(moved / moved.sum(axis=1, keepdims=True), abs=FLOAT32)
    totals = Counter()
    for (state, table, _), count in emitted.items():
        totals[state, table] += count
    expected = {key: count / totals[key[:2]] for key, count in emitted.items() if totals[key[:2]] > 1e-6}
    assert {key: tables_of(updated)[key] for key in expected} == pytest.approx(expected, abs=FLOAT32)


def test_one_state_with_a_context_is_the_chain():
    text = "".join(np.random.default_rng(0).choice(list("abc"), 500, p=[0.6, 0.3, 0.1]))
    triples, pairs = (Counter(text[at : at + length] for at in range(len(text) - 2)) for length in (3, 2))
    table = sweep.fit(text, 1, context=2, plain=True, format="chars").conditional
    found = {"".join([*row.before, row.symbol]): row.probability for row in table.itertuples() if len(row.before) == 2}
    assert found == pytest.approx({word: count / pairs[word[:2]] for word, count in triples.items()}, abs=FLOAT32)


def test_one_channel_is_the_plain_model():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"x": np.where(np.arange(900) // 30 % 2, rng.choice(list("aab"), 900), rng.choice(list("bcc"), 900))}
    )
    plain, single = sweep.fit(frame, 2, column="x"), sweep.fit(frame, 2, channel="x")
    assert single.alphabet == ("x=a", "x=b", "x=c")
    assert (single.log_prob, single.bic) == pytest.approx((plain.log_prob, plain.bic), rel=FLOAT32)
    assert single.emission == pytest.approx(plain.emission, abs=2e-3)


def test_many_channels_do_not_underflow():
    rng = np.random.default_rng(2)
    truth = np.arange(400) // 50 % 2
    frame = pd.DataFrame(rng.integers(5, size=(400, 80)) + 3 * truth[:, None]).add_prefix("c")
    model = sweep.fit(frame, 2, channel="c0..c79", restarts=4)
    assert model.log_prob == pytest.approx(sweep.score(model, frame).log_prob, rel=FLOAT32)
    assert model.log_prob < -150
    assert abs(np.corrcoef(sweep.decode(model, frame)["state"], truth)[0, 1]) == pytest.approx(1)


def test_a_model_with_a_context_sums_to_one_over_texts_that_it_has_not_seen():
    model = sweep.fit("aabbaabbcabaabbaabbc" * 3, 2, context=2, format="chars", restarts=2)
    every = ["".join(word) for word in product("abc", repeat=5)]
    assert np.exp2(5 * sweep.score(model, every, each=True)["log_prob"]).sum() == pytest.approx(1)


def test_a_sample_has_the_chances_that_the_model_gives():
    model = sweep.fit("aabbaabbcabaabbaabbc" * 3, 2, context=2, format="chars", restarts=2)
    every, count = ["".join(word) for word in product("abc", repeat=4)], 40_000
    chances = np.exp2(4 * sweep.score(model, every, each=True)["log_prob"].to_numpy())
    drawn = Counter(map("".join, sweep.sample(model, 4, count)))
    deviations = (np.array([drawn[word] for word in every]) - count * chances) / np.sqrt(count * chances + 1)
    assert np.abs(deviations).max() < 4.5
