"""Which problems an audit runs: every family, crossed with every pair of options."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from typing import Any

import numpy as np

from lassoref.problems import Grouped, Problem
from lassoref.validation.draws import Draw
from lassoref.validation.families import FAMILIES, Family
from lassoref.validation.generation import Options, generate
from lassoref.validation.settings import Settings

Choices = tuple[tuple[str, tuple[Any, ...]], ...]
_USUAL_CASES = 10  # in each family, and more where pairs of options need them


@dataclass(frozen=True, eq=False)
class Case:
    options: Options
    problem: Problem


def choices(family: Family, settings: Settings) -> Choices:
    """The values that each option takes in `family`, the plainest first."""
    has = settings.features
    offered: dict[str, tuple[Any, ...]] = {
        name: (False, True) for name in ("fit_intercept", "sparse") if name in has
    }
    offered |= {name: (None, "positive", "zeros") for name in ("weights", "sample_weight") if name in has}
    offered["dtype"] = (None, *(name for name in ("integer", "float32") if name in has))
    if family.columns[1] * (family.rows or (0, 0))[1] > 1000:
        # A tight tolerance is out of float32's reach, and a sound solver would run to its iteration limit.
        offered["dtype"] = tuple(name for name in offered["dtype"] if name != "float32")
    offered["order"] = ("C", "F")
    if issubclass(settings.kind, Grouped):
        offered["groups"] = ("equal", "unequal", "shuffled")
    skipped = [item for other in FAMILIES if other.name in settings.skip for item in other.options.items()]
    offered = {name: tuple(v for v in values if (name, v) not in skipped) for name, values in offered.items()}
    return tuple((offered | {name: (value,) for name, value in family.options.items()}).items())


def cases_of(family: Family, settings: Settings) -> Iterator[Case]:
    """The cases of one family, which depend on the seed but not on how the audit is shared out."""
    label = zlib.crc32(family.name.encode())
    count = _count(family, settings)
    rows = _covering(choices(family, settings), np.random.default_rng([settings.seed, label]))
    for number, (options, pairs_left) in enumerate(rows):
        if number >= count and not (pairs_left and settings.cases is None and family.share >= 1):
            return
        problem = generate(Draw(settings.seed, label, number), family, options, settings)
        if not settings.skips(problem):
            yield Case(options, problem)


def _count(family: Family, settings: Settings) -> int:
    if settings.cases is None:
        return round(family.share * (_USUAL_CASES + len(settings.features)))
    families = settings.families
    ends = np.cumsum([0] + [other.share for other in families])
    ends = np.round(ends / ends[-1] * max(settings.cases - len(families), 0))
    return 1 + int(np.diff(ends)[families.index(family)])


def _covering(offered: Choices, generator: np.random.Generator) -> Iterator[tuple[Options, bool]]:
    """Options without end, each meeting as many unmet pairs, then triples, of values as it can.

    Each comes with whether any pair was still unmet before it.
    """
    rows, meets, is_pair = _table(offered)
    met, row = np.zeros(len(is_pair)), 0
    while True:
        yield dict(zip(dict(offered), rows[row], strict=True)), bool((met[is_pair] == 0).any())
        met += meets[row]
        worth = np.where(is_pair & (met == 0), 100.0, 1.0) / (1 + met) ** 2
        # Scores are whole numbers, so that no rounding in the product decides a tie.
        score = meets @ np.round(1000 * worth)
        row = int(generator.choice(np.flatnonzero(score == score.max())))


@lru_cache(maxsize=32)
def _table(offered: Choices) -> tuple[list[tuple[Any, ...]], Any, Any]:
    rows = list(product(*dict(offered).values()))
    parts: dict[Any, list[int]] = {}
    for number, row in enumerate(rows):
        for size in (2, 3):
            for part in combinations(enumerate(row), size):
                parts.setdefault(part, []).append(number)
    meets = np.zeros((len(rows), len(parts)))
    for column, numbers in enumerate(parts.values()):
        meets[numbers, column] = 1
    return rows, meets, np.array([len(part) == 2 for part in parts])
