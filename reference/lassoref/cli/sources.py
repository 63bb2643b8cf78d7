"""Data files as named columns of numbers: delimited text, .npz and svmlight."""

import math
import re
import zipfile
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from lassoref.cli.delimited import Format, Row, looks_numeric, number, read_rows
from lassoref.cli.names import listed, tidy
from lassoref.problems import inputs
from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Matrix

SVMLIGHT_SUFFIXES = (".svm", ".svmlight", ".libsvm")
MOST_SPARSE_COLUMNS = 10**7
_NO_NAME = re.compile(r"|Unnamed: 0|\.\.\.1")  # as written, and as pandas and readr write it back


class TextSource:
    """A table with a header. Only the columns that are asked for need to hold numbers."""

    target = None

    def __init__(self, path: Path, format: Format) -> None:
        self.path, self.format = path, format
        self.notes: list[str] = []
        rows = read_rows(path, format)
        head = list(islice(rows, 20))
        if len(head) <= format.header:
            raise ValueError(f"{path} has no rows of data")
        self._rows: Iterator[Row] = chain(head[format.header :], rows)
        width = max(len(row.cells) for row in head)
        header = self._header(head) if format.header else [f"V{j + 1}" for j in range(width)]
        self._offset = int(bool(_NO_NAME.fullmatch(header[0])))
        if self._offset:
            self.notes.append("The unnamed first column holds row names, and is not a feature.")
        self.names = self.features = header[self._offset :]
        _require_distinct(self.names, path)

    def _header(self, head: list[Row]) -> list[str]:
        first, *body = head
        names = [tidy(cell) for cell in first.cells]
        place = f"{self.path}, line {first.line}"
        if re.match(r"\S+ \d+:\S+( \d+:\S+)*$", " ".join(first.cells)):
            raise ValueError(f"{self.path} looks like svmlight; give it the ending .svm")
        width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
        for row in body[:-1]:
            if len(row.cells) >= width and not any(map(looks_numeric, row.cells)) and len(names) < width:
                raise ValueError(
                    f"{place}: {names[0]!r:.60} looks like a title above the header; "
                    f"remove it or give --skip {row.line - 1}"
                )
        counted = [str(j) for j in range(len(names))]
        if all(map(looks_numeric, names)) and names != counted:
            raise ValueError(f"{place}: expected column names, got numbers; add a header or give --no-header")
        if all(len(row.cells) == len(names) + 1 for row in body) and _are_row_names(body):
            return ["", *names]  # R's write.table gives them no header cell
        if "" in names[1:]:
            raise ValueError(
                f"{place}: column {names.index('', 1) + 1} has no name; name it, or give --skip for a title"
            )
        return names

    def read(self, features: Sequence[int], others: Sequence[int]) -> tuple[Matrix, list[Floats]]:
        columns = [j + self._offset for j in (*features, *others)]
        width = len(self.names) + self._offset
        pick, X, rest = itemgetter(*columns), array("d"), array("d")
        for line, cells, _, written in self._rows:
            if not len(cells) <= width <= written:
                raise ValueError(
                    f"{self.path}, line {line}: {written} cells under {width} column names; look for a "
                    "missing cell or name, a decimal comma, a footer, or a title above the header (--skip)"
                )
            cells += [""] * (width - len(cells))
            values = self._numbers(pick(cells), columns, line)
            X.fromlist(values[: len(features)])
            rest.fromlist(values[len(features) :])
        vectors = np.frombuffer(rest).reshape(-1, len(others)).T
        return np.frombuffer(X).reshape(-1, len(features)), list(vectors)

    def _numbers(self, cells: Sequence[str], columns: list[int], line: int) -> list[float]:
        text, points = "\0".join(cells), self.format.decimal == "."
        if "_" not in text and (points or "." not in text):
            try:
                values = list(map(float, cells if points else text.replace(",", ".").split("\0")))
                if len(values) == len(cells) and math.isfinite(sum(values)):
                    return values
            except ValueError:
                pass  # the slower loop below says which cell, and why
        places = (f"{self.path}, line {line}, column {self.names[j - self._offset]!r:.60}" for j in columns)
        advice = (
            "; correct it, leave the column out with --drop or, if it is a factor, save the 0/1 columns "
            "that were fitted (model.matrix in R, get_dummies(dtype=int) in pandas)"
        )
        return [number(c, place, self.format, advice=advice) for c, place in zip(cells, places, strict=True)]


