"""Condition C3 holds for bounded features and E ε⁴ < ∞. It fails for normal features as p grows.

Proof. If |Xⱼ| ≤ B, every (ZⱼZₖ − E ZⱼZₖ)² is at most 2·max(B, |Y|)⁴ + 2·E max(B, |Y|)⁴, whatever p is. For
normal features the largest Xⱼ² is about 2·log p, so the expectation grows as (log p)².
"""

import numpy as np
import pytest

from lassoref.theory.examples import EXAMPLES
from proofs_check.harness import assert_falls


def check(example):
    """A hundred times the features do not double the expectation."""
    rng = np.random.default_rng(0)
    models = [EXAMPLES[example](200, p) for p in (8, 800)]
    few, many = (model.largest_deviations(*model.sample(rng)) for model in models)
    assert_falls(few, many, factor=0.5)


def test_claim():
    check("orthogonal")


def test_control_normal_features():
    with pytest.raises(AssertionError):
        check("sub-gaussian")
