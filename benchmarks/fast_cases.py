"""The problems that benchmarks/fast.py times, and the duality gap by which it scores every solver."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

import lassoref as lr


@dataclass(frozen=True)
class Case:
    name: str
    X: Any
    y: np.ndarray
    lam: float
    group: int = 1  # columns in each group
    radius: float | None = None  # for the ball form

    @property
    def nbytes(self) -> int:
        X = self.X
        return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes if sparse.issparse(X) else X.nbytes

    def problem(self) -> lr.Problem:
        if self.radius is not None:
            return lr.LassoBall(self.X, self.y, t=self.radius)
        if self.group == 1:
            return lr.Lasso(self.X, self.y, lam=self.lam)
        return lr.GroupLasso(self.X, self.y, lam=self.lam, groups=np.arange(self.X.shape[1]) // self.group)

    def relative_gap(self, coef: np.ndarray) -> float:
        """The gap at the rescaled residual, over the objective. A point outside a ball is pulled in."""
        norm = sizes(coef, self.group).sum() * np.sqrt(self.group)
        if self.radius is not None and norm > self.radius:
            coef = coef * (self.radius / norm)
        residual = self.y - self.X @ coef
        slope, loss = 2 * (self.X.T @ residual), residual @ residual
        dual_norm = sizes(slope, self.group).max() / np.sqrt(self.group)
        if self.radius is not None:
            return (self.radius * dual_norm - coef @ slope) / loss
        alpha = min(1.0, self.lam / dual_norm)
        return ((1 - alpha) ** 2 * loss + self.lam * norm - alpha * coef @ slope) / (loss + self.lam * norm)


def sizes(vector: np.ndarray, group: int) -> np.ndarray:
    return np.linalg.norm(vector.reshape(-1, group), axis=1)


def simulate(
    n: int, p: int, rho: float, group: int = 1, density: float = 1, seed: int = 0
) -> tuple[Any, Any]:
    """Neighbouring columns have correlation rho, and the signal is three times the noise."""
    rng = np.random.default_rng([seed, n, p])
    if density < 1:
        X = sparse.csc_matrix(
            sparse.random_array(
                (n, p), density=density, rng=rng, data_sampler=lambda size: rng.normal(size=size)
            )
        )
    else:
        X = rng.normal(size=(p, n))
        for j in range(1, p):
            X[j] = rho * X[j - 1] + np.sqrt(1 - rho**2) * X[j]
        X = X.T
    coef = np.zeros((p // group, group))
    chosen = rng.choice(len(coef), max(min(n, p) // (10 * group), 2), replace=False)
    coef[chosen] = rng.normal(size=(len(chosen), group))
    signal = X @ coef.ravel()
    return X, signal + rng.normal(size=n) * signal.std() / 3


def at_share(name: str, X: Any, y: np.ndarray, share: float, group: int = 1) -> Case:
    lam_max = 2 * sizes(X.T @ y, group).max() / np.sqrt(group)
    return Case(f"{name}, {share:g}", X, y, share * lam_max, group)


def cases(riboflavin: str | None, seed: int) -> Iterator[Case]:
    """Column-major, as the peers prefer. Any seed but 0 also changes the shapes."""
    rng = np.random.default_rng(seed)
    for n, p, rho, group, density, shares in [
        (100, 500, 0.5, 1, 1, (0.3, 0.05, 0.005)),
        (200, 2000, 0.95, 1, 1, (0.1, 0.01)),
        (500, 5000, 0.0, 1, 1, (0.3, 0.02)),
        (1000, 10000, 0.6, 1, 1, (0.05,)),
        (400, 50, 0.5, 1, 1, (0.1, 0.005)),
        (5000, 200, 0.9, 1, 1, (0.1, 0.005)),
        (10000, 1000, 0.3, 1, 1, (0.1, 0.005)),
        (2000, 20000, 0, 1, 0.005, (0.1, 0.01)),
        (20000, 2000, 0, 1, 0.005, (0.01,)),
        (100, 1000, 0.5, 5, 1, (0.3, 0.02)),
        (300, 3000, 0.9, 10, 1, (0.1, 0.01)),
        (3000, 300, 0.5, 5, 1, (0.02,)),
    ]:
        if seed:
            n, p = (10 * round(size * rng.uniform(0.06, 0.14)) for size in (n, p))
        X, y = simulate(n, p, rho, group, density, seed)
        kind = f"sparse {density:g}" if density < 1 else f"ρ {rho:g}"
        name = f"{n}×{p}, {kind}" + (f", groups of {group}" if group > 1 else "")
        for share in shares:
            yield at_share(name, X, y, share, group)
    for n, p, rho, share in [(100, 500, 0.5, 0.05), (500, 5000, 0.5, 0.2), (2000, 200, 0.8, 0.02)]:
        case = at_share(f"ball {n}×{p}, ρ {rho:g}", *simulate(n, p, rho, seed=seed), share)
        yield replace(case, radius=float(np.abs(lr.fast.solve(case.problem()).coef).sum()))
    if riboflavin:
        X, y = read_riboflavin(riboflavin)
        for share in (0.1, 0.01):
            yield at_share("riboflavin 71×4088", X, y, share)


def read_riboflavin(file: str) -> tuple[np.ndarray, np.ndarray]:
    import pandas as pd

    table = pd.read_csv(file)
    y, X = table.pop("y").to_numpy(), table.to_numpy()
    return np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0)), y - y.mean()
