"""Linear systems, solved exactly or enclosed in balls."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from flint import arb, arb_mat, ctx, fmpq_mat, fmpz_mat, nmod_mat

from lassoref.certificates.arithmetic import TINY, Numbers, balls, objects, powers_of_two, precision
from lassoref.certificates.errors import NotProved, TooCoarse, Undecided
from lassoref.problems.inputs import Floats

MAX_EXACT = 600  # unknowns in an exact solve, whose cost grows faster than their cube
MAX_EXACT_BITS = 2**27  # entries × bits of the longest: minutes, in which FLINT does not heed Ctrl-C
_EXACT_IS_QUICKER = 14
_PRIME = 2**62 - 57
T = TypeVar("T")


def to_matrix(A: Numbers, kind: Any = fmpq_mat) -> Any:
    return kind(*A.shape, A.ravel().tolist())


def to_array(M: Any) -> Numbers:
    return objects(M.entries()).reshape(M.nrows(), M.ncols())


def dot(A: Numbers, x: Numbers) -> Numbers:
    """A @ x, in balls if x has any."""
    kind = arb_mat if any(isinstance(value, arb) for value in x.flat) else fmpq_mat
    product = to_array(to_matrix(A, kind) * to_matrix(x[:, None] if x.ndim == 1 else x, kind))
    return product[:, 0] if x.ndim == 1 else product


def ball_times(matrix: arb_mat, vector: Numbers) -> Numbers:
    return objects((matrix * arb_mat(len(vector), 1, vector.tolist())).entries())


def independent_columns(A: Numbers) -> list[int]:
    """The first columns that span all of A's."""
    echelon, _, rank = _affordable(A).rref()
    return [next(j for j in range(i, A.shape[1]) if echelon[i, j] != 0) for i in range(rank)]


def nonsingular(A: Numbers) -> bool:
    return plainly_nonsingular(A) or bool(_affordable(A).rank() == len(A))


def plainly_nonsingular(A: Numbers) -> bool:
    """Whether A is nonsingular modulo a prime, which is quick and implies that it is nonsingular."""
    return not len(A) or bool(nmod_mat(_whole_rows(A), _PRIME).rank() == len(A))


def _whole_rows(A: Numbers) -> fmpz_mat:
    """A with each row's denominators cleared, which keeps every dependence between its columns."""
    return fmpz_mat(*A.shape, [x for row in A for x in to_matrix(row[None]).numer_denom()[0].entries()])


def _affordable(A: Numbers) -> fmpz_mat:
    whole = _whole_rows(A)
    bits = max((entry.bit_length() for entry in whole.entries()), default=0)
    if A.size * bits > MAX_EXACT_BITS:
        raise Undecided(
            f"the proof needs exact elimination in {A.size:,} numbers of {bits:,} bits, "
            f"and the limit is {MAX_EXACT_BITS:,} bits in all"
        )
    return whole


def require_solvable(unknowns: int) -> None:
    if unknowns > MAX_EXACT:
        raise Undecided(
            f"the proof needs an exact solve in {unknowns} unknowns (the data have ties or nearly "
            f"dependent columns), and the limit is {MAX_EXACT}"
        )


class ExactSystem:
    """A symmetric rational matrix A. `solve(b)` is the least-norm x with Ax = b."""

    def __init__(self, A: Numbers) -> None:
        require_solvable(len(A))
        self.A = A
        self.basis = independent_columns(A)
        self.nonsingular = len(self.basis) == len(A)

    def solve(self, b: Numbers) -> Numbers:
        if self.nonsingular:
            return objects(to_matrix(self.A).solve(to_matrix(b[:, None])).entries())
        # The least-norm solution is the only one in the span of A's rows.
        rows = to_matrix(self.A[self.basis])
        mixture = (rows * rows.transpose()).solve(to_matrix(b[self.basis, None]))
        x = objects((rows.transpose() * mixture).entries())
        if (dot(self.A, x) != b).any():
            raise NotProved("the optimality conditions have no solution on this support")
        return x


