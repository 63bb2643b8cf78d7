"""A problem's answer, proof and a verdict, each checked in arithmetic that is not the package's."""

from decimal import Decimal, localcontext
from fractions import Fraction
from types import SimpleNamespace
from warnings import catch_warnings

import numpy as np

import lassoref as lr
from lassoref.certificates.md_solution import NotIsolated
from lassoref.validation.judge import judge
from tests.truth.oracle import Oracle, fractions


def decimals(values):
    values = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    exact = [
        Decimal(v.numerator) / v.denominator if isinstance(v, Fraction) else Decimal(float(v))
        for v in values.flat
    ]
    return np.array(exact, object).reshape(values.shape)[()]


class Formula:
    """The objective in decimals, from the definition."""

    def __init__(self, problem):
        self.problem, self.kind = problem, type(problem).__name__
        self.X, self.y, self.s = decimals(problem.X), decimals(problem.y), decimals(problem.row_weights)
        self.blocks = getattr(problem, "groups", np.arange(problem.shape[1])[:, None])
        given = problem.weights is not None
        self.w = decimals(problem.weights) if given else [Decimal(len(g)).sqrt() for g in self.blocks]
        self.strength, self.is_ball = Decimal(problem.strength), "Ball" in self.kind

    def lengths(self, vector):
        return [abs(vector[g[0]]) if len(g) == 1 else (vector[g] @ vector[g]).sqrt() for g in self.blocks]

    def norm(self, coef):
        return np.dot(self.w, coef * coef if self.kind == "Ridge" else self.lengths(coef))

    def value(self, coef, intercept):
        r, penalty = (
            self.y - self.X @ coef - intercept,
            0 if self.is_ball else self.strength * self.norm(coef),
        )
        if self.kind != "MDLasso":
            return self.s @ (r * r) + penalty
        c, halves = Decimal(self.problem.c), (r * r / 2)[self.s > 0]
        return halves.min() - c * (self.s[self.s > 0] @ np.exp((halves.min() - halves) / c)).ln() + penalty

    def least_squares(self, columns, y):
        """The exact fit of `y`, in fractions, on some columns."""
        X = fractions(self.problem.X)[:, columns]
        arguments = self.problem.arguments() | {"X": X, "y": y, "lam": 0, "weights": None}
        fit, coef = Oracle(SimpleNamespace(**arguments), kind="Ridge"), np.full(len(columns), Fraction(0))
        coef[columns] = fit.coef
        return SimpleNamespace(coef=coef, intercept=Fraction(fit.intercept), value=Fraction(fit.value))


def exact_optimum(problem, truth, formula):
    searched = problem.shape[1] <= 3 or formula.kind == "Ridge"
    oracle = Oracle(
        problem, None if searched else [(np.sign(truth.coef) * (problem.norm.weights > 0)).astype(int)]
    )
    assert searched or oracle.is_optimal(), "wrong answer"
    assert (truth.coef.tolist(), truth.intercept) == (
        list(map(float, oracle.coef)),
        float(oracle.intercept),
    ), "wrong bits"
    assert not searched or truth.unique == oracle.unique, "false proof of uniqueness"
    low, high = truth.certificate.bounds
    assert low <= oracle.value <= high, "false bounds"
    return (decimals(oracle.value),) * 2


def group_optimum(problem, truth, formula):
    """A dual and a primal value, from the witness."""
    witness, coef = truth.certificate.witness, np.full(problem.shape[1], Fraction(0))
    coef[witness.get("support", [])] = [Fraction(value) for value in witness.get("values", [])]
    free = (problem.norm.column_weights == 0) | ("least_squares" in witness)

    def completed(coef):
        fit = formula.least_squares(free, fractions(problem.y) - fractions(problem.X) @ coef)
        return decimals(coef + fit.coef), decimals(fit.intercept), decimals(fit.value)

    point, intercept, loss = completed(coef)
    if "least_squares" in witness:
        assert not formula.is_ball or formula.norm(decimals(truth.coef)) <= formula.strength, "infeasible"
        dual = primal = loss
    else:
        assert truth.coef.tolist() == list(map(float, point)), "wrong bits"
        r = formula.y - formula.X @ point - intercept
        lengths = formula.lengths(2 * formula.X.T @ (formula.s * r))
        level = max([Decimal(0), *(length / w for length, w in zip(lengths, formula.w, strict=True) if w)])
        ry, norm = (formula.s * r) @ formula.y, formula.norm(point)
        if formula.is_ball:
            dual = 2 * ry - loss - formula.strength * level
            primal = (
                completed(coef * Fraction(formula.strength / norm))[2] if norm > formula.strength else loss
            )
        else:
            shrink = min(1, formula.strength / level) if level else 1
            dual, primal = 2 * shrink * ry - shrink * shrink * loss, loss + formula.strength * norm
    low, high = map(Decimal, truth.certificate.bounds)
    fuzz = formula.s @ formula.y**2 * Decimal("1e-300")  # of the decimals themselves
    assert low <= max(dual, 0) + fuzz and primal - fuzz <= high, "false bounds"
    return max(dual, 0), primal


