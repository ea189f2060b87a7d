"""The expected hinge loss of Kolleck and Vybíral, Lemma III.11."""

from functools import cache

from hdverify.calculus.gaussian import Derivation, expectation
from hdverify.models.sparse import HINGE, c, c_perp
from hdverify.models.symbols import G, H


@cache
def at_signal() -> Derivation:
    """E f_a(a)."""
    return expectation(HINGE.subs({c: 1, c_perp: 0}), [G])


@cache
def off_signal() -> Derivation:
    """E f_a(w), for w not parallel to a."""
    return expectation(HINGE, [G, H])
