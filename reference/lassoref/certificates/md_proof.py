"""From an MD-Lasso witness to a proved solution.

Every float in the result is read from the witness or derived from it in exact arithmetic. Balls only accept
or refuse, so the result is the same on any machine.
"""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from lassoref.certificates.arithmetic import TWO, Interval, ends, exact, nearest, objects, precision
from lassoref.certificates.errors import NotProved, TooCoarse, Undecided
from lassoref.certificates.md_balls import BallLoss, rational_ends
from lassoref.certificates.md_global import most_nodes, search
from lassoref.certificates.md_local import Box, Expansion, LocalMinimum, prove_local
from lassoref.certificates.md_solution import MDSolution, NotIsolated
from lassoref.certificates.moments import require_provable
from lassoref.certificates.solution import Certificate, Witness
from lassoref.certificates.witness import read_list
from lassoref.problems import MDLasso
from lassoref.problems.inputs import Floats

GLOBAL_GAP = fmpq(1, 10**6)
PRECISIONS = (192, 448, 1280, 2560, 5120)
_MAX_WORK = 2**41  # rows × columns² × bits: some minutes
_MAX_BALLS = 10**7  # rows × columns: some gigabytes
_DYADIC = re.compile(r"-?0x[0-9a-f]{1,1300}p-?[0-9]{1,5}")


@dataclass(frozen=True, eq=False)
class ProvedMinimum:
    """A local minimum. It is a solution only if nothing but copies keeps it from being isolated."""

    candidate: MDSolution
    above_floor: Interval
    flat: Undecided | None  # why it is no solution

    @property
    def solution(self) -> MDSolution:
        if self.flat:
            raise self.flat
        return self.candidate


def prove_md(problem: MDLasso, witness: Witness) -> MDSolution:
    """Raises NotProved if the witness is wrong."""
    problem = problem.as_float64()
    bits = witness.get("bits")
    if type(bits) is not int or bits not in PRECISIONS:
        raise NotProved(f"the witness's 'bits' must be one of {PRECISIONS}")
    with precision(bits):
        box = _read_box(problem, witness)
        require_affordable(problem, len(box.columns))
        minimum = prove_minimum(
            problem, box, _read_float(witness, "objective"), BallLoss(problem, box.columns)
        )
    if minimum.flat:
        raise NotProved(str(minimum.flat))
    if "level" not in witness:
        return minimum.solution

    level, nodes = _read_float(witness, "level"), witness.get("nodes")
    if type(nodes) is not int:
        raise NotProved("the witness's 'nodes' is missing or malformed")
    if nodes > (limit := most_nodes(problem)):
        raise Undecided(f"the global proof asks for too many boxes: on these data the limit is {limit:,}")
    solution = as_global(minimum, level, nodes, _read_float(witness, "lower"))
    outcome = search(problem, level, nodes)
    if not outcome.closed or outcome.nodes != nodes:
        raise NotProved(f"branch and bound does not exclude every lower point in exactly {nodes} nodes")
    return solution


def require_affordable(problem: MDLasso, columns: int) -> None:
    require_provable(columns)
    rows = len(problem.loss.rows)
    if rows * columns > _MAX_BALLS:
        raise Undecided(f"the proof would span {rows}×{columns} entries, and the limit is {_MAX_BALLS:,}")
    if rows * columns**2 * ctx.prec > _MAX_WORK:
        raise Undecided(
            f"the proof needs {rows} rows × {columns}² columns × {ctx.prec} bits, "
            f"and the limit is {_MAX_WORK:,}"
        )


def prove_minimum(problem: MDLasso, box: Box, objective: float, loss: BallLoss) -> ProvedMinimum:
    """The local proof, at the current precision, and the floats that it justifies."""
    local = prove_local(problem, box, loss)
    value = local.inside.above_floor + loss.floor()
    bounds = math.nextafter(objective, -math.inf), math.nextafter(objective, math.inf)
    if not all(map(math.isfinite, bounds)):
        raise NotProved("the objective is beyond the range of float64; rescale the data")
    if not arb(bounds[0]) < value < arb(bounds[1]):
        raise TooCoarse("the objective was not proved to lie within one ulp of its stated value")
    values = _coefficients(problem, local)
    row_weights = np.zeros(problem.shape[0])
    row_weights[problem.loss.rows] = local.inside.pi.astype(float)
    witness = {
        "bits": ctx.prec,
        "columns": box.columns.tolist(),
        "signs": box.signs.tolist(),
        "centre": list(map(_dyadic, box.centre)),
        "radii": list(map(_dyadic, box.radii)),
        "objective": objective,
    }
    # A tie through a coefficient that may be zero need not give a second minimiser.
    unsigned = ~(abs(box.centre) > box.radii) & (loss.penalties != 0)
    sure_ties = [tie for tie in local.ties if not any(tie.mixture[unsigned] != 0)]
    unique = False if sure_ties else None
    certificate = Certificate("local", bounds, rational_ends(value), witness)
    solution = MDSolution(
        problem, values[:-1], float(values[-1]), objective, unique, problem.lam, certificate, row_weights
    )
    low, high = rational_ends(local.inside.above_floor)
    return ProvedMinimum(solution, (max(low, fmpq(0)), high), _flatness(solution, sure_ties, local.ties))


