"""The report in Chromium."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import reports
from reports import HOSTILE_NAME, HOSTILE_TOKENS, PLAIN_NAME
from support import in_process

import sweep
from models.inference import viterbi
from models.order.entropy import entropies
from sweep.report.claims.stored import StoredClaims
from sweep.report.page.style import label
from sweep.report.states import probability
from sweep.storage.store import slug

playwright = pytest.importorskip("playwright.sync_api")

QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
NEAR_ARE_DRAWN = """[...document.querySelectorAll('.chart:not(.drawn)')].every((chart) => {
    const { top, bottom } = chart.getBoundingClientRect();
    return !chart.offsetParent || top > innerHeight || bottom < 0;
})"""
# In the pixels of the screen, whatever scales it
SMALLEST_LETTERS = """Math.min(...[...document.querySelectorAll('article svg text')]
    .filter((text) => text.checkVisibility() && text.textContent)
    .map((text) => [parseFloat(text.getAttribute('font-size')), text.getScreenCTM()])
    .map(([size, scale]) => size * Math.hypot(scale.a, scale.b)))"""
CUT_CELLS = """[...document.querySelectorAll('th, td')]
    .filter((cell) => cell.checkVisibility())
    .filter((cell) => cell.getBoundingClientRect().right > cell.closest('.block').getBoundingClientRect().right + 1)
    .map((cell) => cell.textContent)"""
LAPTOP, WHOLE_PAGE = {"width": 1280, "height": 800}, {"width": 1280, "height": 16_000}
PHONE = {"width": 390, "height": 30_000}
LEGIBLE_PIXELS, LEGIBLE_POINTS = 8.5, 6.5
A, B = (slug(name) for name in reports.TWINS)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        found = [*map(shutil.which, ("chromium", "chromium-browser", "google-chrome")), driver.chromium.executable_path]
        program = next((path for path in found if path and Path(path).exists()), None)
        if not program:
            pytest.skip("no Chromium is installed")
        with driver.chromium.launch(executable_path=program, args=QUIET.split()) as launched:
            yield launched


@pytest.fixture(scope="module")
def results(browser, tmp_path_factory):
    return sweep.load(reports.swept(tmp_path_factory))


@pytest.fixture(scope="module")
def report(results):
    return results.report()


@pytest.fixture(scope="module")
def twins(browser, tmp_path_factory):
    return sweep.load(reports.twins(tmp_path_factory))


@pytest.fixture(scope="module")
def twins_report(twins):
    return twins.report()


@pytest.fixture(scope="module")
def careers(browser, tmp_path_factory):
    return reports.careers(tmp_path_factory.mktemp("careers"))


@pytest.fixture(scope="module")
def careers_report(careers):
    return careers.report()


@pytest.fixture(scope="module")
def assorted(browser, tmp_path_factory):
    return reports.assorted(tmp_path_factory.mktemp("assorted"))


@pytest.fixture(scope="module")
def assorted_report(assorted):
    return assorted.report(text=["hindi", "russian", "glyphs", "genome", "words"])


@contextmanager
def opened(browser, path, choices="", window=LAPTOP):
    """A report, which may neither complain nor ask for anything but itself."""
    complaints, requests = [], set()
    with browser.new_page(viewport=window) as page:
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.add(request.url))
        page.goto(path.as_uri() + (choices and f"#{choices}"))
        page.wait_for_function(NEAR_ARE_DRAWN)
        yield page
    assert complaints == []
    assert requests == {path.as_uri()}


def pick(page, name, value):
    page.locator(f"input[name='{name}'][value='{value}']:visible").click()
    page.wait_for_function(NEAR_ARE_DRAWN)


def picked(page):
    return dict(page.locator("nav input:checked:visible").evaluate_all("(all) => all.map((it) => [it.name, it.value])"))


def shown(page, kind=""):
    names = page.locator(".chart:visible").evaluate_all("(charts) => charts.map((chart) => chart.dataset.figure)")
    return [name for name in names if kind in name]


def chart(page, name):
    found = page.locator(f"[data-figure='{name}']")
    found.evaluate("(chart) => chart.scrollIntoView({ block: 'center' })")
    found.locator("svg").wait_for()
    page.wait_for_function(NEAR_ARE_DRAWN)
    return found


def saved(page, name, kind="SVG"):
    """By the keyboard alone."""
    figure = page.locator("figure").filter(has=page.locator(f"[data-figure='{name}']"))
    figure.get_by_role("button", name=f"Save as {kind}").focus()
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == f"{name}.{kind.lower()}"
    return download.value.path().read_bytes()


def words(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


def spelled_out(run):
    word, _, count = run.partition("×")
    return [word] * int(count or 1)


def tooltip(page, x, y):
    page.mouse.move(0, 0)
    page.mouse.move(x, y)
    cells = page.locator("#vg-tooltip-element.visible td").all_text_contents()
    return dict(zip(cells[::2], cells[1::2], strict=True))


def rows_of(table):
    return [row.locator("th, td").all_inner_texts() for row in table.locator("tbody tr").all()]


def column(table, heading):
    at = table.locator("thead th").all_text_contents().index(heading)
    return [" ".join(row[at].split()) for row in rows_of(table)]


def settled(page):
    page.wait_for_function(NEAR_ARE_DRAWN)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def middle(mark):
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_first_screen_has_the_verdict_and_the_states(browser, twins, twins_report):
    verdict = twins.verdict(reports.TWINS[0])
    with opened(browser, twins_report, f"text={A}") as page:
        rows = page.locator(".profiles:visible tbody tr")
        assert rows.count() == verdict.states
        for element in [*(page.locator("p:visible").get_by_text(each) for each in verdict.sentences), rows.last]:
            playwright.expect(element).to_be_in_viewport(ratio=1)


def test_the_controls_choose_what_is_shown(browser, report):
    text = slug(PLAIN_NAME)
    with opened(browser, report) as page:
        assert shown(page) == ["texts", "gains"]
        pick(page, "text", text)
        pick(page, "states", "state-2")
        assert shown(page, "emission") == [f"{text}-emission-state-2"]
        pick(page, "simulated-scale", "absolute")
        pick(page, "simulated-order", "alphabetical")
        wanted = f"{text}-pairs-simulated-state-2-absolute-alphabetical"
        assert shown(page, "simulated") == [wanted]
        assert chart(page, wanted).locator("path").count() > 3 * 20**2


def test_choices_are_kept_in_the_address_through_back_and_a_reload(browser, twins_report):
    def agrees(page):
        playwright.expect(page.locator("h1:visible")).to_have_text(reports.TWINS[1])
        assert picked(page) == {"text": B, "states": "symbol-5"}
        assert shown(page, "emission") == [f"{B}-emission-symbol-5"]

    with opened(browser, twins_report) as page:
        pick(page, "text", B)
        pick(page, "states", "symbol-5")
        assert page.url.endswith(f"#text={B}&states=symbol-5")
        page.goto("about:blank")
        page.go_back()
        agrees(page)
        page.get_by_role("link", name="Local optima").click()
        link = page.url
        page.reload()
        agrees(page)
    with opened(browser, twins_report, link.partition("#")[2]) as page:
        agrees(page)
        playwright.expect(page.get_by_role("heading", name="Local optima")).to_be_in_viewport()


def test_the_keyboard_switches_the_text_and_keeps_the_count_and_the_place(browser, twins_report):
    with opened(browser, twins_report, f"text={A}&states=symbol-4&section=the-model") as page:
        switch = page.locator("nav input[name='text']:checked")
        playwright.expect(switch).to_be_in_viewport()
        switch.focus()
        page.keyboard.press("ArrowRight")
        assert picked(page) == {"text": B, "states": "symbol-4"}
        playwright.expect(page.get_by_role("heading", name="The model", exact=True)).to_be_in_viewport()
        page.keyboard.press("Tab")
        page.keyboard.press("ArrowRight")
        assert shown(page, "emission") == [f"{B}-emission-symbol-5"]


def test_an_address_that_names_nothing_shows_the_defaults(browser, twins_report):
    with opened(browser, twins_report, "text=%22%5D&states=symbol-99&section=%3Cb%3E") as page:
        assert picked(page) == {"text": "all", "states": "symbol-3"}


def test_the_keyboard_saves_the_figure(browser, twins_report):
    with opened(browser, twins_report, f"text={A}") as page:
        picture = ElementTree.fromstring(saved(page, f"{A}-path-symbol-3"))
        assert picture.tag == "{http://www.w3.org/2000/svg}svg"
        [image] = picture.iter("{http://www.w3.org/2000/svg}image")
        assert any(value.startswith("data:image/png") for value in image.attrib.values())
        assert saved(page, f"{A}-emission-symbol-3", "PNG").startswith(b"\x89PNG")


def test_heat_maps_and_saved_figures_stand_alone(browser, twins_report):
    """The symbols are digits, like the states."""
    with opened(browser, twins_report, f"text={A}&states=symbol-3") as page:
        titles = {
            "emission": ["symbol", "state"],
            "membership": ["symbol", "state"],
            "transition": ["next state", "state"],
        }
        for kind, wanted in titles.items():
            assert chart(page, f"{A}-{kind}-symbol-3").locator(".role-axis-title").all_text_contents() == wanted
        labels = chart(page, f"{A}-emission-symbol-3").locator(".role-axis-label text").all_text_contents()
        assert sorted(labels)[:6] == list("012345")
        page.locator("summary:visible", has_text="A fit to pairs").click()
        pairs = words(saved(page, f"{A}-pairs-simulated-symbol-3-relative-state"))
        for part in (reports.TWINS[0], "at 3 states", "first symbol", "second symbol", "Grey pairs never occur"):
            assert part in pairs
        assert "A ring is each score's choice" in words(saved(page, f"{A}-selection-symbol"))
        assert "at 3 states" in words(saved(page, f"{A}-hits-symbol-3"))


def test_the_ring_and_the_histories_tell_their_own_values(browser, twins, twins_report):
    optima = twins.frame("optima", reports.TWINS[0]).query("states == 5")
    assert len(optima) > 2
    with opened(browser, twins_report, f"text={A}&states=symbol-5") as page:
        x, y = middle(chart(page, f"{A}-hits-symbol-5").locator(".role-mark.mark-symbol").last.locator("path"))
        assert {tooltip(page, x + aside, y)["run"] for aside in (-6, 0, 6)} == {optima.run_id.iloc[0]}
        steps = chart(page, f"{A}-histories-symbol-5").locator(".role-mark.mark-rule").last.locator("line")
        own = steps.evaluate_all("(lines) => lines.map((line) => line.__data__.datum)")
        best = [at for at, step in enumerate(own) if step["best"]]
        assert len(best) > 5
        for at in best:
            told = tooltip(page, *middle(steps.nth(at)))
            assert (told["rank"], told["steps"]) == (str(own[at]["rank"]), own[at]["steps"])
        others = [tooltip(page, *middle(steps.nth(at))) for at in range(0, best[0], 7)]
        assert all(others)
        assert len({told["rank"] for told in others}) > 2


def test_hits_are_counted_among_the_random_restarts(browser, twins, twins_report):
    runs = twins.frame("runs", reports.TWINS[0]).query("states == 5")
    hits = twins.frame("selection", reports.TWINS[0]).query("states == 5").hits.item()
    assert len(runs) > reports.TWIN_RESTARTS
    with opened(browser, twins_report, f"text={A}&states=symbol-5") as page:
        said = page.locator("section[data-section='local-optima']:visible").inner_text()
        assert f"{hits} of {reports.TWIN_RESTARTS} random restarts reached the best" in said
        assert f"\n5\t{hits} of {reports.TWIN_RESTARTS}\t" in said


def test_two_texts_are_compared_at_any_count_with_their_states_matched(browser, twins_report):
    def columns(page):
        lists = page.locator("section[data-section='the-states-compared'] .groups:visible").last.get_by_role("list")
        return [
            [set(row.locator("bdi").all_text_contents()) for row in own.get_by_role("listitem").all()]
            for own in lists.all()
        ]

    with opened(browser, twins_report) as page:
        page.locator("summary:visible", has_text="in groups").click()
        first, second = columns(page)
        assert sorted(map(sorted, first)) == [["0", "1"], ["2", "3"], ["4", "5"]]
        assert [left ^ right for left, right in zip(first, second, strict=True)].count({reports.MOVED}) == 2
        assert page.locator(".groups:visible").last.locator(".differs").all_text_contents() == [reports.MOVED] * 2
        pick(page, "states", "symbol-5")
        assert list(map(len, columns(page))) == [5, 5]


@pytest.mark.parametrize("text", ["all", slug(PLAIN_NAME)])
def test_a_phone_shows_letters_that_can_be_read(browser, report, text):
    with opened(browser, report, f"text={text}", PHONE) as page:
        assert page.locator(".chart:visible:not(.drawn)").count() == 0
        assert page.evaluate(SMALLEST_LETTERS) >= LEGIBLE_PIXELS
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@pytest.mark.parametrize("width", [320, PHONE["width"], 720])
def test_no_table_is_cut_in_a_narrow_window(browser, careers_report, width):
    with opened(browser, careers_report) as page:
        page.set_viewport_size(LAPTOP | {"width": width})
        page.evaluate("new Promise(requestAnimationFrame)")
        assert page.evaluate(CUT_CELLS) == []
        pick(page, "text", A)
        assert page.locator("td:visible", has_text="0.05").count() > 0
        assert page.evaluate(CUT_CELLS) == []


def test_a_table_that_is_too_wide_names_each_value_and_is_a_table_again_when_it_fits(browser, careers_report):
    with opened(browser, careers_report, f"text={A}&section=tests", LAPTOP | {"width": PHONE["width"]}) as page:
        table = page.locator("section[data-section='tests']:visible table")
        p_value = table.locator("td:last-child").first
        assert p_value.evaluate("(cell) => getComputedStyle(cell, '::before').content") == '"p"'
        playwright.expect(table.locator("thead")).to_be_hidden()
        page.set_viewport_size(LAPTOP)
        playwright.expect(table.locator("thead")).to_be_visible()


def test_a_career_that_is_written_out_is_whole_or_marked_as_cut(browser, careers_report):
    """The passage's 480 symbols end 16 months into a stay of 40."""
    with opened(browser, careers_report, f"text={A}") as page:
        lines = page.locator(".passage:visible").all_text_contents()
    careers = [[word for run in line.split() for word in spelled_out(run)] for line in lines]
    assert careers == [reports.CAREER] * 7


