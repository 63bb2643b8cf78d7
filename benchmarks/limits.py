"""Every stated limit, tried just past its edge.

    python benchmarks/limits.py [TEXT ...]      # only the rows whose limit contains one of the texts

Each input is built and tried in a forked process (on Linux) with 4 GiB of address space and 30 CPU-seconds.
The time is that of the call alone, and the memory is the whole process's peak. The exit status is 1 unless
every call ends in the documented way, with a message that names its limit.
"""

import json
import multiprocessing
import os
import re
import resource
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import cvxpy  # noqa: F401 (so that no row pays for it)
import numpy as np
from click.testing import CliRunner
from printing import row, table
from scipy import sparse

import lassoref as lr
from lassoref.certificates.proving import digest
from lassoref.cli import main as command_line
from lassoref.problems.records import to_record
from lassoref.validation.protocol import CommandSolver
from lassoref.validation.vectors import read_vectors

MEMORY, PATIENCE = 4 * 2**30, 30
TINY = lr.Lasso([[1.0], [-1.0]], [11.0, 9.0], lam=2.0)


def normal(n, p):
    rng = np.random.default_rng(p)
    return rng.standard_normal((n, p)), rng.standard_normal(n)


def diagonal(n, p):
    """Every column is needed to fit y."""
    return sparse.eye(n, p, format="csc"), 1 + np.arange(n) / n * (np.arange(n) < p) - (np.arange(n) >= p)


def with_copy(X, y):
    return np.hstack([X, X[:, :1]]) if isinstance(X, np.ndarray) else sparse.hstack([X, X[:, :1]]), y


def banded(n):
    return sparse.diags([1e300, 1e-300], [0, -1], (n, n)), np.ones(n)


def file(name, text="", size=None):
    Path(name).write_text(text)
    if size:
        os.truncate(name, size)  # a hole, which takes no disk
    return name


def solve(problem, **options):
    return partial(lr.solve, problem, **options)


def verify(problem, witness):
    certificate = {"sha256": digest(problem), "witness": witness}
    document = {"format": "lassoref-certificate", "version": 1, "problem": to_record(problem)}
    return partial(lr.verify, file("proof.json", json.dumps(document | {"certificate": certificate})))


def md_box(n, p, bits=192):
    zeros = ["0x0p0"] * p
    witness = {"bits": bits, "columns": list(range(p)), "signs": [1] * p, "centre": zeros, "radii": zeros}
    return verify(md(*diagonal(n, p)), witness)


def md_boxes(nodes):
    problem = md(*normal(22, 4))
    return verify(problem, lr.solve(problem, scope="global").certificate.witness | {"nodes": nodes})


def md(X, y, lam=1e-9, c=100.0, **options):
    return lr.MDLasso(X, y, lam=lam, c=c, **options)


def check_finely(problem):
    return partial(lr.check, problem, lr.solve(problem), rtol=1e-10, scope="global")


def save(X):
    return partial(lr.solve(lr.Lasso(X, np.zeros(len(X)), lam=1)).save, "proof.json")


def reply(expression):
    return partial(CommandSolver([sys.executable, "-c", f"input(); print({expression})"]), TINY)


def command(*words):
    def run():
        result = CliRunner().invoke(command_line, words)
        return f"exit {result.exit_code}: {result.output}"

    return run


def coefficients(name):
    return command("check", file("d.csv", "x,y\n1,2\n"), "--target", "y", "--lam", "1", "--coef", name)


def hang():
    report = lr.audit(lambda problem: time.sleep(2), lr.Ridge, cases=1, timeout=1)
    return str(report.failures[0].causes[0])


