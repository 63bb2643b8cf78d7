"""Simulated excess risks at a small and a large n, which the checks of persistence compare."""

import numpy as np

from lassoref import fast


def excess_risks(example, alpha, fit, oracle_radius, sizes=(20, 160), repeats=30):
    """For each n, R(fit(X, y, groups)) − R(β* at oracle_radius(n)) on `repeats` samples with p = n^alpha."""
    rng = np.random.default_rng(0)
    for n in sizes:
        model = example(n, round(n**alpha))
        risk = model.population.risk
        least = risk(model.population.oracle(oracle_radius(n), groups=model.groups, solver=fast.solve))
        yield [risk(fit(*model.sample(rng), model.groups)) - least for _ in range(repeats)]
