"""Continuous piecewise quadratic functions: the squared length of a piecewise linear residual."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lassoref.problems.inputs import Floats, Indices


@dataclass(frozen=True, eq=False)
class PiecewiseQuadratic:
    """At a fraction θ of piece k it is (1 − θ)·values[k] + θ·values[k + 1] − θ(1 − θ)·bends[k].

    It is constant outside its knots. No term has the knots' units, so any units serve.
    """

    knots: Floats  # increasing
    values: Floats
    bends: Floats  # at least 0; one for each knot, the last being 0

    @classmethod
    def squared_length(cls, knots: Floats, vectors: Floats) -> "PiecewiseQuadratic":
        """‖v(x)‖², where v runs in straight lines through `vectors` (a row each) at rising `knots`."""
        distinct = np.diff(knots, prepend=-np.inf) > 0
        if not distinct.all():
            knots, vectors = knots[distinct], vectors[distinct]
        steps = vectors[1:] - vectors[:-1]
        bends = np.append(np.einsum("ij,ij->i", steps, steps), 0.0)
        return cls(knots, np.einsum("ij,ij->i", vectors, vectors), bends)

    def __call__(self, x: Floats) -> Floats:
        piece, width = self._locate(x)
        return self._within(piece, np.clip(x - self.knots[piece], 0, width) / width)

    def on(self, knots: Floats) -> "PiecewiseQuadratic":
        """The same function between other knots, which must include all of its own in their range."""
        piece, width = self._locate(knots)
        share = np.zeros(len(knots))
        share[:-1] = (knots[1:] - knots[:-1]) * (knots[:-1] >= self.knots[0]) / width[:-1]
        return PiecewiseQuadratic(knots, self(knots), self.bends[piece] * np.minimum(share, 1.0) ** 2)

    def up_to(self, end: float) -> "PiecewiseQuadratic":
        return self.on(np.append(self.knots[self.knots < end], end))

    def __add__(self, other: "PiecewiseQuadratic") -> "PiecewiseQuadratic":
        knots = np.union1d(self.knots, other.knots)
        first, second = self.on(knots), other.on(knots)
        return PiecewiseQuadratic(knots, first.values + second.values, first.bends + second.bends)

    def lowest(self) -> tuple[Floats, Floats]:
        """Where each piece is least, and its value there."""
        fall = -np.diff(self.values, append=self.values[-1])
        vertex = np.divide(
            np.clip(fall, -self.bends, self.bends),
            self.bends,
            out=np.where(fall > 0, 1.0, -1.0),
            where=self.bends > 0,
        )
        piece, fraction = np.arange(len(self.knots)), (1 + vertex) / 2
        return self._position(piece, fraction), self._within(piece, fraction)

    def first_minimiser(self, tie: float) -> float:
        """The least x at which the function is least, counting values within `tie` as equal."""
        places, values = self.lowest()
        level = values.min() + tie
        piece = int(np.argmax(values <= level))
        return float(self.knots[piece] if self.values[piece] <= level else places[piece])

    def first_at_most(self, level: float) -> float:
        """The least x at which the function is at most `level`, or else at its minimum."""
        places, values = self.lowest()
        level = max(level, values.min())
        piece = int(np.argmax(values <= level))
        excess = self.values[piece] - level
        if excess <= 0:
            return float(self.knots[piece])
        slope = self.values[piece] - self.values[piece + 1] + self.bends[piece]
        fraction = 2 * excess / (slope + np.sqrt(max(slope**2 - 4 * self.bends[piece] * excess, 0.0)))
        return float(min(self._position(np.array(piece), fraction), places[piece]))

    def _locate(self, x: Floats) -> tuple[Indices, Floats]:
        piece = np.maximum(np.searchsorted(self.knots, x, side="right") - 1, 0)
        width = self.knots[self._next(piece)] - self.knots[piece]
        return piece, np.where(width > 0, width, 1.0)

    def _next(self, piece: Indices) -> Indices:
        return np.minimum(piece + 1, len(self.knots) - 1)

    def _position(self, piece: Indices, fraction: Floats) -> Floats:
        start, end = self.knots[piece], self.knots[self._next(piece)]
        return np.clip((1 - fraction) * start + fraction * end, start, end)

    def _within(self, piece: Indices, fraction: Floats) -> Floats:
        chord = (1 - fraction) * self.values[piece] + fraction * self.values[self._next(piece)]
        return np.maximum(chord - fraction * (1 - fraction) * self.bends[piece], 0.0)


def total(functions: Sequence[PiecewiseQuadratic]) -> PiecewiseQuadratic:
    """The sum, by halves: leave-one-out then costs knots·log(folds), not knots·folds."""
    half = len(functions) // 2
    return total(functions[:half]) + total(functions[half:]) if half else functions[0]
