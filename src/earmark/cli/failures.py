"""The one place where whatever goes wrong in a command becomes a line on stderr and an exit status."""

import os
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from earmark.cli.output import notice, notices_on_stderr
from earmark.errors import EarmarkError, InputError

NOT_ACCEPTED = 1
ERROR = 2
INTERRUPTED = 130  # what a shell reports for SIGINT
PIPE_CLOSED = 141  # and for SIGPIPE


class Guarded(TyperGroup):
    """Python and Typer both exit with 1 on a failure, which here would read as "not the same speaker"."""

    def invoke(self, ctx: Any) -> None:
        try:
            with notices_on_stderr():
                try:
                    # As a path, an unset shell variable would stand for the whole working folder.
                    if "" in ctx.args:
                        raise InputError("one of the arguments is empty; is a shell variable not set?")
                    super().invoke(ctx)
                finally:
                    sys.stdout.flush()
        except typer.Exit, typer.TyperException:
            raise
        except KeyboardInterrupt, typer.Abort:
            notice("interrupted")
            raise typer.Exit(INTERRUPTED) from None
        except BrokenPipeError:
            _discard_stdout()
            raise typer.Exit(PIPE_CLOSED) from None
        except Exception as error:
            if os.environ.get("EARMARK_DEBUG"):
                sys.excepthook(type(error), error, error.__traceback__)
            causes: list[Exception] = [each.error for each in error.refused] if isinstance(error, EarmarkError) else []
            for line in dict.fromkeys(map(_explain, causes or [error])):
                notice(f"error: {line}")
            try:
                sys.stdout.flush()
            except OSError:
                _discard_stdout()
            raise typer.Exit(ERROR) from None


def _discard_stdout() -> None:
    """Otherwise Python's own flush at exit fails again, and changes the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explain(error: Exception) -> str:
    if isinstance(error, EarmarkError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"unexpected {type(error).__name__}: {error} (EARMARK_DEBUG=1 shows where)"