# limit: (what the outcome must match, {input: a function that builds it and returns the call})
# fmt: off
LIMITS = {
    "2,000 active columns": (r"(?i)^undecided.*limit is 2,?000", {
        "Lasso, diagonal 2001×2001": lambda: solve(lr.Lasso(*diagonal(2001, 2001), lam=1e-3)),
        "Lasso, dense 2500×2001": lambda: solve(lr.Lasso(*normal(2500, 2001), lam=1e-6)),
        "LassoBall, 2,001 unpenalised":
            lambda: solve(lr.LassoBall(*diagonal(2002, 2002), t=1, weights=np.eye(1, 2002)[0])),
        "GroupLasso, one group of 2,001":
            lambda: solve(lr.GroupLasso(*normal(50, 2001), lam=1, groups=[0] * 2001)),
        "Ridge, 2001×2001": lambda: solve(lr.Ridge(*normal(2001, 2001), lam=1)),
        "Ridge, 2001×4000": lambda: solve(lr.Ridge(*normal(2001, 4000), lam=1)),
        "check, diagonal 2001×2001":
            lambda: partial(lr.check, lr.Lasso(*diagonal(2001, 2001), lam=1e-3), np.ones(2001)),
        "verify, a support of 2,001": lambda: verify(
            lr.Lasso(*diagonal(2001, 2001), lam=1e-3), {"support": list(range(2001)), "signs": [1] * 2001}),
    }),
    "600 active columns with ties": (r"^Undecided.*limit is 600", {
        "Lasso, 600 columns and a copy": lambda: solve(lr.Lasso(*with_copy(*normal(700, 600)), lam=1e-6)),
        "Ridge at lam = 0, the same": lambda: solve(lr.Ridge(*with_copy(*normal(700, 600)), lam=0)),
    }),
    "10⁸ entries of a wide Ridge": (r"^Undecided.*limit is 100,000,000", {
        "sparse 1000×100,001": lambda: solve(lr.Ridge(*diagonal(1000, 100_001), lam=1)),
    }),
    "2³¹ bits in a Gram matrix": (r"^Undecided.*limit is 2,147,483,648 bits", {
        "Ridge, 591×591 with 1e±300": lambda: solve(lr.Ridge(*banded(591), lam=1)),
    }),
    "2²⁷ bits in an exact solve": (r"^Undecided.*limit is 134,217,728 bits", {
        "Ridge, 182×182 with 1e±300": lambda: solve(lr.Ridge(*banded(182), lam=1)),
    }),
    "the range of float64": (r"^Undecided.*range of float64", {
        "a coefficient of 2¹⁰²⁴": lambda: solve(lr.Lasso([[2.0**-1000]], [2.0**24], lam=0)),
        "an objective of 2¹⁰²⁴": lambda: solve(lr.Ridge([[0.0]], [2.0**512], lam=1)),
        "MDLasso, a coefficient of 2¹⁰²⁴": lambda: solve(md([[2.0**-1000]], [2.0**24], lam=0)),
    }),
    "2 GiB of JSON": (r"^(ValueError|exit 2).*limit (is|of) 2,147,483,648", {
        "verify, a byte more": lambda: partial(lr.verify, file("proof.json", size=2**31 + 1)),
        "--coef, a byte more": lambda: coefficients(file("coef.json", size=2**31 + 1)),
        "save, 8.3·10⁷ numbers of 24 characters":
            lambda: save(np.broadcast_to(-1.2345678901234567e-100, (8300, 10_000))),
    }),
    "nesting": (r"^(ValueError|ProtocolError|exit 2).*recursion limit", {
        "verify, 10⁶ lists": lambda: partial(lr.verify, file("proof.json", "[" * 10**6)),
        "vectors, 10⁶ objects": lambda: partial(read_vectors, file("vectors.json", '{"a":' * 10**6)),
        "--coef, 10⁶ lists": lambda: coefficients(file("coef.json", "[" * 10**6)),
        "a reply, 10⁶ lists": lambda: reply("'[' * 10**6"),
    }),
    "20,000 digits in a group witness": (r"^InvalidCertificate.*20,000 digits", {
        "a digit more": lambda: verify(
            lr.GroupLasso(TINY.X, TINY.y, lam=1, groups=[0]), {"support": [0], "values": ["1" * 20_001]}),
    }),
    "16 MiB of vectors": (r"^ValueError.*limit of 16,777,216", {
        "a byte more": lambda: partial(read_vectors, file("vectors.json", size=2**24 + 1)),
    }),
    "1 MiB in a reply": (r"^ProtocolError.*limit of 1,048,576", {
        "a byte more": lambda: reply("'1' * (2**20 + 1)"),
    }),
    "10⁷ svmlight columns": (r"^exit 2.*limit is 10,000,000", {
        "a column more": lambda: command("solve", file("d.svm", "1 0:1 10000000:1\n"), "--lam", "1"),
    }),
    "131,072 characters in a cell": (r"^exit 2.*limit.*131,?072", {
        "a character more":
            lambda: command("solve", file("d.csv", "x,y\n1," + "1" * 131_073), "--target", "y", "--lam", "1"),
    }),
    "an audit's timeout": (r"1 s", {"a solver that takes 2 s of 1": lambda: hang}),
    "10⁶ cases in an audit": (r"^ValueError.*from 1 to 1e\+06", {
        "a case more": lambda: partial(lr.audit, lr.solve, lr.Lasso, cases=10**6 + 1),
    }),
    "15,000 columns of a null space": (r"^ValueError.*at most 15,?000", {
        "5×15,001": lambda: lambda: lr.geometry(*normal(5, 15_001)).null_space,
    }),
    "10,000 on a sparse X's shorter side": (r"^ValueError.*at most 10,?000", {
        "geometry, 10,001×10,001": lambda: partial(lr.geometry, *diagonal(10_001, 10_001)),
        "cross_validate LassoBall, the same":
            lambda: partial(lr.cross_validate, lr.LassoBall, *diagonal(10_001, 10_001)),
        "cross_validate Ridge, the same":
            lambda: partial(lr.cross_validate, lr.Ridge, *diagonal(10_001, 10_001)),
    }),
    "10,000 on the shorter side, for a whole path": (r"^ValueError.*at most 10,?000", {
        "path, 10,001×10,001": lambda: partial(lr.path, *diagonal(10_001, 10_001)),
        "cross_validate Lasso, the same":
            lambda: partial(lr.cross_validate, lr.Lasso, *diagonal(10_001, 10_001)),
    }),
    "MD-Lasso: 2,000 nonzeros": (r"^Undecided.*limit is 2,?000", {
        "solve, diagonal 2001×2001": lambda: solve(md(*diagonal(2001, 2001))),
        "verify, the same": lambda: md_box(2001, 2001),
    }),
    "MD-Lasso: rows × nonzeros ≤ 10⁷": (r"(?i)^undecided.*limit is 10,000,000", {
        "solve, 500,001×20": lambda: solve(md(*normal(500_001, 20))),
        "check, the same": lambda: partial(lr.check, md(*normal(500_001, 20)), np.ones(20)),
        "verify, the same": lambda: md_box(500_001, 20),
    }),
    "MD-Lasso: rows × nonzeros² × bits ≤ 2⁴¹": (r"^Undecided.*limit is 2,199,023,255,552", {
        "verify, 755×755 at 5,120 bits": lambda: md_box(755, 755, 5120),
    }),
    "MD-Lasso: 600 nonzeros with ties": (r"^Undecided.*limit is 600", {
        "601 columns and a copy": lambda: solve(md(*with_copy(*diagonal(601, 601)))),
    }),
    "MD-Lasso, global: lam and weights above 0": (r"^Undecided.*lam = 0 or a penalty weight of 0", {
        "lam = 0": lambda: solve(md(*normal(9, 2), lam=0), scope="global"),
        "a weight of 0": lambda: solve(md(*normal(9, 2), weights=[0, 1]), scope="global"),
    }),
    "MD-Lasso, global: 64 columns": (r"^Undecided.*limit is 64", {
        "100×65": lambda: solve(md(*normal(100, 65)), scope="global"),
    }),
    "MD-Lasso, global: sizes within 2^±292": (r"^Undecided.*2\^±292", {
        "G/c = 2⁻²⁹³": lambda: solve(md([[0.0]], [1.0], lam=1, c=2.0**292), scope="global"),
        "a residual of 2²⁹²·√c": lambda: solve(md([[0.0], [0.0]], [1, 2.0**292], lam=1, c=1), scope="global"),
    }),
    "MD-Lasso, global: 16 columns by default": (r"^Solution\(kind='local'", {
        "30×17": lambda: solve(md(*normal(30, 17), lam=1)),
    }),
    "MD-Lasso, global: 2·10¹¹/cost boxes": (r"^Undecided.*limit is 781,250,000", {
        "verify, a box more on 22×4": lambda: md_boxes(781_250_001),
    }),
    "MD-Lasso, global: rtol of 10⁻⁹": (r"^undecided.*1e-09", {
        "check, rtol = 10⁻¹⁰": lambda: check_finely(md(*normal(22, 2), lam=0.1)),
    }),
    "MD-Lasso, fast: sizes within 1e±100": (r"^ValueError.*1e-100 to 1e\+100", {
        "a column of 2e100": lambda: partial(lr.fast.solve, md([[2e100], [-2e100]], [1, 2])),
        "y of 5e-101": lambda: partial(lr.fast.solve, md([[1], [2]], [5e-101, 0])),
    }),
}
# fmt: on


