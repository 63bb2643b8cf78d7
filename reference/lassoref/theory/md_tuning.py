"""Choosing the MD-Lasso's lam and c by cross-validation with a score that outliers cannot sway."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassoref.blas_threads import one_blas_thread
from lassoref.fast.md_solve import MDFit, solve_md
from lassoref.problems import MDLasso
from lassoref.problems.inputs import Floats, Indices
from lassoref.theory.folds import make_folds
from lassoref.theory.md_search import CAP, Candidate, Pilot, Search
from lassoref.theory.parallel import parallel_map
from lassoref.theory.result import CrossValidation, standard_error

_PILOTS = Pilot(12.0), Pilot(4.0), Pilot(1.5), Pilot(8.0, patient=True)
_SCREENED_PILOTS = Pilot(12.0, screened=True), Pilot(3.0, screened=True)
_GRID_MULTIPLES = (24.0, 9.0, 4.0, 2.0)  # c over the out-of-fold residuals' robust variance
_UNLIKE = 100.0  # a ratio between columns' spreads that is worth pointing out
_MOST_GRIDS = 4
_OUTLYING = 3.0  # robust standard deviations
_ROWS_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MDCrossValidation(CrossValidation):
    solution: MDFit
    scale: float  # the robust standard deviation of the out-of-fold residuals
    cap: float  # on each row's absolute error in the risk
    leverage_rows: Indices  # far out in X, and so left out of some starts, though of no reported fit

    @property
    def outliers(self) -> Indices:
        """The rows of positive weight that the refit misses by more than three times `scale`."""
        missed = np.abs(self.problem.residual(self.coef, self.intercept)) > _OUTLYING * self.scale
        return np.flatnonzero(missed & (self.problem.row_weights > 0))

    @property
    def findings(self) -> str:
        missed = f"{len(self.outliers)} of {self.problem.shape[0]} rows"
        return (
            f"{super().findings}\nThe residuals' robust standard deviation is {self.scale:.4g}, and the "
            f"refit misses {missed} by over {_OUTLYING:g} times that."
        )

    def __str__(self) -> str:
        outliers = self.outliers
        listed = ", ".join(map(str, outliers[:_ROWS_SHOWN])) + ", …" * (len(outliers) > _ROWS_SHOWN)
        return (
            f"{super().__str__()}\nIts effective sample size is {self.solution.effective_sample_size:.1f}. "
            f"The rows that it misses, counting from 0: {listed or 'none'}."
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "scale": self.scale,
            "cap": self.cap,
            "outliers": self.outliers.tolist(),
            "leverage_rows": self.leverage_rows.tolist(),
            "row_weights": self.solution.row_weights.tolist(),
            "effective_sample_size": self.solution.effective_sample_size,
        }


@dataclass(frozen=True, eq=False)
class _Scorer:
    """At a point that was not tried, each fold descends from its fit at the nearest one that was."""

    search: Search
    tried: list[Candidate]
    scale: float

    def __call__(self, tuning: dict[str, Floats], /) -> Floats:
        if not tuning["c"].all():
            raise ValueError("c must be above 0, got 0.0")
        pairs = zip(tuning["lam"].tolist(), tuning["c"].tolist(), strict=True)
        return np.array([self.search.errors(self._at(lam, c), self.scale) for lam, c in pairs])

    def _at(self, lam: float, c: float) -> Candidate:
        known = np.array([(candidate.lam, candidate.c) for candidate in self.tried])
        logs = np.log(np.vstack([known, (lam, c)]).clip(np.finfo(float).tiny))
        nearest = self.tried[int(np.argmin(np.abs(logs[:-1] - logs[-1]).sum(axis=1)))]
        return nearest if (nearest.lam, nearest.c) == (lam, c) else self.search.explore((nearest, c, lam))[0]


def cross_validate_md(
    X: Any,
    y: Any,
    *,
    folds: Any = 5,
    n_jobs: int | None = None,
    lam: float | None = None,
    c: float | None = None,
    **keywords: Any,
) -> MDCrossValidation:
    """Tune whichever of lam and c is not given, and refit on all rows from the folds' fits."""
    problem = MDLasso(X, y, lam=1.0 if lam is None else lam, c=1.0 if c is None else c, **keywords)
    lam, c = (None if lam is None else problem.lam), (None if c is None else problem.c)
    search = Search(problem.as_float64(), make_folds(folds, problem))
    with one_blas_thread():
        far = search.screening.far
        pilots = _SCREENED_PILOTS + _PILOTS if far.any() else _PILOTS
        tried = _search_grids(search, search.best(parallel_map(search.pilot, pilots, n_jobs)), lam, c, n_jobs)
        best = search.best(tried)
        problem = problem.replace(lam=best.lam, c=best.c)
        # The lowest minimum may be a useless one, so the refit stays in the basin that was scored.
        solution = solve_md(problem, start=search.block.answer(np.median(search.points(best), axis=0)))
    scale = min(candidate.scale for candidate in tried)
    curve = {name: np.array([getattr(candidate, name) for candidate in tried]) for name in ("lam", "c")}
    curve["risk"] = np.array([search.errors(candidate, scale).mean() for candidate in tried])
    errors = search.errors(best, scale)
    near = (curve["c"] == best.c) & (curve["risk"] <= errors.mean() + standard_error(errors))
    return MDCrossValidation(
        best={"lam": best.lam, "c": best.c},
        one_standard_error={"lam": float(curve["lam"][near].max()), "c": best.c},
        fold_errors=errors,
        problem=problem,
        solution=solution,
        folds=search.folds,
        curve=curve,
        scorer=_Scorer(search, tried, scale),
        method=_describe(search, len(tried), scale),
        measure="capped mean absolute error",
        scale=best.scale,
        cap=CAP * scale,
        leverage_rows=np.flatnonzero(far),
    )


