"""Statistics of the lasso: the null space, cross-validation, predictive risk and simulation studies."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lassoref.theory.cross_validation import cross_validate as cross_validate
    from lassoref.theory.null_space import Geometry as Geometry
    from lassoref.theory.null_space import geometry as geometry
    from lassoref.theory.persistence import persistence_study as persistence_study
    from lassoref.theory.result import CrossValidation as CrossValidation
    from lassoref.theory.risk import Population as Population

# Loaded on first use, so that each needs only its own libraries.
_HOME = {
    "CrossValidation": "result",
    "Geometry": "null_space",
    "Population": "risk",
    "cross_validate": "cross_validation",
    "geometry": "null_space",
    "persistence_study": "persistence",
}
__all__ = list(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'lassoref.theory' has no attribute {name!r}")
    return getattr(import_module(f"lassoref.theory.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
