"""The numerical rank, the row space and the shortest least-squares solution, in any units.

Rank is decided with every column at unit length, so that it does not depend on the columns' units. The
solution is shortest in the units given.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg
from scipy.linalg import lapack, solve_triangular
from scipy.sparse.linalg import LinearOperator

from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices, is_sparse
from lassoref.theory.design import BLOCK_ENTRIES, Design

_GRAM_CONDITION = 1e9  # each step of refinement then gains about seven digits
_SPECTRUM_CONDITION = 1e7  # the least eigenvalue then keeps about nine digits


@dataclass(frozen=True, eq=False)
class RowSpace:
    """‖b − Aγ‖² = ‖response − core·basisᵀγ‖² + a constant, which is least where basisᵀγ = target."""

    basis: Any  # orthonormal columns; an operator where the array would be as large as a sparse X made dense
    core: Floats
    response: Floats
    target: Floats

    @property
    def rank(self) -> int:
        return len(self.target)


def shortest_solution(design: Design) -> tuple[Floats, int]:
    """γ = A⁺b, and the rank of A."""
    if (found := _by_cholesky(design)) is not None:
        return found
    space = row_space(design)
    return space.basis @ space.target, space.rank


def row_space(design: Design) -> RowSpace:
    rows, columns = design.shape
    if is_sparse(design.matrix) and columns > 2 * rows and rows * columns > BLOCK_ENTRIES:
        return _wide_row_space(design)
    if rows > columns:
        stacked = triangle(
            np.column_stack([A / design.sizes, design.b[part]]) for part, A in design.row_blocks()
        )
        A, b = stacked[:, :-1], stacked[:, -1]
    else:
        A, b = design.block(slice(None)) / design.sizes, design.b
    q, r, order = scipy.linalg.qr(A, mode="economic", pivoting=True, check_finite=False)
    rank = int(np.count_nonzero(np.abs(np.diag(r)) > design.noise))
    leading, response = r[:rank, :rank], q[:, :rank].T @ b
    # The other columns as combinations of the leading ones. Other units would magnify a rounding error here.
    mixing = solve_triangular(leading, r[:rank, rank:])
    mixing[np.abs(mixing) * np.linalg.norm(leading, axis=0)[:, None] <= design.noise / 4] = 0.0
    equations = np.empty((rank, columns))
    equations[:, order] = np.hstack([np.eye(rank), mixing]) * design.sizes[order]
    basis, target = _orthonormalise(equations, solve_triangular(leading, response), order[:rank])
    return RowSpace(basis, leading @ (equations @ basis), response, target)


def _orthonormalise(equations: Floats, values: Floats, pivots: Indices) -> tuple[Floats, Floats]:
    """The same equations with orthonormal rows, transposed. One in a single unknown stays apart."""
    basis, target = np.zeros(equations.shape[::-1]), np.empty(len(values))
    single = np.count_nonzero(equations, axis=1) == 1
    alone, linked = np.flatnonzero(single), np.flatnonzero(~single)
    basis[pivots[alone], alone] = 1.0
    target[alone] = values[alone] / equations[alone, pivots[alone]]
    if linked.size:
        # Largest rows first, and pivoting, keep Householder's QR accurate on rows of very different sizes.
        largest = np.abs(equations[linked]).max(axis=0)
        unknowns = np.argsort(-largest, kind="stable")[: np.count_nonzero(largest)]
        q, r, order = scipy.linalg.qr(equations[np.ix_(linked, unknowns)].T, mode="economic", pivoting=True)
        basis[np.ix_(unknowns, linked)] = q
        target[linked] = solve_triangular(r, values[linked[order]], trans="T")
    return basis, target


def _wide_row_space(design: Design) -> RowSpace:
    """The row space as Aᵀ times a small matrix, from two passes over blocks of columns."""
    balanced = triangle((A / design.sizes[part]).T for part, A in design.column_blocks())
    _, values, directions = np.linalg.svd(balanced)
    left = directions[values > design.noise].T
    r = triangle(A.T @ left for _, A in design.column_blocks())
    small = solve_triangular(r, left.T, trans="T").T

    def expand(vectors: Floats) -> Floats:
        return design.transpose_times(small @ vectors)

    def reduce(vectors: Any) -> Floats:
        return small.T @ design.project(dense(design.matrix @ vectors))

    basis = LinearOperator((design.shape[1], len(r)), expand, reduce, expand, float, reduce)
    target = small.T @ design.b
    for _ in range(2):
        target = target + small.T @ (design.b - design.times(expand(target)))
    return RowSpace(basis, r.T, left.T @ design.b, target)


def triangle(blocks: Iterable[Floats]) -> Floats:
    """R of the QR factorisation of the blocks, one above another."""
    r: Any = None
    for block in blocks:
        r = np.linalg.qr(block if r is None else np.vstack([r, block]), mode="r")
    return r


def gram_spectrum(design: Design) -> tuple[Floats, Floats] | None:
    """The nonzero eigenvalues and their vectors, of AAᵀ if A is wide and otherwise of AᵀA.

    It is many times faster than `row_space`, but gives None unless each is plainly zero or far from it.
    """
    matrix, removed = design.matrix, design.removed
    if not matrix.size:
        return None
    if design.is_wide:
        gram = design.project(design.project(dense(matrix @ matrix.T)).T)
    else:
        gram = dense(matrix.T @ matrix) - removed.T @ removed
    values, vectors = scipy.linalg.eigh(gram.T, overwrite_a=True, check_finite=False, driver="evd")
    size, rounding = values[-1] + np.sum(removed**2), design.noise * np.linalg.norm(design.sizes)
    nullity = np.count_nonzero(values < max(size / _SPECTRUM_CONDITION, (100 * rounding) ** 2))
    for null in vectors.T[:nullity]:  # A itself tells zero from small, which its square cannot
        if design.is_wide:
            left_over = np.abs(design.transpose_times(null) / design.sizes).max()
        else:
            left_over = np.linalg.norm(design.times(null)) / design.sizes.min()
        if left_over > design.noise:
            return None
    return values[nullity:], vectors[:, nullity:]


def _by_cholesky(design: Design) -> tuple[Floats, int] | None:
    """The usual case, several times faster: A is plainly of the highest rank that its shape allows."""
    (rows, columns), free = design.shape, design.free
    rank = min(rows - free.shape[1], columns)
    if not rank:
        return np.zeros(columns), 0
    tall = rank == columns
    gram = dense(design.matrix.T @ design.matrix if tall else design.matrix @ design.matrix.T)
    if tall:
        lengths = np.sqrt(np.diag(gram))
        if lengths.min() < 1e-140:
            return None
        gram = (gram - design.removed.T @ design.removed) / np.outer(lengths, lengths)
        size, rounding = (
            max(1.0, float(np.linalg.norm(gram, 1))),
            design.noise * np.max(design.sizes / lengths),
        )
    else:
        size, rounding = float(np.linalg.norm(gram, 1)), design.noise * np.linalg.norm(design.sizes)
        gram = design.project(design.project(gram).T) + gram.trace() / rows * (free @ free.T)
    factor, failed = lapack.dpotrf(gram)
    if failed or lapack.dpocon(factor, size)[0] * size < max(size / _GRAM_CONDITION, (100 * rounding) ** 2):
        return None
    solution = np.zeros(columns)
    for _ in range(3):
        residual = design.b - design.times(solution)
        if tall:
            solution += lapack.dpotrs(factor, design.transpose_times(residual) / lengths)[0] / lengths
        else:
            solution += design.transpose_times(lapack.dpotrs(factor, residual)[0])
    return solution, rank
