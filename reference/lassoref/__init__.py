"""Proved ground truth for lasso-type estimators, and an auditor for their solvers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lassoref import fast as fast
    from lassoref.certificates import InvalidCertificate as InvalidCertificate
    from lassoref.certificates import Solution as Solution
    from lassoref.certificates import Undecided as Undecided
    from lassoref.certificates import verify as verify
    from lassoref.certificates.md_solution import NotIsolated as NotIsolated
    from lassoref.fast import path as path
    from lassoref.problems import GroupBall as GroupBall
    from lassoref.problems import GroupLasso as GroupLasso
    from lassoref.problems import Lasso as Lasso
    from lassoref.problems import LassoBall as LassoBall
    from lassoref.problems import MDLasso as MDLasso
    from lassoref.problems import Problem as Problem
    from lassoref.problems import Ridge as Ridge
    from lassoref.theory import cross_validate as cross_validate
    from lassoref.theory import geometry as geometry
    from lassoref.truth import solve as solve
    from lassoref.validation.auditor import Unsupported as Unsupported
    from lassoref.validation.auditor import audit as audit
    from lassoref.validation.checking import check as check
    from lassoref.validation.verdict import Verdict as Verdict

# Loaded on first use: CVXPY and Numba each take most of a second to import.
_EXPORTS = {
    "problems": ["GroupBall", "GroupLasso", "Lasso", "LassoBall", "MDLasso", "Problem", "Ridge"],
    "certificates": ["InvalidCertificate", "Solution", "Undecided", "verify"],
    "certificates.md_solution": ["NotIsolated"],
    "truth": ["solve"],
    "fast": ["path"],
    "theory": ["cross_validate", "geometry"],
    "validation.auditor": ["Unsupported", "audit"],
    "validation.checking": ["check"],
    "validation.verdict": ["Verdict"],
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}
_SUBMODULES = ["fast", "plots", "problems", "sklearn", "testing", "theory"]
__all__ = [*_HOME, "fast"]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"lassoref.{name}")
    if name not in _HOME:
        raise AttributeError(f"module 'lassoref' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"lassoref.{_HOME[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
