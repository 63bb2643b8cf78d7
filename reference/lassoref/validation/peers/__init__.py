"""Released solvers, ready to audit: `lr.audit(Peer("celer"), lr.Lasso)`."""

import json
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from lassoref.problems import ESTIMATORS, Grouped, Problem
from lassoref.validation.calls import call
from lassoref.validation.peers import adapters
from lassoref.validation.protocol import CommandSolver

GLMNET_ADAPTER = Path(__file__).with_name("glmnet.R")
_GLMNET_TIGHT = {"thresh": 1e-20, "maxit": 10**7}


@dataclass(frozen=True)
class Package:
    distribution: str
    estimators: tuple[str, ...]  # the first is the usual one
    features: tuple[str, ...]
    tight: str  # the tight settings, in words
    storage: tuple[str, ...] = ("sparse", "integer", "float32")  # audited only on request


_FIT, _WEIGHTS, _SAMPLE = "fit_intercept", "weights", "sample_weight"
_DENSE = ("integer", "float32")
PEERS = {
    "sklearn": Package("scikit-learn", ("Lasso", "Ridge"), (_FIT, _SAMPLE), "tol=1e-12, max_iter=10**6"),
    "sklearn-lars": Package("scikit-learn", ("Lasso",), (_FIT,), "max_iter=10**5", _DENSE),
    "celer": Package("celer", ("Lasso", "GroupLasso"), (_FIT, _WEIGHTS, _SAMPLE), "tol=1e-12, max_iter=200"),
    "skglm": Package("skglm", ("Lasso", "GroupLasso"), (_FIT, _WEIGHTS), "tol=1e-8*alpha"),
    "statsmodels": Package(
        "statsmodels",
        ("Lasso",),
        (_FIT, _WEIGHTS, _SAMPLE),
        "maxiter=1000, cnvrg_tol=1e-14, zero_tol=0",
        _DENSE,
    ),
    "spgl1": Package(
        "spgl1", ("LassoBall",), (), "opt_tol=1e-10*min(1, y@y), iter_lim=2000, step limits scaled to X"
    ),
    "glmnet": Package("glmnet", ("Lasso",), (_FIT, _WEIGHTS, _SAMPLE), "thresh=1e-20, maxit=1e7"),
    "cvxpy": Package(
        "cvxpy",
        ("Lasso", "LassoBall", "GroupLasso", "GroupBall", "Ridge"),
        (_FIT, _WEIGHTS, _SAMPLE),
        "Clarabel, with gaps and feasibility to 1e-12",
    ),
}


def version(name: str) -> str | None:
    """The installed version of a peer, if there is one."""
    if name != "glmnet":
        try:
            return metadata.version(PEERS[name].distribution)
        except metadata.PackageNotFoundError:
            return None
    if shutil.which("Rscript") is None:
        return None
    script = 'invisible(packageVersion("jsonlite")); cat(packageDescription("glmnet")$Version)'
    found = subprocess.run(
        ["Rscript", "-e", script], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    return found.stdout.strip() if found.returncode == 0 else None


class Peer:
    """A peer at its default or its tight settings, as a solver."""

    def __init__(self, name: str, tight: bool = False) -> None:
        if name not in PEERS:
            raise ValueError(f"the peer must be one of {', '.join(PEERS)}, got {name!r:.80}")
        self.name, self.tight, self.package, self.version = name, tight, PEERS[name], version(name)
        if self.version is None:
            extra = "the peers extra: in lassoref's folder, pip install '.[peers]'"
            need = "R with glmnet and jsonlite" if name == "glmnet" else extra
            raise ValueError(f"{name} is not installed; it needs {need}")
        if name == "glmnet":
            settings = json.dumps(_GLMNET_TIGHT if tight else {})
            self._glmnet = CommandSolver(["Rscript", str(GLMNET_ADAPTER), settings], timeout=3600)

    def __call__(self, problem: Problem) -> Any:
        if self.name == "glmnet":
            return self._glmnet(problem)
        return getattr(adapters, self.name.replace("-", "_"))(problem, self.tight)

    @property
    def title(self) -> str:
        settings = self.package.tight if self.tight else "default settings"
        return f"{self.name} {self.version} ({settings})"

    def features(self, estimator: str, wanted: Iterable[str] | None = None) -> list[str]:
        """The features to audit: those wanted, or all that the adapter passes on.

        Anything else is refused, because a failure on it would be the adapter's and not the package's.
        """
        package = self.package
        if estimator not in package.estimators:
            raise ValueError(f"{self.name} solves {', '.join(package.estimators)}, not {estimator}")
        offered = list(package.features)
        for name in wanted or ():
            if name not in (*offered, *package.storage):
                known = ", ".join((*offered, *package.storage))
                raise ValueError(f"{self.name} has no feature {name!r:.40}; it has {known}")
        return offered if wanted is None else list(wanted)

    def prepare(self, estimator: str) -> None:
        """Import and compile once here, rather than in each process that the audit starts."""
        if self.name == "glmnet":
            return
        kind: Any = ESTIMATORS[estimator]
        X = np.array([[2.0, 1, 0], [1, 2, 1], [0, 1, 3], [1, 0, 1]])
        for design in (X, np.asfortranarray(X), X[:, :1].copy()):  # Numba compiles for each layout
            keywords: dict[str, Any] = {"fit_intercept": _FIT in self.package.features}
            keywords |= {"groups": range(design.shape[1])} if issubclass(kind, Grouped) else {}
            call(self, kind(design, [1.0, 2, 4, 0], 0.5, **keywords), passed_on=(KeyboardInterrupt,))

    @property
    def source(self) -> tuple[str, str]:
        """The import and the expression that rebuild this solver in a reproduction."""
        return f"from {__name__} import Peer", repr(self)

    def __repr__(self) -> str:
        return f"Peer({self.name!r}, tight={self.tight})"
