# %% [markdown]
# # 6. Why the MD-Lasso is not DCP, and what to do about it
#
# One wild row can drag a squared loss anywhere. The minimum distance lasso of Lozano, Meinshausen and Yang
# lets such a row go. With $r = y - X\beta$, it minimises
#
# $$F(\beta) = -c \log \sum_i \exp(-r_i^2 / 2c) + \lambda \|\beta\|_1 .$$
#
# A row whose residual is several times $\sqrt c$ adds almost nothing to the sum. That is what makes it
# robust, and it is also why it cannot be convex.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
from scipy.special import softmax

import lassoref as lr
from lassoref import plots

rng = np.random.default_rng(6)
X = rng.normal(size=(50, 2))
y = X @ [2.0, 1.0] + 0.3 * rng.normal(size=50)
y[35:] = X[35:] @ [-2.0, -2.0] + 0.3 * rng.normal(size=15)  # 15 rows follow another law
lam, c = 0.02, 0.5
problem = lr.MDLasso(X, y, lam=lam, c=c)

# %% [markdown]
# ## In CVXPY
#
# CVXPY accepts a problem only if its rules of disciplined convex programming (DCP) show it to be convex. They
# refuse $F$. With both signs flipped they accept it, but that is another estimator, which attends most to the
# *worst* rows.

# %%
beta = cp.Variable(2)
squares, penalty = cp.square(y - X @ beta), lam * cp.norm1(beta)
as_written = -c * cp.log_sum_exp(-squares / (2 * c)) + penalty
look_alike = c * cp.log_sum_exp(squares / (2 * c)) + penalty
print(f"DCP as written: {as_written.is_dcp()}; with the signs flipped: {look_alike.is_dcp()}")
assert look_alike.is_dcp() and not as_written.is_dcp()

# %% [markdown]
# No rewriting will help, because $F$ has separate minima. What does help is Gibbs's identity. Over weights
# $\pi \ge 0$ that sum to one,
#
# $$-c \log \sum_i \exp(-r_i^2 / 2c) = \min_\pi\ \tfrac12 \sum_i \pi_i r_i^2 + c \sum_i \pi_i \log \pi_i ,$$
#
# and the best $\pi$ is the softmax of $-r^2/2c$. For fixed $\pi$ this is a weighted lasso, which is DCP. So
# take turns: each turn can only lower $F$.

# %%
pi = cp.Parameter(len(y), nonneg=True)
step = cp.Problem(cp.Minimize(pi @ squares / 2 + penalty))


def descend(start):
    points = [np.array(start)]
    for _ in range(30):
        pi.value = softmax(-((y - X @ points[-1]) ** 2) / (2 * c))
        step.solve(solver="CLARABEL")
        points.append(beta.value)
    return np.array(points)


walks = descend([1.0, -2.0]), descend([-0.5, -3.5])
for walk in walks:
    values = [problem.objective(point) for point in walk]
    print(f"from {walk[0]}: F falls from {values[0]:.4f} to {values[-1]:.4f}, at {walk[-1].round(3)}")
    assert np.all(np.diff(values) < 1e-7)

# %% [markdown]
# Descent cannot know whether a lower minimum lies elsewhere. With few columns, `lr.solve` proves that none
# does, by branch and bound.

# %%
truth, other = lr.solve(problem), lr.solve(problem, start=walks[1][-1])
print(truth)
assert (truth.certificate.kind, other.certificate.kind) == ("global", "local")
assert np.allclose(walks[0][-1], truth.coef, atol=1e-3) and truth.objective < other.objective

# %% [markdown]
# ## The picture

# %%
lasso = lr.solve(lr.Lasso(X, y, lam=2 * len(y) * lam))  # the limit as c grows
figure, (left, right) = plt.subplots(1, 2, figsize=(11.5, 4.8), width_ratios=[5, 4], layout="constrained")
plots.landscape(
    truth, marks={"a local minimum": other, "the lasso": lasso}, limits=[(-4, 4), (-4, 3)], ax=left
)
for walk in walks:
    left.plot(*walk.T, ".-", color="orange", linewidth=1)
left.set_title("Two descents, two minima")
plots.row_weights(truth, ax=right)
plt.show()

# %% [markdown]
# ## What to notice
#
# - Each law has its own basin, and there are shallow ones besides. The lasso lands between the two laws, and
#   fits neither.
# - The row weights say which rows a fit ignores. Read them: with a small $c$ or a large $\lambda$, the lowest
#   minimum can be a fit to a handful of rows.
# - A descent method promises only a local minimum, so `lr.check` asks for no more unless told to.

# %%
print(lr.check(problem, other, scope="global"))
assert lr.check(problem, other).status == "pass"
assert lr.check(problem, other, scope="global").status == "fail"
assert truth.row_weights[35:].sum() < 0.1 and np.allclose(other.coef, -2, atol=0.5)

# %% [markdown]
# **Try it.** Draw `plots.landscape(problem.replace(c=20))`: the basins merge. Then let
# `lr.cross_validate(lr.MDLasso, X, y)` choose $\lambda$ and $c$.