def _describe(search: Search, count: int, scale: float) -> str:
    far, imbalance = np.count_nonzero(search.screening.far), search.screening.imbalance
    text = f"Chosen among {count} pairs of lam and c. Each error is capped at {CAP * scale:.4g}"
    text += f", and rows far out in X ({far} here) count a tenth." if far else "."
    if imbalance > _UNLIKE:
        text += (
            f"\nThe columns' spreads differ by a factor of {imbalance:.3g}, so the penalty falls hardest on "
            "the small ones. To treat them alike, standardise X or give the spreads as weights."
        )
    return text


def _search_grids(
    search: Search, start: Candidate, lam: float | None, c: float | None, n_jobs: int | None
) -> list[Candidate]:
    """Grids on all rows, each scaled to and started from the best fit so far, while the residuals shrink."""
    tried: dict[tuple[float, float], Candidate] = {}
    for _ in range(_MOST_GRIDS if c is None else 1):
        values = [multiple * start.scale**2 for multiple in _GRID_MULTIPLES] if c is None else [c]
        if c is None and start.c > 2 * values[0]:
            values.append(start.c)
        for line in parallel_map(search.explore, [(start, value, lam) for value in values], n_jobs):
            tried |= {(candidate.lam, candidate.c): candidate for candidate in line}
        previous, start = start, search.best(list(tried.values()))
        if not start.scale < 0.9 * previous.scale:
            break
    if lam is None:  # the one-standard-error rule needs the risk up to where it leaves that band
        scale = min(candidate.scale for candidate in tried.values())
        errors = search.errors(start, scale)
        simplest = tried[max(pair for pair in tried if pair[1] == start.c)]
        for candidate in search.simplify(simplest, scale, errors.mean() + standard_error(errors)):
            tried[candidate.lam, candidate.c] = candidate
    return sorted(tried.values(), key=lambda candidate: (-candidate.c, -candidate.lam))
