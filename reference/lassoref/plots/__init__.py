"""Pictures. Each function draws on the matplotlib axes `ax`, or on a new figure, and returns the axes."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("pictures need matplotlib: pip install matplotlib", name=error.name) from error

from lassoref.plots.balls import ball
from lassoref.plots.fits import coefficients, row_weights
from lassoref.plots.landscapes import landscape
from lassoref.plots.studies import md_study, persistence
from lassoref.plots.tuning import path, risk

__all__ = ["ball", "coefficients", "landscape", "md_study", "path", "persistence", "risk", "row_weights"]
