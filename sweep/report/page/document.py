"""The report: one self-contained page, and each figure as a file."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib.metadata import version
from importlib.util import cache_from_source
from itertools import chain
from pathlib import Path
from typing import Any

import jinja2
import vl_convert

from models.errors import SweepError
from sweep.checks import Names, choice
from sweep.files import replacing
from sweep.report.glyphs import visible
from sweep.report.page import outline
from sweep.report.page.blocks import COMPARISON, Chapter, Figure, Picker, Spec
from sweep.report.page.study import Study
from sweep.report.page.style import STATE_COLOURS, typeset
from sweep.report.page.texts import overview
from sweep.report.states import STAY_HEADINGS
from sweep.report.table import Table
from sweep.report.terminal.progress import FigureProgress
from sweep.storage.folder import StoredResults
from sweep.storage.store import slug

IN_DETAIL = 8  # of more texts, the page has only the comparison
FORMATS = ("svg", "png", "pdf")
PNG_SCALE = 2
ASSETS = Path(__file__).parent / "assets"


def chapters(results: StoredResults, named: Sequence[str] = ()) -> list[Chapter]:
    """The comparison if there are several texts, and then each of them: if they are few, or were `named`."""
    texts = named or results.texts
    studies = list(_studies(results, texts)) if named or len(texts) <= IN_DETAIL else []
    comparison = [overview.chapter(results, texts, studies)] if len(texts) > 1 else []
    return [*comparison, *map(outline.chapter, studies)]


def _studies(results: StoredResults, texts: Sequence[str]) -> Iterator[Study]:
    first = Study(results, texts[0])
    yield first
    yield from (Study(results, text, like=first) for text in texts[1:])


def write_report(
    results: StoredResults,
    figures: str | None = None,
    text: Names | None = None,
    only: Names | None = None,
    progress: bool = False,
) -> Path | str:
    """A page on only some texts has a name of its own, and leaves that on all of them alone."""
    kind = None if figures is None else choice("--figures", figures, FORMATS)
    patterns = [only] if isinstance(only, str) else list(only or ())
    if patterns and not kind:
        raise SweepError("--only picks among the figures' files; give --figures svg, png or pdf with it")
    place, named = results.store.place, results.named(text) if text else []
    name = f"report-{slug(' '.join(named))}.html" if named else "report.html"
    with place.steady():
        shown = chapters(results, named)
        place.write(name, render(shown).encode())
        if kind:
            unshown = results.texts if not named and len(results.texts) > IN_DETAIL else []
            every = chain(shown, map(outline.chapter, _studies(results, unshown)) if unshown else ())
            bar = FigureProgress(progress)
            with bar:
                for stem, spec in _wanted(every, len(shown) + len(unshown), patterns, bar):
                    place.write(f"figures/{stem}.{kind}", image(spec, kind))
                    bar.advance()
    return place.address(name)


def _wanted(
    every: Iterable[Chapter], count: int, patterns: Sequence[str], bar: FigureProgress
) -> Iterator[tuple[str, Spec]]:
    """The figures of so many chapters that match a pattern, or without patterns all, each with its file's stem."""
    kinds, unmatched = set(), list(patterns)
    for number, chapter in enumerate(every, 1):
        figures = chapter.figures
        kinds |= {figure.kind for figure in figures.values()}
        matched = {pattern: _matching(figures, pattern) for pattern in patterns or ["*"]}
        unmatched = [pattern for pattern in unmatched if not matched[pattern]]
        stems = dict.fromkeys(chain.from_iterable(matched.values()))
        bar.expect(len(stems), count - number)
        yield from ((stem, figures[stem].spec(chapter.title)) for stem in stems)
    if unmatched:
        there = f"their names start with {', '.join(sorted(kinds))}" if kinds else "there are none"
        raise SweepError(f"--only {unmatched[0]} matches no figure; {there}")


def _matching(figures: Mapping[str, Figure], pattern: str) -> list[str]:
    """The pattern is a shell's, for a file's stem, for the figure's name in it, or for the first word of that."""
    return [
        stem
        for stem, figure in figures.items()
        if any(fnmatchcase(name, pattern) for name in (stem, figure.name, figure.kind))
    ]


def image(spec: Spec, kind: str) -> bytes:
    options: dict[str, Any] = {"allowed_base_urls": []}
    if kind == "svg":
        return vl_convert.vegalite_to_svg(spec, **options).encode()
    if kind == "png":
        return vl_convert.vegalite_to_png(spec, scale=PNG_SCALE, **options)
    return vl_convert.vegalite_to_pdf(spec, **options)


def render(shown: Sequence[Chapter]) -> str:
    loader = jinja2.FileSystemLoader(ASSETS)
    pages = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    pages.filters.update(kind=lambda block: type(block).__name__, visible=visible, typeset=typeset)
    options = {each.slug: "compared" if each.slug == COMPARISON else each.title for each in shown}
    return pages.get_template("page.html.jinja").render(
        chapters=shown,
        switch=Picker("text", "Show", options, shown[0].slug) if len(shown) > 1 else None,
        colours=STATE_COLOURS,
        stays=Table(STAY_HEADINGS, []),
        payload=_payload(shown),
        vega=_vega(),
        notices=(ASSETS / "notices.txt").read_text(encoding="utf-8"),
    )


def _payload(shown: Sequence[Chapter]) -> str:
    """Every figure as JSON that is safe inside a script element. What figures share is written once, in `parts`."""
    figures = {stem: (each.title, figure) for each in shown for stem, figure in each.figures.items()}
    parts = {id(part): part for _, figure in figures.values() for part in (figure.chart, *figure.data.values())}
    place = {key: at for at, key in enumerate(parts)}
    described = {
        name: {
            "chart": place[id(figure.chart)],
            "data": {dataset: place[id(columns)] for dataset, columns in figure.data.items()},
            "settings": figure.settings,
            "heading": figure.heading(subject),
            "kind": figure.kind,
            "least": figure.least,
            "margin": figure.margin,
        }
        for name, (subject, figure) in figures.items()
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
