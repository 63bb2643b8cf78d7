"""`lassoref verify`."""

from pathlib import Path

import click

import lassoref as lr
from lassoref.cli.data import json_option
from lassoref.cli.exits import finish
from lassoref.cli.output import print_json, progress, say
from lassoref.cli.paths import INPUT_FILE
from lassoref.cli.solutions import print_solution, solution_record


@click.command("verify")
@click.argument("certificate", type=INPUT_FILE)
@json_option
def command(certificate: Path, as_json: bool) -> None:
    """Prove CERTIFICATE again from its own numbers, with no solver.

    Exits with 1 if it does not prove what it claims, and with 2 if it is not a certificate.
    """
    try:
        with progress("Verifying"):
            solution = lr.verify(certificate)
    except lr.InvalidCertificate as error:
        if as_json:
            print_json({"status": "fail", "reason": str(error)})
        else:
            say(f"REFUSED: {str(error).rstrip('.')}.")
        finish("fail")
    if as_json:
        record = solution_record(solution)
        del record["scale"]  # a certificate does not know where its X came from
        print_json({"status": "pass"} | record)
    else:
        rows, columns = solution.problem.shape
        say(f"VERIFIED: {certificate} proves this answer on the {rows}×{columns} data that it holds.")
        print_solution(solution)
