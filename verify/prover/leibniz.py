"""Derivatives of integrals and sums."""

from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import ZERO, Term, derivative
from hdverify.prover.domains import Domain
from hdverify.prover.scopes import apart, at, between, needs_of
from hdverify.prover.smoothness import smoothness


def leibniz(binder: Term, name: str, domain: Domain) -> tuple[Term, list[Clause]] | None:
    """The derivative of an integral or a sum, with what it needs at the ends that move.

    A body that moves too must have a finite range, and be smooth on all of it with its ends.
    """
    binder = apart(binder, domain.box)
    (t,), (body, a, b) = binder.bound, binder.args
    if body.has("sign", "floor") or any(p.bound and p.free & {t, name} for p in body.walk()):
        return None
    total, needs = ZERO, list[Clause]()
    for end, side in ((a, -1), (b, 1)):
        if name in end.free:
            total += side * at(body, t, end) * derivative(end, name)
            needs += [*smoothness(end, name, ()), *_strict(needs_of(body, domain.box, t, end))]
    if name in body.free:
        if binder.has("infinity"):
            return None
        whole = binder.op == "sum"
        for low, high in [(a, b), (b, a)][: 1 if whole or domain.shows(b - a, ">=") else 2]:
            inner = Domain(
                *between(t, low, high, domain.box, domain.facts, whole=whole, strict=False)
            )
            moving = [*_strict(needs_of(body, inner.box, name)), *smoothness(body, name, ())]
            if not inner.meets([*needs_of(body, inner.box), *moving]):
                return None
        total += binder.rebuilt(derivative(body, name), a, b)
    return total, needs


def _strict(needs: list[Clause]) -> list[Clause]:
    """Conditions that also hold nearby."""
    text = "an integrand may be singular at an end that moves"
    return [
        Clause(tuple(Sign(gap, "!=" if how == "!=" else ">") for gap, how in need.options), text)
        for need in needs
    ]
