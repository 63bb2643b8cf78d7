"""The families of problems that an audit runs, each named for what makes it awkward."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from lassoref.problems import Grouped, MDLasso, Problem, Ridge
from lassoref.problems.inputs import Floats
from lassoref.validation import designs
from lassoref.validation.draws import Draw

Level = Literal["standard", "hard"]
LEVELS = ("standard", "hard")
Range = tuple[int, int]


@dataclass(frozen=True)
class Family:
    name: str
    about: str
    columns: Range = (2, 6)
    rows: Range | None = None
    spare_rows: Range = (3, 8)  # rows less columns, where `rows` is None
    design: Callable[[Draw, int, int], Floats] = designs.generic
    response: Callable[[Draw, Floats], Floats] = designs.linear
    penalties: tuple[float, ...] = (0.1, 0.3, 0.03, 0.5, 0.01)  # as shares of the one that zeroes the fit
    x_scales: tuple[float, ...] = (1,)
    y_scales: tuple[float, ...] = (1,)
    c: float | None = None  # MD-Lasso's c, where it is not to follow the spread of y
    options: Mapping[str, Any] = field(default_factory=dict)  # those that the family fixes
    only: Callable[[type[Problem]], bool] = lambda kind: True
    shown_by: Callable[[Floats, Floats], Any] | None = None  # on X and y: finds it in other families too
    part_of: str = ""  # skipping that family skips this one
    level: Level = "standard"
    share: float = 1.0  # of the usual number of cases


def _grouped(kind: type[Problem]) -> bool:
    return issubclass(kind, Grouped)


def _robust(kind: type[Problem]) -> bool:
    return kind is MDLasso


def _has_threshold(kind: type[Problem]) -> bool:
    return kind is not Ridge


def _has_copies(X: Floats, y: Floats) -> bool:
    unit = X / np.where(X.any(axis=0), np.linalg.norm(X, axis=0), 1)
    return bool((np.abs(np.triu(unit.T @ unit, 1)) > 1 - 1e-12).any())


_DOWN, _UP = (1e-4, 1e-6, 1e-8), (1e4, 1e6, 1e8)
_MODERATE = (0.1, 0.3, 0.03)
_Hard = partial(Family, level="hard")

FAMILIES = (
    Family("generic", "a few columns of unequal mean and spread, and more rows"),
    Family("one-column", "a single column", columns=(1, 1), shown_by=lambda X, y: X.shape[1] == 1),
    Family("one-row", "a single row", columns=(1, 4), rows=(1, 1), shown_by=lambda X, y: len(X) == 1),
    Family(
        "square",
        "as many rows as columns",
        spare_rows=(0, 0),
        penalties=_MODERATE,
        shown_by=lambda X, y: X.shape[0] == X.shape[1],
    ),
    Family(
        "wide",
        "more columns than rows",
        columns=(7, 16),
        rows=(2, 6),
        penalties=_MODERATE,
        shown_by=lambda X, y: X.shape[0] < X.shape[1],
    ),
    Family(
        "correlated",
        "columns that share two factors",
        columns=(4, 10),
        design=designs.correlated,
        penalties=(0.03, 0.01, 0.1, 0.003),
    ),
    Family("orthogonal", "orthogonal columns", design=designs.orthogonal),
    Family(
        "zero-column",
        "a column of zeros",
        design=designs.with_zero_column,
        shown_by=lambda X, y: not X.any(axis=0).all(),
    ),
    Family(
        "constant-column",
        "a constant column",
        design=designs.with_constant_column,
        penalties=(0.01, 0.03),
        shown_by=lambda X, y: ((np.ptp(X, axis=0) == 0) & X.any(axis=0)).any(),
    ),
    Family(
        "copied-columns", "one column a multiple of another", design=designs.with_copy, shown_by=_has_copies
    ),
    Family("near-copies", "one column within a few per cent of another", design=designs.with_near_copy),
    Family("copied-rows", "each row of X twice", design=designs.copied_rows, spare_rows=(6, 10)),
    Family(
        "ties",
        "small integers, with two columns that tie exactly",
        columns=(2, 4),
        rows=(4, 8),
        design=designs.mirrored,
        response=designs.mirrored_whole,
        penalties=_MODERATE,
    ),
    Family(
        "small-integers",
        "X and y of small integers",
        columns=(2, 4),
        rows=(2, 5),
        design=designs.small_integers,
        response=designs.whole,
        penalties=_MODERATE,
    ),
    Family(
        "binary-wide",
        "a 0/1 design with more columns than rows",
        columns=(7, 14),
        rows=(3, 6),
        design=designs.binary,
        response=designs.whole,
        penalties=_MODERATE,
    ),
    Family("dummies", "0/1 columns that add up to one", design=designs.dummies),
    Family(
        "mostly-zero", "few nonzero entries, and an empty row", spare_rows=(6, 14), design=designs.mostly_zero
    ),
    Family("column-scales", "columns in different units", design=designs.unequal_scales),
    Family("column-means", "columns far from centred", design=designs.offset, penalties=(0.01, 0.1, 0.003)),
    Family("zero-response", "y = 0", response=designs.zero, shown_by=lambda X, y: not y.any()),
    Family(
        "constant-response",
        "a constant y",
        response=designs.constant,
        shown_by=lambda X, y: y.any() and np.ptp(y) == 0,
    ),
    Family("response-mean", "y far from centred", response=designs.shifted),
    Family(
        "negative-signal",
        "every true coefficient negative",
        design=designs.independent,
        response=designs.opposed,
    ),
    Family(
        "hidden-column",
        "a column that matters but is uncorrelated with y",
        design=designs.correlated,
        response=designs.hidden,
        penalties=(0.03, 0.01),
    ),
    Family("noiseless", "y exactly in the span of X", response=designs.noiseless),
    Family("zero-penalty", "lam = 0, or a slack ball", spare_rows=(0, 7), penalties=(0,)),
    Family(
        "zero-penalty-singular",
        "no penalty, and dependent columns",
        columns=(3, 6),
        spare_rows=(-2, 4),
        design=designs.singular,
        penalties=(0,),
        part_of="zero-penalty",
    ),
    Family(
        "small-penalty",
        "a thousandth of lam_max or less, or a ball that barely binds",
        penalties=(1e-3, 1e-4),
    ),
    Family(
        "large-penalty",
        "just below lam_max, or a small ball",
        penalties=(0.9, 0.95, 0.99, 0.8),
        only=_has_threshold,
    ),
    Family(
        "critical-penalty",
        "lam = lam_max, or a ball through the least-squares fit",
        penalties=(1,),
        only=_has_threshold,
    ),
    Family("excess-penalty", "lam above lam_max, or a radius of 0", penalties=(2, 1.1, 1000)),
    Family("small-x", "X scaled far down", x_scales=_DOWN),
    Family("large-x", "X scaled far up", x_scales=_UP),
    Family("small-y", "y scaled far down", y_scales=_DOWN),
    Family("large-y", "y scaled far up", y_scales=_UP),
    Family("fortran-order", "X stored by columns", options={"order": "F"}, share=0.5),
    Family("zero-weights", "some penalty weights zero", options={"weights": "zeros"}),
    Family("all-weights-zero", "nothing penalised", options={"weights": "all zero"}, share=0.5),
    Family("zero-sample-weights", "some rows of no weight", options={"sample_weight": "zeros"}),
    Family(
        "unequal-groups",
        "groups of different sizes",
        columns=(5, 10),
        options={"groups": "unequal"},
        only=_grouped,
    ),
    Family(
        "shuffled-groups",
        "groups interleaved, and listed out of order",
        columns=(5, 10),
        options={"groups": "shuffled"},
        only=_grouped,
    ),
    Family("one-group", "every column in one group", options={"groups": "one"}, only=_grouped, share=0.5),
    Family(
        "singleton-groups",
        "a group for each column",
        options={"groups": "singletons"},
        only=_grouped,
        share=0.5,
    ),
    Family(
        "outliers",
        "gross outliers in y",
        rows=(14, 24),
        columns=(1, 4),
        response=designs.with_outliers,
        c=20,
        only=_robust,
    ),
    Family(
        "large-residuals",
        "every exp(−r²/2c) underflows at β = 0",
        columns=(1, 3),
        response=designs.far_from_zero,
        c=2,
        penalties=(2, 0.5, 0.9),
        only=_robust,
    ),
    Family("mixed", "two of the other families at once", share=3),
    Family(
        "medium",
        "dozens of rows and columns",
        columns=(12, 40),
        rows=(25, 60),
        penalties=_MODERATE,
        share=0.5,
    ),
    Family("many-rows", "hundreds of rows, or over a thousand", rows=(200, 1400), share=0.5),
    Family(
        "many-columns",
        "over 100 columns, with dozens of nonzeros",
        columns=(105, 220),
        rows=(70, 110),
        design=designs.independent,
        penalties=(0.1, 0.05),
        share=0.4,
    ),
    _Hard(
        "ill-conditioned",
        "powers of one variable",
        columns=(4, 8),
        design=designs.powers,
        penalties=(1e-3, 1e-6, 1e-9),
    ),
    _Hard(
        "almost-copies",
        "columns that agree to 4 to 8 digits",
        penalties=(0.1, 1e-3, 1e-6),
        design=partial(designs.with_near_copy, gaps=(1e-4, 1e-6, 1e-8)),
    ),
    _Hard(
        "huge-column-means",
        "column means of 1e4 to 1e7",
        design=partial(designs.offset, means=(1e4, -1e5, 1e7)),
    ),
    _Hard(
        "huge-response-mean",
        "a mean of y of 1e6 to 1e9",
        response=partial(designs.shifted, means=(1e6, -1e9)),
    ),
    _Hard(
        "vanishing-penalty",
        "a wide design with lam near 0",
        columns=(7, 16),
        rows=(2, 6),
        penalties=(1e-5, 1e-8, 1e-12),
    ),
    _Hard(
        "extreme-column-scales",
        "columns 12 orders of magnitude apart",
        penalties=(0.1, 1e-7, 1e-13),
        design=partial(designs.unequal_scales, scales=(1, 1e6, 1e-6)),
    ),
    _Hard(
        "extreme-scales", "X and y scaled by up to 1e±30", x_scales=(1e-30, 1e30, 1), y_scales=(1e-30, 1e30)
    ),
    _Hard(
        "saddle",
        "symmetric clusters, between which β = 0 is stationary",
        columns=(1, 2),
        rows=(4, 4),
        design=designs.copied_rows,
        response=designs.two_clusters,
        c=2,
        penalties=(0, 0.1),
        only=_robust,
    ),
)


def families_for(
    kind: type[Problem], features: tuple[str, ...] = (), level: str = "standard"
) -> list[Family]:
    """The families that an audit of `kind` runs."""
    return [
        family
        for family in FAMILIES
        if family.only(kind)
        and family.level in ("standard", level)
        and family.options.keys() & {"weights", "sample_weight"} <= set(features)
    ]
