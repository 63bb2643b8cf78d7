"""The MD-Lasso's loss and its derivatives in ball arithmetic, on a few columns.

Column number p, one past X's last, is the intercept's. Rows of weight zero are left out.
Squares are written as products, because FLINT's power of a ball that holds zero is NaN.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb, arb_mat, fmpq

from lassoref.certificates.arithmetic import Numbers, balls, ends, exact, objects
from lassoref.certificates.errors import TooCoarse
from lassoref.certificates.linear import ball_times, to_matrix
from lassoref.problems import MDLasso
from lassoref.problems.columns import dense, take_columns
from lassoref.problems.inputs import Floats, Indices

NEGLIGIBLE = arb((1, -6000))  # far below any product of floats


def design(problem: MDLasso, columns: Indices) -> Floats:
    real = columns < problem.shape[1]
    Z = np.ones((len(problem.loss.rows), len(columns)))
    Z[:, real] = dense(take_columns(problem.X, columns[real]))[problem.loss.rows]
    return Z


def penalties(problem: MDLasso, columns: Indices) -> Numbers:
    """lam·wⱼ, exactly."""
    weights, lam = np.append(problem.norm.weights, 0.0), exact(problem.lam)
    return objects(lam * exact(weight) for weight in weights[columns])


def length(vector: Numbers) -> arb:
    """An upper bound on ‖vector‖₂."""
    sizes = [value.abs_upper() for value in vector]
    return sum((size * size for size in sizes), arb(0)).upper().sqrt().upper()


def rational_ends(ball: arb) -> tuple[fmpq, fmpq]:
    """As `ends`, widened where need be, since exp(−10²⁰) is too long to write as a fraction."""
    if not abs(ball) * NEGLIGIBLE < 1:
        raise TooCoarse("a value is too large")
    if abs(ball.mid()) < NEGLIGIBLE and not ball.is_zero():
        ball = arb(0, ball.rad() + NEGLIGIBLE)
    return ends(ball + arb(0, NEGLIGIBLE) if 0 < ball.rad() < NEGLIGIBLE else ball)


class BallLoss:
    """z ↦ −c·log Σ sᵢ exp(−rᵢ²/2c) with r = y − Zz, where Z holds `columns`."""

    def __init__(self, problem: MDLasso, columns: Indices) -> None:
        self.floats = design(problem, columns)
        self.Z = to_matrix(self.floats, arb_mat)
        self.Zt = self.Z.transpose()
        self.y = balls(problem.y[problem.loss.rows])
        self.s = balls(problem.row_weights[problem.loss.rows])
        self.c = arb(problem.c)
        self.penalties = penalties(problem, columns)

    def at(self, z: Numbers) -> "Evaluation":
        return self.of(self.y - ball_times(self.Z, z), sum(abs(z) * self.penalties, arb(0)))

    def of(self, r: Numbers, penalty: arb) -> "Evaluation":
        exponents = r * r / (-2 * self.c)
        total = self.s.sum()
        if all(exponent > -1 for exponent in exponents):  # so that a huge c cancels nothing
            losses = self.s * objects(exponent.expm1() for exponent in exponents)
            masses, log_mean = self.s + losses, (losses.sum() / total).log1p()
        else:
            masses = self.s * objects(exponent.exp() for exponent in exponents)
            log_mean = (masses.sum() / total).log()
        return Evaluation(self, r, masses / masses.sum(), penalty - self.c * log_mean)

    def floor(self) -> arb:
        """−c·log Σsᵢ"""
        return -self.c * self.s.sum().log()


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Balls that hold each quantity at every point of the box at which the loss was evaluated."""

    loss: BallLoss
    r: Numbers
    pi: Numbers
    above_floor: arb  # the objective, penalty included, plus c·log Σsᵢ

    @cached_property
    def pull(self) -> Numbers:
        """π∘r. A column's product with it is minus the loss's slope along that column."""
        return self.pi * self.r

    @cached_property
    def gradient(self) -> Numbers:
        return -ball_times(self.loss.Zt, self.pull)

    @cached_property
    def bends(self) -> Numbers:
        """π − πr²/c, each row's weight in the Hessian."""
        return self.pi - self.pull * self.r / self.loss.c