@pytest.mark.skipif(not shutil.which("pdftohtml"), reason="poppler is not installed")
def test_a_print_on_a4_cuts_nothing_and_can_be_read(browser, report, tmp_path):
    with opened(browser, report, f"text={slug(PLAIN_NAME)}") as page:
        cells = page.locator(".numbers:visible td:last-child").all_text_contents()
        page.pdf(path=tmp_path / "report.pdf", format="A4")
    command = ["pdftohtml", "-xml", "-stdout", "-i", "-zoom", "3", tmp_path / "report.pdf"]
    printed = ElementTree.fromstring(subprocess.run(command, capture_output=True, check=True).stdout)
    text = " ".join(printed.itertext())
    assert [cell for cell in cells if cell.removeprefix("−") not in text] == []
    assert "times chance" in text  # a legend far below the window
    assert min(int(font.get("size")) for font in printed.iter("fontspec")) / 3 >= LEGIBLE_POINTS


def test_the_page_can_be_read_at_64_states(browser, tmp_path):
    with opened(browser, reports.of_64_states(tmp_path).report(), window=WHOLE_PAGE) as page:
        colours = page.locator(".profiles th .state").evaluate_all(
            "(all) => all.map((it) => getComputedStyle(it).borderLeftColor)"
        )
        assert len(set(colours)) == 64
        assert page.evaluate(SMALLEST_LETTERS) >= LEGIBLE_PIXELS
        for kind in ("path", "transition"):
            labels = page.locator(f"[data-figure*='-{kind}-'] .role-axis-label").last.locator("text")
            drawn = sorted(
                labels.evaluate_all("(all) => all.map((it) => [it.getBoundingClientRect().top, it.textContent])")
            )
            assert [text.partition(":")[0] for _, text in drawn] == list(map(str, range(64)))
            assert min(after - before for (before, _), (after, _) in pairwise(drawn)) >= 11


