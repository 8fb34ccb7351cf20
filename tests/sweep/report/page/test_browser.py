"""The report in Chromium."""

import shutil
import subprocess
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest
import reports
from reports import HOSTILE_NAME, HOSTILE_TOKENS, PLAIN_NAME

import sweep
from sweep.report.page.style import label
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
def careers_report(browser, tmp_path_factory):
    return reports.careers(tmp_path_factory.mktemp("careers")).report()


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
        assert shown(page) == ["texts"]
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
        assert sorted(labels) == sorted("012345" + "012")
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
        assert {tooltip(page, x + aside, y)["run_id"] for aside in (-6, 0, 6)} == {optima.run_id.iloc[0]}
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
