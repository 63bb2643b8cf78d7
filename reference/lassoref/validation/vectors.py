"""Test vectors: problems with proved answers, in JSON that a solver's tests can use with no Python."""

import json
import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from lassoref.files import PathLike, read_json
from lassoref.problems import Ball, MDLasso, Problem, inputs
from lassoref.problems.answers import WrongShape, read_answer
from lassoref.problems.inputs import Floats
from lassoref.problems.records import from_record, to_record
from lassoref.validation.vector_cases import MISTAKES, cases

FORMAT, VERSION = "lassoref-vectors", 1
RTOL = 1e-6
MAX_BYTES = 2**24
_RULE = (
    "Compute the estimator's objective at your answer. It passes if that is at most max_objective, the "
    "intercept is 0 unless fit_intercept, and the weighted norm is at most max_norm unless that is null. "
    "Compare coefficients only where unique is true. Indices count from 0."
)
_FORMULAS = {
    "Lasso": "sum(s * r^2) + lam * sum(w * abs(coef))",
    "LassoBall": "sum(s * r^2) subject to sum(w * abs(coef)) <= t",
    "GroupLasso": "sum(s * r^2) + lam * sum(w[g] * norm2(coef[g]))",
    "GroupBall": "sum(s * r^2) subject to sum(w[g] * norm2(coef[g])) <= u",
    "Ridge": "sum(s * r^2) + lam * sum(w * coef^2)",
    "MDLasso": "-c * log(sum(s * exp(-r^2 / (2 * c)))) + lam * sum(w * abs(coef))",
    "where": "r = y - X coef - intercept; s is sample_weight, or 1 if null; w is weights, or if null 1 "
    "for a column and sqrt(size) for a group",
}


@dataclass(frozen=True, eq=False, repr=False)
class Vector:
    id: str
    catches: str  # a key of the file's "mistakes"
    problem: Problem
    coef: Floats
    intercept: float
    objective: float
    unique: bool | None
    max_objective: float
    max_norm: float | None

    def accepts(self, answer: Any) -> bool:
        """The file's own rule, in plain floats. `lassoref.check` gives a proved verdict."""
        try:
            coef, intercept = read_answer(self.problem, answer)
        except WrongShape:
            return False
        if not np.isfinite([*coef, intercept or 0.0]).all() or (intercept and not self.problem.fit_intercept):
            return False
        inside = self.max_norm is None or self.problem.norm.value(coef) <= self.max_norm
        return inside and self.problem.objective(coef, intercept or 0.0) <= self.max_objective

    def __repr__(self) -> str:
        return f"<Vector {self.id!r}: {self.problem.formula}>"


def make_vectors() -> list[Vector]:
    """Solve and prove every problem of this version."""
    from lassoref.truth import solve
    from lassoref.validation.judge import judge

    vectors = []
    for mistake, problem in cases():
        truth = solve(problem, scope="global" if isinstance(problem, MDLasso) else None)
        limit = truth.objective + judge(problem, truth, RTOL, truth=truth).allowance
        vectors.append(
            Vector(
                f"{type(problem).__name__}/{mistake}",
                mistake,
                problem,
                truth.coef,
                truth.intercept,
                truth.objective,
                truth.unique,
                limit,
                problem.strength * (1 + RTOL) if isinstance(problem, Ball) else None,
            )
        )
    return vectors


def vectors_text(vectors: list[Vector]) -> str:
    """The file, with a line for each vector so that two versions compare well."""
    head = {"format": FORMAT, "version": VERSION, "rtol": RTOL, "rule": _RULE, "formulas": _FORMULAS}
    head["mistakes"] = {vector.catches: MISTAKES[vector.catches] for vector in vectors}
    records = (vars(v) | {"problem": to_record(v.problem), "coef": v.coef.tolist()} for v in vectors)
    lines = ",\n".join(f"    {json.dumps(record, allow_nan=False)}" for record in records)
    return json.dumps(head, indent=2).removesuffix("\n}") + f',\n  "vectors": [\n{lines}\n  ]\n}}\n'


def read_vectors(file: PathLike) -> list[Vector]:
    """The vectors in `file`, checked for form and not proved again. Raises ValueError on anything else."""
    document = read_json(file, MAX_BYTES)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{file} is not a set of test vectors: it lacks "format": "{FORMAT}"')
    if type(document.get("version")) is not int or document["version"] != VERSION:
        raise ValueError(f"{file} has version {document.get('version')!r:.40}, and this reads {VERSION}")
    records, mistakes = document.get("vectors"), document.get("mistakes")
    if not isinstance(records, list) or not records or not isinstance(mistakes, dict):
        raise ValueError(f'{file} needs an object of "mistakes" and a list of one or more "vectors"')
    vectors = []
    for number, record in enumerate(records):
        try:
            vectors.append(_vector(record, mistakes))
        except (ValueError, TypeError, OverflowError) as error:
            raise ValueError(f"{file}, vector {number}: {error}") from None
    return vectors


def _vector(record: Any, mistakes: dict[str, Any]) -> Vector:
    names = [field.name for field in fields(Vector)]
    if not isinstance(record, dict) or record.keys() != set(names):
        raise ValueError(f"expected an object with the keys {', '.join(names)}")
    if (
        not all(isinstance(record[key], str) for key in ("id", "catches"))
        or record["catches"] not in mistakes
    ):
        raise ValueError("id must be text, and catches one of the file's mistakes")
    if not isinstance(record["unique"], bool | None):
        raise ValueError("unique must be true, false or null")
    problem = from_record(record["problem"])
    numbers = ["intercept", "objective", "max_objective", *(["max_norm"] * isinstance(problem, Ball))]
    for key in numbers:
        if type(record[key]) not in (int, float) or not math.isfinite(record[key]):
            raise ValueError(f"{key} must be a finite number, got {record[key]!r:.40}")
    if "max_norm" not in numbers and record["max_norm"] is not None:
        raise ValueError("max_norm must be null unless the problem is a ball")
    coef = inputs.vector("coef", record["coef"], problem.shape[1], "column of X").astype(np.float64)
    checked: dict[str, Any] = {key: float(record[key]) for key in numbers}
    return Vector(**{**record, **checked, "problem": problem, "coef": coef})
