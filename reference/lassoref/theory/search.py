"""An adaptive search for the least ‖r(x)‖², where r is the vector of all validation residuals.

Between the points tried, r is taken to stray from its chord by at most four times what its second
differences suggest. A gap is halved for as long as it could then hide a risk lower than the best by more
than the tolerance. This looks at every dip of the curve, but it is an estimate and not a proof.
"""

from collections.abc import Callable

import numpy as np

from lassoref.problems.inputs import Floats
from lassoref.theory.quadratic import PiecewiseQuadratic

_MAX_POINTS = 1500
_CLOSE = 1e-2  # of two neighbouring gaps, relative to their place
_NARROWEST = 1e-10  # of a gap, relative to its place; below it lies the solver's own error


class Search:
    """The points tried so far. A smaller x is a simpler fit, and wins a tie."""

    def __init__(
        self, residuals: Callable[[Floats], Floats], grid: Floats, tol: float, accuracy: float
    ) -> None:
        """`residuals` gives a row for each x, good to 1e-15 plus the share `accuracy` of the first."""
        self.residuals, self.tol = residuals, tol
        self.points = np.unique(grid)
        self.vectors = residuals(self.points)
        self.noise = accuracy * float(np.linalg.norm(self.vectors[0])) + 1e-15
        self.converged = True

    @property
    def chords(self) -> PiecewiseQuadratic:
        return PiecewiseQuadratic.squared_length(self.points, self.vectors)

    def minimise(self) -> float:
        while (middles := self._unsettled()).size:
            if len(self.points) + len(middles) > _MAX_POINTS:
                self.converged = False
                break
            self._add(middles)
        for _ in range(2):
            self._add(np.array([self.chords.first_minimiser(self._tie())]))
        risks = self.chords.values
        return float(self.points[np.argmax(risks <= risks.min() + self._tie())])

    def first_at_most(self, level: float) -> float:
        """The least x whose risk is at most `level`, which a point tried must already reach."""
        for _ in range(30):
            risks = self.chords.values
            first = int(np.argmax(risks <= max(level, risks.min())))
            aim = np.array([self.chords.first_at_most(level * (1 - self.tol / 2))])
            if not first or risks[first] >= level * (1 - self.tol) or not self._add(aim):
                break
        risks = self.chords.values
        return float(self.points[np.argmax(risks <= max(level, risks.min()))])

    def _tie(self) -> float:
        return 1e-3 * self.tol * self.chords.values.min() + self.noise**2

    def _unsettled(self) -> Floats:
        """The middle of each gap that could hide a lower risk."""
        if len(self.points) < 3:
            return np.empty(0)
        x, r, chords = self.points, self.vectors, self.chords
        gaps = np.diff(x)
        before, after = gaps[:-1], gaps[1:]
        share = (before / (before + after))[:, None]
        on_chord = (1 - share) * r[:-2] + share * r[2:]
        off_chord = np.linalg.norm(r[1:-1] - on_chord, axis=1)
        # Close up only the change in length matters, and the rest would be mostly the solver's error.
        close = before + after < _CLOSE * np.abs(x[1:-1])
        off_chord[close] = np.abs(np.sqrt(chords.values[1:-1]) - np.linalg.norm(on_chord, axis=1))[close]
        stray = np.maximum(
            np.append(off_chord * (before / after), 0), np.append(0, off_chord * (after / before))
        )
        bound = np.maximum(np.sqrt(chords.lowest()[1][:-1]) - stray + self.noise, 0.0) ** 2
        middles = x[:-1] + gaps / 2
        wide = gaps > _NARROWEST * np.abs(middles)
        return middles[wide & (bound < chords.values.min() * (1 - self.tol))]

    def _add(self, points: Floats) -> bool:
        points = np.setdiff1d(points, self.points)
        if points.size:
            places = np.searchsorted(self.points, points)
            self.vectors = np.insert(self.vectors, places, self.residuals(points), axis=0)
            self.points = np.insert(self.points, places, points)
        return bool(points.size)
