"""Reading X where it lies, in any layout: one fused first pass, and copies of chosen columns."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from lassoref.fast.vectors import add, dot
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices, Matrix, read_only

_TILE = 128  # rows of a row-major X that are transposed at a time


class Dense(NamedTuple):
    flat: Floats
    stride: int  # from one row to the next if `by_rows`, else from one column to the next
    by_rows: bool


class Compressed(NamedTuple):
    data: Floats
    indices: Indices  # unsigned, which spares Numba its test for a negative index
    indptr: Indices
    by_rows: bool


def in_place(X: Matrix) -> tuple[Matrix, Dense | Compressed]:
    """X and its memory. Only an array whose rows and columns are both scattered is copied."""
    if not isinstance(X, np.ndarray):
        indices, indptr = (np.ascontiguousarray(a).view(f"u{a.itemsize}") for a in (X.indices, X.indptr))
        data = read_only(np.ascontiguousarray(X.data))
        return X, Compressed(data, read_only(indices), read_only(indptr), X.format == "csr")
    for lines, by_rows in ((X.T, False), (X, True)):
        if lines.flags.c_contiguous and X.flags.aligned:
            return X, Dense(read_only(lines.reshape(-1)), lines.shape[1], by_rows)
    for lines, by_rows in ((X.T, False), (X, True)):
        (count, length), (stride, step) = lines.shape, lines.strides
        if step == 8 and stride >= 8 * length and X.flags.aligned:
            flat = as_strided(lines, ((count - 1) * (stride // 8) + length,), (8,), writeable=False)
            return X, Dense(flat, stride // 8, by_rows)
    return in_place(X.copy())


@kernel(reorder=True)
def survey_dense(X: Dense, s: Floats, v: Floats, sums: Floats, squares: Floats, products: Floats) -> None:
    """Put Xᵀs, (X∘X)ᵀs and Xᵀv in the last three, which come in as zeros."""
    flat, stride, n, p = X.flat, X.stride, len(s), len(sums)
    if not X.by_rows:
        for j in range(p):
            column = flat[j * stride :]
            total = square = product = 0.0
            for i in range(n):
                total += s[i] * column[i]
                square += s[i] * column[i] * column[i]
                product += v[i] * column[i]
            sums[j], squares[j], products[j] = total, square, product
        return
    for i in range(0, n, 4):
        i1, i2, i3 = min(i + 1, n - 1), min(i + 2, n - 1), min(i + 3, n - 1)
        a, b, c, d = flat[i * stride :], flat[i1 * stride :], flat[i2 * stride :], flat[i3 * stride :]
        sa, sb, sc, sd = s[i], s[i1] * (i + 1 < n), s[i2] * (i + 2 < n), s[i3] * (i + 3 < n)
        va, vb, vc, vd = v[i], v[i1] * (i + 1 < n), v[i2] * (i + 2 < n), v[i3] * (i + 3 < n)
        for j in range(p):
            xa, xb, xc, xd = a[j], b[j], c[j], d[j]
            sums[j] += sa * xa + sb * xb + sc * xc + sd * xd
            squares[j] += sa * xa * xa + sb * xb * xb + sc * xc * xc + sd * xd * xd
            products[j] += va * xa + vb * xb + vc * xc + vd * xd


@kernel(reorder=True)
def survey_sparse(
    X: Compressed, s: Floats | None, v: Floats, sums: Floats, squares: Floats, products: Floats
) -> None:
    """The same. Without weights, half of the scattered reads are saved."""
    data, indices, indptr = X.data, X.indices, X.indptr
    for line in range(len(indptr) - 1):
        if X.by_rows:
            weight, value = 1.0 if s is None else s[line], v[line]
            for k in range(indptr[line], indptr[line + 1]):
                j, x = indices[k], data[k]
                sums[j] += weight * x
                squares[j] += weight * x * x
                products[j] += value * x
        else:
            total = square = product = 0.0
            for k in range(indptr[line], indptr[line + 1]):
                i, x = indices[k], data[k]
                weighted = x if s is None else s[i] * x
                total += weighted
                square += weighted * x
                product += v[i] * x
            sums[line], squares[line], products[line] = total, square, product


@kernel(reorder=True)
def add_columns(X: Dense, columns: Indices, coef: Floats, total: Floats) -> None:
    """total += X·coef, reading only the given columns."""
    if X.by_rows:
        for i in range(len(total)):
            row, value = X.flat[i * X.stride :], 0.0
            for k in range(len(columns)):
                value += row[np.uintp(columns[k])] * coef[np.uintp(columns[k])]
            total[i] += value
    else:
        for j in columns:
            add(coef[j], X.flat[j * X.stride : j * X.stride + len(total)], total)


@kernel(reorder=True)
def add_sparse_columns(X: Compressed, columns: Indices, coef: Floats, total: Floats) -> None:
    """The same for an X in CSC form."""
    data, indices, indptr = X.data, X.indices, X.indptr
    for j in columns:
        factor = coef[j]
        for k in range(indptr[j], indptr[j + 1]):
            total[indices[k]] += factor * data[k]


@kernel(reorder=True)
def correlate_columns(X: Dense, columns: Indices, v: Floats, c: Floats) -> None:
    """c = Xᵀv, in the given columns only."""
    if X.by_rows:
        for j in columns:
            c[j] = 0.0
        for i in range(len(v)):
            row, value = X.flat[i * X.stride :], v[i]
            for k in range(len(columns)):
                c[np.uintp(columns[k])] += row[np.uintp(columns[k])] * value
    else:
        for j in columns:
            c[j] = dot(v, X.flat[j * X.stride :])


@kernel(reorder=True)
def correlate_sparse(X: Compressed, v: Floats, c: Floats) -> None:
    """c = Xᵀv for an X in CSC form, without the cost of SciPy's transpose."""
    data, indices, indptr = X.data, X.indices, X.indptr
    for j in range(len(c)):
        total = 0.0
        for k in range(indptr[j], indptr[j + 1]):
            total += data[k] * v[indices[k]]
        c[j] = total


