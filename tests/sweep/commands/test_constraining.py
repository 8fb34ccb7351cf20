"""--structure and --language, from the user's file to the stored runs."""

import json
import re

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from support import hmmsweep, model_of

import sweep
from sweep.readers.source import SAMPLE

pytestmark = pytest.mark.usefixtures("without_ray")

STAGES = model_of(
    "abcd",
    [1, 0, 0],
    [[0.9, 0.1, 0], [0, 0.92, 0.08], [0, 0, 1]],
    [[0.7, 0.1, 0.1, 0.1], [0.1, 0.7, 0.1, 0.1], [0.1, 0.1, 0.2, 0.6]],
)
KNOWN = {
    "names": ["early", "middle", "late"],
    "alphabet": ["d", "c", "b", "a", "never"],
    "start": [0.9, None, None],
    "transition": [[None, None, 0], [0.01, None, None], None],
    "emission": [[0.1, None, None, None, 0.03], None, [None, 1 / 7, None, None, 0]],
}
QUICK = {"restarts": 8, "report": False}


@pytest.fixture(scope="module")
def patients():
    return sweep.sample(STAGES, length=40, count=150, seed=1)


@pytest.fixture(scope="module")
def stages(patients, without_ray, tmp_path_factory):
    return sweep.run(
        patients, structure="left-right", states="2..6", out=tmp_path_factory.mktemp("stages"), report=False
    )


