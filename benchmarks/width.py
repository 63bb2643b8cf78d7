"""Every public function and command, on inputs of several shapes and on ten times as much data.

    python benchmarks/width.py [TEXT ...]      # only the rows whose names contain one of the texts

Columns are correlated 0.5 with their neighbours and have means of their own. Each problem has an intercept
and sample weights. lam is a tenth of lam_max, but in the "many" column it keeps about 300 coefficients. A
cell is the CPU time of one call on one thread, and the growth of peak memory, in a process forked (on Linux)
after the same call on the small input. "Cold" is a new process on the small input, with imports and with
Numba's cache filled. Commands are always cold, and read a CSV file or, for sparse data, an svmlight file.
"""

import io
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache, cached_property
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from printing import row, table

import lassoref as lr

PATIENCE = 20  # seconds
# name: rows, columns, entries a column (None if dense), true coefficients
INPUTS = {
    "small": (60, 20, None, 5),
    "wide": (250, 2000, None, 20),
    "wide ×10": (500, 10_000, None, 20),
    "tall": (6000, 80, None, 20),
    "tall ×10": (60_000, 80, None, 20),
    "sparse": (2000, 10_000, 20, 20),
    "sparse ×10": (20_000, 100_000, 20, 20),
    "many": (900, 1500, None, 300),
}


class Case:
    def __init__(self, name, folder):
        n, p, entries, k = INPUTS[name]
        rng = np.random.default_rng(p)
        if entries:
            from scipy import sparse

            X = sparse.random_array(
                (n, p), density=entries / n, format="csc", rng=rng, data_sampler=rng.standard_normal
            )
        else:
            X = rng.standard_normal((n, p + 1))
            X = X[:, 1:] + X[:, :-1] + rng.standard_normal(p)
        y = X[:, :k] @ (rng.choice([-1, 1], k) * rng.uniform(1, 2, k)) + 0.3 * rng.standard_normal(n) + 5
        s = rng.uniform(0.5, 1.5, n)
        self.X, self.y, self.k, self.sparse, self.folder = X, y, k, bool(entries), Path(folder)
        self.options = {"fit_intercept": True, "sample_weight": s}
        self.lam = (0.06 if name == "many" else 0.2) * np.abs(X.T @ (s * (y - s @ y / s.sum()))).max()

    def problem(self, kind):
        groups = self.grouped["groups"]
        arguments = {
            "Lasso": {"lam": self.lam},
            "LassoBall": {"t": self.k / 2},
            "GroupLasso": {"lam": self.lam, "groups": groups},
            "GroupBall": {"u": self.k / 2, "groups": groups},
            "Ridge": {"lam": self.lam},
            "MDLasso": {"lam": self.lam / 2 / len(self.y), "c": 5 * self.y.var()},
        }
        return getattr(lr, kind)(self.X, self.y, **arguments[kind], **self.options)

    @cached_property
    def truth(self):
        return lr.solve(self.problem("Lasso"))

    @cached_property
    def grouped(self):
        return {**self.options, "groups": np.arange(self.X.shape[1]) // 4}

    def fit(self, kind):
        return lr.fast.solve(self.problem(kind))

    @cached_property
    def certificate(self):
        self.truth.save(self.folder / "truth.json")
        return self.folder / "truth.json"

    @cached_property
    def coefficients(self):
        np.savetxt(self.folder / "coef.txt", self.truth.coef)
        return self.folder / "coef.txt"

    @cached_property
    def file_arguments(self):
        if self.sparse:
            from sklearn.datasets import dump_svmlight_file

            dump_svmlight_file(self.X, self.y, str(self.folder / "data.svm"), zero_based=False)
            return [self.folder / "data.svm", "--intercept"]
        header = ",".join([*(f"x{j}" for j in range(self.X.shape[1])), "y", "s"])
        numbers = np.column_stack([self.X, self.y, self.options["sample_weight"]])
        np.savetxt(self.folder / "data.csv", numbers, "%.17g", ",", header=header, comments="")
        return [self.folder / "data.csv", "--target", "y", "--sample-weight", "s", "--intercept"]


def functions():
    """name: a function that prepares a case, and returns what is to be timed."""
    kinds = ["Lasso", "LassoBall", "GroupLasso", "GroupBall", "Ridge", "MDLasso"]

    def tuned(case, kind):
        options = case.grouped if "Group" in kind else case.options
        return lambda: lr.cross_validate(getattr(lr, kind), case.X, case.y, **options)

    def checked(case, kind, factor):
        fit = case.fit(kind)
        return lambda: lr.check(case.problem(kind), (fit.coef * factor, fit.intercept))

    def drawn(picture, *arguments, **keywords):
        from lassoref import plots

        return lambda: getattr(plots, picture)(*arguments, **keywords).figure.savefig(io.BytesIO())

    def oracle(case):
        from lassoref.theory import Population

        return lambda: Population.from_sample(case.X, case.y).oracle(case.k / 2)

    return {
        "to_cvxpy GroupLasso": lambda c: lambda: c.problem("GroupLasso").to_cvxpy(),
        **{f"solve {k}": lambda c, k=k: lambda: lr.solve(c.problem(k)) for k in kinds},
        **{f"check {k}, right": lambda c, k=k: checked(c, k, 1.0) for k in kinds},
        **{f"check {k}, wrong": lambda c, k=k: checked(c, k, 0.9) for k in kinds},
        "save": lambda c: lambda truth=c.truth: truth.save(c.folder / "saved.json"),
        "verify": lambda c: lambda file=c.certificate: lr.verify(file),
        **{f"fast.solve {k}": lambda c, k=k: lambda: lr.fast.solve(c.problem(k)) for k in kinds},
        "path": lambda c: lambda: lr.path(c.X, c.y, **c.options),
        "geometry": lambda c: lambda: lr.geometry(c.X, c.y, **c.options).t0,
        "geometry, groups": lambda c: lambda: lr.geometry(c.X, c.y, **c.grouped).u0,
        **{f"cross_validate {k}": lambda c, k=k: tuned(c, k) for k in kinds},
        "Population.oracle": oracle,
        "plots.path": lambda c: drawn("path", c.X, c.y, **c.options),
        "plots.path, groups": lambda c: drawn("path", c.X, c.y, **c.grouped),
        "plots.ball": lambda c: drawn("ball", c.fit("GroupLasso")),
        "plots.landscape": lambda c: drawn("landscape", c.fit("MDLasso")),
        "plots.row_weights": lambda c: drawn("row_weights", c.fit("MDLasso")),
    }


COMMANDS = {
    "lassoref solve": lambda c: ["solve", *c.file_arguments, "--lam", c.lam],
    "lassoref check": lambda c: ["check", *c.file_arguments, "--lam", c.lam, "--coef", c.coefficients],
    "lassoref verify": lambda c: ["verify", c.certificate],
    "lassoref cv": lambda c: ["cv", *c.file_arguments],
}


def memory(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 2**10


def measure(call, results):
    resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))
    before, start = memory("VmRSS"), time.process_time()
    try:
        if getattr(call(), "status", None) == "undecided":
            raise lr.Undecided
        results.send(f"{time.process_time() - start:.3g} s, {memory('VmHWM') - before:.0f} MB")
    except (lr.Undecided, ValueError):
        results.send(f"refused in {time.process_time() - start:.2g} s")


