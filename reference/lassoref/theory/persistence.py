"""The excess risk of the cross-validated lasso as n grows with p = n^α, beside the theorems' terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from lassoref import fast
from lassoref.display import ShownAsText
from lassoref.files import PathLike
from lassoref.problems import GroupBall, LassoBall, Problem, inputs
from lassoref.theory.cross_validation import cross_validate
from lassoref.theory.examples import EXAMPLES, Example
from lassoref.theory.null_space import geometry
from lassoref.theory.runner import Progress, Row, run_study, whole_number

MAX_COLUMNS = 20_000
MAX_ENTRIES = 10**7
MAX_TRIALS = 10**6
_C3_ROWS = 8
_GROUP_TOL = 1e-3  # of the cross-validated risk, whose own standard error is about a hundred times that
_DESIGN = ["example", "alpha", "folds"]
LEGEND = """\
excess    R(fit at the cross-validated radius) − R(oracle at t_n), with t_n = (n/log n)^(1/5)
exceeds   the share of repeats in which that is above {delta:g}
rate      the theorems' a_n·t_n²·√(log n/c_n), which bounds that share only up to a constant
fixed     R(fit at t_n) − R(oracle at t_n)
c1        E t_max⁴/t_n⁴, which condition C1 asks to fall to 0
c3        E max (ZⱼZₖ − E ZⱼZₖ)², which condition C3 asks to stay bounded"""


@dataclass(frozen=True, eq=False, repr=False)
class PersistenceStudy(ShownAsText):
    table: pd.DataFrame  # a row for each repeat and kind of cross-validation
    settings: dict[str, Any]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Means over the repeats, each with its standard error in a column ending in `_se`."""
        table = self.table.assign(exceeds=(self.table["excess"] > self.settings["delta"]).astype(float))
        columns = {name: (name, "first") for name in ("p", "c_n", "t_n", "rate")}
        for name in "t_hat", "t_max", "excess", "exceeds", "fixed", "c1", "c3":
            columns |= {name: (name, "mean"), f"{name}_se": (name, "sem")}
        return table.groupby([*_DESIGN, "n"]).agg(**columns).reset_index()

    @cached_property
    def trends(self) -> pd.DataFrame:
        """The power of n that fits each mean best, with its standard error. Under C1, c1's is negative."""
        rows = []
        for design, means in self.summary.groupby(_DESIGN):
            row = dict(zip(_DESIGN, design, strict=True))
            row["rate"] = _power(means["n"], means["rate"], 0.0)[0]
            for name in "excess", "fixed", "c1", "c3":
                row[name], row[f"{name}_se"] = _power(means["n"], means[name], means[f"{name}_se"])
            rows.append(row)
        return pd.DataFrame(rows)

    @property
    def legend(self) -> str:
        return LEGEND.format(delta=self.settings["delta"])

    def __str__(self) -> str:
        means, powers = (readable(table).to_string(index=False) for table in (self.summary, self.trends))
        return f"{self.legend}\n\nMeans ± standard errors:\n{means}\n\nFitted powers of n:\n{powers}"

    def __repr__(self) -> str:
        return f"PersistenceStudy(rows={len(self.table)}, settings={self.settings})"


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """The table as text, with each standard error beside its mean."""

    def cell(row: Row, name: str) -> str:
        value, error = row[name], row.get(f"{name}_se", math.nan)
        if not isinstance(value, float):
            return str(value)
        return "" if math.isnan(value) else f"{value:.3g}" + f" ± {error:.2g}" * (not math.isnan(error))

    names = [name for name in table if not name.endswith("_se")]
    return pd.DataFrame([{name: cell(row, name) for name in names} for row in table.to_dict("records")])