def test_one_person_is_found_by_name_or_by_pointing(browser, careers, careers_report):
    corpus = careers.corpus(reports.TWINS[0])
    path = viterbi(careers.best(4, text=reports.TWINS[0]).hmm, corpus.codes, corpus.bounds)[slice(*corpus.bounds[9:11])]
    with opened(browser, careers_report, f"text={A}") as page:
        box = chart(page, f"{A}-path-symbol-4").locator("image").bounding_box()
        stays, place = page.locator(".finder:visible table"), (box["x"] + box["width"] * 0.02, box["y"] + 30)
        page.get_by_label("Read the stays of").locator("visible=true").fill("person 9")
        playwright.expect(stays.locator("tbody tr").last).to_contain_text("employment")
        read = [
            (at, int(state[0])) for start, end, _, state in rows_of(stays) for at in range(int(start), int(end) + 1)
        ]
        assert read == list(enumerate(path, 1))
        told = tooltip(page, *place)
        assert (told["sequence"], told["position"], told["state"].split()[-1]) == ("person 1", "2", "school")
        page.mouse.click(*place)
        playwright.expect(page.locator(".finder:visible input")).to_have_value("person 1")
        page.locator(".finder:visible input").fill("nobody")
        playwright.expect(page.locator(".finder:visible output")).to_contain_text("No sequence")


