"""Telling a file that is evidently not prose, and which format it has instead."""

import csv
import re
from collections import Counter
from itertools import pairwise

import numpy as np

from models.errors import SweepError
from sweep.readers.formats.characters import SPACE, code_points, mapped
from sweep.readers.formats.prose import DISCARDED, letter_or_kind
from sweep.readers.formats.table_header import find_header
from sweep.readers.reading import Reading
from sweep.readers.table_columns import NUMBER, advice

GLANCE = 20_000  # characters
MOST = 0.8  # the share of lines or words that makes a pattern
WORDS_IN_A_CELL = 4  # more, on average, are sentences
LONGEST_WORD = 30
LEAST_GROUPS = 12  # distinct ones; fewer words may have one length by chance
VERY_FEW_WORDS, FEW_WORDS = 6, 40  # distinct ones: certainly labels, and perhaps
SHORTEST = 8  # characters; fewer are evidence of nothing
MARKUP = re.compile(
    r'\s*(?:<\?xml|<!doctype|<html|File type = "ooText|\{\s*"|\[\s*(?:[\[{]|(?:"[^"]*"|\d+)\s*,))', re.IGNORECASE
)
JOINED = re.compile(r"\w++( ?(?:->|[->/→]) ?)\w++(?:\1\w++){2,}")
DELIMITER_MARKS = {"\t": r"\S\t+\S", ";": r";\S", ",": r",\S", "|": r"\S ?\| ?\S", " ": r'^"[\w.]+" (?:"|\d|NA\b)'}
BASES = re.compile(r"[ACGTUN]{30,}", re.IGNORECASE)
INNER_CAPITAL = re.compile(r"[a-z]\d*[A-Z]")
CHARS, TOKENS = "--format chars for a symbol per character", "--format tokens for separated values"


def check_is_prose(text: str, was_prose: bool) -> tuple[str, ...]:
    """Refuse a file that is `text` only by default, and evidently something else.

    `was_prose` says that a model's own text was read so. Then only the loss of most characters is more than a note.
    """
    points = mapped(code_points(text), letter_or_kind)
    letters, others = np.count_nonzero(points > SPACE), np.count_nonzero(points == DISCARDED)
    lines = _first_lines(text)
    objection = _objection(text, lines)
    if others > letters and not objection:
        share = others / (letters + others)
        objection = f"--format text keeps only letters, and would throw away {share:.0%} of this; {_list_advice(lines)}"
    if objection and (others > letters or not was_prose):
        raise SweepError(f"{objection}. If it is prose, give --format text")
    if not objection and _are_few_names(words := " ".join(lines).split(), FEW_WORDS):
        objection = f"it has only {len(set(words))} distinct words; give --format tokens if each is a symbol"
    return (objection,) if objection else ()


def looks_like_prose(text: str) -> bool:
    return _objection(text, _first_lines(text)) is None


def _first_lines(text: str) -> list[str]:
    """Without empty lines, and without comments unless there is nothing else."""
    glance = text if len(text) <= GLANCE else text[:GLANCE].rpartition("\n")[0] or text[:GLANCE]
    lines = [line.strip(" ") for line in glance.split("\n") if line.strip()]
    return [line for line in lines if not line.startswith("#")] or lines


def _objection(text: str, lines: list[str]) -> str | None:
    if not lines:
        return None
    if MARKUP.match(text[:GLANCE]):
        return "this looks like JSON, XML, HTML or a TextGrid; save its symbols as plain text or CSV"
    words = [word for line in lines for word in line.split()]
    if rows := _delimited(lines):
        return _table_advice(text, rows) if _is_table(rows) else f"this is a list; give {TOKENS}"
    if len(text.strip()) < SHORTEST or not _parts_its_words(words):
        return None
    if _are_few_names(lines, FEW_WORDS) and len(lines) < len(words) <= WORDS_IN_A_CELL * len(lines):
        return _phrases_advice(lines)
    if sign := _joining_sign(lines):
        return f"its symbols are joined by {sign!r}; put commas in its place and give {TOKENS}, or else {CHARS}"
    if _has_no_words(lines, words):
        return f"this has no words; {_list_advice(lines)}"
    if width := _group_width(words):
        return (
            f"its letters stand in groups of {width}; give --format fasta if they are residues, "
            "--format tokens if each group is a symbol, or for a cipher --format chars --join --spaces drop"
        )
    rows = [line.split() for line in lines]
    if _are_labels(words):
        return _table_advice(text, rows) if _is_table(rows) else f"this holds labels, and no sentences; give {TOKENS}"
    if len(words) >= 5 and _share([bool(INNER_CAPITAL.search(word)) for word in words]) > 1 / 3:
        return f"its words have capitals inside them, which would be lost; give {CHARS}, or else {TOKENS}"
    return None


def _share(flags: list[bool]) -> float:
    return sum(flags) / len(flags)


