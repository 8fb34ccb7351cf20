import math

import numpy as np
import pytest
from support import corpus_of

from models.corpus import Corpus
from models.errors import SweepError
from sweep import limits
from sweep.report.order import OrderFindings
from sweep.report.terminal.order import show
from sweep.tables import order_tables
from sweep.tables.schema import SCHEMAS

ROUNDING = 1e-12


def rows(corpus, orders=None, sizes=None):
    return {name: table.to_pylist() for name, table in order_tables.tables("t", corpus, orders, sizes).items()}


def sizes_of(found):
    return sorted({(row["sequences"], row["symbols"]) for row in found["orders"]})


def findings(corpus, orders=None):
    return OrderFindings(order_tables.tables("t", corpus, orders, None), corpus)


def sentences(found):
    return [*found.answer(), *found.details()]


def said(corpus, orders=None):
    return "\n".join(sentences(findings(corpus, orders)))


@pytest.mark.parametrize("orders", [None, (8,), (0, 1, 20), (limits.ORDER,)])
@pytest.mark.parametrize(
    "sequences",
    [
        ["a"],
        ["aaaa"],
        ["a", "b"],
        ["the cat sat"],
        ["a", "abb", "cabababab" * 9],
        ["?a?"],
        ["??", "a?b?a", "?"],
        ["a??" * 9],
    ],
)
def test_any_small_input_gives_whole_tables_and_a_report(sequences, orders, capsys):
    corpus = corpus_of(*sequences)
    tables = order_tables.tables("name", corpus, orders, None)
    assert tables == order_tables.tables("name", corpus, orders, None)
    for name, table in tables.items():
        assert table.schema.equals(SCHEMAS[name], check_metadata=True)
        for row in table.to_pylist():
            assert (row["text"], row["spaces"]) == ("name", "symbol")
            assert all(math.isfinite(value) for value in row.values() if isinstance(value, float))
    scores = tables["orders"].to_pylist()
    assert all((row["value"] is None) == (row["scored"] == 0) for row in scores)
    selected = [(row["criterion"], row["symbols"]) for row in scores if row["selected"]]
    assert sorted(selected) == sorted({(row["criterion"], row["symbols"]) for row in scores})
    show(found := OrderFindings(tables, corpus))
    assert "context tree" in capsys.readouterr().out
    assert len(sentences(found)) <= 8


def test_an_order_too_high_to_score_does_not_spoil_the_others():
    found = rows(corpus_of("the cat sat"), (1, 8, 20))
    assert [row["scored"] for row in found["orders"] if row["criterion"] == "bic"] == [3, 3, 0]
    assert [row["scored"] for row in found["orders"] if row["criterion"] == "markov"] == [10, 3, 0]


def test_the_default_top_order_keeps_half_of_the_symbols():
    assert order_tables.usable_orders(corpus_of("ab" * 6), None) == tuple(range(7))
    assert order_tables.usable_orders(corpus_of("the cat sat"), None) == tuple(range(6))
    assert order_tables.usable_orders(corpus_of("the cat sat").with_spaces("break"), None) == (0, 1)
    assert order_tables.usable_orders(corpus_of("ab"), (8, 2, 8)) == (2, 8)


@pytest.mark.parametrize(
    ("orders", "sizes"), [((-1,), None), ((limits.ORDER + 1,), None), ((), None), (None, (0, 5)), (None, ())]
)
def test_refusals_name_the_option(orders, sizes):
    with pytest.raises(SweepError, match="--orders" if sizes is None else "--sizes"):
        rows(corpus_of("abab"), orders, sizes)


def test_sizes_count_sequences_or_the_symbols_of_one():
    assert sizes_of(rows(corpus_of("ab" * 200))) == [(1, 10), (1, 30), (1, 100), (1, 400)]
    assert sizes_of(rows(corpus_of(*["abba"] * 50))) == [(3, 12), (10, 40), (30, 120), (50, 200)]
    assert sizes_of(rows(corpus_of("abab", "ba", "a"), sizes=(99, 2, 3))) == [(2, 6), (3, 7)]


def test_sizes_count_observed_symbols_and_the_texts_own_sequences():
    assert sizes_of(rows(corpus_of("ab?" * 200))) == [(1, 10), (1, 30), (1, 100), (1, 400)]
    assert sizes_of(rows(corpus_of("??", "ab?ab", "b?a", "a", "?"), sizes=(1, 2, 3, 9))) == [(2, 4), (3, 6), (5, 7)]
    with pytest.raises(SweepError, match="no observed symbol"):
        rows(corpus_of("??", "ab"), sizes=(1,))


