"""One value for each column or group, by position or by name: groups, penalty weights and coefficients."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lassoref.cli.delimited import Format, Row, looks_numeric, number, read_rows
from lassoref.cli.names import Names, listed
from lassoref.cli.paths import claim
from lassoref.problems.inputs import Floats


class Entry(NamedTuple):
    name: str | None
    text: str
    place: str


def side_rows(path: Path, format: Format) -> list[Row]:
    """The rows of a file beside the data, which shares only its encoding and decimal mark."""
    rows = list(read_rows(path, replace(format, separator=None, skip=0)))
    if not rows:
        raise ValueError(f"{path} is empty")
    return rows


def is_value(cell: str) -> bool:
    return looks_numeric(cell) or cell.casefold().lstrip("+-") in ("nan", "inf", "infinity", "na")


def number_entries(
    path: Path, format: Format, column: str | None = None, preferred: str | None = None
) -> list[Entry]:
    """Numbers down a column or along a row, with or without names and a header.

    Of several columns, `column` is taken, or else `preferred` if it is there.
    """
    rows = side_rows(path, format)
    if rows[0].cells[3:5] == ["sparse", "Matrix"] and len(rows) > 1:
        rows = _as_r_prints_them(rows[1], rows[2:])
    first, last = rows[0], rows[-1]
    if all(is_value(cell) for row in rows for cell in row.cells):
        if len(rows) > 1 and first.separator != " " and any(len(row.cells) > 1 for row in rows):
            raise ValueError(f"{path} has several columns of numbers and no header (or give --decimal ,)")
        return [Entry(None, cell, f"{path}, line {row.line}") for row in rows for cell in row.cells]
    if all(len(row.cells) == 2 for row in rows) and is_value(last.cells[0]) and not is_value(last.cells[1]):
        rows = [row._replace(cells=row.cells[::-1]) for row in rows]  # value, name
        first, last = rows[0], rows[-1]
    # pandas heads an unnamed column with 0
    has_header = not is_value(first.cells[-1]) or first.cells[0] == "" or len(first.cells) < len(last.cells)
    header, body = (first.cells, rows[1:]) if has_header else ([], rows)
    column = preferred if column is None and preferred in header else column
    if len(body) == 1 and len(header) == len(last.cells) > 1 and column is None:
        start = int(header[0] == "")
        if len(header) > start + 1 and all(map(is_value, last.cells[start:])):
            pairs = zip(header[start:], last.cells[start:], strict=True)
            return [Entry(name, cell, f"{path}, column {name!r:.60}") for name, cell in pairs]
    return _down_a_column(path, header, body, column)


def _as_r_prints_them(header: Row, body: list[Row]) -> list[Row]:
    """coef(fit) on the console has a point for zero, and no quotes round a name with spaces."""
    count = len(header.cells)

    def mended(cells: list[str]) -> list[str]:
        name = [" ".join(cells[:-count])] if len(cells) > count else []
        return name + ["0" if cell == "." else cell for cell in cells[-count:]]

    if is_value(header.cells[-1]) or header.cells[-1] == ".":  # a column with no name has no header line
        count = 1
        return [row._replace(cells=mended(row.cells)) for row in (header, *body)]
    return [header, *(row._replace(cells=mended(row.cells)) for row in body)]


def _down_a_column(path: Path, header: list[str], body: list[Row], column: str | None) -> list[Entry]:
    if not body:
        raise ValueError(f"{path} holds no numbers")
    if header and len(body[0].cells) > 1 and not any(map(is_value, body[0].cells)):
        raise ValueError(
            f"{path}, line {body[0].line}: expected a number; is there a title above the header?"
        )
    width = max(len(row.cells) for row in body)
    header = [""] * (width - len(header)) + header
    table = [row.cells + [""] * (len(header) - len(row.cells)) for row in body]
    # After a column of row numbers, as R and pandas add, a column of text holds the names.
    named = int(width > 2 and header[0] == "" and not any(is_value(cells[1]) for cells in table))
    if column is not None:
        chosen = Names(header, f"column of {path}").find(column, "--coef-column")
    elif len(header) > named + 2:
        choices = listed(header[named + 1 :])
        raise ValueError(f"{path} has several columns of values ({choices}); keep one, or give --coef-column")
    else:
        chosen = len(header) - 1
    return [
        Entry(cells[named] if chosen > named else None, cells[chosen], f"{path}, line {row.line}")
        for row, cells in zip(body, table, strict=True)
    ]


def arrange(
    entries: Sequence[Entry], names: Names, source: str, unused: Collection[str] = ()
) -> list[Entry | None]:
    """The entry of each name, or None. Entries for `unused` columns of the data file are passed over."""
    count = len(names.names)
    if all(entry.name is None for entry in entries):
        if len(entries) != count:
            raise ValueError(f"{source} has {len(entries)} values, but one per {names.what} makes {count}")
        return list(entries)
    slots: list[Entry | None] = [None] * count
    for entry in entries:
        if entry.name is None:
            raise ValueError(f"{entry.place}: {entry.text!r:.60} has no name, though other values have")
        if entry.name not in unused:
            position = names.find(entry.name, entry.place)
            if earlier := slots[position]:
                both = f"{earlier.text!r:.40} and {entry.text!r:.40}"
                raise ValueError(f"{entry.place}: {names.names[position]!r} is given twice, as {both}")
            slots[position] = entry
    return slots


def read_groups(given: str, features: Sequence[str], unused: Collection[str], format: Format) -> list[str]:
    """The group label of each feature."""
    names = Names(features, "feature")
    if path := _as_file(given, "--groups"):
        entries = _group_entries(path, names, unused, format)
    elif ";" in given:
        groups = enumerate(given.strip("; ").split(";"), 1)
        entries = [Entry(name, f"group {g}", "--groups") for g, group in groups for name in group.split(",")]
    else:
        entries = _inline(given, "--groups")
    slots = arrange(entries, names, str(path or "--groups"), unused)
    missing = [name for name, entry in zip(features, slots, strict=True) if not (entry and entry.text)]
    if missing:
        raise ValueError(f"--groups puts {listed(missing)} in no group; add it, or leave it out with --drop")
    return [entry.text for entry in slots if entry]


def _group_entries(path: Path, names: Names, unused: Collection[str], format: Format) -> list[Entry]:
    rows = side_rows(path, format)
    start = int(rows[0].cells[0] == "" and len(rows[0].cells) == 3)  # row numbers, from R or pandas
    if len(rows) == 1:
        return [Entry(None, cell, str(path)) for cell in rows[0].cells]
    if all(len(row.cells) == 1 for row in rows):
        header = int(
            len(rows) == len(names.names) + 1 and rows[0].cells[0].casefold() in ("group", "groups", "x")
        )
        return [Entry(None, row.cells[0], f"{path}, line {row.line}") for row in rows[header:]]
    if len(rows[0].cells) == 1:
        raise ValueError(f"{path}, line {rows[0].line}: expected a name and a group; is it a title?")
    swapped = rows[0].cells[start].casefold() == "group" and names.get("group") is None
    entries = []
    for row in rows:
        name, label, *rest = [*row.cells[start:], "", ""]
        name, label = (label, name) if swapped else (name, label)
        if any(rest):
            raise ValueError(f"{path}, line {row.line}: expected a column's name and its group, and no more")
        if row is not rows[0] or name in unused or names.get(name) is not None:
            entries.append(Entry(name, label, f"{path}, line {row.line}"))
    return entries


def read_weights(
    given: str, names: Names, defaults: Floats, unused: Collection[str], format: Format
) -> Floats:
    """One penalty weight for each of `names`. Those that a named list leaves out keep their default."""
    path = _as_file(given, "--weights")
    entries = number_entries(path, format) if path else _inline(given, "--weights")
    weights = np.array(defaults, dtype=np.float64)
    for position, entry in enumerate(arrange(entries, names, str(path or "--weights"), unused)):
        if entry:
            weights[position] = number(entry.text, entry.place, format if path else Format())
            if weights[position] < 0:
                raise ValueError(
                    f"{entry.place}: the weight of {names.names[position]!r} is negative, {entry.text}"
                )
    return weights


def _as_file(given: str, option: str) -> Path | None:
    if os.path.exists(given):  # unlike Path.exists, false for a list too long to be a file's name
        claim(Path(given), writing=False)
        return Path(given)
    if given.lower().endswith((".csv", ".tsv", ".txt")):
        raise ValueError(f"{option} names the file {given}, which does not exist")
    return None


def _inline(given: str, option: str) -> list[Entry]:
    parts = (item.rpartition("=") for item in given.split(","))
    return [Entry(name.strip() if equals else None, text.strip(), option) for name, equals, text in parts]
