"""Several texts, side by side."""

from collections.abc import Mapping, Sequence

from models import scores
from sweep.report.console import visible
from sweep.report.findings import Row
from sweep.report.order_findings import OrderFindings
from sweep.report.page.blocks import Block, Figure, Groups, Section, Table, columns_of
from sweep.report.page.charts import curves
from sweep.report.page.study import Study
from sweep.report.page.style import NO_NUMBER, number
from sweep.report.page.symbols import (
    groups_of,
)
from sweep.settings import SPACE_MODES
from sweep.tables.best import comparable

GROUPS_ABREAST = 4
TEXT_HEADINGS = ("text", "spaces", "symbols", "alphabet", "one state")
MODEL_HEADINGS = ("BIC's states", "log_prob", "gain")
ORDER_HEADINGS = ("BIC's order", "depth")


def section(studies: Sequence[Study]) -> Section:
    modes = {study: _mode(study, studies) for study in studies}
    caption = (
        "One state is the log_prob of independent symbols, and the gain is how far the chosen model rises above it. "
        "The order is the Markov chain's, and the depth the grammar's. Scores depend on the alphabet, and BIC gives a "
        "longer text more states."
    )
    rows = [_row(study, spaces) for study, spaces in modes.items()]
    table = Table(caption, (*TEXT_HEADINGS, *MODEL_HEADINGS, *ORDER_HEADINGS), rows, words=2)
    return Section("The texts compared", [table, *_gains(modes), *_groups(modes)])


def _mode(study: Study, studies: Sequence[Study]) -> str:
    """Of a text's space modes, the one that most texts have."""
    own = study.modes or list(study.orders) or [SPACE_MODES[0]]
    return max(own, key=lambda mode: sum(mode in (other.modes or other.orders) for other in studies))


def _baseline(study: Study, spaces: str) -> float:
    return scores.baselines(study.corpora[spaces]).log_prob


def _orders(study: Study, spaces: str) -> OrderFindings | None:
    return study.orders.get(comparable(spaces)[0])


def _row(study: Study, spaces: str) -> list[str]:
    corpus, base = study.corpora[spaces], _baseline(study, spaces)
    hidden = [NO_NUMBER] * len(MODEL_HEADINGS)
    if spaces in study.modes:
        size = next(size for size in study.sizes(spaces) if study.selection[size]["selected"])
        log_prob = study.selection[size]["log_prob"]
        hidden = [size.label, number(log_prob, ".4f"), number(log_prob - base, ".4f")]
    read = [visible(study.text), spaces, f"{corpus.observed:,}", f"{corpus.distinct:,}", number(base, ".4f")]
    orders = _orders(study, spaces)
    chosen = (orders.bic_order, orders.choices.get("grammar")) if orders else (None, None)
    return [*read, *hidden, *(number(order, "d") for order in chosen)]


def _gains(modes: Mapping[Study, str]) -> list[Block]:
    points: dict[str, list[Row]] = {"states": [], "order": []}
    for study, spaces in modes.items():
        base, orders = _baseline(study, spaces), _orders(study, spaces)
        chains = [row | {"selected": row["order"] == orders.bic_order} for row in orders.chain_scores] if orders else []
        for name, rows in (("states", [study.selection[size] for size in study.sizes(spaces)]), ("order", chains)):
            points[name] += [
                {"text": visible(study.text), "gain": row["log_prob"] - base}
                | {column: row[column] for column in (name, "log_prob", "selected")}
                for row in rows
            ]
    data = {name: columns_of(rows, digits=6) for name, rows in points.items() if rows}
    caption = "What each model gains over independent symbols, on the text it was fitted to. Rings are BIC's choices."
    params = {"texts": [visible(study.text) for study in modes]}
    return [Figure("texts", caption, curves.texts(tuple(data)), data, params)] if data else []


def _groups(modes: Mapping[Study, str]) -> list[Block]:
    """At the least state count above one that all the swept texts have."""
    swept = [(study, spaces) for study, spaces in modes.items() if spaces in study.modes]
    counts = [{size.states for size in study.sizes(spaces) if size.states > 1} for study, spaces in swept]
    if len(swept) < 2 or not (shared := set.intersection(*counts)):
        return []
    columns = []
    for study, spaces in swept:
        fits = study.fits(next(size for size in study.sizes(spaces) if size.states == min(shared)))
        columns.append((visible(study.text), groups_of(fits.shown, fits)))
    caption = f"Each text's groups at {min(shared)} states. The states are numbered as in each text's own sections."
    return [Groups(caption, dict(columns[at : at + GROUPS_ABREAST])) for at in range(0, len(columns), GROUPS_ABREAST)]
