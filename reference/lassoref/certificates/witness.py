"""Reading a witness, which may come from a file and is trusted in nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lassoref.certificates.errors import NotProved
from lassoref.certificates.solution import Witness
from lassoref.problems import Problem
from lassoref.problems.inputs import Indices


def read_list(witness: Witness, key: str, length: int | None, valid: Callable[[Any], Any]) -> list[Any]:
    values = witness.get(key)
    if not isinstance(values, list) or length not in (None, len(values)) or not all(map(valid, values)):
        raise NotProved(f"the witness's {key!r} is missing or malformed")
    return values


def read_support(problem: Problem, witness: Witness) -> Indices:
    """Penalised columns, in rising order."""
    columns = problem.shape[1]
    support = np.array(
        read_list(witness, "support", None, lambda j: type(j) is int and 0 <= j < columns), np.intp
    )
    if (np.diff(support) <= 0).any() or (problem.norm.column_weights[support] == 0).any():
        raise NotProved("the witness's support must list penalised columns in rising order")
    return support