def persistence_study(
    *,
    examples: Sequence[str] = tuple(EXAMPLES),
    sizes: Sequence[int] = (25, 50, 100, 200),
    alphas: Sequence[float] = (0.5, 1.25),
    folds: int = 5,
    loo_up_to: int = 50,
    repeats: int = 10,
    delta: float = 0.05,
    seed: int = 0,
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: Progress | None = None,
) -> PersistenceStudy:
    """Simulate each example at each n in `sizes`, with p = n^α features, `repeats` times.

    Each sample is cross-validated with `folds` folds and, for the ℓ1 ball at n ≤ `loo_up_to`, by leaving one
    out. The file `checkpoint` keeps finished trials, and serves again for more sizes, examples or repeats.
    """
    shared = {
        "k": whole_number("folds", folds, least=2),
        "loo_up_to": whole_number("loo_up_to", loo_up_to, least=0),
    }
    repeats, delta = whole_number("repeats", repeats, least=1), inputs.scalar("delta", delta, positive=True)
    examples = _distinct("examples", [examples] if isinstance(examples, str) else examples)
    sizes = _distinct("sizes", [whole_number("each size", n, least=max(folds, 3)) for n in sizes])
    alphas = _distinct("alphas", [inputs.scalar("alpha", alpha, positive=True) for alpha in alphas])
    if unknown := [name for name in examples if name not in EXAMPLES]:
        raise ValueError(f"examples must be among {', '.join(EXAMPLES)}, got {unknown[0]!r}")
    n, alpha = max(sizes), max(alphas)
    if alpha * math.log(n) > math.log(MAX_COLUMNS) or (1 + alpha) * math.log(n) > math.log(MAX_ENTRIES):
        raise ValueError(
            f"n = {n} with alpha = {alpha} is too large: p is at most {MAX_COLUMNS}, and n·p {MAX_ENTRIES}"
        )
    if (trials := len(examples) * len(sizes) * len(alphas) * repeats) > MAX_TRIALS:
        raise ValueError(f"these settings make {trials} trials, and a study takes at most {MAX_TRIALS}")
    cases = [
        {"example": example, "alpha": alpha, "n": n, "repeat": repeat}
        for n, alpha, example, repeat in product(sizes, alphas, examples, range(repeats))
    ]
    table = run_study(
        persistence_trial,
        cases,
        settings=shared,
        seed=seed,
        n_jobs=n_jobs,
        checkpoint=checkpoint,
        progress=progress,
    )
    settings = {
        "examples": examples,
        "sizes": sizes,
        "alphas": alphas,
        "folds": folds,
        "loo_up_to": loo_up_to,
    }
    return PersistenceStudy(table, settings | {"repeats": repeats, "delta": delta, "seed": seed})


def radius(n: int) -> float:
    """t_n, which grows without bound while t_n⁴ = o(n/log n)."""
    return (n / math.log(n)) ** 0.2


def persistence_trial(
    rng: np.random.Generator, example: str, alpha: float, n: int, repeat: int, k: int, loo_up_to: int
) -> list[Row]:
    model, oracle_risk = _model(example, n, round(n**alpha))
    X, y = model.sample(rng)
    t_n, t_max = radius(n), geometry(X, y, groups=model.groups).t_max
    if model.groups is None:
        ball: Problem = LassoBall(X, y, t_n)
        keywords, a_n = {}, 1
    else:
        ball = GroupBall(X, y, t_n, groups=model.groups)
        keywords, a_n = {"groups": model.groups, "tol": _GROUP_TOL}, int(np.bincount(model.groups).max())
    of_sample = {
        "t_max": t_max,
        "fixed": model.population.risk(fast.solve(ball).coef) - oracle_risk,
        "c1": (t_max / t_n) ** 4,
        "c3": model.largest_deviations(X[:_C3_ROWS], y[:_C3_ROWS]).mean(),
    }
    rows = []
    for folds in [k, "loo"] if n <= loo_up_to and model.groups is None else [k]:
        cv = cross_validate(type(ball), X, y, folds=folds, n_jobs=1, **keywords)
        rate = a_n * t_n**2 * math.sqrt(math.log(n) / cv.c_n)
        row = {"p": model.p, "folds": str(folds), "c_n": cv.c_n, "t_n": t_n, "rate": rate}
        excess = model.population.risk(cv.coef) - oracle_risk
        rows.append(row | {"t_hat": cv.problem.strength, "excess": excess} | of_sample)
    return rows


@lru_cache(maxsize=2)
def _model(example: str, n: int, p: int) -> tuple[Example, float]:
    """The distribution, and the risk of its oracle at t_n."""
    model = EXAMPLES[example](n, p)
    oracle = model.population.oracle(radius(n), groups=model.groups, solver=fast.solve)
    return model, model.population.risk(oracle)


def _distinct(name: str, values: Sequence[Any]) -> list[Any]:
    if not len(values) or len(set(values)) != len(values):
        raise ValueError(f"{name} must list one or more distinct values, got {list(values)}")
    return list(values)


def _power(sizes: pd.Series, means: pd.Series, errors: Any) -> tuple[float, float]:
    """The slope of log mean on log n, which needs two sizes and positive means."""
    if len(sizes) < 2 or (means <= 0).any():
        return math.nan, math.nan
    centred = np.log(sizes) - np.log(sizes).mean()
    weights = centred / (centred @ centred)
    return float(weights @ np.log(means)), float(np.linalg.norm(weights * errors / means))
