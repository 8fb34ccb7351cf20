"""A cipher's key, and the text that it gives."""

from itertools import zip_longest

from sweep.report import ciphers
from sweep.report.names import ModelSize
from sweep.report.page.blocks import Beside, Block, Note, Passage, Section, Span
from sweep.report.page.study import Study
from sweep.report.page.style import label, token
from sweep.report.table import Table, words
from sweep.storage.model import Model

HOMOPHONES = 24  # the most symbols listed for one letter
ABREAST = 9  # letters in one table, which a narrow screen has room for
IN_ANSWER, IN_SECTION = 1000, 100_000  # symbols of the text


def answer(study: Study, size: ModelSize) -> list[Block]:
    model = study.model(size)
    return [*_key(model), _text(model, study, IN_ANSWER)]


def section(study: Study) -> Section:
    """For each space mode, unless the answer has said it all."""
    blocks: list[Block] = []
    is_solved = True
    for size in study.selection:
        is_in_answer = len(study.selection) == 1 and len(study.corpora[size.spaces]) <= IN_ANSWER
        if study.text_scores.is_cipher and not is_in_answer:
            model = study.model(size)
            blocks += [*_key(model), _text(model, study, IN_SECTION)]
            is_solved = is_solved and model.solved
    return Section("The deciphered text" if is_solved else "The best key's text", blocks)


def _key(model: Model) -> list[Block]:
    key = ciphers.symbols_by_letter(model)
    columns = [[token(symbol) for symbol in symbols[:HOMOPHONES]] for symbols in key.values()]
    cut = f" Only {HOMOPHONES} of a letter's are listed." if max(map(len, key.values())) > HOMOPHONES else ""
    letters, tables = list(map(label, key)), []
    for at in range(0, len(letters), ABREAST):
        rows = list(zip_longest(*columns[at : at + ABREAST], fillvalue=""))
        tables.append([Table(words(*letters[at : at + ABREAST]), rows)])
    return [Note(ciphers.key_explained(model) + cut), Beside(tables)]


def _text(model: Model, study: Study, most: int) -> Passage:
    caption, lines = ciphers.opening(model, study.corpora[model.spaces], most)
    return Passage(caption, [[Span(" / ".join(lines), None)]])
