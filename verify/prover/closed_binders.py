"""Put in the value of each limit, and of each minimum, maximum and prox with a closed form.

A binder's requirement stays, so it must still be shown to exist.
"""

from collections.abc import Mapping
from dataclasses import replace

from hdverify.calculus.means import OutOfReach
from hdverify.language.statements import Clause, Scope
from hdverify.language.terms import BINDERS, MEANS, Term
from hdverify.prover.extrema import Landscape
from hdverify.prover.limits import limit_of
from hdverify.prover.problem import Problem
from hdverify.prover.scopes import inside
from hdverify.prover.unfolding import domain_of, unfolded, widened, without_binders

EXTREMA = ("minimum", "maximum", "prox")


def has_limit(binder: Term, problem: Problem) -> bool:
    domain = domain_of(problem)
    value = limit_of(binder, (), domain.box, domain.facts)
    return value is not None and value.op != "infinity"


def has_extremum(binder: Term, problem: Problem) -> bool:
    return Landscape(binder, domain_of(problem)).exists()


def with_open_ends(binder: Term, problem: Problem) -> Term:
    """A binder over the points at which this one's body must be defined.

    An end makes no difference to the infimum of a continuous body, so 1/t may run from 0. A rule
    that compares two bodies looks only where both are defined, so none of them may jump.
    """
    if binder.op not in ("minimum", "maximum"):
        return binder
    domain, (_, a, b) = domain_of(problem), binder.args
    others = [other for other in problem.operators if other.op in ("minimum", "maximum")]
    wide = "infinity" in (a.op, b.op) or domain.shows(b - a, ">")
    if wide and all(Landscape(other, domain).steady for other in (binder, *others)):
        return Term("integral", binder.args, binder.data)
    return binder


def with_closed_binders(problem: Problem) -> Problem:
    if not any(operator.has("limit", *EXTREMA) for operator in problem.operators):
        return problem
    values: dict[Term, Term] = {}
    requirements: list[Clause] = []
    plain = replace(without_binders(problem), requirements=(), claims=(), operators=())
    for need in problem.requirements:
        if not isinstance(need, Scope):
            requirements.append(need.map(lambda term: _replaced(term, values)))
            continue
        context = widened(plain, problem.operators, need.binder.op)
        scope = _with_closed_body(need, values, context)
        value, scope = _value(scope, context)
        if values.setdefault(need.binder, value) is not value:
            raise OutOfReach(f"{need.text} on one side")
        if scope.binder.op != "limit" or scope.needs or scope.operators:
            requirements.append(scope)
    closed = replace(problem, requirements=()).map(lambda term: _replaced(term, values))
    return replace(closed, requirements=tuple(requirements))


def _replaced(term: Term, values: Mapping[Term, Term]) -> Term:
    """Inside a mean too. The body of any other binder has values of its own."""
    if term in values or not term.has(*BINDERS):
        return values.get(term, term)
    kept = int(bool(term.bound) and term.op not in MEANS)
    return term.rebuilt(*term.args[:kept], *(_replaced(x, values) for x in term.args[kept:]))


def _with_closed_body(scope: Scope, values: Mapping[Term, Term], context: Problem) -> Scope:
    body, *ends = scope.binder.args
    binder = scope.binder.rebuilt(body, *(_replaced(end, values) for end in ends))
    operators = (body, *scope.operators)
    inner = replace(inside(context, binder), requirements=scope.needs, operators=operators)
    inner = with_closed_binders(inner)
    left = tuple(x for x in inner.operators[1:] if x.has("diff", *BINDERS))
    binder = binder.rebuilt(inner.operators[0], *binder.args[1:])
    return replace(scope, binder=binder, needs=inner.requirements, operators=left)


def _value(scope: Scope, context: Problem) -> tuple[Term, Scope]:
    """What stands for the binder, and what is left to be required."""
    binder, domain = scope.binder, domain_of(context)
    if binder.op in EXTREMA:
        return Landscape(unfolded(binder, context), domain).closed_form() or binder, scope
    if binder.op != "limit":
        return binder, scope

    def is_plain(need: Clause) -> bool:
        random = scope.operators and not need.free.isdisjoint(context.normals)
        operators = any(gap.has("diff", *BINDERS) for gap, _ in need.options)
        return not (isinstance(need, Scope) or random or operators)

    needs = list(filter(is_plain, scope.needs))
    value = limit_of(unfolded(binder, context), needs, domain.box, domain.facts)
    if value is None:
        raise OutOfReach(f"it may be that {scope.text}")
    if value.op == "infinity":
        raise OutOfReach(f"{scope.text}, as it is {value}")
    return value, replace(scope, needs=tuple(n for n in scope.needs if not is_plain(n)))
