"""`solve` for the MD-Lasso: descend from several starts, prove the lowest, then search for anything lower."""

from contextlib import suppress
from typing import Any

import numpy as np

from lassoref.certificates import Undecided
from lassoref.certificates.arithmetic import exact, round_down
from lassoref.certificates.errors import NotProved
from lassoref.certificates.md_global import node_cost, obstacle, search
from lassoref.certificates.md_proof import ProvedMinimum, as_global, global_bounds
from lassoref.certificates.md_solution import MDSolution
from lassoref.problems import MDLasso
from lassoref.problems.answers import read_start
from lassoref.problems.inputs import Floats
from lassoref.truth import md_starts
from lassoref.truth.md_cvxpy import by_dccp, convex_step
from lassoref.truth.md_descent import Scaled
from lassoref.truth.md_polish import Stalled, settle, settle_without_floats
from lassoref.truth.progress import Progress, silence

GAP = 9e-7  # what the search leaves open, inside the 1e-6 that "global" promises
_SEARCHED_COLUMNS = 16
_BUDGET = 2 * 10**8  # nodes × the cost of a node
_SURE_COLUMNS, _SURE_NODES = 6, 50_000  # problems this narrow get ten budgets, and so many nodes if tall


@np.errstate(all="ignore")  # floats only propose
def solve_md(
    problem: MDLasso,
    *,
    solver: str = "CLARABEL",
    start: Any = None,
    method: str | None = None,
    scope: str | None = None,
    progress: Progress = silence,
) -> MDSolution:
    if method not in (None, "dccp"):
        raise ValueError(f'method must be None or "dccp", got {method!r}')
    if scope not in (None, "local", "global"):
        raise ValueError(f'scope must be "local" or "global", got {scope!r}')
    problem = problem.as_float64()
    if scope == "global":
        require_searchable(problem)
    scaled = Scaled(problem)
    z = md_starts.origin(scaled) if start is None else starting_point(scaled, *read_start(problem, start))

    progress("descending")
    if method == "dccp":
        z = by_dccp(scaled, z, solver)
    elif start is None:
        z = convex_step(scaled, z, solver)
    try:
        minimum = descend(scaled, z) if start is not None or method else lowest_minimum(scaled, z)
    except Stalled:  # any proved minimum near by is better than none
        minimum = settle(scaled, *scaled.descend(z))

    if scope == "global":
        minimum, proof = search_globally(scaled, minimum, None, progress)
        if isinstance(proof, str):
            raise Undecided(f"{proof}; the lowest objective found is {minimum.candidate.objective!r}")
        return proof
    if scope is None and start is None and (budget := _budget(problem)):
        minimum, proof = search_globally(scaled, minimum, budget, progress)
        return minimum.solution if isinstance(proof, str) else proof
    return minimum.solution


def starting_point(scaled: Scaled, coef: Floats, intercept: float | None) -> Floats:
    z = scaled.point(coef, intercept or 0.0)
    if not np.isfinite(scaled.value(z)):  # too far out for floats, and downhill is inwards
        return md_starts.origin(scaled)
    return (
        md_starts.with_best_intercept(scaled, z) if scaled.problem.fit_intercept and intercept is None else z
    )


def descend(scaled: Scaled, z: Floats) -> ProvedMinimum:
    """The minimum that monotone descent from z reaches. Raises Stalled if none is proved."""
    step = scaled.step(z)
    stepped = step.solve(z)[0]
    if step.loses(z, stepped):
        # Floats dropped a nearly dependent column that z needs, and might now slide into another basin.
        return settle_without_floats(scaled, z)
    return settle(scaled, *scaled.descend(stepped))


def lowest_minimum(scaled: Scaled, first: Floats) -> ProvedMinimum:
    *others, last = md_starts.minima(scaled, first)
    for z, active in others:
        with suppress(Undecided):
            return settle(scaled, z, active)
    return settle(scaled, *last)


def require_searchable(problem: MDLasso) -> None:
    if reason := obstacle(problem):
        raise Undecided(f"no global proof is possible: {reason}")


def search_globally(
    scaled: Scaled, minimum: ProvedMinimum, budget: int | None, progress: Progress, gap: float = GAP
) -> tuple[ProvedMinimum, MDSolution | str]:
    """The lowest minimum found and its global proof, or why there is none.

    The search begins again at each lower minimum, so that its last run is the one that `verify` repeats.
    """
    problem = scaled.problem
    while True:
        level = round_down(minimum.above_floor[1] * (1 - exact(gap)) / exact(problem.c))
        try:
            lower = round_down(global_bounds(minimum, level)[0])
            outcome = search(problem, level, budget, progress)
            if outcome.closed:
                return minimum, as_global(minimum, level, outcome.nodes, float(np.nextafter(lower, -np.inf)))
            if outcome.lower_point is None:
                return minimum, f"the global search was cut off after {outcome.nodes:,} boxes, its limit"
            found = descend(scaled, scaled.point(*outcome.lower_point))
        except (NotProved, Undecided) as error:
            return minimum, f"the global search failed: {error}"
        if not found.above_floor[1] < minimum.above_floor[0]:
            return minimum, "the global search cannot tell its points apart in float64"
        minimum = found


def _budget(problem: MDLasso) -> int:
    """Nodes for the default search: a count and not a time, so that every machine gives the same answer."""
    columns = problem.shape[1]
    if columns > _SEARCHED_COLUMNS or obstacle(problem):
        return 0
    nodes = _BUDGET // node_cost(problem)
    return max(10 * nodes, _SURE_NODES) if columns <= _SURE_COLUMNS else nodes
