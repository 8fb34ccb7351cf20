"""What the next command makes of a sweep that was stopped, or is still running."""

import pytest
from support import in_process, outcome

import sweep
from sweep.storage import catalog
from sweep.storage.places import Place
from sweep.storage.store import Store
from sweep.storage.uploads import Uploads

pytestmark = pytest.mark.usefixtures("without_ray")
SONGS = {"first": "0102120122100102" * 9, "second": "01022210" * 20, "third": "0012" * 30}
ASKED = {"states": 2, "restarts": 2, "seed": 7, "methods": "baum-welch", "folds": 0, "report": False}
QUICK = {"replicates": 19, "report": False}


def run(out, **options):
    return sweep.run(*SONGS.values(), name=list(SONGS), out=out, **ASKED | options)


def stopped(out, **options):
    with in_process(interrupt_after=0), pytest.raises(KeyboardInterrupt):
        run(out, **options)
    return sweep.load(out)


def test_ctrl_c_while_the_requests_are_stored_leaves_every_text_with_its_own(tmp_path, monkeypatch):
    def interrupted(_):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(Uploads, "flush", interrupted)
    with in_process() as jobs, pytest.raises(KeyboardInterrupt):
        run(tmp_path / "stopped")
    assert jobs == []
    sweep.load(tmp_path / "stopped").extend("third", report=False)
    assert run(tmp_path / "stopped").frame("requests")["seed"].tolist() == [7, 7, 7]
    assert outcome(tmp_path / "stopped") == outcome(run(tmp_path / "whole").folder)


def test_no_text_is_stored_before_its_request(tmp_path, monkeypatch):
    write, paths = Place.write, []
    monkeypatch.setattr(Place, "write", lambda *arguments: (write(*arguments), paths.append(arguments[1])))
    stopped(tmp_path)
    texts = [path for path in paths if path.startswith("texts/") and "empty" not in path]
    assert [paths.index(path.replace("texts/", "requests/")) < paths.index(path) for path in texts] == [True] * 3


def test_extend_invents_no_settings_for_a_text_that_lacks_its_request(tmp_path):
    results = stopped(tmp_path)
    results.store.remove("requests", "third")
    with pytest.raises(sweep.SweepError, match="what was asked of third; repeat the command"):
        results.extend("third")
    assert run(tmp_path).missing("third") == []


def test_extend_says_that_a_text_from_order_gets_the_defaults(tmp_path, caplog):
    sweep.orders(SONGS["first"], name="first", out=tmp_path)
    results = sweep.load(tmp_path).extend(**ASKED)
    assert "'first' has had no sweep" in caplog.text
    assert set(results.runs["states"]) == {2}


def test_a_stopped_sweep_is_extended_with_orders(tmp_path):
    run(tmp_path)
    results = stopped(tmp_path, states=3).extend("first", orders="0..3", report=False)
    assert [request.finished for request in catalog.stored_requests(results.store, "first")] == [True, True]


@pytest.mark.parametrize(
    "claim",
    [
        lambda results: results.bootstrap("first", **QUICK),
        lambda results: results.surrogates("first", "shuffle", states=2, **QUICK),
        lambda results: results.compare("first", "second", **QUICK),
    ],
    ids=["bootstrap", "surrogates", "compare"],
)
def test_a_claim_gives_advice_that_can_be_followed(claim, tmp_path):
    songs = [[list(song[at : at + 16]) for at in range(0, 112, 16)] for song in SONGS.values()]
    with in_process(interrupt_after=0), pytest.raises(KeyboardInterrupt):
        sweep.run(*songs, name=list(SONGS), out=tmp_path, **ASKED)
    with pytest.raises(sweep.SweepError, match=r"first is unfinished.*; wait for it if it is running, .* with extend$"):
        claim(sweep.load(tmp_path))
    results = sweep.load(tmp_path).extend(report=False)
    with (
        Store(tmp_path).claimed(["first"]),
        pytest.raises(sweep.SweepError, match=r"writing first .*; wait for it$"),
    ):
        claim(results)
    assert len(claim(results))


def test_bootstrap_does_not_ask_for_a_method_that_the_sweep_is_still_to_run(tmp_path):
    run(tmp_path, methods="descent")
    with pytest.raises(sweep.SweepError, match="sweep it with --methods baum-welch"):
        sweep.load(tmp_path).bootstrap("first")
    with pytest.raises(sweep.SweepError, match="finish it with extend"):
        stopped(tmp_path).bootstrap("first")
