"""Rows of cells from CSV, TSV and their kin, and numbers from cells."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

_SEPARATORS = "\t;,| "
_LINES_SAMPLED = 20
_LOOKS_NUMERIC = re.compile(r"[-+−]?(\d+([.,]\d+)*\.?|\.\d+)([eE][-+]?\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "?", "-"}


@dataclass(frozen=True)
class Format:
    encoding: str = "utf-8"
    decimal: str = "."
    separator: str | None = None
    skip: int = 0
    header: bool = True


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, without empty ones at the end
    separator: str
    width: int  # how many cells there were, empty ones included


def read_rows(path: Path, format: Format) -> Iterator[Row]:
    """The rows that are not empty."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".rds", ".rdata", ".mat", ".parquet", ".gz", ".zip"):
        raise ValueError(f"{path} is not plain text; save it as CSV")
    line = format.skip
    try:
        with path.open(encoding=format.encoding, newline="") as stream:
            lines = (text.removeprefix("\ufeff") for text in islice(stream, format.skip, None))
            head = list(islice(lines, _LINES_SAMPLED))
            if any("\0" in text for text in head):
                raise UnicodeError
            separator = format.separator or max(_candidates(format), key=lambda s: _score(head, s))
            reader = csv.reader(chain(head, lines), delimiter=separator, skipinitialspace=True, strict=True)
            for raw in reader:
                cells = list(map(str.strip, raw))
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield Row(line + 1, cells, separator, len(raw))
                line = format.skip + reader.line_num
    except UnicodeError:
        raise ValueError(
            f"{path} is not {format.encoding} text; save it as UTF-8, or name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line + 1}: check the quotation marks and the separator ({error})"
        ) from None


def _candidates(format: Format) -> str:
    return _SEPARATORS.replace(",", "") + "," if format.decimal == "," else _SEPARATORS


def _score(lines: list[str], separator: str) -> tuple[bool, int, int]:
    """The right separator splits the first lines evenly, and leaves the most cells that are numbers."""
    try:
        rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if any(row)]
    except csv.Error:
        return False, -1, -1
    numbers = sum(looks_numeric(cell.strip()) for row in rows for cell in row)
    return numbers > 0, numbers, sum(len(row) > 1 for row in rows)


def looks_numeric(cell: str) -> bool:
    return _LOOKS_NUMERIC.fullmatch(cell) is not None


def number(cell: str, place: str, format: Format, *, finite: bool = True, advice: str = "") -> float:
    """The float64 nearest to the decimal in `cell`. Unlike `float`, it does not take 1_0 for 10."""
    if format.decimal == "," and _MAY_BE_THOUSANDS.fullmatch(cell):
        raise ValueError(f"{place}: the point in {cell!r} may mark thousands; save numbers without grouping")
    try:
        value = float(cell.translate({ord(format.decimal): ".", ord("−"): "-", ord("_"): "?"}))
        if not finite or math.isfinite(value):
            return value
        fault = "is not a finite number"
    except ValueError:
        fault = f"is not a number{advice}"
        if looks_numeric(cell) and "," in cell:
            fault = "has a comma; give --decimal , if that is a decimal comma, and remove it if it groups"
    if cell.casefold() in _MISSING:
        what = f"{cell!r} is a missing value" if cell else "the cell is empty"
        raise ValueError(f"{place}: {what}; fill it in or remove the row")
    raise ValueError(f"{place}: {cell!r:.60} {fault}")