def warm(call):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=measure, args=(call, sender))
    child.start()
    child.join()
    return receiver.recv() if receiver.poll() else f"over {PATIENCE} s" if child.exitcode < 0 else "failed"


def cold(*arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, *map(str, arguments)], preexec_fn=limit, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    seconds, code = usage.ru_utime + usage.ru_stime, os.waitstatus_to_exitcode(status)
    return (
        f"over {PATIENCE} s"
        if code < 0
        else f"refused in {seconds:.2g} s"
        if code > 1
        else f"{seconds:.2f} s"
    )


def main(folder, wanted):
    case = cache(lambda name: Case(name, tempfile.mkdtemp(dir=folder)))
    table("", "cold", *INPUTS)
    for name, prepare in (functions() | COMMANDS).items():
        if wanted and not any(text in name for text in wanted):
            continue
        if name in COMMANDS:
            cells = ["", *(cold("-m", "lassoref", *prepare(case(size))) for size in INPUTS)]
        else:
            prepare(case("small"))()
            cells = [cold(__file__, "--once", name), *(warm(prepare(case(size))) for size in INPUTS)]
        row(f"`{name}`", *cells)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:2] == ["--once"]:
            functions()[sys.argv[2]](Case("small", scratch))()
        else:
            main(scratch, sys.argv[1:])
