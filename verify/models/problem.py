"""Data, loss, penalty and intercept as the one value that theory, simulation and solvers share."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import TypedDict, Unpack

import numpy as np

from hdverify.errors import require_array, require_between, require_text
from hdverify.models.data import Model, require_model
from hdverify.models.losses import CONSTRAINTS, require_suited

MAX_PENALTY = 1e30
CLASS_WEIGHTS = (1e-12, 1e12)


@dataclass(frozen=True)
class Problem:
    """A linear rule <x, w> + b, fitted to n samples with p features. The fit minimises

        mean(c_y loss(t)) + ridge/2 |w|_2^2 + lasso/sqrt(p) |w|_1

    where t is the margin y (<x, w> + b), or in a regression the residual y - <x, w> - b.

    model: the `Model` that the data come from.
    loss: a name, a convex formula in t, or the constraint `hard-margin` or `interpolate`. By
        default `logistic`, or `square` for a regression.
    ridge, lasso: the penalties, from 0 to 1e30.
    intercept: whether b is fitted. It is never penalised, and is otherwise 0.
    class_weights: c_y for the labels +1 and -1. They are not normalised.
    """

    model: Model
    _: KW_ONLY
    loss: str = None  # type: ignore[assignment]  # the default is filled in
    ridge: float = 0.0
    lasso: float = 0.0
    intercept: bool = False
    class_weights: tuple[float, float] = (1.0, 1.0)

    def __post_init__(self) -> None:
        regression = require_model(self.model).regression
        if self.loss is not None:
            require_text("loss", self.loss)
        require_suited(self.loss, regression=regression)
        if not isinstance(self.intercept, bool | np.bool_):
            raise ValueError(f"intercept must be True or False, not {self.intercept!r:.80}")
        given = (1, 1) if self.class_weights is None else self.class_weights
        weights = require_array("class_weights", given)
        if weights.shape != (2,):
            raise ValueError(f"class_weights must be a pair, for +1 and -1, not {given!r:.80}")
        clean = {
            "loss": ("square" if regression else "logistic") if self.loss is None else self.loss,
            "ridge": require_between("ridge", self.ridge, 0, MAX_PENALTY),
            "lasso": require_between("lasso", self.lasso, 0, MAX_PENALTY),
            "intercept": bool(self.intercept),
            "class_weights": tuple(
                require_between("each of class_weights", c, *CLASS_WEIGHTS)
                for c in weights.tolist()
            ),
        }
        for name, value in clean.items():
            object.__setattr__(self, name, value)
        if regression and self.class_weights != (1, 1):
            raise ValueError("class_weights need classes, and a regression has none")
        if self.lasso and self.model.coordinates.rotated:
            raise ValueError(
                "a lasso is not invariant under rotation, so it cannot be used with a covariance "
                "matrix; give independent kinds of coordinate"
            )

    @property
    def constrained(self) -> bool:
        """Whether the loss is a constraint, under which the penalty is least."""
        return self.loss in CONSTRAINTS

    @property
    def penalised(self) -> bool:
        return self.ridge > 0 or self.lasso > 0


class Options(TypedDict, total=False):
    """The fields of a `Problem`, which any function that takes one also takes as keywords."""

    loss: str
    ridge: float
    lasso: float
    intercept: bool
    class_weights: tuple[float, float]


def pose(subject: Model | Problem, **options: Unpack[Options]) -> Problem:
    """The problem with these options, from a model or in place of another problem's."""
    return replace(subject if isinstance(subject, Problem) else Problem(subject), **options)
