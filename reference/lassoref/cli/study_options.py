"""What the `study` commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lassoref.cli.data import Command, json_option, with_options
from lassoref.cli.output import csv_text
from lassoref.cli.paths import OUTPUT_FILE
from lassoref.cli.plotting import plot_option
from lassoref.cli.workers import worker_options
from lassoref.files import write_atomically

_OPTIONS: list[Callable[[Command], Command]] = [
    click.option(
        "--checkpoint", type=OUTPUT_FILE, help="Keep finished work in this file, and resume from it."
    ),
    click.option("--out", type=OUTPUT_FILE, help="Save the table of all repeats as CSV."),
    plot_option,
    json_option,
    worker_options,
]


def study_options(command: Command) -> Command:
    """The command receives `checkpoint`, `out`, `plot`, `as_json` and `n_jobs`."""
    return with_options(_OPTIONS, command)


def write_table(file: Path, frame: Any) -> None:
    write_atomically(file, csv_text(list(frame), frame.itertuples(index=False)))
