"""Data models, in coordinates that make the features white and put the signal along the first.

The first feature is `feature`, and all others are independent standard normals. The label Y is +1
with probability link(offset + `index`). A loss is taken at `target` + `sign` (<x, w> + b): the
margin, or in a regression, whose target is the response, the residual.
"""

from dataclasses import KW_ONLY, dataclass, field, fields
from typing import ClassVar

from hdverify.errors import require_between, require_real, shown
from hdverify.models.coordinates import ISOTROPIC, Coordinates
from hdverify.models.features import ALL_FEATURES, FeatureRule
from hdverify.models.formulas import Expression, Formula, read
from hdverify.models.links import LINKS

STRENGTHS = (1e-12, 1e12)  # of r
_INDEX = "s*G + sqrt(r^2 - s^2)*Z"  # Deng et al. (13)


@dataclass(frozen=True, repr=False)
class Model:
    """The law of the data: `Logistic`, `SingleIndex`, `GaussianMixture` or `LinearRegression`.

    Each has Gaussian features x with a covariance Sigma, a signal beta, and these fields.

    r: the strength of the signal, from 1e-12 to 1e12. It is sqrt(beta' Sigma beta), or for a
        mixture the Euclidean norm of beta.
    features: how much of the signal, s, the first p features hold: `AllFeatures`, `Linear`,
        `Polynomial`, or s^2 / r^2 as a formula in kappa, which must lie in [0, 1].
    coordinates: the `Coordinates` that give Sigma and the direction of beta. By default Sigma is
        the identity, and all entries of beta are equal.
    offset: a constant that is added to <x, beta>. A mixture has none.
    """

    r: float
    _: KW_ONLY
    features: FeatureRule | str = ALL_FEATURES
    coordinates: Coordinates = ISOTROPIC
    offset: float = 0.0

    family: ClassVar[str]
    feature: ClassVar[Expression]
    index = Formula("0")
    target = Formula("0")
    sign = Formula("Y")
    regression: ClassVar[bool] = False
    noise = 0.0  # in the target. Only a regression has it as a field.
    # In white coordinates, an entry of the signal is multiplied by its variance to this power.
    whitening: ClassVar[float] = 0.5

    def __post_init__(self) -> None:
        require_between("r", self.r, *STRENGTHS)
        require_between("offset", self.offset, -STRENGTHS[1], STRENGTHS[1])
        if isinstance(self.features, str):
            read("feature rule", self.features, {}, "kappa")
        elif not isinstance(self.features, FeatureRule):
            raise ValueError(f"features must be a rule or a formula, not {shown(self.features)}")
        if self.coordinates is None:
            object.__setattr__(self, "coordinates", ISOTROPIC)
        elif not isinstance(self.coordinates, Coordinates):
            raise ValueError(f"coordinates must be hv.Coordinates, not {shown(self.coordinates)}")

    @property
    def labels(self) -> tuple[str, float, float]:
        """(link, a, b): the label is +1 with probability a + b link(offset + index)."""
        raise ValueError(f"{type(self).__name__} has no classes")

    def __repr__(self) -> str:
        given = {f.name: x for f in fields(self) if (x := getattr(self, f.name)) != f.default}
        pairs = (f"{name}={repr(x) if isinstance(x, str) else x}" for name, x in given.items())
        return f"{type(self).__name__}({', '.join(pairs)})"


@dataclass(frozen=True, kw_only=True, repr=False)
class SingleIndex(Model):
    """A `Model` whose label is +1 with the probability link(offset + <x, beta>), and else -1.

    link: `logistic`, `probit`, `sign`, or a formula in t.
    flip: the probability, below 0.5, with which each label is then flipped.
    """

    link: str = "logistic"
    flip: float = 0.0

    family = "single-index"
    feature = Formula("G")
    index = Formula(_INDEX)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.link, str) and self.link in LINKS):
            read("link", self.link, LINKS, "t")
        if require_real("flip", self.flip, least=0) >= 0.5:
            raise ValueError(f"flip must be below 0.5, not {self.flip}")

    @property
    def labels(self) -> tuple[str, float, float]:
        return self.link, self.flip, 1 - 2 * self.flip


@dataclass(frozen=True, kw_only=True, repr=False)
class Logistic(SingleIndex):
    """A `SingleIndex` model with the link sigmoid(t) = 1 / (1 + exp(-t)): Deng et al. (1)."""

    link: str = field(default="logistic", init=False)


@dataclass(frozen=True, kw_only=True, repr=False)
class GaussianMixture(Model):
    """A `Model` in which x is Gaussian around y beta, for the label y: Deng et al. (2).

    prior: the probability of the label +1.
    """

    prior: float = 0.5

    family = "gaussian-mixture"
    feature = Formula("Y*s + G")
    whitening = -0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if require_real("prior", self.prior, least=0) > 1:
            raise ValueError(f"prior must be at most 1, not {self.prior}")
        if self.offset:
            raise ValueError("a mixture has no offset; its classes are imbalanced by `prior`")
        variances, signal, _ = self.coordinates.table
        if signal[variances == 0].any():
            raise ValueError("the signal must be zero where the variance is, or it gives the label")

    @property
    def labels(self) -> tuple[str, float, float]:
        return "logistic", self.prior, 0.0


@dataclass(frozen=True, repr=False)
class LinearRegression(Model):
    """A `Model` with the response offset + <x, beta> + `noise` G, for a standard normal G."""

    noise: float = 1.0

    family = "linear-regression"
    feature = Formula("G")
    target = Formula(f"offset + {_INDEX} + noise*N")
    sign = Formula("-1")
    regression = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("noise", self.noise, 0, STRENGTHS[1])


FAMILIES = (GaussianMixture, SingleIndex, LinearRegression)


def require_model(model: object) -> Model:
    if not (isinstance(model, Model) and hasattr(model, "family")):
        raise ValueError(f"the model must be one such as hv.Logistic(r=2), not {shown(model)}")
    return model
