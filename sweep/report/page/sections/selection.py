"""How many states the scores choose, and how hidden models stand beside the other kinds."""

from models.constraints import Sized
from sweep.report import rankings
from sweep.report.names import at_context, mode_prefix, model_name
from sweep.report.page.blocks import Block, Dataset, Figure, Note, Section, columns_of
from sweep.report.page.charts import curves
from sweep.report.page.study import Study
from sweep.report.page.style import spans_doublings
from sweep.report.text_scores import Choice
from sweep.tables.best import FITTED
from sweep.tables.schema import Row


def section(study: Study) -> Section:
    blocks: list[Block] = []
    is_given = isinstance(study.constraint, Sized)
    for choice in study.text_scores.choices:
        prefix = mode_prefix(choice.family, len(study.families))
        if not is_given:
            blocks.append(_curves(choice, prefix))
        explained = rankings.scores_explained(choice)
        caption = f"{prefix}The best of each kind of model, with the verdict's in bold. {explained}"
        blocks.append(rankings.of_kinds(choice).captioned(caption))
        blocks += [Note(opinion)] if (opinion := rankings.bic_opinion(choice)) else []
    return Section("Beside Markov chains" if is_given else "How many states", blocks)


def _series(row: Row) -> str:
    return "hidden model + space state" if row["spaces"] == "state" else f"hidden model{at_context(row['context'])}"


def _curves(choice: Choice, prefix: str) -> Figure:
    scored = tuple(name for name in curves.CHOOSERS if any(row[name] is not None for row in choice.rows))
    data = {name: _points(choice, name) for name in scored}
    data |= {f"{name}_rivals": _levels(choice, name) for name in scored}
    caption = "A ring is each score's choice, and a broken line the best model of another kind."
    if "held_out" in scored:
        caption += (
            " A bar is the standard error of the difference from the best count: prediction chooses the fewest states"
            " that are within one error of it."
        )
    return Figure(
        name=f"selection-{choice.family}",
        title=f"{prefix}The scores of each state count" + " and context" * any(row["context"] for row in choice.rows),
        caption=caption,
        chart=curves.selection(scored, spans_doublings(choice.tried)),
        data=data,
        params={"models": list(dict.fromkeys(_series(row) for row in choice.rows))},
    )


def _points(choice: Choice, score: str) -> Dataset:
    rows = [row for row in choice.rows if row[score] is not None]
    chosen = choice.model if score == "held_out" else min(rows, key=lambda row: (row[score], row["states"]))

    def point(row: Row) -> Row:
        value, error = row[score], choice.error(row) or 0
        bar = {"low": value - error, "high": value + error} if score == "held_out" else {}
        where = {"model": _series(row), "states": row["states"]}
        return where | {"value": value, "selected": row is chosen} | bar

    return columns_of(list(map(point, rows)))


def _levels(choice: Choice, score: str) -> Dataset:
    """The chain that this score chooses, and the context tree."""
    others = [each for each in choice.rivals if each.kind not in FITTED and getattr(each, score) is not None]
    if score == "held_out":
        chosen = [each for each in others if each.kind == "tree" or each.size == choice.order]
        chosen += [choice.leader] if choice.probe_leads else []
    else:
        chosen = sorted(others, key=lambda each: getattr(each, score))[:1]
    return columns_of([{"model": model_name(each), "value": getattr(each, score)} for each in chosen])
