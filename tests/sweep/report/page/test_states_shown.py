"""How the page describes, draws and matches states, on models that are known."""

import base64
import io
import re

import numpy as np
import pytest
import reports
from PIL import Image
from support import corpus_of, hmmsweep, in_process, random_hmm

import sweep
from models.hmm import Hmm, long_run_shares
from models.inference import viterbi
from sweep.readers.text import Names
from sweep.report import states
from sweep.report.names import ModelSize
from sweep.report.page import document, matching
from sweep.report.page.blocks import StateKey, figures_in
from sweep.report.page.sections import best_model, diagram, whole_path
from sweep.report.page.sections.passage import passage
from sweep.report.page.study import Fits, Study
from sweep.report.page.style import token
from sweep.report.page.symbols import groups_of

BASES = "ACGT"
GC_RICH, AT_RICH = [0.15, 0.35, 0.35, 0.15], [0.35, 0.15, 0.15, 0.35]
MANY, MEGABYTE = document.IN_DETAIL + 4, 1 << 20


def model_of(transition, emission):
    shares = long_run_shares(np.eye(len(emission))[0], np.array(transition))
    return Hmm(shares, np.array(transition), np.array(emission), shares)


def fits_of(model, corpus):
    profiles = states.profiles(model, corpus.alphabet, token, corpus)
    keys = list(map(StateKey, states.state_names(profiles, corpus.alphabet, str), range(model.size)))
    row = {"method": "baum-welch", "log_prob": -2.0, "bic": 1.0, "run_id": "0"}
    return Fits(ModelSize("symbol", model.size), corpus, row, model, {}, {}, keys, profiles)


def path_figure(fits):
    return next(figures_in(whole_path.blocks(fits, whole_path.Sequences(fits.corpus))))


def drawn_from(emissions, path, rng):
    return "".join(rng.choice(list(BASES), p=emissions[state]) for state in path)


ISOCHORES = model_of([[0.99988, 0.00012], [0.00023, 0.99977]], [GC_RICH, AT_RICH])


@pytest.fixture(scope="module")
def genome():
    path = np.repeat([0, 1, 0], [3000, 2000, 1000])
    return fits_of(ISOCHORES, corpus_of(drawn_from([GC_RICH, AT_RICH], path, np.random.default_rng(0))))


def test_states_that_seldom_change_are_told_by_their_rates_and_their_composition(genome):
    table = best_model.profiles(genome)
    assert [(row.composition, row.lasts, row.rate) for row in table.rows] == [
        ("GC-rich (70.0% GC)", "8,333", "0.00012"),
        ("AT-rich (30.0% GC)", "4,348", "0.00023"),
    ]
    assert [(chip.label, chip.value) for chip in table.rows[0].emits.values()][:2] == [("C", "35%"), ("G", "35%")]
    assert best_model.blocks(genome)[-1].data["matrix"]["text"] == ["0.99988", "0.00012", "0.00023", "0.99977"]


def test_shared_symbols_are_marked(genome):
    groups = groups_of(genome.shown, genome.corpus, genome.keys)
    assert [{chip.label: chip.shared for chip in group.symbols} for group in groups] == [
        {"C": False, "G": False},
        {"A": True, "T": True},
    ]


def test_one_sequence_is_drawn_whole_as_its_segments(genome):
    stretches = path_figure(genome).data["stretches"]
    assert stretches["lane"] == [0, 1, 0]
    assert stretches["end"] == pytest.approx([3000, 5000, 6000], abs=30)
    assert stretches["start"] == [1, *(end + 1 for end in stretches["end"][:2])]


def test_states_that_often_change_are_drawn_as_their_shares_of_windows():
    model = model_of(np.full((3, 3), 1 / 3), np.eye(3) * 0.97 + 0.01)
    stretches = path_figure(fits_of(model, corpus_of("abab" * 1500 + "accc" * 1500))).data["stretches"]
    found = {(lane, end > 6000, share) for lane, _, end, share in zip(*stretches.values(), strict=True)}
    assert found == {(0, False, 0.5), (1, False, 0.5), (0, True, 0.25), (2, True, 0.75)}


def test_a_path_that_shuns_most_of_the_model_is_not_the_one_drawn():
    """The first two states take turns at random, so any one path through them is unlikely."""
    transition = [[0.4995, 0.4995, 0.001], [0.4995, 0.4995, 0.001], [0.001, 0.001, 0.998]]
    model = model_of(transition, [[0.1, 0.4, 0.3, 0.2], [0.2, 0.3, 0.4, 0.1], AT_RICH])
    corpus = corpus_of(drawn_from([GC_RICH, AT_RICH], np.repeat([0, 1], [2000, 1000]), np.random.default_rng(0)))
    assert set(viterbi(model, corpus.codes, corpus.bounds)) == {2}
    found = whole_path.decoded(model, corpus)
    assert np.flatnonzero(found.path == 2)[0] == pytest.approx(2000, abs=30)
    assert "Each place has its likeliest state" in found.caption(corpus)


