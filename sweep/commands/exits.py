"""How a command ends: whatever stops it becomes one line and an exit status."""

import sys
from contextlib import suppress

import typer

from models.errors import SweepError

FAILED, MISUSED, INTERRUPTED = 1, 2, 130


def status_of(app: typer.Typer) -> int:
    """Run the command that the arguments name."""
    try:
        status = _invoke(app)
    except SweepError as error:
        _say(f"Error: {error}")
        return FAILED
    except MemoryError:
        _say("Error: this needs more memory than the machine has; use a shorter text or fewer states")
        return FAILED
    except KeyboardInterrupt, typer.Abort:
        status = INTERRUPTED
    if status == INTERRUPTED:  # which Typer also returns
        with suppress(OSError):
            _say("Interrupted. A sweep keeps its finished runs, and the same command resumes it")
    return status


def _invoke(app: typer.Typer) -> int:
    try:
        return app(standalone_mode=False) or 0
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer does not export the class of its usage errors
            raise
        if len(sys.argv) > 1:
            _say(f"Error: {error.format_message()} See --help.")
        else:
            print(error.format_message())
        return MISUSED
    finally:
        with suppress(BrokenPipeError):
            sys.stdout.flush()


def _say(message: str) -> None:
    from sweep.report.terminal.console import say  # `--help` need not wait for rich

    say(message)
