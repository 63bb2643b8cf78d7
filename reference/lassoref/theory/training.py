"""Each fold's training problem, for squared loss, with tall data condensed to a few equivalent rows.

Neighbouring folds train on almost the same rows. Condensing what a batch of them shares makes
leave-one-out cost about n·√n rather than n².
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import lapack

from lassoref.problems import Problem
from lassoref.problems.inputs import Floats, Indices
from lassoref.theory.design import dense, parts
from lassoref.theory.folds import Folds
from lassoref.theory.least_squares import triangle
from lassoref.theory.parallel import parallel_map

_FEW_FOLDS = 16
_LEAST_ENTRIES = 10_000
_WELL_POSED = 1e-5  # condensing would blur the exact ties that matter in dependent columns


def map_folds(
    function: Callable[[Problem, int], Any],
    problem: Problem,
    folds: Folds,
    n_jobs: int | None,
    *,
    many_fits: bool = False,
) -> list[Any]:
    """`function(training problem, fold)` for each fold. With `many_fits`, even one fold is condensed."""
    count = len(folds) if len(folds) <= _FEW_FOLDS else max(_FEW_FOLDS, math.isqrt(len(folds)) // 2)
    batches = [batch.tolist() for batch in np.array_split(np.arange(len(folds)), count)]
    results = parallel_map(partial(_run_batch, function, problem, folds, many_fits), batches, n_jobs)
    return [result for batch in results for result in batch]


def _run_batch(
    function: Callable[[Problem, int], Any],
    problem: Problem,
    folds: Folds,
    many_fits: bool,
    batch: Sequence[int],
) -> list[Any]:
    tall = problem.X.size > max(_LEAST_ENTRIES, 8 * (problem.shape[1] + 1) ** 2)
    if tall and (many_fits or len(batch) > 2) and all(folds.chosen_training[k] is None for k in batch):
        own = np.concatenate([folds.validation[k] for k in batch])
        owner = np.repeat(batch, [len(folds.validation[k]) for k in batch])
        if (shared := _condensed(problem, np.delete(np.arange(problem.shape[0]), own))) is not None:
            return [function(_joined(problem, *shared, own[owner != k]), k) for k in batch]
    return [function(folds.training_problem(problem, k), k) for k in batch]


def _table(problem: Problem, rows: Indices) -> Floats:
    return np.column_stack([dense(problem.X[rows]), problem.y[rows]])


def _condensed(problem: Problem, rows: Indices) -> tuple[Floats, Floats] | None:
    """Rows of [X, y], and their weights, with the same total weight, means and covariances as `rows`."""
    weights, width = problem.row_weights[rows], problem.shape[1] + 1
    if np.count_nonzero(weights) < 2 * width:
        return None
    shares, chunks = weights / weights.sum(), parts(len(rows), width)
    mean = sum(shares[chunk] @ _table(problem, rows[chunk]) for chunk in chunks)
    root = triangle(np.sqrt(shares[chunk, None]) * (_table(problem, rows[chunk]) - mean) for chunk in chunks)
    sizes = np.abs(root).max(axis=0) + 1e-3 * np.abs(mean)
    if (
        not sizes.all()
        or (np.abs(np.diag(root)) / sizes).min() < _WELL_POSED
        or lapack.dtrcon(root / sizes)[0] < _WELL_POSED
    ):
        return None
    spread = np.sqrt(width) * root
    return np.vstack([mean + spread, mean - spread]), np.full(2 * width, weights.sum() / (2 * width))


def _joined(problem: Problem, table: Floats, weights: Floats, rows: Indices) -> Problem:
    table, weights = np.vstack([table, _table(problem, rows)]), np.append(weights, problem.row_weights[rows])
    return problem.replace(X=table[:, :-1], y=table[:, -1], sample_weight=weights)
