"""The audit's families as a Hypothesis strategy."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from lassoref.problems import Problem
from lassoref.validation.draws import Draw
from lassoref.validation.families import Family
from lassoref.validation.generation import generate
from lassoref.validation.plan import choices
from lassoref.validation.settings import Settings

_MOST_DRAWN = 64  # a larger array comes from a drawn seed, which keeps within Hypothesis's buffer


class _HypothesisDraw(Draw):
    def __init__(self, draw: Any) -> None:
        self._draw = draw
        self.steps = self.pick((1, 10, 100))

    def integer(self, low: int, high: int) -> int:
        return int(self._draw(st.integers(low, high)))

    def integers(self, shape: tuple[int, ...], low: int, high: int) -> NDArray[Any]:
        size = math.prod(shape)
        if size > _MOST_DRAWN:
            return Draw(self.integer(0, 2**16)).integers(shape, low, high)
        entries = self._draw(st.lists(st.integers(low, high), min_size=size, max_size=size))
        return np.array(entries, dtype=np.int64).reshape(shape)


def strategy(settings: Settings, families: list[Family]) -> "st.SearchStrategy[Problem]":
    @st.composite
    def problems(draw: Any) -> Problem:
        source = _HypothesisDraw(draw)
        family = families[draw(st.sampled_from(range(len(families))))]
        options = {name: source.pick(values) for name, values in choices(family, settings)}
        return generate(source, family, options, settings)

    return problems().filter(lambda problem: not settings.skips(problem)) if settings.skip else problems()
