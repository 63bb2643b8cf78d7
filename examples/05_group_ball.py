# %% [markdown]
# # 5. The group ball
#
# Some columns belong together, such as the indicators of one factor. Given a partition into groups $g$,
#
# $$\min_\beta \|y - X\beta\|_2^2 \ \text{ subject to } \sum_g \sqrt{|g|}\,\|\beta_g\|_2 \le u .$$
#
# This is an $\ell_1$ norm of the groups' lengths, so it sets whole groups to zero. The factor $\sqrt{|g|}$
# keeps a large group from entering on its size alone.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import lassoref as lr
from lassoref import plots

rng = np.random.default_rng(5)
names = ["a1", "a2", "b1", "c1", "c2", "c3", "d1", "d2"]
labels = [name[0] for name in names]
X = pd.DataFrame(rng.normal(size=(60, 8)), columns=names)
y = X.to_numpy() @ [2.0, 0.4, 1.2, 0, 0, 0, 0, 0] + rng.normal(size=60)

# %% [markdown]
# ## In CVXPY

# %%
u = 2.0
beta = cp.Variable(8)
groups = [[0, 1], [2], [3, 4, 5], [6, 7]]
norm = sum(np.sqrt(len(g)) * cp.norm2(beta[g]) for g in groups)
cp.Problem(cp.Minimize(cp.sum_squares(y - X.to_numpy() @ beta)), [norm <= u]).solve(solver="CLARABEL")

problem = lr.GroupBall(X, y, u=u, groups=labels)
truth = lr.solve(problem)
lasso = lr.solve(lr.LassoBall(X, y, t=u))
print(pd.DataFrame({"CVXPY": beta.value, "proved": truth.coef, "plain lasso": lasso.coef}, index=names))
print(truth.claim)
assert np.allclose(beta.value, truth.coef, atol=1e-4)

# %% [markdown]
# ## The picture
#
# Two slices through the ball at the answer: one inside a group, and one across two groups.

# %%
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4.6), layout="constrained")
plots.ball(truth, columns=["a1", "a2"], ax=left).set_title("Within a group: round")
plots.ball(truth, columns=["b1", "c1"], ax=middle).set_title("Across groups: corners")
plots.path(X, y, groups=labels, mark=u, ax=right).set_title("Groups enter whole")
plt.show()

# %% [markdown]
# ## What to notice
#
# - Within a group the ball has no corners, so no single coefficient is set to zero. The weak `a2` comes in
#   with the strong `a1`, where the plain lasso leaves it out.
# - The path bends between its knots, and the minimiser is irrational. So the certificate is an *enclosure*
#   of the least loss, and cross-validation searches to a tolerance.
# - The ball does not change if a group's columns are rotated, so neither does the fit. The lasso's does: it
#   depends on how a factor happens to be coded.

# %%
assert truth.coef[1] != 0 and lasso.coef[1] == 0 and not truth.coef[3:].any()

turned = X.assign(a1=(X.a1 + X.a2) / np.sqrt(2), a2=(X.a1 - X.a2) / np.sqrt(2))
change = {}
for before in truth, lasso:
    after = lr.solve(before.problem.replace(X=turned))
    change[type(before.problem).__name__] = float(np.abs(turned @ after.coef - X @ before.coef).max())
print("The largest change in a fitted value when group a is rotated:", change)
assert change["GroupBall"] < 1e-10 and change["LassoBall"] > 0.1

# %% [markdown]
# **Try it.** Draw `plots.risk(lr.cross_validate(lr.GroupBall, X, y, groups=labels))`. Which groups are kept?
