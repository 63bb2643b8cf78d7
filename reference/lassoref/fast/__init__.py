"""Solvers in plain floats, built for speed and held to a duality gap, and the exact lasso path."""

from lassoref.fast.lasso_path import Path, Point, path
from lassoref.fast.result import ConvergenceWarning, Fit
from lassoref.fast.solver import solve

__all__ = ["ConvergenceWarning", "Fit", "Path", "Point", "path", "solve"]
