"""Local optima: where the runs ended."""

from collections import defaultdict
from collections.abc import Sequence

from models.search.methods import METHODS
from sweep.report.findings import Row, mode_prefix
from sweep.report.page.blocks import Block, Figure, Groups, Note, Table, columns_of, thinned
from sweep.report.page.charts import search
from sweep.report.page.study import Fits, Size, Study
from sweep.report.page.style import METHOD_NAMES, NO_NUMBER, number, without_noise
from sweep.report.page.symbols import (
    groups_of,
    moved_symbols,
)
from sweep.storage.run_index import Entry
from sweep.tables.runs import Cell
from sweep.wording import capitalised, counted

RUN_POINTS = 3000  # in one method's panel
OPTIMA = 150
SPREAD = 0.6  # of one state count's points, in states
GOLDEN = 0.618034  # multiples of it spread evenly, with no random numbers


def overview(study: Study) -> list[Block]:
    return [*(_runs(study, spaces) for spaces in study.modes), _table(study)]


def _points(cell: Cell, entries: Sequence[Entry]) -> list[Row]:
    return [
        {
            "states": cell.states,
            "origin": entry.origin,
            "run_id": entry.run_id,
            "score": cell.traits.objective.sign * entry.merit,
            "offset": round(SPREAD * ((turn * GOLDEN + 0.5) % 1 - 0.5), 2),
        }
        for turn, entry in enumerate(entries)
    ]


def _runs(study: Study, spaces: str) -> Figure:
    sizes = study.sizes(spaces)
    cells = [cell for size in sizes for cell in study.cells(size)]
    rows: dict[str, list[Row]] = defaultdict(list)
    for cell in cells:
        rows[cell.method] += _points(cell, thinned(study.runs[cell], max(RUN_POINTS // len(sizes), 2)))
    drawn = [row["origin"] for each in rows.values() for row in each]
    total = sum(len(study.runs[cell]) for cell in cells)
    caption = (
        f"{mode_prefix(spaces, len(study.modes))}Every run's score, spread sideways. Runs at one optimum lie level."
    )
    if len(drawn) < total:
        caption += f" Only {len(drawn):,} of {total:,} runs are drawn, evenly by rank, with each best and worst."
    methods = tuple(method for method in METHOD_NAMES if method in rows)
    chart = search.runs(methods, tuple(origin for origin in search.ORIGINS if origin in drawn))
    rare_on_top = {method: sorted(rows[method], key=lambda row: row["origin"] != "random") for method in methods}
    return Figure(f"runs-{spaces}", caption, chart, {method: columns_of(own) for method, own in rare_on_top.items()})


def _table(study: Study) -> Table:
    methods = [method for method in METHOD_NAMES if any(cell.method == method for cell in study.optima)]
    rows = []
    for size in study.selection:
        cells = {cell.method: cell for cell in study.cells(size)}
        rows.append([size.label, *(value for method in methods for value in _counts(study, cells.get(method), method))])
    headings = [_headings(method) for method in methods]
    caption = (
        "An optimum is a model that no small change improves. Hits are the converged random restarts that reached the "
        "best one. Unseen is the estimated chance that one more restart finds a new one. The runs of ga are not "
        "independent, so it has neither figure."
    )
    spans = [("", 1), *((METHOD_NAMES[method], len(own)) for method, own in zip(methods, headings, strict=True))]
    return Table(caption, ["states", *(name for own in headings for name in own)], rows, spans)


def _headings(method: str) -> list[str]:
    return ["runs", "optima", "gap to next", *([] if METHODS[method].islands else ["hits", "unseen"])]


def _counts(study: Study, cell: Cell | None, method: str) -> list[str]:
    if cell is None:
        return [NO_NUMBER] * len(_headings(method))
    best, *others = study.optima[cell]
    gap = others[0]["gap"] if others else None
    counts = [number(len(study.runs[cell]), ","), number(1 + len(others), ","), number(gap, ".6f")]
    return counts if cell.traits.islands else [*counts, number(best["hits"], ","), number(best["unseen"], ".0%")]


def blocks(study: Study, fits: Fits) -> list[Block]:
    """The optima of one state count."""
    cells = study.cells(fits.size)
    restarted = [cell for cell in cells if not cell.traits.islands]
    runners_up = [_runner_up(fits, cell, study.optima[cell]) for cell in cells]
    return [_hits(study, fits.size, restarted), *runners_up] if restarted else runners_up


def _hits(study: Study, size: Size, cells: Sequence[Cell]) -> Figure:
    data = {}
    for cell in cells:
        optima = columns_of(study.optima[cell][:OPTIMA])
        data[cell.method] = {name: optima[name] for name in ("rank", "gap", "hits", "run_id")}
        data[cell.method]["score"] = optima[cell.traits.objective.column]
    caption = (
        "How many random restarts reached each optimum. The ring is the best. One with no hits was reached only "
        "by refinement, from the pair fit, or by runs that stopped at the limit."
    )
    if any(len(study.optima[cell]) > OPTIMA for cell in cells):
        caption += f" Only the best {OPTIMA} optima are drawn."
    return Figure(f"hits-{size.key}", caption, search.hits(tuple(data)), data)


def _runner_up(fits: Fits, cell: Cell, optima: Sequence[Row]) -> Block:
    from models.search.optima import distance

    name, corpus = capitalised(METHOD_NAMES[cell.method]), fits.corpus
    if cell.method not in fits.runner_up:
        return Note(f"{name}: every run ended at one optimum, so there is no runner-up.")
    best, second = fits.best[cell.method], fits.runner_up[cell.method]
    gap = without_noise(optima[1]["gap"])
    standing = f"is {gap:.6f} behind" if gap else "ties"
    differing = distance(best, second, corpus.sequences / len(corpus))
    opening = (
        f"{name}: the runner-up {standing} in {cell.traits.objective.title}, "
        f"and explains {differing:.1%} of the text differently."
    )
    if not (moved := moved_symbols(best, second, corpus)):
        return Note(f"{opening} Its groups are the same: only the probabilities differ.")
    columns = {"best": groups_of(best, fits, second), "runner-up": groups_of(second, fits, best)}
    return Groups(f"{opening} It moves {counted(len(moved), 'symbol')} (outlined) to another state.", columns)
