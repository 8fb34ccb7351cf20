"""--context, --channel and --structure clusters, from a sweep to the use of its model."""

import math
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from support import hmmsweep, in_process, outcome

import sweep
from benchmarks import simulating
from sweep import SweepError

QUICK = {"restarts": 6, "report": False}
pytestmark = pytest.mark.usefixtures("without_ray")


def nats(model, text):
    return model.log_prob * text.corpus.observed * math.log(2)


@pytest.fixture(scope="module")
def regimes():
    return sweep.read(simulating.as_lists(simulating.regimes(np.random.default_rng(1001))))


@pytest.fixture(scope="module")
def steps():
    rng = np.random.default_rng(0)
    awake = simulating.sample(simulating.hmm(simulating.TRANSITION, np.eye(2)), 40, 30, rng).ravel()
    frame = pd.DataFrame({"id": np.arange(1200) // 40, "awake": awake})
    frame["lamp"] = np.where(rng.random(1200) < 0.85, awake, 1 - awake).astype(str)
    frame["pose"] = np.where(
        awake,
        rng.choice(["sit", "run", "lie"], 1200, p=[0.5, 0.4, 0.1]),
        rng.choice(["sit", "lie"], 1200, p=[0.2, 0.8]),
    )
    frame.loc[rng.random(1200) < 0.1, "pose"] = None
    return frame


@pytest.fixture(scope="module")
def with_channels(steps, tmp_path_factory):
    out = tmp_path_factory.mktemp("channels")
    return sweep.run(steps, channel=["lamp", "pose"], by="id", states="1..3", out=out, restarts=6)


@pytest.fixture(scope="module")
def with_contexts(regimes, tmp_path_factory):
    return sweep.run(regimes, states="1..3", context="0..2", out=tmp_path_factory.mktemp("contexts"), restarts=6)


def test_the_default_sweep_finds_regimes_in_its_folds_and_gives_the_command_that_fits_them(regimes, tmp_path):
    results = sweep.run(regimes, states="2..3", out=tmp_path, **QUICK)
    found = results.verdict()
    assert (found.kind, found.size, found.states) == ("regimes", 2, 3)
    assert set(results.runs["context"]) == {0}
    assert (results.held_out["kind"] == "regimes").sum() == 1
    assert found.next == ["--states 2", f"--context {found.context}"]
    after = results.extend(states=2, context=found.context, report=False).verdict()
    assert (after.kind, after.states, after.context, after.next) == ("regimes", 2, found.context, [])
    assert (results.held_out["kind"] == "regimes").sum() == 1
    assert results.best().context == found.context


def test_one_row_is_recommended_over_all_contexts_and_pair_fits_run_only_without_one(with_contexts):
    selection, runs = with_contexts.selection, with_contexts.runs
    assert len(selection) == 9
    [[states, context]] = selection.loc[selection["recommended"], ["states", "context"]].to_numpy()
    assert (states, context > 0) == (2, True)
    assert set(runs.loc[runs["method"] == "ga", "context"]) == {0}
    assert [with_contexts.best(3, context=own).context for own in (0, 1, 2)] == [0, 1, 2]
    assert with_contexts.best(context=0).states == 3
    with pytest.raises(SweepError, match="no such model with --context 3; it has 0, 1, 2"):
        with_contexts.best(context=3)


def test_contexts_that_are_added_later_or_after_a_stop_give_the_same_tables(regimes, with_contexts, tmp_path):
    results = sweep.run(regimes, states="1..3", context=1, out=tmp_path, **QUICK)
    with in_process(interrupt_after=9), pytest.raises(KeyboardInterrupt):
        results.extend(context="0..2", report=False)
    results.extend(report=False)
    assert outcome(tmp_path) == outcome(with_contexts.folder)


@pytest.mark.parametrize("family", ["with_contexts", "with_channels"])
def test_an_exported_model_scores_its_text_as_its_run_did(family, request, regimes, steps, tmp_path):
    model, text = request.getfixturevalue(family).best(), regimes if family == "with_contexts" else steps
    loaded = sweep.Model.load(model.save(tmp_path / "model.json"))
    assert sweep.score(loaded, text).log_prob == pytest.approx(model.log_prob, abs=1e-5)
    assert sweep.fit(text, init=loaded).log_prob == pytest.approx(model.log_prob, abs=1e-4)
    assert loaded.emission.sum(axis=1) == pytest.approx(len(set(loaded.channels or [None])))


@pytest.mark.parametrize("family", ["with_contexts", "with_channels"])
def test_the_claims_take_the_model_as_it_is(family, request):
    results = request.getfixturevalue(family)
    model, intervals = results.best(), results.bootstrap(replicates=39, report=False)
    assert set(intervals["context"]) == {model.context}
    emissions = intervals[intervals["quantity"] == "emission"]
    assert emissions["estimate"].tolist() == pytest.approx(model.emission.ravel(), abs=1e-6)
    assert emissions["target"].tolist() == list(model.alphabet) * 2
    assert (emissions["high"] - emissions["low"]).between(1e-4, 0.25).all()
    tests = results.surrogates(against="shuffle,fewer", replicates=19)
    assert tests["p_value"].tolist() == [0.05, 0.05]


@pytest.mark.parametrize("options", [{"column": "pose", "context": 1}, {"channel": ["lamp", "pose"]}], ids=list)
def test_compare_tells_only_texts_that_differ(steps, options, tmp_path):
    changed = steps.assign(pose=steps["pose"].sample(frac=1, random_state=0).to_numpy())
    texts = steps[:600], steps[600:], changed[600:]
    results = sweep.run(*texts, name=["a", "b", "c"], by="id", states=2, out=tmp_path, **options, **QUICK)
    alike, unlike = (results.compare("a", other, replicates=39, report=False)["p_value"][0] for other in "bc")
    assert unlike == 0.025 < 0.05 < alike


def test_the_summary_and_the_page_say_what_was_found(with_contexts, with_channels):
    shown = hmmsweep("show", with_contexts.folder).stdout
    assert "A model of 2 regimes (each a Markov chain of order" in shown
    assert re.search(r"\b[a-f]{2,3} ×\d", shown)
    assert "The likeliest path has" in shown
    assert re.search(
        r"^pose +(lie|sit) \(\d+%\) +(lie|sit) \(\d+%\)", hmmsweep("show", with_channels.folder).stdout, re.M
    )
    page = with_contexts.current_report().read_text()
    assert all(f"hidden model at context {context}" in page for context in (1, 2))
    assert "pose=lie" in with_channels.current_report().read_text()


def test_a_channel_may_be_absent_from_a_text_that_is_scored(steps, with_channels):
    model = with_channels.best()
    with pytest.warns(UserWarning, match="lacks the model's channel pose"):
        absent = sweep.score(model, steps.drop(columns="pose"))
    assert absent == sweep.score(model, steps.assign(pose=None))
    assert sweep.score(model, steps.assign(lamp=None)).symbols == steps["pose"].notna().sum()
    with pytest.raises(SweepError, match="the model has no 'pose=fly'"):
        sweep.score(model, steps.assign(pose="fly"))
    assert sweep.score(model, steps.assign(pose="fly"), unknown="skip").log_prob == pytest.approx(absent.log_prob)


def test_a_sample_of_channels_is_a_table_that_reads_back(with_channels, tmp_path):
    model = with_channels.best()
    (tmp_path / "drawn.tsv").write_text(hmmsweep("sample", model.save(tmp_path / "m.json"), "--count", 50).stdout)
    assert list(sweep.sample(model, 3, 2)) == ["id", "lamp", "pose"]
    refit = sweep.fit(tmp_path / "drawn.tsv", init=model)
    assert refit.emission == pytest.approx(model.emission, abs=0.05)


def test_kinds_are_not_compared_where_few_steps_have_every_channel(steps, tmp_path):
    known = steps.assign(awake=steps["awake"].where(np.arange(1200) % 9 == 0))
    structure = {"alphabet": ["awake=0", "awake=1"], "emission": [[1, 0], [0, 1]]}
    results = sweep.run(known, channel="awake..pose", by="id", structure=structure, out=tmp_path, restarts=4)
    assert set(results.held_out["kind"]) == {"hidden"}
    assert "too few have every channel" in results.verdict().sentences[0]
    assert results.best().emission[:, :2].tolist() == [[1, 0], [0, 1]]
    assert (sweep.decode(results.best(), known)["state"] == steps["awake"]).mean() > 0.9
    assert not results.missing(results.texts[0])


def test_clusters_hold_whole_sequences_and_decode_gives_each_one(tmp_path):
    data = simulating.as_lists(simulating.clusters(np.random.default_rng(1000), 3))
    results = sweep.run(data, structure="clusters", context=1, states="1..5", out=tmp_path, restarts=6)
    model = results.best()
    assert (model.states, model.transition.tolist()) == (3, np.eye(3).tolist())
    each = sweep.decode(model, data, each=True)
    assert list(each) == ["sequence", "symbols", "state", "p0", "p1", "p2"]
    assert each["symbols"].tolist() == list(map(len, data))
    assert len(set(zip(each["state"], np.arange(len(data)) % 3, strict=True))) == 3
    assert each[["p0", "p1", "p2"]].mean().tolist() == pytest.approx(model.start, abs=1e-3)
    assert "The sequences that are mostly in each state" in hmmsweep("show", tmp_path).stdout


def test_the_advice_that_names_channel_gives_the_right_reading(steps, tmp_path):
    steps.to_csv(path := tmp_path / "steps.csv", index=False)
    error = hmmsweep("inspect", path, "--column", "lamp,pose", "--by", "id", check=False).stderr
    advice = shlex.split(re.search(r"in place of --column, give (--channel \w+ --channel \w+)", error)[1])
    assert "1,200 steps in 2 channels" in hmmsweep("inspect", path, "--by", "id", *advice).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "lamp", "context": 16}, "--context 16 is too large .* occur only once; give at most"),
        ({"column": "pose", "context": 17}, "--context must be from 0 to 16"),
        ({"column": "lamp", "context": 1, "methods": "ga"}, "ga runs only at --context 0"),
        ({"column": "lamp", "context": 1, "language": "to be or not to be"}, "--language makes each state a letter"),
        ({"column": "lamp", "by": "", "structure": "clusters"}, "sorts sequences, and sequences is only one"),
        ({"channel": "lamp..pose", "context": 1}, "has channels, which do not go with --context"),
        ({"channel": "lamp..pose", "spaces": "drop"}, "do not go with --spaces drop"),
        ({"channel": "lamp..pose", "methods": "ga,baum-welch"}, "has channels, and ga fits pairs"),
        ({"channel": "lamp", "column": "pose"}, "which --column has no part in"),
        (
            {"channel": "lamp..pose", "structure": {"alphabet": ["lamp=0", "lamp=1"], "emission": [[1, 1]]}},
            "for lamp sums to 2",
        ),
        ({"channel": "lamp..pose", "structure": {"alphabet": ["lamp=0"], "emission": [[1]]}}, "has 'lamp=1', which"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(steps, options, message, tmp_path):
    with pytest.raises(SweepError, match=message):
        sweep.run(steps, **{"by": "id"} | options, out=tmp_path / "results")
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    "damage", [{"context": 3}, {"conditional": None}, {"alphabet": list("ab"), "emission": [[1, 0]] * 2}]
)
def test_a_model_whose_tables_do_not_fit_is_refused(with_contexts, damage):
    with pytest.raises(SweepError, match="do not agree"):
        sweep.Model.from_dict(with_contexts.best().as_dict() | damage)