def test_the_first_screen_links_to_a_table_of_segments(browser, assorted_report):
    with opened(browser, assorted_report, f"text={slug('genome')}") as page:
        link, table = page.get_by_role("link", name="segments"), page.locator("[data-section='segments']:visible table")
        playwright.expect(link).to_be_in_viewport()
        link.click()
        playwright.expect(table).to_be_in_viewport(ratio=1)
        starts, ends = ([int(cell.replace(",", "")) for cell in column(table, name)] for name in ("start", "end"))
        assert ends == pytest.approx(reports.GENOME_ENDS, abs=20)
        assert starts == [1, ends[0] + 1, ends[1] + 1]
        assert [cell.split()[1] for cell in column(table, "state")] == ["GC-rich", "AT-rich", "GC-rich"]


def test_the_markov_order_is_said_where_a_hidden_model_wins(browser, twins, twins_report):
    assert twins.verdict(reports.TWINS[0]).kind == "hidden"
    order = twins.frame("held_out", reports.TWINS[0]).query("kind == 'chain' and selected")["size"].item()
    with opened(browser, twins_report, f"text={A}&section=markov-order") as page:
        playwright.expect(page.locator("p:visible", has_text=f"has order {order}:")).to_be_in_viewport()


def test_a_stay_has_its_interval_and_its_mean_in_the_data_beside_it(browser, careers, careers_report):
    """Everybody ends in employment: seven for 40 months, and five for 9."""
    with opened(browser, careers_report, f"text={A}") as page:
        table = page.locator(".profiles:visible")
        employed = [cell.split()[0] for cell in column(table, "emits")].index("employment")
        assert column(table, "in the data")[employed] == f"{(7 * 40 + 5 * 9) / 12:.1f}"
        school = [cell.split()[0] for cell in column(table, "emits")].index("school")
        lasts, low, high = map(float, re.findall(r"[\d.]+", column(table, "lasts")[school]))
        [stored] = careers.intervals.query(f"quantity == 'dwell' and state == {school}").itertuples()
        assert (lasts, low, high) == pytest.approx((stored.estimate, stored.low, stored.high), abs=0.5)
        assert "dwell" not in page.locator("article:visible").inner_text().lower()


