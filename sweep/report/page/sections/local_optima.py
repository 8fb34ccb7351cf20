"""Local optima: where the runs ended."""

from collections import defaultdict
from collections.abc import Sequence

from models.search.methods import METHODS
from sweep.report.names import ModelSize, at_context, mode_prefix
from sweep.report.page.blocks import Beside, Block, Figure, Note, columns_of, thinned
from sweep.report.page.charts import search
from sweep.report.page.study import Fits, Study
from sweep.report.page.style import GOLDEN, METHOD_NAMES, without_noise
from sweep.report.page.symbols import groups_of, in_columns, moved_symbols
from sweep.report.table import Heading, Table, number, numbers, words
from sweep.storage.run_index import Entry, restarts_in
from sweep.tables.runs import Cell
from sweep.tables.schema import Row
from sweep.wording import capitalised, counted

RUN_POINTS = 3000  # in one method's panel
OPTIMA = 150
SPREAD = 0.6  # of one state count's points, in states


def overview(study: Study) -> list[Block]:
    series = dict.fromkeys((size.spaces, size.context) for size in study.selection)
    return [*(_runs(study, *each) for each in series), *_tables(study)]


def _points(cell: Cell, place: int, entries: Sequence[Entry]) -> list[Row]:
    return [
        {
            "origin": entry.origin,
            "run_id": entry.run_id,
            "score": cell.traits.objective.sign * entry.merit,
            "place": round(place + 0.5 + SPREAD * ((turn * GOLDEN + 0.5) % 1 - 0.5), 2),
        }
        for turn, entry in enumerate(entries)
    ]


def _runs(study: Study, spaces: str, context: int) -> Figure:
    sizes = [size for size in study.sizes(spaces) if size.context == context]
    cells = [cell for size in sizes for cell in study.cells(size)]
    rows: dict[str, list[Row]] = defaultdict(list)
    counts = [size.states for size in sizes]
    for cell in cells:
        rows[cell.method] += _points(
            cell, counts.index(cell.states), thinned(study.runs[cell], max(RUN_POINTS // len(sizes), 2))
        )
    drawn = [row["origin"] for each in rows.values() for row in each]
    total = sum(len(study.runs[cell]) for cell in cells)
    caption = "The runs of one state count are spread sideways. Those at one optimum lie level."
    if len(drawn) < total:
        caption += f" Only {len(drawn):,} of {total:,} runs are drawn, evenly by rank, with each best and worst."
    methods = tuple(method for method in METHOD_NAMES if method in rows)
    chart = search.runs(methods, tuple(origin for origin in search.ORIGINS if origin in drawn))
    rare_on_top = {method: sorted(rows[method], key=lambda row: row["origin"] != "random") for method in methods}
    data = {method: columns_of(own) for method, own in rare_on_top.items()}
    title = f"{mode_prefix(spaces, len(study.modes))}Every run's score{at_context(context)}"
    name = f"runs-{spaces}" + (f"-context-{context}" if context else "")
    return Figure(name, caption, chart, data, {"counts": counts}, title=title)


def _tables(study: Study) -> list[Block]:
    """One for each method."""
    rows = defaultdict(list)
    for size in study.selection:
        for cell in study.cells(size):
            rows[cell.method].append([size.label, *_counts(study, cell)])
    caption = (
        "An optimum is a model that no small change improves. Hits are the random restarts that converged to the best "
        "one. Unseen is the estimated chance that one more restart finds a new one. Islands copy each other, so they "
        "have neither figure."
    )
    tables = [[Table(_headings(method), own, capitalised(METHOD_NAMES[method]))] for method, own in rows.items()]
    return [Note(caption, "aside"), Beside(tables)]


def _headings(method: str) -> list[Heading]:
    runs = ["islands"] if METHODS[method].islands else ["hits", "unseen"]
    return words("states") + numbers(*runs, "optima", "gap to next")


def _counts(study: Study, cell: Cell) -> list[str]:
    (best, *others), restarts = study.optima[cell], restarts_in(study.runs[cell])
    found = [number(1 + len(others), ","), number(others[0]["gap"] if others else None, ".6f")]
    if cell.traits.islands:
        return [number(restarts, ","), *found]
    return [f"{best['hits']:,} of {restarts:,}", number(best["unseen"], ".0%"), *found]


def blocks(study: Study, fits: Fits) -> list[Block]:
    """The optima of one state count."""
    cells = study.cells(fits.size)
    restarted = [cell for cell in cells if not cell.traits.islands]
    runners_up = [_runner_up(fits, cell, study.optima[cell]) for cell in cells]
    return [_hits(study, fits.size, restarted), *runners_up] if restarted else runners_up


def _hits(study: Study, size: ModelSize, cells: Sequence[Cell]) -> Figure:
    data = {}
    for cell in cells:
        optima = columns_of(study.optima[cell][:OPTIMA])
        data[cell.method] = {name: optima[name] for name in ("rank", "gap", "hits", "run_id")}
        data[cell.method]["score"] = optima[cell.traits.objective.column]
    reached = (
        f"{METHOD_NAMES[cell.method]}: {study.optima[cell][0]['hits']:,} of "
        f"{counted(restarts_in(study.runs[cell]), 'random restart')} reached the best optimum."
        for cell in cells
    )
    caption = (
        f"{' '.join(map(capitalised, reached))} The ring marks it. An optimum that none reached came from refinement, "
        "from the pair fit, or from runs that stopped at the limit."
    )
    if any(len(study.optima[cell]) > OPTIMA for cell in cells):
        caption += f" Only the best {OPTIMA} optima are drawn."
    title = f"How many random restarts reached each optimum, at {size.phrase}"
    return Figure(f"hits-{size.key}", caption, search.hits(tuple(data)), data, title=title)


def _runner_up(fits: Fits, cell: Cell, optima: Sequence[Row]) -> Block:
    from models.search.optima import distance

    name, corpus = capitalised(METHOD_NAMES[cell.method]), fits.corpus
    if cell.method not in fits.runner_up:
        return Note(f"{name}: every run ended at one optimum, so there is no runner-up.")
    best, second = fits.best[cell.method], fits.runner_up[cell.method]
    gap = without_noise(optima[1]["gap"])
    standing = f"is {gap:.6f} behind" if gap else "ties"
    differing = distance(best, second, corpus.sequences / len(corpus)) / (len(corpus.channels) or 1)
    opening = (
        f"{name}: the runner-up {standing} in {cell.traits.objective.title}, "
        f"and explains {differing:.1%} of the symbols differently."
    )
    if not (fits.has_groups and fits.is_writing):
        return Note(opening)
    if not (moved := moved_symbols(best, second, corpus)):
        return Note(f"{opening} Its groups are the same: only the probabilities differ.")
    columns = {
        f"{name}: the best": groups_of(best, corpus, fits.keys, moved),
        "The runner-up": groups_of(second, corpus, fits.keys, moved),
    }
    caption = f"{opening} It moves {counted(len(moved), 'symbol')} (outlined) to another state."
    return in_columns(caption, columns)
