"""The symbolic tools that claims build identities from, as `hv.calculus`."""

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
