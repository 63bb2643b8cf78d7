"""Fitting the MD-Lasso on every fold at once, along sequences of lam and c.

Which local minimum a fit reaches depends on its start. So *pilots* first walk lam down from the empty model
while c follows the out-of-fold residuals, and a grid is then explored from the best pilot's fits.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lassoref.fast.md_block import Block, log_weights, weighted_median
from lassoref.fast.md_descent import Descent
from lassoref.problems import MDLasso
from lassoref.problems.inputs import Floats, Indices
from lassoref.theory.folds import Folds
from lassoref.theory.md_screening import robust_scale, screen

CAP = 3.0  # robust standard deviations, beyond which all errors count alike
_FAR_VOTE = 0.1  # the weight in the score of a row that lies far out in X
_PILOT_TOLERANCE, _GRID_TOLERANCE = (1e-2, 12), (1e-3, 30)  # with the most reweightings
_PILOT_RATIO, _GRID_RATIO = 0.7, 0.78  # between one lam and the next
_MOST_STEPS = 80
_SATURATED = 0.7  # nonzero coefficients per training row


@dataclass(frozen=True, eq=False)
class Pilot:
    multiple: float  # c over the out-of-fold residuals' robust variance
    screened: bool = False  # leave out the rows that lie far out in X
    patient: bool = False  # lower c slowly from on high, lest a rare but large effect be taken for outliers


@dataclass(frozen=True, eq=False)
class Candidate:
    """Every fold's fit at one lam and c."""

    lam: float
    c: float
    places: Indices  # of the nonzero entries in the table of points, which has a row for each fold
    values: Floats
    residual: Floats  # out of fold, for the validation sets one after another
    scale: float  # the robust standard deviation of `residual`
    support: float  # nonzero penalised coefficients, on average


