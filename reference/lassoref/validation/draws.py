"""The source of every choice that builds a problem: a seed in audits, Hypothesis in `problems`."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lassoref.problems.inputs import Floats, Indices

T = TypeVar("T")


class Draw:
    """Seeded choices. Under Hypothesis each shrinks to its first option, its low end or zero."""

    steps = 100  # `numbers` are multiples of 1/steps

    def __init__(self, *seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def integer(self, low: int, high: int) -> int:
        return int(self._generator.integers(low, high + 1))

    def integers(self, shape: tuple[int, ...], low: int, high: int) -> NDArray[Any]:
        return self._generator.integers(low, high + 1, shape)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def picks(self, options: Sequence[float], size: int) -> Floats:
        return np.array(options, dtype=float)[self.integers((size,), 0, len(options) - 1)]

    def numbers(self, *shape: int) -> Floats:
        """Short decimals from −3 to 3."""
        return self.integers(shape, -3 * self.steps, 3 * self.steps) / self.steps

    def order(self, size: int) -> Indices:
        return np.argsort(self.integers((size,), 0, 10 * size), kind="stable")
