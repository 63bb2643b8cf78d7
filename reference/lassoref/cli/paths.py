"""Parameter types for files, which see to it that no output is also an input or another output."""

import os
from pathlib import Path
from typing import Any

import click


def claim(path: Path, *, writing: bool) -> None:
    """Record that this command reads or writes `path`, and refuse a clash with what it already does."""
    claimed = click.get_current_context().meta.setdefault("lassoref.files", [])
    for other, other_is_written in claimed:
        if (writing or other_is_written) and _same_file(path, other):
            role = "two outputs" if writing and other_is_written else "both an input and an output"
            raise click.UsageError(f"{path} is given as {role}; write to another file.")
    claimed.append((path, writing))


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.is_file() and one.samefile(other)
    return one.resolve() == other.resolve()


class _File(click.Path):
    def __init__(self, *, writing: bool) -> None:
        super().__init__(exists=not writing, dir_okay=False, writable=writing, path_type=Path)
        self.writing = writing

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if self.writing and (value == "" or not path.parent.is_dir()):  # say so before the long work
            self.fail(f"There is no folder in which to write {str(value)!r}.", param, ctx)
        claim(path, writing=self.writing)
        return path


INPUT_FILE = _File(writing=False)
OUTPUT_FILE = _File(writing=True)