def md_optimum(problem, truth, formula, rng):
    low, high = map(Decimal, truth.certificate.bounds)
    coef, intercept = decimals(truth.coef), Decimal(truth.intercept)
    value = formula.value(coef, intercept)
    assert low <= value <= high + rounding(formula, truth) / formula.s[formula.s > 0].min(), "false bounds"
    steps = problem.c**0.5 / (1e-300 + np.abs(formula.X).max(axis=0).astype(float))
    for _ in range(3):
        nudge = decimals(
            1e-9 * np.minimum(steps, 1e100) * rng.standard_normal(len(coef)) * rng.integers(2, size=len(coef))
        )
        assert formula.value(coef + nudge, intercept) >= low, "not a local minimum"
        if truth.certificate.kind == "global":
            start = (
                np.minimum(steps, 1e100) * rng.standard_normal(len(coef)) * 3,
                rng.choice(problem.y) * problem.fit_intercept,
            )
            with catch_warnings(action="ignore"):
                other = lr.fast.solve(problem, 1e-6, start=start)
            assert formula.value(decimals(other.coef), Decimal(other.intercept)) >= low, (
                "not the global minimum"
            )
    return value, value


def rounding(formula, truth):
    sizes = abs(formula.y) + abs(Decimal(truth.intercept)) + abs(formula.X) @ abs(decimals(truth.coef))
    return (
        formula.s @ sizes**2 / 2**96 + formula.is_ball * Decimal(truth.multiplier) * formula.strength / 2**52
    )


def examine_verdict(problem, truth, formula, optimum, rng):
    """A near miss, of a size that lands on either side of the allowance."""
    rtol = rng.choice([1e-9, 1e-6, 1e-3])
    error = rng.choice([rtol, rtol**0.5]) * 10 ** rng.uniform(-1, 1)
    coef = truth.coef * (1 + error * rng.standard_normal(len(truth.coef)))
    verdict = judge(problem, (coef, truth.intercept), rtol)
    if verdict.status == "undecided":
        return "undecided verdict"
    rtol, value = Decimal(rtol), formula.value(decimals(coef), Decimal(truth.intercept))
    if (
        formula.kind == "MDLasso"
    ):  # judged against wherever descent leads, so take that point from the verdict
        reached = (
            formula.value(decimals(verdict.truth.coef), Decimal(verdict.truth.intercept))
            if verdict.truth
            else optimum[0]
        )
        floor = -Decimal(problem.c) * formula.s.sum().ln()
        excess, allowed = value - reached, Decimal(verdict.allowance)
        assert allowed >= rtol * (reached - floor) * Decimal("0.99") - rounding(formula, truth), (
            "false allowance"
        )
        assert excess <= allowed * Decimal("1.01") if verdict else excess > allowed * Decimal("0.99"), (
            "false verdict"
        )
        return "right"
    null = decimals(formula.least_squares(problem.norm.column_weights == 0, fractions(problem.y)).value)
    feasible = not formula.is_ball or formula.norm(decimals(coef)) <= formula.strength * (1 + rtol)
    spare = rtol * rtol * null + rounding(formula, verdict.truth or truth)
    could_be = {feasible and value - best <= rtol * best + spare for best in optimum}
    assert bool(verdict) in could_be, "false verdict"
    return "right"


def cross_examine(problem, rng):
    """What happened. Raises AssertionError on a wrong answer, a false proof or a false verdict."""
    try:
        truth = lr.solve(problem, rng.choice(["CLARABEL", "ECOS", "SCS"]))
    except lr.Undecided as error:
        return "not isolated" if isinstance(error, NotIsolated) else "refused"
    with localcontext(prec=100 if isinstance(problem, lr.MDLasso) else 500):
        formula = Formula(problem)
        if formula.kind == "MDLasso":
            optimum = md_optimum(problem, truth, formula, rng)
        else:
            optimum = (group_optimum if "Group" in formula.kind else exact_optimum)(problem, truth, formula)
        return examine_verdict(problem, truth, formula, optimum, rng)