def test_many_sequences_have_a_row_each():
    model = model_of(np.full((2, 2), 0.5), [[0.99, 0.01], [0.01, 0.99]])
    figure = path_figure(fits_of(model, corpus_of("abba", "ba", "aab")))
    png = base64.b64decode(figure.data["picture"]["url"][0].partition(",")[2])
    picture = Image.open(io.BytesIO(png))
    assert np.array(picture).tolist() == [[0, 1, 1, 0], [1, 0, 2, 2], [0, 0, 1, 2]]
    assert bytes(picture.convert("RGB").getpixel((0, 0))).hex() == "0072b2"
    assert figure.params["rows"] == ["1", "2", "3"]
    assert b"#0072b2" in document.image(figure.spec("a name"), "svg")  # in its legend
    assert document.image(figure.spec("a name"), "png").startswith(b"\x89PNG")


def test_short_sequences_are_all_drawn_so_that_any_can_be_found():
    figure = path_figure(fits_of(model_of(np.full((2, 2), 0.5), np.eye(2)), corpus_of(*["abba"] * 2000)))
    assert (figure.data["sequences"]["names"][-1], len(figure.data["order"]["order"])) == ("2000", 2000)


def test_each_piece_of_a_sequence_can_be_picked_and_has_its_subject():
    names = Names(["x", "x", "y"], ["ann", "ann", "bob"])
    found = whole_path.Sequences(corpus_of("ab", "b", "aab").with_subjects(names.subject_names), names).dataset
    assert found == {"names": ["x", "x (2)", "y"], "lengths": [2, 1, 3], "subjects": ["ann", "ann", "bob"]}


def diagram_of(transition):
    count = len(transition)
    model = Hmm(np.eye(count)[0], np.array(transition), np.eye(count), np.full(count, 1 / count))
    [figure] = diagram.figures(fits_of(model, corpus_of("abcdefghijklmnop"[:count])))
    drawn = figure.spec("")["datasets"]
    return {row["state"]: complex(row["x"], row["y"]) for row in drawn["states"]}, drawn["arrows"]


def test_the_diagram_sets_a_cycle_round_its_ring_however_the_states_are_numbered():
    order = np.random.default_rng(0).permutation(16)
    transition = np.full((16, 16), 0.001)
    transition[order, np.roll(order, -1)] = 0.985
    centres, arrows = diagram_of(transition)
    assert [row["chance"] for row in arrows] == ["0.985"] * 16
    lengths = [abs(centres[row["source"]] - centres[row["target"]]) for row in arrows]
    assert lengths == pytest.approx([diagram.RING_STEP] * 16, rel=0.02)


def test_the_diagram_sets_stages_in_a_row_and_draws_no_step_that_cannot_happen():
    centres, arrows = diagram_of([[0.7, 0.2, 0.1], [0, 0.9, 0.1], [0, 0, 1]])
    assert centres == {"0: a": 0, "1: b": diagram.STAGE_STEP, "2: c": 2 * diagram.STAGE_STEP}
    steps = [(row["source"], row["target"], row["chance"]) for row in arrows]
    assert steps == [("0: a", "1: b", "0.20"), ("0: a", "2: c", "0.10"), ("1: b", "2: c", "0.10")]
    assert diagram_of(np.eye(3))[1] == []


def test_the_diagram_joins_two_cycles_that_seldom_lead_to_each_other():
    _, arrows = diagram_of([[0, 0.98, 0.02, 0], [0.99, 0, 0, 0.01], [0, 0, 0, 1], [0.03, 0, 0.97, 0]])
    assert [row["chance"] for row in arrows] == ["0.980", "0.020", "0.990", "1", "0.030", "0.970"]


def test_many_short_sequences_are_told_apart_in_the_passage():
    shown = passage(corpus_of(*["ab"] * 9), np.tile([0, 1], 9))
    assert "".join(span.text for span in shown.lines[0]) == " ¶ ".join(["ab"] * 9)
    assert "¶ ends a sequence" in shown.caption


@pytest.mark.parametrize(
    ("sequence", "ending"),
    [
        ("ab" * 240, "ab"),
        ("ab" * 241, "ab…"),
        (["rest"] * 900 + ["go"], "rest×900 …"),
        (["rest", "walk"] * 99, "walk …"),
    ],
)
def test_the_passage_marks_a_sequence_that_goes_on(sequence, ending):
    shown = passage(corpus_of(sequence), np.zeros(len(sequence), int))
    assert "".join(span.text for span in shown.lines[0]).endswith(ending)
    assert ("…" in shown.caption) == ending.endswith("…")


