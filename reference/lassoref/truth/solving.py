"""The search for a witness, ever more precise until a certificate accepts one."""

from contextlib import suppress
from typing import Any

import numpy as np
from flint import arb

from lassoref.certificates import Solution, Undecided
from lassoref.certificates.arithmetic import Numbers, ends, precision
from lassoref.certificates.errors import NotProved
from lassoref.certificates.group_point import columns_of
from lassoref.certificates.groups import LEAST_SQUARES
from lassoref.certificates.moments import ExactData, require_provable
from lassoref.certificates.proving import prove, sealed
from lassoref.certificates.solution import Witness
from lassoref.problems import Ball, Grouped, MDLasso, Problem, Ridge, require_problem
from lassoref.problems.answers import read_start
from lassoref.problems.inputs import Floats, Indices
from lassoref.truth import group_polish
from lassoref.truth.float_search import search_in_floats
from lassoref.truth.group_descent import descend
from lassoref.truth.pivoting import pivot
from lassoref.truth.progress import Progress, silence
from lassoref.truth.proposal import known_solver
from lassoref.truth.reduction import Breakdown, PreciseView
from lassoref.truth.weak_rows import search_weak_rows

_DEPTHS = (96, 384, 1536, 6144)  # bits between one vanishing term and the next


def solve(
    problem: Problem,
    solver: str = "CLARABEL",
    *,
    start: Any = None,
    method: str | None = None,
    scope: str | None = None,
    progress: Progress | None = None,
) -> Solution:
    """The proved answer to `problem`. Raises Undecided rather than return a point without a proof.

    `solver` ("CLARABEL", "ECOS" or "SCS") proposes the first point, unless `start` gives an answer to begin
    from. For a convex estimator, an "exact" answer depends on neither. `method` ("dccp") and `scope`
    ("local" or "global") are for MDLasso. `progress` is called with a line of text at each stage.
    """
    require_problem(problem)
    solver, progress = known_solver(solver), progress or silence
    if isinstance(problem, MDLasso):
        from lassoref.truth.md_solve import solve_md

        solution = solve_md(
            problem, solver=solver, start=start, method=method, scope=scope, progress=progress
        )
        return sealed(solution, problem)
    if method is not None or scope not in (None, "local", "global"):
        name, value = ("scope", scope) if method is None else ("method", method)
        raise ValueError(f"{name}={value!r} does not apply to {type(problem).__name__}, which is convex")
    coef = None if start is None else read_start(problem, start)[0]
    return sealed(solve_convex(ExactData(problem), coef, solver, progress), problem)


def solve_convex(
    data: ExactData, start: Floats | None, solver: str = "CLARABEL", progress: Progress = silence
) -> Solution:
    problem = data.problem
    grouped = isinstance(problem, Grouped)
    progress("solving")
    if isinstance(problem, Ridge):  # a linear system: there is no support to look for
        return prove(data, {})
    if grouped and problem.strength == 0 and not isinstance(problem, Ball):
        return prove(data, LEAST_SQUARES)
    require_provable(len(data.unpenalised))
    if (isinstance(problem, Ball) and problem.strength == 0) or not problem.norm.weights.any():
        return prove(data, _witness(problem, np.zeros(problem.shape[1])))

    coef, working = search_in_floats(data, start, solver, progress)
    progress(f"proving an answer with {np.count_nonzero(coef)} nonzero coefficients")
    violators: list[int] = []
    try:
        return _prove_group_floats(data, coef) if grouped else prove(data, _witness(problem, coef))
    except NotProved as failure:
        violators = failure.columns
    except Breakdown:
        pass
    if (better := search_weak_rows(data, coef, solver, progress)) is not None:
        coef = better
        try:
            return prove(data, _witness(problem, coef))
        except NotProved as failure:
            violators = failure.columns
    columns = working if len(working) <= 12 else np.union1d(np.flatnonzero(coef), data.unpenalised)
    return _search_precisely(data, coef, _joined(problem, columns, violators), progress)


