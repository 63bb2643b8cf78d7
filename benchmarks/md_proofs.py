"""The cost of the MD-Lasso's proofs: python benchmarks/md_proofs.py

X is standard normal. "outliers" has unit noise, and 10% of y shifted by U(20, 50). "mixture" draws each row
from one of two regressions, which is the hardest kind of data for the global search. Times are seconds of
processor time, after imports and compilation. Plain dccp solves `to_cvxpy()` from zero with Clarabel at its
default settings; the excess is over the proved minimum, as a share of objective + c·log n.
"""

import importlib.util
import time
import warnings

import numpy as np
from printing import row, table

import lassoref as lr


def outliers(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X, count = rng.normal(size=(rows, columns)), min(columns // 2, 8)
    y = X[:, :count] @ (rng.uniform(1, 3, count) * rng.choice([-1, 1], count)) + rng.normal(size=rows)
    y[: rows // 10] += rng.uniform(20, 50, rows // 10)
    return X, y


def mixture(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    fits = X @ rng.normal(size=(columns, 2))
    return X, np.where(rng.random(rows) < 0.55, fits[:, 0], fits[:, 1]) + 0.3 * rng.normal(size=rows)


def timed(function, *arguments, **keywords):
    start = time.process_time()
    result = function(*arguments, **keywords)
    return result, time.process_time() - start


def plain_dccp(problem):
    import dccp  # noqa: F401  (registers the method)

    formula = problem.to_cvxpy()
    for name, value in {"coef": np.zeros(problem.shape[1]), "q": problem.y**2, "tau": 0.0}.items():
        formula.var_dict[name].value = value
    with warnings.catch_warnings(action="ignore"):
        formula.solve(method="dccp", solver="CLARABEL")
    return formula.var_dict["coef"].value


def local_proofs():
    table("size", "lam", "nonzero", "proved solve", "check", "plain dccp", "its excess")
    sizes = [(20, 4, 0.15), (100, 200, 0.15), (100, 200, 0.04), (200, 2000, 0.15), (5000, 100, 0.01)]
    for rows, columns, lam in sizes:
        problem = lr.MDLasso(*outliers(rows, columns), lam=lam, c=10.0)
        truth, solving = timed(lr.solve, problem, scope="local")
        checking, rival = timed(lr.check, problem, truth, scope="local")[1], ["", ""]
        if columns <= 200 and rows <= 100 and importlib.util.find_spec("dccp"):
            coef, seconds = timed(plain_dccp, problem)
            rival = [seconds, problem.above_floor(coef) / problem.above_floor(truth.coef) - 1]
        row(f"{rows}×{columns}", lam, np.count_nonzero(truth.coef), solving, checking, *rival)


def global_proofs():
    table("data", "size", "c", "lam", "intercept", "boxes", "proved solve")
    settings = [(outliers, 5.0, 0.1), (outliers, 1.0, 0.02), (mixture, 1.0, 0.05), (mixture, 0.5, 0.02)]
    # The settings left out at 8 and 10 columns can take minutes.
    for columns, intercept, chosen in (
        (6, True, settings),
        (8, True, settings[:3]),
        (10, False, settings[::2]),
    ):
        for data, c, lam in chosen:
            problem = lr.MDLasso(*data(60, columns), lam=lam, c=c, fit_intercept=intercept)
            truth, seconds = timed(lr.solve, problem, scope="global")
            row(
                data.__name__,
                f"60×{columns}",
                c,
                lam,
                intercept,
                f"{truth.certificate.witness['nodes']:,}",
                seconds,
            )


if __name__ == "__main__":
    warm_up = lr.MDLasso(*outliers(20, 2), lam=0.1, c=5.0)
    lr.check(warm_up, lr.solve(warm_up))
    local_proofs()
    global_proofs()
