"""One rule gives the Markov order, from stored tables alone."""

import re

import numpy as np
import pytest

import sweep
from sweep.report.page import document
from sweep.report.terminal import summary

pytestmark = pytest.mark.usefixtures("without_ray")

SMALL = {"states": 2, "restarts": 2, "methods": "baum-welch", "refine": False, "report": False}
SPARSE = list("abcdefgabgfedc" * 30)  # most contexts never occur, so BIC stops at order 1


@pytest.fixture
def shown(capsys, monkeypatch):
    """A folder's summary, during which no chain may be cross-validated."""

    def printed(folder):
        with monkeypatch.context() as patched:
            patched.setattr("models.order.prediction.predictions", lambda *_, **__: pytest.fail("cross-validated"))
            summary.show(results := sweep.load(folder), results.texts)
            document.chapters(results)
        return capsys.readouterr().out

    return printed


def test_what_order_cross_validates_is_stored_once(tmp_path, shown):
    for orders in ("0..2", "0..4", "1..3"):
        sweep.orders(SPARSE, orders, out=tmp_path)
        assert "That is the lowest order that predicts held-out symbols as well as any" in shown(tmp_path)
    assert len(list((tmp_path / "folds").glob("sequences-*"))) == 2
    assert sorted(sweep.load(tmp_path).frame("folds")["size"]) == sorted([0, 1, 2, 3, 4] * 5)


def test_a_folder_without_those_folds_keeps_its_answer(tmp_path, shown, capsys):
    """As one of release 0.2.0 is."""
    sweep.orders(SPARSE, out=tmp_path)
    before = shown(tmp_path)
    [path] = (tmp_path / "folds").glob("sequences-*")
    path.unlink()
    summary.show(sweep.load(tmp_path), ["sequences"])
    assert capsys.readouterr().out == before


def test_a_part_of_the_text_is_not_answered_by_the_folds_of_the_whole(tmp_path, shown):
    sweep.orders(SPARSE, out=tmp_path)
    sweep.orders(SPARSE, sizes=300, out=tmp_path)
    assert "held-out" not in shown(tmp_path)


def test_without_held_out_scores_a_sweep_has_the_order_that_order_gives(tmp_path, shown):
    """Too few symbols to hold any out."""
    short = list("aabacaabbc" * 19)
    sweep.orders(short, out=tmp_path)
    [order] = map(int, re.findall(r"The best Markov chain .* has order (\d)", shown(tmp_path)))
    results = sweep.run(short, out=tmp_path, **SMALL)
    assert results.frame("markov_scores").sort_values("bic")["order"].iloc[0] != order
    assert (results.verdict().kind, results.verdict().size) == ("chain", order)
    assert f"BIC ranks a Markov chain first, and the best has order {order};" in shown(tmp_path)
    assert f"Markov chain, order {order}" in shown(tmp_path)
    assert f"The chain of order {order} has" in results.report().read_text(encoding="utf-8")


def test_a_sweep_and_order_do_not_mix_their_folds(tmp_path):
    symbols = np.random.default_rng(0).choice(list("abc"), 600).tolist()
    sweep.orders(symbols, "0..8", out=tmp_path / "after")
    after, alone = (sweep.run(symbols, seed=7, out=tmp_path / name, **SMALL) for name in ("after", "alone"))
    assert after.table("held_out") == alone.table("held_out")
    sweep.orders(symbols, out=alone.folder)
    assert "order" not in set(alone.frame("folds")["kind"])