@pytest.fixture(scope="module")
def known(patients, without_ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    (folder / "known.json").write_text(json.dumps(KNOWN))
    return sweep.run(patients, structure=folder / "known.json", out=folder / "results", **QUICK)


@pytest.fixture(scope="module")
def plain():
    corpus = sweep.read().corpus
    return "".join(corpus.alphabet[code] for code in corpus.codes[2000:3500]).strip()


def reversed_alphabet(text):
    return text.translate(str.maketrans("abcdefghijklmnopqrstuvwxyz", "ZYXWVUTSRQPONMLKJIHGFEDCBA"))


def test_left_right_finds_the_stages(stages):
    best = stages.best()
    assert (best.states, best.parameters) == (3, 11)
    assert stages.selection.query("selected")["states"].item() == 3
    np.testing.assert_allclose(best.transition, STAGES["transition"], atol=0.03)
    np.testing.assert_allclose(best.emission, STAGES["emission"], atol=0.04)


def test_left_right_holds_in_every_run(stages):
    runs = stages.runs
    assert set(runs["method"]) == {"baum-welch"}
    assert {"random", "refined"} == set(runs["origin"])
    for states, start, transition in zip(runs["states"], runs["start"], runs["transition"], strict=True):
        assert start.tolist() == [1] + [0] * (states - 1)
        assert not (np.stack(transition) * (1 - np.eye(states) - np.eye(states, k=1))).any()


def test_more_stages_never_score_worse(patients, tmp_path):
    hurried = {"restarts": 1, "iterations": 2, "folds": 0, "report": False}
    results = sweep.run(patients, structure="left-right", states="1..3,7", out=tmp_path, **hurried)
    assert np.diff(results.selection["log_prob"]).min() > -1e-6


def test_fixed_entries_are_exactly_as_given_in_every_run(known):
    runs = known.runs.to_dict("records")
    assert {run["origin"] for run in runs} == {"random", "refined"}
    rows = [row or [None] * 3 for row in KNOWN["transition"]], [row or [None] * 5 for row in KNOWN["emission"]]
    for run in runs:
        assert (list(run["names"]), list(run["alphabet"])) == (KNOWN["names"], KNOWN["alphabet"])
        assert run["parameters"] == 1 + (1 + 1 + 2) + (2 + 3 + 2)
        for key, entries in zip(("start", "transition", "emission"), (KNOWN["start"], *rows), strict=True):
            given, stored = np.array(entries, float), np.stack(run[key])
            assert (stored == given)[~np.isnan(given)].all()
            np.testing.assert_allclose(stored.sum(axis=-1), 1, atol=1e-12)


def test_a_structure_is_known_by_its_content(known, patients, tmp_path):
    before = len(known.runs)
    (moved := tmp_path / "moved.json").write_text(json.dumps(dict(reversed(KNOWN.items())), indent=2))
    assert len(sweep.run(patients, structure=moved, out=known.folder, **QUICK).runs) == before
    moved.write_text(json.dumps(KNOWN | {"start": [0.8, None, None]}))
    for other, message in [(moved, "another --structure"), (None, "--structure from a file, not unset")]:
        with pytest.raises(sweep.SweepError, match=message):
            sweep.run(patients, structure=other, out=known.folder, **QUICK)
    sweep.orders(patients, "0..1", out=known.folder)  # the text is still the same text
    assert (
        [list(group) for group in known.optima["groups"][0]]
        == known.best().groups
        == [["a", "never"], ["b"], ["d", "c"]]
    )


def test_names_reach_the_model_file_and_decode(known, patients, tmp_path):
    path = known.best().save(tmp_path / "model.json")
    assert json.loads(path.read_text())["names"] == KNOWN["names"]
    decoded = sweep.decode(path, patients)
    assert decoded["name"].tolist() == [KNOWN["names"][state] for state in decoded["state"]]
    assert "name" not in sweep.decode(STAGES, patients)
    assert sweep.fit(patients, init=path).names == tuple(KNOWN["names"])


def test_an_exported_model_is_a_structure(known, patients):
    model = known.best()
    assert sweep.fit(patients, structure=model, restarts=2).parameters == 0
    freed = sweep.fit(patients, structure=model.as_dict() | {"start": None}, restarts=2)
    assert freed.parameters == 2
    assert np.array_equal(freed.emission, model.emission)


@pytest.mark.parametrize("fixed", [["transition"], ["emission"], ["start", "transition"], ["start", "emission"]])
def test_with_whole_matrices_fixed_plain_iterations_follow_hmmlearn(fixed, patients):
    rng = np.random.default_rng(0)
    init = model_of("abcd", *(rng.dirichlet(np.ones(width), rows) for width, rows in [(3, None), (3, 3), (4, 3)]))
    structure = {key: init[key] for key in ("alphabet", *fixed)}
    ours = sweep.fit(patients, init=init, structure=structure, plain=True, iterations=12, tolerance=0)
    learned = "".join(key[0] for key in ("start", "transition", "emission") if key not in fixed)
    peer = CategoricalHMM(3, n_iter=12, tol=-np.inf, params=learned, init_params="")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = init["start"], init["transition"], init["emission"]
    peer.fit([["abcd".index(symbol)] for patient in patients for symbol in patient], [40] * len(patients))
    for own, other in zip(ours.hmm.parameters, (peer.startprob_, peer.transmat_, peer.emissionprob_), strict=True):
        np.testing.assert_allclose(own, other, atol=1e-5)


def test_the_zeros_of_init_cost_nothing(patients):
    assert sweep.fit(patients, init=STAGES).parameters == 11


def test_a_structure_overrides_init_which_keeps_its_other_zeros(patients):
    model = sweep.fit(patients, init=STAGES, structure={"transition": [None, [0.02, None, None], [None, None, 0.99]]})
    assert (model.transition[0, 2], model.transition[1, 0], model.transition[2, 2]) == (0, 0.02, 0.99)
    assert model.transition[2, :2].sum() == pytest.approx(0.01)
    assert model.parameters == 1 + 1 + 1 + 9


def test_a_mixture_clusters_sequences():
    sticky = model_of("ab", [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.95, 0.05], [0.05, 0.95]])
    restless = sticky | {"transition": [[0.2, 0.8], [0.8, 0.2]]}
    sequences = [sequence for model in (sticky, restless) for sequence in sweep.sample(model, 60, 30)]
    blocks = np.array([0, 1, 0, 1])  # they need not be adjacent
    model = sweep.fit(sequences, structure={"transition": np.where(blocks[:, None] == blocks, np.nan, 0)})
    clusters = blocks[sweep.decode(model, sequences).groupby("sequence")["state"].first()]
    assert clusters.tolist() in ([0] * 30 + [1] * 30, [1] * 30 + [0] * 30)


