"""Where descents for the MD-Lasso begin. The starts are fixed by the problem, so that answers repeat."""

import copy
from collections.abc import Iterator

import numpy as np

from lassoref.problems import MDLoss
from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices
from lassoref.truth.md_descent import Scaled, median

_FEW_COLUMNS = 24
_TRIALS = 256
_SAMPLED_ROWS = 512


def minima(scaled: Scaled, first: Floats) -> list[tuple[Floats, Indices]]:
    """Where descent from `first` and from the other starts ends, lowest first, each value once."""
    reached: dict[float, tuple[Floats, Indices]] = {}
    for start in (first, *_starts(scaled)):
        z, active = scaled.descend(start)
        value = scaled.value(z)
        if not reached or (np.isfinite(value) and not np.isclose(value, list(reached), 1e-9, 0).any()):
            reached[value] = z, active
    return [reached[value] for value in sorted(reached, key=lambda value: np.nan_to_num(value, nan=np.inf))]


def origin(scaled: Scaled) -> Floats:
    """Zero coefficients, with the median of y for the intercept."""
    return np.zeros(scaled.Z.shape[1])


def with_best_intercept(scaled: Scaled, z: Floats) -> Floats:
    """The intercept is at the highest mode of the residuals' kernel density, which mean shift climbs to."""
    z = np.append(z[:-1], 0.0)
    r, c, log_s = scaled.y - scaled.Z @ z, scaled.loss.c, np.log(scaled.loss.sample_weight)
    # Every mode is within √c of a residual, so one residual in each half of that is enough.
    cells = np.floor((r - median(r)) / (np.sqrt(c) / 2))
    _, first, cell_of = np.unique(cells, return_index=True, return_inverse=True)
    masses = np.bincount(cell_of, np.exp(log_s - log_s.max()))
    modes = r[first[np.argsort(-masses, kind="stable")[: max(16, 2**16 // len(r))]]]
    for _ in range(200):
        gaps = r - modes[:, None]
        kernel = np.exp(log_s - log_s.max() - gaps * gaps / (2 * c))
        heights = kernel.sum(axis=1) + 1e-300
        shifts, bends = (
            (kernel * power).sum(axis=1) / heights for power in (gaps, np.minimum(gaps * gaps / c, 1e4))
        )
        newton = shifts / np.maximum(1 - bends, 1e-3)
        shifts = np.where(np.abs(newton) < np.sqrt(c) / 8, newton, shifts)
        modes = modes + shifts
        if not (np.abs(shifts) > 1e-9 * np.sqrt(c) + 1e-15 * np.abs(modes)).any():
            break
    z[-1] = modes[np.argmax(np.nan_to_num(heights))] / scaled.Z[0, len(z) - 1]
    return z


def null_fit(scaled: Scaled) -> Floats:
    """The point that descent reaches with every penalised coefficient held at zero."""
    z, free = origin(scaled), scaled.problem.norm.weights == 0
    z = with_best_intercept(scaled, z) if scaled.problem.fit_intercept else z
    if not free.any():
        return z
    held = copy.copy(scaled)
    held.penalties = np.where(np.append(free, True)[: len(z)], 0.0, 1e200)
    return min(
        (held.descend(start)[0] for start in (z, _graduated(held, held.loss.sample_weight))), key=held.value
    )


def _starts(scaled: Scaled) -> Iterator[Floats]:
    weights = scaled.loss.sample_weight
    yield _graduated(scaled, weights)
    if scaled.Z.shape[1] <= _FEW_COLUMNS:
        yield from _best_trial_fits(scaled)
        return
    if scaled.problem.fit_intercept:
        yield with_best_intercept(scaled, origin(scaled))
    sizes = np.sqrt((scaled.Z * scaled.Z) @ np.ones(scaled.Z.shape[1]))
    ordinary = sizes <= 2 * median(sizes)
    if not ordinary.all():  # rows of high leverage would otherwise be fitted first
        yield _graduated(scaled, weights * ordinary)


def _graduated(scaled: Scaled, weights: Floats) -> Floats:
    """Reweighting while c falls from well above the spread of y, where the problem is nearly convex."""
    z, c = origin(scaled), 16.0
    for _ in range(12):
        z = scaled.step(z, MDLoss(weights, max(c, scaled.loss.c))).solve(z)[0]
        if c <= scaled.loss.c:
            break
        c /= 3
    return z


def _best_trial_fits(scaled: Scaled, count: int = 3) -> Floats:
    """The lowest of many fits of a few random columns through as many random rows."""
    generator = np.random.default_rng(0)
    rows = generator.permutation(len(scaled.y))[:_SAMPLED_ROWS]
    Z, y, s = dense(scaled.Z[rows]), scaled.y[rows], scaled.loss.sample_weight[rows]
    size = min(Z.shape)
    used = (generator.random((_TRIALS, Z.shape[1])) < 1.5 * generator.random((_TRIALS, 1))) | (
        scaled.penalties == 0
    )
    picked = generator.integers(len(y), size=(_TRIALS, size))
    A = Z[picked] * used[:, None, :] * (np.arange(size) < used.sum(axis=1)[:, None])[:, :, None]
    gram = A @ A.transpose(0, 2, 1)
    gram += np.eye(size) * (1e-10 * gram.max(axis=(1, 2), keepdims=True) + 1e-100)
    fits = (A.transpose(0, 2, 1) @ np.linalg.solve(gram, y[picked][:, :, None]))[:, :, 0]
    exponents = np.log(s) - (y - fits @ Z.T) ** 2 / (2 * scaled.loss.c)
    top = exponents.max(axis=1)
    values = np.abs(fits) @ scaled.penalties - scaled.loss.c * (
        top + np.log(np.exp(exponents - top[:, None]).sum(axis=1))
    )
    return fits[np.unique(values, return_index=True)[1][:count]]
