"""Columns enter and leave a large support in batches, which saves steps and changes no answer."""

from unittest.mock import Mock

import numpy as np
import pytest

import lassoref as lr
from lassoref.certificates.moments import ExactData
from lassoref.truth import md_descent, pivoting
from lassoref.truth.reduction import FloatView


def data(rows, columns):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, columns + 1))
    return X[:, 1:] + X[:, :-1], rng.normal(size=rows)


def counted(monkeypatch, module, name):
    spy = Mock(wraps=getattr(module, name))
    monkeypatch.setattr(module, name, spy)
    return spy


def test_a_lasso_drops_many_columns_at_once(monkeypatch):
    reduced = FloatView(ExactData(lr.Lasso(*data(300, 200), lam=1.0))).reduce(np.arange(200))
    solves = counted(monkeypatch, pivoting, "solve_definite")
    together, steps = pivoting.pivot(reduced, np.ones(200), 300), solves.call_count
    monkeypatch.setattr(pivoting, "_MANY_CROSSING", np.inf)
    assert together == pytest.approx(pivoting.pivot(reduced, np.ones(200), 300), abs=1e-9)
    assert 3 * steps < solves.call_count - steps


@pytest.mark.parametrize("copies", [0, 50])
def test_an_md_lasso_step_adds_many_columns_at_once(copies, monkeypatch):
    X, y = data(300, 200)
    scaled = md_descent.Scaled(lr.MDLasso(np.hstack([X, X[:, :copies]]), y, lam=1e-3, c=10))
    start, singles = np.zeros(200 + copies), counted(monkeypatch, md_descent, "_with")
    together, steps = scaled.step(start).solve(start)[0], singles.call_count
    monkeypatch.setattr(md_descent, "_MANY_ACTIVE", np.inf)
    alone = scaled.step(start).solve(start)[0]
    assert scaled.Z @ together == pytest.approx(scaled.Z @ alone, abs=1e-9)
    assert copies or steps < 0.6 * (singles.call_count - steps)
