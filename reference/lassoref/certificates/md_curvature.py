"""The MD-Lasso's Hessian H, and coordinates in which it is close to the identity."""

import numpy as np
from flint import arb, arb_mat, ctx

from lassoref.certificates.arithmetic import Numbers, balls, objects
from lassoref.certificates.errors import NotProved, TooCoarse
from lassoref.certificates.linear import to_array, to_matrix
from lassoref.certificates.md_balls import Evaluation, length
from lassoref.problems.inputs import Floats

_BALLS_ARE_QUICK = 2**14  # rows × columns²
_MODERATE = 2.0**100  # with no factor above this, nothing overflows and underflow is negligible
_CLOSE = 2.0**-10  # far below ½, which leaves room for the rounding of the bound itself


def proved_whitening(point: Evaluation) -> arb_mat:
    """An exact T with ‖TᵀHT − I‖ < ½ throughout the box of `point`."""
    if (T := _whitening_in_floats(point)) is not None:
        return T
    H = hessian(point)
    T, signs = _whitening_in_balls(H)
    if (signs < 0).any():
        raise NotProved("the objective curves downwards here")
    defect = to_array(T.transpose() * H * T) - np.eye(len(signs), dtype=int).astype(object)
    if not length(defect.ravel()) < 0.5:
        raise TooCoarse("the Hessian was not proved positive definite")
    return T


def whitening(point: Evaluation) -> tuple[arb_mat, Floats]:
    """An exact T with TᵀHT close to a diagonal of ±1, and those signs, rising. This proves nothing."""
    T = _whitening_in_floats(point)
    return _whitening_in_balls(hessian(point)) if T is None else (T, np.ones(T.nrows()))


def hessian(point: Evaluation) -> arb_mat:
    """Zᵀ·diag(π − πr²/c)·Z + ggᵀ/c"""
    loss, g = point.loss, to_matrix(point.gradient[:, None], arb_mat)
    return (
        loss.Zt * to_matrix(balls(loss.floats) * point.bends[:, None], arb_mat) + g * g.transpose() / loss.c
    )


@np.errstate(all="ignore")
def _whitening_in_floats(point: Evaluation) -> arb_mat | None:
    """A T for which floats, with a bound on their errors, prove ‖TᵀHT − I‖ < ½."""
    Z, c = point.loss.floats, float(point.loss.c)
    rows, columns = Z.shape
    if rows * columns**2 <= _BALLS_ARE_QUICK:
        return None
    (d, d_radius), (g, g_radius) = _in_floats(point.bends), _in_floats(point.gradient)
    H = Z.T @ (d[:, None] * Z) + np.outer(g, g) / c
    try:
        T = np.linalg.inv(np.linalg.cholesky(H)).T
    except np.linalg.LinAlgError:
        return None
    if not all(np.abs(part).max() < _MODERATE for part in (Z, d, d_radius, g, g_radius, 1 / c, T)):
        return None
    rounding, sizes, g_size = (rows + 2 * columns + 12) * 2.0**-52, np.abs(Z), np.abs(g) + g_radius
    doubt = sizes.T @ ((d_radius + rounding * np.abs(d))[:, None] * sizes)
    doubt += (np.outer(g_radius + rounding * g_size, g_size) + np.outer(g_size, g_radius)) / c
    defect = np.abs(T.T @ H @ T - np.eye(columns)) + np.abs(T.T) @ doubt @ np.abs(T)
    return to_matrix(T, arb_mat) if np.linalg.norm(defect) < _CLOSE else None


def _in_floats(values: Numbers) -> tuple[Floats, Floats]:
    return values.astype(float), np.array([float(value.rad()) for value in values])


def _whitening_in_balls(H: arb_mat) -> tuple[arb_mat, Floats]:
    entries = to_array(H.mid())
    scale = objects(abs(entry).rsqrt().mid() if entry != 0 else arb(1) for entry in entries.diagonal())
    T, M = to_matrix(np.diag(scale), arb_mat), entries * scale * scale[:, None]
    for _ in range(min(ctx.prec // 40, 40)):  # each round takes up to 15 digits off the condition number
        floats = M.astype(float)
        if not np.isfinite(floats).all() or (floats.size and not floats.any()):
            break
        values, vectors = np.linalg.eigh(floats)
        sizes, largest = np.abs(values), np.abs(values).max(initial=0.0)
        T = (T * to_matrix(vectors / np.sqrt(np.maximum(sizes, 1e-15 * largest)), arb_mat)).mid()
        if (sizes > 1e-8 * largest).all():
            return T, np.sign(values)
        M = to_array(T.transpose() * H.mid() * T)
    raise TooCoarse("the Hessian is singular, or nearly so")
