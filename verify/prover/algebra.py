"""Algebraic rules of proof: identities, factors, cases, hypotheses and squares."""

from collections.abc import Iterator

from hdverify.arithmetic.normal_forms import normal_form, vanishes
from hdverify.arithmetic.rational_functions import expanded, factored, is_zero
from hdverify.language.functions import FUNCTIONS
from hdverify.language.spelling import text
from hdverify.language.statements import Sign, kinks
from hdverify.language.terms import (
    ZERO,
    Term,
    add,
    derivative,
    mul,
    number,
    rewritten,
    substituted,
    variable,
    written,
)
from hdverify.prover.boxes import product_form
from hdverify.prover.goals import Goal, Reduction, Step, leaves
from hdverify.prover.regions import linear, spread

REWRITTEN = "by the laws of its functions"


def identities(goal: Goal) -> Iterator[Reduction]:
    gap, relation = goal.sign
    if relation in ("==", ">=") and goal.region.seems(gap) <= {0} and vanishes(gap, goal.signs):
        yield Reduction("since the two sides are the same, once multiplied out")


def sides(goal: Goal) -> Iterator[Reduction]:
    gap, relation = goal.sign
    if relation == "==" and goal.facts:
        yield Reduction("since neither side is greater", [goal.that(s, ">=") for s in (gap, -gap)])
    for side in (gap, -gap) if relation == "!=" else ():
        yield Reduction("since one side is greater", [goal.that(side, ">")])


def values(goal: Goal) -> Iterator[Reduction]:
    """Put in a variable that the box or an equation fixes."""
    gap, relation = goal.sign
    for name in sorted(gap.free & goal.box.keys()):
        lines = (linear(fact, name) for fact, kind in goal.facts if kind == "==")
        found = [line.root for line in lines if line and line.slope.value]
        for value in [number(goal.box[name].low)] if goal.box[name].width == 0 else found[:1]:
            put = {variable(name): value}
            facts = [Sign(substituted(fact, put), kind) for fact, kind in goal.facts]
            facts = [fact for fact in facts if not (fact.relation == "==" and is_zero(fact.gap))]
            rest = Goal(Sign(substituted(gap, put), relation), goal.box).given(*facts)
            yield Reduction(f"on putting {name} = {text(value)}", [rest])
            return


def factors(goal: Goal) -> Iterator[Reduction]:
    """Each factor that keeps its sign is set aside. The others give the cases."""
    gap, relation = goal.sign
    if relation == "==":
        return
    product = product_form(gap)
    powers = [factor.powered() for factor in product.parts("mul")]
    reason = f"since the difference is {text(product)}"
    premises, side, changing = [], 1, []
    for base, k in powers:
        strict = relation != ">=" and k > 0  # a denominator is not zero
        if relation == "!=" or k.q > 1 or k.p % 2 == 0:
            premises += [goal.that(base, "!=")] * strict
        elif not (own := _side(goal, base)):
            changing.append((base, k))
        else:
            side *= own
            premises.append(goal.that(own * base, ">" if strict else ">="))
    rest = goal.that(mul(side, *(base for base, _ in changing)), relation)
    premises += [rest] * (rest.sign.gap.value != 1)
    if len(changing) > 1:
        base, k = min(changing)
        others = rest.sign.gap / base
        cases = [goal.that(s * others, relation).given(Sign(s * base, ">")) for s in (1, -1)]
        nonzero = [goal.that(base, "!=")] * (relation == ">" and k > 0)
        each = f"{reason}, for each sign of {text(base)}"
        yield Reduction(each, [*premises[:-1], *nonzero, *cases])
    if goal not in premises:
        yield Reduction(reason, premises)


def smaller_factors(goal: Goal) -> Iterator[Reduction]:
    """Multiplying out is seldom a step forward."""
    for reduction in factors(goal):
        hard = (p for p in leaves(*reduction.premises) if not p.signs.shows(*p.sign))
        if all(premise.sign.gap.size < goal.sign.gap.size for premise in hard):
            yield reduction


def _side(goal: Goal, factor: Term) -> int:
    """1 or -1 if the factor seems to keep that sign, and otherwise 0."""
    for signs in (goal.signs.of(factor) - {0}, goal.region.seems(factor) - {0}):
        if len(signs) == 1:
            return min(signs)
    return 0


def factored_first(goal: Goal) -> Goal | Step:
    """The goal without its factors of known sign, if it has any."""
    if product_form(goal.sign.gap).op == "add" or goal.signs.shows(*goal.sign):
        return goal
    return next((Step(goal, *reduction) for reduction in factors(goal)), goal)