def test_a_state_has_one_name_everywhere_which_no_digit_can_be_taken_for(browser, twins_report):
    with opened(browser, twins_report, f"text={A}&states=symbol-3", WHOLE_PAGE) as page:
        titles = page.locator(".profiles:visible th .state").evaluate_all("(all) => all.map((it) => it.title)")
        names = {title.removeprefix("state ") for title in titles}
        assert sorted("".join(sorted(re.fullmatch(r"S\d: “(\d)” “(\d)”", name).groups())) for name in names) == [
            "01",
            "23",
            "45",
        ]
        for kind in ("path", "graph", "transition", "emission", "membership"):
            assert names <= set(chart(page, f"{A}-{kind}-symbol-3").locator("text").all_text_contents())
        told = tooltip(page, *middle(chart(page, f"{A}-transition-symbol-3").locator(".role-mark path").first))
        assert {told["state"], told["next state"]} <= names


def test_tooltips_have_words_and_few_digits(browser, careers_report):
    told = """[...document.querySelectorAll('.role-mark > *')].map((mark) => mark.__data__?.tooltip)
        .filter((tooltip) => tooltip instanceof Object).flatMap(Object.entries)"""
    with opened(browser, careers_report, window=WHOLE_PAGE) as page:
        pick(page, "text", A)
        page.evaluate("document.querySelectorAll('main details').forEach((each) => (each.open = true))")
        settled(page)
        entries = page.evaluate(told)
    titles = {title for title, _ in entries}
    assert len(titles) > 25
    assert titles & {"target", "value", "estimate", "other_estimate", "low", "high", "p_value", "run_id"} == set()
    assert [value for title, value in entries if title != "run" and re.search(r"\.\d*[1-9]\d{6}", str(value))] == []


