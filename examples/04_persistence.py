# %% [markdown]
# # 4. Persistence: predicting well when the model is wrong
#
# Nothing says that $E[Y \mid X]$ is linear. We can still ask for the best linear prediction in a ball:
#
# $$R(\beta) = E(Y - X^\top\beta)^2, \qquad \beta_t^* = \arg\min_{\|\beta\|_1 \le t} R(\beta).$$
#
# An estimator is *persistent* if its excess risk $R(\hat\beta) - R(\beta_{t_n}^*)$ tends to zero in
# probability. The lasso at a radius with $t_n^4 = o(n / \log n)$ is persistent, even with $p = n^\alpha$
# columns. Homrighausen and McDonald ask the same of the lasso at the cross-validated $\hat t$. Their theorem
# has three conditions, of which the first is C1: $E\,t_{\max}^4 = o(t_n^4)$.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

import lassoref as lr
from lassoref import plots
from lassoref.theory import Population, persistence_study

# %% [markdown]
# ## In CVXPY
#
# Let $X$ be standard normal, and $Y = \sum_j a_j \sin X_j + \varepsilon$. Then $R$ is a known quadratic,
# $R(\beta) = E Y^2 - 2\beta^\top E[XY] + \|\beta\|_2^2$, so the oracle is a CVXPY problem with no data in it.

# %%
p, t = 50, 1.0
a = np.append([1.0, -0.75, 0.5, 0.25], np.zeros(p - 4))
xy = a * np.exp(-1 / 2)  # E X·sin X
yy = a @ a * (1 - np.exp(-2)) / 2 + 0.5**2  # E sin² X, and the noise

beta = cp.Variable(p)
risk = yy - 2 * xy @ beta + cp.sum_squares(beta)
oracle_risk = cp.Problem(cp.Minimize(risk), [cp.norm1(beta) <= t]).solve(solver="CLARABEL")

population = Population.from_moments(np.block([[yy, xy], [xy[:, None], np.eye(p)]]))
assert np.isclose(population.risk(population.oracle(t)), oracle_risk)

# %% [markdown]
# The lasso sees only a sample. Its excess risk needs no test set, since $R$ is known.

# %%
rng = np.random.default_rng(4)
excess = {}
for n in 25, 250, 2500:
    X = rng.normal(size=(n, p))
    y = np.sin(X) @ a + 0.5 * rng.normal(size=n)
    excess[n] = population.excess_risk(lr.fast.solve(lr.LassoBall(X, y, t=t)).coef, t)
    print(f"n = {n:4}: excess risk {excess[n]:.4f}")
assert excess[2500] < excess[25] / 10

# %% [markdown]
# ## The picture
#
# Now let $p$ grow with $n$, and let cross-validation choose the radius. The oracle's radius is
# $t_n = (n / \log n)^{1/5}$.

# %%
study = persistence_study(
    examples=["sub-gaussian"], sizes=[25, 50, 100, 200], alphas=[0.5, 1.25], repeats=10, loo_up_to=0
)
figure, panels = plt.subplots(1, 3, figsize=(13, 4.4), layout="constrained")
for ax, quantity in zip(panels, ["excess", "t_max", "c1"], strict=True):
    plots.persistence(study, quantity, ax=ax)
plt.show()

# %% [markdown]
# ## What to notice
#
# - The excess risk falls in both designs, even with more columns than rows and a model that is wrong.
# - With $p = \sqrt n$, $t_{\max}$ stays put while $t_n$ grows, as C1 asks.
# - With $p = n^{1.25}$, $t_{\max}$ outgrows $t_n$, against C1. The theorem then says nothing, and yet the
#   risk falls. A sufficient condition need not be a necessary one.

# %%
powers = study.trends.set_index("alpha")[["excess", "c1"]]
print("The power of n that fits each best:", powers.round(2), sep="\n")
assert (powers["excess"] < 0).all()
assert powers["c1"][0.5] < 0 < powers["c1"][1.25]

# %% [markdown]
# **Try it.** Add `"kernel"` and `"orthogonal"` to the examples. `lassoref study persistence` runs them all.