def test_a_word_that_repeats_is_written_once():
    [line] = passage(corpus_of(["rest"] * 5 + ["go"] * 2), np.array([0, 0, 0, 1, 1, 1, 1])).lines
    assert line == [("rest×3 ", 0), ("rest×2 go×2 ", 1)]


@pytest.mark.parametrize("size", [2, 8, 63])
@pytest.mark.parametrize("concentration", [0.2, 200])
def test_a_state_keeps_its_colour_when_another_splits(size, concentration):
    rng, alphabet = np.random.default_rng(size), list(map(str, range(40)))
    drawn = random_hmm(size, len(alphabet), rng, concentration)
    smaller = model_of(drawn.transition, drawn.emission)
    parents = rng.permutation([*range(size), 0])
    halved = smaller.transition[parents][:, parents] / np.where(parents == 0, 2, 1)
    larger = model_of(halved, smaller.emission[parents])
    colours = matching.inherited(
        range(size), *(matching.traits(each, alphabet, alphabet) for each in (smaller, larger))
    )
    assert sorted(colours) == list(range(size + 1))
    assert [colour % size for colour in colours] == parents.tolist()


def test_a_state_of_a_sweep_keeps_its_colour_from_count_to_count(tmp_path_factory):
    study = Study(sweep.load(reports.twins(tmp_path_factory)), reports.TWINS[0])

    def kinds(states):
        """Which pair of digits the state of each colour mainly emits."""
        size = ModelSize("symbol", states)
        return dict(zip(study.colours[size], study.shown[size].emission.argmax(axis=1) // 2, strict=True))

    assert kinds(3).items() <= kinds(4).items()
    assert kinds(3).items() <= kinds(5).items()


def test_what_is_not_text_is_not_called_so(tmp_path_factory):
    page = sweep.load(reports.twins(tmp_path_factory)).report().read_text(encoding="utf-8")
    said = re.sub("<[^>]*>", " ", page[page.index("<nav") : page.index("<footer")])
    assert "data set" in said
    assert re.findall(r"(?<!-)\b(?:texts?|words?)\b", said) == []


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """In all, `ab` and `cd` take turns. In the last, `b` has changed sides."""
    rng, sides = np.random.default_rng(0), [("ab", "cd")] * (MANY - 1) + [("a", "bcd")]
    data = [[rng.choice(list(own[at % 2])) for at in range(300)] for own in sides]
    options = {"states": "2", "methods": "baum-welch", "restarts": 8, "folds": 0, "refine": False, "report": False}
    with in_process():
        return sweep.run(
            *data, name=[f"t{at:02}" for at in range(MANY)], out=tmp_path_factory.mktemp("many"), **options
        )


def test_of_many_texts_the_page_compares_all_and_details_none(many):
    [chapter] = document.chapters(many)
    assert [row[0] for row in chapter.answer[0].rows] == many.texts
    drawn = chapter.figures["groups-symbol-2"]
    cells = np.reshape(drawn.data["matrix"]["value"], (MANY, -1))
    assert np.argwhere(cells != cells[0]).tolist() == [[MANY - 1, drawn.params["columns"].index("b")]]
    assert document.image(drawn.spec("all"), "svg").startswith(b"<svg")
    assert many.report().stat().st_size < 1.1 * MEGABYTE


@pytest.mark.parametrize("in_detail", [1, document.IN_DETAIL])
def test_texts_that_have_little_in_common_are_compared(tmp_path, monkeypatch, in_detail):
    monkeypatch.setattr(document, "IN_DETAIL", in_detail)
    quick = {"methods": "baum-welch", "restarts": 2, "refine": False, "report": False, "out": tmp_path}
    with in_process():
        sweep.run(list("abbab"), name="short", states="1..2", **quick)
        sweep.run("ab ba aab " * 80, name="other", states="2", spaces="drop,symbol", **quick)
    sweep.orders("abab abba", name="unswept", out=tmp_path)
    results = sweep.load(tmp_path)
    comparison = document.chapters(results)[0]
    assert list(comparison.picker.options) == ["symbol-2"]
    answers = {row[0]: row[-1] for row in comparison.answer[0].rows}
    assert (list(answers), answers["unswept"]) == (results.texts, "")
    assert "The states compared" in results.report().read_text(encoding="utf-8")


def test_any_one_of_many_can_be_had_in_detail(many):
    whole = many.report().read_bytes()
    said = hmmsweep("report", many.folder, "--text", "t07").stderr
    [page] = many.folder.glob("report-t07-*.html")
    assert page.name in said
    assert many.verdict("t07").sentences[0] in page.read_text(encoding="utf-8")
    assert (many.folder / "report.html").read_bytes() == whole
    assert [chapter.title for chapter in document.chapters(many, ["t03", "t11"])] == ["t03 and t11", "t03", "t11"]
    assert "give --text one of" in hmmsweep("report", many.folder, "--text", "t7", check=False).stderr
