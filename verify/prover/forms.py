"""Functions with the sign of a gap whose derivative is simpler than the gap's own.

Dividing by the coefficient of log(x) or Q(x) leaves that function alone, so that the derivative is
rid of it. Logarithms of the two sides do the same for exponentials, powers and gamma.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hdverify.arithmetic.normal_forms import normal_form
from hdverify.language.functions import FUNCTIONS
from hdverify.language.spelling import text
from hdverify.language.terms import ONE, ZERO, Term, add, call, mul, rewritten
from hdverify.prover.boxes import product_form
from hdverify.prover.goals import Goal, Reduction, Step
from hdverify.prover.regions import spread

MAX_TERMS = 40  # of a gap, once multiplied out
_ROOTS = 4  # x^(p/q) counts as algebraic up to this q


class Form(NamedTuple):
    """`function` has the sign of the gap wherever the `positive` terms are so."""

    function: Term
    positive: tuple[Term, ...] = ()
    reason: str = ""

    def reduction(self, goal: Goal, step: Step) -> Reduction:
        """The goal's, from a step for this function."""
        if not self.reason:
            return Reduction(step.reason, step.premises)
        return Reduction(self.reason, [*(goal.that(term, ">") for term in self.positive), step])


def forms(goal: Goal, name: str) -> Iterator[Form]:
    gap = goal.sign.gap
    yield Form(gap)
    for spelled in dict.fromkeys([gap, normal_form(gap, goal.signs)]):
        for whole in dict.fromkeys([spelled, spread(spelled)]):
            terms = whole.parts("add")
            if len(terms) > MAX_TERMS:
                continue
            for divisor in _divisors(terms, name):
                size = -divisor if goal.region.seems(divisor) - {0} == {-1} else divisor
                quotient = _gathered([term / size for term in terms], name)
                yield Form(quotient, (size,), f"on dividing by {text(size)}")
            for group in _groups(terms, name):
                a, b = add(*group), add(*group) - whole
                a, b = (-b, -a) if goal.region.seems(a) == {-1} else (a, b)
                if ZERO not in (a, b):
                    logs = _log(a, goal) - _log(b, goal)
                    yield Form(logs, (a, b), "on taking logarithms")


def kernels(term: Term, name: str) -> list[Term]:
    """Its parts that are not algebraic in this variable."""
    return [part for part in term.walk(into_binders=False) if _is_kernel(part, name)]


def _is_kernel(part: Term, name: str) -> bool:
    if part.op == "pow":
        return name in part.free and (part.args[1].value is None or part.powered()[1].q > _ROOTS)
    return name in part.free and part.op in FUNCTIONS and not FUNCTIONS[part.op].branches


def _grows(factor: Term, name: str) -> bool:
    """Whether it is a kernel that a logarithm makes simpler."""
    kinds = ("exp", "phi", "pow", "gamma", "cosh", "sinh")
    return any(_is_kernel(f, name) and f.op in kinds for f in (factor, factor.powered()[0]))


def _growth(term: Term, name: str) -> Term:
    return mul(*(factor for factor in term.parts("mul") if _grows(factor, name)))


def _groups(terms: tuple[Term, ...], name: str) -> list[list[Term]]:
    """The terms that share each exponential factor."""
    groups = defaultdict(list)
    for term in terms:
        groups[_growth(term, name)].append(term)
    return [group for growth, group in groups.items() if growth is not ONE]


def _divisors(terms: tuple[Term, ...], name: str) -> list[Term]:
    powers = defaultdict(list)
    for term in terms:
        for factor in term.parts("mul"):
            base, k = factor.powered()
            if k > 0 and _is_kernel(base, name) and not _grows(base, name):
                powers[base].append((k, term / factor))
    found = [
        add(*(rest for k, rest in pairs if k == max(k for k, _ in pairs)))
        for pairs in powers.values()
    ]
    for group in _groups(terms, name):
        found += [add(*group), _growth(group[0], name)]
    found.append(add(*(term for term in terms if not kernels(term, name))))
    moving = (
        mul(*(f for f in product_form(divisor).parts("mul") if name in f.free)) for divisor in found
    )
    return [divisor for divisor in dict.fromkeys(moving) if divisor is not ONE]


def _gathered(terms: list[Term], name: str) -> Term:
    """Their sum, with the coefficient of each product of kernels in lowest terms."""
    groups = defaultdict(list)
    for term in terms:
        key = mul(*(f for f in term.parts("mul") if _is_kernel(f.powered()[0], name)))
        groups[key].append(term / key)
    return add(*(key * product_form(add(*group)) for key, group in groups.items()))


def _log(positive: Term, goal: Goal) -> Term:
    def whole(part: Term) -> Term:
        inner = part.args[0] if part.op == "log" else ONE
        if inner.op == "gamma" and goal.signs.shows(inner.args[0], ">"):
            return call("loggamma", *inner.args)
        return part

    return rewritten(normal_form(call("log", positive), goal.signs), whole, into_binders=False)
