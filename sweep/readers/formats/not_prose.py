"""Telling a file that is evidently not prose, and which format it may have instead."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from models.errors import SweepError
from sweep.readers.formats.characters import SPACE, code_points, mapped
from sweep.readers.formats.prose import DISCARDED, letter_or_kind
from sweep.readers.formats.table_header import find_header
from sweep.readers.reading import Reading, as_option
from sweep.readers.symbol_checks import joining_sign
from sweep.readers.table_columns import advice, columns_of

GLANCE = 20_000  # characters
MOST = 0.8  # the share of lines or words that makes a pattern
WORDS_IN_A_CELL = 4  # more, on average, are sentences
VERY_FEW_WORDS, FEW_WORDS = 6, 40  # distinct ones: certainly labels, and perhaps
MARKUP = re.compile(r'\s*(?:<\?xml|<!doctype|<html|\{\s*"|\[\s*(?:[\[{]|(?:"[^"]*"|\d+)\s*,))', re.IGNORECASE)
LIST_ITEM = re.compile(r"^.$|[,;]$")


def check_is_prose(text: str, was_prose: bool) -> tuple[str, ...]:
    """Refuse a file that is `text` only by default, and evidently something else.

    `was_prose` says that a model's own text was read so. Then only the loss of most characters is more than a note.
    """
    points = mapped(code_points(text), letter_or_kind)
    letters, others = np.count_nonzero(points > SPACE), np.count_nonzero(points == DISCARDED)
    lines, objection = _first_lines(text), _objection(text)
    if others > letters and not objection:
        objection = f"--format text would throw away {others / (letters + others):.0%} of this; {_list_advice(lines)}"
    if objection and (others > letters or not was_prose):
        raise SweepError(f"{objection} (or --format text if it is prose)")
    if not objection and _are_few_names(words := " ".join(lines).split(), FEW_WORDS):
        objection = f"it has only {len(set(words))} distinct words; give --format tokens if each is a symbol"
    return (objection,) if objection else ()


def looks_like_prose(text: str) -> bool:
    return _objection(text) is None


def _first_lines(text: str) -> list[str]:
    """Without empty lines, and without comments unless there is nothing else."""
    glance = text if len(text) <= GLANCE else text[:GLANCE].rpartition("\n")[0] or text[:GLANCE]
    lines = [line.strip(" ") for line in glance.split("\n") if line.strip()]
    return [line for line in lines if not line.startswith("#")] or lines


def _objection(text: str) -> str | None:
    if MARKUP.match(text[:GLANCE]):
        return "this looks like JSON, XML or HTML; save its symbols as plain text or CSV"
    lines = _first_lines(text)
    words = " ".join(lines).split()
    cells = [cell for line in lines for cell in re.split(r'\t+| ?\| ?|[,;](?=\S)|" "', line)]
    is_delimited = len(cells) > 1.5 * len(lines) and len(" ".join(cells).split()) <= WORDS_IN_A_CELL * len(cells)
    has_no_words = len(" ".join(words)) >= 8 and _has_case(words) and _are_no_words(lines, words)
    if not is_delimited and not has_no_words:
        return None
    header = find_header(text, Reading())
    columns = list(map(set, columns_of(header.first_rows)))
    is_regular = header.score.has_several and header.score.agreement > 0.5 and len(columns) > 1
    if is_regular and not columns[0] & columns[-1]:  # a list draws on the same symbols everywhere
        return f"this looks like a table, for --format table; {advice(header.names, header.first_rows)}"
    return f"this has no words as prose has; {_list_advice(lines)}"


def _has_case(words: list[str]) -> bool:
    """Chinese, Japanese and Thai are prose without blanks. Like them, a script without case is given the benefit."""
    letters = [char for char in "".join(words) if char.isalpha()]
    return not letters or _share(char.lower() != char.upper() for char in letters) > 0.5


def _are_no_words(lines: list[str], words: list[str]) -> bool:
    """Prose has several words on a line, of many kinds and lengths, and few codes among them."""
    unbroken = sum(len(word) for word in words if len(word) > 30 and "://" not in word)
    most_names = FEW_WORDS if _share(word[0].isupper() for word in words) > MOST else VERY_FEW_WORDS
    codes = _share(bool(re.search(r"\d|^=$|\w_\w|[a-z][A-Z]", word)) for word in words)
    return (
        _share(len(line.split()) == 1 for line in lines) > MOST
        or 2 * unbroken > sum(map(len, words))
        or _are_groups(words)
        or (len(words) >= 6 and (codes > 1 / 3 or _share(bool(LIST_ITEM.search(word)) for word in words) > MOST))
        or _are_few_names(words, most_names)
        or (_are_few_names(lines, FEW_WORDS) and len(words) <= WORDS_IN_A_CELL * len(lines))
    )


def _are_groups(words: list[str]) -> bool:
    """Whether they have one length, as codons have, and the blocks in which residues and ciphers are printed."""
    groups = [word for word in words if word.isalpha()]
    [(width, count)] = Counter(map(len, groups)).most_common(1) or [(0, 0)]
    is_code = "".join(groups).isupper() or set("".join(groups)) <= set("acgtun") or width in (5, 10)
    return is_code and len(set(groups)) >= 12 and count > 0.9 * len(groups)


def _are_few_names(words: list[str], most: int) -> bool:
    """Whether a few words come again and again, with no punctuation, and in more orders than one phrase has."""
    distinct = set(words)
    are_few = len(distinct) <= min(most, len(words) // 5) and not any(word[-1] in ".,;:!?" for word in distinct)
    return are_few and len(set(pairwise(words))) > 1.5 * len(distinct)


def _share(flags: Iterable[bool]) -> float:
    return float(np.mean(list(flags) or [False]))


def _list_advice(lines: list[str]) -> str:
    if re.fullmatch(r"[ACGTUN]{30,}", "".join("".join(lines).split()), re.IGNORECASE):
        return "give --format fasta for DNA or RNA, or else --format chars"
    for sign in joining_sign(list(dict.fromkeys(lines))):
        if sign.options not in [as_option("separator", usual) for usual in " ,;"]:
            return f"give --format tokens {sign.options}"
    is_separated, repeat = (
        _share(bool(re.search(r"[\s,;]", line)) for line in lines),
        len(set(lines)) < MOST * len(lines),
    )
    if repeat and 0 < is_separated <= MOST:
        return "for a symbol on each line, give --format table --no-header"
    tokens, chars = "--format tokens for separated values", "--format chars for a symbol in each character"
    first, second = (tokens, chars) if is_separated > MOST or repeat else (chars, tokens)
    return f"give {first}, or else {second}, with --join if the lines are one sequence"
