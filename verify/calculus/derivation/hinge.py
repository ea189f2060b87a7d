"""The expected hinge loss of Kolleck and Vybíral, Lemma III.11: `at_signal` and `off_signal`."""

from functools import cache

from hdverify.calculus.gaussian import Derivation, expectation
from hdverify.models.sparse import HINGE, c, c_perp
from hdverify.models.symbols import G, H


@cache
def at_signal() -> Derivation:
    """The derivation of E max(1 - r |G|, 0), the loss of the signal, as `expectation` gives it."""
    return expectation(HINGE.subs({c: 1, c_perp: 0}), [G])


@cache
def off_signal() -> Derivation:
    """The derivation of the mean of `sparse.HINGE`, for weights not parallel to the signal."""
    return expectation(HINGE, [G, H])
