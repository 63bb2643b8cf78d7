"""The scoreboard: every installed peer audited at default and tight settings, as Markdown."""

from collections.abc import Callable, Iterator, Sequence

from lassoref.certificates import Undecided
from lassoref.problems import ESTIMATORS
from lassoref.validation.auditor import audit
from lassoref.validation.peers import Peer, version
from lassoref.validation.peers.confirmations import FINDINGS
from lassoref.validation.protocol import PROGRAM_TIMEOUT
from lassoref.validation.report import Failure, Report

CASES = 200
_SKIP = ["many-columns"]  # minutes for the slowest peers, and being slow is not being wrong
_TIMEOUT = 5.0  # a slow wrong answer is asked for hundreds of times while it is shrunk
_ROUNDING_LEVEL = 1e-15

_INTRODUCTION = """\
# Scoreboard

Released solvers, audited on {cases} small problems each: level `standard`, seed 0, `rtol=1e-6`, dense float64
data, without the `many-columns` family. The problems are awkward on purpose, so the counts say where a solver
needs care, not how often it fails on ordinary data. They are not a ranking: the solvers support different
options, and so get different problems. [conventions.md](conventions.md) has the documented conventions, which
the adapters convert and which are never counted as failures.

This page is generated, with the `peers` extra and R's glmnet installed, by

```text
lassoref scoreboard --out docs/scoreboard.md
```

## Counts

A failure is *silent* if it came with no warning and no status that reports it. *Declined* inputs are those
that a package refuses or that its manual advises against. Most failures that tight settings remove are the
price of a fast default, not bugs. A problem that takes over {timeout:g} seconds (more in R) counts as failed,
and the rest of its family as undecided, so those counts can differ between machines.

| solver | version | estimator | settings | passed | failed | silent | declined | undecided |
|---|---|---|---|--:|--:|--:|--:|--:|"""

_REMAINING = """
## What tight settings leave

`lassoref audit --peer NAME --tight` shows examples.

| solver | problems | what the audit saw |
|---|--:|---|"""

_CONFIRMED = """
## Findings, confirmed without lassoref

Each script below uses the package alone, and was run to make this page. It prints the package's own objective
at its answer, and at a better point. Some come from audits with other options than those above, such as
`--features sparse` or `--estimator GroupLasso`.

- A **bug** is a wrong answer or a crash on valid input, which iterating for longer does not cure.
- A **limit** is a kind of input that the method does not handle, such as degenerate or badly scaled data.
- A **loose default** is a documented setting that stops early."""


def scoreboard(names: Sequence[str], cases: int, progress: Callable[[str], None]) -> str:
    installed = [name for name in names if version(name)]
    rows, remaining = [], []
    for name in installed:
        for peer in (Peer(name), Peer(name, tight=True)):
            progress(f"auditing {peer.title}")
            report = _audit(peer, cases)
            rows.append(_row(peer, report))
            if peer.tight:
                remaining += [
                    _cells(name, failure.count, _description(failure)) for failure in report.failures
                ]
    lines = [_INTRODUCTION.format(cases=cases, timeout=_TIMEOUT), *rows]
    if missing := [name for name in names if name not in installed]:
        lines += ["", f"Not installed, so not audited: {', '.join(missing)}."]
    if remaining:
        lines += [_REMAINING, *remaining]
    return "\n".join([*lines, _CONFIRMED, *_findings(installed, progress), ""])


def _audit(peer: Peer, cases: int) -> Report:
    estimator = peer.package.estimators[0]
    peer.prepare(estimator)
    features = peer.features(estimator)
    timeout = PROGRAM_TIMEOUT if peer.name == "glmnet" else _TIMEOUT
    report = audit(peer, ESTIMATORS[estimator], features, cases=cases, skip=_SKIP, timeout=timeout)
    if not report.counts.passed:  # a released solver gets something right, so the fault is on this side
        raise Undecided(f"{peer.title} passed no problem; see lassoref audit --peer {peer.name}")
    return report


def _row(peer: Peer, report: Report) -> str:
    counts = report.counts
    settings = f"`{peer.package.tight}`" if peer.tight else "default"
    numbers = counts.passed, counts.failed, counts.silent, counts.unsupported, counts.undecided
    return _cells(peer.name, peer.version, report.settings.kind.__name__, settings, *numbers)


def _cells(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _description(failure: Failure) -> str:
    verdict = failure.verdict
    if verdict is not None and verdict.optimum == 0 and verdict.objective < _ROUNDING_LEVEL:
        what = (
            f"Harmless in the smallest example: an objective of {verdict.objective:.0e} for an optimum of 0."
        )
    else:
        what = f"`{'`, `'.join(failure.codes)}`." if failure.codes else "A wrong answer."
        what += "".join(f" Passes {cure}." for cure in failure.cures[:1])
    warned = f" Warned on {failure.warned}." if failure.warned else ""
    return f"{what}{warned} Families: {', '.join(failure.families)}."


def _findings(names: list[str], progress: Callable[[str], None]) -> Iterator[str]:
    for finding in (finding for finding in FINDINGS if finding.peer in names):
        progress(f"confirming a finding in {finding.peer}")
        shown = finding.confirm()
        if shown is None:
            yield f"\nAn earlier finding in {finding.peer} ({finding.kind}) does not show in this version."
            continue
        language = "r" if finding.peer == "glmnet" else "py"
        yield f"\n### {finding.peer} {version(finding.peer)}: {finding.kind}\n\n{finding.summary}\n{shown}\n"
        yield f"```{language}\n{finding.script}\n```"
