"""The law of V, Deng et al. (14), and means over it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from hdverify.calculus.numeric import family_code, label_probability, link_code
from hdverify.errors import require_real
from hdverify.models.data import Model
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

_LINK_SCALES = np.array([2.0, 5, 11, 22, 40])  # a link turns within this distance of its centre
_REACH = 9  # standard deviations: the mass beyond is 1e-19


@dataclass(frozen=True)
class MarginLaw:
    """V = shift + slope W + spread R, for a model whose features hold the strength `s`."""

    model: Model
    s: float
    order: int = ORDERS[1]

    def __post_init__(self) -> None:
        family_code(self.model)
        if require_real("s", self.s, least=0) > self.model.r:
            raise ValueError(f"s = {self.s:g} is above r = {self.model.r:g}")

    @cached_property
    def coefficients(self) -> tuple[float, ...]:
        """(shift, slope, spread, gain), where gain is the standard deviation of the index."""
        return tuple(map(float, family_code(self.model).law(self.s, self.model.r)))

    @cached_property
    def w(self) -> tuple[Floats, Floats]:
        """Nodes and weights for W."""
        return _w_rule(self.model, self.coefficients[3], self.order)

    def shortfall(self, t: float) -> float:
        """E (H + t V)_-^2, the objective of (15)."""
        return float(self._mean(family_code(self.model).shortfall, t))

    def shortfall_dt(self, t: float) -> float:
        return float(self._mean(family_code(self.model).shortfall_dt, t))

    def eta(self, q: float, rho: float, kappa: float) -> float:
        """(19), for |rho| < 1."""
        return float(self._mean(family_code(self.model).eta, q, rho, kappa))

    def eta_drho(self, q: float, rho: float, kappa: float) -> float:
        return float(self._mean(family_code(self.model).eta_drho, q, rho, kappa))

    def risk(self, rho: ArrayLike) -> Floats:
        """P(rho V + sqrt(1 - rho^2) H < 0): the risk at cosine rho to the signal."""
        column = np.asarray(rho, dtype=float).reshape(-1, 1)
        blocks = np.array_split(column, 1 + len(column) // 256)
        with np.errstate(divide="ignore"):  # at rho = s/r = 1 the margin given W is certain
            risks = [self._mean(family_code(self.model).risk, block) for block in blocks]
        return np.concatenate(risks).reshape(np.shape(rho))

    def _mean(self, formula: Callable[..., Floats], *arguments: ArrayLike) -> Floats:
        nodes, weights = self.w
        return (weights * formula(*arguments, nodes, self.s, self.model.r)).sum(axis=-1)

    def projected(
        self, mu: float, alpha: float, breaks: ArrayLike = ()
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """A rule for X = alpha H + mu V, split at `breaks`: (x, weights, E[V | x], E[H | x]).

        X is mu shift + c W + sigma N. Were W standard normal, X would be normal too, and so
        would W given X. The true law weights that one by the tilt of W.
        """
        shift, slope, spread, gain = self.coefficients
        c, sigma = mu * slope, np.hypot(alpha, mu * spread)
        centre, sd = mu * shift, np.hypot(c, sigma)
        along, across = c / sd, sigma / sd
        extra = (np.ravel(breaks) - centre) / sd
        if gain and c:
            turns = around(_link_centres(self.model), _LINK_SCALES * max(1, gain * across / 4))
            extra = np.concatenate([extra, turns / (gain * along)])
        reach = _REACH + min(abs(centre) / sd, 25)
        z, weights = normal_rule(panels(reach, 2.25, extra), self.order)
        tilt, zeta = self._tilt_given(along * z, across) if gain and c else self._tilt_alone(z)
        w, normal = along * z + across * zeta, across * z - along * zeta
        v = shift + slope * w + mu * spread**2 * normal / sigma
        return centre + sd * z, weights * tilt, v, alpha * normal / sigma

    def _tilt_given(self, centres: Floats, sd: float) -> tuple[Floats, Floats]:
        """For W = centre + sd zeta: the mean tilt, and the tilted mean of zeta."""
        gain, reach = self.coefficients[3], 8.4 * sd
        # All centres share one set of panels, and each reads the stretch within its reach.
        cells = np.floor(centres / (reach / 3))[:, None] + np.arange(-3, 5)
        turns = around(_link_centres(self.model), _LINK_SCALES) / gain
        w, weights = panel_rule(np.union1d(cells * (reach / 3), turns), self.order)
        weights *= _tilt(self.model, gain * w) / sd
        first = np.searchsorted(w, centres - reach)
        length = (np.searchsorted(w, centres + reach) - first).max()
        first = first.clip(max=len(w) - length)
        zeta = (sliding_window_view(w, length)[first] - centres[:, None]) / sd
        terms = sliding_window_view(weights, length)[first] * phi(zeta)
        mass = terms.sum(axis=1)
        return mass, np.einsum("ij,ij->i", terms, zeta) / np.maximum(mass, 1e-300)

    def _tilt_alone(self, z: Floats) -> tuple[Floats, Floats]:
        """The same where X does not involve W."""
        nodes, weights = self.w
        return np.ones_like(z), np.full_like(z, nodes @ weights)


def _tilt(model: Model, index: Floats) -> Floats:
    """The density of W over the standard normal one, where the index is gain W."""
    return label_probability(model, index) + (1 - label_probability(model, -index))


def _link_centres(model: Model) -> set[float]:
    joints = link_code(model.labels[0]).joints
    return {0.0, *joints, *(-joint for joint in joints)}


@lru_cache(maxsize=128)
def _w_rule(model: Model, gain: float, order: int) -> tuple[Floats, Floats]:
    if gain == 0:  # no formula involves W, so any one node will do
        return np.zeros(1), np.ones(1)
    turns = around(_link_centres(model), _LINK_SCALES) / gain
    nodes, weights = normal_rule(panels(_REACH, 1.5, [*turns, *around([0], GRADED)]), order)
    return nodes, weights * _tilt(model, gain * nodes)
