"""Finding the minimiser to float accuracy, on a working set that grows by violated conditions."""

import numpy as np

from lassoref.certificates.moments import ExactData, require_provable
from lassoref.problems import Ball, Grouped, Problem
from lassoref.problems.inputs import Floats, Indices
from lassoref.truth.group_descent import descend
from lassoref.truth.pivoting import pivot
from lassoref.truth.progress import Progress
from lassoref.truth.proposal import propose
from lassoref.truth.reduction import Breakdown, FloatView

_FIRST_COLUMNS = 40
_MAX_ROUNDS = 60


def search_in_floats(
    data: ExactData, start: Floats | None, solver: str, progress: Progress
) -> tuple[Floats, Indices]:
    """The best point found, and its working set. Without a start, a conic solver proposes one."""
    problem, norm = data.problem, data.problem.norm
    refine = descend if isinstance(problem, Grouped) else pivot
    penalised = norm.weights > 0
    with np.errstate(all="ignore"):
        view = FloatView(data)
        coef = np.zeros(problem.shape[1]) if start is None else _trimmed(data, start)
        working, columns = np.zeros(len(penalised), bool), np.empty(0, np.intp)
        before = working
        for attempt in range(_MAX_ROUNDS):
            nonzero = (norm.sizes(coef) > 0) & penalised
            count = int(np.count_nonzero(nonzero[norm.block_of]))
            require_provable(count)
            if working.all():
                break
            levels = np.where(penalised, norm.sizes(view.pulls(coef)) / norm.weights, 0)
            if attempt:
                level = levels[nonzero].max(initial=0) if isinstance(problem, Ball) else view.half_penalty()
                level, outside = max(level, levels[working].max(initial=0)), levels[~working].max()
                # A tied column, such as a copy, joins too, as long as that changes anything.
                if outside <= level * (1 + 1e-9 if np.array_equal(nonzero, before) else 1 - 1e-9):
                    break
            before = nonzero
            working = nonzero | ~penalised
            working[_strongest(problem, np.where(working, -1, levels), max(_FIRST_COLUMNS, count))] = True
            columns = np.flatnonzero(working[norm.block_of])
            reduced = view.reduce(columns)
            x = reduced.scaled(coef)
            if start is None and not attempt:
                progress(f"{solver} proposes on {len(columns)} columns")
                x = propose(problem, reduced, solver)
            progress(f"refining on {len(columns)} columns")
            try:
                x = refine(reduced, x, data.rank_limit)
            except Breakdown:
                break
            coef = np.nan_to_num(reduced.unscaled(x, len(coef)), posinf=0.0, neginf=0.0)
    return coef, columns


def _strongest(problem: Problem, scores: Floats, columns: int) -> Indices:
    """The blocks of highest score: at least one, and then as many as have `columns` columns in all."""
    ranked = np.argpartition(-scores, columns)[:columns] if len(scores) > columns else np.arange(len(scores))
    ranked = ranked[np.argsort(-scores[ranked], kind="stable")]
    widths = np.bincount(problem.norm.block_of)[ranked]
    return ranked[np.cumsum(widths) - widths < columns]


def _trimmed(data: ExactData, start: Floats) -> Floats:
    """A start without the blocks that look like another solver's noise, or that are too many to be right."""
    norm = data.problem.norm
    effects = norm.sizes(start * data.peaks)
    kept = np.zeros(len(effects), bool)
    width = len(start) // len(effects)
    kept[_strongest(data.problem, effects, min(max(data.rank_limit, 1) * width, 500))] = True
    return start * (kept & (effects > 1e-7 * effects.max()))[norm.block_of]
