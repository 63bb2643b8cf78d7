"""Seeded simulation studies that run in parallel, keep their finished work, and resume."""

import hashlib
import json
import numbers
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from joblib import Parallel, delayed

from lassoref.files import PathLike, write_atomically
from lassoref.theory.parallel import check_jobs, reproducibly

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
Trial = Callable[..., list[Row]]
Progress = Callable[[int, int], None]

_FORMAT = "lassoref-study-1"


def run_study(
    trial: Trial,
    cases: Sequence[Row],
    *,
    settings: Row | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: Progress | None = None,
) -> "pd.DataFrame":
    """The rows of `trial(rng, **case, **settings)` for every case, each beside its case's own columns.

    Cases, settings and rows are plain JSON values. A case's generator depends on `seed` and on that case
    alone, so neither the workers nor the other cases affect it. Finished cases are kept in the file
    `checkpoint` and are not run again. `progress` is told how many cases are finished, and out of how many.
    """
    import pandas as pd

    check_jobs(n_jobs)
    seed = whole_number("seed", seed, least=0)
    settings = settings or {}
    keyed = {_json(case): case for case in cases}
    if len(keyed) != len(cases):
        raise ValueError("the study lists a case twice; its repeats would not be independent")
    identity = {"study": f"{trial.__module__}.{trial.__name__}", "version": version("lassoref"), "seed": seed}
    store = _Checkpoint(checkpoint, identity | settings)
    waiting = [key for key in keyed if key not in store.finished]
    report = progress or (lambda done, total: None)
    report(len(keyed) - len(waiting), len(keyed))
    if waiting:
        store.save()  # an unwritable file is found before the work, not after
        jobs = (delayed(_run_case)(trial, key, keyed[key] | settings, seed) for key in waiting)
        try:
            with (
                warnings.catch_warnings(),
                closing(Parallel(n_jobs=n_jobs, return_as="generator_unordered")(jobs)) as results,
            ):
                warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")  # said when stopped
                for done, (key, rows) in enumerate(results, len(keyed) - len(waiting) + 1):
                    store.add(key, rows)
                    report(done, len(keyed))
        finally:
            store.save()
    return pd.DataFrame([case | row for key, case in keyed.items() for row in store.finished[key]])


def whole_number(name: str, value: Any, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, got {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, got {value}")
    return int(value)


def _run_case(trial: Trial, key: str, arguments: Row, seed: int) -> tuple[str, list[Row]]:
    rng = np.random.default_rng([seed, int.from_bytes(hashlib.sha256(key.encode()).digest())])
    rows = reproducibly(lambda: trial(rng, **arguments))
    return key, json.loads(_json(rows, sort_keys=False))  # fresh rows then equal restored ones


def _json(value: Any, sort_keys: bool = True) -> str:
    return json.dumps(value, sort_keys=sort_keys, default=lambda number: number.tolist())


class _Checkpoint:
    def __init__(self, file: PathLike | None, identity: Row) -> None:
        self.file = file
        self.identity = json.loads(_json(identity))
        self.finished: dict[str, list[Row]] = self._load(Path(file)) if file and Path(file).exists() else {}
        self.next_save = 0.0

    def _load(self, file: Path) -> dict[str, list[Row]]:
        try:
            saved = json.loads(file.read_bytes())
            identity, finished = dict(saved["settings"]), dict(saved["finished"])
            valid = saved["format"] == _FORMAT and all(
                isinstance(row, dict) for rows in finished.values() for row in rows
            )
        except (ValueError, KeyError, TypeError):
            valid = False
        if not valid:
            raise ValueError(f"{file} exists and is not a study's checkpoint; name another file")
        for name in self.identity | identity:
            if identity.get(name) != self.identity.get(name):
                raise ValueError(
                    f"{file} holds results for other settings: {name} is {identity.get(name)!r} there and "
                    f"{self.identity.get(name)!r} here; name another file"
                )
        return finished

    def add(self, key: str, rows: list[Row]) -> None:
        self.finished[key] = rows
        if time.monotonic() >= self.next_save:
            self.save()

    def save(self) -> None:
        if self.file:
            start = time.monotonic()
            record = {"format": _FORMAT, "settings": self.identity, "finished": self.finished}
            write_atomically(self.file, json.dumps(record))
            self.next_save = start + 20 * (time.monotonic() - start)  # saving takes a twentieth at most
