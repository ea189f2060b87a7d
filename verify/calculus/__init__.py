"""The symbolic tools that claims build identities from, as `hv.calculus`."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from hdverify.calculus.gaussian import E, expectation
from hdverify.models import sparse, symbols
from hdverify.models.links import LINKS
from hdverify.models.losses import LOSSES
from hdverify.symbolic.special_functions import Phi, Q, neg, owens_t, phi, pos, sigmoid

if TYPE_CHECKING:
    from hdverify.calculus.derivation import hinge, margins, stationarity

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


def __getattr__(name: str) -> ModuleType:
    """The derivations are imported when they are first used, which `predict` never does."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.derivation.{name}")
