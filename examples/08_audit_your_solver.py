# %% [markdown]
# # 8. Write a solver, audit it, mend it
#
# Coordinate descent minimises $\|y - X\beta\|_2^2 + \lambda\|\beta\|_1$ over one coefficient at a time. With
# $r$ the residual when column $x_j$ is left out, that step has a formula:
#
# $$\beta_j \leftarrow \frac{S(x_j^\top r,\ \lambda/2)}{\|x_j\|_2^2},
# \qquad S(z, a) = \mathrm{sign}(z)\max(|z| - a, 0).$$
#
# Here is a first draft. It has four faults, each of them common. Can you see them?

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

import lassoref as lr


def shrink(z, amount):
    return z - min(max(z, -amount), amount)


def draft(problem):
    X, y, lam = problem.X, problem.y, problem.lam
    beta, residual = np.zeros(X.shape[1]), y.copy()
    for _ in range(200):
        before = beta.copy()
        for j, x in enumerate(X.T):
            new = shrink(x @ residual + x @ x * beta[j], lam) / (x @ x)
            residual -= (new - beta[j]) * x
            beta[j] = new
        if np.abs(beta - before).max() < 1e-6:
            break
    return beta


# %% [markdown]
# ## In CVXPY
#
# The usual test is one random problem, and a comparison with CVXPY. With a small penalty and a generous
# tolerance, the draft passes.

# %%
rng = np.random.default_rng(8)
X = rng.normal(size=(100, 5))
y = X @ [2.0, -1.0, 0.5, 0, 0] + rng.normal(size=100)

beta = cp.Variable(5)
cp.Problem(cp.Minimize(cp.sum_squares(y - X @ beta) + 0.1 * cp.norm1(beta))).solve(solver="CLARABEL")
assert np.allclose(draft(lr.Lasso(X, y, lam=0.1)), beta.value, atol=1e-3)

# %% [markdown]
# ## The audit
#
# `lr.audit` tries awkward problems, proves each answer right or wrong, and shrinks each failure to a small
# example. It names a cause only after confirming it.

# %%
first = lr.audit(draft, lr.Lasso, cases=100)
print(*first.failures, first.counts, sep="\n\n")
assert {"penalty-scale", "non-finite"} <= {code for failure in first.failures for code in failure.codes}

# %% [markdown]
# The threshold should be $\lambda/2$, and a column of zeros divides by zero. Mend both, and audit again.


# %%
def sweep(X, y, lam, beta):
    residual = y - X @ beta
    for j, x in enumerate(X.T):
        if x.any():
            new = shrink(x @ residual + x @ x * beta[j], lam / 2) / (x @ x)
            residual -= (new - beta[j]) * x
            beta[j] = new


def better(problem):
    beta = np.zeros(problem.shape[1])
    for _ in range(200):
        before = beta.copy()
        sweep(problem.X, problem.y, problem.lam, beta)
        if np.abs(beta - before).max() < 1e-6:
            break
    return beta


second = lr.audit(better, lr.Lasso, cases=100)
print(*second.failures, second.counts, sep="\n\n")
assert {code for failure in second.failures for code in failure.codes} == {"not-converged"}

# %% [markdown]
# Two more faults were hiding behind the first. The tolerance `1e-6` is absolute, so where the coefficients
# are small the solver stops at once. And on correlated columns coordinate descent zigzags, so 200 sweeps
# are far too few.
#
# For the one, go on for as long as the objective falls. For the other, note that with the signs fixed the
# objective is a quadratic: leap to its minimum, stopping wherever a coefficient reaches zero on the way.


# %%
def leap(X, y, lam, beta):
    while (active := np.flatnonzero(beta)).size:
        A, now = X[:, active], beta[active]
        gram = A.T @ A * (1 + 1e-12 * np.eye(len(now)))  # invertible, even with copied columns
        step = np.linalg.solve(gram, A.T @ (y - A @ now) - lam / 2 * np.sign(now))
        first_to_zero = np.argmin(step / now)
        overshoot = -step[first_to_zero] / now[first_to_zero]
        beta[active] += step / max(overshoot, 1)
        if overshoot < 1:
            return
        beta[active[first_to_zero]] = 0


def mended(problem):
    beta, before = np.zeros(problem.shape[1]), np.inf
    while (now := problem.objective(beta)) < before:
        before = now
        sweep(problem.X, problem.y, problem.lam, beta)
        leap(problem.X, problem.y, problem.lam, beta)
    return beta


third = lr.audit(mended, lr.Lasso, cases=100)
print(third)
assert third.ok

# %% [markdown]
# ## The picture

# %%
reports = {"draft": first, "better": second, "mended": third}
families = list(first.families)
shares = [
    [report.families[f].failed / report.families[f].total for f in families] for report in reports.values()
]

figure, ax = plt.subplots(figsize=(11, 3.2), layout="constrained")
cells = ax.pcolormesh(families, list(reports), shares, cmap="Oranges", vmin=0, vmax=1, edgecolors="white")
ax.tick_params(axis="x", rotation=90)
ax.invert_yaxis()
ax.set_title("Where each version fails, by family of problems")
figure.colorbar(cells, label="share failed", aspect=8, pad=0.02)
plt.show()

# %% [markdown]
# ## What to notice
#
# - The draft passed the usual test and is wrong nearly everywhere. One friendly problem proves little.
# - A large fault hides small ones, so audit again after each repair.
# - The second version is right on generic data. Its faults show only on the kinds of data that nobody thinks
#   to try, and it gives no warning.
# - Each verdict is proved, but a clean audit is not a proof of the solver: it covers the problems tried.
#
# **Try it.** Audit `mended` with `features=["fit_intercept"]`, and then teach it to fit one. To keep the
# audit as a test, write `test_mended = lassoref.testing.suite(mended, lr.Lasso)` in a file that pytest
# collects.
