"""The comparison of all the texts: their verdicts, their states, and what their models gain."""

from collections import Counter
from collections.abc import Sequence

from models import scores
from sweep.report import advice, answers
from sweep.report.glyphs import visible
from sweep.report.names import ModelSize, mode_suffix
from sweep.report.page.blocks import (
    COMPARISON,
    STATES,
    Beside,
    Block,
    Chapter,
    Figure,
    Note,
    Picker,
    Section,
    When,
    columns_of,
)
from sweep.report.page.charts import curves
from sweep.report.page.sections import answer, claims
from sweep.report.page.study import Study
from sweep.report.page.style import SERIES, spans_doublings
from sweep.report.page.texts import matched
from sweep.report.page.texts.brief import Brief, briefs, noun
from sweep.report.table import Table, number, numbers, words
from sweep.report.text_scores import TextScores, of_one_mode
from sweep.settings import SPACE_MODES
from sweep.storage.folder import StoredResults
from sweep.tables.schema import Row
from sweep.wording import counted

DETAILS = "For the verdict and the states of one, or with several names to compare those closely:"


def chapter(results: StoredResults, texts: Sequence[str], studies: Sequence[Study]) -> Chapter:
    """`studies` are those of all the texts, or none if they are many."""
    found = [study.text_scores for study in studies] or [TextScores(results, text) for text in texts]
    each, kind = briefs(found), noun(found)
    picker, sizes = _picker(each)
    if studies:
        opening: list[Block] = [Beside(list(map(_card, studies)), "answer")]
        compared = {size: matched.side_by_side(studies, size) for size in sizes}
    else:
        opening = [Beside([_verdicts(each, kind)], "answer")]
        compared = matched.in_rows(each, sizes, kind)
    by_count: list[Block] = [When({STATES: size.key}, blocks) for size, blocks in compared.items()]
    sections = [Section("The states compared", by_count), Section("The scores compared", _gains(each, kind))]
    tested = claims.among(results, texts, bool(studies))
    table = Section(f"Each {kind}", [_table(each, kind)])
    if not studies:
        sections.reverse()
    sections = [tested, *sections, table]
    title = " and ".join(brief.name for brief in each) if len(each) == 2 else counted(len(each), kind)
    return Chapter(title, COMPARISON, opening, picker, [section for section in sections if section.blocks])


def _picker(each: Sequence[Brief]) -> tuple[Picker | None, list[ModelSize]]:
    """Of the sizes that several texts have. It starts at the commonest recommended one, or the smaller of two."""
    held = Counter(ModelSize.of(row) for brief in each for row in brief.text_scores.selection)
    sizes = sorted((size for size in held if held[size] > 1), key=lambda size: (SPACE_MODES.index(size.spaces), size))
    if not sizes:
        return None, []
    votes = Counter(ModelSize.of(brief.choice.model) for brief in each if brief.choice)
    chosen = max(sizes, key=lambda size: (size.states > 1, votes[size], -size.states))
    return Picker(STATES, "States", {size.key: size.label for size in sizes}, chosen.key), sizes


def _card(study: Study) -> list[Block]:
    heading = Note(visible(study.text), "heading")
    return [
        heading,
        answer.what_was_read(study),
        *answer.verdicts(study),
        *answer.divisions(study, above_its_states=False),
    ]


def _verdicts(each: Sequence[Brief], kind: str) -> list[Block]:
    """Of many texts."""
    first, unfinished = each[0].text_scores, answers.unfinished([brief.text_scores for brief in each], kind)
    tally = answers.tally([brief.answer for brief in each], kind).captioned(f"The verdicts. {answers.EXPLAINED}")
    command = Note(advice.report_command(first.results, first.text), "command")
    return [*([Note(unfinished, "warning")] if unfinished else []), tally, Note(DETAILS), command]


def _table(each: Sequence[Brief], kind: str) -> Table[str]:
    rows = []
    for brief in each:
        own = brief.answer
        said = brief.name + mode_suffix(brief.family), own.leader, own.run_next
        read = f"{brief.corpus.observed:,}", f"{brief.corpus.distinct:,}"
        orders = number(brief.order, "d"), number(brief.depth, "d")
        rows.append([*said, *read, own.states, own.bic_states, own.hits, *orders])
    caption = (
        "States is the count to use for a hidden model, and hits the random restarts that reached it. The order is "
        f"the Markov chain's, and the depth the grammar's. A longer {kind} can show more states."
    )
    counts = numbers("symbols", "alphabet", "states", "BIC's states", "hits", "order", "depth")
    return Table(words(kind, "predicts best", "run next") + counts, rows, caption)


def _scores(brief: Brief, held_out: bool) -> dict[str, list[Row]]:
    """Each hidden model's and each chain's gain over independent symbols."""
    choice, score = brief.choice, "held_out" if held_out else "log_prob"
    chains = {row["order"]: row["log_prob"] for row in of_one_mode(brief.text_scores.chains, brief.family)}
    base, hidden, chosen = scores.baselines(brief.corpus).log_prob, {}, {"order": brief.order}
    if choice:
        hidden = {row["states"]: row[score] for row in choice.rows if row["spaces"] == choice.model["spaces"]}
        chosen["states"] = choice.model["states"]
    if choice and held_out:
        chains = {row["size"]: row["log_prob"] for row in choice.held_out_chains}
        base = chains[0]
    return {
        name: [
            {"text": brief.name, name: size, "gain": value - base, "selected": size == chosen[name]}
            for size, value in values.items()
        ]
        for name, values in (("states", hidden), ("order", chains))
    }


def _gains(each: Sequence[Brief], kind: str) -> list[Block]:
    held_out = all(brief.choice and brief.choice.by_held_out for brief in each)
    named = len(each) <= len(SERIES)
    found = [_scores(brief, held_out) for brief in each]
    points = {name: [row for own in found for row in own[name]] for name in ("states", "order")}
    if not (data := {name: columns_of(rows, digits=4) for name, rows in points.items() if rows}):
        return []
    chart = curves.gains(tuple(data), named, spans_doublings([row["states"] for row in points["states"]] or [1]))
    caption = (
        f"A line for each {kind}, {'on held-out symbols' if held_out else 'on the symbols that it was fitted to'}. "
        f"A {'ring' if named else 'large dot'} is its choice."
    )
    params = {"texts": [brief.name for brief in each]} if named else {}
    return [Figure("texts", caption, chart, data, params, title="What each model gains over independent symbols")]
