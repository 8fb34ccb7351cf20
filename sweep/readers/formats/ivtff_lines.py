"""The structure of an IVTFF file: its pages, their variables, and the lines of text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from models.errors import SweepError

HEADER = "#=IVTFF"
MOST_TRANSCRIBERS = 62  # each is known by a letter or digit
PAGE = re.compile(r"<([^<>.!@]+)>((?:<![^>]*>|\{[^}]*\})*)")
LOCUS = re.compile(r"<(([^<>.!]+)\.\d+[a-z]?),([^<>\w])([A-Z])\w?(?:;(\w+))?>")
COMMENT = re.compile(r"<![^>]*(>?)")
VARIABLE = re.compile(r"\$([A-Z])=([^$>}])")
TAG = re.compile(r"<@([A-Z])=([^>])>")


class Line(NamedTuple):
    number: int
    locus: str  # such as f1r.3
    locator: str
    type: str
    transcriber: str | None
    variables: dict[str, str]  # shared between lines, and never changed
    text: str  # with no blanks, comments or tags

    @property
    def page(self) -> str:
        return self.locus.partition(".")[0]

    def value(self, key: str) -> str:
        """The line's page or one of its page variables; "" where it has none."""
        return self.page if key == "page" else self.variables.get(key, "")


def malformed(number: int, fault: str) -> SweepError:
    return SweepError(f"line {number} is not valid IVTFF: {fault}; correct it, or start it with # to skip it")


def parse(text: str) -> list[Line]:
    lines: list[Line] = []
    page = ""
    variables: dict[str, str] = {}
    for number, line in _joined(text):
        match = LOCUS.match(line)
        if not match:
            page, variables = _page(number, line)
            continue
        locus, its_page, locator, type, transcriber = match.groups()
        if its_page != page:
            page, variables = its_page, {}
        body = line[match.end() :]
        if "<!" in body:
            body = _without_comments(number, body)
        if "<@" in body:
            variables, body = variables | dict(TAG.findall(body)), TAG.sub("", body)
            _backdate(lines, locus, variables)
        lines.append(Line(number, locus, locator, type, transcriber, variables, body))
    return lines


def _joined(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not comments, without blanks, each with its continuations and its first line's number."""
    first = 0
    pieces: list[str] = []
    for number, line in enumerate(text.replace(" ", "").replace("\t", "").split("\n"), 1):
        if not line or line[0] == "#":
            continue
        if pieces and line[0] != "/":
            raise malformed(number, "the line before it ends in /, so it must start with /")
        if pieces:
            line = line[1:]
        else:
            first = number
        if line[-1:] == "/":
            pieces.append(line[:-1])
        elif pieces:
            yield first, "".join(pieces) + line
            pieces = []
        else:
            yield number, line
    if pieces:
        raise malformed(first, "it ends in /, and nothing continues it")


def _page(number: int, line: str) -> tuple[str, dict[str, str]]:
    match = PAGE.fullmatch(line)
    if not match:
        raise malformed(number, "it is neither a page such as <f1r> nor text after a locus such as <f1r.3,+P0>")
    return match[1], dict(VARIABLE.findall(match[2]))


def _without_comments(number: int, body: str) -> str:
    parts = COMMENT.split(body)
    if not all(parts[1::2]):
        raise malformed(number, "a comment opens with <! and never closes")
    return "".join(parts[::2])


def _backdate(lines: list[Line], locus: str, variables: dict[str, str]) -> None:
    """A tag holds for its whole locus, so also for the transcribers listed before the one who wrote it."""
    for at in range(len(lines) - 1, max(len(lines) - 1 - MOST_TRANSCRIBERS, -1), -1):
        if lines[at].locus != locus:
            break
        lines[at] = lines[at]._replace(variables=variables)