def _parts_its_words(words: list[str]) -> bool:
    """Chinese, Japanese and Thai are prose without blanks. Like them, a script without case is given the benefit."""
    letters = {char: count for char, count in Counter("".join(words)).items() if char.isalpha()}
    cased = sum(count for char, count in letters.items() if char.lower() != char.upper())
    return not letters or 2 * cased > sum(letters.values())


def _delimited(lines: list[str]) -> list[list[str]] | None:
    """The cells of each line, where most lines have several short ones. A comma in prose has a blank after it."""
    for delimiter, mark in DELIMITER_MARKS.items():
        marked = [line for line in lines if re.search(mark, line)]
        if 2 * len(marked) > len(lines):
            rows = list(csv.reader((line[:GLANCE] for line in marked), delimiter=delimiter))
            cells = [cell for row in rows for cell in row]
            if len(" ".join(cells).split()) <= WORDS_IN_A_CELL * len(cells):
                return rows
    return None


def _is_table(rows: list[list[str]]) -> bool:
    """Whether columns differ in kind, or have names, where a list draws on the same symbols everywhere."""
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or count < 2 or 2 * count < len(rows):
        return False
    first, *others = (row for row in rows if len(row) == width)
    columns = [set(column) for column in zip(*others, strict=True)]
    are_numbers = {all(NUMBER.fullmatch(cell.strip()) for cell in column) for column in columns}
    has_names = len(set(first)) == width and not set(first) & set().union(*columns)
    has_keys = len(others) > 2 and not columns[0] & columns[-1]
    return has_names or has_keys or len(are_numbers) > 1


def _table_advice(text: str, rows: list[list[str]]) -> str:
    header = find_header(text, Reading())
    # Two columns with a blank between them are found only once one of them is named.
    names, *data = [header.names, *header.first_rows] if header.score.has_several else rows
    return f"this looks like a table, for --format table; {advice(names, data)}"


def _phrases_advice(lines: list[str]) -> str:
    """For a symbol on each line, where `tokens` would cut some at their blanks."""
    header = " --no-header" if lines[0] in lines[1:] else ", and --no-header if the first line is a symbol too"
    return f"its few lines come again and again; to make each a symbol, give --format table{header}"


def _joining_sign(lines: list[str]) -> str | None:
    """What stands between the symbols in lines such as rest-walk-walk-feed."""
    signs = [match[1] for match in map(JOINED.fullmatch, lines) if match]
    return signs[0].strip() if len(signs) > MOST * len(lines) else None


def _has_no_words(lines: list[str], words: list[str]) -> bool:
    unbroken = sum(len(word) for word in words if len(word) > LONGEST_WORD and "://" not in word)
    return _share([len(line.split()) == 1 for line in lines]) > MOST or 2 * unbroken > sum(map(len, words))


def _group_width(words: list[str]) -> int | None:
    """Where the words have one length, as codons have, and the blocks in which residues and ciphers are printed."""
    groups = [word for word in words if word.isalpha()]
    if len(set(groups)) < LEAST_GROUPS:
        return None
    letters = "".join(groups)
    width, count = Counter(map(len, groups)).most_common(1)[0]
    is_code = letters.isupper() or set(letters) <= set("acgtun") or width in (5, 10)
    return width if is_code and width > 1 and count > 0.9 * len(groups) else None


def _are_labels(words: list[str]) -> bool:
    """Whether these are single letters, codes with digits, the items of a list, or a few names."""
    have_capitals = _share([word[0].isupper() for word in words]) > MOST
    return len(words) >= 6 and (
        _are_few_names(words, FEW_WORDS if have_capitals else VERY_FEW_WORDS)
        or _share([len(word) == 1 for word in words]) > MOST
        or _share([word[-1] in ",;" for word in words]) > MOST
        or _share([bool(re.search(r"\d|\w_\w", word)) for word in words]) > 1 / 3
    )


def _are_few_names(words: list[str], most: int) -> bool:
    """Whether a few words come again and again, with no punctuation, and in more orders than one phrase has."""
    distinct = set(words)
    are_few = len(distinct) <= min(most, len(words) // 5) and not any(word[-1] in ".,;:!?" for word in distinct)
    return are_few and len(set(pairwise(words))) > 1.5 * len(distinct)


def _list_advice(lines: list[str]) -> str:
    is_separated = sum(bool(re.search(r"[\s,;]", line)) for line in lines) > MOST * len(lines)
    is_one_a_line = max(map(len, lines), default=0) <= LONGEST_WORD and len(set(lines)) < len(lines) * MOST
    if is_separated or is_one_a_line:
        return f"give {TOKENS}, or else {CHARS}"
    is_wrapped = len(lines) > 2 and len(set(map(len, lines[:-1]))) == 1
    chars = f"{CHARS} (with --join if its lines are one sequence)" if is_wrapped else CHARS
    if BASES.fullmatch("".join(lines)):
        return f"give --format fasta if it is one sequence of DNA or RNA, or else {chars}"
    return f"give {chars}, or else {TOKENS}"
