"""Coefficient files: bare numbers, named numbers, R's and pandas' CSV, JSON, and NumPy's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lassoref.cli.delimited import Format, number
from lassoref.cli.lists import Entry, arrange, number_entries
from lassoref.cli.names import Names, listed
from lassoref.cli.solutions import INTERCEPT
from lassoref.cli.sources import read_arrays
from lassoref.files import read_json
from lassoref.problems.inputs import Floats

_INTERCEPT_NAMES = ("(intercept)", "x.intercept.", "intercept", "intercept_", "const", "_cons")


@dataclass(frozen=True)
class Layout:
    """What the user says about the file."""

    coef_column: str | None = None
    coef_intercept: str | None = None  # "first", "last" or a number
    coef_scale: str | None = None
    omitted_are_zero: bool = False


@dataclass(frozen=True, eq=False)
class Coefficients:
    coef: Floats
    intercept: float | None
    scale: str | None  # "original" or "standardized", if the file or the user says
    note: str


def read_coefficients(path: Path, features: Sequence[str], format: Format, layout: Layout) -> Coefficients:
    """The file's coefficients in the order of `features`. NaN and infinity are left for the verdict."""
    scale, suffix = layout.coef_scale, path.suffix.lower()
    if suffix in (".json", ".npy", ".npz"):
        format = Format()
        document = read_json(path) if suffix == ".json" else _numpy_document(path)
        entries, scale = _document_entries(document, str(path), scale)
    else:
        entries = number_entries(path, format, layout.coef_column, preferred=scale)
    entries, intercept = _split(_without_row_numbers(entries, features), features, layout, path)
    slots = arrange(entries, Names(features, "feature"), str(path))
    missing = [name for name, entry in zip(features, slots, strict=True) if entry is None]
    if missing and not layout.omitted_are_zero:
        raise ValueError(
            f"{path} has no coefficient for {listed(missing)}; add it, or give --omitted-are-zero"
        )

    def value(entry: Entry) -> float:
        return number(entry.text, entry.place, format, finite=False)

    by = "position" if entries and entries[0].name is None else "name"
    return Coefficients(
        np.array([value(entry) if entry else 0.0 for entry in slots]),
        value(intercept) if intercept else None,
        scale,
        f"{path}: {len(entries)} coefficients matched by {by}, and {'an' if intercept else 'no'} intercept.",
    )


def names_an_intercept(name: str) -> bool:
    return name.casefold() in _INTERCEPT_NAMES


def _without_row_numbers(entries: list[Entry], features: Sequence[str]) -> list[Entry]:
    """R and pandas label an unnamed vector 1, 2, … or 0, 1, …, and glmnet an unnamed matrix V1, V2, …"""
    others = [entry for entry in entries if entry.name != INTERCEPT]
    labels = [entry.name or "" for entry in others]
    numberings = (
        [f"{v}{j + first}" for j in range(len(labels))] for v, first in (("", 0), ("", 1), ("V", 1))
    )
    if set(labels) <= set(features) or labels not in numberings:
        return entries
    return [entry if entry.name == INTERCEPT else entry._replace(name=None) for entry in entries]


def _split(
    entries: list[Entry], features: Sequence[str], layout: Layout, path: Path
) -> tuple[list[Entry], Entry | None]:
    """The coefficients, and the intercept if there is one."""
    found = [e for e in entries if e.name and names_an_intercept(e.name) and e.name not in features]
    twins = [entry for entry in entries if entry.name == INTERCEPT]
    if len(twins) == 2:  # glmnet's own, and then that of model.matrix's column of ones
        if Names(features, "feature").get(INTERCEPT) is not None:
            found = twins[:1]
        elif twins[1].text == "0":
            entries, found = ([e for e in some if e is not twins[1]] for some in (entries, found))
    where = layout.coef_intercept
    if len(found) + (where is not None) > 1:
        raise ValueError(f"the intercept is given twice, at {found[0].place} and once more")
    if found:
        return [entry for entry in entries if entry is not found[0]], found[0]
    if where in ("first", "last"):
        if len(entries) != len(features) + 1:
            raise ValueError(f"{path} has {len(entries)} values, not an intercept and {len(features)} more")
        return (entries[1:], entries[0]) if where == "first" else (entries[:-1], entries[-1])
    if where is None and len(entries) == len(features) + 1 and entries[0].name is None:
        hint = " (or is the first 0 the header that pandas writes?)" if entries[0].text == "0" else ""
        raise ValueError(
            f"{path} has {len(entries)} values for {len(features)} features; if one is the intercept, "
            f"give --coef-intercept first or --coef-intercept last{hint}"
        )
    return entries, None if where is None else Entry(None, where, "--coef-intercept")


def _numpy_document(path: Path) -> Any:
    arrays = {name: array.squeeze().tolist() for name, array in read_arrays(path).items()}
    return arrays.get("", arrays)


def _document_entries(document: Any, place: str, scale: str | None) -> tuple[list[Entry], str | None]:
    """The values in a JSON or NumPy file, and their scale. `scale` is the one that the user gave."""
    if not isinstance(document, dict):
        return _json_entries(document, None, place), scale
    if "certificate" in document and isinstance(document.get("answer"), dict):
        problem = document.get("problem")
        document = document["answer"] | {
            "features": problem.get("feature_names") if isinstance(problem, dict) else None
        }
    key = next((key for key in ("coef", "coef_") if key in document), None)
    if key is None:  # the keys are the features
        return _json_entries(document, None, place), scale
    names, stated = document.get("features"), document.get("scale")
    if stated == "standardized" and scale == "original" and isinstance(document.get("original"), dict):
        document, stated = document["original"], "original"
    if stated not in (None, "original", "standardized") or (stated and scale and stated != scale):
        raise ValueError(f"{place} says that its scale is {stated!r:.40}, not {scale or 'one that is known'}")
    entries = _json_entries(document.get(key), names, place)
    intercept = document.get("intercept", document.get("intercept_"))
    if intercept is not None:
        entries += _json_entries(intercept, [INTERCEPT], f"{place}, intercept")
    return entries, stated or scale


def _json_entries(values: Any, names: Any, place: str) -> list[Entry]:
    if isinstance(values, dict):
        names, values = list(values), list(values.values())
    values = values if isinstance(values, list) else [values]
    if names is None:
        names = [None] * len(values)
    elif not isinstance(names, list) or [type(name) for name in names] != [str] * len(values):
        raise ValueError(f"{place} has {len(values)} values, and needs as many names, got {names!r:.80}")
    entries = []
    for position, (name, value) in enumerate(zip(names, values, strict=True)):
        if isinstance(value, list) and len(value) == 1:  # as R's jsonlite writes a number
            (value,) = value
        where = f"{place}, {f'value {position + 1}' if name is None else repr(name)}"
        if type(value) not in (int, float):
            raise ValueError(f"{where}: expected a number, got {value!r:.60}")
        entries.append(Entry(name, repr(value), where))
    return entries
