"""The report: one self-contained page, and each figure as a file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import vl_convert

from models.errors import SweepError
from sweep.checks import choice
from sweep.files import replacing
from sweep.report.page.blocks import Figure, Section, figures_in
from sweep.report.page.outline import Chapter, chapter
from sweep.report.page.sections import texts
from sweep.report.page.study import Study
from sweep.report.page.style import STATE_COLOURS
from sweep.storage.folder import StoredResults

FORMATS = ("svg", "png", "pdf")
PNG_SCALE = 2
ASSETS = Path(__file__).parent / "assets"


class Report(NamedTuple):
    chapters: list[Chapter]
    comparison: Section | None

    @property
    def figures(self) -> dict[str, Figure]:
        """By the stems of their files."""
        shared = {figure.name: figure for figure in figures_in([self.comparison] if self.comparison else [])}
        return shared | {
            f"{each.slug}-{figure.name}": figure for each in self.chapters for figure in figures_in(each.sections)
        }


def build(results: StoredResults) -> Report:
    studies = [Study(results, text) for text in results.texts]
    return Report([chapter(study) for study in studies], texts.section(studies) if len(studies) > 1 else None)


def write_report(results: StoredResults, figures: str | None = None) -> Path | str:
    kind = None if figures is None else choice("--figures", figures, FORMATS)
    place = results.store.place
    with place.steady():
        report = build(results)
    place.write("report.html", render(report).encode())
    if kind:
        for name, figure in report.figures.items():
            place.write(f"figures/{name}.{kind}", image(figure, kind))
    return place.address("report.html")


def image(figure: Figure, kind: str) -> bytes:
    options: dict[str, Any] = {"allowed_base_urls": []}
    if kind == "svg":
        return vl_convert.vegalite_to_svg(figure.spec, **options).encode()
    if kind == "png":
        return vl_convert.vegalite_to_png(figure.spec, scale=PNG_SCALE, **options)
    return vl_convert.vegalite_to_pdf(figure.spec, **options)


def render(report: Report) -> str:
    loader = jinja2.FileSystemLoader(ASSETS)
    pages = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    pages.filters["kind"] = lambda block: type(block).__name__
    figures = report.figures
    return pages.get_template("page.html.jinja").render(
        report=report,
        names={figure: name for name, figure in figures.items()},
        colours=STATE_COLOURS,
        payload=_payload(figures),
        vega=_vega(),
        notices=(ASSETS / "notices.txt").read_text(encoding="utf-8"),
    )


def _payload(figures: Mapping[str, Figure]) -> str:
    """Every figure as JSON that is safe inside a script element. What figures share is written once, in `parts`."""
    parts = {id(part): part for figure in figures.values() for part in (figure.chart, *figure.data.values())}
    place = {key: at for at, key in enumerate(parts)}
    described = {
        name: {
            "chart": place[id(figure.chart)],
            "data": {dataset: place[id(columns)] for dataset, columns in figure.data.items()},
            "settings": figure.settings,
        }
        for name, figure in figures.items()
    }
    content = {"figures": described, "parts": list(parts.values())}
    return json.dumps(content, separators=(",", ":"), ensure_ascii=False, allow_nan=False).replace("<", "\\u003c")


def _vega() -> str:
    """The drawing libraries as one script. Bundling takes longer than the report, so it is kept with the bytecode."""
    kept = Path(cache_from_source(__file__)).with_name(f"vega-{version('vl-convert-python')}.js")
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(SweepError), replacing(kept) as file:  # an installation may be read-only
        file.write(script.encode())
    return script
