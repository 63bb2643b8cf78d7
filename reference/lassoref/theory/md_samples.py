"""Simulated regressions with known coefficients, clean or contaminated."""

from dataclasses import dataclass

import numpy as np

from lassoref.problems.inputs import Floats

CONTAMINATIONS = {
    "clean": "Gaussian noise alone",
    "outliers-10": "10% of y shifted by U(20, 50)",
    "outliers-20": "20% of y shifted by U(20, 50)",
    "cauchy": "standard Cauchy noise",
    "leverage-10": "10% of X's rows replaced by 5·N(0, 1)",
}


@dataclass(frozen=True, eq=False)
class Sample:
    X: Floats
    y: Floats
    X_test: Floats
    y_test: Floats
    coef: Floats


def paper_sample(rng: np.random.Generator, columns: int, noise: float) -> Sample:
    """100 rows of scikit-learn's `make_regression`, split 80/20."""
    from sklearn.datasets import make_regression

    X, y, coef = make_regression(100, columns, noise=noise, coef=True, random_state=int(rng.integers(2**32)))
    return Sample(X[:80], y[:80], X[80:], y[80:], coef)


def contaminated_sample(rng: np.random.Generator, contamination: str, rows: int, columns: int) -> Sample:
    """`rows` spoilt training rows and a quarter as many clean test rows.

    X is standard normal, 5 to 10 coefficients are ±U(1, 3), and the clean noise has variance 1.
    """
    if contamination not in CONTAMINATIONS:
        raise ValueError(f"contamination must be one of {', '.join(CONTAMINATIONS)}, got {contamination!r}")
    kind, _, percent = contamination.partition("-")
    count = min(columns, int(rng.integers(5, 11)))
    coef = np.zeros(columns)
    coef[rng.choice(columns, count, replace=False)] = rng.uniform(1, 3, count) * rng.choice([-1, 1], count)
    X = rng.normal(size=(rows + rows // 4, columns))
    y = X @ coef + rng.normal(size=len(X))
    spoilt = rng.choice(rows, rows * int(percent or 0) // 100, replace=False)
    if kind == "outliers":
        y[spoilt] += rng.uniform(20, 50, len(spoilt))
    elif kind == "leverage":
        X[spoilt] = 5 * rng.normal(size=(len(spoilt), columns))
    elif kind == "cauchy":
        y[:rows] = X[:rows] @ coef + rng.standard_cauchy(rows)
    return Sample(X[:rows], y[:rows], X[rows:], y[rows:], coef)
