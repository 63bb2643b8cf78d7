# %% [markdown]
# # 7. Why a solver's "optimal" is not a proof
#
# Measure $y$ in other units, and scale $\lambda$ alike. The lasso's answer must only change its units:
#
# $$\hat\beta(s\,y,\ s\lambda) = s\,\hat\beta(y, \lambda) \quad\text{for every } s > 0 .$$
#
# A solver says "optimal" when its residuals fall below tolerances, and some of those are absolute. In small
# units, a poor point meets them.

# %%
from fractions import Fraction

import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

import lassoref as lr

rng = np.random.default_rng(7)
X = rng.normal(size=(30, 10))
y = X[:, :3] @ [3.0, -2.0, 1.0] + rng.normal(size=30)
lam = 20.0

# %% [markdown]
# ## In CVXPY


# %%
def by_cvxpy(problem, solver):
    beta = cp.Variable(problem.shape[1])
    objective = cp.sum_squares(problem.y - problem.X @ beta) + problem.lam * cp.norm1(beta)
    formula = cp.Problem(cp.Minimize(objective))
    formula.solve(solver=solver)
    return beta.value, formula.status


in_millionths = lr.Lasso(X, 1e-6 * y, lam=1e-6 * lam)
coef, status = by_cvxpy(in_millionths, "CLARABEL")
verdict = lr.check(in_millionths, coef)
print(f"The solver says {status!r}.\n{verdict}")
assert (status, verdict.status) == ("optimal", "fail")

# %% [markdown]
# ## The picture

# %%
scales = 10.0 ** np.arange(-8, 3)
problems = [lr.Lasso(X, s * y, lam=s * lam) for s in scales]
truths = [lr.solve(problem).coef for problem in problems]

figure, ax = plt.subplots(figsize=(7.5, 4.4), layout="constrained")
for solver in "CLARABEL", "ECOS", "SCS":
    errors = []
    for problem, truth in zip(problems, truths, strict=True):
        coef, status = by_cvxpy(problem, solver)
        errors.append(np.abs(coef - truth).max() / np.abs(truth).max() if status == "optimal" else np.nan)
    ax.loglog(scales, errors, "o-", label=solver)
ax.set(title='Every point was reported as "optimal"', xlabel="scale $s$ of $y$ and $\\lambda$")
ax.set_ylabel("largest error, over the largest coefficient")
ax.legend()
plt.show()

# %% [markdown]
# ## What a proof looks like
#
# $\beta$ is a minimiser exactly when $2\,x_j^\top(y - X\beta)$ equals $\lambda\,\mathrm{sign}\,\beta_j$ where
# $\beta_j \ne 0$, and is at most $\lambda$ in size elsewhere. Once the signs are known, the first part is a
# linear system. Every float is a fraction, so we can solve it, and test the rest, with no rounding at all.

# %%
truth = lr.solve(in_millionths)
exact = np.vectorize(Fraction, otypes=[object])
A, b, penalty = exact(X), exact(in_millionths.y), Fraction(in_millionths.lam)
active, signs = truth.coef != 0, np.sign(truth.coef).astype(int)  # only a guess, until it is tested

system = np.column_stack([A[:, active].T @ A[:, active], A[:, active].T @ b - penalty / 2 * signs[active]])
for i in range(len(system)):  # Gauss-Jordan elimination
    pivot = system[i] / system[i, i]
    system -= np.outer(system[:, i], pivot)
    system[i] = pivot
minimiser = exact(np.zeros(10))
minimiser[active] = system[:, -1]

pull = 2 * A.T @ (b - A @ minimiser)
assert all(pull[active] == penalty * np.sign(minimiser[active]))
assert all(abs(pull[~active]) <= penalty)
assert minimiser.astype(float).tolist() == truth.coef.tolist()
print(f"The first coefficient is a fraction over {len(str(minimiser[0].denominator))} digits.")
print(f"The float nearest to it is {float(minimiser[0])!r}, and lr.solve gives {float(truth.coef[0])!r}.")

# %% [markdown]
# ## What to notice
#
# - The status is the same whether the answer has many right digits or none. The solvers kept their promise,
#   which is about their own residuals. Put data in units near 1 before handing them over.
# - A solver is still the way to *find* the signs. The proof does not care where they came from, so
#   `lr.solve` returns the same bits whichever solver it starts from.

# %%
for solver in "ECOS", "SCS":
    assert lr.solve(in_millionths, solver).coef.tolist() == truth.coef.tolist()

# %% [markdown]
# **Try it.** `truth.save("proof.json")` writes the proof, and `lr.verify("proof.json")` checks it again with
# no solver. Change one digit of a coefficient in the file, and verify it again.