class Enclosure(NamedTuple):
    """A matrix A within `radius` of `middle`, give or take an ulp, and balls that hold A·x."""

    middle: Floats
    radius: Floats
    times: Callable[[Numbers], Numbers]

    @classmethod
    def of(cls, A: Numbers) -> "Enclosure":
        matrix = to_matrix(A, arb_mat)
        entries = matrix.entries()
        middle = np.array([float(entry) for entry in entries]).reshape(A.shape)
        radius = np.array([float(entry.rad()) for entry in entries]).reshape(A.shape)
        return cls(middle, radius, partial(ball_times, matrix))


class BallSystem:
    """A symmetric matrix A, proved nonsingular. `solve(b)` is balls that hold A⁻¹b.

    With D a scaling and R a float inverse of DAD, ‖I − R·DAD‖∞ ≤ ½ gives ‖(DAD)⁻¹‖∞ ≤ 2‖R‖∞.
    So the residual of any x bounds its error, and refinement makes that residual tiny.
    """

    nonsingular = True

    def __init__(self, A: Numbers | Enclosure) -> None:
        middle, radius, self.times = A if isinstance(A, Enclosure) else Enclosure.of(A)
        size = len(middle)
        with np.errstate(all="ignore"):
            exponents = _equilibration(middle)
            shifts = np.add.outer(exponents, exponents)
            scaled = np.ldexp(middle, shifts)
            try:
                self.inverse = np.linalg.inv(scaled)
            except np.linalg.LinAlgError:
                raise TooCoarse("the system is singular in floats") from None
            # What separates `scaled` from DAD, and the rounding in its product with the inverse.
            doubt = (size + 4) * 2.0**-52 * np.abs(scaled) + np.ldexp(radius + TINY, shifts) + TINY
            magnitude, miss = np.abs(self.inverse), np.abs(np.eye(size) - self.inverse @ scaled)
            defect = miss.sum(axis=1) + magnitude @ doubt.sum(axis=1)
        # ¼ for ½ and 4 for 2 leave room for the rounding of these sums of positive terms.
        if not defect.max() <= 0.25:
            raise TooCoarse("the system is too ill-conditioned for floats")
        self.inverse_norm = arb(4 * float(magnitude.sum(axis=1).max()))
        self.scale = powers_of_two(exponents)

    def solve(self, b: Numbers) -> Numbers:
        b, x = balls(b), balls(np.zeros(len(b)))
        before = arb("inf")
        for _ in range(ctx.prec):
            residual = self.scale * (b - self.times(x))
            size = max(value.abs_upper() for value in residual)
            if size == 0 or not size < before / 2:
                break
            step = self.inverse @ (residual / size).astype(float)
            x, before = objects(value.mid() for value in x + self.scale * size * balls(step)), size
        else:
            raise TooCoarse("refinement did not settle")
        return x + self.scale * (self.inverse_norm * size * arb(0, 1))


System = ExactSystem | BallSystem


def cheapest_proof(proof: Callable[[type[System]], T], unknowns: int, precisions: Sequence[int]) -> T:
    """Run one proof in balls, and again in rationals if balls cannot decide it."""
    for bits in precisions if unknowns > _EXACT_IS_QUICKER else ():
        try:
            with precision(bits):
                return proof(BallSystem)
        except TooCoarse:
            continue
    return proof(ExactSystem)


def _equilibration(A: Floats) -> Any:
    """Exponents of a D that brings DAD's diagonal near one, or its row where the diagonal is zero."""
    diagonal = np.abs(np.diag(A))
    exponents = -(np.frexp(diagonal)[1] // 2)
    border = diagonal == 0
    exponents[border] = -np.frexp(np.ldexp(np.abs(A[border]), exponents).max(axis=1))[1]
    return exponents
