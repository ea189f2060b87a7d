"""The way to a fixed point from nothing: through problems with a ridge and a smoother loss."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hdverify.roots import root_between
from hdverify.theory.fixed_point import FixedPoint, System
from hdverify.theory.newton import newton
from hdverify.theory.quadrature import Floats
from hdverify.theory.weights import TINY


def attempts(system: System) -> Iterator[FixedPoint | None]:
    """Each run of Newton's method yields, so that two systems can take turns."""
    M, A, sigma, b = _field(system, system.unit, _first_mu(system, system.unit))
    stiffness = 3 * math.hypot(M - system.origin[0] * A, sigma) / system.unit
    if np.any(system.weights.lasso) and not system.constrained:
        yield _null(system, stiffness)
    yield system.root_from(system.unknowns(M, A, sigma, b))
    for _ in range(6):
        eased = _eased(system, stiffness, system.unit)
        if (found := _near(eased, _relaxed(eased))) is not None:
            break
        stiffness *= 30
        yield None
    else:
        return
    x, ease, ratio, trend = found, 1.0, 10.0, np.zeros_like(found)
    while ease > 1e-80 and ratio > 1.05:
        eased = _eased(system, stiffness * ease / ratio, system.unit * ease / ratio)
        if (further := _near(eased, x + trend * math.log(ratio))) is None:
            ratio **= 0.4
            yield None
            continue
        x, trend, ease = further, (further - x) / math.log(ratio), ease / ratio
        ratio, pace = min(ratio**1.5, 1e6), np.abs(trend).max()
        yield system.root_from(x) if pace < 0.1 else None
        if pace < 1e-8 and ease < 1e-20:  # the root is here, but cannot be had accurately
            return


@np.errstate(all="ignore")
def _field(system: System, size: float, mu: float) -> tuple[float, float, float, float]:
    """(M, A, sigma, b), as the samples give them for weights of this size."""
    lam, b = size / (1 if system.constrained else system.unit), system.origin[1]
    M, A, sigma, *_ = system.samples.respond(mu, size, lam, b)
    return M, A, sigma, b


def _first_mu(system: System, size: float) -> float:
    """One that gives t about this size. With more, a strong mixture's samples exert no force."""
    shift = system.samples.parts[0].law.coefficients[0]
    return system.origin[0] or size / max(1, shift)


def _eased(system: System, stiffness: float, smoothing: float = 0) -> System:
    samples = replace(system.samples, smoothing=system.samples.smoothing + smoothing)
    return replace(system, samples=samples, weights=replace(system.weights, stiffness=stiffness))


def _null(system: System, stiffness: float) -> FixedPoint | None:
    """w = 0, if the lasso is that strong. A ridge has no say in that, and makes it easy to see."""
    stiff = _eased(system, stiffness)
    field = _field(system, TINY, mu=0)
    with np.errstate(all="ignore"):
        if not system.vanishes(stiff.weights.respond(*field[:3]).nonzero):
            return None
    root = stiff.root_from(stiff.unknowns(*field))
    return root if root and root.nonzero == 0 else None


@np.errstate(all="ignore")
def _relaxed(system: System) -> Floats:
    """A guess after a few plain turns through both halves, which a strong ridge makes converge."""
    size = 0.3 * system.unit
    x = system.unknowns(*_field(system, size, _first_mu(system, size)))
    with contextlib.suppress(ValueError, ArithmeticError):  # as in `System.imbalance`
        for _ in range(3):
            x = _balanced(system, *system.state(x)[:3])
    return x


def _balanced(system: System, mu: float, alpha: float, lam: float) -> Floats:
    """The samples' field at the best intercept, whose equation is too flat far out for Newton."""

    def balance(b: float) -> float:
        return system.samples.respond(mu, alpha, lam, b).balance

    b = system.origin[1]
    for reach in system.unit * 8.0 ** np.arange(8 * system.intercept):
        if balance(b - reach) * balance(b + reach) < 0:
            b = root_between(balance, b - reach, b + reach, xtol=1e-4 * system.unit)
            break
    return system.unknowns(*system.samples.respond(mu, alpha, lam, b)[:3], b)


@np.errstate(all="ignore")
def _near(system: System, x: Floats) -> Floats | None:
    found = newton(system.imbalance, x, None, 1e-4)
    return found[0] if found else None