def test_the_mixture_of_careers_scores_as_well_as_seqhmm(corpora):
    blocks = np.repeat([0, 1], [3, 4])
    structure = {"transition": np.where(blocks[:, None] == blocks, np.nan, 0)}
    model = sweep.fit(corpora / "mvad.csv", column="Jul.93..Jun.99", structure=structure)
    assert model.log_prob * 51_264 * np.log(2) >= -16488.98


def test_a_long_text_is_not_cut_where_its_structure_forbids():
    cycle = {"alphabet": "abcd", "start": [1, 0], "transition": [[0, 1], [1, 0]]}
    truth = cycle | {"emission": [[0.8, 0.2, 0, 0], [0, 0, 0.3, 0.7]]}
    structure = cycle | {"emission": [[None, None, 0, 0], [0, 0, None, None]]}
    model = sweep.fit(sweep.sample(truth, 80_001), structure=structure, restarts=2)
    np.testing.assert_allclose(model.emission, truth["emission"], atol=0.01)


@pytest.mark.parametrize(
    ("spaces", "mode", "states"), [(" ", "symbol", 27), ("", "symbol", 26), (" ", "drop", 26), (" ", "break", 26)]
)
def test_a_language_deciphers(spaces, mode, states, plain):
    cipher = list(reversed_alphabet(plain.replace(" ", spaces)))
    model = sweep.fit(cipher, language=SAMPLE, spaces=mode, refine=False)
    assert (model.states, " " in model.names) == (states, states == 27)
    assert model.parameters == states * (len(model.alphabet) - 1)
    assert np.mean([reversed_alphabet(model.key[symbol]) == symbol for symbol in cipher if symbol in model.key]) > 0.98


def test_a_language_needs_no_spaces(plain, tmp_path):
    (tmp_path / "book.txt").write_text("".join(filter(str.isalpha, SAMPLE.read_text())))
    cipher, quick = list(reversed_alphabet(plain[:300].replace(" ", ""))), {"restarts": 1, "refine": False}
    unspaced, spaced = (sweep.fit(cipher, language=book, **quick) for book in (tmp_path / "book.txt", SAMPLE))
    assert unspaced.names == spaced.names
    np.testing.assert_allclose(unspaced.transition, spaced.transition, atol=0.01)


def test_a_language_is_stored_and_known_by_its_content(plain, tmp_path):
    cipher, book = list(reversed_alphabet(plain[:300])), tmp_path / "book.txt"
    request = {"out": tmp_path / "results", "restarts": 2, "refine": False, "folds": 0, "report": False}
    book.write_bytes(SAMPLE.read_bytes())
    first = sweep.run(cipher, language=book, **request)
    runs, key = first.runs, first.best().key
    assert len({np.stack(transition).tobytes() for transition in runs["transition"]}) == 1
    book.write_text(SAMPLE.read_text() + " one more")
    assert sweep.load(first.folder).best().key == key
    assert sweep.run(cipher, language=SAMPLE, **request).runs.equals(runs)
    with pytest.raises(sweep.SweepError, match="another --language"):
        sweep.run(cipher, language=book, **request)


