"""The problems have the properties that their families promise, in every audit."""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import find, given
from hypothesis import settings as hypothesis_settings

import lassoref as lr
from lassoref.problems import ESTIMATORS
from lassoref.testing import problems
from lassoref.validation.families import FAMILIES
from lassoref.validation.plan import cases_of
from lassoref.validation.settings import FEATURES, Settings
from lassoref.validation.traits import traits
from tests.audit.sound import exact

BRIEFLY = hypothesis_settings(max_examples=40)
BY_NAME = {family.name: family for family in FAMILIES}


def drawn(name, kind=lr.Lasso, **options):
    return [case.problem for case in cases_of(BY_NAME[name], Settings(kind, **options))]


def test_the_manual_lists_the_families_as_they_are():
    page = (Path(__file__).parents[2] / "docs" / "auditing.md").read_text(encoding="utf-8")
    table = page.partition("## Families")[2].partition("## Limits")[0]
    rows = re.findall(r"^\| `(.+)`( \*)? \| (.+?)(?: \(.*\))? \|$", table, re.MULTILINE)
    assert rows == [(family.name, " *" * (family.share < 1), family.about) for family in FAMILIES]


@pytest.mark.parametrize("name", [family.name for family in FAMILIES if family.shown_by])
def test_a_family_has_its_property_and_skipping_it_removes_that(name):
    shown_by = BY_NAME[name].shown_by
    assert all(shown_by(problem.X, problem.y) for problem in drawn(name))
    others = [p for other in ("small-integers", "binary-wide", "mixed") for p in drawn(other, skip=[name])]
    assert not any(shown_by(problem.X, problem.y) for problem in others)


@pytest.mark.parametrize("name", ["generic", "one-column", "zero-column", "wide", "ties"])
def test_every_pair_of_features_meets_in_a_family(name):
    seen = [traits(problem) for problem in drawn(name, features=FEATURES)]
    wanted = ["an intercept", "no intercept", "penalty weights", "sample weights", "sparse X", "integer X"]
    for pair in set(combinations(wanted, 2)) - {("an intercept", "no intercept")}:
        assert any(set(pair) <= held for held in seen), pair


def test_only_declared_features_appear():
    settings = Settings(lr.Lasso, level="hard")
    for family in settings.families:
        for case in cases_of(family, settings):
            problem = case.problem
            assert type(problem.X) is np.ndarray
            assert problem.X.dtype == problem.y.dtype == np.float64
            assert (problem.fit_intercept, problem.weights, problem.sample_weight) == (False, None, None)


def test_large_problems_outgrow_a_working_set():
    for problem in drawn("many-columns"):
        assert problem.shape[1] > 100
        assert np.count_nonzero(exact(problem)[0]) >= 24


def test_the_critical_penalty_is_where_the_fit_vanishes():
    for problem in drawn("critical-penalty", features=["fit_intercept", "sample_weight"]):
        assert np.abs(exact(problem)[0]).max() < 1e-12
        assert exact(problem.replace(lam=0.999 * problem.lam))[0].any()


def test_two_columns_tie_exactly():
    for problem in drawn("ties"):
        assert len(set(np.abs(problem.X.T @ problem.y))) < problem.shape[1]


@pytest.mark.parametrize("kind", ESTIMATORS.values())
def test_the_strategy_draws_every_kind(kind):
    @BRIEFLY
    @given(problems(kind, FEATURES, "hard"))
    def is_a_problem(problem):
        assert type(problem) is kind
        assert np.isfinite(problem.objective(np.zeros(problem.shape[1])))

    is_a_problem()


def test_the_strategy_shrinks_to_small_round_numbers():
    problem = find(problems(lr.Lasso), lambda problem: (exact(problem)[0] < 0).any(), settings=BRIEFLY)
    assert problem.X.size <= 10
    assert np.array_equal(problem.X, problem.X.round())
