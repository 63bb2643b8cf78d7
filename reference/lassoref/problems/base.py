"""What every estimator shares: checked data, a loss, a norm, and the norm's use as a penalty or a ball."""

import copy
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from lassoref.problems import inputs
from lassoref.problems.inputs import Floats, Matrix
from lassoref.problems.losses import Loss, SquaredLoss
from lassoref.problems.norms import Norm

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True, eq=False, repr=False)
class Problem(ABC):
    """An estimator with its data. It states the problem and solves nothing."""

    X: Matrix
    y: Any
    _: KW_ONLY
    fit_intercept: bool = False
    weights: Any = None
    sample_weight: Any = None
    feature_names: Any = None

    tuning: ClassVar[str]  # the name of the argument that sets the penalty's strength

    @property
    @abstractmethod
    def norm(self) -> Norm: ...

    @cached_property
    def loss(self) -> Loss:
        return SquaredLoss(self.row_weights)

    def to_cvxpy(self) -> "cp.Problem":
        """The problem as its paper writes it, in the variables "coef" and, if fitted, "intercept"."""
        import cvxpy as cp

        data = self.as_float64()
        coef = cp.Variable(self.shape[1], name="coef")
        residual = data.y - data.X @ coef
        if self.fit_intercept:
            residual -= cp.Variable(name="intercept")
        return self._formula(residual, coef)

    @abstractmethod
    def _formula(self, residual: "cp.Expression", coef: "cp.Variable") -> "cp.Problem": ...

    @abstractmethod
    def _text(self, loss: str, norm: str) -> str: ...

    @abstractmethod
    def _penalty(self, coef: Floats) -> float: ...

    def objective(self, coef: ArrayLike, intercept: float = 0.0) -> float:
        """The objective in plain floats. A ball's is its loss, whether or not `coef` lies inside."""
        coef = inputs.vector("coef", coef, self.shape[1], "column of X").astype(np.float64)
        return self.loss.value(self.residual(coef, intercept)) + self._penalty(coef)

    def residual(self, coef: Floats, intercept: float = 0.0) -> Floats:
        return self.y - (self.X @ coef + intercept)

    @property
    def formula(self) -> str:
        residual = "y − Xβ − β₀" if self.fit_intercept else "y − Xβ"
        loss = self.loss.text(residual, self.sample_weight is not None)
        return f"minimise {self._text(loss, self.norm.text(self.weights is not None))}"

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape

    @property
    def strength(self) -> float:
        """lam, t or u."""
        return getattr(self, self.tuning)

    @cached_property
    def row_weights(self) -> Floats:
        """`sample_weight`, or ones."""
        return np.ones(self.shape[0]) if self.sample_weight is None else self.sample_weight

    def name(self, column: int) -> str:
        return self.feature_names[column] if self.feature_names else f"x{column}"

    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments, so that `type(self)(**self.arguments())` is this problem."""
        return {field.name: getattr(self, field.name) for field in sorted(fields(self), key=_keywords_last)}

    def replace(self, **changes: Any) -> Self:
        """This problem with other arguments. An unchanged X is not checked again."""
        arguments = self.arguments()
        if hasattr(changes.get("X"), "columns"):
            arguments["feature_names"] = None  # a DataFrame brings its own
        if not changes.keys() <= arguments.keys():
            return type(self)(**arguments | changes)  # for its error
        other = object.__new__(type(self))
        vars(other).update(arguments | changes, **self._still_valid(changes))
        if "X" in changes:
            other.__post_init__()
        else:
            other._check()
        return other

    def as_float64(self) -> Self:
        """The same problem on float64 data, which is itself unless X or y is integer or float32."""
        if self.X.dtype == self.y.dtype == np.float64:
            return self
        return self.replace(X=self.X.astype(np.float64, copy=False), y=self.y.astype(np.float64))

    def writable_copy(self) -> Self:
        """The same problem on arrays of its own that may be written to, for a solver under audit."""
        other = object.__new__(type(self))
        vars(other).update(copy.deepcopy(self.arguments()))
        return other

    def __post_init__(self) -> None:
        X = self.X
        if hasattr(X, "columns"):
            inputs.require_same_order("y", self.y, getattr(X, "index", None), "rows")
            inputs.require_same_order("sample_weight", self.sample_weight, getattr(X, "index", None), "rows")
            inputs.require_same_order("weights", self.weights, X.columns, "columns")
            if self.feature_names is None:
                self._set(feature_names=tuple(map(str, X.columns)))
        self._set(X=inputs.design(X, self.feature_names))
        self._check()

    def _check(self) -> None:
        """Check every argument but X, and put it in its standard form."""
        rows, columns = self.shape
        self._set(
            y=inputs.vector("y", self.y, rows, "row of X"),
            fit_intercept=inputs.flag("fit_intercept", self.fit_intercept),
            **{self.tuning: inputs.scalar(self.tuning, self.strength)},
        )
        if self.weights is not None:
            self._set(weights=inputs.weights("weights", self.weights, *self._blocks()))
        if self.sample_weight is not None:
            self._set(sample_weight=inputs.weights("sample_weight", self.sample_weight, rows, "row of X"))
            if not self.sample_weight.any():
                raise ValueError("sample_weight is zero in every row, which leaves nothing to fit")
        if self.feature_names is not None:
            self._set(feature_names=tuple(map(str, self.feature_names)))
            if len(self.feature_names) != columns:
                count = len(self.feature_names)
                raise ValueError(f"feature_names must have one name per column of X ({columns}), got {count}")

    def _still_valid(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Cached attributes that `replace` need not work out again."""
        return {}

    def _blocks(self) -> tuple[int, str]:
        """How many penalty weights there are, and what each belongs to."""
        return self.shape[1], "column of X"

    def _weights_or_ones(self) -> Floats:
        return np.ones(self.shape[1]) if self.weights is None else self.weights

    def _set(self, **values: Any) -> None:
        vars(self).update(values)

    def __repr__(self) -> str:
        rows, columns = self.shape
        return f"<{type(self).__name__} on {rows}×{columns} data: {self.formula}>"

    def _repr_html_(self) -> str:
        rows, columns = self.shape
        formula = escape(self.formula).replace("_g", "<sub>g</sub>")
        return f"<p><b>{escape(type(self).__name__)}</b> on {rows}×{columns} data<br>{formula}</p>"


def _keywords_last(field: Any) -> bool:
    return bool(field.kw_only)


@dataclass(frozen=True, eq=False, repr=False)
class Penalized(Problem):
    """minimise loss + lam·norm"""

    lam: float
    tuning = "lam"

    def _formula(self, residual: "cp.Expression", coef: "cp.Variable") -> "cp.Problem":
        import cvxpy as cp

        return cp.Problem(cp.Minimize(self.loss.expression(residual) + self.lam * self.norm.expression(coef)))

    def _penalty(self, coef: Floats) -> float:
        return self.lam * self.norm.value(coef) if self.lam else 0.0

    def _text(self, loss: str, norm: str) -> str:
        return f"{loss} + {self.lam:.12g}·{norm}"


class Ball(Problem):
    """minimise loss subject to norm ≤ radius"""

    def _formula(self, residual: "cp.Expression", coef: "cp.Variable") -> "cp.Problem":
        import cvxpy as cp

        return cp.Problem(
            cp.Minimize(self.loss.expression(residual)), [self.norm.expression(coef) <= self.strength]
        )

    def _penalty(self, coef: Floats) -> float:
        return 0.0

    def _text(self, loss: str, norm: str) -> str:
        return f"{loss} subject to {norm} ≤ {self.strength:.12g}"
