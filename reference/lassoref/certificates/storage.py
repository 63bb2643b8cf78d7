"""Certificate files. docs/file-formats.md describes them."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from lassoref.certificates.errors import InvalidCertificate, NotProved
from lassoref.certificates.moments import ExactData
from lassoref.certificates.proving import digest, prove, sealed
from lassoref.certificates.solution import Solution
from lassoref.files import MAX_JSON_BYTES, PathLike, read_json, write_atomically
from lassoref.problems.records import estimated_bytes, from_record, record_text

FORMAT = "lassoref-certificate"
VERSION = 1


def save(solution: Solution, file: PathLike) -> None:
    if (size := estimated_bytes(solution.problem)) > MAX_JSON_BYTES:
        raise _too_long(f"about {size:,}")
    if digest(solution.problem) != solution.certificate.digest:
        raise ValueError("the problem's data have changed since it was solved; solve it again before saving")
    head = {"format": FORMAT, "version": VERSION, **_claims(solution)}
    lines = (f' "{key}": {json.dumps(value, allow_nan=False)},\n' for key, value in head.items())
    pieces = chain(["{\n", *lines, ' "problem": '], record_text(solution.problem), ["\n}\n"])
    write_atomically(file, _within_limit(pieces))


def _within_limit(pieces: Iterable[str]) -> Iterator[str]:
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > MAX_JSON_BYTES:
            raise _too_long(f"at least {size:,}")
        yield piece


def _too_long(size: str) -> ValueError:
    return ValueError(f"the certificate would take {size} bytes, and the limit is {MAX_JSON_BYTES:,}")


def verify(file: PathLike) -> Solution:
    """Prove a saved solution again, with no solver, and return it.

    Raises InvalidCertificate if the file claims anything that does not follow from its problem and witness,
    a plain ValueError if it is not a certificate that this release can read, and Undecided if its proof is
    past a limit.
    """
    document = read_json(file)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{file} is not a lassoref certificate: it lacks "format": "{FORMAT}"')
    if type(version := document.get("version")) is not int or version != VERSION:
        raise ValueError(
            f"{file} has format version {version!r:.80}, and this lassoref reads version {VERSION}"
        )
    try:
        problem = from_record(document.pop("problem", None))  # its lists are freed before the proof
    except (TypeError, ValueError) as error:
        raise InvalidCertificate(f"{file} does not hold a valid problem: {error}") from None

    certificate = _section(document, "certificate", file)
    if certificate.get("sha256") != digest(problem):
        raise InvalidCertificate(f"the problem in {file} is not the one that was proved: its hash differs")
    try:
        solution = sealed(prove(ExactData(problem), _section(certificate, "witness", file)), problem)
    except NotProved as error:
        raise InvalidCertificate(f"the proof in {file} fails: {error}") from None

    for section, proved in _claims(solution).items():
        claimed = _section(document, section, file)
        if extra := claimed.keys() - proved.keys():
            raise InvalidCertificate(f"{file} claims {min(extra)!r:.80}, of which the proof says nothing")
        for key, value in proved.items():
            if difference := _difference(key, claimed.get(key, "nothing"), value):
                raise InvalidCertificate(f"{file} claims {difference}")
    return solution


def _claims(solution: Solution) -> dict[str, dict[str, Any]]:
    certificate = solution.certificate
    return {
        "answer": {
            "coef": solution.coef.tolist(),
            "intercept": solution.intercept,
            "objective": solution.objective,
            "unique": solution.unique,
        },
        "certificate": {
            "kind": certificate.kind,
            "bounds": list(certificate.bounds),
            "sha256": certificate.digest,
            "witness": certificate.witness,
        },
    }


def _section(parent: dict[str, Any], key: str, file: PathLike) -> dict[str, Any]:
    if not isinstance(parent.get(key), dict):
        raise InvalidCertificate(f"{file} has no {key!r} object")
    return parent[key]


def _difference(name: str, claimed: Any, proved: Any) -> str | None:
    if isinstance(proved, list) and isinstance(claimed, list) and len(claimed) == len(proved):
        entries = enumerate(zip(claimed, proved, strict=True))
        return next(filter(None, (_difference(f"{name}[{i}]", *pair) for i, pair in entries)), None)
    if claimed == proved and isinstance(claimed, bool) == isinstance(proved, bool):
        return None
    return f"{name} = {claimed!r:.80}, but the proof gives {proved!r:.80}"