@pytest.mark.parametrize("count", [1, 12])
def test_the_criteria_and_the_tree_take_the_observed_stretches_as_sequences(count):
    rng = np.random.default_rng(count)
    sequences = ["".join(rng.choice(["aab", "ab", "c", "?", "??"], 600 // count)) for _ in range(count)]
    corpus = corpus_of(*sequences)
    found, twin = (
        rows(corpus, sizes=(10**6,)),
        rows(corpus_of(*" ".join(sequences).replace("?", " ").split()), sizes=(10**6,)),
    )
    assert found["orders"] == [row | {"sequences": count} for row in twin["orders"]]
    for table in ("chains", "grammars", "trees", "tree_transitions"):
        assert found[table] == twin[table]
    tables = order_tables.tables("t", corpus, None, None)
    assert order_tables.suffice(tables["orders"], corpus, None)
    assert not order_tables.suffice(order_tables.tables("t", corpus, None, (5,))["orders"], corpus, None)
    assert order_tables.again("t", corpus, tables["orders"]) == tables


def test_a_symbol_that_the_text_lacks_costs_no_parameter_and_is_not_forbidden():
    corpus = corpus_of("aac?c" * 50)
    wider = Corpus(("a", "b", "c"), np.array([0, 2, 3], np.int32)[corpus.codes], corpus.bounds)
    assert rows(wider) == rows(corpus)


def test_the_order_of_a_text_that_is_mostly_gaps_is_found_through_them():
    rng = np.random.default_rng(0)
    text = np.where(rng.random(3000) < 0.7, "?", np.array(["a", "b"])[np.cumsum(rng.random(3000) < 0.1) % 2])
    assert {row["order"] for row in rows(corpus_of(text))["orders"]} == {0}
    assert "has order 1" in said(corpus_of(text))
    assert [row["order"] for row in rows(corpus_of(text), (1, 2))["markov_scores"]] == [1, 2]


def test_what_is_inferred_comes_from_the_largest_size():
    found = rows(corpus_of("aab" * 100 + "cccc"), (1,), (30, 300))
    chain = [(*row["context"], row["symbol"], row["count"], row["probability"]) for row in found["chains"]]
    assert chain == [("a", "a", 100, 0.5), ("a", "b", 100, 0.5), ("b", "a", 99, 1)]
    assert found["chains"][0]["selected_by"] == ["markov", "bic", "aic", "evidence"]
    assert found["grammars"][0]["forbidden"] == [["c"], ["b", "b"]]
    assert found["trees"][0]["scored"] == sum(row["count"] for row in found["tree_transitions"]) == 290


def test_markov_scores_are_on_the_scale_of_hidden_models():
    first, second = rows(corpus_of("ab" * 10), (0, 1))["markov_scores"]
    assert (first["log_prob"], second["log_prob"]) == pytest.approx((-1, -1 / 20), rel=ROUNDING)
    assert second["parameters"] == 2
    expected = (2 * math.log(2) + 2 * math.log(20), 2 * math.log(2) + 4)
    assert (second["bic"], second["aic"]) == pytest.approx(expected, rel=ROUNDING)


def test_a_huge_alphabet_is_stored_in_part_and_nothing_overflows():
    size, rng = 50_000, np.random.default_rng(0)
    codes = np.concatenate([rng.permutation(size) for _ in range(3)]).astype(np.int32)
    corpus = Corpus(tuple(map(str, range(size))), codes, np.array([0, len(codes)]))
    tables = order_tables.tables("t", corpus, (1, limits.ORDER), (len(codes),))
    assert np.isfinite(tables["orders"]["value"]).all()
    assert np.isfinite(tables["markov_scores"]["bic"]).all()
    pairs = len(corpus.pairs.left)
    chain, grammar = tables["chains"].slice(0, 1).to_pylist()[0], tables["grammars"].to_pylist()[0]
    assert (chain["order"], chain["cut"], chain["transitions"]) == (1, True, pairs)
    assert tables["chains"]["order"].to_pylist().count(1) == order_tables.LISTED_TRANSITIONS
    assert (grammar["cut"], grammar["forbidden_count"]) == (True, size**2 - pairs)
    assert len(grammar["forbidden"]) == order_tables.LISTED_WORDS


def test_the_report_says_when_all_agree():
    text = said(corpus_of("aab" * 200))
    assert "for these 600 symbols has order 2: it predicts each symbol from the 2 symbols before it" in text
    assert "the choice of all five criteria" in text
    assert "3 patterns that it has not seen, and chance does not explain that: aaa, bab, bb." in text


def test_the_report_trusts_evidence_where_most_contexts_never_occur():
    text = said(corpus_of("abcdefgabgfedc" * 30))
    assert "That is the choice of the Bayesian evidence" in text
    assert "BIC charges for every possible context" in text


@pytest.mark.parametrize(("faces", "lowest"), [("123456", 0), ("abcdefghijklmnopqrst", 0), ("123456", 1)])
def test_the_evidence_for_an_order_that_only_guesses_is_not_trusted(faces, lowest):
    rolls = "".join(np.random.default_rng(0).choice(list(faces), 2000))
    text = said(corpus_of(rolls), tuple(range(lowest, 7)))
    assert f"symbols has order {lowest}:" in text
    assert "the Bayesian evidence chooses order" in text


def test_the_report_warns_of_a_pick_at_the_top():
    assert "Order 1 is the highest scored" in said(corpus_of("aab" * 200), (0, 1))


def test_symbols_cannot_act_on_the_terminal(capsys):
    show(findings(corpus_of(["\x1b[2J", "[bold]", " "] * 99)))
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert "\\x1b[2J → [bold]" in printed