FORBIDS_B = {"alphabet": "abcd", "emission": [[None, 0, None, None]] * 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure": "left-to-right"}, "takes left-right, clusters or a file"),
        ({"structure": "left-right", "language": SAMPLE}, "give only one"),
        ({"structure": "left-right", "methods": "ga,baum-welch"}, "ga cannot hold"),
        ({"language": SAMPLE, "methods": "descent"}, "descent cannot hold"),
        ({"structure": "left-right", "spaces": "state"}, "--spaces state adds a state"),
        ({"structure": KNOWN, "states": "2..4"}, "has 3 states here"),
        ({"structure": [1, 2]}, "one JSON object"),
        ({"structure": {"alphabet": "abcd"}}, "how many states"),
        ({"structure": {"start": [1, 0], "transitions": [None, None]}}, "unknown key 'transitions'"),
        ({"structure": {"start": [1, 0], "transition": [None] * 3}}, "transition is for 3 states, and its start for 2"),
        ({"structure": {"start": 1}}, "must be a list"),
        ({"structure": {"start": []}}, "number of states must be from 1"),
        ({"structure": {"transition": [[None], None]}}, "row 0 of its transition must be null, or a list of 2"),
        ({"structure": {"start": [0.7, 0.6, None]}}, "sum to 1.3, which is more than 1"),
        ({"structure": {"start": [0.3, 0.6]}}, "sums to 0.9"),
        ({"structure": {"start": [-0.1, None]}}, "holds -0.1"),
        ({"structure": {"start": ["0.5", None]}}, "holds '0.5'"),
        ({"structure": {"start": [True, None]}}, "holds True"),
        ({"structure": {"names": ["x", "x"]}}, "a name of its own"),
        ({"structure": {"emission": [[0, None, None, None]]}}, "add an alphabet"),
        ({"structure": {"alphabet": "abc", "start": [1]}}, "has 'd', which the structure's alphabet lacks"),
        ({"structure": FORBIDS_B}, r"cannot produce 'b' \(sequences, sequence 2, symbol 3\)"),
        ({"structure": {"alphabet": "abcd", "emission": [[None, 1e-60, None, None]]}}, "entries below 1e-37"),
        ({"language": "aaaa"}, "too few symbols"),
        ({"language": [str(number) for number in range(200)] * 2}, "--language"),
        ({"language": "absent.txt"}, "--language.*no such file"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(options, message, tmp_path):
    with pytest.raises(sweep.SweepError, match=message):
        sweep.run([list("acda"), list("adbc")], out=tmp_path / "results", **options)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("structure", "message"),
    [
        ({"start": [None, None]}, "has 2 states here, and the model of --init 3"),
        (KNOWN, "different alphabets"),
        ({"names": list("xyz")}, "name their states differently"),
    ],
)
def test_init_must_match_the_structure(structure, message, patients):
    with pytest.raises(sweep.SweepError, match=message):
        sweep.fit(patients, init=STAGES | {"names": list("pqr")}, structure=structure)


def test_a_structure_file_that_is_not_json_gets_one_line(tmp_path):
    (path := tmp_path / "structure.json").write_text('{"start": [1, None]}')
    done = hmmsweep("fit", "--structure", path, check=False)
    assert done.returncode == 1
    assert re.fullmatch(r"Error: the structure .* is not JSON .* null for a free entry", done.stderr.splitlines()[-1])


def test_the_summary_and_the_page_name_the_states(known):
    for view in (hmmsweep("show", known.folder).stdout, known.report().read_text()):
        assert "A hidden model of 3 states predicts" in view
        assert "nothing to choose" not in view
        assert re.search(r"middle .*b \d+%|<b class=.state s\d.[^>]*>middle</b>", view)


def test_the_verdict_counts_what_a_structure_leaves_free(without_ray, tmp_path):
    coin = model_of("ht", [0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]], [[0.5, 0.5], [0.95, 0.05]])
    known = {"alphabet": coin["alphabet"], "emission": coin["emission"]}
    results = sweep.run(sweep.sample(coin, 3000), structure=known, out=tmp_path, **QUICK)
    assert "The structure gives the model 2 states and 3 free parameters" in str(results.verdict())


def test_the_summary_and_the_page_decipher(plain, tmp_path):
    (path := tmp_path / "secret.txt").write_text(reversed_alphabet(plain).replace("Z", "<"))
    options = {"format": "chars", "language": SAMPLE, "restarts": 16}
    results = sweep.run(path, out=tmp_path / "results", refine=False, **options)
    [solved] = json.loads(hmmsweep("show", results.folder, "--json").stdout)["ciphers"]
    [text] = solved["deciphered"]
    assert np.mean([found == letter for found, letter in zip(text, plain, strict=True)]) > 0.98
    assert solved["key"] == results.best().key
    fitted = hmmsweep("fit", path, "--no-refine", *(f"--{name}={value}" for name, value in options.items()))
    for view in (hmmsweep("show", results.folder).stdout, fitted.stdout):
        assert "a: <" in view
        assert text in view
    page = (results.folder / "report.html").read_text()
    assert text in page
    assert '<td class="word">&lt;</td>' in page
