"""The MD-Lasso's second-order model on some coordinates.

The loss's Hessian is A − B, where A = Xᵀdiag(π)X and B is the covariance under π of the rows rᵢxᵢ, over c.
"""

import numpy as np
from scipy.linalg import lapack

from lassoref.fast.md_block import State
from lassoref.fast.reduction import EPS
from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices

FLAT = 1e-7  # curvature below this share of A's is not taken for positive
_MOST_COLUMNS = 6000  # in a Hessian
_MOST_CELLS = 5 * 10**7  # in a sparse block that has to be made dense


class TooLarge(Exception):
    """There are too many nonzero coefficients to examine the curvature."""


def convex_step(state: State, face: Indices) -> Floats | None:
    """Newton's step, if the Hessian is positive definite by a margin that rounding cannot explain."""
    block = state.block
    if len(face) > min(len(block.y), _MOST_COLUMNS):
        return None
    X, c = block.X[:, face], block.problem.c
    weights = state.pi - state.pull * state.residual / c
    hessian = dense(X.T @ (X * weights[:, None]))
    hessian += np.outer(state.gradient[face] / c, state.gradient[face])
    scale = np.sqrt(state.pi @ (X * X))
    hessian /= np.outer(scale, scale)
    factor, failed = lapack.dpotrf(hessian)
    if failed or not lapack.dpocon(factor, 1.0)[0] > FLAT:  # with a norm of 1, this is 1/‖H⁻¹‖
        return None
    return -lapack.dpotrs(factor, state.slope[face] / scale)[0] / scale


class Spectrum:
    """The model where it may be singular or indefinite, from an SVD of √π·X that never squares X.

    The columns of `directions` are orthonormal under A, with Hessian eigenvalues `curvatures`, least first.
    `span`, in coordinates multiplied by `scale`, is an orthonormal basis of the moves that weighted rows see.
    """

    def __init__(self, state: State, face: Indices) -> None:
        block = state.block
        if block.sparse and len(block.y) * len(face) > _MOST_CELLS:
            raise TooLarge
        self.X = dense(block.X[:, face])
        root = np.sqrt(state.pi)
        weighted = root[:, None] * self.X
        scale = np.maximum(np.linalg.norm(weighted, axis=0), 1e-9 * np.abs(self.X).max(axis=0))
        self.scale = np.where(scale > 0, scale, 1.0)
        left, sizes, right = np.linalg.svd(weighted / self.scale, full_matrices=False)
        seen = sizes > sizes[0] * EPS * max(8, np.sqrt(sum(weighted.shape)))
        seen[np.count_nonzero(root) :] = False  # beyond the rank there is only the SVD's own rounding
        self.span = right[seen].T
        whiten = self.span / sizes[seen] / self.scale[:, None]
        # A row too light to show in the SVD may have a huge residual, which must not multiply its noise.
        pulls = np.where(root > EPS, state.residual, 0.0)[:, None] * left[:, seen]
        pulls -= np.outer(root, root @ pulls)
        pulls /= np.sqrt(block.problem.c)
        bends, rotation = np.linalg.eigh(-pulls.T @ pulls)
        self.curvatures = 1 + bends
        self.directions = whiten @ rotation

    def step(self, slope: Floats) -> Floats:
        """Newton's step where the curvature is positive, and at least the reweighting step elsewhere."""
        return -self.directions @ (slope @ self.directions / np.clip(np.abs(self.curvatures), 1e-12, 1))

    def unseen(self, vectors: Floats) -> Floats:
        """The part of scaled `vectors` along which no weighted row's residual changes."""
        for _ in range(2):  # the second projection removes the first one's rounding
            vectors = vectors - vectors @ self.span @ self.span.T
        return vectors
