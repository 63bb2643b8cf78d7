"""Reading parts of X, dense or sparse, without ever holding a dense copy of the whole."""

from collections.abc import Iterator

import numpy as np

from lassoref.problems.inputs import Floats, Indices, Matrix, is_sparse

_BLOCK_ENTRIES = 2**17
_SHORT_SIDE = 10_000


def dense(M: Matrix) -> Floats:
    return M.toarray() if is_sparse(M) else M


def dense_floats(M: Matrix) -> Floats:
    """For data that may be integer or float32, whose type `dense` keeps."""
    return dense(M).astype(np.float64, copy=False)


def column_peaks(M: Matrix) -> Floats:
    """The largest magnitude in each column."""
    if not is_sparse(M):
        return np.maximum(M.max(axis=0), -M.min(axis=0))
    M = M if M.format in ("csr", "csc") else M.tocsr()
    columns = M.indices if M.format == "csr" else np.repeat(np.arange(M.shape[1]), np.diff(M.indptr))
    peaks = np.zeros(M.shape[1])
    np.maximum.at(peaks, columns, np.abs(M.data))
    return peaks


def long_sides(X: Matrix, row_weights: Floats) -> tuple[int, int] | None:
    """The counts of weighted rows and of their nonzero columns, if a dense square of neither is in reach."""
    if min(X.shape) <= _SHORT_SIDE:
        return None
    X = X if row_weights.all() else X[row_weights > 0]
    sides = X.shape[0], int(np.count_nonzero(column_peaks(X)))
    return sides if min(sides) > _SHORT_SIDE else None


def require_short_side(X: Matrix, row_weights: Floats, job: str, advice: str = "") -> None:
    if sides := long_sides(X, row_weights):
        raise ValueError(
            f"X has {sides[0]} rows and {sides[1]} nonzero columns; "
            f"{job} needs one of the two to be at most {_SHORT_SIDE}{advice}"
        )


def take_columns(X: Matrix, columns: Indices, *extra: Floats) -> Matrix:
    """Those columns of X and then the `extra` vectors. The result is sparse only if X is sparse and large."""
    rows, count = X.shape[0], len(columns)
    if is_sparse(X):
        from scipy import sparse

        if rows * count > _BLOCK_ENTRIES:
            parts = [X[:, columns], *(sparse.csc_array(vector[:, None]) for vector in extra)]
            return sparse.csr_array(sparse.hstack(parts))
        X, columns = X[:, columns].toarray(), np.arange(count)
    taken = np.empty((rows, count + len(extra)))
    for block in row_blocks(taken):
        taken[block, :count] = X[block][:, columns]
    for offset, vector in enumerate(extra):
        taken[:, count + offset] = vector
    return taken


def row_blocks(*matrices: Matrix) -> Iterator[slice]:
    """Runs of rows of about a megabyte. `size` counts a sparse matrix's stored entries only."""
    rows = matrices[0].shape[0]
    entries = max(1, *(M.size for M in matrices))
    step = max(256, _BLOCK_ENTRIES * rows // entries)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def batches(columns: Indices, size: int = 256) -> list[Indices]:
    return [columns[start : start + size] for start in range(0, len(columns), size)]
