"""What the checks share: awkward designs, proved fits, and the two ways in which a check is run."""

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import lassoref as lr

_SETTINGS = settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)


@st.composite
def designs(draw):
    """(X, y, rng), where X is a product of small integer matrices and so of an exact, mostly deficient, rank.

    Copied columns are common, Xᵀy is never zero, and X and y each have a unit of their own.
    """
    rows, columns = draw(st.integers(2, 8)), draw(st.integers(2, 8))
    rank = draw(st.integers(1, min(rows, columns)))
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    X = rng.integers(-3, 4, (rows, rank)) @ rng.integers(-2, 3, (rank, columns))
    if draw(st.booleans()):
        X[:, -1] = X[:, 0]
    if not X.any():
        X[0] = 1
    y = rng.integers(-9, 10, rows)
    if not (X.T @ y).any():
        y += X[:, X.any(axis=0).argmax()]
    return X * 2.0 ** draw(st.integers(-20, 20)), y * 2.0 ** draw(st.integers(-20, 20)), rng


def holds(check, **variant):
    """`check(X, y, rng, **variant)` passes on every design."""
    _run(check, variant, _SETTINGS)


def is_refuted(check, **variant):
    """The same check fails on some design."""
    with pytest.raises(AssertionError):
        _run(check, variant, settings(_SETTINGS, phases=[Phase.generate], report_multiple_bugs=False))


def _run(check, variant, chosen):
    @chosen
    @given(designs())
    def run(design):
        check(*design, **variant)

    run()


def proved(problem):
    """The proved minimiser. A start skips the conic solver, and changes nothing else."""
    return lr.solve(problem, start=np.zeros(problem.shape[1]))


def labels(X, rng):
    """Groups of unequal sizes, scattered among the columns."""
    return rng.integers(0, 3, X.shape[1])


def assert_close(first, second, scale, rtol=1e-9):
    """Equal to within a share of `scale`, which has their units."""
    error, allowed = np.max(np.abs(np.subtract(first, second)), initial=0), rtol * np.max(np.abs(scale))
    assert error <= allowed, f"{first} differs from {second} by {error}, over {allowed}"


def assert_falls(first, last, factor=2):
    """The mean of the sample `last` is under that of `first` over `factor`, by three standard errors."""
    first, last = np.asarray(first) / factor, np.asarray(last)
    error = np.sqrt(first.var(ddof=1) / len(first) + last.var(ddof=1) / len(last))
    assert last.mean() + 3 * error < first.mean(), f"{last.mean()} ± {error} is not under {first.mean()}"
