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
    has_minimum: bool
    """Whether the loss itself attains its infimum. Then so does its mean over any data."""

    @property
    def strictly_decreasing(self) -> bool:
        return self.highest_slope <= 0 and self.lowest_slope < 0 and not self.has_minimum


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
    has_minimum = lowest < 0 < highest or lowest == highest == 0
    if lowest < 0 == highest:
        last = int((slopes < 0).nonzero().max())
        has_minimum = _turns_flat(loss, t[last : last + 2])
    return Outline(*at_zero, lowest, highest, has_minimum)


def _turns_flat(loss: Loss, bracket: Tensor) -> bool:
    """Whether the derivative truly reaches zero in the bracket, rather than underflowing there.

    A true zero comes with a kink, or with a slope that shrinks like a power of the distance to it.
    Just before an underflow, the slope is all but constant.
    """
    if any(right == 0 for _, _, right in loss.kinks):
        return True
    fractions = torch.linspace(0, 1, 257, dtype=bracket.dtype, device=bracket.device)
    for _ in range(3):
        t = torch.lerp(bracket[0], bracket[-1], fractions)
        last = min(int((loss.derivative(t) < 0).sum()), len(t) - 1)
        bracket = t[last - 1 : last + 1]
    distances = (1 + bracket[1].abs()) * bracket.new_tensor([1e-6, 1e-5])
    near, far = loss.derivative(bracket[1] - distances).tolist()
    return far < 2.5 * near
