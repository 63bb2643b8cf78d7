"""Each fold's training problem, for squared loss, with tall data condensed to a few equivalent rows.

A fit depends on its rows only through their total weight, means and covariances. So one pass over tall data
serves all folds, and leave-one-out costs about n·√n rather than n².
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from lassoref.problems import Problem
from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices, is_sparse
from lassoref.theory.folds import Folds
from lassoref.theory.parallel import parallel_map

Work = Callable[[Problem, int], Any]
Rows = tuple[Floats, Floats]  # rows of [X, y], and their weights

_FEW_FOLDS = 16
_LEAST_ENTRIES = 10_000
_CHUNK_ENTRIES = 2**16
_WELL_POSED = 5e-4  # moments square the condition number, and blur the exact ties of dependent columns


class TrainingSets:
    def __init__(self, problem: Problem, folds: Folds) -> None:
        self.problem, self.folds = problem, folds
        count = len(folds) if len(folds) <= _FEW_FOLDS else max(_FEW_FOLDS, math.isqrt(len(folds)) // 2)
        self.batches = [batch.tolist() for batch in np.array_split(np.arange(len(folds)), count)]
        self.shared: list[Rows | None] = [None] * count  # what all the folds of a batch train on
        self.whole = problem  # as good as `problem` for fitting
        tall = problem.X.size > max(_LEAST_ENTRIES, 3 * (problem.shape[1] + 1) ** 2)
        costly = is_sparse(problem.X) and len(folds) <= _FEW_FOLDS
        if tall and not costly and all(rows is None for rows in folds.chosen_training):
            with np.errstate(all="ignore"):  # moments out of range are not used
                self._condense()

    def map(self, work: Work, n_jobs: int | None) -> list[Any]:
        """`work(training problem, fold)` for each fold. The batches do not depend on `n_jobs`."""
        run = partial(_run_batch, work, self.problem, self.folds)
        results = parallel_map(run, zip(self.batches, self.shared, strict=True), n_jobs)
        return [result for batch in results for result in batch]

    def _condense(self) -> None:
        held_out = [np.concatenate([self.folds.validation[k] for k in batch]) for batch in self.batches]
        never = np.delete(np.arange(self.problem.shape[0]), np.concatenate(held_out))
        never = never[self.problem.row_weights[never] > 0]
        moments = [_moments(self.problem, rows) for rows in [*held_out, never] if rows.size]
        if (whole := _equivalent_rows(_pooled(moments))) is not None:
            self.whole = _joined(self.problem, whole, never[:0])
            others = (moments[:k] + moments[k + 1 :] for k in range(len(held_out)))
            self.shared = [_equivalent_rows(_pooled(rest)) for rest in others]


def _run_batch(work: Work, problem: Problem, folds: Folds, job: tuple[list[int], Rows | None]) -> list[Any]:
    batch, shared = job
    if shared is None:
        return [work(folds.training_problem(problem, k), k) for k in batch]
    rows = np.concatenate([folds.validation[k] for k in batch])
    owner = np.repeat(batch, [len(folds.validation[k]) for k in batch])
    return [work(_joined(problem, shared, rows[owner != k]), k) for k in batch]


class _Moments(NamedTuple):
    weight: float
    mean: Floats
    scatter: Floats  # Σ sᵢ(zᵢ − mean)(zᵢ − mean)ᵀ


def _table(problem: Problem, rows: Indices) -> Floats:
    return np.column_stack([dense(problem.X[rows]), problem.y[rows]])


def _moments(problem: Problem, rows: Indices) -> _Moments:
    def of_chunk(chunk: Indices) -> _Moments:
        table, weights = _table(problem, chunk), problem.row_weights[chunk]
        mean = weights / weights.sum() @ table
        table -= mean
        if problem.sample_weight is not None:
            table *= np.sqrt(weights)[:, None]
        return _Moments(weights.sum(), mean, table.T @ table)

    rows, width = rows[problem.row_weights[rows] > 0], problem.shape[1] + 1
    step = max(_CHUNK_ENTRIES // width, 4 * width)
    return _pooled(of_chunk(rows[start : start + step]) for start in range(0, len(rows), step))


def _pooled(parts: Iterable[_Moments]) -> _Moments:
    """By sums alone: subtracting a fold from the whole would cancel."""
    weights, means, scatter = [], [], np.zeros(())
    for part in parts:
        weights.append(part.weight)
        means.append(part.mean)
        scatter = scatter + part.scatter
    mean = np.average(means, axis=0, weights=weights)
    between = np.sqrt(weights)[:, None] * (np.array(means) - mean)
    return _Moments(sum(weights), mean, scatter + between.T @ between)


def _equivalent_rows(moments: _Moments) -> Rows | None:
    """The corners of a simplex with these moments, unless the columns are close to dependent."""
    weight, mean, scatter = moments
    lengths = np.sqrt(np.diag(scatter))
    if not 1e-140 < lengths.min() <= lengths.max() < 1e140:
        return None
    root, failed = lapack.dpotrf(scatter)
    sizes = lengths + 1e-3 * np.sqrt(weight) * np.abs(mean)  # a large offset costs digits too
    if failed or min(lapack.dtrcon(root / sizes)[0], (lengths / sizes).max()) < _WELL_POSED:
        return None
    count = len(mean) + 1
    # A reflection that takes the last axis to the diagonal, and so the others to directions of mean zero.
    summed = root.sum(axis=0)
    corners = np.vstack([root - summed / (count - np.sqrt(count)), summed / np.sqrt(count)])
    return mean + corners * np.sqrt(count / weight), np.full(count, weight / count)


def _joined(problem: Problem, shared: Rows, rows: Indices) -> Problem:
    table, weights = (
        np.vstack([shared[0], _table(problem, rows)]),
        np.append(shared[1], problem.row_weights[rows]),
    )
    return problem.replace(X=table[:, :-1], y=table[:, -1], sample_weight=weights)
