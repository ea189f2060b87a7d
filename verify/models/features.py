"""Feature rules: the share s^2 / r^2 of the signal that lies in the first p = kappa n features."""

import math
from dataclasses import dataclass
from typing import ClassVar

from hdverify.errors import require_real
from hdverify.models.formulas import Expression, Formula


@dataclass(frozen=True)
class FeatureRule:
    """A rule's fields are the parameters of its `share`."""

    share: ClassVar[Expression]

    @property
    def largest_kappa(self) -> float:
        return math.inf


@dataclass(frozen=True)
class AllFeatures(FeatureRule):
    """The feature rule s = r: the features hold the whole signal, whatever their number."""

    share = Formula("1")


@dataclass(frozen=True)
class Linear(FeatureRule):
    """The feature rule s^2 / r^2 = kappa / `zeta`, for kappa <= zeta: Deng et al. (21).

    Each of zeta n features holds the same share of the signal, and zeta is at least 1.
    """

    zeta: float
    share = Formula("kappa / zeta")

    def __post_init__(self) -> None:
        require_real("zeta", self.zeta, least=1)

    @property
    def largest_kappa(self) -> float:
        return self.zeta


@dataclass(frozen=True)
class Polynomial(FeatureRule):
    """The feature rule s^2 / r^2 = 1 - (1 + kappa)^(-`gamma`): Deng et al. (22).

    Later features hold less and less of the signal.
    """

    gamma: float
    share = Formula("1 - (1 + kappa)^(-gamma)")

    def __post_init__(self) -> None:
        require_real("gamma", self.gamma)


RULES = (AllFeatures, Linear, Polynomial)
ALL_FEATURES = AllFeatures()