@kernel(reorder=True)
def gather_dense(
    X: Dense, columns: Indices, shift: Floats, scale: Floats, root: Floats, basis: Floats, block: Floats
) -> None:
    """Each row of `block` gets (column − shift)·scale·root, with `basis` projected out."""
    flat, stride, n = X.flat, X.stride, len(root)
    for start in range(0, n if X.by_rows else 0, _TILE):
        roots = root[start : start + _TILE]
        for k in range(len(columns)):
            source, target = flat[start * stride + columns[k] :], block[k, start:]
            mean, factor = shift[k], scale[k]
            for i in range(len(roots)):
                target[i] = (source[np.uintp(i * stride)] - mean) * (factor * roots[i])
    for k in range(len(columns)):
        target, mean, factor = block[k], shift[k], scale[k]
        if not X.by_rows:
            source = flat[columns[k] * stride :]
            for i in range(n):
                target[i] = (source[i] - mean) * (factor * root[i])
        for row in range(len(basis)):
            add(-dot(target, basis[row]), basis[row], target)


@kernel
def count_entries(indices: Indices, counts: Indices) -> None:
    """np.bincount, which would first copy the indices."""
    for j in indices:
        counts[j] += 1


@kernel(reorder=True)
def gather_sparse(
    X: Compressed,
    columns: Indices,
    place: Indices,
    scale: Floats,
    root: Floats,
    ends: Indices,
    rows: Indices,
    values: Floats,
) -> None:
    """Copy columns·scale·root in CSC form. `ends` comes in as each one's start; `place` inverts `columns`."""
    data, indices, indptr = X.data, X.indices, X.indptr
    if X.by_rows:
        for i in range(len(root)):
            for k in range(indptr[i], indptr[i + 1]):
                slot = place[indices[k]]
                if slot >= 0:
                    rows[ends[slot]], values[ends[slot]] = i, data[k] * scale[slot] * root[i]
                    ends[slot] += 1
    else:
        for slot in range(len(columns)):
            end = ends[slot]
            for k in range(indptr[columns[slot]], indptr[columns[slot] + 1]):
                rows[end], values[end] = indices[k], data[k] * scale[slot] * root[indices[k]]
                end += 1
