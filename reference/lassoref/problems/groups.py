"""Reading `groups`: one label per column, or a list of index lists."""

from collections.abc import Iterable, Mapping, Set
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from lassoref.problems.inputs import Indices


class Partition(NamedTuple):
    """The groups in order of first appearance."""

    groups: tuple[Indices, ...]  # the columns of each
    sizes: Indices
    order: Indices  # the columns, group after group
    group_of: Indices


def partition(groups: Any, columns: int) -> Partition:
    if isinstance(groups, np.ndarray) and groups.ndim == 1 and groups.dtype.kind in "iu":
        order, sizes = _from_labels(groups, columns)
    elif isinstance(groups, str | bytes | Mapping | Set) or not isinstance(groups, Iterable):
        raise TypeError(f"groups must be one label per column or a list of index lists, got {groups!r:.80}")
    else:
        items = list(groups)
        nested = items and isinstance(items[0], Iterable) and not isinstance(items[0], str | bytes)
        order, sizes = _from_lists(items, columns) if nested else _from_labels(_codes(items), columns)
    group_of = np.empty(columns, np.intp)
    group_of[order] = np.arange(len(sizes)).repeat(sizes)
    order.flags.writeable = group_of.flags.writeable = False
    if not np.count_nonzero(sizes - sizes[0]):
        return Partition(tuple(order.reshape(len(sizes), -1)), sizes, order, group_of)
    ends = [0, *sizes.cumsum().tolist()]
    return Partition(tuple([order[start:stop] for start, stop in pairwise(ends)]), sizes, order, group_of)


def _codes(labels: list[Any]) -> Indices:
    codes: dict[Any, int] = {}
    for column, label in enumerate(labels):
        if not isinstance(label, str | int | float | np.generic) or label != label:
            raise ValueError(f"groups needs a label for column {column}, got {label!r:.80}")
    return np.array([codes.setdefault(label, len(codes)) for label in labels], np.intp)


def _from_labels(labels: Indices, columns: int) -> tuple[Indices, Indices]:
    if len(labels) != columns:
        raise ValueError(f"groups must have one label per column ({columns}), got {len(labels)}")
    if not np.count_nonzero(labels[1:] < labels[:-1]):  # the usual case; sorting costs a fifth of a small fit
        changes = np.empty(columns + 1, bool)
        changes[0], changes[1:-1], changes[-1] = True, labels[1:] != labels[:-1], True
        ends = changes.nonzero()[0]
        return np.arange(columns), ends[1:] - ends[:-1]
    _, first, code, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(first[code], kind="stable"), sizes[np.argsort(first)]


def _from_lists(lists: list[Any], columns: int) -> tuple[Indices, Indices]:
    arrays = [np.asarray(sorted(group) if isinstance(group, Set) else group) for group in lists]
    for number, group in enumerate(arrays):
        if group.ndim != 1 or group.size == 0 or group.dtype.kind not in "iu":
            raise ValueError(
                f"group {number} must list one or more column indices, got {lists[number]!r:.80}"
            )
    order = np.concatenate(arrays, dtype=np.intp)
    outside = order[(order < 0) | (order >= columns)]
    if outside.size:
        raise ValueError(f"groups name column {outside[0]}, but X has columns 0 to {columns - 1}")
    counts = np.bincount(order, minlength=columns)
    if counts.max() > 1:
        column = int(np.argmax(counts > 1))
        owners = " and ".join(
            str(number) for number, group in enumerate(arrays) for j in group if j == column
        )
        raise ValueError(f"groups overlap: column {column} is in groups {owners}")
    if counts.min() == 0:
        raise ValueError(f"column {np.argmin(counts)} is in no group")
    return order, np.array([len(group) for group in arrays], np.intp)
