"""The first screen: the verdict, and the broadest division of the symbols."""

from sweep.report import findings, states
from sweep.report.console import visible
from sweep.report.evidence import Choice
from sweep.report.findings import mode_prefix
from sweep.report.page.blocks import Beside, Block, Groups, Note
from sweep.report.page.sections import cipher
from sweep.report.page.study import Size, Study
from sweep.report.page.style import with_dotted_circles
from sweep.report.page.symbols import emissions_of, groups_of, shared_note
from sweep.report.verdict import verdict

LEADING = 2  # the sentences that say which kind of model, and how many states
MOSTLY_SHARED = 0.4  # of all symbols; groups then say little
BROAD_STATES = 6  # a division into more is left to the model's own section


def blocks(study: Study) -> list[Block]:
    columns = [column for column in (verdicts(study), division(study)) if column]
    key = cipher.answer(study, study.chosen(study.modes[0])) if study.is_cipher and study.selection else []
    return [what_was_read(study), Beside(columns, "answer"), *key]


def what_was_read(study: Study) -> Note:
    return Note(visible(study.summary).rstrip(".") + ".", "aside")


def verdicts(study: Study) -> list[Block]:
    found: list[Block] = [Note(notice, "warning") for notice in findings.notices(study.status)]
    for choice in study.evidence.choices:
        found += _verdict(choice, mode_prefix(choice.family, len(study.families)))
    if not study.selection and not study.status.missing:
        found.append(Note("No hidden models were fitted; the sweep command adds them."))
    for spaces, orders in study.orders.items():
        if not study.choice(spaces):
            found.append(Note(mode_prefix(spaces, len(study.orders)) + " ".join(orders.answer()), "lead"))
    return found + [Note(visible(sentence)) for sentence in study.claims.sentences()]


def _verdict(choice: Choice, prefix: str) -> list[Block]:
    found = verdict(choice)
    sentences = list(map(with_dotted_circles, found.sentences))
    sentences[0] = prefix + sentences[0]
    notes = (Note(sentence, "lead" if at < LEADING else "plain") for at, sentence in enumerate(sentences))
    return [*notes, *([Note(visible(found.command), "command")] if found.command else [])]


def division(study: Study) -> list[Block]:
    """The smallest model that divides the symbols: by its groups, or by what it emits if its states share them."""
    choice = next(iter(study.evidence.choices), None)
    if not choice or choice.leader.is_independent or study.is_cipher:
        return []
    size = Size.of(choice.broadest)
    model, corpus, keys = study.shown[size], study.corpora[size.spaces], study.keys(size)
    if not 1 < model.size <= BROAD_STATES:
        return []
    title = f"The {'model to use' if choice.broadest is choice.model else 'broadest division'}: {size.phrase}"
    shared = [code for group in states.grouped(model) for code in group.shared]
    if states.are_bases(corpus.alphabet) or corpus.frequencies[shared].sum() > MOSTLY_SHARED:
        caption = "Each state's share, what it emits, and for how many symbols a stay lasts on average."
        return [Groups(caption, {title: emissions_of(model, corpus, keys)})]
    column = groups_of(model, corpus, keys)
    return [Groups("Each state's share, and the symbols that it mainly emits." + shared_note(column), {title: column})]


def beside_the_verdict(study: Study, size: Size) -> list[Block]:
    """What to bear in mind of a model that is not the answer."""
    choice, chosen = study.choice(size.spaces), study.chosen(size.spaces)
    if choice and choice.leader.is_independent and size.states > 1:
        return [Note("No structure was found, so the differences between these states are only noise.", "warning")]
    return [] if size == chosen else [Note(f"This is the model of {size.phrase}. The one to use has {chosen.phrase}.")]
