"""Solve, prove and judge generated problems of all six estimators, and check each outcome independently.

    python -m benchmarks.soak COUNT [FIRST]

Problem i depends on i alone. Half of the convex ones come from the tests' hard families, the rest from the
audit's hard level with every feature, up to 12 columns. tests/truth/cross_examination.py does the checking.
"""

import sys
from collections import Counter

import numpy as np

import lassoref as lr
from benchmarks.printing import row, table
from lassoref.validation.draws import Draw
from lassoref.validation.generation import generate
from lassoref.validation.plan import choices
from lassoref.validation.settings import FEATURES, Settings
from tests.truth.cross_examination import cross_examine
from tests.truth.hard_problems import DESIGNS, build

KINDS = [lr.Lasso, lr.LassoBall, lr.Ridge, lr.GroupLasso, lr.GroupBall, lr.MDLasso]
SHARES = [0.25, 0.25, 0.15, 0.15, 0.1, 0.1]
SETTINGS = {kind: Settings(kind, FEATURES, "hard") for kind in KINDS}
OUTCOMES = ["right", "not isolated", "refused", "undecided verdict", "wrong"]


def problem_number(number, rng):
    kind = KINDS[rng.choice(len(KINDS), p=SHARES)]
    if kind is not lr.MDLasso and rng.random() < 0.5:
        return build(kind, number, rng.choice(DESIGNS))
    draw, settings = Draw(number), SETTINGS[kind]
    family = draw.pick([family for family in settings.families if family.columns[1] <= 12])
    return generate(
        draw, family, {name: draw.pick(values) for name, values in choices(family, settings)}, settings
    )


def main(count, first=0):
    counts = Counter()
    for number in range(first, first + count):
        rng = np.random.default_rng([1, number])
        problem = problem_number(number, rng)
        try:
            outcome, detail = cross_examine(problem, rng), ""
        except Exception as error:
            outcome, detail = "wrong", repr(error)
        counts[type(problem), outcome] += 1
        if outcome not in OUTCOMES[:2]:
            print(number, outcome, detail, problem, file=sys.stderr, flush=True)
    table("estimator", *OUTCOMES)
    for kind in KINDS:
        row(f"`{kind.__name__}`", *(f"{counts[kind, outcome]:,}" for outcome in OUTCOMES))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