class Search:
    def __init__(self, problem: MDLasso, folds: Folds) -> None:
        self.problem, self.folds = problem, folds
        self.held_out = np.concatenate(folds.validation)
        self.screening = screen(problem)
        # A tight cluster of far rows predicts itself out of fold, and could elect its own fit.
        self.shares = np.concatenate([folds.mean_weights(fold) for fold in range(len(folds))])
        self.shares *= np.where(self.screening.far[self.held_out], _FAR_VOTE, 1.0)
        self.shares *= len(folds) / self.shares.sum()
        self.starts = np.cumsum([0, *map(len, folds.validation[:-1])])
        self.level = weighted_median(problem.y, problem.row_weights) if problem.fit_intercept else 0.0
        # y is constant if this is zero, and then any unit will do.
        self.unit = robust_scale(problem.y - self.level, problem.row_weights) or abs(self.level) or 1.0
        self.block.require_in_range()
        self.room = _SATURATED * min(
            np.count_nonzero(problem.row_weights[folds.training(fold)]) for fold in range(len(folds))
        )

    @cached_property
    def block(self) -> Block:
        """All folds share one copy of X, and leave rows out by giving them no weight."""
        return Block(self.problem, np.arange(self.problem.shape[1]), self.problem.y - self.level)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "block"}

    def errors(self, candidate: Candidate, scale: float) -> Floats:
        """Each fold's mean absolute error, with each error capped at `CAP` times `scale`."""
        return np.add.reduceat(self.shares * np.minimum(np.abs(candidate.residual), CAP * scale), self.starts)

    def best(self, candidates: list[Candidate]) -> Candidate:
        """The first of least risk. All share one cap, so that an outlier costs each of them the same."""
        scale = min(candidate.scale for candidate in candidates)
        risks = np.array([self.errors(candidate, scale).sum() for candidate in candidates])
        return candidates[int(np.argmax(risks <= risks.min() * (1 + 1e-9)))]

    def points(self, candidate: Candidate) -> Floats:
        points = np.zeros((len(self.folds), self.block.X.shape[1]))
        points.flat[candidate.places] = candidate.values
        return points

    def pilot(self, pilot: Pilot) -> Candidate:
        """The best fit on the way down in lam, with c a multiple of the last out-of-fold variance."""
        multiple, weights = pilot.multiple, self.problem.row_weights
        if pilot.screened and (weights * ~self.screening.far).any():
            weights = weights * ~self.screening.far
        block, descents = self.block, self._descents(weights)
        points = np.tile(block.point(np.zeros(self.problem.shape[1]), self.level), (len(self.folds), 1))
        scale = self.unit
        for _ in range(_MOST_STEPS):  # unpenalised columns alone may explain most of y
            last = self._fit(points, np.inf, multiple * scale**2, descents, _PILOT_TOLERANCE)
            if not last.scale < 0.9 * scale:
                break
            scale = last.scale
        worst = np.abs(last.residual[self.shares > 0]).max()
        lenient = float(min(worst, 100 * scale)) ** 2 if pilot.patient else 0.0
        lam = top = self._emptying_lam(np.median(points, axis=0), max(last.c, lenient), weights)
        best = last = self._fit(points, top, max(last.c, lenient), descents, _PILOT_TOLERANCE)
        ratio, idle, penalised = _PILOT_RATIO, 0, np.count_nonzero(block.weights)
        for _ in range(_MOST_STEPS):
            lam *= ratio
            c = max(multiple * last.scale**2, lenient * (lam / top) ** 0.5)
            new = self._fit(points, lam, c, descents, _PILOT_TOLERANCE)
            best = self.best([best, new])
            idle = 0 if best is new else idle + 1
            # Hurry through the stretches where no column enters: columns may differ in size by any factor.
            ratio = _PILOT_RATIO if new.support > last.support else max(ratio**1.5, 0.2)
            last = new
            # Among columns of unlike sizes, a small one that matters may enter after any number that do not.
            overfitted = idle >= 3 and new.support > 2 * best.support + 30 and self.screening.imbalance < 10
            margin = 1.0 if new.support == penalised else 100 * self.screening.imbalance
            unshrunk = new.support > 0 and margin * self._shrinkage(new, points) < 1e-2
            if overfitted or unshrunk or new.support > self.room or lam < 1e-16 * top:
                break
        return best

    def explore(self, task: tuple[Candidate, float, float | None]) -> list[Candidate]:
        """Fits at one c: at the given lam or, with none, either way from the start's until they worsen."""
        start, c, lam = task
        descents = self._descents(self.problem.row_weights)
        found = [
            self._fit(self.points(start), start.lam if lam is None else lam, c, descents, _GRID_TOLERANCE)
        ]
        for ratio in (1 / _GRID_RATIO, _GRID_RATIO) if lam is None else ():
            best = last = found[0]
            points, idle = self.points(last), 0
            for _ in range(12):
                if idle == 2 or (last.support > self.room if ratio < 1 else last.support == 0):
                    break
                last = self._fit(points, last.lam * ratio, c, descents, _GRID_TOLERANCE)
                found.append(last)
                best = self.best([best, last])
                idle = 0 if best is last else idle + 1
        return found

    def simplify(self, start: Candidate, scale: float, limit: float) -> list[Candidate]:
        """Fits at ever larger lam, until the risk passes `limit` or no coefficient is left."""
        descents, points, found = self._descents(self.problem.row_weights), self.points(start), [start]
        while (last := found[-1]).support and self.errors(last, scale).mean() <= limit:
            if len(found) > _MOST_STEPS:
                break
            found.append(self._fit(points, last.lam / _GRID_RATIO, last.c, descents, _GRID_TOLERANCE))
        return found[1:]

    def _fit(
        self, points: Floats, lam: float, c: float, descents: list[Descent], tolerance: tuple[float, int]
    ) -> Candidate:
        """Move each fold's row of `points` to its fit."""
        block = self.block
        penalised = block.weights > 0
        penalty = np.where(penalised, lam, 0.0) * block.weights
        residual = np.concatenate(
            [
                descend(point, penalty, c, *tolerance)[held_out]
                for point, descend, held_out in zip(points, descents, self.folds.validation, strict=True)
            ]
        )
        if not np.isfinite(residual).all():
            raise ValueError("the MD-Lasso's arithmetic overflows on these data; rescale X and y")
        # The floor keeps c above the rounding in residuals when the data are fitted exactly.
        scale = max(robust_scale(residual, self.problem.row_weights[self.held_out]), 1e-11 * self.unit)
        nonzero = points != 0
        support = np.count_nonzero(nonzero & penalised) / len(points)
        return Candidate(lam, c, np.flatnonzero(nonzero), points[nonzero], residual, scale, support)

    def _descents(self, weights: Floats) -> list[Descent]:
        """For each fold, a way to fit its training rows."""
        descents = []
        for fold in range(len(self.folds)):
            rows, kept = self.folds.training(fold), np.zeros(len(weights))
            kept[rows] = weights[rows] if weights[rows].any() else self.problem.row_weights[rows]
            descents.append(Descent(self.block, log_weights(kept)))
        return descents

    def _emptying_lam(self, point: Floats, c: float, weights: Floats) -> float:
        """The least lam at which no penalised column would enter at `point`."""
        block = self.block
        pull = self.problem.replace(c=c, sample_weight=weights).loss.derivative(block.y - block.X @ point)
        return self.problem.norm.dual((pull @ block.X)[: self.problem.shape[1]]) or 1.0

    def _shrinkage(self, candidate: Candidate, points: Floats) -> float:
        """The penalty over the residual variance, which is small once lam no longer matters."""
        return candidate.lam * float(np.mean(np.abs(points) @ self.block.weights)) / candidate.scale**2
