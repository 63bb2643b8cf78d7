"""Each solver that benchmarks/fast.py times, as a function from a case and a tolerance to (coef, seconds)."""

import logging
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from fast_cases import Case
from scipy import sparse
from sklearn import linear_model

import lassoref as lr

Run = Callable[[Case, float], tuple[np.ndarray, float]]
DECADES = [10.0**-k for k in range(1, 17)]


class Solver(NamedTuple):
    name: str
    run: Run
    takes: Callable[[Case], bool]
    tolerances: list[float] = DECADES


def timed(fit: Callable[[Case, float], np.ndarray]) -> Run:
    def run(case: Case, tol: float) -> tuple[np.ndarray, float]:
        start = time.thread_time()  # the process clock ticks coarsely while a CPU timer is set
        return fit(case, tol), time.thread_time() - start

    return run


def _alpha(case: Case) -> float:
    return case.lam / (2 * len(case.y))


def _scikit_learn(case: Case, tol: float, precompute: bool = False) -> np.ndarray:
    model = linear_model.Lasso(
        _alpha(case), fit_intercept=False, tol=tol, max_iter=10**5, precompute=precompute
    )
    return model.fit(case.X, case.y).coef_


def _lars(case: Case, _: float) -> np.ndarray:
    model = linear_model.LassoLars(_alpha(case), fit_intercept=False, max_iter=10**5, fit_path=False)
    return model.fit(case.X, case.y).coef_.ravel()


def _working_sets(package: str, case: Case, tol: float) -> np.ndarray:
    module, options = import_module(package), {"fit_intercept": False, "max_iter": 200}
    options["tol"] = tol * (10 * _alpha(case) if package == "skglm" else 1)
    if case.group == 1:
        return module.Lasso(alpha=_alpha(case), **options).fit(case.X, case.y).coef_
    model = module.GroupLasso(groups=case.group, alpha=_alpha(case) * np.sqrt(case.group), **options)
    return model.fit(case.X, case.y).coef_


def _spgl1(case: Case, tol: float) -> np.ndarray:
    from spgl1 import spg_lasso

    logging.getLogger("spgl1").setLevel(logging.ERROR)
    with redirect_stdout(None):
        return spg_lasso(case.X, case.y, case.radius, opt_tol=tol, ls_tol=0, bp_tol=0, iter_lim=5000)[0]


class Worker:
    """A solver in another process, which times itself.

    It reads lines of "new data?, n, p, stored entries or 0, group size, alpha, tol", and binary files in a
    folder. It writes the file "coef", and then a line "seconds S".
    """

    def __init__(self, process: Any, folder: Path) -> None:
        self.process, self.folder, self.X = process, folder, None

    def __call__(self, case: Case, tol: float) -> tuple[np.ndarray, float]:
        X, fresh = case.X, case.X is not self.X
        stored = X.nnz if sparse.issparse(X) else 0
        if fresh:
            self.X = X
            parts = {"values": X.data, "rows": X.indices, "starts": X.indptr} if stored else {"values": X.T}
            for name, array in (parts | {"y": case.y}).items():
                array.tofile(self.folder / name)
        print(
            int(fresh), *X.shape, stored, case.group, _alpha(case), tol, file=self.process.stdin, flush=True
        )
        answer = next(line for line in self.process.stdout if line.startswith("seconds"))
        return np.fromfile(self.folder / "coef"), float(answer.split()[1])


@contextmanager
def worker(program: str, script: str) -> Iterator[Worker]:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, str(Path(__file__).with_name(script)), folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield Worker(process, Path(folder))


def penalised(case: Case) -> bool:
    return case.radius is None


def lasso(case: Case) -> bool:
    return penalised(case) and case.group == 1


def _dense_lasso(case: Case) -> bool:
    return lasso(case) and not sparse.issparse(case.X)


OURS = Solver("lassoref", timed(lambda case, tol: lr.fast.solve(case.problem(), tol).coef), lambda _: True)


def installed() -> list[Solver]:
    optional = [
        Solver("skglm", timed(partial(_working_sets, "skglm")), penalised),
        Solver("celer", timed(partial(_working_sets, "celer")), penalised),
        Solver("spgl1", timed(_spgl1), lambda case: not penalised(case)),
    ]
    return [
        Solver("LassoLars", timed(_lars), lambda case: _dense_lasso(case) and case.X.size < 5e6, [0.0]),
        *(solver for solver in optional if find_spec(solver.name)),
        Solver("sklearn", timed(_scikit_learn), lasso),
        Solver(
            "sklearn Gram",
            timed(partial(_scikit_learn, precompute=True)),
            lambda case: _dense_lasso(case) and case.X.shape[0] > case.X.shape[1],
        ),
    ]