def _flatness(solution: MDSolution, sure_ties: list[Expansion], ties: list[Expansion]) -> Undecided | None:
    for error, verb, found in ((NotIsolated, "is not", sure_ties), (Undecided, "may not be", ties)):
        for tie in found:
            if np.count_nonzero(tie.mixture != 0) > 1:
                return error(
                    f"the minimum (objective {solution.objective!r}) {verb} isolated: "
                    f"{solution.problem.name(tie.column)} is a linear combination of other columns, and "
                    "costs the same as they do; drop a column, or change its penalty weight"
                )
    return None


def as_global(minimum: ProvedMinimum, level: float, nodes: int, lower: float) -> MDSolution:
    """The solution once a search has shown that objective + c·log Σsᵢ is nowhere below c·level."""
    solution = minimum.solution
    low, high = global_bounds(minimum, level)
    if exact(lower) > low:
        raise NotProved("the stated lower bound does not follow from the level that was searched")
    local = solution.certificate
    witness = local.witness | {"level": level, "nodes": nodes, "lower": lower}
    return replace(
        solution, certificate=Certificate("global", (lower, local.bounds[1]), (low, high), witness)
    )


def global_bounds(minimum: ProvedMinimum, level: float) -> Interval:
    (low, high), problem = minimum.candidate.certificate.optimum, minimum.candidate.problem
    assert isinstance(problem, MDLasso)
    gap = minimum.above_floor[1] - exact(problem.c) * exact(level)
    if not 0 <= gap <= GLOBAL_GAP * minimum.above_floor[0]:
        raise NotProved("the level that was searched is not within 1e-6 of the minimum")
    return low - gap, high


def sharp(centre: fmpq, radius: fmpq) -> float:
    """The float nearest to every number within `radius` of `centre`, give or take 2⁻¹⁸ ulp.

    Rounding first to 72 bits sends an exact tie to the even float, whichever side of it the centre fell on.
    """
    if radius > max(abs(centre) * TWO**-80, TWO**-1100):
        raise TooCoarse("a coefficient is not known to its last bit")
    unit = TWO ** (abs(centre.p).bit_length() - centre.q.bit_length() - 72)
    return nearest((centre / unit + fmpq(1, 2)).floor() * unit)


def _coefficients(problem: MDLasso, local: LocalMinimum) -> Floats:
    """The coefficients and then the intercept."""
    box, values = local.box, np.zeros(problem.shape[1] + 1)
    copies: dict[int, list[Expansion]] = {}
    for tie in local.ties:
        if len(places := np.flatnonzero(tie.mixture != 0)) == 1:
            copies.setdefault(int(places[0]), []).append(tie)
    for place, column in enumerate(box.columns.tolist()):
        centre, radius = ends(box.centre[place])[0], ends(box.radii[place])[0]
        multiples = {column: fmpq(1)} | {tie.column: tie.mixture[place] for tie in copies.get(place, [])}
        for j, share in _shares(problem, multiples).items():
            values[j] = sharp(centre * share, radius * abs(share))
    if not np.isfinite(values).all():
        raise NotProved("a coefficient is beyond the range of float64; rescale the data")
    return values


def _shares(problem: MDLasso, multiples: dict[int, fmpq]) -> dict[int, fmpq]:
    """How multiples of one column share its coefficient: least penalty norm, then least ‖β‖₂."""
    intercept = problem.shape[1]
    if intercept in multiples:
        return {intercept: fmpq(1)}
    prices = {j: exact(problem.norm.weights[j]) / abs(multiple) for j, multiple in multiples.items()}
    least = min(prices.values())
    cheapest = {j: multiple for j, multiple in multiples.items() if prices[j] == least}
    total = sum(multiple * multiple for multiple in cheapest.values())
    return {j: multiple / total for j, multiple in cheapest.items()}


def _dyadic(value: arb) -> str:
    mantissa, exponent = value.man_exp()
    return f"{int(mantissa):#x}p{exponent}"


def _read_box(problem: MDLasso, witness: Witness) -> Box:
    last = problem.shape[1]
    columns = read_list(witness, "columns", None, lambda j: type(j) is int and 0 <= j <= last)
    if len(set(columns)) != len(columns) or len(columns) > len(problem.loss.rows):
        raise NotProved("the witness's columns must be distinct, and no more than there are rows")
    if (last in columns) != problem.fit_intercept:
        raise NotProved(f"the witness must list the intercept, as column {last}, exactly if it is fitted")
    signs = read_list(witness, "signs", len(columns), lambda sign: type(sign) is int and abs(sign) == 1)
    centre, radii = (
        objects(map(_number, read_list(witness, key, len(columns), _is_dyadic)))
        for key in ("centre", "radii")
    )
    return Box(np.array(columns, np.intp), objects(signs), centre, radii)


def _is_dyadic(text: Any) -> bool:
    return isinstance(text, str) and bool(_DYADIC.fullmatch(text))


def _number(text: str) -> arb:
    mantissa, exponent = text.split("p")
    return arb((int(mantissa, 16), int(exponent)))


def _read_float(witness: Witness, key: str) -> float:
    value = witness.get(key)
    if type(value) is not float or not math.isfinite(value):
        raise NotProved(f"the witness's {key!r} is missing or malformed")
    return value