@pytest.mark.parametrize(
    ("name", "reading", "options", "known"),
    [
        ("pewee.txt", {"format": "chars"}, {"context": 1, "plain": True}, {2: -640.64}),
        ("pewee.txt", {"format": "chars"}, {"context": 2, "plain": True}, {2: -305.68, 3: -291.80}),
        ("lambda_virus.fa", {}, {"context": 2, "plain": True}, {1: -65998.69, 2: -65294.39, 3: -65119.00}),
        (
            "psid.csv.gz",
            {"channel": ["Y1Fertility", "Y2Employment"], "by": "id"},
            {},
            {1: -8789.13, 2: -6903.65, 3: -6835.33},
        ),
        ("biofam3c.csv.gz", {"channel": "married..left", "by": "id"}, {}, {5: -14173.01}),
    ],
)
def test_known_optima_are_reached(corpora, name, reading, options, known):
    text = sweep.read(corpora / name, **reading)
    for states, wanted in known.items():
        assert nats(sweep.fit(text, states, **options), text) > wanted - 0.1


@pytest.mark.parametrize("options", [{"context": 1, "structure": "clusters"}, {"context": 2}], ids=str)
def test_curriers_languages_are_found_without_labels(corpora, options):
    reading = {"by": "page", "loci": "P"}
    text = sweep.read(corpora / "ZL3b-n.txt", rare=20, **reading)
    states = sweep.decode(sweep.fit(text, 2, **options), text, each=True).set_index("sequence")["state"]
    first, second = (
        states[sweep.read(corpora / "ZL3b-n.txt", where=f"L={own}", **reading).sequence_names] for own in "AB"
    )
    agreeing = (first == 0).sum() + (second == 1).sum()
    assert max(agreeing, len(first) + len(second) - agreeing) >= 192
