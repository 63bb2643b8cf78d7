"""Draw the README's picture: python docs/images/readme.py"""

from pathlib import Path

from matplotlib.figure import Figure
from sklearn.datasets import load_diabetes

import lassoref as lr
from lassoref import plots

X, y = load_diabetes(return_X_y=True, as_frame=True)
cv = lr.cross_validate(lr.LassoBall, X, y, fit_intercept=True)

figure = Figure(figsize=(9.6, 3.9), layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=[2, 3])
two_columns = lr.LassoBall(X[["bmi", "s1"]], y, t=500, fit_intercept=True)
plots.ball(two_columns, ax=left).set_title("A zero that is proved to be zero")
plots.path(X, y, fit_intercept=True, mark=cv.best["t"], ax=right)
right.set_title("The exact path, and the exact cross-validated radius")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
