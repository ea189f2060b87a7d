"""How far to move against a direction, found from the margins without a product."""

from typing import NamedTuple

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import dot
from hdverify.solvers.empirical_risk.objective import Objective

_CLOSE = 0.01


class Point(NamedTuple):
    w: Tensor
    t: Tensor
    slopes: Tensor


class Step(NamedTuple):
    end: Point
    length: Tensor
    """It has the sign of the derivative along the direction, and is 0 if no step was found."""
    fall: Tensor
    """How far that derivative fell."""
    missed: Tensor | bool
    """Where Newton's guess was not close, which means that the curvature has changed."""


def line_search(
    f: Objective, at: Point, direction: Tensor, moved: Tensor, initial: Tensor, curvature: Tensor
) -> Step:
    """Nearly minimise f(w - length * direction), given Z direction and <gradient, direction>.

    Newton's guess starts a safeguarded secant search for a zero of the derivative. Values of the
    objective are too flat near the minimum to guide it, and serve only to reject a long overshoot.
    """
    stretch = f.ridge * direction
    quadratic = dot(direction, stretch)

    def attempt(length: Tensor) -> tuple[Point, Tensor, Tensor]:
        t = torch.addcmul(at.t, length, moved, value=-1)
        end = Point(torch.addcmul(at.w, length, direction, value=-1), t, f.slopes(t))
        return end, length, dot(at.slopes - end.slopes, moved).addcmul_(length, quadratic)

    bend = dot(curvature * moved, moved).add_(quadratic)
    end, length, fall = attempt((initial / bend).nan_to_num_(0, 1, -1))
    # Progress is 0 at the start, and 1 at the minimum.
    progress = fall / initial
    shares = progress.tolist()
    misses = sum(not abs(share - 1) <= _CLOSE for (share,) in shares)
    missed = ~((progress - 1).abs() <= _CLOSE) if 0 < misses < len(shares) else misses > 0

    for count in range(60):
        if all(0.9 <= share <= 1 + _CLOSE for (share,) in shares):
            break
        if not count:
            low = at_low = torch.zeros_like(length)
            high = at_high = torch.full_like(length, torch.inf)
        good = (progress - 1).abs() <= (0.1 if count < 4 else 0.5)
        if any(1 + _CLOSE < share <= 1.5 for (share,) in shares):
            far = (end.t - at.t).abs().amax(-1, keepdim=True) > 1
            if (far := far & good & (progress > 1 + _CLOSE)).any():
                rise = f.weigh(f.loss.value(end.t) - f.loss.value(at.t)).sum(-1, keepdim=True)
                good &= ~far | (rise <= length * (dot(at.w, stretch) - length * quadratic / 2))
        if (good := good | (length == 0)).all():
            break
        short = progress < 1
        low, at_low = length.where(short, low), progress.where(short, at_low)
        # The curvature tends to fade along the way, so this goes further than the secant would.
        guess = length / progress.clamp(min=0.1).pow((1 + count) / progress.abs()).clamp(min=0.1)
        high, at_high = high.where(short, length), at_high.where(short, progress)
        if not (unbounded := high.isinf()).all():
            share = ((1 - at_low) / (at_high - at_low)).nan_to_num(0).clamp(0.1, 0.9)
            guess = guess.where(unbounded, low + (0.5 if count % 3 == 2 else share) * (high - low))
        end, length, fall = attempt(length.where(good, guess if count < 59 else low))
        shares = (progress := fall / initial).tolist()
    return Step(end, length, fall, missed)
