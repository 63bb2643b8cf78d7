# %% [markdown]
# # 3. Cross-validation with no grid
#
# Let $\hat\beta_t^{(v)}$ be the lasso fitted without the rows in $v$. Over $K$ validation sets,
#
# $$\hat R(t) = \frac1K \sum_v \frac1{|v|} \sum_{r \in v} \big(y_r - x_r^\top \hat\beta_t^{(v)}\big)^2,
# \qquad \hat t = \arg\min_{0 \le t \le t_{\max}} \hat R(t).$$
#
# Each $\hat\beta_t^{(v)}$ is piecewise linear in $t$, so $\hat R$ is piecewise quadratic. Between two knots
# it is a parabola, whose lowest point has a formula. So $\hat t$ can be found exactly.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_diabetes

import lassoref as lr
from lassoref import plots

# The diabetes data of Efron, Hastie, Johnstone and Tibshirani (2004).
table, target = load_diabetes(return_X_y=True, as_frame=True)
X, y = table.to_numpy(), target.to_numpy()
folds = np.array_split(np.arange(len(y)), 5)

# %% [markdown]
# ## In CVXPY
#
# The usual way is a grid: one solve for each fold and each radius.

# %%
grid = np.linspace(0, lr.geometry(X, y, fit_intercept=True).t_max, 12)
t = cp.Parameter(nonneg=True)
beta, intercept = cp.Variable(X.shape[1]), cp.Variable()
residual = y - X @ beta - intercept

on_grid = np.zeros(len(grid))
for held_out in folds:
    training = np.delete(np.arange(len(y)), held_out)
    fit = cp.Problem(cp.Minimize(cp.sum_squares(residual[training])), [cp.norm1(beta) <= t])
    for i, t.value in enumerate(grid):
        fit.solve(solver="CLARABEL")
        on_grid[i] += np.mean(residual.value[held_out] ** 2) / len(folds)

# %% [markdown]
# `lr.cross_validate` follows each fold's path instead, and knows the risk at every radius.

# %%
cv = lr.cross_validate(lr.LassoBall, table, target, folds=folds, fit_intercept=True)
print(cv)
print(f"The grid's best is t = {grid[on_grid.argmin()]:.1f}, with risk {on_grid.min():.2f}.")
assert np.allclose(cv.risk(t=grid), on_grid, rtol=1e-4)
assert cv.best_risk < on_grid.min()

# %% [markdown]
# ## The picture

# %%
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
plots.risk(cv, ax=left).set_title("The exact risk")

near = np.linspace(1700, grid[-1], 1000)
middle.plot(near, cv.risk(t=near), label="exact")
middle.plot(grid[grid > near[0]], on_grid[grid > near[0]], "ks", label="CVXPY on the grid")
middle.plot(cv.best["t"], cv.best_risk, "o", label=r"$\hat{t}$")
middle.set(title="Its floor, magnified", xlabel="radius $t$")
middle.legend()

plots.path(table, target, fit_intercept=True, mark=cv.best["t"], ax=right).set_title("The fit on all rows")
plt.show()

# %% [markdown]
# ## What to notice
#
# - The risk is not convex, and has several local minima. A search that only walks downhill can stop at the
#   wrong one, and a grid can step over the right one.
# - The floor is nearly flat beside the standard error. An exact $\hat t$ takes the grid out of the result,
#   but not the luck of the folds: deal the rows differently, and $\hat t$ moves far.

# %%
risks = cv.risk(t=near)
assert np.count_nonzero((risks[1:-1] < risks[:-2]) & (risks[1:-1] < risks[2:])) > 1

rng = np.random.default_rng(3)
deals = [np.array_split(rng.permutation(len(y)), 5) for _ in range(20)]
chosen = [lr.cross_validate(lr.LassoBall, X, y, folds=deal, fit_intercept=True).best["t"] for deal in deals]
print(f"Over 20 deals, the chosen t runs from {min(chosen):.0f} to {max(chosen):.0f}.")
assert np.ptp(chosen) > grid[1]

# %% [markdown]
# **Try it.** `folds="loo"` leaves out one row at a time, so nothing is left to luck. Count the knots.
