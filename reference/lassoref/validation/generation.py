"""Building one problem from a family and a choice of options."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from lassoref.problems import Ball, Grouped, MDLasso, Problem, Ridge
from lassoref.problems.columns import dense_floats
from lassoref.problems.inputs import Floats
from lassoref.validation.draws import Draw
from lassoref.validation.families import FAMILIES, Family
from lassoref.validation.settings import Settings

Options = Mapping[str, Any]
_ATTEMPTS = 4
_WORST_CONDITION = 30  # of the unpenalised columns, at the standard level
_SHAPE = ("columns", "rows", "spare_rows")


def generate(draw: Draw, family: Family, options: Options, settings: Settings) -> Problem:
    """A problem of `family`. At the standard level one that is hard by accident is drawn again."""
    for _ in range(_ATTEMPTS):
        drawn = _mixture(draw, settings) if family.name == "mixed" else family
        problem = _build(draw, drawn, options, settings.kind)
        if (family.level == "hard" or is_fair(problem)) and not settings.skips(problem):
            return problem
    if family.level == "hard" or is_fair(problem):
        return problem
    # The options leave no room, as with unpenalised columns and one row: penalise every column.
    positive = {"weights": "positive"} if options.get("weights") else {}
    penalties = tuple(share or 0.1 for share in drawn.penalties)
    return _build(draw, replace(drawn, penalties=penalties), {**options, **positive}, settings.kind)


def is_fair(problem: Problem) -> bool:
    """Whether the unpenalised part is benign, so that an iterative solver in floats can pass."""
    unpenalised = problem.norm.column_weights == 0
    free = unpenalised | (not isinstance(problem, Ball) and problem.strength == 0)
    if not free.any():
        return True
    raw, A, y = _weighted(problem)
    size, raw_size = np.linalg.norm(A[:, free], axis=0), np.linalg.norm(raw[:, free], axis=0)
    if (size < raw_size / 100).any():  # centring leaves little but rounding error
        return False
    singular = np.linalg.svd(A[:, free] / np.where(size > 0, size, 1), compute_uv=False)
    if ((singular < singular[0] / _WORST_CONDITION) & (singular > 1e-13)).any():
        return False
    left = y - A[:, unpenalised] @ _least_squares(A[:, unpenalised], y)
    return bool(left @ left >= 1e-4 * (y @ y))  # F₀ = 0 would ask for the last bit


def _mixture(draw: Draw, settings: Settings) -> Family:
    plain = FAMILIES[0]
    parts = [
        f for f in settings.families if f.share == 1 and f.level == "standard" and not f.options and not f.c
    ]
    first, second = draw.pick(parts or [plain]), draw.pick(parts or [plain])
    own = {
        field.name: getattr(second, field.name)
        for field in fields(Family)
        if getattr(second, field.name) != getattr(plain, field.name)
    }
    if own.keys() & set(_SHAPE):
        own |= {name: getattr(second, name) for name in _SHAPE}
    mixed = replace(first, **own)
    if mixed.design is not plain.design:  # a design needs room for its structure
        rows = mixed.rows and (max(mixed.rows[0], 2), max(mixed.rows[1], 2))
        mixed = replace(mixed, columns=(max(mixed.columns[0], 2), max(mixed.columns[1], 2)), rows=rows)
    if mixed.rows or mixed.spare_rows[0] <= 0:  # few rows with a vanishing penalty belong to the hard level
        mixed = replace(mixed, penalties=tuple(share and max(share, 0.03) for share in mixed.penalties))
    if 0 in mixed.penalties:  # with no lam, scikit-learn's stopping rule depends on the units of X
        mixed = replace(mixed, x_scales=tuple(max(scale, 1) for scale in mixed.x_scales))
    return mixed


def _build(draw: Draw, family: Family, options: Options, kind: type[Problem]) -> Problem:
    p = draw.integer(*family.columns)
    n = draw.integer(*family.rows) if family.rows else max(2, p + draw.integer(*family.spare_rows))
    X = family.design(draw, n, p)
    y = family.response(draw, X)
    x_scale, y_scale = draw.pick(family.x_scales), draw.pick(family.y_scales)
    dtype = options.get("dtype")
    if dtype == "integer":
        X, y, y_unit = _whole(X), _whole(y), 1 if np.array_equal(y, np.round(y)) else 10
    else:
        y_unit = 1
    X, y = _typed(X * x_scale, dtype), _typed(y * y_scale, dtype)
    if dtype == "integer" and X.dtype.kind == "i" and draw.integer(0, 3) == 3:
        y = y.astype(float)
    if dtype == "float32" and np.ptp(y) <= 0.05 * np.abs(y).max():  # its mean would need more digits
        X, y = X.astype(float), y.astype(float)

    arguments: dict[str, Any] = {kind.tuning: 1.0, "fit_intercept": options.get("fit_intercept", False)}
    blocks = p
    if issubclass(kind, Grouped):
        arguments["groups"] = _groups(draw, p, options.get("groups", "unequal"))
        blocks = len(arguments["groups"])
    if kind is MDLasso:
        spread = float(np.mean(np.square(y, dtype=float))) or y_scale**2
        c = family.c * (y_scale * y_unit) ** 2 if family.c else spread * draw.pick((1, 2, 5))
        arguments["c"] = rounded(c, 2)
    arguments["weights"] = _weights(draw, blocks, options.get("weights"), most=blocks // 3)
    arguments["sample_weight"] = _weights(draw, len(y), options.get("sample_weight"), most=len(y) // 4)
    if arguments["sample_weight"] is not None and not arguments["sample_weight"].any():
        arguments["sample_weight"] += 2
    problem = kind(stored(X, options.get("sparse", False), options.get("order", "C")), y, **arguments)
    strength = _strength(problem, draw.pick(family.penalties), x_scale, y_scale)
    return problem.replace(**{kind.tuning: strength})


def stored(X: Any, sparse: bool, order: Any) -> Any:
    """X by rows ("C", or CSR) or by columns ("F", or CSC)."""
    if not sparse:
        return np.array(X, order=order)
    from scipy.sparse import csc_matrix, csr_matrix

    return (csr_matrix if order == "C" else csc_matrix)(X)


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _whole(values: Floats) -> Floats:
    return values if np.array_equal(values, np.round(values)) else np.round(10 * values)


def _typed(values: Floats, dtype: str | None) -> Any:
    size = np.abs(values).max()
    if dtype == "integer" and np.array_equal(values, np.round(values)) and size < 2**53:
        return values.astype(np.int64)
    return values.astype(np.float32) if dtype == "float32" else values + 0.0


def _weights(draw: Draw, size: int, style: str | None, most: int) -> Floats | None:
    if style is None:
        return None
    weights = draw.picks((2, 1, 0.5, 3, 1.5, 0.25), size) * (style != "all zero")
    if style == "zeros":
        weights[draw.order(size)[: draw.integer(1, max(1, min(most, 5)))]] = 0
    return weights


def _groups(draw: Draw, p: int, layout: str) -> list[Any]:
    if layout in ("one", "singletons"):
        sizes = [p] if layout == "one" else [1] * p
    elif layout == "equal":
        sizes = [next((size for size in (2, 3, 5) if p % size == 0 and size < p), 2)] * p
    else:
        sizes = list(np.resize(np.array([1, 2, 3, 4])[draw.order(4)], p))
        sizes[0] = min(sizes[0], max(1, p - 1))
    ends = np.cumsum(sizes)
    return np.split(draw.order(p) if layout == "shuffled" else np.arange(p), ends[ends < p])


def _strength(problem: Problem, share: float, x_scale: float, y_scale: float) -> float:
    """lam as `share` of lam_max, or a radius that shrinks the fit about as much."""
    raw, A, y = _weighted(problem)
    if isinstance(problem, Ridge):
        return rounded(share * (np.mean(A**2) * len(A) or x_scale**2), 2)
    if isinstance(problem, Ball):
        full = problem.norm.value(_least_squares(A, y))
        full = full if full > 1e-9 * y_scale / x_scale else y_scale / x_scale
        if share in (0, 1):
            return full if share else rounded(2 * full, 2)
        # With dependent columns a much smaller ball than this one already reaches the least loss.
        reach = 1.0 if share < 1e-3 or np.linalg.matrix_rank(A) == A.shape[1] else 0.7
        return rounded(max(0.0, 1 - share**0.5) * reach * full, 2 if share > 1e-3 else 6)
    free = problem.norm.column_weights == 0
    root = np.sqrt(problem.row_weights)
    residual = (y - A[:, free] @ _least_squares(A[:, free], y)) / np.where(root > 0, root, 1)
    if isinstance(problem, MDLasso) and problem.fit_intercept:
        residual = residual - np.median(residual) * (np.abs(residual).max() ** 2 > 20 * problem.c)
    top = problem.norm.dual(dense_floats(problem.X).T @ problem.loss.derivative(residual))
    if top <= 1e-12 * np.linalg.norm(raw) * np.linalg.norm(problem.y.astype(float)):
        top = x_scale * y_scale
    return top if share == 1 else rounded(share * top, 2)


def _weighted(problem: Problem) -> tuple[Floats, Floats, Floats]:
    """X with its rows weighted; and X and y weighted, after centring if there is an intercept."""
    X, y, s = dense_floats(problem.X), problem.y.astype(float), problem.row_weights
    root = np.sqrt(s)
    x_mean, y_mean = (s @ X / s.sum(), s @ y / s.sum()) if problem.fit_intercept else (0.0, 0.0)
    A, b = X - x_mean, y - y_mean
    A[np.abs(A) <= 1e-14 * np.abs(X)] = 0
    b[np.abs(b) <= 1e-14 * np.abs(y)] = 0
    return root[:, None] * X, root[:, None] * A, root * b


def _least_squares(A: Floats, y: Floats) -> Any:
    return np.linalg.lstsq(A, y, rcond=1e-10)[0] if A.size else np.zeros(0)
