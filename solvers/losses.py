"""The protocol that a margin loss follows, and what the solvers infer from it."""

import math
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor


class Loss(Protocol):
    """A convex function of the margin t = y <x, w>, applied entrywise to float64 tensors."""

    @property
    def kinks(self) -> tuple[tuple[float, float, float], ...]:
        """(location, left slope, right slope) at each point where the derivative jumps."""

    def value(self, t: Tensor) -> Tensor: ...

    def derivative(self, t: Tensor) -> Tensor:
        """At a kink, any subgradient."""

    def curvature(self, t: Tensor) -> Tensor:
        """The second derivative; 0 at a kink."""


class LogisticLoss:
    """log(1 + exp(-t)), without overflow at any margin."""

    kinks = ()

    def value(self, t: Tensor) -> Tensor:
        return -torch.nn.functional.logsigmoid(t)

    def derivative(self, t: Tensor) -> Tensor:
        return -torch.sigmoid(-t)

    def curvature(self, t: Tensor) -> Tensor:
        return torch.sigmoid(t) * torch.sigmoid(-t)


@dataclass(frozen=True)
class Outline:
    """The features of a loss that decide whether an unregularised minimiser exists."""

    value_at_zero: float
    slope_at_zero: float
    lowest_slope: float
    highest_slope: float
    minimum: float | None
    """The least value of the loss, if it attains one. Then so does its mean over any data."""

    @property
    def strictly_decreasing(self) -> bool:
        return self.highest_slope <= 0 and self.lowest_slope < 0 and self.minimum is None


def outline(loss: Loss) -> Outline:
    """Probe the derivative over many magnitudes, and refuse a loss seen not to be convex."""
    for location, left, right in loss.kinks:
        if not (math.isfinite(location + left + right) and left < right):
            raise ValueError(
                f"the slope of a convex loss rises at a kink; got {(location, left, right)}"
            )
    powers = torch.logspace(-20, 40, 241, base=2, dtype=torch.float64)
    zero = powers.new_zeros(1)
    t = torch.cat([-powers.flip(0), zero, powers])
    slopes = loss.derivative(t)
    at_zero = loss.value(zero).item(), loss.derivative(zero).item()
    if not math.isfinite(sum(at_zero)):
        raise ValueError("the loss and its derivative must be finite at margin 0")
    t, slopes = t[~slopes.isnan()], slopes[~slopes.isnan()]
    falls = slopes.diff() < -1e-9 * (slopes[1:].abs() + abs(at_zero[1]))
    if falls.any():
        a, b = t[:-1][falls][0].item(), t[1:][falls][0].item()
        raise ValueError(f"the loss is not convex: its derivative falls from t = {a:g} to {b:g}")
    lowest, highest = slopes.min().item(), slopes.max().item()
    minimum = at_zero[0] if lowest == highest == 0 else None
    if lowest < 0 <= highest:
        bottom = _end_of_descent(loss, t, slopes)
        if highest > 0 or _turns_flat(loss, bottom):
            minimum = loss.value(bottom).item()
    return Outline(*at_zero, lowest, highest, minimum)


def _end_of_descent(loss: Loss, t: Tensor, slopes: Tensor) -> Tensor:
    """The first margin at which the derivative is not negative, to the last digit."""
    fractions = torch.linspace(0, 1, 1025, dtype=t.dtype)
    for _ in range(7):
        first = min(max(int((slopes < 0).sum()), 1), len(t) - 1)
        end = t[first : first + 1]
        t = torch.lerp(t[first - 1], t[first], fractions)
        slopes = loss.derivative(t)
    return end


def _turns_flat(loss: Loss, bottom: Tensor) -> bool:
    """Whether the derivative truly reaches zero at `bottom`, rather than underflowing there.

    A true zero comes with a kink, or with a slope that shrinks like a power of the distance to it.
    Just before an underflow, the slope is all but constant.
    """
    distances = (1 + bottom.abs()) * bottom.new_tensor([1e-6, 1e-5])
    near, far = loss.derivative(bottom - distances).tolist()
    return far < 2.5 * near or any(right == 0 for _, _, right in loss.kinks)
