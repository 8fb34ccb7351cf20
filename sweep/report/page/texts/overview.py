"""The comparison of all the texts: their entropies, their verdicts, their states, and what their models gain."""

from collections import Counter
from collections.abc import Sequence

from models import scores
from sweep.report import advice, answers
from sweep.report.answers import Answer
from sweep.report.glyphs import visible
from sweep.report.names import ModelSize
from sweep.report.page import matching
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
from sweep.report.page.study import Study, stored_contrasts
from sweep.report.page.style import SHAPES, margin_for, spans_doublings
from sweep.report.page.texts import matched
from sweep.report.text_scores import TextScores, of_one_mode
from sweep.settings import SPACE_MODES
from sweep.storage.folder import StoredResults
from sweep.tables.best import comparable
from sweep.tables.schema import Row
from sweep.wording import counted, with_and

DETAILS = "For the verdict and the states of one, or with several names to compare those closely:"
WIDTH, ROW = 620, 32  # pixels, of the figure of entropies
NAMED = 8  # of the texts that are not matched


def chapter(results: StoredResults, texts: Sequence[str], studies: Sequence[Study]) -> Chapter:
    """`studies` are those of all the texts, or none if they are many."""
    found = [study.text_scores for study in studies] or [TextScores(results, text) for text in texts]
    each, kind = _answers(found), "text" if all(text_scores.is_prose for text_scores in found) else "data set"
    measured: list[Block] = [answers.by_text(each, kind).captioned(answers.EXPLAINED), _entropies(each, kind)]
    if unequal := answers.unequal_lengths(found, kind):
        measured.insert(1, Note(unequal))
    are_few = len(each) <= answers.ROWS
    opening = answer.comparisons([one for one in stored_contrasts(results, texts) if one.texts[1] in texts])
    opening += measured if are_few else [answers.tally(each, kind).captioned(answers.STATES_EXPLAINED)]
    opening += [Beside(list(map(_card, studies)), "answer")] if studies else _commands(found, kind)
    picker, compared = _states(each, studies, kind)
    sections = [
        Section(f"Each {kind}", [] if are_few else measured),
        claims.among(results, texts, bool(studies)),
        Section("The states compared", compared),
        Section("The scores compared", _gains(each, kind) if len(each) <= len(SHAPES) else []),
    ]
    title = visible(" and ".join(texts)) if len(texts) == 2 else counted(len(texts), kind)
    return Chapter(title, COMPARISON, opening, picker, [section for section in sections if section.blocks])


def _answers(found: Sequence[TextScores]) -> list[Answer]:
    """Each in the space modes that most texts have."""
    families = [dict.fromkeys(comparable(row["spaces"])[0] for row in each.selection or each.chains) for each in found]
    popularity = Counter(family for own in families for family in own)
    return list(map(Answer, found, (max(own, key=popularity.__getitem__, default="symbol") for own in families)))


def _states(each: Sequence[Answer], studies: Sequence[Study], kind: str) -> tuple[Picker | None, list[Block]]:
    """Those of the texts that share an alphabet, at each count."""
    alike = matching.of_one_alphabet([own.corpus for own in each])
    picker, sizes = _picker([each[at] for at in alike])
    if studies:
        compared = {size: matched.side_by_side([studies[at] for at in alike], size) for size in sizes}
    else:
        compared = matched.in_rows([each[at] for at in alike], sizes, kind)
    blocks: list[Block] = [When({STATES: size.key}, own) for size, own in compared.items()]
    if others := [own.text_scores.text for at, own in enumerate(each) if at not in alike]:
        named = with_and([*others[:NAMED], *([f"{len(others) - NAMED:,} more"] if len(others) > NAMED else [])])
        reason = (
            f"States are matched by the symbols that they emit. So those of {named} are not matched with those of "
            f"{each[alike[0]].text_scores.text}: their alphabets hardly overlap."
        )
        blocks.insert(0, Note(visible(reason)))
    return picker, blocks


def _picker(each: Sequence[Answer]) -> tuple[Picker | None, list[ModelSize]]:
    """Of the sizes that several texts have. It starts at the commonest recommended one, or the smaller of two."""
    held = Counter(ModelSize.of(row) for own in each for row in own.text_scores.selection)
    sizes = sorted((size for size in held if held[size] > 1), key=lambda size: (SPACE_MODES.index(size.spaces), size))
    if not sizes:
        return None, []
    votes = Counter(ModelSize.of(own.choice.model) for own in each if own.choice)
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


def _commands(found: Sequence[TextScores], kind: str) -> list[Block]:
    """For texts that have no chapters."""
    said = [answers.what_next(found, kind), (DETAILS, advice.report_command(found[0].results, found[0].text))]
    return [note for sentence, command in filter(None, said) for note in (Note(sentence), Note(command, "command"))]


def _entropies(each: Sequence[Answer], kind: str) -> Figure:
    ranked = sorted(each, key=lambda own: own.bits.get("h2", (0,)))
    points = [
        {"row": row + 0.5, "measure": measure, "bits": bits.value, "said": str(bits), "faint": bits.is_too_low}
        for row, own in enumerate(ranked)
        for measure, bits in own.bits.items()
    ]
    labels = [f"{visible(own.name)} ({own.corpus.observed:,})" for own in ranked]
    return Figure(
        name="texts",
        title=f"The entropies of each {kind}",
        caption="Of a symbol alone (h1), given the one before (h2) and given two (h3), and the bits that the best "
        "model needs for held-out symbols. The number is h2, and the lengths are in brackets."
        + (" A faint mark is too low for want of data." if any(point["faint"] for point in points) else ""),
        chart=curves.entropies(),
        data={"bits": columns_of(points, digits=5)},
        params={"texts": labels, "measures": list(dict.fromkeys(point["measure"] for point in points))},
        size=(WIDTH, ROW * len(ranked)),
        least=WIDTH // 3,
        margin=margin_for(labels),
    )


def _scores(own: Answer, held_out: bool) -> dict[str, list[Row]]:
    """Each hidden model's and each chain's gain over independent symbols."""
    choice, score = own.choice, "held_out" if held_out else "log_prob"
    chains = {row["order"]: row["log_prob"] for row in of_one_mode(own.text_scores.chains, own.family)}
    base, hidden, chosen = scores.baselines(own.corpus).log_prob, {}, {"order": own.order}
    if choice:
        hidden = {row["states"]: row[score] for row in choice.series}
        chosen["states"] = choice.model["states"]
    if choice and held_out and choice.held_out_chains:
        chains = {row["size"]: row["log_prob"] for row in choice.held_out_chains}
        base = chains[0]
    return {
        name: [
            {"text": visible(own.name), name: size, "gain": value - base, "selected": size == chosen[name]}
            for size, value in values.items()
        ]
        for name, values in (("states", hidden), ("order", chains))
    }


def _gains(each: Sequence[Answer], kind: str) -> list[Block]:
    held_out = all(own.choice and own.choice.by_held_out for own in each)
    found = [_scores(own, held_out) for own in each]
    points = {name: [row for own in found for row in own[name]] for name in ("states", "order")}
    if not (data := {name: columns_of(rows, digits=4) for name, rows in points.items() if rows}):
        return []
    chart = curves.gains(tuple(data), spans_doublings([row["states"] for row in points["states"]] or [1]))
    caption = (
        f"A line for each {kind}, {'on held-out symbols' if held_out else 'on the symbols that it was fitted to'}. "
        "A ring is its choice."
    )
    params = {"texts": [visible(own.name) for own in each]}
    return [Figure("gains", caption, chart, data, params, title="What each model gains over independent symbols")]
