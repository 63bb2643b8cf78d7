"""A problem cut down to a working set of columns, in Gram form, and rescaled by powers of two.

The search runs on this form in floats and, where floats fall short, in FLINT's arbitrary precision. Nothing
here is trusted: the search only has to find a witness.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb, arb_mat
from scipy.linalg import lapack

from lassoref.certificates.arithmetic import Numbers, balls, objects, powers_of_two
from lassoref.certificates.linear import dot, to_array, to_matrix
from lassoref.certificates.moments import ExactData
from lassoref.problems import Ball
from lassoref.problems.columns import dense, row_blocks, take_columns
from lassoref.problems.inputs import Floats, Indices, is_sparse


class Breakdown(ArithmeticError):
    """The arithmetic in use is too coarse for this problem."""


@dataclass(frozen=True)
class Reduced:
    """minimise x·gram·x − 2·target·x, plus 2·strength·norm(x) or subject to norm(x) ≤ strength.

    The columns, y and the weights are scaled to at most about one, and β = x·2^exponents.
    """

    columns: Indices
    exponents: Indices
    gram: Numbers
    target: Numbers
    blocks: Indices  # of each column, numbered from zero
    weights: Numbers  # of each block
    is_ball: bool
    strength: Any
    floor: Any  # the vanishing penalty that stands in for none, and so selects the least norm
    ridge: Numbers  # far smaller still: it makes the problem strictly convex, and selects the least ‖β‖₂
    noise: Any  # far smaller again: what counts as zero

    @property
    def in_floats(self) -> bool:
        return self.gram.dtype != object

    def zeros(self, *shape: int) -> Numbers:
        return np.zeros(shape) if self.in_floats else np.full(shape, arb(0))

    def scaled(self, coef: Numbers) -> Numbers:
        """From β on all columns to x."""
        if self.in_floats:
            return np.nan_to_num(np.ldexp(coef[self.columns], -self.exponents), posinf=0.0, neginf=0.0)
        return balls(coef[self.columns]) * powers_of_two(-self.exponents)

    def unscaled(self, x: Numbers, width: int) -> Numbers:
        """From x to β on all columns."""
        coef = self.zeros(width)
        coef[self.columns] = (
            np.ldexp(x, self.exponents) if self.in_floats else x * powers_of_two(self.exponents)
        )
        return coef


def solve_definite(A: Numbers, B: Numbers) -> Numbers:
    """A⁻¹B for positive definite A, with no error bound."""
    if not B.size:
        return B
    if A.dtype != object:
        _, solution, failed = lapack.dposv(A, B, lower=True)
        if failed or not np.isfinite(solution).all():
            raise Breakdown
        return solution
    try:
        return to_array(to_matrix(A, arb_mat).solve(to_matrix(B, arb_mat), algorithm="approx"))
    except ZeroDivisionError:
        raise Breakdown from None


def times(A: Numbers, x: Numbers) -> Numbers:
    """A @ x, with no error bound."""
    return A @ x if A.dtype != object else middles(dot(A, x))


def middles(values: Numbers) -> Numbers:
    """Balls without their radii, which would otherwise swell as the search goes on."""
    if values.dtype != object:
        return values
    return objects(arb(value).mid() for value in values.flat).reshape(values.shape)


class FloatView:
    """The data in floats, centred and weighted on the fly."""

    def __init__(self, data: ExactData) -> None:
        self.problem = problem = data.problem
        self.s_exponent = 2 * (int(np.frexp(problem.row_weights.max())[1]) // 2)
        self.s = np.ldexp(problem.row_weights, -self.s_exponent)
        self.y_exponent = int(np.frexp(np.abs(problem.y).max())[1])
        self.y = np.ldexp(problem.y, -self.y_exponent)
        self.x_exponents = np.frexp(data.peaks)[1]
        self.means = problem.X.T @ (self.s / self.s.sum()) * problem.fit_intercept

    def pulls(self, coef: Floats) -> Floats:
        """Xᵀ·diag(s)·r at `coef`, up to a positive factor."""
        support = np.flatnonzero(coef)
        residual = self.y - take_columns(self.problem.X, support) @ np.ldexp(coef[support], -self.y_exponent)
        if self.problem.fit_intercept:
            residual -= self.s @ residual / self.s.sum()
        residual *= self.s
        return np.nan_to_num(self.problem.X.T @ residual - self.means * residual.sum())

    def half_penalty(self) -> float:
        """lam/2 in the units of `pulls`."""
        return float(np.ldexp(self.problem.strength, -self.y_exponent - self.s_exponent - 1))

    def reduce(self, columns: Indices) -> Reduced:
        products = self._centred_products(columns)
        # A column that centring cancels to rounding noise is left small, rather than blown up.
        sizes = np.frexp(np.sqrt(np.maximum(products.diagonal(), 2.0**-100)))[1]
        outer = np.append(self.x_exponents[columns], self.y_exponent)
        blocks, exponents = _share_within_blocks(self.problem.norm.block_of[columns], sizes + outer)
        shifts = outer - exponents
        products = np.ldexp(products, np.add.outer(shifts, shifts))
        units = _Units(self.problem, columns, blocks, exponents + self.s_exponent // 2)
        weights = np.ldexp(units.weights, units.weight_exponents)
        strength = min(float(np.ldexp(self.problem.strength, units.strength_exponent)), 1e100)
        return Reduced(
            *(
                columns,
                units.exponents,
                products[:-1, :-1],
                products[:-1, -1],
                blocks,
                weights,
                units.is_ball,
            ),
            *(strength, 2.0**-24, np.full(len(columns), 2.0**-38), 2.0**-47),
        )

    def _centred_products(self, columns: Indices) -> Floats:
        Z = take_columns(self.problem.X, columns, self.problem.y)
        exponents = np.append(self.x_exponents[columns], self.y_exponent)
        if is_sparse(Z):  # its means are small beside its entries, so centring afterwards loses little
            Z.data = np.ldexp(Z.data, -exponents[Z.indices])
            sums = Z.T @ self.s * self.problem.fit_intercept
            return dense(Z.T @ Z.multiply(self.s[:, None])) - np.outer(sums, sums) / self.s.sum()
        Z *= np.ldexp(1.0, np.minimum(-exponents, 1000))
        if self.problem.fit_intercept:
            Z -= self.s @ Z / self.s.sum()
        if self.problem.sample_weight is not None:
            for block in row_blocks(Z):
                Z[block] *= np.sqrt(self.s[block, None])
            return Z.T @ Z
        return Z.T @ Z * self.s[0]


class PreciseView:
    """The exact Gram matrix of a working set, to be rounded to as many bits as a `depth` calls for."""

    def __init__(self, data: ExactData, columns: Indices, depth: int) -> None:
        problem, self.moments = data.problem, data.moments(columns)
        squares = [*self.moments.gram.diagonal(), self.moments.yy]
        sizes = np.array([(q.p.bit_length() - q.q.bit_length()) // 2 + 1 for q in squares])
        present = np.array([q != 0 for q in squares])
        sizes[~present] = sizes[:-1][present[:-1]].min() if present[:-1].any() else 0
        self.blocks, self.sizes = _share_within_blocks(problem.norm.block_of[columns], sizes)
        self.columns, self.strength = columns, problem.strength
        self.units = units = _Units(problem, columns, self.blocks, self.sizes)

        # How many bits below one each vanishing quantity lies.
        lightest = -int(
            (units.weight_exponents + np.frexp(units.weights)[1])[units.weights > 0].min(initial=0)
        )
        weakness = max(0, -units.strength_exponent - int(np.frexp(self.strength)[1])) if self.strength else 0
        self.floor = depth + weakness
        self.ridge = (
            self.floor + lightest + depth + 2 * (self.sizes[:-1] - self.sizes[:-1].min(initial=2**20))
        )
        least_ridge = int(self.ridge.max(initial=self.floor))
        self.noise = least_ridge + weakness + depth
        self.bits = self.noise + least_ridge + depth

    def reduce(self) -> Reduced:
        """To be called, and used, under `precision(self.bits)`."""
        scale, units = powers_of_two(-self.sizes), self.units
        gram = middles(balls(self.moments.gram) * np.outer(scale[:-1], scale[:-1]))
        target = middles(balls(self.moments.target) * scale[:-1] * scale[-1])
        weights = balls(units.weights) * powers_of_two(units.weight_exponents)
        two = arb(2)
        return Reduced(
            *(self.columns, units.exponents, gram, target, self.blocks, weights, units.is_ball),
            *(
                self.strength * two**units.strength_exponent,
                two**-self.floor,
                powers_of_two(-self.ridge),
                two**-self.noise,
            ),
        )


class _Units:
    """What dividing each column, and last y, by 2^sizes does to β, the weights and the strength."""

    def __init__(self, problem: Any, columns: Indices, blocks: Indices, sizes: Indices) -> None:
        self.is_ball = isinstance(problem, Ball)
        self.exponents = sizes[-1] - sizes[:-1]
        first = np.unique(blocks, return_index=True)[1]
        self.weights = problem.norm.column_weights[columns[first]]
        magnitudes = (np.frexp(self.weights)[1] + self.exponents[first])[self.weights > 0]
        top = int(magnitudes.max()) if magnitudes.size else 0
        self.weight_exponents = self.exponents[first] - top
        self.strength_exponent = -top if self.is_ball else top - 2 * int(sizes[-1]) - 1


def _share_within_blocks(block_of: Indices, sizes: Indices) -> tuple[Indices, Indices]:
    """Number the blocks from zero, and give each block one size, as its norm requires. y comes last."""
    blocks = np.unique(block_of, return_inverse=True)[1]
    largest = np.full(len(blocks), -(2**20))
    np.maximum.at(largest, blocks, sizes[:-1])
    return blocks, np.append(largest[blocks], sizes[-1])
