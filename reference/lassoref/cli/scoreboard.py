"""`lassoref scoreboard`."""

from pathlib import Path

import click

from lassoref.cli.output import progress, say
from lassoref.cli.paths import OUTPUT_FILE
from lassoref.files import write_atomically
from lassoref.validation.peers import PEERS
from lassoref.validation.peers.scoreboard import CASES, scoreboard


@click.command("scoreboard")
@click.option("--peer", "peers", type=click.Choice(list(PEERS)), multiple=True, help="[default: all]")
@click.option("--cases", type=int, default=CASES, show_default=True, help="Problems in each audit.")
@click.option("--out", type=OUTPUT_FILE, help="The Markdown file to write.  [default: standard output]")
def command(peers: tuple[str, ...], cases: int, out: Path | None) -> None:
    """Audit the released solvers at default and tight settings, and confirm each finding without lassoref.

    It takes a few minutes. Solvers that are not installed are listed as such.
    """
    with progress("Auditing") as show:
        page = scoreboard(peers or list(PEERS), cases, show)
    shown = page.rstrip()
    try:
        if out:
            write_atomically(out, page)
            shown = f"The scoreboard is in {out}."
    finally:  # a full disk must not cost the page too
        say(shown)
