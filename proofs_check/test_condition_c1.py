"""Condition C1, E t_max⁴ = o(t_n⁴), can hold with t_n⁴ = o(n/log n): it does in all three examples at p = √n.

Only simulated. The control is a finding: it fails for independent normal features at p = n^1.25, where β⁰
interpolates the noise and t_max grows faster than any t_n that persistence allows.
"""

import numpy as np
import pytest

import lassoref as lr
from lassoref.theory.examples import EXAMPLES
from lassoref.theory.persistence import radius
from proofs_check.harness import assert_falls


def check(example, alpha, t_n):
    rng = np.random.default_rng(0)
    models = [EXAMPLES[example](n, round(n**alpha)) for n in (25, 400)]
    ratios = ([(lr.geometry(*m.sample(rng)).t_max / t_n(m.n)) ** 4 for _ in range(40)] for m in models)
    assert_falls(*ratios, factor=1)


@pytest.mark.parametrize("example", ["sub-gaussian", "kernel", "orthogonal"])
def test_claim(example):
    check(example, 0.5, radius)


def test_control_more_features_than_rows():
    with pytest.raises(AssertionError):
        check("sub-gaussian", 1.25, lambda n: (n / np.log(n)) ** 0.25)
