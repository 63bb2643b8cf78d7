"""Dense symmetric matrices in either precision, built and factored in place. The upper triangle counts."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import blas, lapack

from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices


def sum_of_squares(chunks: Iterable[Floats], total: Floats) -> None:
    """total = Σ chunkᵀ·chunk"""
    syrk = blas.ssyrk if total.dtype == np.float32 else blas.dsyrk
    total.fill(0.0)
    for chunk in chunks if len(total) else ():
        by_rows = chunk.flags.c_contiguous  # BLAS sees a row-major array as its transpose
        syrk(1.0, chunk.T if by_rows else chunk, 1.0, total.T, not by_rows, lower=True, overwrite_c=True)


def cholesky(matrix: Floats) -> Floats:
    """The lower factor, as the transpose of what was the upper triangle."""
    if not len(matrix):
        return matrix
    potrf = lapack.spotrf if matrix.dtype == np.float32 else lapack.dpotrf
    L, failed = potrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError("not positive definite")
    return L


def solve_factored(L: Floats, vector: Floats) -> Floats:
    """(LLᵀ)⁻¹·vector"""
    trsv = blas.strsv if L.dtype == np.float32 else blas.dtrsv
    return trsv(L, trsv(L, vector, lower=True), lower=True, trans=1) if len(L) else vector


def whiten(L: Floats, rows: Floats) -> Floats:
    """L⁻¹·rowsᵀ, in the place of `rows`."""
    trsm = blas.strsm if L.dtype == np.float32 else blas.dtrsm
    return trsm(1.0, L, rows.T, lower=True, overwrite_b=True) if len(L) else rows.T


@kernel
def copy_submatrix(matrix: Floats, places: Indices, target: Floats) -> None:
    """Into the top left of `target`."""
    for i in range(len(places)):
        source, row = matrix[places[i]], target[i]
        for j in range(len(places)):
            row[j] = source[np.uintp(places[j])]


@kernel
def spread_rows(memory: Floats, size: int, room: int) -> None:
    """Turn the upper triangle of a flat size × size matrix into the top left of a room × room one."""
    for i in range(size - 1, 0, -1):
        for j in range(size - 1, i - 1, -1):
            memory[np.uintp(i * room + j)] = memory[np.uintp(i * size + j)]


@kernel
def keep_rows(matrix: Floats, places: Indices) -> None:
    """Move the rows at these rising places to the top."""
    for i in range(len(places)):
        if places[i] != i:
            source, row = matrix[places[i]], matrix[i]
            for j in range(len(row)):
                row[j] = source[j]
