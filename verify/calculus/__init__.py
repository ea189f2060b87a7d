"""Functions of sympy expressions, and the library's derivations, to build identities from.

Give the results to `hv.identical`. `LOSSES` and `LINKS` map the name of each loss for classes, and
of each link, to its expression in `symbols.t`.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hdverify.calculus.derivation import hinge, margins, stationarity
    from hdverify.calculus.gaussian import E, expectation
    from hdverify.models import sparse, symbols
    from hdverify.models.links import LINKS
    from hdverify.models.losses import LOSSES
    from hdverify.symbolic.special_functions import Phi, Q, neg, owens_t, phi, pos, sigmoid

__all__ = [
    "LINKS",
    "LOSSES",
    "E",
    "Phi",
    "Q",
    "expectation",
    "hinge",
    "margins",
    "neg",
    "owens_t",
    "phi",
    "pos",
    "sigmoid",
    "sparse",
    "stationarity",
    "symbols",
]
_HOMES = {
    "calculus.derivation": ("hinge", "margins", "stationarity"),
    "calculus.gaussian": ("E", "expectation"),
    "models": ("sparse", "symbols"),
    "models.links": ("LINKS",),
    "models.losses": ("LOSSES",),
    "symbolic.special_functions": ("Phi", "Q", "neg", "owens_t", "phi", "pos", "sigmoid"),
}


def __getattr__(name: str) -> Any:
    """Each is imported when it is first used, so that `numeric` loads without sympy."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(__import__(f"hdverify.{home}", fromlist=[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
