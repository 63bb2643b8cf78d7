"""Exit statuses, and one sentence in place of a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from lassoref.cli.output import printable

STATUS = {"pass": 0, "fail": 1, "bad input": 2, "undecided": 3, "interrupted": 130, "closed pipe": 141}


def finish(status: str) -> NoReturn:
    raise click.exceptions.Exit(STATUS[status])


@contextmanager
def explained() -> Iterator[None]:
    """Turn whatever goes wrong into a sentence and a status. Only a verdict may exit with 1."""
    try:
        yield
    except (click.exceptions.Exit, click.exceptions.NoArgsIsHelpError):
        raise
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("LASSOREF_DEBUG"):
            raise
        status, sentence = _explain(error)
        _drop_unwritable_output()
        if sentence:
            with suppress(OSError):
                click.echo(printable(" ".join(sentence.splitlines())), err=True)
        finish(status)


def _explain(error: BaseException) -> tuple[str, str]:
    if isinstance(error, KeyboardInterrupt | click.Abort) or isinstance(error.__cause__, KeyboardInterrupt):
        return "interrupted", "Interrupted."
    if isinstance(error, BrokenPipeError):
        return "closed pipe", ""
    if isinstance(error, click.ClickException):
        return "bad input", f"Error: {error.format_message()}"
    if isinstance(error, OSError) and error.strerror:
        return "bad input", f"Error: {error.filename or 'cannot write the output'}: {error.strerror}."
    if isinstance(error, ValueError | TypeError | OSError):
        return "bad input", f"Error: {str(error).rstrip('.')}."
    if isinstance(error, MemoryError):
        return "undecided", "Undecided: the problem does not fit in memory."
    from lassoref.certificates.errors import Undecided

    if isinstance(error, Undecided):
        return "undecided", f"Undecided: {str(error).rstrip('.')}."
    return "undecided", f"Internal error: {error!r}; run with LASSOREF_DEBUG=1 to see where."


def _drop_unwritable_output() -> None:
    """Python flushes again as it exits, and would then print its own error and change the status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
