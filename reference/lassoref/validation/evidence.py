"""Telling a solver's rule from a coincidence, by the evidence of many problems.

One answer may solve another problem by luck. An audit states an explanation only if it accounts for
most failures like it, predicts the answers to new problems, and is proved on three.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from lassoref.problems import Problem
from lassoref.validation.draws import Draw
from lassoref.validation.explanations import Explanation, Match, as_conventions, leads
from lassoref.validation.families import FAMILIES
from lassoref.validation.generation import generate
from lassoref.validation.traits import traits
from lassoref.validation.trials import WRONG, Bench, Trial, without
from lassoref.validation.variants import with_data

T = TypeVar("T")
_SAMPLE = 32  # failures searched for leads in each round
_CANDIDATES = 6  # leads put to the test in each round
_PROOFS = 3
_MAJORITY = 0.6


@dataclass(frozen=True, eq=False)
class Rule:
    """An explanation that the audit has established."""

    explanation: Explanation
    members: list[Trial]
    witnesses: list[Trial]  # on which it was proved, the most telling first
    alternatives: list[Explanation]


def spread(items: list[T], count: int) -> list[T]:
    """At most `count` of `items`, from all over the list and at no regular step."""
    return [items[i] for i in sorted(np.random.default_rng(0).permutation(len(items))[:count])]


def establish(wrong: list[Trial], passed: list[Trial], bench: Bench) -> tuple[list[Rule], list[Trial]]:
    """The rules that explain the `wrong` answers, and the answers that they leave."""
    rules: list[Rule] = []
    refuted: set[Explanation] = set()
    while wrong and (rule := _next_rule(wrong, passed, bench, refuted)):
        rules.append(rule)
        refuted.add(rule.explanation)
        wrong = without(wrong, rule.members)
    return rules, wrong


def _next_rule(
    wrong: list[Trial], passed: list[Trial], bench: Bench, refuted: set[Explanation]
) -> Rule | None:
    sample = spread(wrong, _SAMPLE)
    votes: dict[Explanation, set[Trial]] = defaultdict(set)
    for parts in (1, 2):
        for trial in sample:
            for match in leads(trial.point, bench.settings.rtol_for(trial.problem), parts):
                for explanation in as_conventions(match) + [match.explanation] * match.is_telling:
                    votes[explanation].add(trial)
        ranked = sorted(votes, key=lambda item: -len(votes[item]) * _simplicity(item))
        # A compound explanation is worth the search only if no simple one has most of the votes.
        enough = [item for item in ranked if len(votes[item]) >= (0.7 if parts == 1 else 0.1) * len(sample)]
        for explanation in [item for item in enough if item not in refuted][:_CANDIDATES]:
            members, witnesses = _test(explanation, wrong, passed, bench)
            if members:
                rivals = [
                    item
                    for item in ranked
                    if votes[item] >= votes[explanation]
                    and _simplicity(item) >= _simplicity(explanation)
                    and item.codes - explanation.codes
                ]
                return Rule(explanation, members, witnesses, rivals)
            refuted.add(explanation)
    return None


def _simplicity(explanation: Explanation) -> float:
    unusual = not getattr(explanation.scale, "is_usual", True)
    return 0.85 ** (explanation.parts + explanation.fitted + unusual / 2)


def _test(
    explanation: Explanation, wrong: list[Trial], passed: list[Trial], bench: Bench
) -> tuple[list[Trial], list[Trial]]:
    """The failures that `explanation` accounts for and those that prove it, or none if it does not hold."""
    matches = {trial: explanation.match(trial.point) for trial in wrong}
    close = {trial: match for trial, match in matches.items() if match and match.is_close}
    hits = {trial: match for trial, match in close.items() if _supports(trial, match, bench)}
    # Zero has no factor or ridge term to fit, so it counts neither way.
    mute = {t for t in wrong if explanation.fitted and matches[t] is None and not t.point.active.any()}
    misses = [trial for trial in wrong if trial not in close and trial not in mute]
    if not hits or not _prevails(explanation, hits, misses, passed):
        return [], []
    best = sorted(hits, key=lambda trial: (-min(hits[trial].evidence, 3), trial.size))
    probes = [bench.run(problem) for problem in _probes(best[0], bench)]
    failed = [probe for probe in probes if probe.flaw in WRONG]
    predicted = {p: match for p in failed if (match := explanation.match(p.point)) and match.is_close}
    unforeseen = [probe for probe in failed if probe not in predicted and probe.point.active.any()]
    if len(predicted) < 2 * len(unforeseen):
        return [], []
    candidates = {trial: hits[trial] for trial in best[:8]}
    candidates |= {probe: match for probe, match in predicted.items() if _supports(probe, match, bench)}
    proved: list[Trial] = []
    for trial, match in candidates.items():
        if len(proved) < _PROOFS and match.is_confirmed(bench.settings.rtol_for(trial.problem)):
            proved.append(trial)
    return ([t for t in wrong if t in close or t in mute], proved) if len(proved) == _PROOFS else ([], [])


def _supports(trial: Trial, match: Match, bench: Bench) -> bool:
    return match.fits(bench.settings.rtol_for(trial.problem)) and match.is_telling


def _prevails(
    explanation: Explanation, hits: dict[Trial, Match], misses: list[Trial], passed: list[Trial]
) -> bool:
    """Whether the hits outnumber the misses among problems like them, also where the evidence is rich."""
    rich = [trial for trial, match in hits.items() if match.evidence > 1]
    shared = (
        frozenset.intersection(*(traits(trial.problem) for trial in hits)) if len(rich) > 2 else frozenset()
    )
    misses = [trial for trial in misses if shared <= traits(trial.problem)]
    rich_misses = [trial for trial in misses if trial.point.evidence > 1]
    if explanation.scale == "fitted" and not explanation.ridge:
        # A search along the path that stops early is exact for a nearby penalty, and is not a convention.
        if np.median([abs(np.log(match.factor + 1e-300)) for match in hits.values()]) < 0.2:
            return False
        rich_misses += [t for t in passed if shared <= traits(t.problem) and t.point.evidence > 1]
    return all(
        len(yes) >= _MAJORITY * (len(yes) + len(no)) for yes, no in ((hits, misses), (rich, rich_misses))
    )


def _probes(witness: Trial, bench: Bench) -> Iterator[Problem]:
    """New problems like the witness's: from its family, and of its own data rearranged."""
    problem, settings = witness.problem, bench.settings
    family = next(family for family in FAMILIES if family.name == witness.family)
    drawn = [
        generate(Draw(settings.seed, 0, number), family, witness.options or {}, settings)
        for number in range(4)
    ]
    yield from (other for other in drawn if not settings.skips(other))
    signs: Any = np.resize([1, -1], problem.shape[1])
    yield problem.replace(y=-problem.y)
    yield problem.replace(y=problem.y[::-1])
    yield with_data(problem, lambda X: X * signs)
    yield problem.replace(**{problem.tuning: 0.6 * problem.strength})
