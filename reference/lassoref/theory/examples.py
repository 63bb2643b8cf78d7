"""The persistence study's distributions: Y = m(X) + ε, with m bounded and not linear, and known moments."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
import scipy.sparse

from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices
from lassoref.theory.design import parts
from lassoref.theory.risk import Population

NOISE = 0.5  # the standard deviation of ε, which is normal


class Example(ABC):
    groups: Indices | None = None

    def __init__(self, n: int, p: int) -> None:
        self.n, self.p = n, p

    @abstractmethod
    def _draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """X and m(X)."""

    @property
    @abstractmethod
    def population(self) -> Population: ...

    def sample(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        X, mean = self._draw(rng)
        return X, mean + NOISE * rng.normal(size=self.n)

    def largest_deviations(self, X: Floats, y: Floats) -> Floats:
        """For each row, the largest (ZⱼZₖ − E ZⱼZₖ)² with Z = (Y, X). Condition C3 bounds its mean."""
        root, response = self.population.root, self.population.response
        with_y = np.append(self.population.risk(np.zeros(self.p)), root.T @ response)
        largest = np.abs(y[:, None] * np.column_stack([y, X]) - with_y).max(axis=1)
        for part in parts(self.p, self.p, at_least=1):
            moments = dense(root[:, part].T @ root)
            largest = np.maximum(largest, [np.abs(np.outer(x[part], x) - moments).max() for x in X])
        return largest**2


def _orthonormal_features(best: Floats, mean_square: float) -> Population:
    """E XXᵀ = I, E XY = best and E m(X)² = mean_square."""
    identity = scipy.sparse.eye_array(len(best), format="csc")
    return Population(identity, best, float(mean_square - best @ best + NOISE**2))


class SubGaussian(Example):
    """Independent standard normal features, and m(X) = Σ aⱼ·sin Xⱼ over the first four."""

    amplitudes = np.array([1.0, -0.75, 0.5, 0.25])

    def _draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        X = rng.normal(size=(self.n, max(self.p, 4)))
        return X[:, : self.p], np.sin(X[:, :4]) @ self.amplitudes

    @cached_property
    def population(self) -> Population:
        best = np.pad(self.amplitudes, (0, self.p))[: self.p] * np.exp(-0.5)  # E X·sin X = e^(−1/2)
        return _orthonormal_features(best, self.amplitudes @ self.amplitudes * (1 - np.exp(-2)) / 2)


class GroupedSubGaussian(SubGaussian):
    """The same, in groups of four features, of which the first holds the signal."""

    def __init__(self, n: int, p: int) -> None:
        super().__init__(n, p)
        self.groups = np.arange(p) // 4


class OrthogonalBasis(Example):
    """The features √2·cos(πjx) for j = 1…p, and m = 2 − 4x. A new x is uniform on [0, 1].

    The data have one x near the middle of each of n equal cells, which keeps X well conditioned.
    """

    def _draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        x = (rng.permutation(self.n) + rng.uniform(0.25, 0.75, self.n)) / self.n
        return np.sqrt(2) * np.cos(np.pi * np.outer(x, np.arange(1, self.p + 1))), 2 - 4 * x

    @cached_property
    def population(self) -> Population:
        j = np.arange(1, self.p + 1)
        return _orthonormal_features(j % 2 * 8 * np.sqrt(2) / (np.pi * j) ** 2, 4 / 3)


class Kernel(Example):
    """n evenly spaced x, the features φ((x − cⱼ)/h)/h at p evenly spaced centres, and m = 1.5·sin 2πx.

    φ(z) = exp(−|z|)/2 and h = 1/(2√n). A new x is uniform on a grid 8 times as fine as the data's.
    """

    def _at(self, count: int) -> tuple[Floats, Floats]:
        x, centres = ((np.arange(size) + 0.5) / size for size in (count, self.p))
        h = 0.5 * self.n**-0.5
        return np.exp(-np.abs(x[:, None] - centres) / h) / (2 * h), 1.5 * np.sin(2 * np.pi * x)

    def _draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        X, mean = self._at(self.n)
        order = rng.permutation(self.n)  # so that a fold is not an interval of x
        return X[order], mean[order]

    @cached_property
    def population(self) -> Population:
        grid = Population.from_sample(*self._at(8 * self.n))
        return Population(grid.root, grid.response, NOISE**2)


EXAMPLES: dict[str, type[Example]] = {
    "sub-gaussian": SubGaussian,
    "kernel": Kernel,
    "orthogonal": OrthogonalBasis,
    "group": GroupedSubGaussian,
}
