"""`lassoref vectors`."""

from collections import Counter
from pathlib import Path

import click

from lassoref.cli.output import print_table, progress, say
from lassoref.cli.paths import OUTPUT_FILE
from lassoref.files import write_atomically
from lassoref.validation.vectors import VERSION, make_vectors, vectors_text


@click.command("vectors")
@click.option("--out", type=OUTPUT_FILE, help="The JSON file to write.  [default: standard output]")
def command(out: Path | None) -> None:
    """Write small problems with their proved answers, each naming the mistake that it catches.

    The file states the formulas and the pass rule, so that tests in any language can use it.
    """
    with progress("Proving the vectors"):
        vectors = make_vectors()
    if out is None:
        say(vectors_text(vectors).rstrip())
        return
    write_atomically(out, vectors_text(vectors))
    say(f"{out} holds {len(vectors)} vectors, version {VERSION}.", "")
    counts = Counter(type(vector.problem).__name__ for vector in vectors)
    print_table(["estimator", "vectors"], counts.items())
