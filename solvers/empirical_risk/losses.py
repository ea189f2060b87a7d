"""The protocol that a loss follows, and what the solvers infer from it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol, cast

import torch
from torch import Tensor

from hdverify.generated import losses, regression_losses


class Loss(Protocol):
    """A convex function of the margin or the residual t, applied entrywise to float64 tensors.

    Any object with `kinks`, `value`, `derivative` and `curvature` serves.
    """

    @property
    def kinks(self) -> tuple[tuple[float, float, float], ...]:
        """(location, left slope, right slope) at each point where the derivative jumps."""

    def value(self, t: Tensor) -> Tensor:
        """The loss at each entry of `t`."""

    def derivative(self, t: Tensor) -> Tensor:
        """The slope at each entry of `t`. At a kink, any subgradient."""

    def curvature(self, t: Tensor) -> Tensor:
        """The second derivative at each entry of `t`. It is 0 at a kink."""


LogisticLoss, HingeLoss = losses.Logistic, losses.Hinge


class Constraint:
    """0 from `low` to `high`, which is `low` or infinity. Elsewhere it is infinite: a kink."""

    def __init__(self, low: float, high: float) -> None:
        self.kinks = ((low, -math.inf, math.inf if high == low else 0.0),)

    def value(self, t: Tensor) -> Tensor:
        return torch.zeros_like(t)

    derivative = curvature = value


class Ramps:
    """A smooth loss of linear and quadratic pieces, as kinks to be rounded by `curvatures`."""

    def __init__(self, loss: Loss, ends: Tensor, curvatures: Tensor) -> None:
        slopes, curved = loss.derivative(ends), curvatures > 0
        table = torch.stack([ends[1:], slopes[:-1], slopes[1:]], 1)
        self.kinks, self.curvatures = tuple(table[curved].tolist()), curvatures[curved].tolist()
        self._loss = loss

    @classmethod
    def of(cls, loss: Loss, far: float) -> Loss | None:
        """None for any other loss. The outer pieces are followed for a distance `far`."""
        if loss.kinks or not (joints := getattr(loss, "joints", ())):
            return None
        ends = torch.tensor(
            [joints[0] - far, *joints, joints[-1] + far], dtype=torch.float64, device="cpu"
        )
        first, second = (loss.curvature(ends[:-1].lerp(ends[1:], share)) for share in (1e-4, 0.6))
        return cls(loss, ends, first) if first.equal(second) and first.any() else None

    def value(self, t: Tensor) -> Tensor:
        return self._loss.value(t)

    def curvature(self, t: Tensor) -> Tensor:
        return torch.zeros_like(t)

    def derivative(self, t: Tensor) -> Tensor:
        slopes = torch.full_like(t, self.kinks[-1][2])
        for location, left, _ in reversed(self.kinks):
            slopes = slopes.masked_fill(t < location, left)
        return slopes


def read_loss(loss: str | Loss, regression: bool) -> Loss:
    """The code of a name or a formula, or else the object itself once it has been checked."""
    named = (regression_losses if regression else losses).BY_NAME
    if isinstance(loss, str):
        if loss in named:
            return cast(Loss, named[loss])
        from hdverify.calculus.numeric import loss_code  # which imports sympy
        from hdverify.models.losses import CONSTRAINTS

        code = loss_code(loss, regression=regression)
        return Constraint(*code.bottom) if loss in CONSTRAINTS and code.bottom else code
    if not all(hasattr(loss, part) for part in ("kinks", "value", "derivative", "curvature")):
        raise ValueError(f"loss must be a name, a formula or a `Loss` object, not {loss!r:.80}")
    if regression and not outline(loss).lowest_slope < 0 < outline(loss).highest_slope:
        raise ValueError(
            "the loss does not rise on both sides, so it is a classification loss; "
            "a regression needs one of the residual t, such as t^2"
        )
    return loss


@dataclass(frozen=True)
class Outline:
    """The features of a loss that decide whether an unregularised minimiser exists."""

    unit: float
    """The size of the loss and of its slope near margin 0. Small errors are relative to this."""
    lowest_slope: float
    highest_slope: float
    minimum: float | None
    """The least value of the loss, if it attains one. Then so does its mean over any data."""

    @property
    def strictly_decreasing(self) -> bool:
        return self.highest_slope <= 0 and self.lowest_slope < 0 and self.minimum is None


def generated(loss: Loss) -> type | None:
    """The class of static methods that `hdverify derive` wrote, if the loss is just that."""
    code = loss if isinstance(loss, type) else type(loss)
    unchanged = hasattr(code, "joints") and (code is loss or not vars(loss))
    return code if unchanged and code.__module__.startswith("hdverify.") else None


def outline(loss: Loss) -> Outline:
    if isinstance(loss, Constraint):
        return Outline(0, *loss.kinks[0][1:], 0)
    return _remembered(code) if (code := generated(loss)) else _probe(loss)


def _probe(loss: Loss) -> Outline:
    """Probe the derivative over many magnitudes, and refuse a loss seen not to be convex."""
    for location, left, right in loss.kinks:
        _check_kink(loss, location, left, right)
    powers = torch.logspace(-20, 40, 241, base=2, dtype=torch.float64, device="cpu")
    zero = powers.new_zeros(1)
    t = torch.cat([-powers.flip(0), zero, powers])
    slopes = loss.derivative(t)
    at_zero = loss.value(zero).item()
    unit = torch.cat([loss.value(zero), slopes[t.abs() <= powers[0]]]).abs().max().item()
    if not math.isfinite(unit):
        raise ValueError("the loss and its derivative must be finite at margin 0")
    t, slopes = t[~slopes.isnan()], slopes[~slopes.isnan()]
    falls = slopes.diff() < -1e-9 * (slopes[1:].abs() + unit)
    if falls.any():
        a, b = t[:-1][falls][0].item(), t[1:][falls][0].item()
        raise ValueError(f"the loss is not convex: its derivative falls from t = {a:g} to {b:g}")
    # A formula that cancels in a tail leaves noise of either sign there.
    lowest, highest = (
        s if abs(s) > 1e-12 * unit else 0 for s in (slopes.min().item(), slopes.max().item())
    )
    minimum = at_zero if lowest == highest == 0 else None
    if lowest < 0 <= highest:
        bottom = _end_of_descent(loss, t, slopes)
        if highest > 0 or _turns_flat(loss, bottom, unit):
            minimum = loss.value(bottom).item()
    return Outline(unit, lowest, highest, minimum)


_remembered = lru_cache(maxsize=256)(_probe)


def _check_kink(loss: Loss, location: float, left: float, right: float) -> None:
    """The certificate takes every slope from `left` to `right` for a subgradient."""
    signs = torch.tensor([-1, 1], dtype=torch.float64, device="cpu")
    sides = location + 1e-9 * (1 + abs(location)) * signs
    before, after = loss.derivative(sides).tolist()
    rounding = 1e-9 * (abs(left) + abs(right))
    if not before - rounding <= left < right <= after + rounding:
        raise ValueError(
            f"the loss states a kink at {location:g} where its slope rises from {left:g} to "
            f"{right:g}, but its derivative goes from {before:g} to {after:g}"
        )


def _end_of_descent(loss: Loss, t: Tensor, slopes: Tensor) -> Tensor:
    """The first margin at which the derivative is not negative, to the last digit."""
    fractions = torch.linspace(0, 1, 1025, dtype=t.dtype, device=t.device)
    for _ in range(7):
        first = min(max(int((slopes < 0).sum()), 1), len(t) - 1)
        end = t[first : first + 1]
        t = torch.lerp(t[first - 1], t[first], fractions)
        slopes = loss.derivative(t)
    return end


def _turns_flat(loss: Loss, bottom: Tensor, unit: float) -> bool:
    """Whether the derivative truly reaches zero at `bottom`, rather than underflowing there.

    A true zero comes with a kink, or with a slope that shrinks like a power of the distance to it.
    Just before an underflow or a cancellation, the slope is tiny and all but constant.
    """
    distances = (1 + bottom.abs()) * bottom.new_tensor([1e-6, 1e-5, 1e-2])
    near, far, farthest = loss.derivative(bottom - distances).tolist()
    shrinks = far < 2.5 * near < 0 and farthest < -1e-10 * unit
    return shrinks or any(right == 0 for _, _, right in loss.kinks)
