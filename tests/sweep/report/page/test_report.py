import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from itertools import groupby
from xml.etree import ElementTree

import altair as alt
import jsonschema
import numpy as np
import pyarrow as pa
import pytest
import reports
from reports import HOSTILE_NAME, HOSTILE_TOKENS, PLAIN_NAME
from support import ROOT

import sweep
from models.errors import SweepError
from models.search.optima import aligned
from sweep.report.glyphs import visible
from sweep.report.names import ModelSize
from sweep.report.page import document
from sweep.report.page.blocks import Beside, Groups, Nest, Passage, thinned
from sweep.report.page.sections import local_optima, pairs
from sweep.report.page.study import Study
from sweep.report.page.style import STATE_COLOURS, label, with_dotted_circles
from sweep.report.table import Table
from sweep.report.terminal import progress
from sweep.storage.parquet import encoded
from sweep.storage.store import Store, slug

STORED_DIGITS = 1e-6  # absolute, for scores
MATRIX_DIGITS = 6e-4  # absolute, for probabilities
PAIR_DIGITS = 6e-3  # relative: three significant digits
EXACT = 1e-9


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return sweep.load(reports.swept(tmp_path_factory))


@pytest.fixture(scope="module")
def report(results):
    return document.chapters(results)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.scripts, self.text = [], [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.scripts.append(data)
        elif not self.cdata_elem:
            self.text += data


def figures(report):
    return {stem: each for chapter in report for stem, each in chapter.figures.items()}


def figure(report, name, text=PLAIN_NAME):
    return figures(report)[f"{slug(text)}-{name}"]


def datasets(drawn):
    return drawn.spec("")["datasets"]


def found(blocks, kind):
    for block in blocks:
        if isinstance(block, kind):
            yield block
        elif isinstance(block, Nest):
            yield from found(block.blocks, kind)
        elif isinstance(block, Beside):
            yield from found([each for column in block.columns for each in column], kind)


def section(report, title, text=PLAIN_NAME):
    [chapter] = [each for each in report if each.slug == slug(text)]
    return next(each for each in chapter.sections if each.title == title).blocks


def test_the_answer_comes_first_and_the_page_stands_alone(results):
    parsed = Page(results.report())
    marks = ["Read herbal", "held-out symbols", "restarts", "broadest division", "The states compared"]
    rest = parsed.text
    for mark in marks:
        assert mark in rest
        rest = rest[rest.index(mark) :]
    assert all(link.startswith(("#", "data:")) for link in parsed.links)


def test_the_page_carries_the_licences_of_its_scripts(results):
    text = Page(results.report()).text
    owners = ["University of Washington", "Mike Bostock", "Mapbox", "Joachim Wester", "Isaac Z. Schlueter", "Esprima"]
    assert [owner for owner in [*owners, "Redistribution and use", "Permission is hereby"] if owner not in text] == []


def test_a_newer_altair_breaks_nothing(results):
    code = "import sys, altair, sweep; altair.VEGALITE_VERSION = '6.99.0'; sweep.load(sys.argv[1]).report()"
    subprocess.run([sys.executable, "-c", code, results.folder], cwd=ROOT, check=True)


def test_every_chart_is_documented_and_valid_vega_lite_and_has_its_datasets(report):
    validator = jsonschema.Draft7Validator(alt.load_schema())
    kinds = {re.sub(r".*-[0-9a-f]{10}-|-.*", "", name): each for name, each in figures(report).items()}
    documented = re.findall(r"`(\w+)-[\w-]*SPACES", (ROOT / "docs/report.md").read_text())
    assert set(kinds) == {"texts", "gains", *documented}
    for each in [*kinds.values(), figure(report, "pairs-simulated-state-2-relative-state")]:
        validator.validate(each.spec("a name") | {"datasets": {}})
    for each in figures(report).values():
        drawn = set(re.findall(r'"data": \{"name": "([^"]+)"', json.dumps(each.chart)))
        assert drawn == set(each.data) - ({"sequences", "order"} if each.has_sequences else set())


def test_the_curves_of_scores_hold_each_methods_best_run(results, report):
    runs, drawn = results.frame("runs", PLAIN_NAME), datasets(figure(report, "scores-symbol"))
    assert {row["spaces"] for row in drawn["best"]} == {"symbol", "state"}
    assert set(figure(report, "scores-break").data["best"]["spaces"]) == {"break"}
    for row in drawn["best"]:
        own = runs[(runs.spaces == row["spaces"]) & (runs.states == row["states"])]
        if row["method"] == "Baum-Welch":
            assert row["log_prob"] == pytest.approx(own[own.method == "baum-welch"].log_prob.max(), abs=STORED_DIGITS)
        else:
            best = own[own.method == "ga"].pair_score_r.min()
            assert row["pair_score_r"] == pytest.approx(best, abs=STORED_DIGITS)
    shares = results.corpus(PLAIN_NAME).frequencies
    baselines = [row["value"] for row in drawn["log_prob_baselines"]]
    assert baselines == pytest.approx([shares @ np.log2(shares), np.log2(shares @ shares)], abs=STORED_DIGITS)


def test_zandbergens_table_tells_the_origins_apart(results, report):
    log_prob, _, from_r, *_ = found(section(report, "Zandbergen's comparison"), Table)
    assert [row[0] for row in log_prob.rows] == ["2", "2 + space", "4", "4 + space"]
    runs = results.frame("runs", PLAIN_NAME).query("spaces == 'state' and states == 4")
    by_origin = runs[runs.method == "baum-welch"].groupby("origin").log_prob.max()
    cells = [float(cell.replace("−", "-")) for cell in (from_r.rows[3][1], *log_prob.rows[3][2:4])]
    wanted = [runs[runs.method == "ga"].pair_score_r.min(), by_origin["random"], by_origin["ga"]]
    assert cells == pytest.approx(wanted, abs=10 * STORED_DIGITS)


def test_the_matrices_and_the_passage_are_those_of_the_exported_model(results, report):
    model = results.best(2, text=HOSTILE_NAME)
    for name, matrix in (("membership", model.hmm.membership), ("emission", model.hmm.emission)):
        drawn = figure(report, f"{name}-symbol-2", HOSTILE_NAME)
        codes = [list(map(label, model.alphabet)).index(each) for each in drawn.params["columns"]]
        assert drawn.data["matrix"]["value"] == pytest.approx(matrix[:, codes].ravel(), abs=MATRIX_DIGITS)
    passage = next(found(section(report, "The states", HOSTILE_NAME), Passage))
    states = [state for line in passage.lines for text, state in line if state is not None for _ in text.split()]
    assert len(states) > 80
    assert states == sweep.decode(model, reports.hostile_lines()).state.tolist()[: len(states)]


def test_pair_maps_show_the_counted_pairs_and_those_of_the_model(results, report):
    corpus, drawn = results.corpus(PLAIN_NAME), figure(report, "pairs-simulated-symbol-4-absolute-frequency")
    codes = [list(map(label, corpus.alphabet)).index(each) for each in drawn.params["rows"]]
    counted = np.zeros((len(corpus.alphabet),) * 2)
    np.add.at(counted, (corpus.codes, np.roll(corpus.codes, -1)), 1 / len(corpus))
    assert drawn.data["matrix0"]["value"] == pytest.approx(counted[np.ix_(codes, codes)].ravel(), rel=PAIR_DIGITS)
    for panel, method in ((1, "ga"), (2, "baum-welch")):
        hmm = results.best(4, text=PLAIN_NAME, method=method, spaces="symbol").hmm
        simulated = np.einsum("i,ia,ij,jb->ab", hmm.shares, hmm.emission, hmm.transition, hmm.emission)
        wanted = simulated[np.ix_(codes, codes)].ravel()
        assert drawn.data[f"matrix{panel}"]["value"] == pytest.approx(wanted, rel=PAIR_DIGITS)


def test_pair_maps_come_in_three_orders(report):
    def ordered(order):
        return figure(report, f"pairs-simulated-symbol-4-relative-{order}")

    assert ordered("alphabetical").params["rows"] == ["␣", *sorted(ordered("alphabetical").params["rows"][1:])]
    assert ordered("frequency").params["rows"][:2] == ["␣", "e"]
    bands = ordered("state").data["edge0"]["colour"]
    assert len(list(groupby(bands))) == len(set(bands)) == 4


def test_a_state_has_one_colour_in_every_figure(results, report):
    fits = Study(results, PLAIN_NAME, like=Study(results, HOSTILE_NAME)).fits(ModelSize("symbol", 4))
    for model, reference in [
        (fits.best["ga"], fits.shown),
        *((fits.runner_up[m], fits.best[m]) for m in fits.runner_up),
    ]:
        assert aligned(reference, model).emission == pytest.approx(model.emission, abs=EXACT)
    [listed] = list(found(section(report, "The model"), Groups))[1].columns.values()
    wanted = {chip.label: STATE_COLOURS[group.state.colour] for group in listed for chip in group.symbols}
    emissions, pair_map = figure(report, "emission-symbol-4"), figure(report, "pairs-simulated-symbol-4-relative-state")
    for drawn, edge in ((emissions, "across"), (pair_map, "edge0"), (pair_map, "edge2")):
        assert dict(zip(drawn.params["columns"], drawn.data[edge]["colour"], strict=True)) == wanted
    assert figure(report, "path-symbol-4").params["colours"] == emissions.data["down"]["colour"] == fits.colours


def test_the_curves_hold_the_held_out_scores_beside_the_other_criteria(results, report):
    held_out = results.frame("held_out", PLAIN_NAME).query("spaces != 'break'")
    hidden, chains = (held_out[held_out.kind == kind] for kind in ("hidden", "chain"))
    drawn = figure(report, "selection-symbol").data
    assert drawn["held_out"]["value"] == pytest.approx(
        hidden.sort_values("spaces", ascending=False, kind="stable").log_prob.tolist()
    )
    assert np.subtract(drawn["held_out"]["high"], drawn["held_out"]["value"]).max() == pytest.approx(
        hidden.error.max(), rel=1e-3
    )
    ringed = {
        name: [row["states"] for row in datasets(figure(report, "selection-symbol"))[name] if row["selected"]]
        for name in ("held_out", "bic")
    }
    verdict = results.verdict(PLAIN_NAME, "symbol")
    assert ringed == {"held_out": [verdict.states], "bic": [verdict.bic_states]}
    assert chains[chains.selected].log_prob.item() == pytest.approx(drawn["held_out_rivals"]["value"][0])
    orders = figure(report, "orders-symbol").data
    assert list(orders) == ["held_out", "bic", "aic", "markov", "grammar", "evidence"]
    assert orders["held_out"]["value"] == pytest.approx(chains.log_prob.tolist())


def test_a_migrant_is_drawn_on_the_curve_of_the_island_that_sent_it(report):
    drawn = datasets(figure(report, "islands-symbol-4"))
    curves = {(row["island"], row["step"]): row["score"] for row in drawn["ga"]}
    assert len(drawn["migrations"]) == 8
    for row in drawn["migrations"]:
        assert curves[row["source"], row["step"]] == pytest.approx(row["score"], abs=STORED_DIGITS)


def test_users_text_stays_text_in_the_page(results):
    parsed = Page(results.report())
    assert parsed.tags.count("script") == 3
    assert "i" not in parsed.tags
    assert all(visible(token) in parsed.text for token in [*HOSTILE_TOKENS, HOSTILE_NAME])
    assert "</script>" in json.dumps(json.loads(parsed.scripts[0]))


def test_users_text_stays_text_in_figures_and_their_names(results, tmp_path):
    sweep.orders(reports.hostile_lines(), name=HOSTILE_NAME, out=tmp_path / "out")
    sweep.load(tmp_path / "out").report("svg")
    files = list(tmp_path.rglob("*.svg"))
    assert len(files) == 6
    assert all(path.parent == tmp_path / "out" / "figures" and re.fullmatch(r"\w[\w-]*", path.stem) for path in files)
    drawn = next(path for path in files if "pairs" in path.name)
    assert set(map(label, HOSTILE_TOKENS)) <= set(ElementTree.parse(drawn).getroot().itertext())


@pytest.mark.parametrize(("kind", "opening"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_other_formats(report, kind, opening):
    assert document.image(figures(report)["texts"].spec(""), kind).startswith(opening)


def test_an_unknown_format_is_refused_before_any_work(tmp_path):
    sweep.orders("abab abba", out=tmp_path)
    with pytest.raises(SweepError, match=r"--figures.*svg, png, pdf"):
        sweep.load(tmp_path).report("gif")
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("only", "wanted"),
    [
        ("graph-break-2", ["herbal-graph-break-2"]),
        (["texts", "herbal-*-graph-s*-4"], ["herbal-graph-state-4", "herbal-graph-symbol-4", "texts"]),
        ("learning", ["-learning-symbol", "herbal-learning-break", "herbal-learning-symbol"]),
    ],
)
def test_only_the_figures_that_match_are_written(results, tmp_path, only, wanted):
    shutil.copytree(results.folder, tmp_path, dirs_exist_ok=True)
    sweep.load(tmp_path).report("svg", only=only)
    stems = (path.stem.replace(slug(HOSTILE_NAME), "") for path in (tmp_path / "figures").iterdir())
    assert sorted(stem.replace(slug(PLAIN_NAME), PLAIN_NAME) for stem in stems) == wanted


def test_a_pattern_that_matches_nothing_is_an_error(tmp_path):
    sweep.orders("abab abba", out=tmp_path)
    results = sweep.load(tmp_path)
    with pytest.raises(SweepError, match=r"--only graph matches no figure.*orders, pairs"):
        results.report("svg", only=["orders", "graph"])
    with pytest.raises(SweepError, match="give --figures"):
        results.report(only="orders")


def test_the_export_says_how_far_it_is_and_the_time_left(tmp_path, monkeypatch, capsys):
    sweep.orders("abab abba", out=tmp_path)
    monkeypatch.setattr(progress, "LINE_SECONDS", -1)
    sweep.load(tmp_path).report("svg", only="orders")
    assert capsys.readouterr().err == ""
    sweep.load(tmp_path).report("svg", only=["orders", "pairs-*-absolute-frequency"], progress=True)
    said = capsys.readouterr().err
    assert re.fullmatch(r"0/2 figures\n1/2 figures, about 0:\d\d:\d\d left\n2/2 figures\n", said)


def test_a_folder_that_only_order_filled_has_smith_and_millers_figure(tmp_path):
    strings = sweep.sample(length=16, count=500, forbid="0000,1111")
    sweep.orders(strings, "1..5", sizes="5,50,500", name="bits", out=tmp_path)
    assert "No hidden models" in Page(sweep.load(tmp_path).report()).text
    drawn = datasets(figure(document.chapters(sweep.load(tmp_path)), "learning-symbol", "bits"))
    picks = {name: [row["order"] for row in rows if row["selected"]] for name, rows in drawn.items()}
    assert picks == {"markov": [1, 1, 3], "grammar": [1, 3, 3]}
    assert not any(row["off"] for rows in drawn.values() for row in rows if row["selected"] and row["sequences"] > 5)


@pytest.mark.parametrize("data", [["a"], [["a"], ["b"]], "aaaa"])
def test_texts_with_next_to_nothing_in_them(tmp_path, data):
    sweep.orders(data, out=tmp_path)
    assert "Markov order" in Page(sweep.load(tmp_path).report()).text


@pytest.mark.parametrize("kept", [0, 1, 2])
def test_an_interrupted_sweep_says_what_is_missing(results, tmp_path, kept):
    def keep(row):
        return row["origin"] == "random" and row["method"] == "baum-welch" and row["restart"] < kept

    text = Page(reports.interrupted(results.folder, tmp_path, keep).report()).text
    assert "This sweep is unfinished" in text
    assert f"{8 - 2 * kept} baum-welch restarts at 2, 4 states (symbol mode)" in text
    assert ("The best model of" in text) == bool(kept)


def test_many_runs_are_thinned_and_the_page_says_so(results, tmp_path):
    shutil.copytree(results.folder, tmp_path, dirs_exist_ok=True)
    runs = results.table("runs", HOSTILE_NAME)
    runs = runs.filter([method == "descent" for method in runs["method"].to_pylist()])
    many = pa.concat_tables([runs] * (2 * local_optima.RUN_POINTS // len(runs)))
    many = many.drop_columns("run_id").append_column("run_id", [list(map(str, range(len(many))))])
    Store(tmp_path).append(HOSTILE_NAME, {"runs": encoded("runs", many)})
    drawn = local_optima.overview(Study(sweep.load(tmp_path), HOSTILE_NAME))[0]
    assert len(drawn.data["descent"]["score"]) <= local_optima.RUN_POINTS
    assert "runs are drawn" in drawn.caption
    assert min(drawn.data["descent"]["score"]) == pytest.approx(
        min(runs["pair_score_r"].to_pylist()), abs=STORED_DIGITS
    )


def test_a_large_alphabet_is_cut_to_its_commonest_symbols(tmp_path):
    sweep.orders([*range(5000), *[4321] * 9], "0..1", name="wide", out=tmp_path)
    drawn = figure(document.chapters(sweep.load(tmp_path)), "pairs-symbol-absolute-frequency", "wide")
    assert drawn.params["rows"][0] == "4321"
    assert len(drawn.data["matrix0"]["value"]) == pairs.PAIR_SYMBOLS**2
    assert f"{pairs.PAIR_SYMBOLS} commonest of 5,000" in drawn.caption


def test_thinning_keeps_both_ends():
    assert [thinned(range(count), 3) for count in (0, 2, 101)] == [[], [0, 1], [0, 50, 100]]


def test_symbols_without_a_shape_are_given_one():
    assert [label(symbol) for symbol in (" ", "ि", "\t")] == ["␣", "◌ि", "\\t"]
    assert with_dotted_circles("कि, ि") == "कि, ◌ि"
