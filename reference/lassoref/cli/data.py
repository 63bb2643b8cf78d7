"""The options that every command on a data file shares, and the `Data` that they describe."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click
import numpy as np

from lassoref.cli import lists
from lassoref.cli.delimited import Format
from lassoref.cli.names import Names, listed
from lassoref.cli.paths import INPUT_FILE
from lassoref.cli.scaling import Scaling, standardize
from lassoref.cli.sources import open_source
from lassoref.problems.inputs import Floats, Matrix

Command = Callable[..., Any]
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")


@dataclass(frozen=True, eq=False)
class Data:
    X: Matrix  # already standardised, if that was asked for
    y: Floats
    features: list[str]
    fit_intercept: bool
    weights: Floats | None
    sample_weight: Floats | None
    groups: list[str] | None  # a label for each feature
    scaling: Scaling | None
    format: Format
    notes: list[str]  # what was read and what was done to it, for the top of the output

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords of a problem, of `cross_validate` and of `geometry`."""
        return {
            "fit_intercept": self.fit_intercept,
            "weights": self.weights,
            "sample_weight": self.sample_weight,
            "feature_names": self.features,
        } | ({} if self.groups is None else {"groups": self.groups})


@dataclass(frozen=True)
class _Request:
    file: Path
    target: str | None
    columns: Sequence[str]
    drop: Sequence[str]
    intercept: bool
    standardize: bool
    ddof: int | None
    groups: str | None
    weights: str | None
    sample_weight: str | None


def _known_encoding(ctx: click.Context, param: click.Parameter, name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a text encoding.") from None
    return name


def _one_character(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    if text in ("tab", r"\t"):
        return "\t"
    if text is not None and len(text) != 1:
        raise click.BadParameter(f"expected one character or 'tab', got {text!r}.")
    return text


_OPTIONS = [
    click.argument("file", metavar="DATA", type=INPUT_FILE),
    click.option("--target", metavar="COLUMN", help="The response, y."),
    click.option("--columns", metavar="A,B", multiple=True, help="The features.  [default: all the others]"),
    click.option("--drop", metavar="A,B", multiple=True, help="Columns that are not features."),
    click.option("--intercept/--no-intercept", help="Fit an unpenalised intercept.  [default: no]"),
    click.option(
        "--standardize",
        is_flag=True,
        help="Divide each feature by its sd and, with --intercept, centre it. y is left alone.",
    ),
    click.option(
        "--ddof",
        type=click.IntRange(0, 1),
        help="The sd divides by n (0, the default, as glmnet) or n - 1 (1).",
    ),
    click.option(
        "--groups",
        metavar="LIST|FILE",
        help="A label for each feature (a,a,b), names ('x1,x2;x3'), or a file of rows column,group.",
    ),
    click.option(
        "--weights",
        metavar="LIST|FILE",
        help="Penalty weights of the features or groups: in order (1,0,2), by name (age=0), or a file.",
    ),
    click.option("--sample-weight", metavar="COLUMN", help="The column that holds the rows' weights."),
    click.option("--separator", metavar="CHAR", callback=_one_character, help="[default: detected]"),
    click.option("--decimal", type=click.Choice([".", ","]), default=".", help="The decimal mark."),
    click.option("--encoding", metavar="NAME", default="utf-8", callback=_known_encoding, show_default=True),
    click.option(
        "--skip", metavar="N", type=click.IntRange(0, 10**9), default=0, help="Lines above the header."
    ),
    click.option("--header/--no-header", default=True, help="Without one, the columns are V1, V2, ..."),
]


def with_options(options: Sequence[Callable[[Command], Command]], command: Command) -> Command:
    return functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def take(kind: Any, given: dict[str, Any]) -> Any:
    """The dataclass `kind`, from the options of the same names, which are removed from `given`."""
    return kind(**{field.name: given.pop(field.name) for field in fields(kind)})


def data_options(command: Command) -> Command:
    """Add DATA and the options that describe it. The command receives them as `data: Data`."""

    @functools.wraps(command)
    def with_data(**given: Any) -> Any:
        data = _load(take(_Request, given), take(Format, given))
        return command(data=data, **given)

    return with_options(_OPTIONS, with_data)


def _load(request: _Request, format: Format) -> Data:
    if request.ddof is not None and not request.standardize:
        raise ValueError("--ddof goes with --standardize")
    source = open_source(request.file, format)
    names = Names(source.names, f"column of {request.file}")
    target = source.target if request.target is None else request.target
    if target is None:
        raise ValueError(f"name the response with --target: {request.file} has {listed(source.names)}")
    roles = [names.find(target, "--target")]
    if request.sample_weight is not None:
        roles.append(names.find(request.sample_weight, "--sample-weight"))
    columns = _feature_columns(request, names, len(source.features), roles)
    features = [source.names[j] for j in columns]
    X, (y, *rest) = source.read(columns, roles)
    sample_weight = _checked_sample_weight(rest[0], source.names[roles[1]]) if rest else None

    unused = set(source.names) - set(features)
    groups = None if request.groups is None else lists.read_groups(request.groups, features, unused, format)
    weights = None if request.weights is None else _weights(request.weights, features, groups, unused, format)
    notes = [f"{request.file}: {len(y)} rows, {len(features)} features, target {source.names[roles[0]]}."]
    notes += source.notes
    scaling = None
    if request.standardize:
        X, scaling = standardize(X, sample_weight, intercept=request.intercept, ddof=request.ddof or 0)
        notes.append(scaling.convention)
    return Data(X, y, features, request.intercept, weights, sample_weight, groups, scaling, format, notes)


def _feature_columns(request: _Request, names: Names, available: int, roles: list[int]) -> list[int]:
    chosen = _positions(request.columns, names, "--columns")
    for position, count in Counter([*roles, *chosen]).items():
        if count > 1:
            name = names.names[position]
            raise ValueError(f"{name!r} is named twice among --target, --sample-weight and --columns")
    left_out = {*roles, *_positions(request.drop, names, "--drop")}
    columns = [j for j in chosen or range(available) if j not in left_out]
    if not columns:
        raise ValueError(f"{request.file} has no column left to be a feature")
    return columns


def _positions(given: Sequence[str], names: Names, option: str) -> list[int]:
    """Each value is one name, which may hold commas, or else a list of names."""
    items = [item for text in given for item in ([text] if text in names.names else text.split(","))]
    return [names.find(item, option) for item in items]


def _checked_sample_weight(values: Floats, name: str) -> Floats:
    if values.min() < 0:
        row = int(np.argmax(values < 0))
        raise ValueError(
            f"the sample weight in data row {row + 1}, column {name!r}, is negative: {values[row]}"
        )
    if not values.any():
        raise ValueError(f"the sample weights in column {name!r} are all zero, which leaves nothing to fit")
    return values


def _weights(
    given: str, features: list[str], groups: list[str] | None, unused: set[str], format: Format
) -> Floats:
    if groups is None:
        return lists.read_weights(given, Names(features, "feature"), np.ones(len(features)), unused, format)
    sizes = Counter(groups)
    return lists.read_weights(given, Names(list(sizes), "group"), np.sqrt(list(sizes.values())), (), format)
