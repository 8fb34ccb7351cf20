"""The claims in the report."""

import re
from xml.etree import ElementTree

import altair as alt
import jsonschema
import pytest
from reports import HOSTILE_NAME, HOSTILE_TOKENS, hostile_lines
from support import ROOT, in_process

import sweep
from sweep.report.claims.intervals import with_interval
from sweep.report.claims.stored import StoredClaims
from sweep.report.glyphs import visible
from sweep.report.page import document
from sweep.storage.store import slug

DIGITS = 1e-3  # relative: four significant digits
BOTH = f"{slug('plain')}-{slug(HOSTILE_NAME)}"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    other = [[HOSTILE_TOKENS[0] if token == HOSTILE_TOKENS[1] else token for token in line] for line in hostile_lines()]
    small = {"restarts": 4, "methods": "baum-welch", "refine": False, "folds": 0, "report": False}
    with in_process():
        out, names = tmp_path_factory.mktemp("claims"), ["plain", HOSTILE_NAME]
        results = sweep.run(hostile_lines(), other, name=names, states="2,7", out=out, **small)
        for states in (2, 7):
            results.bootstrap("plain", states=states, replicates=19, report=False)
        results.surrogates("plain", "shuffle,chain", states=2, replicates=19, report=False)
        results.compare(names, states=2, replicates=19, report=False)
    return results


@pytest.fixture(scope="module")
def report(results):
    return document.chapters(results)


@pytest.fixture(scope="module")
def figures(report):
    kinds = re.findall(r"`(\w+)-SPACES", (ROOT / "docs/claims.md").read_text())
    own = {name.removeprefix(f"{slug('plain')}-"): figure for name, figure in report[-1].figures.items()} | report[
        0
    ].figures
    found = {name: figure for name, figure in own.items() if name.partition("-")[0] in kinds}
    assert {name.partition("-")[0] for name in found} == set(kinds) == {"firmness", "intervals", "null", "differences"}
    return found


def test_each_figure_is_valid_and_draws_symbols_and_names_as_text(figures):
    validator = jsonschema.Draft7Validator(alt.load_schema())
    for figure in {id(figure.chart): figure for figure in figures.values()}.values():
        validator.validate(figure.chart | figure.settings)
    for name, wanted in (
        ("firmness-symbol-2", "</script>"),
        (f"differences-symbol-2-{BOTH}", HOSTILE_NAME),
    ):
        assert wanted in ElementTree.fromstring(document.image(figures[name].spec("plain"), "svg")).itertext()


def test_the_figures_hold_the_tables_values(results, figures):
    rows = results.intervals.query("states == 7 and quantity == 'transition'")
    drawn = figures["intervals-symbol-7-transitions"].data["entries"]
    assert (drawn["low"], drawn["high"]) == (
        pytest.approx(list(rows.low), rel=DIGITS),
        pytest.approx(list(rows.high), rel=DIGITS),
    )
    for test in results.tests.query("against != 'pooled'").itertuples():
        bins, real = figures[f"null-symbol-2-{test.against}"].data.values()
        assert sum(bins["count"]) == 19
        assert (bins["low"][0], real["statistic"][0]) == pytest.approx((min(test.null_values), test.statistic))
        assert real["on_scale"] == [test.against == "chain"]
    assert {
        entry.partition(" from ")[0] for entry in figures[f"differences-symbol-2-{BOTH}"].params["labels"][:2]
    } == set(HOSTILE_TOKENS[:2])


def test_a_page_on_many_texts_still_holds_each_finding(results, monkeypatch):
    monkeypatch.setattr(document, "IN_DETAIL", 1)
    [compared] = document.chapters(results)
    said = " ".join(getattr(block, "text", "") for block in compared.sections[0].blocks)
    assert [each for each in StoredClaims.of(results, "plain").sentences() if visible(each) not in said] == []


def test_the_answer_holds_each_finding(results, report):
    [verdicts, *_] = report[-1].answer[-1].columns
    sentences = StoredClaims.of(results, "plain").sentences()
    assert len(sentences) == 5
    assert set(map(visible, sentences)) <= {note.text for note in verdicts}


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ((0.2512, 0.2101, 0.3004), "0.251 (0.210–0.300)"),
        ((4321.5, 2000.4, float("inf")), "4,322 (2,000–∞)"),
        ((float("inf"),) * 3, "∞"),
        ((1.0, 1.0, 1.0), "1.000"),
    ],
)
def test_an_interval_has_the_digits_that_its_width_allows(values, shown):
    assert with_interval(dict(zip(("estimate", "low", "high"), values, strict=True))) == shown
