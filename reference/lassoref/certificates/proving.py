"""From a problem and a witness to a proved solution. Both `solve` and `verify` end here."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from lassoref.certificates.groups import prove_groups
from lassoref.certificates.lasso import prove_lasso
from lassoref.certificates.moments import ExactData
from lassoref.certificates.ridge import prove_ridge
from lassoref.certificates.solution import Solution, Witness
from lassoref.problems import GroupBall, GroupLasso, Lasso, LassoBall, MDLasso, Problem, Ridge
from lassoref.problems.columns import row_blocks
from lassoref.problems.inputs import is_sparse

# By exact type: a subclass may change the formula, and no proof would then be about it.
_PROOFS = {
    Lasso: prove_lasso,
    LassoBall: prove_lasso,
    GroupLasso: prove_groups,
    GroupBall: prove_groups,
    Ridge: prove_ridge,
}


def prove(data: ExactData, witness: Witness) -> Solution:
    """Raises NotProved if the witness is wrong."""
    if type(data.problem) is MDLasso:
        from lassoref.certificates.md_proof import prove_md

        return prove_md(data.problem, witness)
    return _PROOFS[type(data.problem)](data, witness)


def sealed(solution: Solution, problem: Problem) -> Solution:
    """The solution tied to the user's own problem, as its data stand now."""
    return replace(
        solution, problem=problem, certificate=replace(solution.certificate, digest=digest(problem))
    )


def digest(problem: Problem) -> str:
    """SHA-256 of the problem's values, whatever their memory order or dtype."""
    arguments = problem.arguments()
    X = arguments.pop("X")
    if "groups" in arguments:
        arguments["groups"] = np.concatenate([np.append(group, -1) for group in arguments["groups"]])
    arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    header = arguments | {name: len(value) for name, value in arrays.items()}
    header |= {"estimator": type(problem).__name__, "shape": problem.shape, "sparse": is_sparse(X)}
    hashed = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    if is_sparse(X):
        X = X.tocsc()
        parts = [X.indptr, X.indices, X.data]
    else:
        parts = [X[block] for block in row_blocks(X)]
    for part in (*parts, *(arrays[name] for name in sorted(arrays))):
        hashed.update(np.ascontiguousarray(part, "<f8").data)
    return hashed.hexdigest()
