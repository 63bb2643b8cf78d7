"""From failed trials to failures: each fault once, with its cause, its cures and its smallest example."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from lassoref.problems import Ball
from lassoref.validation.checking import clause, is_at_a_local_minimum, not_converged, with_causes
from lassoref.validation.evidence import Rule, establish, spread
from lassoref.validation.explanations import causes_of
from lassoref.validation.judge import judge
from lassoref.validation.report import Failure
from lassoref.validation.reproduction import reproduction
from lassoref.validation.shrinking import BUDGET, shrink
from lassoref.validation.stationarity import Point
from lassoref.validation.traits import conditions
from lassoref.validation.trials import WRONG, Bench, Trial, without
from lassoref.validation.variants import VARIANTS, Variant
from lassoref.validation.verdict import Cause

_SAMPLE = 10  # failures on which each variant is tried
_MOST_CRASHES = 6  # shown apart; any more are shown as one
_GROSS = 1e-3  # an error that no tolerance explains, in a solver that is otherwise exact


@dataclass(eq=False)
class _Fault:
    members: list[Trial]
    example: Trial
    causes: list[Cause] = field(default_factory=list)
    cures: list[Variant] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_failures(trials: list[Trial], bench: Bench) -> list[Failure]:
    by_flaw: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.flaw:
            by_flaw[trial.flaw].append(trial)
    wrong = [trial for trial in trials if trial.flaw in WRONG]
    rules, left = establish(wrong, [trial for trial in trials if trial.outcome == "passed"], bench)
    faults = [_explained(rule, bench) for rule in rules]
    for rule, fault in zip(rules, faults, strict=True):
        masked = [
            trial for trial in left if not rule.explanation.changes or rule.explanation.match(trial.point)
        ]
        if 0 < len(masked) <= len(rule.members) / 4:
            fault.members += masked
            fault.notes.append(
                f"On {len(masked)} of these the cause was not confirmed; audit again once it is mended."
            )
            left = without(left, masked)
    inside, outside = ([trial for trial in left if trial.flaw == flaw] for flaw in WRONG)
    faults += _unexplained(outside, bench)
    few = 0 < len(inside) <= len(outside) / 5
    if few and max(t.error for t in inside) <= 2 * max(t.error for t in outside):
        # The same overshoot, where the ball happens to be slack.
        faults[-1].members += inside
    else:
        faults += _unexplained(inside, bench)
    crashes = sorted(
        (flaw for flaw in by_flaw if flaw.startswith("crash")), key=lambda flaw: -len(by_flaw[flaw])
    )
    for flaw in crashes[_MOST_CRASHES:]:
        by_flaw[crashes[_MOST_CRASHES - 1]] += by_flaw.pop(flaw)
    faults += [_described(members, bench) for flaw, members in by_flaw.items() if flaw not in WRONG]
    if mutating := [
        trial for trial in trials if trial.outcome == "failed" and trial.reply and trial.reply.mutated
    ]:
        faults.append(_mutating(mutating, bench))
    faults.sort(key=lambda fault: -len(fault.members))
    return [_failure(fault, trials, bench) for fault in faults]


def _explained(rule: Rule, bench: Bench) -> _Fault:
    explanation, witness = rule.explanation, rule.witnesses[0]

    def stated(trial: Trial) -> set[str]:
        assert trial.verdict is not None
        return {cause.code for cause in with_causes(trial.verdict).causes} - {"infeasible"}

    witness = next((trial for trial in rule.witnesses if stated(trial) == explanation.codes), witness)
    as_checked = stated(witness)

    def keeps(trial: Trial) -> bool:
        """The cause still holds, and `check` on this problem alone is no less sure of it."""
        rtol = bench.settings.rtol_for(trial.problem)
        match = explanation.match(trial.point) if trial.flaw in WRONG else None
        if not (
            match and match.fits(rtol) and match.is_telling and trial.error >= min(witness.error, 100 * rtol)
        ):
            return False
        return stated(trial) in (as_checked, explanation.codes) and match.is_confirmed(rtol)

    example = shrink(witness, bench, keeps)
    rtol = bench.settings.rtol_for(example.problem)
    matches = [match for item in (explanation, *rule.alternatives) if (match := item.match(example.point))]
    matches = matches[:1] + [match for match in matches[1:] if match.fits(rtol) and match.is_confirmed(rtol)]
    remark = " (one of several causes that these problems cannot tell apart)" if len(matches) > 1 else ""
    if explanation.scale == "fitted" and not explanation.ridge:
        remark += "; the factor differs from problem to problem"
    fault = _Fault(list(rule.members), example, causes_of(matches, remark))
    if not explanation.codes:
        fault.notes.append(f"T{matches[0].sentence[1:]}.")
    if example.flaw == "infeasible":
        fault.causes.append(_own_cause(example))
    return fault


def _unexplained(left: list[Trial], bench: Bench) -> Iterator[_Fault]:
    """Wrong answers that solve no other problem, grouped by the variant that cures them."""
    while left:
        cures = _cures(left, bench)
        members = [trial for trial in left if not cures or cures[0].apply(trial.problem)]
        if len(members) < 0.9 * len(left) and _typical_error(members) < _GROSS:
            members, cures = left, []  # a loose tolerance is one fault, whatever eases a part of it
        rest = without(left, members)
        if len(rest) <= len(members) / 10:
            members, rest = left, []
        yield _without_explanation(members, cures, bench)
        left = rest


def _without_explanation(members: list[Trial], cures: list[Variant], bench: Bench) -> _Fault:
    typical = _typical_error(members)
    gave_up = sum(bool(trial.reply and trial.reply.gave_up) for trial in members) > len(members) / 2
    fault = _shrunk(members, cures, bench, lambda trial: trial.error >= min(typical, 0.01))
    bench.sandbox.reset()
    if bench.run(fault.example.problem).outcome == "passed":
        note = "Asked again, the solver passes on this problem: it depends on earlier calls or on chance."
        return _Fault(members, fault.example, notes=[note])
    if fault.example.flaw == "infeasible":
        fault.causes.append(_own_cause(fault.example))
    elif is_at_a_local_minimum(fault.example.verdict):
        fault.notes.append("The answer is a local minimum, but not the global one.")
    elif all(map(_is_needlessly_on_the_surface, spread(members, _SAMPLE))):
        fault.notes.append("The answer is on the ball's surface, where the minimum lies inside the ball.")
    elif typical < _GROSS or gave_up or all(variant.eases for variant in fault.cures):
        fault.causes.append(not_converged(max(trial.error for trial in members), "each of these answers"))
    return fault


def _is_needlessly_on_the_surface(trial: Trial) -> bool:
    """As when a projection does not first ask whether the point is inside."""
    problem = trial.point.problem
    if not isinstance(problem, Ball) or not math.isclose(trial.point.size, problem.strength, rel_tol=1e-6):
        return False
    truth = judge(problem, trial.point.answer).truth
    return truth is not None and Point(problem, truth.coef, None).size < 0.999 * problem.strength


def _typical_error(trials: list[Trial]) -> float:
    return sorted(trial.error for trial in trials)[len(trials) // 2]


def _cures(failures: list[Trial], bench: Bench) -> list[Variant]:
    """The variants that cure nearly every failure that they apply to, the most widely applicable first."""
    reach: dict[Variant, float] = {}
    sample = spread(failures, 4 * _SAMPLE)
    for variant in VARIANTS:
        problems = [problem for trial in sample if (problem := variant.apply(trial.problem))]
        tried, misses = spread(problems, _SAMPLE), 0
        for problem in tried:
            misses += bench.run(problem).outcome != "passed"
            if misses > len(tried) / 5:
                break
        else:
            if len(tried) >= min(3, len(sample)) and len(problems) >= len(sample) / 4:
                reach[variant] = len(problems) * (1 - misses / len(tried))
    return sorted(reach, key=lambda variant: -reach[variant])


def _shrunk(
    members: list[Trial],
    cures: list[Variant],
    bench: Bench,
    also: Callable[[Trial], bool] = lambda trial: True,
) -> _Fault:
    def cured(trial: Trial, variant: Variant) -> bool:
        problem = variant.apply(trial.problem)
        return problem is not None and bench.run(problem).outcome == "passed"

    def keeps(trial: Trial) -> bool:
        return trial.flaw == members[0].flaw and also(trial) and all(cured(trial, cure) for cure in cures[:1])

    smallest = sorted(members, key=lambda trial: trial.size)
    start = next(filter(keeps, smallest), None)
    costly = smallest[0].reply and smallest[0].reply.ending == "death"  # each try needs a new process
    example = shrink(start, bench, keeps, BUDGET / 4 if costly else BUDGET) if start else smallest[0]
    return _Fault(members, example, cures=[variant for variant in cures if cured(example, variant)][:3])


def _described(members: list[Trial], bench: Bench) -> _Fault:
    """A crash, a hang, or a reply that is no answer."""
    if members[0].flaw == "timeout":
        fault = _Fault(members, members[0])
    else:
        fault = _shrunk(members, _cures(members, bench), bench)
    fault.causes.append(_own_cause(fault.example))
    return fault


def _mutating(members: list[Trial], bench: Bench) -> _Fault:
    smallest = min(members, key=lambda trial: trial.size)
    example = shrink(smallest, bench, lambda trial: bool(trial.reply and trial.reply.mutated), BUDGET / 2)
    names = dict.fromkeys(
        name for trial in (example, *members) if trial.reply for name in trial.reply.mutated
    )
    return _Fault(
        members, example, [Cause("mutates-input", f"the solver changed its input {', '.join(names)}")]
    )


def _own_cause(trial: Trial) -> Cause:
    assert trial.flaw and trial.reply
    sentence = trial.reply.message if trial.verdict is None else clause(trial.verdict.reason)
    return Cause(trial.flaw.split()[0], sentence)


def _failure(fault: _Fault, trials: list[Trial], bench: Bench) -> Failure:
    example, members = fault.example, fault.members
    assert example.reply
    remark = "; ".join(
        str(cause) for cause in fault.causes if cause.code in ("crash", "timeout", "mutates-input")
    )
    if example.reply.answer is None and not remark:
        remark = example.reply.message
    rtol = bench.settings.rtol_for(example.problem)
    warned = [trial.reply.warnings for trial in members if trial.reply and trial.reply.warnings]
    families = {trial.family for trial in members}
    ran = [trial.problem for trial in trials if trial.outcome in ("passed", "failed")]
    return Failure(
        problem=example.problem,
        answer=example.reply.answer,
        verdict=None if example.verdict is None else replace(example.verdict, causes=tuple(fault.causes)),
        causes=tuple(fault.causes),
        cures=tuple(variant.phrase for variant in fault.cures),
        conditions=conditions([trial.problem for trial in members], ran),
        notes=tuple(fault.notes),
        count=len(members),
        families=tuple(family.name for family in bench.settings.families if family.name in families),
        warned=len(warned),
        warnings=example.reply.warnings or (warned[0] if warned else ()),
        reproduction=reproduction(
            example.problem,
            rtol,
            answer=example.reply.answer,
            remark=remark,
            scope=bench.settings.scope,
            solver=bench.sandbox.solver,
        ),
    )
