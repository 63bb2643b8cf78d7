# %% [markdown]
# # 1. The ball, the penalty, and the multiplier between them
#
# The lasso has two forms:
#
# $$\min_\beta \|y - X\beta\|_2^2 \ \text{ subject to } \|\beta\|_1 \le t
# \qquad\text{and}\qquad \min_\beta \|y - X\beta\|_2^2 + \lambda\|\beta\|_1 .$$
#
# The second is the Lagrangian of the first. So they have the same answer when $\lambda$ is the multiplier of
# the constraint, and a solver hands us that number with the answer.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

import lassoref as lr
from lassoref import plots

rng = np.random.default_rng(1)
X = rng.normal(size=(40, 2)) @ [[1.0, 0.4], [0.0, 1.0]]
y = X @ [0.8, 2.0] + 0.5 * rng.normal(size=40)

# %% [markdown]
# ## In CVXPY

# %%
t = 1.0
beta = cp.Variable(2)
loss = cp.sum_squares(y - X @ beta)

inside = cp.norm1(beta) <= t
cp.Problem(cp.Minimize(loss), [inside]).solve(solver="CLARABEL")
from_ball, lam = beta.value, float(inside.dual_value)

cp.Problem(cp.Minimize(loss + lam * cp.norm1(beta))).solve(solver="CLARABEL")
print(f"ball at t = {t}:           {from_ball}")
print(f"penalty at lam = {lam:.4f}: {beta.value}")
assert np.allclose(from_ball, beta.value, atol=1e-4)

# %% [markdown]
# The first coefficient is tiny. Is it zero? `lr.solve` starts from the same CVXPY problem, and then proves
# its answer in exact arithmetic.

# %%
ball = lr.LassoBall(X, y, t=t)
truth = lr.solve(ball)
print(truth)
print("multiplier:", truth.multiplier)
assert truth.coef[0] == 0
assert lr.check(lr.Lasso(X, y, lam=truth.multiplier), truth).status == "pass"

# %% [markdown]
# ## The picture

# %%
path = lr.path(X, y)
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(12, 4.4), layout="constrained")
plots.ball(truth, ax=left).set_title("t = 1: a corner")
plots.ball(ball.replace(t=2.2), ax=middle).set_title("t = 2.2: an edge")
right.plot([*path.ts, 1.2 * path.ts[-1]], [*path.lams, 0])
right.plot(path.ts, path.lams, "k|", markersize=10, label="knots of the path")
right.plot(t, truth.multiplier, "o", label="t = 1")
right.set(title="The multiplier", xlabel="radius $t$", ylabel=r"$\lambda$")
right.legend()
plt.show()

# %% [markdown]
# ## What to notice
#
# - The answer is where a contour of the loss first touches the ball. Corners stick out, so they are often
#   touched first, and at a corner a coefficient is exactly zero.
# - The multiplier falls in straight pieces, from $2\|X^\top y\|_\infty$ at $t = 0$ to zero once the ball
#   holds a least-squares solution. It depends on the data: no formula turns $t$ into $\lambda$ without them.
# - The multiplier is a price: one more unit of radius lowers the least loss at the rate $\lambda$.

# %%
step = 1e-6
rate = (truth.objective - lr.solve(ball.replace(t=t + step)).objective) / step
print(f"the loss falls at the rate {rate:.4f}, and the multiplier is {truth.multiplier:.4f}")
assert np.isclose(rate, truth.multiplier, rtol=1e-5)
assert np.isclose(path.lams[0], 2 * np.abs(X.T @ y).max())

# %% [markdown]
# **Try it.** Draw `plots.ball(lr.Ridge(X, y, lam=50))`. Why does ridge regression give no zeros?