def _are_row_names(body: list[Row]) -> bool:
    """Text, or rising row numbers. Anything else could be a column whose name is missing."""
    cells = [row.cells[0] for row in body]
    return not any(map(looks_numeric, cells)) or cells == [str(i + 1) for i in range(len(cells))]


def _require_distinct(names: Sequence[str], path: Path) -> None:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"{path} has more than one column named {listed(repeated)}")


class ArraySource:
    """A matrix whose columns are the features, and named vectors beside it."""

    target = "y"

    def __init__(self, path: Path, X: Any, vectors: dict[str, Any], names: Any = None) -> None:
        self.path, self._vectors = path, vectors
        self.notes: list[str] = []
        self._X = inputs.design(X)
        columns = self._X.shape[1]
        self.features = [f"x{j}" for j in range(columns)] if names is None else [tidy(str(n)) for n in names]
        if len(self.features) != columns:
            raise ValueError(f"{path} has {len(self.features)} feature_names for {columns} columns")
        self.names = [*self.features, *vectors]
        _require_distinct(self.names, path)

    def read(self, features: Sequence[int], others: Sequence[int]) -> tuple[Matrix, list[Floats]]:
        if max(features) >= len(self.features):
            raise ValueError(f"{self.names[max(features)]!r} is not a column of X in {self.path}")
        X = self._X if list(features) == list(range(len(self.features))) else self._X[:, features]
        return X.astype(np.float64, copy=False), [self._vector(j).astype(np.float64) for j in others]

    def _vector(self, j: int) -> Any:
        name = self.names[j]
        values = self._vectors[name] if name in self._vectors else self._X[:, [j]]
        return inputs.vector(name, dense(values), self._X.shape[0], "row of X")


def read_arrays(path: Path) -> dict[str, Any]:
    """The arrays of an .npz file, or the one array of an .npy file under the name ""."""
    try:
        with path.open("rb") as stream:
            loaded = np.load(stream, allow_pickle=False)
            return {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise ValueError(
            f"{path} is not a NumPy file of plain arrays (pickled objects are not read)"
        ) from None


def open_source(path: Path, format: Format) -> TextSource | ArraySource:
    suffix = path.suffix.lower()
    if suffix in (".npz", ".npy"):
        arrays = read_arrays(path)
        if "X" not in arrays:
            raise ValueError(f"{path} has no array named X; write it with numpy.savez(file, X=X, y=y)")
        X, names = arrays.pop("X"), arrays.pop("feature_names", None)
        return ArraySource(path, X, arrays, names)
    if suffix in SVMLIGHT_SUFFIXES:
        return _svmlight(path)
    return TextSource(path, format)


def _svmlight(path: Path) -> ArraySource:
    from sklearn.datasets import load_svmlight_file

    try:
        X, y = load_svmlight_file(str(path), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path} is not in svmlight format: {error}") from None
    if X.shape[1] > MOST_SPARSE_COLUMNS:
        raise ValueError(f"{path} has {X.shape[1]:,} columns, and the limit is {MOST_SPARSE_COLUMNS:,}")
    first = int(X.nnz > 0 and X.indices.min() > 0)  # the format counts from 1, scikit-learn from 0
    source = ArraySource(path, X.tocsc()[:, first:], {"y": y}, [f"x{j}" for j in range(first, X.shape[1])])
    source.notes.append(f"The file's column indices start at {first}.")
    return source
