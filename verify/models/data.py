"""Data models. By rotation invariance, the signal lies along the first feature.

A model is two expressions. The label Y is +1 with probability link(`index`), and the first
feature is `feature`. All other features are independent standard normals.
"""

from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar

import sympy as sp

from hdverify.errors import require_between, require_real, require_text
from hdverify.models.features import AllFeatures, FeatureRule
from hdverify.models.links import LINKS
from hdverify.models.symbols import G, Y, Z, kappa, r, s, t
from hdverify.symbolic.conversion import parse_expression

_DERIVABLE = {"exp", "log", "Abs", "sign", "erf", "erfc", "phi", "Q", "sigmoid", "softplus"}
STRENGTHS = (1e-12, 1e12)  # of r


@dataclass(frozen=True)
class Model:
    """`r` is the norm of the signal. `features` is a rule, or s^2 / r^2 as a formula in kappa."""

    r: float
    _: KW_ONLY
    features: FeatureRule | str = field(default_factory=AllFeatures)

    family: ClassVar[str]
    feature: ClassVar[sp.Expr]
    index: ClassVar[sp.Expr]

    def __post_init__(self) -> None:
        require_between("r", self.r, *STRENGTHS)
        if isinstance(self.features, str):
            read("feature rule", self.features, {}, kappa)
        elif not isinstance(self.features, FeatureRule):
            raise ValueError(f"features must be a rule or a formula, not {self.features!r}")

    @property
    def labels(self) -> tuple[str, float, float]:
        """(link, a, b): the label is +1 with probability a + b link(index)."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class SingleIndex(Model):
    """Gaussian features, and labels through a link, each flipped with probability `flip`."""

    link: str = "logistic"
    flip: float = 0.0

    family = "single-index"
    feature = G
    index = s * G + sp.sqrt(r**2 - s**2) * Z  # (13)

    def __post_init__(self) -> None:
        super().__post_init__()
        read("link", self.link, LINKS, t)
        if require_real("flip", self.flip, least=0) >= 0.5:
            raise ValueError(f"flip must be below 0.5, not {self.flip}")

    @property
    def labels(self) -> tuple[str, float, float]:
        return self.link, self.flip, 1 - 2 * self.flip


@dataclass(frozen=True, kw_only=True)
class Logistic(SingleIndex):
    """The logistic model, Deng et al. (1)."""

    link: str = field(default="logistic", init=False, repr=False)


@dataclass(frozen=True, kw_only=True)
class GaussianMixture(Model):
    """The Gaussian mixture, Deng et al. (2). `prior` is the probability of the label +1."""

    prior: float = 0.5

    family = "gaussian-mixture"
    feature = Y * s + G
    index = sp.Integer(0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if require_real("prior", self.prior, least=0) > 1:
            raise ValueError(f"prior must be at most 1, not {self.prior}")

    @property
    def labels(self) -> tuple[str, float, float]:
        return "logistic", self.prior, 0.0


FAMILIES = (GaussianMixture, SingleIndex)


def read(kind: str, text: str, named: dict[str, sp.Expr], variable: sp.Symbol) -> sp.Expr:
    """The definition that `text` names, or else spells as a formula in `variable`."""
    require_text(kind, text)
    if text in named:
        return named[text]
    try:
        definition = parse_expression(text, {variable.name: variable})
        if other := {type(call).__name__ for call in definition.atoms(sp.Function)} - _DERIVABLE:
            raise ValueError(f"there is no numeric code for {min(other)}")
        return definition
    except ValueError as error:
        names = f"one of {', '.join(named)}, or " if named else ""
        raise ValueError(
            f"the {kind} {text!r:.80} must be {names}a formula in {variable}: {error}"
        ) from None
