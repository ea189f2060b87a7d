"""The numeric code of a definition: generated for a name, and derived on the spot for a formula."""

import dataclasses
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from hdverify.errors import require_between, require_real, require_text
from hdverify.generated import families, features, links, losses, regression_losses
from hdverify.models.data import Model, require_model
from hdverify.models.losses import CONSTRAINTS, require_suited
from hdverify.roots import root_between
from hdverify.special import Array

KAPPAS = (1e-100, 1e30)


class Loss(Protocol):
    joints: tuple[float, ...]
    kinks: tuple[tuple[float, float, float], ...]
    tail: str
    bottom: tuple[float, float] | None

    def __hash__(self) -> int: ...
    def value(self, t: Array) -> Array: ...
    def derivative(self, t: Array) -> Array: ...
    def curvature(self, t: Array) -> Array: ...


def loss_code(text: str, *, regression: bool = False) -> Loss:
    """For a constraint, the loss at whose `bottom` it holds t."""
    require_text("loss", text)
    require_suited(text, regression=regression)
    code: Loss = _code("regression loss" if regression else "loss", CONSTRAINTS.get(text, text))
    if regression and not (code.bottom and np.isfinite(code.bottom).all()):
        raise ValueError(
            f"the loss {text!r:.80} does not rise on both sides, so it is a classification loss; "
            "a regression needs one of the residual t, such as t^2"
        )
    return code


def link_code(text: str) -> Any:
    return _code("link", text)


def family_code(model: Model) -> Any:
    return families.BY_NAME[require_model(model).family]


def label_probability(model: Model, index: Array) -> Array:
    """P(Y = +1), given the index without its offset."""
    link, floor, scale = model.labels
    return floor + scale * link_code(link).probability(model.offset + index)


@lru_cache(maxsize=128)
def boundaries(model: Model, intercept: bool) -> tuple[float, ...]:
    """The values of the index, within 12 standard deviations, at which the likelier label changes.

    Without an intercept, it is the likelier at x against that at -x, which changes at least at 0.
    """

    def lead(index: Array) -> Array:
        rival = 0.5 if intercept else label_probability(model, -index)
        return label_probability(model, index) - rival

    near = np.linspace(-40, 40, 801) - model.offset
    grid = np.concatenate([model.r * np.linspace(-12, 12, 2401), near, -near])
    grid = np.unique(grid[np.abs(grid) <= 12 * model.r])
    with np.errstate(all="ignore"):
        grid = grid[np.abs(lead(grid)) > 1e-14]
        changes = np.flatnonzero(np.diff(lead(grid) > 0)).tolist()
        if len(changes) == 1 and not intercept:
            return (0.0,)
        return tuple(
            root_between(lambda x: lead(np.array(x)), grid[i], grid[i + 1], xtol=1e-15 * model.r)
            for i in changes
        )


def share(model: Model, kappa: float) -> float:
    """s^2 / r^2, by the rule's formula alone."""
    rule = model.features
    with np.errstate(all="ignore"):
        if isinstance(rule, str):
            return float(_code("feature rule", rule).share(np.float64(kappa)))
        code: Any = features.BY_NAME[type(rule).__name__]
        return float(code.share(np.float64(kappa), **dataclasses.asdict(rule)))


def signal(model: Model, kappa: float) -> float:
    """s, the strength of the signal in the first p = `kappa` n features of the `model`."""
    require_model(model)
    require_between("kappa", require_real("kappa", kappa), *KAPPAS)
    rule = model.features
    if not isinstance(rule, str) and kappa > rule.largest_kappa:
        raise ValueError(f"kappa = {kappa:g} is above zeta = {rule.largest_kappa:g}")
    part = share(model, kappa)
    if not 0 <= part <= 1 + 1e-12:
        raise ValueError(f"the feature rule gives s^2/r^2 = {part:g} at kappa = {kappa:g}, "
                         "which is not between 0 and 1")  # fmt: skip
    return float(model.r * np.sqrt(min(part, 1)))


_GENERATED = {
    "loss": losses.BY_NAME,
    "regression loss": regression_losses.BY_NAME,
    "link": links.BY_NAME,
}


@lru_cache(maxsize=256)
def _code(kind: str, text: str) -> Any:
    if generated := _GENERATED.get(kind, {}).get(text):
        return generated
    from hdverify.calculus.generation.definitions import derived_code  # which imports sympy

    return derived_code(kind, text)
