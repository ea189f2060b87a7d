"""The law of V, Deng et al. (14), and means over it."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from hdverify.calculus.numeric import family_code, label_probability, link_code
from hdverify.errors import Refusal, require_array, require_between, require_real
from hdverify.models.data import Model, require_model
from hdverify.special import phi
from hdverify.theory.quadrature import (
    GRADED,
    ORDERS,
    Floats,
    around,
    normal_rule,
    panel_rule,
    panels,
)
from hdverify.theory.weights import white_signal

_LINK_SCALES = np.array([2.0, 5, 11, 22, 40])  # a link turns within this distance of its centre
_REACH = 9  # standard deviations: the mass beyond is 1e-19
_LARGEST = 1e100  # argument, whose square must not overflow
_RAREST = 1e-7  # class that depends on the index, if what lies beyond that reach is not to count


@dataclass(frozen=True)
class MarginLaw:
    """The law of V, the label times the feature along the signal: Deng et al. (14).

    V = shift + slope W + spread R, where W is the label times the standardised index and R is an
    independent standard normal. So is H in the means `shortfall`, `eta` and `risk`, and in the rule
    `projected`.

    model: a `Model` with two classes.
    s: the strength of the signal in the features, which `signal` gives.
    order: the order of the quadrature.
    label: with +1 or -1, means are over that class alone, and not divided by its probability.
    """

    model: Model
    s: float
    order: int = ORDERS[1]
    label: int = 0

    def __post_init__(self) -> None:
        if require_real("s", self.s, least=0) > require_model(self.model).r:
            raise ValueError(f"s = {self.s:g} is above r = {self.model.r:g}")

    @cached_property
    def strengths(self) -> tuple[float, float]:
        """s and r, in coordinates that make the features white."""
        _, stretch = white_signal(self.model)
        return stretch * self.s, stretch * self.model.r

    @cached_property
    def coefficients(self) -> tuple[float, ...]:
        """(shift, slope, spread, gain), where gain is the standard deviation of the index."""
        return tuple(map(float, family_code(self.model).law(*self.strengths)))

    @cached_property
    def w(self) -> tuple[Floats, Floats]:
        """Nodes and weights for W."""
        return w_rule(self.model, self.coefficients[3], self.order, self.label)

    @cached_property
    def classes(self) -> tuple["MarginLaw", "MarginLaw"]:
        """The parts of this law with the labels +1 and -1."""
        return replace(self, label=1), replace(self, label=-1)

    @property
    def mass(self) -> float:
        return float(self.w[1].sum())

    @property
    def symmetric(self) -> bool:
        """Whether changing the sign of both the label and the features leaves their law alone."""
        index = self.coefficients[3] * self.w[0]
        return bool(
            np.abs(_tilt(self.model, index, 1) - _tilt(self.model, index, -1)).max() < 1e-15
        )

    @property
    def too_rare(self) -> bool:
        """Whether means over this class cannot be divided by its probability."""
        return self.mass <= (_RAREST if self.coefficients[3] else 0)

    def require_classes(self) -> None:
        if (rarer := min(self.classes, key=lambda part: part.mass)).too_rare:
            raise Refusal(
                f"one class has the probability {rarer.mass:.2g}, too small to treat apart"
            )

    def shortfall(self, t: float, b: float = 0) -> float:
        """E min(H + `t` V + `b`, 0)^2, which at b = 0 is the objective of Deng et al. (15)."""
        _require_sizes(t=t, b=b)
        return float(self.mean(self._code.shortfall, t, b))

    def shortfall_dt(self, t: float, b: float = 0) -> float:
        return float(self.mean(self._code.shortfall_dt, t, b))

    def shortfall_db(self, t: float, b: float = 0) -> float:
        return float(self.mean(self._code.shortfall_db, t, b))

    def eta(self, q: float, rho: float, kappa: float) -> float:
        """The function of Deng et al. (19), at the norm `q`, the cosine `rho` and this `kappa`:

        E min(rho V + sqrt(1 - rho^2) H - 1/q, 0)^2 - (1 - rho^2) kappa
        """
        require_between("q", q, 1 / _LARGEST, sys.float_info.max)
        require_between("rho", rho, -1, 1)
        _require_sizes(kappa=kappa)
        return float(self.mean(self._code.eta, q, rho, kappa))

    def eta_drho(self, q: float, rho: float, kappa: float) -> float:
        return float(self.mean(self._code.eta_drho, q, rho, kappa))

    def risk(self, rho: ArrayLike) -> Floats:
        """P(rho V + sqrt(1 - rho^2) H < 0): the risk at the cosine `rho` to the signal."""
        column = require_array("rho", rho).reshape(-1, 1)
        require_between("the size of rho", np.abs(column).max(initial=0), 0, 1)
        blocks = np.array_split(column, 1 + len(column) // 256)
        with np.errstate(divide="ignore"):  # at rho = s/r = 1 the margin given W is certain
            risks = [self.mean(self._code.mistake, mu, np.sqrt(1 - mu**2), 0) for mu in blocks]
        return np.concatenate(risks).reshape(np.shape(rho))

    def mistakes(self, mu: float, alpha: float, b: float) -> float:
        """P(mu V + alpha H + b < 0), where a tie counts half."""
        if mu == alpha == 0:
            return self.mass * float(np.heaviside(-b, 0.5))
        _, slope, _, gain = self.coefficients
        turn = -b / (mu * slope) if mu * slope else 0.0
        nodes, weights = w_rule(self.model, gain, self.order, self.label, turn)
        with np.errstate(all="ignore"):  # the margin given W may be certain
            chance = self._code.mistake(mu, alpha, b, nodes, *self.strengths)
        return float((weights * np.nan_to_num(chance, nan=0.5)).sum())

    @property
    def _code(self) -> Any:
        if self.model.regression:
            raise ValueError("a regression has no margins, and no separability threshold")
        return family_code(self.model)

    def mean(self, formula: Callable[..., Floats], *arguments: ArrayLike) -> Floats:
        nodes, weights = self.w
        return (weights * formula(*arguments, nodes, *self.strengths)).sum(axis=-1)

    def projected(
        self, mu: float, alpha: float, breaks: ArrayLike = ()
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """A quadrature rule for X = `alpha` H + `mu` V, with its panels split at `breaks`.

        It is four arrays: the nodes x, their weights, E[V | x] and E[H | x].
        """
        _require_sizes(mu=mu, alpha=alpha)
        shift, slope, spread, _ = self.coefficients
        sigma = np.hypot(alpha, mu * spread)
        x, weights, w, normal = self.rule(mu * shift, mu * slope, sigma, breaks, self.order)
        v = shift + slope * w + mu * spread**2 * normal / sigma
        return x, weights, v, alpha * normal / sigma

    def rule(
        self, centre: float, c: float, sigma: float, breaks: ArrayLike, order: int
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """A rule for t = centre + c W + sigma N: (t, weights, E[W | t], E[N | t]).

        Were W standard normal, t would be normal too, and so would W given t. The true law
        weights that one by the tilt of W. A higher order also reaches further into the tails.
        """
        gain, sd = self.coefficients[3], np.hypot(c, sigma)
        along, across = c / sd, sigma / sd
        extra = (np.ravel(breaks) - centre) / sd
        tilted = gain and c
        if tilted and across < abs(along):  # else the tilt turns no faster than the density
            scales = _LINK_SCALES * max(1, gain * across / 4)
            turns = around(_link_centres(self.model, self.label), scales)
            extra = np.concatenate([extra, turns / (gain * along)])
        reach = min(_REACH + max(order - ORDERS[0], 0) / 3 + abs(centre) / sd, 34)
        z, weights = normal_rule(panels(reach, 2.25, extra), order)
        tilt, zeta = self._tilt_given(along * z, across, order) if tilted else self._tilt_alone()
        return centre + sd * z, weights * tilt, along * z + across * zeta, across * z - along * zeta

    def _tilt_given(self, centres: Floats, sd: float, order: int) -> tuple[Floats, Floats]:
        """For W = centre + sd zeta: the mean tilt, and the tilted mean of zeta."""
        gain, reach = self.coefficients[3], 8.4 * sd
        # All centres share one set of panels, and each reads the stretch within its reach.
        width = reach / 3
        cells = np.unique(np.unique(np.floor(centres / width))[:, None] + np.arange(-3, 4))
        if order < ORDERS[2] and gain * sd < 4 and not link_code(self.model.labels[0]).joints:
            # Even steps are best for a function that is analytic and dies away at both ends.
            steps = math.ceil(order / 2 * math.hypot(1, gain * sd))
            w = width * (cells[:, None] + np.arange(steps) / steps).ravel()
            weights = np.full_like(w, width / steps)
        else:
            turns = around(_link_centres(self.model, self.label), _LINK_SCALES) / gain
            w, weights = panel_rule(np.union1d(width * np.append(cells, cells + 1), turns), order)
        weights *= _tilt(self.model, gain * w, self.label) * (phi(0.0) / sd)
        first = np.searchsorted(w, centres - reach)
        length = (np.searchsorted(w, centres + reach) - first).max()
        first = first.clip(max=len(w) - length)
        zeta = sliding_window_view(w, length)[first]
        zeta -= centres[:, None]  # in place, for this is most of the theory's time
        terms = np.square(zeta)
        terms *= -0.5 / sd**2
        np.exp(terms, out=terms)
        terms *= sliding_window_view(weights, length)[first]
        mass = terms.sum(axis=1)
        return mass, np.einsum("ij,ij->i", terms, zeta) / (sd * np.maximum(mass, 1e-280))

    def _tilt_alone(self) -> tuple[Any, Any]:
        """The same where t does not involve W."""
        nodes, weights = self.w
        return self.mass, nodes @ weights / max(self.mass, 1e-300)


def _require_sizes(**arguments: float) -> None:
    for name, value in arguments.items():
        require_between(name, value, -_LARGEST, _LARGEST)


def _tilt(model: Model, index: Floats, label: int) -> Floats:
    """The density of W over the standard normal one, where the index is gain W times the label."""
    if model.regression:
        return np.ones_like(index)
    plus = label_probability(model, index) if label >= 0 else 0
    return np.asarray(plus + (1 - label_probability(model, -index) if label <= 0 else 0))


def _link_centres(model: Model, label: int) -> set[float]:
    """The values of gain W near which the tilt may turn sharply."""
    places = (0.0, *link_code(model.labels[0]).joints)
    return {y * (place - model.offset) for place in places for y in ([label] if label else (1, -1))}


@lru_cache(maxsize=256)
def w_rule(
    model: Model, gain: float, order: int, label: int, turn: float = 0.0
) -> tuple[Floats, Floats]:
    """Nodes and weights for W, which close in on `turn` and on the link's own turns."""
    nodes, weights = np.zeros(1), np.ones(1)  # if no formula involves W, any one node will do
    if gain:
        centres = np.array(list(_link_centres(model, label)))
        breaks = [*around(centres, _LINK_SCALES) / gain, *around({turn, *centres / gain}, GRADED)]
        nodes, weights = normal_rule(panels(_REACH, 1.5, breaks), order)
    return nodes, weights * _tilt(model, gain * nodes, label)
