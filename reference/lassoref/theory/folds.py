"""Validation sets, and condition C2 on them: none is empty and no two overlap."""

import numbers
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lassoref.problems import Problem
from lassoref.problems.inputs import Floats, Indices, read_only

_FORMS = 'a count, "loo", a list of validation index arrays or a scikit-learn splitter'


@dataclass(frozen=True, eq=False, repr=False)
class Folds:
    """Disjoint validation sets. Each is predicted from all other rows, unless a splitter chose fewer."""

    validation: tuple[Indices, ...]
    row_weights: Floats
    chosen_training: tuple[Indices | None, ...]  # None stands for all other rows

    def __len__(self) -> int:
        return len(self.validation)

    @property
    def c_n(self) -> int:
        """The size of the smallest validation set."""
        return min(map(len, self.validation))

    def training(self, fold: int) -> Indices:
        chosen = self.chosen_training[fold]
        return (
            np.delete(np.arange(len(self.row_weights)), self.validation[fold]) if chosen is None else chosen
        )

    def share(self, fold: int) -> float:
        """The training rows' share of the total weight, by which a fold's `lam` is scaled."""
        left_out = self.row_weights[self.validation[fold]].sum() / self._total_weight
        if (
            self.chosen_training[fold] is None and left_out < 0.5
        ):  # no pass over all rows, and no cancellation
            return float(1 - left_out)
        return float(self.row_weights[self.training(fold)].sum() / self._total_weight)

    @cached_property
    def _total_weight(self) -> float:
        return float(self.row_weights.sum())

    def mean_weights(self, fold: int) -> Floats:
        """Weights that sum to one, for a mean over the fold's validation rows."""
        weights = self.row_weights[self.validation[fold]]
        return weights / weights.sum()

    def training_problem(self, problem: Problem, fold: int) -> Problem:
        """`problem` on the fold's training rows, at the same strength."""
        rows = self.training(fold)
        weights = None if problem.sample_weight is None else problem.sample_weight[rows]
        return problem.replace(X=problem.X[rows], y=problem.y[rows], sample_weight=weights)

    def __repr__(self) -> str:
        return f"Folds(count={len(self)}, c_n={self.c_n})"


def make_folds(folds: Any, problem: Problem) -> Folds:
    """Read a count, "loo", a list of validation indices or of (training, validation) pairs, or a splitter.

    A count gives consecutive blocks of rows, the larger first, as scikit-learn's unshuffled `KFold` does.
    """
    rows = problem.shape[0]
    validation, training = [], []
    owner = np.full(rows, -1)
    for fold, split in enumerate(_splits(folds, problem)):
        fitted, held_out = split if _is_pair(split) else (None, split)
        held_out = _indices(held_out, f"validation set {fold}", rows)
        if not held_out.size:
            raise ValueError(f"validation set {fold} is empty, which breaks condition C2")
        if (taken := held_out[owner[held_out] >= 0]).size:
            raise ValueError(
                f"validation sets {owner[taken[0]]} and {fold} overlap in row {taken[0]}, "
                "which breaks condition C2"
            )
        owner[held_out] = fold
        validation.append(held_out)
        training.append(None if fitted is None else _training(fitted, held_out, fold, rows))
    if not validation:
        raise ValueError("folds is empty, and condition C2 needs at least one validation set")
    result = Folds(tuple(validation), problem.row_weights, tuple(training))
    _require_weight(result)
    return result


def blocks(rows: int, count: int) -> list[Indices]:
    if count < 2:
        raise ValueError(f"cross-validation needs at least 2 folds, got {count}")
    if count > rows:
        raise ValueError(f"{count} folds of {rows} rows leave a fold empty, which breaks condition C2")
    return np.array_split(np.arange(rows), count)


def _splits(folds: Any, problem: Problem) -> Iterable[Any]:
    rows = problem.shape[0]
    if isinstance(folds, str):
        if folds != "loo":
            raise ValueError(f"folds must be {_FORMS}, got {folds!r:.80}")
        folds = rows
    if isinstance(folds, numbers.Integral) and not isinstance(folds, bool):
        return blocks(rows, int(folds))
    if hasattr(folds, "get_n_splits") or (hasattr(folds, "split") and not isinstance(folds, Iterable)):
        return folds.split(problem.X, problem.y)
    if isinstance(folds, bytes | Mapping | Set) or not isinstance(folds, Iterable):
        raise TypeError(f"folds must be {_FORMS}, got {folds!r:.80}")
    return folds


def _is_pair(split: Any) -> bool:
    return isinstance(split, tuple | list) and len(split) == 2 and all(np.ndim(part) == 1 for part in split)


def _indices(values: Any, name: str, rows: int) -> Indices:
    array = np.asarray(sorted(values) if isinstance(values, Set) else values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a list of row indices, got {values!r:.80}")
    if (outside := array[(array < 0) | (array >= rows)]).size:
        raise ValueError(f"{name} names row {outside[0]}, but X has rows 0 to {rows - 1}")
    array = np.sort(array).astype(np.intp)
    if (repeated := array[1:][array[1:] == array[:-1]]).size:
        raise ValueError(f"{name} names row {repeated[0]} twice, which breaks condition C2")
    return read_only(array)


def _training(values: Any, held_out: Indices, fold: int, rows: int) -> Indices | None:
    fitted = _indices(values, f"training set {fold}", rows)
    if (shared := np.intersect1d(fitted, held_out, assume_unique=True)).size:
        raise ValueError(f"fold {fold} both trains and validates on row {shared[0]}")
    return None if len(fitted) + len(held_out) == rows else fitted


def _require_weight(folds: Folds) -> None:
    counted = folds.row_weights > 0
    total = np.count_nonzero(counted)
    for fold, (held_out, chosen) in enumerate(zip(folds.validation, folds.chosen_training, strict=True)):
        inside = np.count_nonzero(counted[held_out])
        if not inside:
            raise ValueError(
                f"validation set {fold} has no sample weight, so it is as good as empty (condition C2)"
            )
        if not (total - inside if chosen is None else counted[chosen].any()):
            raise ValueError(f"fold {fold} leaves no row of positive weight to train on")