def test_what_was_devised_for_writing_is_folded_away_from_other_data(browser, report, twins_report):
    with opened(browser, twins_report, f"text={A}") as page:
        assert (
            re.findall(r"pair score|\bgroup of|Zandbergen's groups", page.locator("article:visible").inner_text()) == []
        )
        page.locator("summary:visible", has_text="A fit to pairs").click()
        assert chart(page, f"{A}-scores-symbol").locator("svg").is_visible()
    with opened(browser, report, f"text={slug(PLAIN_NAME)}") as page:
        assert page.locator("main summary:visible").count() == 0


def test_many_texts_are_labelled_and_only_those_of_one_script_are_mapped(browser, assorted):
    with opened(browser, assorted.report(), window=WHOLE_PAGE) as page:
        table, said = page.locator(".numbers").first, page.locator("main").inner_text()
        assert column(table, "data set") == assorted.texts
        h2 = dict(zip(assorted.texts, column(table, "h2"), strict=True))
        assert (h2["words"][0], h2["genome"]) == (">", f"{entropies(assorted.corpus('genome')).h2:.2f}")
        assert set(h2.values()) <= set(chart(page, "texts").locator("text").all_text_contents())
        orders = dict(zip(assorted.texts, column(table, "order"), strict=True))
        assert (orders["russian"], orders["words"][0] == "≥") == ("≥2", False)
        held_out = assorted.frame("held_out", "genome").query("kind == 'hidden'").log_prob.item()
        assert column(table, "held-out")[assorted.texts.index("genome")] == f"{-held_out:.2f}"
        assert ("--first 1000 " in said, "in doubt" in said) == (True, False)
        labels = chart(page, "texts").locator(".role-axis-label text").all_text_contents()
        assert {label.partition(" (")[0] for label in labels} >= set(assorted.texts)
        mapped = set(chart(page, "groups-symbol-2").locator("text").all_text_contents()) & set(assorted.texts)
        assert mapped == {"glyphs", *(f"part {at}" for at in range(4))}


def test_states_are_not_matched_across_scripts(browser, assorted_report):
    with opened(browser, assorted_report) as page:
        compared = page.locator("section[data-section='the-states-compared']")
        assert "their alphabets hardly overlap" in compared.inner_text()
        assert compared.locator(".groups").count() == 0


def test_a_state_of_words_lists_many_and_no_mark_looks_like_a_word(browser, assorted_report):
    with opened(browser, assorted_report, f"text={slug('words')}") as page:
        for cell in page.locator(".profiles:visible .emits").all():
            listed = cell.locator("bdi").all_text_contents()
            assert (len(listed) > 15, listed.index("<rare>")) == (True, len(listed) - 1)
        shared = page.locator(".shared:visible").first
        assert shared.evaluate("(chip) => getComputedStyle(chip, '::before').content") == "none"


def test_a_comparison_is_said_once_above_the_two_texts_and_with_each(browser, twins, tmp_path):
    shutil.copytree(twins.folder, tmp_path, dirs_exist_ok=True)
    results = sweep.load(tmp_path)
    with in_process():
        results.compare(states=3, replicates=19, report=False)
    [contrast] = StoredClaims.of(results, reports.TWINS[0]).contrasts
    assert re.search(r"state that emits .*: \S+ in first and \S+ in second", contrast.finding())
    with opened(browser, results.report()) as page:
        for text in ("all", A, B):
            pick(page, "text", text)
            assert page.locator("[data-section='']:visible").inner_text().count(contrast.finding()) == 1


