"""Text, tables, JSON, CSV and progress. Users' text is never interpreted: there is no markup."""

import codecs
import csv
import io
import json
import math
import numbers
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

_IN_ASCII = {
    **{"−": "-", "–": "-", "·": "*", "×": "x", "‖": "||", "≤": "<=", "≥": ">=", "≈": "~", "√": "sqrt"},
    **{"β": "b", "π": "pi", "λ": "lam", "σ": "sd", "Σ": "sum", "±": "+-", "→": "->", "∞": "inf", "½": "1/2"},
    **{"²": "^2", "₀": "0", "₁": "_1", "₂": "_2", "ᵢ": "_i", "ⱼ": "_j", "ℓ": "l", "…": "...", "\u0302": "^"},
}
_SECONDS_BETWEEN_LOG_LINES = 5.0


def tolerate_any_encoding() -> None:
    """Spell out the symbols that the terminal's encoding lacks."""
    codecs.register_error("lassoref", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="lassoref")


def _spell_out(error: Any) -> tuple[str, int]:
    return "".join(_IN_ASCII.get(c, ascii(c)[1:-1]) for c in error.object[error.start : error.end]), error.end


def printable(text: str) -> str:
    """One line in which control characters, which could drive the terminal, are shown as escapes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(*paragraphs: object) -> None:
    """Print each argument on its own lines."""
    print("\n".join(printable(line) for text in paragraphs for line in str(text).split("\n")), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns that are never wrapped or cut. A float shows every digit: pass a str for fewer."""
    lines = [[printable(name) for name in header], *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    padded = ([c + " " * (w - _width(c)) for c, w in zip(line, widths, strict=True)] for line in lines)
    say(*(("  " + "  ".join(line)).rstrip() for line in padded))


def _cell(value: Any) -> str:
    return f"{float(value): }" if isinstance(value, float) else printable(str(value))


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def print_json(document: Any) -> None:
    """Strict JSON in ASCII. Arrays become lists, and a number that is not finite becomes null."""
    print(json.dumps(_plain(document), indent=2, allow_nan=False), flush=True)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which text that a spreadsheet would run as a formula has an apostrophe in front."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_inert(value) for value in row] for row in (header, *rows))
    return stream.getvalue()


def _inert(value: Any) -> Any:
    if isinstance(value, numbers.Real):
        return _plain(value)
    text = printable(str(value))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@contextmanager
def progress(first: str) -> Iterator[Callable[[str], None]]:
    """Yields a function that takes a line: a spinner's text on a terminal, else an occasional log line."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(printable(first)), spinner="line") as status:
            yield lambda line: status.update(Text(printable(line)))
        return
    last = time.monotonic()

    def log(line: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            click.echo(printable(line), err=True)

    yield log


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """A function of (finished, total) that draws a bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
