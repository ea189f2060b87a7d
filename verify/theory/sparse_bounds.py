"""The explicit bounds of Kolleck and Vybíral, with their hypotheses."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hdverify.errors import require_array, require_between, require_real, require_whole
from hdverify.generated import hinge
from hdverify.special import Q, phi

NEGLIGIBLE = 1e-100  # a margin whose square may underflow
SCALES = (1e-75, 1e75)  # of r and the radius, so that the square of their product is a float


@dataclass(frozen=True)
class SparseBound:
    """With `samples` or more, the error is at most `error` with at least this `probability`.

    That is a theorem only if it is `admissible`. `unmet` lists the hypotheses that fail.
    """

    error: float
    samples: float
    probability: float
    unmet: tuple[str, ...]

    @property
    def admissible(self) -> bool:
        """Whether every hypothesis of the theorem holds."""
        return not self.unmet


def expected_hinge(c: ArrayLike, c_perp: ArrayLike, r: float) -> Any:
    """The expected hinge loss of weights w in the sparse model: Kolleck and Vybíral, Lemma III.11.

        E max(1 - r (c |G| + c_perp H), 0)

    G and H are standard normals, `c` is the component of w along the signal, `c_perp` the norm of
    the rest, and `r` the scale of the features. A float for numbers, and an array for arrays.
    """
    r = require_real("r", r)
    with np.errstate(all="ignore"):  # each formula is used only where it is defined
        along, across = r * require_array("c", c), r * require_array("c_perp", c_perp)
        if (across < 0).any() or (np.hypot(along, across) > 1 / NEGLIGIBLE).any():
            raise ValueError("c_perp must be at least 0, and r times c and c_perp within 1e100")
        unclipped = 1 - along * math.sqrt(2 / math.pi)
        parallel = np.where(along > NEGLIGIBLE, hinge.expected_hinge_at_signal(along), unclipped)
        loss = np.where(across > NEGLIGIBLE, hinge.expected_hinge(along, across, 1), parallel)
        # Far along a these cancel, and the loss is phi(0) E pos(1 - across H)^2 / along to 1e-8.
        far = phi(0) * ((1 + across**2) * Q(-1 / abs(across)) + across * phi(1 / across)) / along
        loss = np.where(along > 1e4 * np.hypot(1, across), far, loss)
    return loss if loss.ndim else float(loss)


def deviation_bound(*, d: int, radius: float, r: float, m: int, u: float) -> SparseBound:
    """The `SparseBound` of Kolleck and Vybíral, Theorem II.1, for `m` samples in `d` dimensions.

    The error is the largest gap between the mean hinge loss and its expectation, over the l1 ball
    of this `radius`. `r` is the scale of the features. `u` is added to the bound, and sets its
    probability.
    """
    radius, r, size, u = _read(d, radius, r, m=m, u=u)
    return SparseBound(
        error=_width(d, radius, r, 18) / math.sqrt(m) + u,
        samples=m,
        probability=_probability(size * u * u / 32, size * u * u / (32 * r**2 * radius**2)),
        unmet=_unmet({"R >= 1": radius >= 1}),
    )


def l1_bound(*, d: int, radius: float, r: float, eps: float, t: float = 1.0) -> SparseBound:
    """The `SparseBound` of Kolleck and Vybíral for the l1-SVM: Theorem II.3, as in Remark II.4.

    The error is |a - u| / <a, u>, where a is the signal and u the normalised estimate.

    d, radius, r: the dimension, the radius of the l1 ball, and the scale of the features.
    eps: the accuracy. The number of samples grows like 1 / eps^2.
    t: trades samples for probability. At the paper's t = 1 the probability is negative for every
        practical d, and t = 8 makes it at least 0.95.
    """
    radius, r, eps, t = _read(d, radius, r, eps=eps, t=t)
    hypotheses = {
        "eps < 0.18": eps < 0.18,
        "r > sqrt(2 pi) / (0.57 - pi eps)": r * (0.57 - math.pi * eps) > math.sqrt(2 * math.pi),
    }
    error = 2 * math.exp(0.5) * (math.pi * eps + math.sqrt(2 * math.pi) / r)
    return _explicit(error, hypotheses, d, radius, r, eps, t)


def l1l2_bound(*, d: int, radius: float, r: float, eps: float, t: float = 1.0) -> SparseBound:
    """The `SparseBound` of Kolleck and Vybíral for the l1,2-SVM: Theorem IV.1, as in Remark IV.2.

    The error is the squared distance of the estimate from the signal, with the printed constant.
    The printed proof gives twice as much, but a sharper estimate restores it: see the claim
    l1/thm-iv.1. `d`, `radius`, `r`, `eps` and `t` are as in `l1_bound`.
    """
    radius, r, eps, t = _read(d, radius, r, eps=eps, t=t)
    hypotheses = {
        "eps < 1/2": eps < 0.5,
        "r > 2 sqrt(2 pi) / (1 - 2 eps)": r * (1 - 2 * eps) > 2 * math.sqrt(2 * math.pi),
    }
    error = math.sqrt(math.pi / 2) * eps / (r * -math.expm1(-1 / (2 * r**2)))
    return _explicit(error, hypotheses, d, radius, r, eps, t)


def _explicit(
    error: float, hypotheses: dict[str, bool], d: int, radius: float, r: float, eps: float, t: float
) -> SparseBound:
    # Unlike powers, products of floats overflow to inf.
    exponent, root = t * t * math.log(2 * d) / 16, _width(d, radius, r, 18 + t) / eps
    return SparseBound(
        error=error,
        samples=4 * root * root,
        probability=_probability(exponent * r**2 * radius**2, exponent),
        unmet=_unmet({"d >= 2": d >= 2, "R >= 1": radius >= 1, **hypotheses}),
    )


def _width(d: int, radius: float, r: float, factor: float) -> float:
    return 8 * math.sqrt(8 * math.pi) + factor * r * radius * math.sqrt(2 * math.log(2 * d))


def _probability(first: float, second: float) -> float:
    return 1 - 8 * (math.exp(-first) + math.exp(-second))


def _unmet(hypotheses: dict[str, bool]) -> tuple[str, ...]:
    return tuple(text for text, holds in hypotheses.items() if not holds)


def _read(d: int, radius: float, r: float, **positive: float) -> list[float]:
    require_whole("d", d)
    scales = require_between("radius", radius, *SCALES), require_between("r", r, *SCALES)
    others = (require_between(k, require_real(k, x), 0, 1e100) for k, x in positive.items())
    return [*scales, *others]
