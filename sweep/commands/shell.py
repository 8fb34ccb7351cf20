"""The program's two edges: the arguments that the shell gives it, and its standard output."""

import functools
import io
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from models.errors import SweepError
from sweep.declaring import flag

ADDRESSES = ("out", "folder", "model", "init")  # strings, since they may be URIs


class Command(TyperCommand):
    """Refuses a second use of an option that takes one value, where Typer would keep the last in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, in_order = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(in_order).items():
            if count > 1 and not option.multiple:
                spellings = " or ".join(option.opts + option.secondary_opts)
                raise SweepError(f"{spellings} was given {count} times; give it once")
        return super().parse_args(ctx, args)


def checked(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, refusing arguments that are not UTF-8, which cannot be stored. A file to read may have any name."""

    @functools.wraps(command)
    def checking(**arguments: Any) -> None:
        for name, given in arguments.items():
            for value in given if isinstance(given, list) else [given]:
                is_path = isinstance(value, Path) or name in ADDRESSES
                if not _is_utf_8(str(value)) and not (is_path and name != "out" and Path(value).is_file()):
                    what = f"the path {value}" if is_path else flag(name)
                    raise SweepError(f"{what} is not valid UTF-8; use plain letters, or a terminal set to UTF-8")
        command(**arguments)

    return checking


def _is_utf_8(argument: str) -> bool:
    """Python keeps each byte that it could not decode as a lone surrogate."""
    return not any("\ud800" <= char <= "\udfff" for char in argument)


class _Output(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:  # the reader has had enough, which is no error
            raise
        except OSError as error:
            raise SweepError(f"cannot write to standard output: {error.strerror}; send it elsewhere") from None


def guard_output() -> None:
    """Make a failed write an error for users, whoever prints, and spell out what the encoding lacks."""
    if sys.stdout is None:
        sys.exit("Error: standard output is closed; send it to a file instead")
    if not sys.stdout.isatty():
        raw = _Output(sys.stdout.fileno(), "w", closefd=False)
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
