"""The program's two edges: the arguments and signals that the shell gives it, and its help and standard output."""

import functools
import io
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from threading import Thread
from typing import Any

from typer.core import TyperCommand, TyperGroup

from models.errors import SweepError
from sweep import silence
from sweep.declaring import flag

COMMON = ("states", "restarts", "spaces", "context", "structure", "language", "format")  # `--help` begins with these
ADDRESSES = ("out", "folder", "model", "init")  # strings, since they may be URIs


def _write_sections(formatter: Any, rows: Iterable[tuple[str, tuple[str, str]]]) -> None:
    """Rows of help, under their headings. Typer groups them only in boxes, which are slow to import."""
    sections = defaultdict(list)
    for heading, row in rows:
        sections[heading].append(row)
    for heading, own in sections.items():
        with formatter.section(heading):
            formatter.write_dl(own)


class Program(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        commands: dict[str, Any] = dict(self.commands)
        _write_sections(formatter, ((each.rich_help_panel, (name, each.help)) for name, each in commands.items()))


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters: list[Any] = self.get_params(ctx)
        arguments = [each for each in parameters if each.param_type_name == "argument"]
        common = [each for name in COMMON for each in parameters if each.name == name]
        others = [each for each in parameters if each not in [*arguments, *common]]
        rows = [("Arguments", (each.metavar, each.get_help_record(ctx)[1])) for each in arguments]
        rows += [("Options", each.get_help_record(ctx)) for each in common]
        rows += [(each.rich_help_panel or "Options", each.get_help_record(ctx)) for each in others]
        _write_sections(formatter, rows)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses a second use of an option that takes one value, where Typer would keep the last in silence."""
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
                    what = f"the path {str(value).rpartition('@')[2]}" if is_path else flag(name)  # keys precede @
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


def end_quietly_if_unread() -> None:
    """As other filters do under `| head`. Not for a sweep, whose sockets may close at any time."""
    silence.broken(for_good=True)  # a pager may keep the output waiting
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def never_fall_silent() -> None:
    if sys.stderr:
        Thread(target=silence.watch, daemon=True).start()


def interrupt_on_signals() -> None:
    """End as on Ctrl-C, keeping what has finished; but respect nohup."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)


def guard_output() -> None:
    """Make a failed write an error for users, whoever prints, and spell out what the encoding lacks."""
    if sys.stdout is None:
        sys.exit("Error: standard output is closed; send it to a file instead")
    if not sys.stdout.isatty():
        raw = _Output(sys.stdout.fileno(), "w", closefd=False)
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