def cases_at_a_kink(goal: Goal) -> Iterator[Reduction]:
    gap, relation = goal.sign
    if relation == "==" and not kinks(gap):
        if kinks(form := expanded(normal_form(gap, goal.signs))):  # as sqrt(x^2) is abs(x)
            yield Reduction(REWRITTEN, [goal.that(form, relation)])
        return
    for kink in kinks(gap)[:1]:
        edge = ">" if kink.jumps else ">="
        branches = [(kink.above, Sign(kink.switch, edge)), (kink.below, Sign(-kink.switch, edge))]
        if kink.jumps:
            branches.append(((kink.above + kink.below) / 2, Sign(kink.switch, "==")))
        cases = [(goal.that(substituted(gap, {kink.term: x}), relation), f) for x, f in branches]
        for case, fact in cases[:2]:
            yield Reduction(f"since {text(kink.term)} has no kink here", [goal.that(*fact), case])
        reason = f"for each value of {text(kink.term)}"
        yield Reduction(reason, [case for case, _ in cases])
        yield Reduction(reason, [case.given(fact) for case, fact in cases])


def spellings(goal: Goal) -> Iterator[Reduction]:
    gap, relation = goal.sign
    if relation != "==":
        for form in (factored(normal_form(gap, goal.signs)), _mirrored(gap)):
            if form is not gap and goal.signs.shows(form, relation):
                yield Reduction(REWRITTEN, [goal.that(form, relation)])
        if (spelled := goal.that(normal_form(gap, goal.signs), relation)) != goal:
            for reason, premises in factors(spelled):
                if all(p.sign.gap.size < gap.size for p in leaves(*premises)):
                    yield Reduction(REWRITTEN, [Step(spelled, reason, premises)])


def hypotheses(goal: Goal) -> Iterator[Reduction]:
    """gap = k fact + rest, with k chosen to cancel a term."""
    gap, relation = goal.sign
    for fact, kind in goal.facts if relation in (">", ">=") else ():
        terms, shared = spread(gap).coefficients(), spread(fact).coefficients()
        for k in dict.fromkeys(terms[t] / shared[t] for t in shared if t in terms and t.free):
            if kind == "==" or (kind != "!=" and k > 0):
                rest = goal.that(spread(gap) - k * spread(fact), ">=" if kind == ">" else relation)
                yield Reduction(f"on adding a multiple of {text(fact)} {kind} 0", [rest])


def squares(goal: Goal) -> Iterator[Reduction]:
    gap, relation = spread(goal.sign.gap), goal.sign.relation
    if relation not in (">", ">="):
        return
    roots = (part for part in gap.walk(into_binders=False) if 2 * part.powered()[1] == 1)
    for root in (root for root in roots if root.args[0].op != "number"):
        b = -add(*(term / root for term in gap.parts("add") if root in term.parts("mul")))
        if b is not ZERO:
            a = add(*(term for term in gap.parts("add") if root not in term.parts("mul")))
            square = spread(a**2 - b**2 * root.args[0])
            for greater, difference in ((a, square), (-b, -square)):  # a >= |b| root, or reversed
                premises = goal.that(greater, ">="), goal.that(difference, relation)
                yield Reduction(f"on squaring {text(root)}", premises)
    for name in sorted(gap.free):  # a parabola is least at its vertex
        slope = derivative(gap, name)
        if (curvature := derivative(slope, name).value) and curvature > 0:
            rest = spread(gap - slope**2 / (2 * curvature))
            yield Reduction(f"on completing the square in {name}", [goal.that(rest, relation)])
            break


def quadratics(goal: Goal) -> Iterator[Reduction]:
    """4a (a y^2 + b y + c) is (2a y + b)^2 less the discriminant, for a call y such as Q(x)."""
    gap, relation = goal.sign
    whole = spread(gap)
    for y in (part for part in gap.walk(into_binders=False) if part.op in FUNCTIONS and part.free):
        powers = {
            k: [t / y**k for t in whole.parts("add") if y**k in t.parts("mul")] for k in (1, 2)
        }
        b, a = (add(*terms) for terms in powers.values())
        c = whole - spread(a * y**2 + b * y)
        if relation not in (">", ">=") or y.op == "exp" or a is ZERO or y in c.walk():
            continue
        side, square = _side(goal, a), spread(b**2 - 4 * a * c)
        root = normal_form(square ** (number(1) / 2), goal.signs)
        own = {r: _side(goal, 2 * a * y + b + r) for r in (root, -root)}
        if side * own[root] * own[-root] > 0:
            halves = [goal.that(s * (2 * a * y + b + r), relation) for r, s in own.items()]
            premises = [goal.that(side * a, ">"), goal.that(square, ">="), *halves]
            yield Reduction(f"by the roots of a quadratic in {text(y)}", premises)


def _mirrored(term: Term) -> Term:
    """Each call such as Q(x) written by way of the opposite tail, as 1 - Q(-x)."""

    def mirror(part: Term) -> Term:
        if part.op in ("erf", "erfc"):
            return _mirrored(written(FUNCTIONS[part.op].meaning, *part.args))
        if part.op in FUNCTIONS and FUNCTIONS[part.op].mirror:
            return written(FUNCTIONS[part.op].mirror, -part.args[0])
        return part

    return rewritten(term, mirror, into_binders=False)