def _prove_group_floats(data: ExactData, coef: Floats) -> Solution:
    problem = data.problem
    with np.errstate(over="ignore"):
        slack = isinstance(problem, Ball) and problem.norm.value(coef) < problem.strength * (1 - 1e-9)
    if slack:
        with suppress(NotProved, Undecided):
            return prove(data, LEAST_SQUARES)
        raise Breakdown
    with precision(group_polish.BITS), np.errstate(all="ignore"):
        polished = group_polish.polish(data, coef)
    return _prove_point(data, polished)


def _prove_point(data: ExactData, coef: Numbers) -> Solution:
    """Drops dust: a group tied at zero comes back nonzero, but too small to move its own pull by 2⁻⁸⁰."""
    problem, norm = data.problem, data.problem.norm
    solution = prove(data, _witness(problem, coef))
    if isinstance(problem, Grouped):
        with np.errstate(all="ignore"):
            sizes, peaks, weights = np.log2([norm.sizes(solution.coef), norm.sizes(data.peaks), norm.weights])
            level = np.log2(solution.multiplier) - np.log2(problem.row_weights.sum())
            dust = np.isfinite(sizes) & (sizes + 2 * peaks < level + weights - 80)
        if dust.any():
            with suppress(NotProved):
                return prove(data, _witness(problem, np.where(dust[norm.block_of], arb(0), coef)))
    return solution


def _search_precisely(data: ExactData, coef: Numbers, columns: Indices, progress: Progress) -> Solution:
    problem, reason = data.problem, ""
    for depth in _DEPTHS:
        supports = set()
        while True:
            try:
                coef = _refine_precisely(data, coef, columns, depth, progress)
                return _prove_point(data, coef)
            except Breakdown:
                reason = "a linear system was singular"
                break
            except NotProved as failure:
                reason, violators = str(failure), failure.columns
            if np.isin(violators, columns).all():
                break
            # Idle columns may go only while the support keeps changing, or they could return for ever.
            support = np.union1d(np.flatnonzero(coef != 0), data.unpenalised)
            columns = _joined(problem, columns if support.tobytes() in supports else support, violators)
            supports.add(support.tobytes())
    raise Undecided(f"no proof was found for this {type(problem).__name__}: in the last attempt, {reason}")


def _refine_precisely(
    data: ExactData, coef: Numbers, columns: Indices, depth: int, progress: Progress
) -> Numbers:
    if not len(columns):
        return coef
    view = PreciseView(data, columns, depth)
    progress(f"refining on {len(columns)} columns in {view.bits}-bit arithmetic")
    refine = descend if isinstance(data.problem, Grouped) else pivot
    with precision(view.bits):
        reduced = view.reduce()
        return reduced.unscaled(refine(reduced, reduced.scaled(coef), data.rank_limit), len(coef))


def _joined(problem: Problem, columns: Indices, violators: list[int]) -> Indices:
    """The working set with the worst new violators, in whole blocks."""
    known = set(columns.tolist())
    new = [j for j in violators if j not in known][: 10 + len(columns) // 2]
    blocks = np.unique(problem.norm.block_of[np.append(columns, new).astype(np.intp)])
    return np.sort(columns_of(problem, blocks.tolist()))


def _witness(problem: Problem, coef: Numbers) -> Witness:
    norm = problem.norm
    nonzero = np.zeros(len(norm.weights), bool)
    nonzero[norm.block_of[coef != 0]] = True
    support = np.flatnonzero((nonzero & (norm.weights > 0))[norm.block_of])
    if isinstance(problem, Grouped):
        return {
            "support": support.tolist(),
            "values": [str(ends(arb(value).mid())[0]) for value in coef[support]],
        }
    return {"support": support.tolist(), "signs": [1 if value > 0 else -1 for value in coef[support]]}
