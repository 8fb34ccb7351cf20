"""The first screen: the verdict, and the broadest division of the symbols."""

from collections.abc import Sequence

from models.corpus import Corpus
from models.hmm import Hmm
from sweep.report import advice, states
from sweep.report.claims.contrast import Contrast
from sweep.report.glyphs import visible
from sweep.report.names import ModelSize, mode_prefix
from sweep.report.page.blocks import STATES, Beside, Block, Groups, Link, Note
from sweep.report.page.sections import cipher
from sweep.report.page.sections.whole_path import SEGMENTS_LANDMARK
from sweep.report.page.study import Study
from sweep.report.page.style import with_dotted_circles
from sweep.report.page.symbols import emissions_of, groups_of, in_columns
from sweep.report.text_scores import Choice
from sweep.report.verdict import verdict

LEADING = 2  # the sentences that say which kind of model, and how many states
MOSTLY_SHARED = 0.4  # of all symbols; groups then say little
FEW_STATES = 5


def blocks(study: Study) -> list[Block]:
    said = [*verdicts(study), *comparisons(study.contrasts), *_to_segments(study)]
    columns = [column for column in (said, divisions(study, above_its_states=True)) if column]
    key = cipher.answer(study, study.chosen(study.modes[0])) if study.text_scores.is_cipher and study.selection else []
    return [what_was_read(study), Beside(columns, "answer"), *key]


def what_was_read(study: Study) -> Note:
    return Note(study.text_scores.what_was_read.rstrip(".") + ".", "aside")


def verdicts(study: Study) -> list[Block]:
    found: list[Block] = [Note(notice, "warning") for notice in advice.notices(study.status)]
    for choice in study.text_scores.choices:
        found += _verdict(choice, mode_prefix(choice.family, len(study.families)))
    if not study.selection and not study.status.missing:
        found.append(Note("No hidden models were fitted; the sweep command adds them."))
    for spaces, orders in study.orders.items():
        if not study.choice(spaces):
            found.append(Note(mode_prefix(spaces, len(study.orders)) + " ".join(orders.answer()), "lead"))
    return found + [Note(visible(sentence)) for sentence in study.claims._replace(contrasts=[]).sentences()]


def comparisons(contrasts: Sequence[Contrast]) -> list[Block]:
    return [Note(visible(contrast.finding())) for contrast in contrasts]


def _to_segments(study: Study) -> list[Block]:
    """Those of the model to use, or else of the smallest that has any."""
    choice = next(iter(study.text_scores.choices), None)
    if not choice or choice.leader.is_independent:
        return []
    for size in [ModelSize.of(choice.model), *study.sizes(*choice.modes)]:
        if states.has_segments(study.shown[size], study.corpora[size.spaces]):
            text = f"At {size.phrase} the sequence falls into long segments: see where each starts and ends"
            return [Link(text, {STATES: size.key, "section": SEGMENTS_LANDMARK})]
    return []


def _verdict(choice: Choice, prefix: str) -> list[Block]:
    found = verdict(choice)
    sentences = list(map(with_dotted_circles, found.sentences))
    sentences[0] = prefix + sentences[0]
    notes = (Note(sentence, "lead" if at < LEADING else "plain") for at, sentence in enumerate(sentences))
    return [*notes, *([Note(visible(found.command), "command")] if found.command else [])]


def divisions(study: Study, above_its_states: bool) -> list[Block]:
    """The smallest models, which say what a large one cannot: by their groups, or else by what they emit."""
    choice = next(iter(study.text_scores.choices), None)
    if not choice or choice.leader.is_independent or study.text_scores.is_cipher:
        return []
    broadest, chosen = ModelSize.of(choice.broadest), ModelSize.of(choice.model)
    is_plain = above_its_states and choice.leader == choice.hidden and chosen.states <= FEW_STATES
    if not 1 < study.shown[broadest].size <= FEW_STATES + 1 or (is_plain and broadest != chosen):
        return []
    title = f"The {'chosen model' if broadest == chosen else 'broadest division'}: {broadest.phrase}"
    corpus = study.corpora[chosen.spaces]
    if chosen.context or not (study.text_scores.is_writing and _divides(study.shown[broadest], corpus)):
        caption = "Each state's share, what it emits, and for how many symbols a stay lasts on average."
        column = emissions_of(study.profiles(broadest), study.keys(broadest))
        return [] if broadest == chosen and above_its_states else [Groups(caption, {title: column})]
    finer = [
        size
        for size in study.sizes(chosen.spaces)
        if broadest < size and not size.context and 3 * size.states <= chosen.states
    ]
    titles = {broadest: title} | {
        size: size.phrase for size in finer[:1] if above_its_states and size.states <= FEW_STATES
    }
    columns = {name: groups_of(study.shown[size], corpus, study.keys(size)) for size, name in titles.items()}
    return [in_columns("Each state's share, and the symbols that it mainly emits.", columns)]


def _divides(model: Hmm, corpus: Corpus) -> bool:
    """Whether its states differ in their symbols, and not only in degree."""
    shared = [code for group in states.grouped(model) for code in group.shared]
    return not states.are_bases(corpus.alphabet) and bool(corpus.frequencies[shared].sum() <= MOSTLY_SHARED)


def beside_the_verdict(study: Study, size: ModelSize) -> list[Block]:
    """What to bear in mind of a model that is not the answer."""
    choice, chosen = study.choice(size.spaces), study.chosen(size.spaces)
    if choice and choice.leader.is_independent:
        said = "No structure was found, so the differences between these states may be only noise."
        return [Note(said, "warning")] if size.states > 1 else []
    return [] if size == chosen else [Note(f"This is the model of {size.phrase}. The chosen one has {chosen.phrase}.")]