def attempt(build, results):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))
    with tempfile.TemporaryDirectory(dir=".") as folder, chdir(folder):
        call = build()
        start = time.process_time()
        try:
            result = call()
        except Exception as error:
            name = "Undecided" if isinstance(error, lr.Undecided) else type(error).__name__
            result = f"{name}: {error}"
        seconds = time.process_time() - start
    if isinstance(result, lr.Verdict):
        result = f"{result.status}: {result.reason}"
    text = " ".join((result if isinstance(result, str) else repr(result)).split())
    results.send(
        (text, f"{seconds:.2f}", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10:.0f}")
    )


def in_child(build):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=attempt, args=(build, sender))
    child.start()
    child.join(4 * PATIENCE)
    child.kill()
    child.join()
    return receiver.recv() if receiver.poll() else (f"the process ended with status {child.exitcode}", "", "")


def main(wanted):
    table("limit", "input", "outcome", "CPU, s", "peak, MB")
    sound = True
    for limit, (expected, inputs) in LIMITS.items():
        if wanted and not any(text in limit for text in wanted):
            continue
        for name, build in inputs.items():
            text, seconds, peak = in_child(build)
            as_stated = bool(re.search(expected, text))
            sound &= as_stated
            outcome = ("" if as_stated else "**NOT AS STATED** ") + re.sub(r"(.)\1{9,}", r"\1…", text)
            row(limit, name, outcome, seconds, peak)
    return sound


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        sys.exit(not main(sys.argv[1:]))
