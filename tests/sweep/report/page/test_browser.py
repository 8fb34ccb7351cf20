"""The report in Chromium."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
import reports
from reports import HOSTILE_NAME, HOSTILE_TOKENS, PLAIN_NAME

import sweep
from sweep.report.page.style import label
from sweep.storage.store import slug

playwright = pytest.importorskip("playwright.sync_api")

QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
ALL_DRAWN = "[...document.querySelectorAll('.chart:not(.drawn)')].every((chart) => !chart.offsetParent)"
WHOLE_PAGE = {"width": 1200, "height": 16_000}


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


@contextmanager
def opened(browser, results):
    """The report, which may neither complain nor ask for anything but itself."""
    address, complaints, requests = results.report().as_uri(), [], []
    with browser.new_page(viewport=WHOLE_PAGE) as page:
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.wait_for_function(ALL_DRAWN)
        yield page
    assert complaints == []
    assert requests == [address]


def pick(page, name, value):
    page.check(f"input[name='{name}'][value='{value}']")
    page.wait_for_function(ALL_DRAWN)


def shown(page):
    return page.locator(".chart:visible").evaluate_all("(charts) => charts.map((chart) => chart.dataset.figure)")


def test_the_controls_choose_what_is_shown(browser, results):
    text = slug(PLAIN_NAME)
    with opened(browser, results) as page:
        assert not any(name.startswith(text) for name in shown(page))
        pick(page, "text", text)
        pick(page, f"{text}-states", "state-2")
        assert [name for name in shown(page) if "emission" in name] == [f"{text}-emission-state-2"]
        assert page.get_by_text("The best model of 2 + space states").is_visible()
        pick(page, f"{text}-simulated-scale", "absolute")
        pick(page, f"{text}-simulated-order", "alphabetical")
        wanted = f"{text}-pairs-simulated-state-2-absolute-alphabetical"
        assert [name for name in shown(page) if "simulated" in name] == [wanted]
        assert page.locator(f"[data-figure='{wanted}'] svg path").count() > 3 * 20**2
        assert page.locator(".vega-actions a").first.text_content() == "Save as SVG"
        assert page.get_by_text("Vega Editor").count() == 0


def test_users_text_stays_text_in_labels_and_tooltips(browser, results):
    with opened(browser, results) as page:
        assert page.locator(".answer h2").first.text_content() == HOSTILE_NAME
        chart = page.locator(f"[data-figure='{slug(HOSTILE_NAME)}-emission-symbol-2']")
        assert set(map(label, HOSTILE_TOKENS)) <= set(chart.locator("text").all_text_contents())
        told = []
        for cell in chart.locator(".mark-rect").first.locator("path").all()[: len(HOSTILE_TOKENS)]:
            cell.hover(force=True)  # its number lies on top, and has the same tooltip
            told.append(page.locator("#vg-tooltip-element .value").nth(1).text_content())
        assert sorted(told) == sorted(map(label, HOSTILE_TOKENS))
        pick(page, f"{slug(HOSTILE_NAME)}-states", "symbol-1")


@pytest.mark.parametrize("method", ["ga", None])
def test_an_interrupted_sweep(browser, results, tmp_path, method):
    with opened(browser, reports.interrupted(results.folder, tmp_path, lambda row: row["method"] == method)) as page:
        assert "unfinished" in page.locator(".warning:visible").first.text_content()
        assert bool(shown(page)) == bool(method)
