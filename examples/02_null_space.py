# %% [markdown]
# # 2. The null space, t₀ and t_max
#
# With more columns than rows, least squares has many solutions: $\beta^0 + \eta$, where $\beta^0 = X^+ y$ and
# $\eta$ is anything with $X\eta = 0$. They define two radii:
#
# $$t_0 = \min_{X\eta = 0} \|\beta^0 + \eta\|_1 \ \le\ t_{\max} = \|\beta^0\|_1 .$$
#
# The ball binds exactly when $t < t_0$. But $t_0$ takes a linear program, and $t_{\max}$ only a
# pseudo-inverse, so $[0, t_{\max}]$ is the cheap interval that is sure to hold every different fit.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
from scipy.linalg import null_space

import lassoref as lr
from lassoref import plots

rng = np.random.default_rng(2)
X = rng.normal(size=(12, 30))
y = X[:, :4] @ [1.5, -2.0, 1.5, 1.0] + rng.normal(size=12)

# %% [markdown]
# ## In CVXPY

# %%
beta0, basis = np.linalg.pinv(X) @ y, null_space(X)
z = cp.Variable(basis.shape[1])
t0 = cp.Problem(cp.Minimize(cp.norm1(beta0 + basis @ z))).solve(solver="CLARABEL")
print(f"by hand: t0 = {t0:.6f}, t_max = {np.abs(beta0).sum():.6f}")

geometry = lr.geometry(X, y)
print(geometry)
assert np.allclose([geometry.t0, geometry.t_max], [t0, np.abs(beta0).sum()])

# %% [markdown]
# ## The picture
#
# On the left is the smallest case, one row $X = (1, 2)$ with $y = 2$. Its solutions form a line.

# %%
small = lr.geometry([[1.0, 2.0]], [2.0])
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.6), width_ratios=[2, 3], layout="constrained")
plots.ball(small.problem.replace(t=small.t0), ax=left).set_title("The ball of radius $t_0$ reaches the line")
left.plot(*small.beta0, "ks")
left.annotate(r"$\beta^0$", small.beta0, xytext=(6, 6), textcoords="offset points")
plots.path(X, y, ax=right).set_title("12 rows, 30 columns")
plt.show()

# %% [markdown]
# ## What to notice
#
# - $\beta^0$ is the solution nearest to the origin, which is not the one of least $\ell_1$ norm.
# - The path stops moving at $t_0$, where it fits $y$ exactly with no more nonzeros than there are rows.
# - Past $t_0$, *every* least-squares solution in the ball is a minimiser, and solvers return different ones.
#   They agree on the rows they have seen and on no others, so a reference has to choose. lassoref takes the
#   one of least $\ell_1$ norm, and says that it is not unique.

# %%
slack = lr.LassoBall(X, y, t=geometry.t_max)
truth = lr.solve(slack)
answers = {"lassoref": truth.coef, "pseudo-inverse": beta0}
for solver in "CLARABEL", "SCS":
    formula = slack.to_cvxpy()
    formula.solve(solver=solver)
    answers[solver] = formula.var_dict["coef"].value

new_row = rng.normal(size=30)
print(f"{'':15}{'loss':>10}{'norm':>8}{'nonzeros':>10}{'a new prediction':>18}")
for name, coef in answers.items():
    sizes = f"{np.abs(coef).sum():8.3f}{np.count_nonzero(coef):10}"
    print(f"{name:15}{slack.objective(coef):10.1e}{sizes}{new_row @ coef:18.3f}")
assert truth.unique is False and np.count_nonzero(truth.coef) <= len(y)
assert np.isclose(np.abs(truth.coef).sum(), geometry.t0)
assert lr.check(slack, beta0).status == "pass"  # another minimiser is just as right

# %% [markdown]
# **Try it.** Keep only the first 8 columns of `X`. What happens to the null space, and to the two radii?
