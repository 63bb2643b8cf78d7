"""What audits found in released solvers, each as a script that uses neither lassoref nor an adapter.

A script prints two values of the package's own objective: at its answer, and at a better point.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from typing import Literal

_WARNED = re.compile("ConvergenceWarning|UserWarning|RuntimeWarning|Warning message")  # not Numba on speed
_MEAN_SQUARE = "np.mean((y - X @ b) ** 2)"
_LASSO = """\
import numpy as np
{imports}

X, y, alpha = np.array({X}), np.array({y}), {alpha}
objective = lambda b: {loss} / 2 + alpha * abs(b).sum()
answer = {answer}
print(objective(answer), objective({better}))"""
_SPGL1 = """\
import numpy as np
from spgl1 import spg_lasso

X, y, tau = np.array([[1.0]]), np.array([0.004]), 0.002
objective = lambda b: np.sum((y - X @ b) ** 2)
print(objective(spg_lasso(X, y, tau)[0]), objective(spg_lasso(X, y, tau, opt_tol=1e-12)[0]))"""
_CVXPY = """\
import cvxpy as cp

b = cp.Variable()
objective = cp.square(4 - 1e-9 * b) + 2e-9 * cp.abs(b)
cp.Problem(cp.Minimize(objective)).solve()
at_answer, b.value = objective.value, 3e9
print(at_answer, objective.value)"""
_GLMNET = """\
suppressMessages(library(glmnet))
X <- {X}; y <- {y}; lambda <- {alpha}
objective <- function(b) mean((y - X %*% b)^2) / 2 + lambda * sum(abs(b))
fit <- function(...) glmnet(X, y, lambda = lambda, intercept = FALSE, standardize = FALSE, ...)$beta[, 1]
cat(objective(fit({settings})), objective({better}))"""


@dataclass(frozen=True)
class Finding:
    peer: str
    kind: Literal["bug", "limit", "loose default"]
    summary: str
    script: str
    raises: str = ""  # the exception that ends the script, where the finding is a crash

    def confirm(self) -> str | None:
        """Run the script. Returns what it showed, or None if the fault is not there."""
        program = ["Rscript", "-"] if self.peer == "glmnet" else [sys.executable, "-I", "-"]
        run = subprocess.run(program, input=self.script, capture_output=True, text=True, timeout=600)
        if run.returncode:
            last = run.stderr.strip().rpartition("\n")[2]
            return f"Raises `{last}`." if self.raises and last.startswith(self.raises) else None
        answer, better = map(float, run.stdout.split()[-2:])
        if self.raises or answer <= better * 1.001:
            return None
        warning = "a warning" if _WARNED.search(run.stderr) else "no warning"
        return f"Objective {answer:.4g} where {better:.4g} is possible, with {warning}."


def _lasso(
    imports: str, data: tuple[str, str, str], answer: str, better: str, loss: str = _MEAN_SQUARE
) -> str:
    X, y, alpha = data
    return _LASSO.format(imports=imports, X=X, y=y, alpha=alpha, answer=answer, better=better, loss=loss)


def _default_and_tight(package: str, data: tuple[str, str, str], tight: str) -> str:
    fit = "Lasso(alpha, fit_intercept=False{}).fit(X, y).coef_"
    return _lasso(f"from {package} import Lasso", data, fit.format(""), fit.format(f", {tight}"))


_LARS = "from sklearn.linear_model import LassoLars"
_LARS_FIT = "LassoLars(alpha, fit_intercept=False).fit(X, y).coef_"
_OLS = "from statsmodels.regression.linear_model import OLS"
FINDINGS = (
    Finding(
        "sklearn",
        "loose default",
        "`tol=1e-4` is a share of ‖y‖², which is far above the optimum when p > n and alpha is small.",
        _default_and_tight(
            "sklearn.linear_model",
            ("[[0.0, 2, 1], [-3, -3, 2]]", "[-2.0, 3]", "2.5e-4"),
            "tol=1e-12, max_iter=10**6",
        ),
    ),
    Finding(
        "sklearn-lars",
        "bug",
        "Two columns that tie for entry give a wrong answer.",
        _lasso(
            _LARS,
            ("[[3.0, -2], [0, -2], [-3, 2]]", "[-4.0, -2, 0]", "0.1"),
            _LARS_FIT,
            "np.array([0, 0.975])",
        ),
    ),
    Finding(
        "sklearn-lars",
        "limit",
        "The path stops within about 1e-7 of alpha, whatever the data's scale. Rescale small data first.",
        _lasso(_LARS, ("[[1.0]]", "[1e-7]", "1e-8"), _LARS_FIT, "np.array([9e-8])"),
    ),
    Finding(
        "celer",
        "bug",
        "With sparse X, `fit` accepts `sample_weight` and does not apply it. Dense X is right.",
        _lasso(
            "from celer import Lasso\nfrom scipy.sparse import csc_matrix",
            ("[[1.0], [1.0]]", "[4.0, 0]", "0.1"),
            "Lasso(alpha, fit_intercept=False).fit(csc_matrix(X), y, sample_weight=[1, 3]).coef_",
            "Lasso(alpha, fit_intercept=False).fit(X, y, sample_weight=[1, 3]).coef_",
            loss="np.average((y - X @ b) ** 2, weights=[1, 3])",
        ),
    ),
    Finding(
        "celer",
        "loose default",
        "`tol=1e-4` is a share of ‖y‖², as its manual says.",
        _default_and_tight("celer", ("[[1.0, 2, 2], [-3, -2, -3]]", "[0.0, 4]", "2.5e-4"), "tol=1e-12"),
    ),
    Finding(
        "skglm",
        "bug",
        "`GroupLasso` divides by zero on a group whose columns are all zero.",
        "import numpy as np\nfrom skglm import GroupLasso\n\n"
        "GroupLasso([[0], [1]], alpha=0.25).fit(np.array([[0.0, 0], [0, 1]]), np.array([0.0, 3]))",
        raises="ZeroDivisionError",
    ),
    Finding(
        "skglm",
        "loose default",
        "`tol=1e-4` is absolute, so that zero is accepted when y is small.",
        _default_and_tight("skglm", ("[[1.0]]", "[5e-5]", "1e-5"), "tol=1e-13"),
    ),
    Finding(
        "statsmodels",
        "bug",
        "A coefficient that is zero after the second sweep, or a later one, never moves again. "
        "More iterations do not help; `zero_tol=0` does.",
        _lasso(
            _OLS,
            ("[[-3.0, -1], [-3, -2], [-2, -1]]", "[-1.0, -4, 0]", "0.1"),
            "OLS(y, X).fit_regularized(alpha=alpha, maxiter=1000).params",
            "OLS(y, X).fit_regularized(alpha=alpha, maxiter=1000, zero_tol=0).params",
        ),
    ),
    Finding(
        "statsmodels",
        "limit",
        "An unpenalised column of zeros makes every coefficient NaN, with `converged` set to False.",
        _lasso(
            _OLS,
            ("[[0.0, 1], [0, 1]]", "[1.0, 3]", "0.5"),
            "OLS(y, X).fit_regularized(alpha=[0, alpha]).params",
            "np.array([0, 1.5])",
        ),
    ),
    Finding(
        "statsmodels",
        "loose default",
        "`maxiter=50` is too few on correlated columns. `OLS` reports it in `converged`; `WLS` does not.",
        _lasso(
            _OLS,
            ("[[1.0, 1], [1, 1.2]]", "[1.0, 2]", "1e-3"),
            "OLS(y, X).fit_regularized(alpha=alpha).params",
            "OLS(y, X).fit_regularized(alpha=alpha, maxiter=1000).params",
        ),
    ),
    Finding(
        "spgl1",
        "bug",
        "A run that reaches an `iter_lim` of 10,000 or more overruns its own history array.",
        "import numpy as np\nfrom spgl1 import spg_lasso\n\n"
        "spg_lasso(np.array([[6e-7]]), np.array([-1.0]), 1e6, opt_tol=1e-14, iter_lim=10_000)",
        raises="IndexError",
    ),
    Finding(
        "spgl1",
        "loose default",
        "`opt_tol=1e-4` is absolute once the objective is below 1, so that zero is accepted when y is small.",
        _SPGL1,
    ),
    Finding(
        "glmnet",
        "limit",
        "A constant column gets a zero coefficient even with no intercept. `?glmnet` does not say so.",
        _GLMNET.format(
            X="cbind(1, c(1, -1))", y="c(4, 2)", alpha="0.5", settings="thresh = 1e-20", better="c(2.5, 0.5)"
        ),
    ),
    Finding(
        "glmnet",
        "loose default",
        "`thresh=1e-7` is a share of the null deviance. The manual also prefers a path to one `lambda`.",
        _GLMNET.format(
            X="rbind(c(-1, 2, 1), c(0, 1, 0))",
            y="c(4, 2)",
            alpha="2.5e-4",
            settings="",
            better="fit(thresh = 1e-20)",
        ),
    ),
    Finding(
        "cvxpy",
        "limit",
        "Conic solvers' tolerances are partly absolute, and need data of a size near 1.",
        _CVXPY,
    ),
)