def test_a_p_that_could_be_no_less_says_so_on_the_first_screen(browser, careers_report):
    with opened(browser, careers_report, f"text={A}") as page:
        said = page.locator("[data-section='']:visible").get_by_text("the least that 19 replicates can give")
        playwright.expect(said.first).to_be_in_viewport()


def test_the_chance_of_the_next_state_is_that_of_the_matrix_and_the_diagram(browser, twins, twins_report):
    matrix = twins.best(3, text=reports.TWINS[0]).transition
    wanted = (matrix - np.diag(matrix.diagonal())).max(axis=1)
    with opened(browser, twins_report, f"text={A}&states=symbol-3") as page:
        told = [float(cell.rstrip("%")) / 100 for cell in column(page.locator(".profiles:visible"), "chance")]
        assert told == pytest.approx(wanted, abs=0.005)
        assert {probability(each, 2) for each in wanted} <= set(words(saved(page, f"{A}-graph-symbol-3")).split())


@pytest.mark.parametrize("kind", ["selection-symbol", "transition-symbol-{}", "histories-symbol-{}"])
def test_the_readers_place_is_kept_while_the_arrow_keys_change_the_count(browser, twins_report, kind):
    def top(count):
        return page.locator(f"figure:has([data-figure='{A}-{kind.format(count)}'])").bounding_box()["y"]

    with opened(browser, twins_report, f"text={A}&states=symbol-2") as page:
        page.locator("nav input[name='states']:checked:visible").focus()
        for _ in range(2):
            page.mouse.wheel(0, top(2) - 60)
            page.wait_for_function("scrollY > 0")
            settled(page)
        before = top(2)
        for count in (3, 4, 5):
            page.keyboard.press("ArrowRight")
            settled(page)
            assert top(count) == pytest.approx(before, abs=2)


def test_the_focus_follows_a_link_of_the_bar(browser, twins_report):
    with opened(browser, twins_report, f"text={A}") as page:
        page.get_by_role("link", name="Markov order").focus()
        page.keyboard.press("Enter")
        playwright.expect(page.get_by_role("heading", name="Markov order", exact=True)).to_be_in_viewport()
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.closest('section')?.dataset.section") == "markov-order"


def test_a_rare_glyph_spaces_out_nothing_and_tall_letters_have_room(browser, assorted_report):
    with opened(browser, assorted_report, f"text={slug('glyphs')}") as page:
        passage = page.locator(".passage:visible").text_content()
        assert ("‹@152;›" in passage, " " in passage) == (True, False)
        pick(page, "text", slug("hindi"))
        labels = chart(page, f"{slug('hindi')}-pairs-symbol-absolute-frequency").locator(".role-axis-label").last
        boxes = sorted(
            (box["y"], box["height"]) for box in (each.bounding_box() for each in labels.locator("text").all())
        )
        assert len(boxes) >= 20
        assert all(top + height <= below + 0.5 for (top, height), (below, _) in pairwise(boxes))


def test_users_text_stays_text_in_labels_and_tooltips(browser, report):
    with opened(browser, report, f"text={slug(HOSTILE_NAME)}&states=symbol-2", WHOLE_PAGE) as page:
        assert page.locator("h1:visible").text_content() == HOSTILE_NAME
        name = f"{slug(HOSTILE_NAME)}-emission-symbol-2"
        assert set(map(label, HOSTILE_TOKENS)) <= set(chart(page, name).locator("text").all_text_contents())
        cells = chart(page, name).locator(".role-mark.mark-rect").first.locator("path").all()[: len(HOSTILE_TOKENS)]
        assert sorted(tooltip(page, *middle(cell))["symbol"] for cell in cells) == sorted(map(label, HOSTILE_TOKENS))
        assert HOSTILE_NAME in words(saved(page, name))
        pick(page, "states", "symbol-1")


@pytest.mark.parametrize("method", ["ga", None])
def test_an_interrupted_sweep(browser, results, tmp_path, method):
    interrupted = reports.interrupted(results.folder, tmp_path, lambda row: row["method"] == method)
    with opened(browser, interrupted.report(), f"text={slug(PLAIN_NAME)}") as page:
        assert "unfinished" in page.locator(".warning:visible").first.text_content()
        assert bool(shown(page)) == bool(method)
