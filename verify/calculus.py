"""The symbolic tools that claims build identities from, as `hv.calculus`."""

from hdverify.derivation import hinge, margins, stationarity
from hdverify.models import sparse, symbols
from hdverify.models.links import LINKS
from hdverify.models.losses import LOSSES
from hdverify.symbolic.functions import Phi, Q, neg, owens_t, phi, pos, sigmoid
from hdverify.symbolic.gaussian import E, expectation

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
